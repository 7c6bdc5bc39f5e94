
// This follows waits.c in a client, and has its threads take turns, so that they do not race. A thread
// keeps the turn until it waits. It then goes to the threads that a condition or a semaphore has woken, or
// that have been started, in that order of events; and after them to those whose wait in the kernel is over.
//
// A thread may also block, or spin, in a way that is not seen here. The barrier then gives the turn to one that is READY.
#include <semaphore.h>

// The threads that wait for something, oldest first.
struct queue { struct task *first, **end; };

static struct {
	int32_t locked;
	struct task *holder;  // of the turn
	struct queue parked;  // on a condition or a semaphore. Nothing but this file and a timeout can wake them
	struct queue woken;   // from there, or just started
	struct queue outside; // in a wait of the kernel's, or back from it
	int32_t tickets;
} turns;

static void lock_turns(void) {
	while (!SWAP(turns.locked, 0, 1))
		KERNEL(sched_yield, 0);
}

static void unlock_turns(void) { STORE(turns.locked, 0); }

static void leave_queue(struct task *t) {
	if (t->queue == NULL)
		return;
	struct task **link = &t->queue->first;
	while (*link != t)
		link = &(*link)->next;
	*link = t->next;
	if (t->next == NULL)
		t->queue->end = link;
	t->queue = NULL;
}

// Moves a task to the end of a queue, in a state. Its ticket tells the simulator when that was.
static void enqueue(struct queue *q, struct task *t, int state) {
	leave_queue(t);
	*(q->first == NULL ? &q->first : q->end) = t;
	q->end = &t->next;
	t->next = NULL;
	t->queue = q;
	STORE(t->slot->ticket, turns.tickets = turns.tickets % INT32_MAX + 1);
	STORE(t->slot->state, state);
}

// Asks the kernel, since which of two threads is back first is a race.
static int is_back(struct task *t) {
	if (LOAD(t->slot->state) == READY)
		return 1;
	if (t->poll_count == 0 || KERNEL(ppoll, t->polled, t->poll_count, &(struct timespec){0}) <= 0)
		return 0;
	STORE(table->stirred, 1);
	return 1;
}

// Gives the turn to the next thread, if the caller has it or nobody does. It returns the word to wake once the lock is free, or NULL.
static int32_t *choose_holder(void) {
	if (turns.holder != NULL && turns.holder != &self)
		return NULL;
	struct task *next = turns.woken.first;
	for (struct task *t = turns.outside.first; next == NULL && t != NULL; t = t->next)
		if ((t != &self || LOAD(t->slot->state) == READY) && is_back(t))
			next = t;
	turns.holder = next;
	if (next == NULL)
		return NULL;
	leave_queue(next);
	STORE(next->slot->state, RUNNING);
	return next == &self ? NULL : &next->slot->state;
}

static void pass_turn_and_unlock(void) {
	int cause = errno;
	int32_t *chosen = choose_holder();
	unlock_turns();
	if (chosen != NULL)
		KERNEL(futex, chosen, FUTEX_WAKE, 1);
	errno = cause;
}

// For a caller that goes on running: the turn moves only if nobody has it.
static void offer_turn_and_unlock(void) {
	if (turns.holder == NULL)
		pass_turn_and_unlock();
	else
		unlock_turns();
}

static void await_turn(void) {
	int cause = errno;
	while (LOAD(self.slot->state) == READY)
		KERNEL(futex, &self.slot->state, FUTEX_WAIT, READY);
	lock_turns();
	if (self.queue != NULL) { // the barrier gave it
		leave_queue(&self);
		turns.holder = &self;
	}
	unlock_turns();
	errno = cause;
}

// A thread that waits for a descriptor, a private futex or another thread's end is IDLE. Until the
// table says that one of those has stirred, the barrier need not look at it.
static void go_outside(void) {
	lock_turns();
	enqueue(&turns.outside, &self, self.poll_count > 0 || self.awaits_thread ? IDLE : BLOCKED);
	pass_turn_and_unlock();
}

