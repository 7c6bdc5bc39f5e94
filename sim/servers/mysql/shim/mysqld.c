
// This follows turns.c in MySQL.
//
// InnoDB's threads wake as often as a hundred times a second, for upkeep that no client sees, so they stay on real time.
// The exception is the one that ends the waits for row locks.
#include <string.h>
#include <sys/prctl.h>

static int times_row_locks(void) {
	char name[16] = "";
	KERNEL(prctl, PR_GET_NAME, name);
	return strcmp(name, "ib_srv_lock_to") == 0;
}

static int64_t reading(int clock) {
	struct timespec now;
	clock_gettime(clock == WALL ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
	return nanos_of(&now);
}

// Waits for as much real time as the clock has yet to go. The clock may step, so after a second the caller is woken to look again.
static int real_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int clock, int64_t timeout) {
	int64_t left = timeout - reading(clock);
	if (left <= 0)
		return ETIMEDOUT;
	struct timespec now;
	KERNEL(clock_gettime, CLOCK_MONOTONIC, &now);
	int64_t end = nanos_of(&now) + (left > billion ? billion : left);
	int result = REAL(pthread_cond_clockwait)(cond, mutex, CLOCK_MONOTONIC, &(struct timespec){end / billion, end % billion});
	return left > billion ? 0 : result;
}

// The timer of max_execution_time. A connection's thread has one at a time, which it makes and sets itself.
static THREAD_LOCAL struct {
	struct sigevent event;
	int64_t due; // on the monotonic clock, or zero
} statement_timer;

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
	if (event != NULL)
		statement_timer.event = *event;
	return REAL(timer_create)(clock, event, timer);
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *setting, struct itimerspec *old) {
	if (!self.serving)
		return REAL(timer_settime)(timer, flags, setting, old);
	if (old != NULL) // MySQL asks only whether it had yet to fire
		*old = (struct itimerspec){.it_value.tv_nsec = statement_timer.due != 0};
	int64_t delay = nanos_of(&setting->it_value);
	statement_timer.due = delay == 0 ? 0 : after(delay);
	return 0;
}

static void *notify(void *event) {
	struct sigevent copy = *(struct sigevent *)event;
	free(event);
	copy.sigev_notify_function(copy.sigev_value);
	return NULL;
}

// The function runs on a thread of its own, as libc would have it, since it takes the mutex that this thread holds.
static void fire_statement_timer(void) {
	pthread_t thread;
	struct sigevent *event = malloc(sizeof *event);
	*event = statement_timer.event;
	if (event->sigev_notify != SIGEV_THREAD || pthread_create(&thread, NULL, notify, event) != 0) {
		static const char message[] = "locksim: this server's max_execution_time cannot follow simulated time\n";
		KERNEL(write, STDERR_FILENO, message, sizeof message - 1);
		abort();
	}
	pthread_detach(thread);
	statement_timer.due = 0;
}

// Time passes only while a statement waits, so that is when its timer fires. The caller takes that for a spurious wake-up.
static int serving_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int clock, int64_t timeout) {
	if (statement_timer.due == 0 || has_passed(clock, timeout))
		return simulated_cond_wait(cond, mutex, clock, timeout);
	if (clock == WALL)
		STORE(self.slot->timeout[WALL], timeout);
	int64_t first = clock == MONOTONIC && timeout < statement_timer.due ? timeout : statement_timer.due;
	int result = simulated_cond_wait(cond, mutex, MONOTONIC, first);
	withdraw_timeout();
	if (!has_passed(MONOTONIC, statement_timer.due))
		return result;
	fire_statement_timer();
	return 0;
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
	map_table();
	int64_t timeout = nanos_of(until);
	int clock = timeout < reading(MONOTONIC) / 2 + reading(WALL) / 2 ? MONOTONIC : WALL; // the clocks are real while it starts
	if (self.serving)
		return serving_cond_wait(cond, mutex, clock, timeout);
	// It ends a wait that has lasted for more than its limit. A real thread always wakes a little late, and so sees that a second sooner.
	if (times_row_locks())
		return simulated_cond_wait(cond, mutex, clock, timeout + 1000);
	return real_cond_wait(cond, mutex, clock, timeout);
}

// A statement waits here for a row lock.
int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
	if (self.serving)
		return serving_cond_wait(cond, mutex, MONOTONIC, never);
	return REAL(pthread_cond_clockwait)(cond, mutex, CLOCK_MONOTONIC, &(struct timespec){.tv_sec = INT_MAX});
}

// A connection's thread waits here for its client.
int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *delay, const sigset_t *mask) {
	if (self.serving)
		return simulated_poll(fds, count, nanos_of(delay), mask);
	return REAL(ppoll)(fds, count, delay, mask);
}

// KILL shuts its victim's socket down and sends it SIGALRM. If that is sent, it spins until the victim has left ppoll,
// which needs the turn. The shutdown is enough to wake the victim.
int pthread_kill(pthread_t thread, int signal) {
	return self.serving && signal == SIGALRM ? ESRCH : REAL(pthread_kill)(thread, signal);
}
