
// This follows clock.c in a server that does its clients' work on one thread, around epoll_wait.
// That thread tells the simulator when it has nothing to do, in the file that LOCKSIM_LOOP names.
// ../barrier/eventloop.go has the same layout.
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>

enum { QUESTION_SIGNAL = 60 };

static struct {
	uint32_t asked;    // the number of the simulator's latest question
	uint32_t answered; // no descriptor was ready, at a moment after this one was asked
	int32_t stirred;   // the thread may have left work for another, or for a later moment
} *loop;

static THREAD_LOCAL int runs_loop;
static volatile sig_atomic_t questioned;
static sigset_t mask_while_waiting;
static int (*libc_signal)(pthread_cond_t *), (*libc_broadcast)(pthread_cond_t *);

static void stir(void) {
	if (runs_loop)
		STORE(loop->stirred, 1);
}

static void note_question(int signal) {
	(void)signal;
	questioned = 1;
}

// Where libc has two versions of a condition's function, dlsym may give the old one.
static void *cond_function(const char *name) {
	void *found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
	return found != NULL ? found : dlsym(RTLD_NEXT, name);
}

__attribute__((constructor)) static void map_loop(void) {
	libc_signal = cond_function("pthread_cond_signal");
	libc_broadcast = cond_function("pthread_cond_broadcast");
	loop = map_shared("LOCKSIM_LOOP", sizeof *loop);
	if (loop == NULL)
		return;
	runs_loop = 1;
	pthread_atfork(stir, NULL, NULL);
	// The signal is blocked outside the wait, so it interrupts nothing else, and is never missed.
	sigset_t question;
	sigemptyset(&question);
	sigaddset(&question, QUESTION_SIGNAL);
	sigaction(QUESTION_SIGNAL, &(struct sigaction){.sa_handler = note_question}, NULL);
	pthread_sigmask(SIG_BLOCK, &question, &mask_while_waiting);
	sigdelset(&mask_while_waiting, QUESTION_SIGNAL); // a script that started the server has left it blocked
	// A request then does not take the processor from the simulator before it has asked.
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

// Before the constructor has run there is no other thread to wake.
int pthread_cond_signal(pthread_cond_t *cond) {
	stir();
	return libc_signal == NULL ? 0 : libc_signal(cond);
}

int pthread_cond_broadcast(pthread_cond_t *cond) {
	stir();
	return libc_broadcast == NULL ? 0 : libc_broadcast(cond);
}

// A server that waits for room to write is woken when the simulator reads.
int epoll_ctl(int fd, int operation, int watched, struct epoll_event *event) {
	if (operation != EPOLL_CTL_DEL && event->events & EPOLLOUT)
		stir();
	return KERNEL(epoll_ctl, fd, operation, watched, event);
}

// A timeout would end on real time, only for the server to find that its clock has not moved. The simulator sends a request when it has.
int epoll_wait(int fd, struct epoll_event *events, int most, int millis) {
	if (!runs_loop || millis == 0)
		return KERNEL(epoll_pwait, fd, events, most, millis);
	for (;;) {
		uint32_t asked = LOAD(loop->asked);
		int ready = KERNEL(epoll_pwait, fd, events, most, 0);
		if (ready != 0)
			return ready;
		STORE(loop->answered, asked);
		questioned = 0;
		ready = KERNEL(epoll_pwait, fd, events, most, -1, &mask_while_waiting, sizeof(uint64_t));
		if (!questioned)
			return ready;
	}
}
