// SPDX-License-Identifier: MIT
/*
 * A server whose four workers are slow, although they hardly use a CPU.
 * The fault: refresh_cache() sleeps while it holds the lock that they need.
 */
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

/* An inlined function would have no frame of its own in the trace. */
#define NOINLINE __attribute__((noinline))

#define WORKERS 4
#define REFRESHES 10

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long hits;
static volatile bool is_done;

static NOINLINE void look_up(void)
{
	pthread_mutex_lock(&cache_lock);
	hits++;
	pthread_mutex_unlock(&cache_lock);
}

static NOINLINE void refresh_cache(void)
{
	pthread_mutex_lock(&cache_lock);
	usleep(100000); /* This stands for fetching the new data. */
	pthread_mutex_unlock(&cache_lock);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	while (!is_done) {
		look_up();
		usleep(1000);
	}
	return NULL;
}

int main(void)
{
	pthread_t workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, serve, NULL);
	for (int i = 0; i < REFRESHES; i++) {
		refresh_cache();
		usleep(5000);
	}
	is_done = true;
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