static void come_back(void) {
	lock_turns();
	if (!self.timed_out && LOAD(self.slot->state) == IDLE)
		STORE(table->stirred, 1);
	if (self.queue != NULL) // or else it has been chosen already
		STORE(self.slot->state, READY);
	self.poll_count = self.awaits_thread = 0;
	self.object = NULL;
	offer_turn_and_unlock();
	await_turn();
}

// Has the barrier look at the threads that wait in the kernel for a futex, which the caller is about to wake.
static void stir_waiters(const void *futex) {
	lock_turns();
	for (struct task *t = turns.outside.first; t != NULL; t = t->next)
		if (t->object == futex)
			SWAP(t->slot->state, IDLE, BLOCKED);
	unlock_turns();
}

static void leave_turns(void) {
	lock_turns();
	leave_queue(&self);
	pass_turn_and_unlock();
}

static void reset_turns(void) { turns = (__typeof__(turns)){.holder = &self}; }

__attribute__((constructor)) static void take_turns(void) {
	static const struct turn_taking hooks = {go_outside, come_back, leave_turns};
	if (turn_taking != NULL)
		return;
	turn_taking = &hooks;
	map_table();
	reset_turns();
	pthread_atfork(NULL, NULL, reset_turns);
}

// Parks the caller on an object, with the turns locked. It unlocks the mutex, if there is one, and returns
// once it has the turn again: with 0 if it was woken, and otherwise with ETIMEDOUT or EINTR.
static int park_and_unlock(const void *object, pthread_mutex_t *mutex, int clock, int64_t timeout) {
	int cause = errno, result = 0;
	publish_timeout(clock, timeout);
	self.object = object;
	enqueue(&turns.parked, &self, PARKED);
	if (mutex != NULL)
		pthread_mutex_unlock(mutex);
	pass_turn_and_unlock();
	int interrupted = 0;
	while (LOAD(self.slot->state) == PARKED && !interrupted && !self.timed_out)
		interrupted = KERNEL(futex, &self.slot->state, FUTEX_WAIT_BITSET, PARKED, &self.real_timeout, NULL, FUTEX_BITSET_MATCH_ANY) < 0 && errno == EINTR;
	lock_turns();
	if (self.queue == &turns.parked) {
		result = self.timed_out ? ETIMEDOUT : EINTR;
		enqueue(&turns.woken, &self, READY);
	}
	self.object = NULL;
	withdraw_timeout();
	offer_turn_and_unlock();
	await_turn();
	errno = cause;
	return result;
}

static int unpark(const void *object, int count) {
	take_turns();
	lock_turns();
	struct task *next;
	int asked = count;
	for (struct task *t = turns.parked.first; t != NULL && count > 0; t = next) {
		next = t->next;
		if (t->object == object) {
			enqueue(&turns.woken, t, READY);
			count--;
		}
	}
	if (count == asked)
		unlock_turns();
	else
		offer_turn_and_unlock();
	return 0;
}

static int clock_index(clockid_t clock) { return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? WALL : MONOTONIC; }

// Another process may wake these, so libc does the waiting. The layouts are glibc's.
static int is_shared_condition(pthread_cond_t *cond) { return cond->__data.__wrefs & 1; }
static int is_shared_semaphore(sem_t *semaphore) { return ((int32_t *)semaphore)[2] != 0; }

static int wait_on_condition(pthread_cond_t *cond, pthread_mutex_t *mutex, int clock, int64_t timeout) {
	take_turns();
	if (is_shared_condition(cond))
		return simulated_cond_wait(cond, mutex, clock, timeout);
	if (has_passed(clock, timeout))
		return ETIMEDOUT;
	lock_turns();
	int result = park_and_unlock(cond, mutex, clock, timeout);
	pthread_mutex_lock(mutex);
	return result == EINTR ? 0 : result;
}

