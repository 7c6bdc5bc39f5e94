
// This follows machine.c, and makes a client's TCP connections unix ones to the simulator,
// so that a write has arrived when it returns. Datagrams go nowhere, and there is no IPv6.
//
// Such a socket is bound to an abstract name that ends with its number. So it is known
// under any descriptor, and the simulator finds its entry from the name. One that listens has
// a path in the process's folder instead, which no other user can reach, and those that it accepts share its entry.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

enum { UNCONNECTED, CONNECTING, CONNECTED, DATAGRAM, LISTENING };

// A socket is not writable while a quarter of its buffer is unread. So connect sends this
// much filler, and is in progress until the simulator reads that.
enum { SEND_BUFFER = 32 << 10, FILLER = 20 << 10 };

// Returns the entry of one of our sockets, or NULL. It leaves errno alone.
static struct socket *find_socket(int fd) {
	struct sockaddr_un own = {0};
	int cause = errno;
	int named = machine != NULL && KERNEL(getsockname, fd, &own, &(socklen_t){sizeof own - 1}) == 0 && own.sun_family == AF_UNIX;
	errno = cause;
	const char *prefix = named && own.sun_path[0] != '\0' ? machine->listener + 1 : "locksim";
	const char *colon = strrchr(own.sun_path + 1, ':');
	if (!named || colon == NULL || strncmp(own.sun_path + 1, prefix, strlen(prefix)) != 0)
		return NULL;
	return &machine->sockets[strtoul(colon + 1, NULL, 10) % SOCKETS];
}

int socket(int family, int type, int protocol) {
	if (family == AF_INET6)
		return fail(EAFNOSUPPORT);
	if (family != AF_INET || machine == NULL)
		return KERNEL(socket, family, type, protocol);
	int fd = KERNEL(socket, AF_UNIX, type);
	if (fd < 0)
		return fd;
	uint32_t number;
	do
		number = __atomic_add_fetch(&machine->sockets_made, 1, __ATOMIC_SEQ_CST);
	while (LOAD(machine->sockets[number % SOCKETS].state) == LISTENING);
	int stream = (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM;
	machine->sockets[number % SOCKETS] = (struct socket){.state = stream ? UNCONNECTED : DATAGRAM};
	struct sockaddr_un own = {AF_UNIX, ""};
	int length = snprintf(own.sun_path + 1, sizeof own.sun_path - 1, "locksim%.88s:%u", machine->listener, number);
	if (KERNEL(bind, fd, &own, offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0) {
		KERNEL(close, fd);
		return -1;
	}
	KERNEL(setsockopt, fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER}, sizeof(int));
	return fd;
}

static int take_error(struct socket *s) { return __atomic_exchange_n(&s->error, 0, __ATOMIC_SEQ_CST); }

static int begin_connect(int fd, struct socket *s, const struct sockaddr_in *to) {
	static const char filler[FILLER];
	memcpy(s->address, &to->sin_addr, sizeof s->address);
	s->port = ntohs(to->sin_port);
	STORE(s->state, CONNECTING);
	struct sockaddr_un simulator = {AF_UNIX, ""};
	strcpy(simulator.sun_path, machine->listener);
	if (KERNEL(connect, fd, &simulator, sizeof simulator) != 0 || KERNEL(sendto, fd, filler, FILLER, MSG_NOSIGNAL) != FILLER)
		return fail(ECONNREFUSED);
	if (KERNEL(fcntl, fd, F_GETFL) & O_NONBLOCK)
		return fail(EINPROGRESS);
	if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1) < 0)
		return -1;
	return LOAD(s->state) == CONNECTED ? 0 : fail(take_error(s));
}

// The labels give these libc's names, without the parameter types that libcs disagree on.
int connect_to(int fd, const struct sockaddr_in *to, socklen_t size) __asm__("connect");
int bind_to(int fd, const void *address, socklen_t size) __asm__("bind");
int local_address(int fd, void *address, socklen_t *size) __asm__("getsockname");
int remote_address(int fd, void *address, socklen_t *size) __asm__("getpeername");
ssize_t receive_from(int fd, void *buffer, size_t size, int flags, void *address, socklen_t *address_size) __asm__("recvfrom");

int connect_to(int fd, const struct sockaddr_in *to, socklen_t size) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(connect, fd, to, size);
	if (size < sizeof *to || to->sin_family != AF_INET)
		return fail(EAFNOSUPPORT);
	int cause = take_error(s);
	switch (LOAD(s->state)) {
	case UNCONNECTED:
		return begin_connect(fd, s, to);
	case CONNECTING:
		return fail(cause != 0 ? cause : EALREADY);
	case CONNECTED:
		return fail(EISCONN);
	}
	return fail(ENETUNREACH);
}

int bind_to(int fd, const void *address, socklen_t size) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(bind, fd, address, size);
	s->port = ntohs(((const struct sockaddr_in *)address)->sin_port);
	return 0;
}

int listen(int fd, int backlog) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(listen, fd, backlog);
	if (!machine->may_listen)
		return fail(EACCES);
	struct sockaddr_un own = {AF_UNIX, ""};
	snprintf(own.sun_path, sizeof own.sun_path, "%.96s:%d", machine->listener, (int)(s - machine->sockets));
	int named = KERNEL(socket, AF_UNIX, SOCK_STREAM | (KERNEL(fcntl, fd, F_GETFL) & O_NONBLOCK ? SOCK_NONBLOCK : 0));
	int failed = named < 0 || KERNEL(bind, named, &own, sizeof own) != 0 || KERNEL(listen, named, backlog) != 0 || KERNEL(dup3, named, fd, O_CLOEXEC) < 0;
	int cause = errno;
	KERNEL(close, named);
	if (failed)
		return fail(cause);
	STORE(s->state, LISTENING);
	return 0;
}

