// An event loop that reads one byte at a time. It answers 'w' after some work, has another thread
// do that for 't', and answers 'b' with more than a socket holds.
#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { SOCKET = 3, BIG = 1 << 20 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wanted = PTHREAD_COND_INITIALIZER;
static int jobs;

static void work(int rounds) {
	for (volatile int i = 0; i < rounds; i++) {}
	write(SOCKET, "!", 1);
}

static void *help(void *unused) {
	for (pthread_mutex_lock(&mutex);; jobs--) {
		while (jobs == 0)
			pthread_cond_wait(&wanted, &mutex);
		work(3000000);
	}
	return unused;
}

int main(void) {
	static char big[BIG];
	pthread_t helper;
	pthread_create(&helper, NULL, help, NULL);
	fcntl(SOCKET, F_SETFL, O_NONBLOCK);
	int loop = epoll_create1(0), unsent = 0;
	struct epoll_event event = {.events = EPOLLIN};
	epoll_ctl(loop, EPOLL_CTL_ADD, SOCKET, &event);
	for (;;) {
		char request = 0;
		if (epoll_wait(loop, &event, 1, 100) < 1)
			continue;
		if (event.events & EPOLLIN && read(SOCKET, &request, 1) != 1)
			return 0;
		if (request == 'w')
			work(100000);
		if (request == 't') {
			pthread_mutex_lock(&mutex);
			jobs++;
			pthread_mutex_unlock(&mutex);
			pthread_cond_signal(&wanted);
		}
		if (request == 'b')
			unsent = BIG;
		if (unsent > 0) {
			ssize_t sent = write(SOCKET, big, unsent);
			unsent -= sent > 0 ? sent : 0;
			epoll_ctl(loop, EPOLL_CTL_MOD, SOCKET, &(struct epoll_event){.events = EPOLLIN | (unsent > 0 ? EPOLLOUT : 0)});
		}
	}
}