int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) { return wait_on_condition(cond, mutex, MONOTONIC, never); }

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
	return wait_on_condition(cond, mutex, nearer_clock(nanos_of(until)), nanos_of(until));
}

int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *until) {
	return wait_on_condition(cond, mutex, clock_index(clock), nanos_of(until));
}

int pthread_cond_signal(pthread_cond_t *cond) { return is_shared_condition(cond) ? REAL(pthread_cond_signal)(cond) : unpark(cond, 1); }

int pthread_cond_broadcast(pthread_cond_t *cond) { return is_shared_condition(cond) ? REAL(pthread_cond_broadcast)(cond) : unpark(cond, INT_MAX); }

static int wait_on_semaphore(sem_t *semaphore, int clock, int64_t timeout) {
	take_turns();
	while (sem_trywait(semaphore) != 0) {
		if (has_passed(clock, timeout))
			return fail(ETIMEDOUT);
		if (is_shared_semaphore(semaphore)) {
			begin_wait(clock, timeout);
			int result = REAL(sem_clockwait)(semaphore, CLOCK_MONOTONIC, &self.real_timeout);
			end_wait();
			return result < 0 && self.timed_out ? fail(ETIMEDOUT) : result;
		}
		int value;
		lock_turns();
		sem_getvalue(semaphore, &value);
		if (value > 0)
			unlock_turns();
		else if (park_and_unlock(semaphore, NULL, clock, timeout) == EINTR)
			return fail(EINTR);
	}
	return 0;
}

int sem_wait(sem_t *semaphore) { return wait_on_semaphore(semaphore, MONOTONIC, never); }

int sem_timedwait(sem_t *semaphore, const struct timespec *until) { return wait_on_semaphore(semaphore, WALL, nanos_of(until)); }

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
	return wait_on_semaphore(semaphore, clock_index(clock), nanos_of(until));
}

int sem_post(sem_t *semaphore) { return REAL(sem_post)(semaphore) == 0 ? unpark(semaphore, 1) : -1; }

static int wait_on_mutex(pthread_mutex_t *mutex, int clock, int64_t timeout) {
	int result = pthread_mutex_trylock(mutex);
	if (result != EBUSY)
		return result;
	if (has_passed(clock, timeout))
		return ETIMEDOUT;
	begin_wait(clock, timeout);
	result = REAL(pthread_mutex_clocklock)(mutex, CLOCK_MONOTONIC, &self.real_timeout);
	end_wait();
	return result;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) { return wait_on_mutex(mutex, MONOTONIC, never); }

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until) { return wait_on_mutex(mutex, WALL, nanos_of(until)); }

int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *until) {
	return wait_on_mutex(mutex, clock_index(clock), nanos_of(until));
}

int pthread_join(pthread_t thread, void **value) {
	self.awaits_thread = 1;
	begin_wait(MONOTONIC, never);
	int result = REAL(pthread_join)(thread, value);
	end_wait();
	return result;
}

int sched_yield(void) {
	take_turns();
	join_background();
	lock_turns();
	enqueue(&turns.outside, &self, READY);
	pass_turn_and_unlock();
	await_turn();
	return KERNEL(sched_yield, 0);
}

struct start {
	void *(*function)(void *);
	void *argument;
	int32_t queued;
};

static void *start_in_turn(void *given) {
	struct start *start = given, own = *start;
	join_background();
	lock_turns();
	enqueue(&turns.woken, &self, READY);
	offer_turn_and_unlock();
	STORE(start->queued, 1);
	KERNEL(futex, &start->queued, FUTEX_WAKE_PRIVATE, 1);
	await_turn();
	return own.function(own.argument);
}

// Returns when the new thread has its place in the queue.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
	take_turns();
	struct start start = {function, argument, 0};
	int result = REAL(pthread_create)(thread, attributes, start_in_turn, &start);
	while (result == 0 && !LOAD(start.queued))
		KERNEL(futex, &start.queued, FUTEX_WAIT_PRIVATE, 0);
	return result;
}
