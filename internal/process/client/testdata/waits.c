// Waits for ten seconds in each way that the shim knows, and prints the milliseconds that each took.
#define _GNU_SOURCE
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static struct timespec ten = {.tv_sec = 10}, end;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, taken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static volatile int flag;

static long millis(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct timespec *soon(clockid_t clock) {
	clock_gettime(clock, &end);
	end.tv_sec += 10;
	return &end;
}

static void ignore(int signal) { (void)signal; }

static void *set_flag(void *unused) {
	flag = 1;
	return unused;
}

static void *post_later(void *semaphore) {
	sleep(10);
	sem_post(semaphore);
	return NULL;
}

// The thread that sets the flag needs the turn, which this one never gives up.
static void spin_for_a_thread(void) {
	pthread_create(&(pthread_t){0}, NULL, set_flag, NULL);
	while (!flag)
		continue;
	sleep(10);
}

static void spin_on_the_clock(void) {
	long until = millis() + 10000;
	usleep(9950000);
	while (millis() < until)
		continue;
}

static int read_timer(void) {
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	timerfd_settime(fd, 0, &(struct itimerspec){.it_value = ten}, NULL);
	return read(fd, &(uint64_t){0}, sizeof(uint64_t)) > 0 && close(fd);
}

#define TIME(...) do { \
	long began = millis(); \
	__VA_ARGS__; \
	printf("%ld %s\n", millis() - began, #__VA_ARGS__); \
} while (0)

int main(void) {
	sem_t private, shared;
	sem_init(&private, 0, 0);
	sem_init(&shared, 1, 0);
	pthread_cond_t steady;
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&steady, &attributes);
	pthread_mutex_lock(&mutex);
	pthread_mutex_lock(&taken);
	signal(SIGALRM, ignore);
	int word = 0, epoll = epoll_create1(0);
	struct epoll_event event;
	pthread_t thread;

	TIME(sleep(10));
	TIME(usleep(10000000));
	TIME(nanosleep(&ten, NULL));
	TIME(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, soon(CLOCK_MONOTONIC), NULL));
	TIME(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, soon(CLOCK_REALTIME), NULL));
	TIME(pthread_cond_timedwait(&cond, &mutex, soon(CLOCK_REALTIME)));
	TIME(pthread_cond_timedwait(&steady, &mutex, soon(CLOCK_MONOTONIC)));
	TIME(pthread_cond_clockwait(&cond, &mutex, CLOCK_MONOTONIC, soon(CLOCK_MONOTONIC)));
	TIME(pthread_mutex_timedlock(&taken, soon(CLOCK_REALTIME)));
	TIME(sem_timedwait(&private, soon(CLOCK_REALTIME)));
	TIME(sem_clockwait(&shared, CLOCK_MONOTONIC, soon(CLOCK_MONOTONIC)));
	TIME(pthread_create(&thread, NULL, post_later, &private), sem_wait(&private), pthread_join(thread, NULL));
	TIME(poll(NULL, 0, 10000));
	TIME(ppoll(NULL, 0, &ten, NULL));
	TIME(select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 10}));
	TIME(epoll_wait(epoll, &event, 1, 10000));
	TIME(epoll_pwait(epoll, &event, 1, 10000, NULL));
	TIME(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &ten));
	TIME(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, soon(CLOCK_MONOTONIC), NULL, FUTEX_BITSET_MATCH_ANY));
	TIME(read_timer());
	TIME(alarm(10), pause());
	TIME(flag = system("sleep 10"));
	TIME(spin_for_a_thread());
	TIME(spin_on_the_clock());
	fflush(stdout);
	dprintf(3, "{\"event\":\"ready\",\"version\":1,\"now\":%ld000}\n", (long)time(NULL));
	return pause();
}
