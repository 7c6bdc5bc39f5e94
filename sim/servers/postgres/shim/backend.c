
// This follows turns.c in PostgreSQL, which forks a backend for each connection.

// A backend wants a session only so that a signal reaches its children too, for which a group will do. Linux
// schedules sessions apart, so the simulator could not yield to it.
pid_t setsid(void) { return KERNEL(setpgid, 0, 0) < 0 ? -1 : getpid(); }

// A backend has cleaned up by the time that it calls this. What is left is for some forty libraries to
// free their memory, each page of which would first be copied from the parent's.
void exit(int status) {
	if (!self.serving)
		REAL(exit)(status);
	release_slot();
	for (;;)
		KERNEL(exit_group, status);
}
