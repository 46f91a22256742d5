// SPDX-License-Identifier: MIT
/*
 * service SEED [REGRESSION]: a small media service that does a fixed amount of work. SEED varies
 * each part of it by up to a fifth, as noise would. It needs null_blk's disk.
 */
#include <netinet/in.h>
#include <ringside/trace.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "workload.h"

#define FRAMES 60
#define PERIOD (5 * MS)
#define US 1000LL
#define BLOCK 4096
#define NOINLINE __attribute__((noinline))

static const char *regression = "";
static unsigned int seed;
static long long start;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has(const char *name)
{
	return !strcmp(regression, name);
}

/* Returns @amount, changed by a share that depends only on the seed and on @part. */
static long long vary(long long amount, unsigned int part)
{
	unsigned int state = seed * 1000 + part;

	rand_r(&state);
	return amount * (80 + rand_r(&state) % 41) / 100;
}

/* Each caller has its own copy of the loop, so that samples fall in the caller. */
static inline __attribute__((always_inline)) void work(long long ns)
{
	for (volatile long long left = ns / 6; left > 0; left--)
		;
}

static void await_frame(int frame, long long phase)
{
	const long long due = start + frame * PERIOD + phase;

	clock_nanosleep(
		CLOCK_MONOTONIC, TIMER_ABSTIME,
		&(struct timespec){ (time_t)(due / (1000 * MS)), (long)(due % (1000 * MS)) }, NULL);
}

static void become(const char *name, int priority)
{
	MUST(prctl(PR_SET_NAME, name));
	if (priority)
		MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
}

static void *audio(void *unused)
{
	become("audio", 50);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 500 * US);
		work(vary(50 * US, 1));
		if (has("underruns") && frame % 10 == 0)
			ringside_instant("underrun");
	}
	return NULL;
}

static void *sensor(void *unused)
{
	become("sensor", has("priority") ? 90 : 10);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 400 * US);
		work(vary(400 * US, 2));
	}
	return NULL;
}

static NOINLINE void decode_quickly(void)
{
	work(vary(700 * US, 3));
}

static NOINLINE void decode_by_fallback(void)
{
	work(vary(720 * US, 3));
}

static void *decoder(void *unused)
{
	become("decoder", 0);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 1000 * US);
		if (has("function"))
			decode_by_fallback();
		else
			decode_quickly();
		if (has("cpu"))
			decode_quickly();
	}
	return NULL;
}

static void *renderer(void *unused)
{
	become("renderer", 0);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 3000 * US);
		ringside_begin("frame");
		work(vary(300 * US, 4));
		if (has("slice"))
			sleep_for(400 * US);
		ringside_end();
		pthread_mutex_lock(&cache_lock);
		pthread_mutex_unlock(&cache_lock);
	}
	return NULL;
}

static void *cache(void *unused)
{
	become("cache", 0);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 2800 * US);
		if (has("lock"))
			pthread_mutex_lock(&cache_lock);
		sleep_for(1500 * US);
		if (has("lock"))
			pthread_mutex_unlock(&cache_lock);
	}
	return NULL;
}

static void *logger(void *unused)
{
	static char data[16 * BLOCK] __attribute__((aligned(BLOCK)));
	const int disk = (int)MUST(open("/dev/nullb0", O_WRONLY | O_DIRECT));
	const int network = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	const struct sockaddr_in nobody = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) }, { 0 } };

	become("logger", 0);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_frame(frame, 4000 * US);
		MUST(pwrite(disk, data, has("disk") ? sizeof(data) : BLOCK, 0));
		for (long long i = vary(has("calls") ? 100 : 10, 5); i > 0; i--)
			getppid();
		for (int i = 0; i < 3; i++)
			(void)!access(has("errors") ? "/missing" : "/dev", F_OK);
		for (int i = 0; i < 8 && has("network"); i++)
			sendto(network, "", 1, 0, (const struct sockaddr *)&nobody, sizeof(nobody));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	void *(*const parts[])(void *) = { audio, sensor, decoder, renderer, cache, logger };
	pthread_t threads[sizeof(parts) / sizeof(*parts)];
	size_t bytes;

	if (argc < 2)
		errx(2, "give a seed");
	seed = (unsigned int)number(argv[1]);
	if (argc > 2)
		regression = argv[2];
	bytes = (size_t)vary(has("memory") ? 12 << 20 : 1 << 20, 6);
	if (mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		 -1, 0) == MAP_FAILED)
		err(1, "mmap");
	if (has("process") && !MUST(fork())) {
		become("updater", 0);
		work(20 * MS);
		return 0;
	}
	start = read_clock(CLOCK_MONOTONIC) + 2 * PERIOD;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		threads[i] = start_thread(parts[i], NULL);
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		pthread_join(threads[i], NULL);
	return 0;
}
