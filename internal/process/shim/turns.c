
// This follows waits.c in a server that has a task for each connection. However such
// a task's wait ends, it goes on only when the simulator gives it the turn, so tasks
// that wake together never race.
#include <sys/socket.h>

// The first task to read after the simulator offers a slot serves the new connection.
ssize_t recv(int fd, void *buffer, size_t size, int flags) {
	if (table != NULL && !self.has_read) {
		self.has_read = 1;
		int32_t offered = __atomic_exchange_n(&table->offered, 0, __ATOMIC_SEQ_CST);
		if (offered != 0) {
			release_slot();
			self.serving = 1;
			claim_slot(&table->serving[offered - 1]);
			KERNEL(setitimer, 0, (&(struct timeval[2]){{0}}), NULL);
			STORE(self.slot->alarm, self.alarm);
		}
	}
	ssize_t got = KERNEL(recvfrom, fd, buffer, size, flags);
	self.input_empty = got < 0 && errno == EAGAIN;
	return got;
}

// A background thread that yields this often, with no wait between, is polling for something that a client
// must do first, as InnoDB's purge does while a TRUNCATE waits. It naps, or the server would never be quiet.
enum { SPIN_YIELDS = 100, NAP_MILLIS = 5 };

int sched_yield(void) {
	if (self.serving || ++self.spins < SPIN_YIELDS)
		return KERNEL(sched_yield, 0);
	KERNEL(ppoll, NULL, 0, &(struct timespec){.tv_nsec = NAP_MILLIS * million});
	return 0;
}

// PostgreSQL calls _exit with 1 if a client never logs in, and with 2 in a crash.
// Only the first is an orderly end.
void _exit(int status) {
	if (status == 1)
		release_slot();
	for (;;)
		KERNEL(exit_group, status);
}

// MariaDB keeps max_statement_time and purges old rows on threads of its own, which wait here.
int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
	map_table();
	if (table == NULL)
		return REAL(pthread_cond_clockwait)(cond, mutex, CLOCK_REALTIME, until);
	return simulated_cond_wait(cond, mutex, nearer_clock(nanos_of(until)), nanos_of(until));
}