static int give(void *out, socklen_t *size, const void *value, socklen_t length) {
	memcpy(out, value, *size < length ? *size : length);
	*size = length;
	return 0;
}

int local_address(int fd, void *address, socklen_t *size) {
	if (find_socket(fd) == NULL)
		return KERNEL(getsockname, fd, address, size);
	struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(40000), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	return give(address, size, &own, sizeof own);
}

int remote_address(int fd, void *address, socklen_t *size) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(getpeername, fd, address, size);
	if (LOAD(s->state) == LISTENING)
		return local_address(fd, address, size);
	if (LOAD(s->state) != CONNECTED)
		return fail(ENOTCONN);
	struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(s->port)};
	memcpy(&peer.sin_addr, s->address, sizeof s->address);
	return give(address, size, &peer, sizeof peer);
}

// Returns where the entry keeps an option, or NULL. Those are the ones that the simulated network
// obeys, and the ones that libraries read back.
static int32_t *kept_option(struct socket *s, int level, int name) {
	switch (level == SOL_SOCKET ? name : -1) {
	case SO_KEEPALIVE:
		return &s->keep_alive;
	case SO_REUSEADDR:
		return &s->reuse_address;
	case SO_REUSEPORT:
		return &s->reuse_port;
	}
	switch (level == IPPROTO_TCP ? name : -1) {
	case TCP_NODELAY:
		return &s->no_delay;
	case TCP_KEEPIDLE:
		return &s->idle;
	case TCP_KEEPINTVL:
		return &s->interval;
	case TCP_KEEPCNT:
		return &s->count;
	case TCP_USER_TIMEOUT:
		return &s->user_timeout;
	}
	return NULL;
}

// Any other option, such as a buffer's size, makes no difference.
int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(setsockopt, fd, level, name, value, size);
	int32_t *kept = kept_option(s, level, name);
	if (kept != NULL && size >= sizeof *kept)
		memcpy(kept, value, sizeof *kept);
	if (level == SOL_SOCKET && name == SO_RCVTIMEO && size >= sizeof(struct timeval)) {
		const struct timeval *limit = value;
		s->receive_timeout = limit->tv_sec >= INT32_MAX / 1000 ? 0 : limit->tv_sec * 1000 + (limit->tv_usec + 999) / 1000;
	}
	return 0;
}

int getsockopt(int fd, int level, int name, void *value, socklen_t *size) {
	struct socket *s = find_socket(fd);
	if (s == NULL)
		return KERNEL(getsockopt, fd, level, name, value, size);
	int32_t *kept = kept_option(s, level, name), answer = 0;
	if (kept != NULL)
		answer = *kept;
	else if (level == SOL_SOCKET && name == SO_ERROR)
		answer = take_error(s);
	else if (level == SOL_SOCKET && name == SO_DOMAIN)
		answer = AF_INET;
	else if (level == SOL_SOCKET)
		return KERNEL(getsockopt, fd, level, name, value, size);
	return give(value, size, &answer, sizeof answer);
}

// Does the waiting of a read that would block, with any SO_RCVTIMEO. It returns 0 if the read is to go ahead.
static int await_input(int fd, int flags) {
	struct pollfd input = {.fd = fd, .events = POLLIN};
	if (table == NULL || fd < 0 || (flags & MSG_DONTWAIT) || poll(&input, 1, 0) != 0 || KERNEL(fcntl, fd, F_GETFL) & O_NONBLOCK)
		return 0;
	struct socket *s = find_socket(fd);
	int ready = poll(&input, 1, s == NULL || s->receive_timeout == 0 ? -1 : s->receive_timeout);
	return ready > 0 ? 0 : fail(ready == 0 ? EAGAIN : errno);
}

// The simulator can only close its end. If that stands for a failure, the read reports it.
static ssize_t with_cause(int fd, ssize_t got) {
	int ended = got == 0 || (got < 0 && errno == ECONNRESET);
	struct socket *s = ended ? find_socket(fd) : NULL;
	int cause = s == NULL ? 0 : take_error(s);
	return cause != 0 ? fail(cause) : got;
}

#define RECEIVE(fd, flags, call) (await_input(fd, flags) != 0 ? -1 : with_cause(fd, call))

ssize_t read(int fd, void *buffer, size_t size) { return is_random(fd) ? getrandom(buffer, size, 0) : RECEIVE(fd, 0, KERNEL(read, fd, buffer, size)); }

ssize_t readv(int fd, const struct iovec *parts, int count) { return RECEIVE(fd, 0, KERNEL(readv, fd, parts, count)); }

ssize_t recvmsg(int fd, struct msghdr *message, int flags) { return RECEIVE(fd, flags, KERNEL(recvmsg, fd, message, flags)); }

ssize_t receive_from(int fd, void *buffer, size_t size, int flags, void *address, socklen_t *address_size) {
	return RECEIVE(fd, flags, KERNEL(recvfrom, fd, buffer, size, flags, address, address_size));
}

ssize_t recv(int fd, void *buffer, size_t size, int flags) { return receive_from(fd, buffer, size, flags, NULL, NULL); }

// A program that was built with _FORTIFY_SOURCE calls these.
static size_t within(size_t size, size_t room) {
	if (size > room)
		abort();
	return size;
}

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room) { return read(fd, buffer, within(size, room)); }

ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags) { return recv(fd, buffer, within(size, room), flags); }
