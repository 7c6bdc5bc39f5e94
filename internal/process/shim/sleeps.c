
// This follows threads.c, and has libc's other ways to wait for a time.
// The barrier refuses a process that waits in one that is not here.
#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/timerfd.h>

// Returns 0, or EINTR if a signal came first.
static int sleep_until(int clock, int64_t time) {
	if (has_passed(clock, time))
		return 0;
	self.awaits_thread = 1; // only a signal can end it
	begin_wait(clock, time);
	KERNEL(ppoll, NULL, 0, &self.real_timeout);
	end_wait();
	return self.timed_out ? 0 : EINTR;
}

// A thread that reads the clock this often, with no wait between, is waiting for the time to change.
enum { SPIN_READS = 50000, FURTHER_SPIN_READS = 200 };

static void end_spin(void) {
	static THREAD_LOCAL int64_t last_reading;
	int64_t now = simulated(CLOCK_MONOTONIC);
	self.spins = now == last_reading ? self.spins + 1 : 0;
	last_reading = now;
	if (self.spins < SPIN_READS)
		return;
	int cause = errno;
	sleep_until(MONOTONIC, now + 1);
	errno = cause;
	last_reading = simulated(CLOCK_MONOTONIC);
	self.spins = SPIN_READS - FURTHER_SPIN_READS;
}

__attribute__((constructor)) static void watch_for_spins(void) { on_clock_read = end_spin; }

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
	if (flags & TIMER_ABSTIME)
		return sleep_until(clock_index(clock), nanos_of(time));
	int64_t end = after(nanos_of(time));
	int result = sleep_until(MONOTONIC, end);
	int64_t rest = has_passed(MONOTONIC, end) ? 0 : end - simulated(CLOCK_MONOTONIC);
	if (result != 0 && left != NULL)
		*left = (struct timespec){rest / billion, rest % billion};
	return result;
}

// HotSpot naps while it waits for its own threads to reach a safepoint. That is work, and not a timer.
static int is_hotspot(const void *code) {
	Dl_info object;
	return dladdr(code, &object) && strstr(object.dli_fname, "libjvm") != NULL;
}

int nanosleep(const struct timespec *delay, struct timespec *left) {
	if (nanos_of(delay) <= million && is_hotspot(__builtin_return_address(0)))
		return sched_yield();
	int cause = clock_nanosleep(CLOCK_MONOTONIC, 0, delay, left);
	return cause == 0 ? 0 : fail(cause);
}

int usleep(useconds_t micros) { return nanosleep(&(struct timespec){micros / million, micros % million * 1000}, NULL); }

unsigned sleep(unsigned seconds) {
	struct timespec left = {0};
	nanosleep(&(struct timespec){.tv_sec = seconds}, &left);
	return left.tv_sec;
}

unsigned alarm(unsigned seconds) { return setitimer(0, (struct timeval[2]){{0}, {.tv_sec = seconds}}, NULL); }

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *delay, const sigset_t *mask) {
	return simulated_poll(fds, count, nanos_of(delay), mask);
}

int epoll_pwait(int fd, struct epoll_event *events, int most, int millis, const sigset_t *mask) {
	return simulated_epoll(fd, events, most, nanos_of_millis(millis), mask);
}

int epoll_pwait2(int fd, struct epoll_event *events, int most, const struct timespec *delay, const sigset_t *mask) {
	return simulated_epoll(fd, events, most, nanos_of(delay), mask);
}

int select(int count, fd_set *in, fd_set *out, fd_set *exceptions, struct timeval *limit) {
	int64_t delay = limit == NULL ? never : nanos_of(&(struct timespec){limit->tv_sec, limit->tv_usec * 1000});
	if (delay != 0) {
		begin_wait(MONOTONIC, after(delay));
		int ready = KERNEL(pselect6, count, in, out, exceptions, &self.real_timeout);
		end_wait();
		if (ready >= 0 || !self.timed_out)
			return ready;
	}
	if (limit != NULL)
		*limit = (struct timeval){0};
	return KERNEL(pselect6, count, in, out, exceptions, &(struct timespec){0});
}

// Waits while *word is value. A futex that wakes it must share one of the bits.
static long futex_wait(long word, long flags, long value, long bits, int clock, int64_t timeout) {
	if (has_passed(clock, timeout))
		return fail(LOAD(*(int32_t *)word) == (int32_t)value ? ETIMEDOUT : EAGAIN);
	self.awaits_thread = (flags & FUTEX_PRIVATE_FLAG) != 0;
	self.object = (const void *)word;
	begin_wait(clock, timeout);
	long result = KERNEL(futex, word, FUTEX_WAIT_BITSET | (flags & FUTEX_PRIVATE_FLAG), value, &self.real_timeout, NULL, bits);
	end_wait();
	return result < 0 && self.timed_out ? fail(ETIMEDOUT) : result;
}

#ifndef THROUGH_LIBC
ssize_t getrandom(void *out, size_t size, unsigned flags);

// Abseil, Rust and libuv make some calls for themselves.
long syscall(long number, ...) {
	long a[6];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	const struct timespec *time = (struct timespec *)a[3];
	int futex = number == SYS_futex ? (int)a[1] & FUTEX_CMD_MASK : -1;
	if (futex == FUTEX_WAIT)
		return futex_wait(a[0], a[1], a[2], FUTEX_BITSET_MATCH_ANY, MONOTONIC, after(nanos_of(time)));
	if (futex == FUTEX_WAIT_BITSET)
		return futex_wait(a[0], a[1], a[2], a[5], a[1] & FUTEX_CLOCK_REALTIME ? WALL : MONOTONIC, nanos_of(time));
	if (futex == FUTEX_WAKE || futex == FUTEX_WAKE_BITSET)
		stir_waiters((const void *)a[0]);
	else if (number == SYS_futex && table != NULL)
		STORE(table->stirred, 1);
	switch (number) {
	case SYS_clock_gettime:
		return clock_gettime(a[0], (struct timespec *)a[1]);
	case SYS_getrandom:
		return getrandom((void *)a[0], a[1], a[2]);
	case SYS_close:
		return close(a[0]);
	}
	return kernel_call(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
#endif
