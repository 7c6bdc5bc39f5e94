// Preloaded into a server, this makes libc's clocks read the file that
// LOCKSIM_CLOCK names: two 64-bit counts of nanoseconds, wall then monotonic.
// While a count is zero that clock is the real one.
//
// Allocators ask for the time while they start, so nothing here may allocate or
// look up a symbol.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { WALL, MONOTONIC, CLOCKS };

static const int64_t billion = 1000000000;
static const int64_t *readings;

__attribute__((constructor)) static void map_readings(void) {
	const char *path = getenv("LOCKSIM_CLOCK");
	if (path == NULL)
		return;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	void *page = mmap(NULL, CLOCKS * sizeof *readings, PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED)
		readings = page;
	close(fd);
}

static int64_t simulated(clockid_t clock) {
	if (readings == NULL)
		return 0;
	switch (clock) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
		return __atomic_load_n(&readings[WALL], __ATOMIC_ACQUIRE);
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_MONOTONIC_RAW:
	case CLOCK_BOOTTIME:
		return __atomic_load_n(&readings[MONOTONIC], __ATOMIC_ACQUIRE);
	default:
		return 0;
	}
}

int clock_gettime(clockid_t clock, struct timespec *out) {
	int64_t nanos = simulated(clock);
	if (nanos == 0)
		return syscall(SYS_clock_gettime, clock, out);
	out->tv_sec = nanos / billion;
	out->tv_nsec = nanos % billion;
	return 0;
}

// <sys/time.h> is left out because libcs disagree on the second parameter's type.
int gettimeofday(struct timeval *out, void *zone) {
	(void)zone;
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	if (out != NULL) {
		out->tv_sec = now.tv_sec;
		out->tv_usec = now.tv_nsec / 1000;
	}
	return 0;
}

time_t time(time_t *out) {
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	if (out != NULL)
		*out = now.tv_sec;
	return now.tv_sec;
}
