
// This follows clock.c in one library, and shows the simulator the timeouts of a
// process's tasks (threads or processes).
//
// A task has a slot in the file that LOCKSIM_WAITS names. It publishes its timeout
// there and waits with none, until the simulator's clock reaches the timeout and a
// signal says so. ../barrier/table.go has the same layout.
//
// In a client every task's waits are simulated. In a server they are those of the
// tasks that serve its connections (turns.c), and any that the server's own part adds.
#include <dlfcn.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>

enum { FREE, RUNNING, IDLE, BLOCKED, READY, GONE, PARKED };
enum { SERVING_SLOTS = 256, BACKGROUND_SLOTS = 2048, TIMEOUT_SIGNAL = 60 };

static const int64_t million = 1000000, never = INT64_MAX;

struct slot {
	int32_t state, pid, tid;
	int32_t ticket;          // see threads.c
	int64_t timeout[CLOCKS]; // when the current wait ends, or zero
	int64_t alarm;           // when SIGALRM is due, on the monotonic clock, or zero
};

static struct {
	int32_t offered;         // one more than the slot of the next new connection
	int32_t every_task;      // the process is a client
	int32_t used;            // no later background slot has ever been claimed
	int32_t stirred;         // see threads.c and turns.c
	int32_t asleep;          // the simulator may be waiting in the kernel for a turn to end
	struct slot serving[SERVING_SLOTS], background[BACKGROUND_SLOTS];
} *table;

static pthread_key_t on_thread_exit;

struct task {
	struct slot *slot;
	int serving;     // it serves one of the simulator's connections, and takes turns
	int has_read;    // it has been offered a slot
	int input_empty; // its last read found nothing, so its next wait is for the client
	int input;       // what that read was from
	int64_t alarm;
	int64_t spins; // how often it has read the clock or yielded since its last wait
	// The real limit of the current wait. The timeout's signal makes it negative, which
	// libc takes for one that has passed, and which also ends a wait that has not quite begun.
	struct timespec real_timeout;
	volatile sig_atomic_t timed_out;

	// The rest is for threads.c: the task's place in a queue, and what it waits for.
	struct queue *queue;
	struct task *next;
	const void *object;
	struct pollfd *polled;
	nfds_t poll_count;
	int awaits_thread;
};
static THREAD_LOCAL struct task self;

// What threads.c does as a wait begins, as it ends, and as the task does. It is null in a server.
static const struct turn_taking { void (*begin)(void), (*end)(void), (*leave)(void); } *turn_taking;

static int waits_are_simulated(void) { return self.serving || (table != NULL && table->every_task); }

// Sets the task's state, and wakes the simulator if it is waiting for that.
static void publish(int state) {
	STORE(self.slot->state, state);
	if (self.serving && LOAD(table->asleep))
		KERNEL(futex, &self.slot->state, FUTEX_WAKE, 1);
}

static void claim_slot(struct slot *slot) {
	self.slot = slot;
	STORE(slot->pid, getpid());
	STORE(slot->tid, (int32_t)KERNEL(gettid, 0));
	pthread_setspecific(on_thread_exit, slot);
}

// Gives the task a slot, unless it has one.
static void join_background(void) {
	for (int32_t i = 0; self.slot == NULL; i++) {
		if (i == BACKGROUND_SLOTS) {
			static const char message[] = "locksim: too many threads wait with a timeout\n";
			KERNEL(write, STDERR_FILENO, message, sizeof message - 1);
			abort();
		}
		if (!SWAP(table->background[i].state, FREE, RUNNING))
			continue;
		claim_slot(&table->background[i]);
		for (int32_t used = LOAD(table->used); used <= i; used = LOAD(table->used))
			SWAP(table->used, used, i + 1);
	}
}

// The SQL servers have released a session's locks by the time that its task ends.
__attribute__((destructor)) static void release_slot(void) {
	if (turn_taking != NULL)
		turn_taking->leave();
	if (self.slot != NULL) {
		STORE(self.slot->alarm, 0);
		publish(self.serving ? GONE : FREE);
	}
	self.slot = NULL;
	self.serving = 0;
}

