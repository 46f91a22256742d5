// SPDX-License-Identifier: MIT
/* Threads that sleep, spin and switch. */
#include <sys/resource.h>
#include <sys/timex.h>

#include "workload.h"

static long times_blocked(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

/* COUNT sleeps of MILLISECONDS, each of which leaves the CPU. Logs "BEFORE AFTER" for each. */
static void sleeper(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "sleeper"));
	for (long left = number(arguments[0]); left; left--) {
		long long before;
		long blocked;

		/* On a slow guest, interrupts can use up the time before the thread blocks. */
		do {
			blocked = times_blocked();
			before = now();
			sleep_for(number(arguments[1]) * MS);
		} while (times_blocked() == blocked);
		printf("%lld %lld\n", before, now());
	}
}

static void spinner(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "spinner"));
	spin_for(number(arguments[0]) * MS);
}

/* Wakes a thread called "sleeper", and keeps it from the CPU for MILLISECONDS. Use one CPU. */
static void late_wakeup(char **arguments)
{
	int ends[2];
	char byte = 0;

	/* At the same real-time priority, neither thread preempts the other. */
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	MUST(pipe(ends));
	if (!MUST(fork())) {
		MUST(prctl(PR_SET_NAME, "sleeper"));
		MUST(read(ends[0], &byte, 1));
		_exit(0);
	}
	sched_yield(); /* The child runs until it blocks. */
	MUST(write(ends[1], &byte, 1));
	spin_for(number(arguments[0]) * MS);
	await_child();
}

static void switcher(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "switcher"));
	ping_pong(number(arguments[0]));
}

/* Logs the time, and takes the name NAME, which shows in any trace as a rename. */
static void mark(char **arguments)
{
	printf("%lld\n", now());
	MUST(prctl(PR_SET_NAME, arguments[0]));
}

#define WRITERS 4

static struct writer {
	pthread_t thread;
	long written; /* Other writers read this. */
	long streak; /* calls in a row during which another writer finished one of its own */
	long longest_streak;
} writers[WRITERS];

static long least_written, least_streak;
static int writers_done;

static long written_by_all(void)
{
	long sum = 0;

	for (int i = 0; i < WRITERS; i++)
		sum += __atomic_load_n(&writers[i].written, __ATOMIC_SEQ_CST);
	return sum;
}

/* Makes one call that records an event, and notes whether the others made progress meanwhile. */
static void write_one(struct writer *self)
{
	char name[32];
	long before;

	snprintf(name, sizeof(name), "n%ld", self->written);
	before = written_by_all();
	MUST(prctl(PR_SET_NAME, name));
	if (written_by_all() == before)
		self->streak = 0;
	else
		self->streak++;
	if (self->streak > self->longest_streak)
		self->longest_streak = self->streak;
	__atomic_fetch_add(&self->written, 1, __ATOMIC_SEQ_CST);
}

static void *run_writer(void *argument)
{
	struct writer *self = argument;

	pin(0, self - writers);
	while (self->written < least_written || self->longest_streak < least_streak)
		write_one(self);
	__atomic_fetch_add(&writers_done, 1, __ATOMIC_SEQ_CST);

	/* The others still need someone to overlap with. */
	while (__atomic_load_n(&writers_done, __ATOMIC_SEQ_CST) < WRITERS)
		write_one(self);
	/* This puts each writer's last event after every writer's first. */
	write_one(self);
	return NULL;
}

/*
 * COUNT STREAK: a thread on each of four CPUs takes the names n0, n1 and so on,
 * until each has taken COUNT, and STREAK of its calls in a row have overlapped others'.
 * Logs "WRITTEN LONGEST_STREAK" for each CPU.
 */
static void overlap(char **arguments)
{
	least_written = number(arguments[0]);
	least_streak = number(arguments[1]);
	for (int i = 0; i < WRITERS; i++)
		writers[i].thread = start_thread(run_writer, &writers[i]);
	for (int i = 0; i < WRITERS; i++) {
		pthread_join(writers[i].thread, NULL);
		printf("%ld %ld\n", writers[i].written, writers[i].longest_streak);
	}
}

/* Runs the clock up to a tenth fast or slow, the most that the kernel allows. */
static void slew(long percent)
{
	MUST(adjtimex(&(struct timex){ .modes = ADJ_TICK, .tick = 10000 + 100 * percent }));
}

/* COUNT markers on two CPUs in turn, at odd moments of a slewing clock. Logs "BEFORE AFTER". */
static void stamp(char **arguments)
{
	static const char text[] = "I|0|stamp";
	const int marker = (int)MUST(open("/dev/ringside-marker", O_WRONLY));
	const long cpu_count = MUST(sysconf(_SC_NPROCESSORS_ONLN));

	for (long left = number(arguments[0]); left; left--) {
		long long before, after;

		pin(0, left / 2 % cpu_count);
		if (left % 3 == 0)
			slew(left * 7 % 21 - 10);
		spin_for(left * 7919 % 500 * 1000);
		/* Now and then, sleep for longer than the module trusts one reading of the clock. */
		sleep_for(left % 50 ? left % 4 * MS : 300 * MS);
		before = now();
		MUST(write(marker, text, sizeof(text) - 1));
		after = now();
		printf("%lld %lld\n", before, after);
	}
	slew(0);
}

/* On a slow machine, a short sleep may be over before the thread has left its CPU. */
static void leave_cpu(void)
{
	struct rusage before, after;

	MUST(getrusage(RUSAGE_THREAD, &before));
	do {
		sleep_for(MS);
		MUST(getrusage(RUSAGE_THREAD, &after));
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

/* Sleeps once under each scheduling policy, and under a name that says which. */
static void change_policies(char **arguments)
{
	static const struct {
		const char *name;
		int policy, priority;
	} steps[] = { { "fifo", SCHED_FIFO, 20 },
		      { "rr", SCHED_RR, 20 },
		      { "batch", SCHED_BATCH, 0 },
		      { "idle", SCHED_IDLE, 0 },
		      { "other", SCHED_OTHER, 0 } };

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		MUST(sched_setscheduler(0, steps[i].policy,
					&(struct sched_param){ steps[i].priority }));
		MUST(prctl(PR_SET_NAME, steps[i].name));
		leave_cpu();
		MUST(prctl(PR_SET_NAME, "timing"));
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "sleep", 2, sleeper },
		{ "spin", 1, spinner },
		{ "late-wakeup", 1, late_wakeup },
		{ "switch", 1, switcher },
		{ "mark", 1, mark },
		{ "overlap", 2, overlap },
		{ "stamp", 1, stamp },
		{ "policies", 0, change_policies },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
