// SPDX-License-Identifier: MIT
/* Four workers, and a server that hardly uses a CPU. */
#include <pthread.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long hits, is_done;

static KEPT void look_up(void)
{
	pthread_mutex_lock(&cache_lock);
	hits++;
	pthread_mutex_unlock(&cache_lock);
}

static KEPT void refresh_cache(void)
{
	pthread_mutex_lock(&cache_lock);
	usleep(100000);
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
	pthread_t workers[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&workers[i], NULL, serve, NULL);
	for (int round = 0; round < 10; round++) {
		refresh_cache();
		usleep(5000);
	}
	is_done = 1;
	for (int i = 0; i < 4; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