static void release_thread_slot(void *slot) {
	(void)slot;
	release_slot();
}

static void reset_after_fork(void) { self = (struct task){0}; }

static void time_out(int signal) {
	(void)signal;
	self.timed_out = 1;
	self.real_timeout.tv_sec = -1;
}

// Another library's constructor may wait before this has run as one, so whatever reckons a timeout calls it too.
__attribute__((constructor)) static void map_table(void) {
	if (table != NULL)
		return;
	map_readings();
	void *pages = map_shared("LOCKSIM_WAITS", sizeof *table);
	if (pages == NULL)
		return;
	pthread_key_create(&on_thread_exit, release_thread_slot);
	pthread_atfork(NULL, NULL, reset_after_fork);
	sigaction(TIMEOUT_SIGNAL, &(struct sigaction){.sa_handler = time_out, .sa_flags = SA_RESTART}, NULL);
	table = pages;
}

static void publish_timeout(int clock, int64_t timeout) {
	map_table();
	join_background();
	if (table->every_task && timeout != never) // a library's own threads often block every signal
		KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){1ULL << (TIMEOUT_SIGNAL - 1)}, NULL, sizeof(uint64_t));
	self.timed_out = 0;
	self.spins = 0;
	self.real_timeout = (struct timespec){.tv_sec = INT_MAX};
	STORE(self.slot->timeout[clock], timeout == never ? 0 : timeout);
}

static void withdraw_timeout(void) {
	STORE(self.slot->timeout[WALL], 0);
	STORE(self.slot->timeout[MONOTONIC], 0);
}

// Publishes the task's timeout on the given clock, and gives up the turn.
static void begin_wait(int clock, int64_t timeout) {
	publish_timeout(clock, timeout);
	if (turn_taking != NULL)
		turn_taking->begin();
	else
		publish(self.input_empty ? IDLE : BLOCKED);
	self.input_empty = 0;
}

// Returns when the task has the turn again. A server's background thread needs none.
static void end_wait(void) {
	struct slot *slot = self.slot;
	int cause = errno;
	if (turn_taking != NULL)
		turn_taking->end();
	else if (!self.serving)
		STORE(slot->state, RUNNING);
	else if (!SWAP(slot->state, IDLE, READY))
		SWAP(slot->state, BLOCKED, READY); // unless the simulator has moved it on
	while (self.serving && LOAD(slot->state) == READY)
		KERNEL(futex, &slot->state, FUTEX_WAIT, READY);
	withdraw_timeout();
	errno = cause;
}

// A null time, or one too far off to count in nanoseconds, is never.
static int64_t nanos_of(const struct timespec *t) {
	return t == NULL || t->tv_sec >= never / billion ? never : t->tv_sec * billion + t->tv_nsec;
}

static int64_t nanos_of_millis(int millis) { return millis < 0 ? never : millis * million; }

// Returns the monotonic time that is delay from now.
static int64_t after(int64_t delay) {
	map_table();
	int64_t now = simulated(CLOCK_MONOTONIC);
	return delay > never - now ? never : now + delay;
}

static int has_passed(int clock, int64_t time) {
	map_table();
	return time <= LOAD(readings[clock]);
}

// Has the simulator send SIGALRM after a delay, or not at all if that is zero. It reports whether the task's alarms are simulated.
static int set_alarm(int64_t delay) {
	self.alarm = delay == 0 ? 0 : after(delay);
	if (!waits_are_simulated())
		return 0;
	join_background();
	STORE(self.slot->alarm, self.alarm);
	return 1;
}

