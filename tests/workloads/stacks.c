// SPDX-License-Identifier: MIT
/* Functions whose stacks and calls are known. */
#include <setjmp.h>

#include "workload.h"

#define KEPT __attribute__((noinline, used))
#ifdef __arm__
#define PROBED KEPT __attribute__((target("arm")))
#else
#define PROBED KEPT
#endif

static volatile long sink;

#define BURNER(name, sixths)                                                         \
	static KEPT void name(void)                                                  \
	{                                                                            \
		for (const long long end = now() + 10 * MS * (sixths); now() < end;) \
			for (long i = 0; i < 20000; i++)                             \
				sink += 1;                                           \
	}
BURNER(half, 3)
BURNER(third, 2)
BURNER(sixth, 1)

static KEPT void shares(char **arguments)
{
	for (const long long end = now() + number(arguments[0]) * MS; now() < end;) {
		half();
		third();
		sixth();
	}
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t round_begins;
static long rounds;

static void log_wait(long long start)
{
	const long long end = now();

	printf("%d %lld %lld\n", gettid(), start, end);
}

static KEPT void nap_with_lock(void)
{
	const long long start = now();

	sleep_for(100 * MS);
	log_wait(start);
}

static KEPT void take_the_lock(void)
{
	const long long start = now();

	pthread_mutex_lock(&lock);
	log_wait(start);
}

static KEPT void let_go(void)
{
	pthread_mutex_unlock(&lock);
}

static void *work(void *serial)
{
	name_myself("worker", (long)serial);
	for (long i = 0; i < rounds; i++) {
		pthread_barrier_wait(&round_begins);
		take_the_lock();
		pthread_mutex_unlock(&lock);
		pthread_barrier_wait(&round_begins);
	}
	return NULL;
}

static void hold(char **arguments)
{
	pthread_t workers[2];

	rounds = number(arguments[0]);
	pthread_barrier_init(&round_begins, NULL, 3);
	workers[0] = start_thread(work, (void *)0);
	workers[1] = start_thread(work, (void *)1);
	name_myself("holder", 0);
	for (long i = 0; i < rounds; i++) {
		pthread_mutex_lock(&lock);
		pthread_barrier_wait(&round_begins);
		nap_with_lock();
		let_go();
		pthread_barrier_wait(&round_begins);
	}
	pthread_join(workers[0], NULL);
	pthread_join(workers[1], NULL);
}

static KEPT void descend(long depth) // NOLINT(misc-no-recursion)
{
	volatile char room[512] = { 0 };

	if (depth)
		descend(depth - 1);
	else
		sleep_for(20 * MS);
	sink += room[0];
}

static void deep(char **arguments)
{
	descend(number(arguments[0]));
}

static KEPT void make_pipes(char **arguments)
{
	churn_pipes(number(arguments[0]));
}

static jmp_buf way_out;

PROBED long six(long a, long b, long c, long d, long e, long f);
PROBED long six(long a, long b, long c, long d, long e, long f)
{
	sink = a;
	return -(a + b + c + d + e + f);
}

PROBED void jump_out(void);
PROBED void jump_out(void)
{
	sink = 0;
	longjmp(way_out, 1);
}

static KEPT void jump_once(void)
{
	if (!setjmp(way_out))
		jump_out();
}

static KEPT void call(char **arguments)
{
	/* Through pointers, so that the compiler must make the calls as they are written. */
	long (*volatile function)(long, long, long, long, long, long) = six;
	void *(*volatile fill)(void *, int, size_t) = memset;
	char buffer[100];

	for (long i = 0; i < number(arguments[0]); i++) {
		function(i, 20, 300, 4000, 50000, 600000);
		fill(buffer, 77, sizeof(buffer) - 1);
		MUST(write(STDOUT_FILENO, "1234567", 7));
		jump_once();
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "shares", 1, shares },    { "hold", 1, hold }, { "deep", 1, deep },
		{ "pipes", 1, make_pipes }, { "call", 1, call }, { 0 },
	};

	return run_mode(modes, argc, argv);
}
