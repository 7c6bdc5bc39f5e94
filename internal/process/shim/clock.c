// Preloaded into a process, this makes libc's clocks read the file that
// LOCKSIM_CLOCK names: two 64-bit counts of nanoseconds, wall then monotonic.
// While a count is zero that clock is the real one.
//
// Allocators ask for the time while they start, so nothing here may allocate or
// look up a symbol.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE // it would define some of the functions that the shim does
#include <errno.h>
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

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_SEQ_CST)
#define SWAP(place, from, to) __sync_bool_compare_and_swap(&(place), (from), (to))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

static int fail(int cause) {
	errno = cause;
	return -1;
}

// A system call that does not pass through libc's syscall, which sleeps.c replaces.
static long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
	long result;
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
	result = x0;
#else
#define THROUGH_LIBC
	return syscall(number, a, b, c, d, e, f);
#endif
	return result < 0 && result > -4096 ? fail(-result) : result;
}

#define WITH_SIX(number, a, b, c, d, e, f, ...) kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(name, ...) WITH_SIX(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

// Maps the file that an environment variable names, or returns NULL.
static void *map_shared(const char *variable, size_t size) {
	const char *path = getenv(variable);
	int fd = path == NULL ? -1 : KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	KERNEL(close, fd);
	return pages == MAP_FAILED ? NULL : pages;
}

__attribute__((constructor)) static void map_readings(void) {
	if (readings == NULL)
		readings = map_shared("LOCKSIM_CLOCK", CLOCKS * sizeof *readings);
}

// If set, this is called before each read of a simulated clock.
static void (*on_clock_read)(void);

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
	if (on_clock_read != NULL && simulated(clock) != 0)
		on_clock_read();
	int64_t nanos = simulated(clock);
	if (nanos == 0)
		return KERNEL(clock_gettime, clock, out);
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
