
// This follows clock.c in one library, and shows the simulator every wait
// of the tasks (threads or processes) that serve its connections.
//
// Each such task has a slot in the file that LOCKSIM_WAITS names. It publishes
// its timeout there and waits with none, until the simulator's clock reaches the
// timeout and a signal says so. However a wait ends, the task goes on only when
// the simulator gives it the turn, so tasks that wake together never race.
// ../barrier/table.go has the same layout.
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { FREE, RUNNING, IDLE, BLOCKED, READY, GONE };
enum { CLIENT_SLOTS = 256, BACKGROUND_SLOTS = 32, TIMEOUT_SIGNAL = 60 };

struct slot {
	int32_t state, pid, tid, unused;
	int64_t timeout[CLOCKS]; // when the current wait ends, or zero
	int64_t alarm;           // when SIGALRM is due, on the monotonic clock, or zero
};

static struct {
	int32_t offered, unused; // one more than the slot of the next new connection
	struct slot clients[CLIENT_SLOTS], background[BACKGROUND_SLOTS];
} *table;

static pthread_key_t on_thread_exit;

struct task {
	struct slot *slot;
	int client;      // it serves one of the simulator's connections
	int has_read;    // it has been offered a slot
	int input_empty; // its last read found nothing, so its next wait is for the client
	int64_t alarm;
	// The real limit of the current wait. The timeout's signal zeroes it, which also
	// ends a wait that has not quite begun.
	struct timespec real_timeout;
	volatile sig_atomic_t timed_out;
};
static __thread struct task self __attribute__((tls_model("initial-exec")));

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_SEQ_CST)
#define SWAP(place, from, to) __sync_bool_compare_and_swap(&(place), (from), (to))

