// This makes PostgreSQL's unix sockets look like TCP ones, since the server applies
// the tcp_keepalives settings to no other kind. It keeps the options that a backend
// sets, within Linux's limits, and appends them to the file that LOCKSIM_KEEPALIVES
// names. A backend has one connection, and its process id is the session's.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// The layout and the defaults are those of keepalive.go in package sqlserver.
static struct {
	int32_t session, idle, interval, count, user_timeout;
} keepalive = {.idle = 7200, .interval = 75, .count = 9};

static int keepalive_file = -1;

__attribute__((constructor)) static void open_keepalive_file(void) {
	const char *path = getenv("LOCKSIM_KEEPALIVES");
	if (path != NULL)
		keepalive_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static const struct option {
	int name;
	int32_t *value, least, most;
} options[] = {
	{TCP_KEEPIDLE, &keepalive.idle, 1, 32767},
	{TCP_KEEPINTVL, &keepalive.interval, 1, 32767},
	{TCP_KEEPCNT, &keepalive.count, 1, 127},
	{TCP_USER_TIMEOUT, &keepalive.user_timeout, 0, INT32_MAX},
};

static const struct option *find_option(int name) {
	for (size_t i = 0; i < sizeof options / sizeof *options; i++)
		if (options[i].name == name)
			return &options[i];
	return NULL;
}

static int is_unix(int fd) {
	int domain;
	socklen_t size = sizeof domain;
	return syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain == AF_UNIX;
}

// The label gives it libc's name, without the parameter types that libcs disagree on.
int local_address(int fd, void *address, socklen_t *size) __asm__("getsockname");

int local_address(int fd, void *address, socklen_t *size) {
	if (!is_unix(fd))
		return syscall(SYS_getsockname, fd, address, size);
	struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_port = htons(5432), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	memcpy(address, &loopback, *size < sizeof loopback ? *size : sizeof loopback);
	*size = sizeof loopback;
	return 0;
}

int getsockopt(int fd, int level, int name, void *value, socklen_t *size) {
	const struct option *option = find_option(name);
	if (level != IPPROTO_TCP || option == NULL || *size < sizeof(int32_t) || !is_unix(fd))
		return syscall(SYS_getsockopt, fd, level, name, value, size);
	*size = sizeof(int32_t);
	memcpy(value, option->value, *size);
	return 0;
}

int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
	if (level != IPPROTO_TCP || size < sizeof(int32_t) || !is_unix(fd))
		return syscall(SYS_setsockopt, fd, level, name, value, size);
	const struct option *option = find_option(name);
	if (option == NULL)
		return 0; // TCP_NODELAY, which is how the simulated network sends anyway
	int32_t wanted;
	memcpy(&wanted, value, sizeof wanted);
	if (wanted < option->least || wanted > option->most) {
		errno = EINVAL;
		return -1;
	}
	*option->value = wanted;
	keepalive.session = getpid();
	if (write(keepalive_file, &keepalive, sizeof keepalive) != sizeof keepalive)
		abort(); // the server would believe in a setting that has no effect
	return 0;
}
