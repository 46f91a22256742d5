// SPDX-License-Identifier: MIT
/* Threads that sleep, spin and switch. */
#include "workload.h"

/* COUNT sleeps of MILLISECONDS. Logs "BEFORE AFTER" for each. */
static void sleeper(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "sleeper"));
	for (long left = number(arguments[0]); left; left--) {
		const long long before = now();

		sleep_for(number(arguments[1]) * MS);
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

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "sleep", 2, sleeper },   { "spin", 1, spinner }, { "hog", 1, hog },
		{ "switch", 1, switcher }, { "mark", 1, mark },	   { 0 },
	};

	return run_mode(modes, argc, argv);
}