// PostgreSQL's timeouts all rest on one single-shot ITIMER_REAL. The parameters
// are struct itimerval, an interval and then a value. One that repeats is left on real time.
int setitimer(int which, const struct timeval timer[2], struct timeval old[2]) {
	int single_shot = which == 0 && timer != NULL && timer[0].tv_sec == 0 && timer[0].tv_usec == 0;
	if (!single_shot || !set_alarm(timer[1].tv_sec * billion + timer[1].tv_usec * 1000))
		return KERNEL(setitimer, which, timer, old);
	if (old != NULL)
		old[0] = old[1] = (struct timeval){0};
	return 0;
}

// Reports whether a poll is for nothing but the input that has just been found empty. The simulator writes only between turns, so it still is.
static int awaits_empty_input(const struct pollfd *fds, nfds_t count) {
	return self.serving && self.input_empty && count == 1 && fds->fd == self.input && !(fds->events & POLLOUT);
}

// Polls for at most delay of simulated time, with a mask of signals if one is given.
static int simulated_poll(struct pollfd *fds, nfds_t count, int64_t delay, const sigset_t *mask) {
	int must_wait = delay != 0 && mask == NULL && awaits_empty_input(fds, count);
	int ready = must_wait ? 0 : KERNEL(ppoll, fds, count, &(struct timespec){0}, mask, sizeof(uint64_t));
	if (ready != 0 || delay == 0)
		return ready;
	sigset_t blocked;
	if (mask != NULL) {
		blocked = *mask;
		sigdelset(&blocked, TIMEOUT_SIGNAL);
	}
	self.polled = fds;
	self.poll_count = count;
	begin_wait(MONOTONIC, after(delay));
	ready = KERNEL(ppoll, fds, count, &self.real_timeout, mask == NULL ? NULL : &blocked, sizeof(uint64_t));
	end_wait();
	if (ready > 0 && count > 1) // more may have come while it waited for the turn
		ready = KERNEL(ppoll, fds, count, &(struct timespec){0});
	return ready < 0 && self.timed_out ? 0 : ready;
}

int poll(struct pollfd *fds, nfds_t count, int millis) {
	if (waits_are_simulated())
		return simulated_poll(fds, count, nanos_of_millis(millis), NULL);
	struct timespec limit = {millis / 1000, millis % 1000 * million};
	return KERNEL(ppoll, fds, count, millis < 0 ? NULL : &limit);
}

int __poll_chk(struct pollfd *fds, nfds_t count, int millis, size_t size) {
	if (size / sizeof *fds < count)
		abort();
	return poll(fds, count, millis);
}

static int simulated_epoll(int fd, struct epoll_event *events, int most, int64_t delay, const sigset_t *mask) {
	int ready = simulated_poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, delay, mask);
	if (ready <= 0)
		return ready;
	ready = KERNEL(epoll_pwait, fd, events, most, 0);
	return ready == 0 && delay != 0 ? fail(EINTR) : ready; // zero would claim that the time is up
}

int epoll_wait(int fd, struct epoll_event *events, int most, int millis) {
	if (waits_are_simulated())
		return simulated_epoll(fd, events, most, nanos_of_millis(millis), NULL);
	return KERNEL(epoll_pwait, fd, events, most, millis);
}

// libc's own function of that name.
#define REAL(name) ({ \
	static __typeof__(name) *found; \
	found != NULL ? found : (found = dlsym(RTLD_NEXT, #name)); \
})

static int simulated_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int clock, int64_t timeout) {
	if (waits_are_simulated() && has_passed(clock, timeout))
		return ETIMEDOUT;
	begin_wait(clock, timeout);
	int result = REAL(pthread_cond_clockwait)(cond, mutex, CLOCK_MONOTONIC, &self.real_timeout);
	if (!self.serving) {
		end_wait();
		return result;
	}
	pthread_mutex_unlock(mutex); // whoever has the turn may need it
	end_wait();
	pthread_mutex_lock(mutex);
	return result;
}

// A condition does not tell which clock it was made with. The two are decades apart, so it is the nearer one.
static int nearer_clock(int64_t time) {
	return time < simulated(CLOCK_MONOTONIC) / 2 + simulated(CLOCK_REALTIME) / 2 ? MONOTONIC : WALL;
}
