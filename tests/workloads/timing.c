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

/* No ordinary thread runs on its CPU meanwhile. */
static void hog(char **arguments)
{
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	spinner(arguments);
}

static void switcher(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "switcher"));
	ping_pong(number(arguments[0]));
}

/* Shows in any trace, as a rename. Logs the time. */
static void mark(char **arguments)
{
	printf("%lld\n", now());
	MUST(prctl(PR_SET_NAME, arguments[0]));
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
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(left / 2 % cpu_count, &cpus);
		MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
		if (left % 3 == 0)
			slew(left * 7 % 21 - 10);
		spin_for(left * 7919 % 500 * 1000);
		/* Now and then, for longer than the module trusts one reading of the clock. */
		sleep_for(left % 50 ? left % 4 * MS : 300 * MS);
		before = now();
		MUST(write(marker, text, sizeof(text) - 1));
		after = now();
		printf("%lld %lld\n", before, after);
	}
	slew(0);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "sleep", 2, sleeper },
		{ "spin", 1, spinner },
		{ "hog", 1, hog },
		{ "switch", 1, switcher },
		{ "mark", 1, mark },
		{ "stamp", 1, stamp },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
