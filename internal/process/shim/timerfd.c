
// This follows sleeps.c. A timerfd is an eventfd, and a thread that sleeps on simulated time and then writes to it.

enum { MAX_TIMERS = 256 };

static struct timer {
	int fd_plus_one; // zero if it is free
	int clock, deadline_clock;
	int64_t deadline, period;
	int32_t changes; // its thread waits on this
} timers[MAX_TIMERS];

static pthread_mutex_t timers_mutex = PTHREAD_MUTEX_INITIALIZER;
static int timers_started; // so many of them have a thread

static void *run_timer(void *argument) {
	struct timer *t = argument;
	for (;;) {
		pthread_mutex_lock(&timers_mutex);
		if (has_passed(t->deadline_clock, t->deadline)) {
			uint64_t count = t->period == 0 ? 1 : 1 + (LOAD(readings[t->deadline_clock]) - t->deadline) / t->period;
			KERNEL(write, t->fd_plus_one - 1, &count, sizeof count);
			t->deadline = t->period == 0 ? never : t->deadline + (int64_t)count * t->period;
		}
		struct timer seen = *t;
		pthread_mutex_unlock(&timers_mutex);
		futex_wait((long)&t->changes, FUTEX_PRIVATE_FLAG, seen.changes, FUTEX_BITSET_MATCH_ANY, seen.deadline_clock, seen.deadline);
	}
	return NULL;
}

// Returns the timer of a descriptor, or a free one for -1, or NULL. The mutex must be held.
static struct timer *find_timer(int fd) {
	for (int i = 0; i < timers_started; i++)
		if (timers[i].fd_plus_one == fd + 1)
			return &timers[i];
	return NULL;
}

static struct timer *start_timer(void) {
	if (timers_started == MAX_TIMERS)
		return NULL;
	struct timer *t = &timers[timers_started];
	t->deadline = never;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before); // the program's signals are for its own threads
	int failed = pthread_create(&(pthread_t){0}, NULL, run_timer, t);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failed)
		return NULL;
	STORE(timers_started, timers_started + 1);
	return t;
}

static void change_timer(struct timer *t, int64_t deadline) {
	t->deadline = deadline;
	STORE(t->changes, t->changes + 1);
	STORE(table->stirred, 1);
	KERNEL(futex, &t->changes, FUTEX_WAKE_PRIVATE, 1);
}

int timerfd_create(clockid_t clock, int flags) {
	pthread_mutex_lock(&timers_mutex);
	struct timer *t = find_timer(-1);
	t = t != NULL ? t : start_timer();
	int fd = t == NULL ? fail(EMFILE) : eventfd(0, flags);
	if (fd >= 0) {
		t->fd_plus_one = fd + 1;
		t->clock = clock_index(clock);
	}
	pthread_mutex_unlock(&timers_mutex);
	return fd;
}

int timerfd_settime(int fd, int flags, const struct itimerspec *setting, struct itimerspec *old) {
	pthread_mutex_lock(&timers_mutex);
	struct timer *t = fd < 0 ? NULL : find_timer(fd);
	if (t != NULL) {
		if (simulated_poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0, NULL) > 0)
			KERNEL(read, fd, &(uint64_t){0}, sizeof(uint64_t)); // a new setting forgets the expiries that were not read
		int64_t value = nanos_of(&setting->it_value);
		int absolute = flags & TFD_TIMER_ABSTIME;
		t->period = nanos_of(&setting->it_interval);
		t->deadline_clock = absolute ? t->clock : MONOTONIC;
		change_timer(t, value == 0 ? never : absolute ? value : after(value));
	}
	pthread_mutex_unlock(&timers_mutex);
	if (old != NULL)
		*old = (struct itimerspec){0};
	return t == NULL ? fail(EINVAL) : 0;
}

int close(int fd) {
	// The child of a fork closes descriptors while another thread of its parent may have held the mutex.
	for (int i = 0; fd >= 0 && i < LOAD(timers_started); i++) {
		if (LOAD(timers[i].fd_plus_one) != fd + 1)
			continue;
		pthread_mutex_lock(&timers_mutex);
		change_timer(&timers[i], never);
		timers[i].fd_plus_one = 0;
		pthread_mutex_unlock(&timers_mutex);
	}
	return KERNEL(close, fd);
}
