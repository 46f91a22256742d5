// SPDX-License-Identifier: MIT
/* Functions whose stacks and calls are known. */
#include <setjmp.h>
#include <sys/syscall.h>

#include "workload.h"

#define KEPT __attribute__((noinline, used))
#ifdef __arm__
#define PROBED KEPT __attribute__((target("arm")))
#else
#define PROBED KEPT
#endif

static volatile long sink;

static long long cpu_time(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* A burner goes by its own CPU time, so other threads do not change its share. */
#define BURNER(name, sixths)                                                                   \
	static KEPT void name(void)                                                            \
	{                                                                                      \
		for (const long long end = cpu_time() + 10 * MS * (sixths); cpu_time() < end;) \
			for (long i = 0; i < 50000; i++)                                       \
				sink += 1;                                                     \
	}
BURNER(half, 3)
BURNER(third, 2)
BURNER(sixth, 1)

/* Shares MILLISECONDS of CPU time among the three burners, in whole rounds of 60 ms. */
static KEPT void shares(char **arguments)
{
	for (const long long end = cpu_time() + number(arguments[0]) * MS; cpu_time() < end;) {
		half();
		third();
		sixth();
	}
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t round_begins;
static long rounds;
static pid_t worker_tids[2];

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
	worker_tids[(long)serial] = gettid();
	for (long i = 0; i < rounds; i++) {
		pthread_barrier_wait(&round_begins);
		take_the_lock();
		pthread_mutex_unlock(&lock);
		pthread_barrier_wait(&round_begins);
	}
	return NULL;
}

/* /proc shows the arguments of a thread's system call only once the thread has left its CPU. */
static bool is_blocked_on_lock(pid_t tid)
{
	char path[64], futex[32], call[256] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
	snprintf(futex, sizeof(futex), " %p ", (void *)&lock);
	fd = (int)MUST(open(path, O_RDONLY));
	MUST(read(fd, call, sizeof(call) - 1));
	close(fd);
	return strstr(call, futex);
}

/*
 * In each of ROUNDS, two workers block on a lock, and then its holder sleeps for 100 ms.
 * All three log "TID START END" for each wait.
 */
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
		while (!is_blocked_on_lock(worker_tids[0]) || !is_blocked_on_lock(worker_tids[1]))
			sleep_for(10 * MS);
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

/* Sleeps under DEPTH + 1 frames, each of over 512 bytes. */
static void deep(char **arguments)
{
	descend(number(arguments[0]));
}

static KEPT void *outlive(void *unused)
{
	while (!sink)
		descend(0);
	return NULL;
}

/* Leaves one thread, which sleeps again and again until it is killed. */
static void orphan(char **arguments)
{
	start_thread(outlive, NULL);
	syscall(SYS_exit, 0);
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

/* Calls six(), memset(), write() and jump_out(), COUNT times each. */
static KEPT void call(char **arguments)
{
	/* The pointers force the compiler to make the calls as they are written. */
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
		{ "shares", 1, shares },
		{ "hold", 1, hold },
		{ "deep", 1, deep },
		{ "pipes", 1, make_pipes },
		{ "call", 1, call },
		{ "orphan", 0, orphan },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
