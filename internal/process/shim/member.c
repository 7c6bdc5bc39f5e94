
// This follows streams.c in a member of a server, ahead of waits.c. It gives the server the same start in each
// case, and notes how much of each file would outlast a loss of power.
#include <sys/stat.h>

// A server seeds its generators with its process id, so it is told the one in LOCKSIM_PID. No real process may have that one.
// A child of the server's has its real id, by which its parent knows it.
static pid_t real_pid, told_pid;

#define getpid() ((pid_t)KERNEL(getpid, 0))

__attribute__((constructor)) static void read_pid(void) {
	const char *told = getenv("LOCKSIM_PID");
	real_pid = getpid();
	told_pid = told == NULL ? real_pid : atoi(told);
}

pid_t apparent_pid(void) __asm__("getpid");

pid_t apparent_pid(void) { return getpid() == real_pid ? told_pid : getpid(); }

// Waits for no disk. It appends the file's inode and size, as two 64-bit numbers, to "synced" in the working folder.
int fsync(int fd) {
	struct stat file;
	if (fstat(fd, &file) != 0)
		return -1;
	int notes = KERNEL(openat, AT_FDCWD, "synced", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (notes < 0)
		return -1;
	int64_t note[2] = {file.st_ino, file.st_size};
	long written = KERNEL(write, notes, note, sizeof note);
	KERNEL(close, notes);
	return written < 0 ? -1 : 0;
}

int fdatasync(int fd) { return fsync(fd); }
