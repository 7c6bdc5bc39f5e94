
// This follows clock.c in a member of a server, ahead of waits.c. It gives the server the same start in each
// case, and notes how much of each file would outlast a loss of power.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

// A server seeds its generators with its process id, so it is told the one in LOCKSIM_PID. No real process may have that one.
// A child of the server's has its real id, by which its parent knows it.
static pid_t real_pid, told_pid;

#define getpid() ((pid_t)KERNEL(getpid, 0))

__attribute__((constructor)) static void read_pid(void) {
	const char *told = getenv("LOCKSIM_PID");
	real_pid = getpid();
	told_pid = told == NULL ? real_pid : atoi(told);
}

pid_t apparent_pid(void) __asm__("getpid");

pid_t apparent_pid(void) { return getpid() == real_pid ? told_pid : getpid(); }

static ssize_t read_random(void *cookie, char *out, size_t size) {
	(void)cookie;
	return getrandom(out, size, 0);
}

// stdio does not open a file through libc's open. A server that cannot read of its processor does not tell the time by that.
static FILE *open_stream(const char *function, const char *path, const char *mode) {
	if (strcmp(path, "/dev/urandom") == 0)
		return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_random});
	FILE *(*libc)(const char *, const char *) = dlsym(RTLD_NEXT, function);
	return libc(strcmp(path, "/proc/cpuinfo") == 0 ? "/dev/null" : path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_stream("fopen", path, mode); }

FILE *fopen64(const char *path, const char *mode) { return open_stream("fopen64", path, mode); }

// Waits for no disk. It appends the file's inode and size, as two 64-bit numbers, to "synced" in the working folder.
int fsync(int fd) {
	struct stat file;
	if (fstat(fd, &file) != 0)
		return -1;
	int notes = KERNEL(openat, AT_FDCWD, "synced", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (notes < 0)
		return -1;
	int64_t note[2] = {file.st_ino, file.st_size};
	long written = KERNEL(write, notes, note, sizeof note);
	KERNEL(close, notes);
	return written < 0 ? -1 : 0;
}

int fdatasync(int fd) { return fsync(fd); }
