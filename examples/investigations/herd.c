// SPDX-License-Identifier: MIT
/*
 * Sixteen workers share fifty jobs.
 * The fault: each job wakes every worker. Given any argument, each job wakes only one.
 */
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

/* An inlined function would have no frame of its own in the trace. */
#define NOINLINE __attribute__((noinline))

#define WORKERS 16
#define JOBS 50

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int waiting_jobs;

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	pthread_mutex_lock(&lock);
	for (;;) {
		while (waiting_jobs == 0)
			pthread_cond_wait(&has_work, &lock);
		waiting_jobs--;
	}
	return NULL;
}

static NOINLINE void submit_job(bool wakes_one)
{
	pthread_mutex_lock(&lock);
	waiting_jobs++;
	pthread_mutex_unlock(&lock);
	if (wakes_one)
		pthread_cond_signal(&has_work);
	else
		pthread_cond_broadcast(&has_work);
}

int main(int argc, char **argv)
{
	const bool wakes_one = argc > 1;
	pthread_t workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, work, NULL);
	for (int job = 0; job < JOBS; job++) {
		usleep(30000);
		submit_job(wakes_one);
	}
	return 0;
}
