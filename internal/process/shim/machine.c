
// This follows sleeps.c, and gives a client the machine that is described in the file
// that LOCKSIM_MACHINE names: its name, its random numbers and its sockets.
// ../machine/memory.go has the same layout.
#include <netdb.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

enum { SOCKETS = 1 << 14, MAX_RANDOM_FD = 1 << 16 };

// What the simulator and the process know of one socket.
struct socket {
	int32_t state;
	int32_t error; // why it has failed, until the process is told
	uint8_t address[4];
	int32_t port;
	int32_t keep_alive, idle, interval, count, user_timeout;
	int32_t receive_timeout; // in milliseconds, or zero
	int32_t no_delay, reuse_address, reuse_port;
};

static struct {
	uint64_t random;
	uint32_t sockets_made, may_listen;
	char hostname[64];
	char listener[104];  // the path at which the simulator accepts connections
	char looked_up[256]; // the latest name that was refused
	struct socket sockets[SOCKETS];
} *machine;

__attribute__((constructor)) static void map_machine(void) {
	if (machine == NULL)
		machine = map_shared("LOCKSIM_MACHINE", sizeof *machine);
}

// SplitMix64.
static uint64_t next_random(void) {
	uint64_t z = __atomic_add_fetch(&machine->random, 0x9e3779b97f4a7c15, __ATOMIC_SEQ_CST);
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

ssize_t getrandom(void *out, size_t size, unsigned flags) {
	if (machine == NULL)
		return KERNEL(getrandom, out, size, flags);
	for (size_t done = 0; done < size; done += sizeof(uint64_t))
		memcpy((char *)out + done, &(uint64_t){next_random()}, size - done < sizeof(uint64_t) ? size - done : sizeof(uint64_t));
	return size;
}

int getentropy(void *out, size_t size) { return getrandom(out, size, 0) < 0 ? -1 : 0; }

// Which descriptors were last opened as /dev/random or /dev/urandom. They may have been closed since.
static char opened_random[MAX_RANDOM_FD];

static int open_noting_random(const char *path, int flags, va_list rest) {
	int has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	int fd = KERNEL(openat, AT_FDCWD, path, flags, has_mode ? va_arg(rest, int) : 0);
	if (fd >= 0 && fd < MAX_RANDOM_FD)
		opened_random[fd] = strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
	return fd;
}

#define DEFINE_OPEN(name) \
	int name(const char *path, int flags, ...) { \
		va_list rest; \
		va_start(rest, flags); \
		int fd = open_noting_random(path, flags, rest); \
		va_end(rest); \
		return fd; \
	}
DEFINE_OPEN(open)
DEFINE_OPEN(open64)

static int is_random(int fd) {
	struct stat file;
	if (fd < 0 || fd >= MAX_RANDOM_FD || !opened_random[fd] || fstat(fd, &file) != 0)
		return 0;
	return S_ISCHR(file.st_mode) && (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
}

int uname(struct utsname *out) {
	int result = KERNEL(uname, out);
	if (result == 0 && machine != NULL)
		strcpy(out->nodename, machine->hostname);
	return result;
}

int gethostname(char *out, size_t size) {
	struct utsname names;
	uname(&names);
	return (size_t)snprintf(out, size, "%s", names.nodename) < size ? 0 : fail(ENAMETOOLONG);
}

// No look-up leaves the process: libc would ask a name server, or a daemon that does.
int getaddrinfo(const char *name, const char *service, const struct addrinfo *given, struct addrinfo **found) {
	struct addrinfo hints = given == NULL ? (struct addrinfo){0} : *given;
	hints.ai_flags = (hints.ai_flags | AI_NUMERICHOST) & ~AI_ADDRCONFIG;
	map_machine();
	int own = name != NULL && (strcmp(name, "localhost") == 0 || strcmp(name, machine->hostname) == 0);
	int result = REAL(getaddrinfo)(own ? "127.0.0.1" : name, service, &hints, found);
	int asked_for_a_number = given != NULL && (given->ai_flags & AI_NUMERICHOST);
	if (result == EAI_NONAME && name != NULL && !asked_for_a_number)
		snprintf(machine->looked_up, sizeof machine->looked_up, "%s", name);
	return result;
}

int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size, char *service, socklen_t service_size, int flags) {
	return REAL(getnameinfo)(address, size, host, host_size, service, service_size, flags | NI_NUMERICHOST);
}

static int no_such_host(struct hostent **found, int *cause) {
	*found = NULL;
	*cause = HOST_NOT_FOUND;
	return 0;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
int gethostbyname_r(const char *name, struct hostent *entry, char *buffer, size_t size, struct hostent **found, int *cause) {
	return no_such_host(found, cause);
}

int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry, char *buffer, size_t size, struct hostent **found, int *cause) {
	return no_such_host(found, cause);
}
#pragma GCC diagnostic pop
