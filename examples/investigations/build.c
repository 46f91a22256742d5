// SPDX-License-Identifier: MIT
/*
 * A build of five steps, each of which needs 100 ms of CPU time and takes far longer.
 * The fault: an uploader with a higher priority is pinned to the same CPU.
 */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <ringside/trace.h>

#define STEPS 5
#define BUILD_NICENESS 5

/* Spins until this process has used @ticks more of CPU time. */
static void compute(clock_t ticks)
{
	const clock_t end = clock() + ticks;

	/* clock() is a system call, so do some work between the calls. */
	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static void pin_to_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void upload_for_ever(void)
{
	prctl(PR_SET_NAME, "uploader");
	for (;;)
		compute(CLOCKS_PER_SEC);
}

int main(void)
{
	pid_t uploader;

	pin_to_this_cpu();
	uploader = fork();
	if (uploader < 0)
		return 1;
	if (uploader == 0)
		upload_for_ever();

	setpriority(PRIO_PROCESS, 0, BUILD_NICENESS);
	for (int step = 0; step < STEPS; step++) {
		RINGSIDE_SCOPE("compile");

		compute(CLOCKS_PER_SEC / 10);
	}

	if (kill(uploader, SIGKILL))
		return 1;
	return 0;
}
