
// This follows turns.c in MariaDB.

// MariaDB keeps max_statement_time and purges old rows on threads of its own, which wait here.
int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
	map_table();
	if (table == NULL)
		return REAL(pthread_cond_clockwait)(cond, mutex, CLOCK_REALTIME, until);
	return simulated_cond_wait(cond, mutex, nearer_clock(nanos_of(until)), nanos_of(until));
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
