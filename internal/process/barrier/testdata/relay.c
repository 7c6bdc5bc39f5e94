// Each thread prints its id, and waits for a byte. It then starts the next one and ends,
// a little later each time, so that some end while the test is listing the threads.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *relay(void *count) {
	char byte;
	pthread_t next;
	dprintf(STDOUT_FILENO, "%d\n", gettid());
	if (read(STDIN_FILENO, &byte, 1) != 1)
		_exit(0);
	pthread_create(&next, NULL, relay, (char *)count + 1);
	pthread_detach(next);
	usleep((size_t)count % 100);
	return NULL;
}

int main(void) {
	pthread_t first;
	pthread_create(&first, NULL, relay, NULL);
	for (;;)
		pause();
}
