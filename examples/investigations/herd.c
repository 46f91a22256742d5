// SPDX-License-Identifier: MIT
/* Sixteen workers share 50 jobs. With an argument, each job wakes only one. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int jobs;

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	pthread_mutex_lock(&lock);
	for (;;) {
		while (!jobs)
			pthread_cond_wait(&has_work, &lock);
		jobs--;
	}
	return NULL;
}

static __attribute__((noinline)) void submit_job(int wakes_one)
{
	pthread_mutex_lock(&lock);
	jobs++;
	pthread_mutex_unlock(&lock);
	if (wakes_one)
		pthread_cond_signal(&has_work);
	else
		pthread_cond_broadcast(&has_work);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 16; i++)
		pthread_create(&(pthread_t){ 0 }, NULL, work, NULL);
	for (int job = 0; job < 50; job++) {
		usleep(30000);
		submit_job(argc > 1);
	}
	return 0;
}
