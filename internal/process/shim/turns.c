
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
			// A request then does not take the processor from the simulator before that has given the turn.
			KERNEL(sched_setscheduler, 0, SCHED_BATCH, &(struct sched_param){0});
		}
	}
	for (;;) {
		ssize_t got = KERNEL(recvfrom, fd, buffer, size, self.serving ? flags | MSG_DONTWAIT : flags);
		self.input = fd;
		self.input_empty = got < 0 && errno == EAGAIN;
		if (!self.serving || !self.input_empty || flags & MSG_DONTWAIT || KERNEL(fcntl, fd, F_GETFL) & O_NONBLOCK)
			return got;
		// MySQL blocks here if wait_timeout is too long to count in milliseconds.
		simulated_poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, never, NULL);
	}
}

// PostgreSQL calls _exit with 1 if a client never logs in, and with 2 in a crash.
// Only the first is an orderly end.
void _exit(int status) {
	if (status == 1)
		release_slot();
	for (;;)
		KERNEL(exit_group, status);
}

// What a killed server has written is still in the kernel, so no flush can change a case. MariaDB makes some whatever its settings.
int fsync(int fd) { return KERNEL(fcntl, fd, F_GETFD) < 0 ? -1 : 0; }

int fdatasync(int fd) { return fsync(fd); }

// These are the ways in which one task wakes another that waits for its client. The simulator looks at such tasks only after one of them.
static int stir(int result) {
	if (table != NULL)
		STORE(table->stirred, 1);
	return result;
}

int kill(pid_t process, int signal) { return stir(KERNEL(kill, process, signal)); }

int shutdown(int fd, int how) { return stir(KERNEL(shutdown, fd, how)); }