// Sets the task's state, and wakes the simulator if it is waiting for that.
static void publish(int state) {
	STORE(self.slot->state, state);
	syscall(SYS_futex, &self.slot->state, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void claim_slot(struct slot *slot) {
	self.slot = slot;
	STORE(slot->pid, getpid());
	STORE(slot->tid, (int32_t)syscall(SYS_gettid));
	pthread_setspecific(on_thread_exit, slot);
}

// PostgreSQL and MariaDB have released a session's locks by the time that its task ends.
__attribute__((destructor)) static void release_slot(void) {
	if (self.slot != NULL)
		publish(self.client ? GONE : FREE);
	self.slot = NULL;
	self.client = 0;
}

static void release_thread_slot(void *slot) {
	(void)slot;
	release_slot();
}

static void reset_after_fork(void) { self = (struct task){0}; }

// PostgreSQL calls _exit with 1 if a client never logs in, and with 2 in a crash.
// Only the first is an orderly end.
void _exit(int status) {
	if (status == 1)
		release_slot();
	for (;;)
		syscall(SYS_exit_group, status);
}

static void time_out(int signal) {
	(void)signal;
	self.timed_out = 1;
	self.real_timeout.tv_sec = 0;
}

__attribute__((constructor)) static void map_table(void) {
	const char *path = getenv("LOCKSIM_WAITS");
	int fd = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return;
	void *pages = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (pages == MAP_FAILED)
		return;
	pthread_key_create(&on_thread_exit, release_thread_slot);
	pthread_atfork(NULL, NULL, reset_after_fork);
	sigaction(TIMEOUT_SIGNAL, &(struct sigaction){.sa_handler = time_out, .sa_flags = SA_RESTART}, NULL);
	table = pages;
}

// Publishes the task's timeout on the given clock, or zero for none, and gives up the turn.
static void begin_wait(int clock, int64_t timeout) {
	self.timed_out = 0;
	self.real_timeout = (struct timespec){.tv_sec = INT_MAX};
	STORE(self.slot->timeout[clock], timeout);
	publish(self.input_empty ? IDLE : BLOCKED);
	self.input_empty = 0;
}

// Returns when the task has the turn again. A background thread needs no turn.
static void end_wait(void) {
	struct slot *slot = self.slot;
	int cause = errno;
	if (!self.client)
		STORE(slot->state, RUNNING);
	else if (!SWAP(slot->state, IDLE, READY))
		SWAP(slot->state, BLOCKED, READY); // unless the simulator has moved it on
	while (self.client && LOAD(slot->state) == READY)
		syscall(SYS_futex, &slot->state, FUTEX_WAIT, READY, NULL, NULL, 0);
	STORE(slot->timeout[WALL], 0);
	STORE(slot->timeout[MONOTONIC], 0);
	errno = cause;
}

// The first task to read after the simulator offers a slot serves the new connection.
ssize_t recv(int fd, void *buffer, size_t size, int flags) {
	if (table != NULL && !self.has_read) {
		self.has_read = 1;
		int32_t offered = __atomic_exchange_n(&table->offered, 0, __ATOMIC_SEQ_CST);
		if (offered != 0) {
			release_slot();
			self.client = 1;
			claim_slot(&table->clients[offered - 1]);
			syscall(SYS_setitimer, 0, &(struct timeval[2]){{0}}, NULL);
			STORE(self.slot->alarm, self.alarm);
		}
	}
	ssize_t got = syscall(SYS_recvfrom, fd, buffer, size, flags, NULL, NULL);
	self.input_empty = got < 0 && errno == EAGAIN;
	return got;
}

// PostgreSQL's timeouts all rest on one single-shot ITIMER_REAL. The parameters
// are struct itimerval, an interval and then a value.
int setitimer(int which, const struct timeval timer[2], struct timeval old[2]) {
	if (which == 0 && timer != NULL) {
		int64_t delay = timer[1].tv_sec * billion + timer[1].tv_usec * 1000;
		self.alarm = delay == 0 ? 0 : simulated(CLOCK_MONOTONIC) + delay;
		if (self.client) {
			STORE(self.slot->alarm, self.alarm);
			return 0;
		}
	}
	return syscall(SYS_setitimer, which, timer, old);
}

static int real_poll(struct pollfd *fds, nfds_t count, int millis) {
	struct timespec limit = {millis / 1000, millis % 1000 * 1000000};
	return syscall(SYS_ppoll, fds, count, millis < 0 ? NULL : &limit, NULL, 0);
}

int poll(struct pollfd *fds, nfds_t count, int millis) {
	int ready = real_poll(fds, count, self.client ? 0 : millis);
	if (!self.client || ready != 0 || millis == 0)
		return ready;
	begin_wait(MONOTONIC, millis < 0 ? 0 : simulated(CLOCK_MONOTONIC) + millis * (billion / 1000));
	ready = syscall(SYS_ppoll, fds, count, &self.real_timeout, NULL, 0);
	end_wait();
	return ready < 0 && self.timed_out ? 0 : ready;
}

int __poll_chk(struct pollfd *fds, nfds_t count, int millis, size_t size) {
	if (size / sizeof *fds < count)
		abort();
	return poll(fds, count, millis);
}

int epoll_wait(int fd, struct epoll_event *events, int most, int millis) {
	if (!self.client)
		return epoll_pwait(fd, events, most, millis, NULL);
	int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, millis);
	if (ready <= 0)
		return ready;
	ready = epoll_pwait(fd, events, most, 0, NULL);
	if (ready == 0) {
		errno = EINTR; // zero would claim that the time is up
		return -1;
	}
	return ready;
}

// MariaDB keeps max_statement_time and purges old rows on threads of its own.
// They show their timeouts too, but need no turn.
static void join_background(void) {
	for (int i = 0; table != NULL && self.slot == NULL && i < BACKGROUND_SLOTS; i++)
		if (SWAP(table->background[i].state, FREE, RUNNING))
			claim_slot(&table->background[i]);
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
	join_background();
	if (self.slot == NULL)
		return pthread_cond_clockwait(cond, mutex, CLOCK_REALTIME, until);
	int64_t timeout = until->tv_sec < INT64_MAX / billion ? until->tv_sec * billion + until->tv_nsec : INT64_MAX;
	if (self.client && timeout <= simulated(CLOCK_REALTIME))
		return ETIMEDOUT;
	begin_wait(WALL, timeout);
	int result = pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &self.real_timeout);
	pthread_mutex_unlock(mutex); // whoever has the turn may need it
	end_wait();
	pthread_mutex_lock(mutex);
	return result;
}
