
// This follows clock.c in a server, and stands in for two files that it may open with stdio, which does not call libc's open.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

static ssize_t read_random(void *cookie, char *out, size_t size) {
	(void)cookie;
	return getrandom(out, size, 0);
}

// Valkey tells the time by the processor's own counter, which no shim can move, unless /proc/cpuinfo fails to vouch for that.
static FILE *open_stream(const char *function, const char *path, const char *mode) {
	if (strcmp(path, "/dev/urandom") == 0)
		return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_random});
	FILE *(*libc)(const char *, const char *) = dlsym(RTLD_NEXT, function);
	return libc(strcmp(path, "/proc/cpuinfo") == 0 ? "/dev/null" : path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_stream("fopen", path, mode); }

FILE *fopen64(const char *path, const char *mode) { return open_stream("fopen64", path, mode); }
