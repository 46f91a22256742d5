// SPDX-License-Identifier: MIT
/* A build of five steps, and an uploader that was left on its CPU. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <ringside/trace.h>

static void compute(clock_t ticks)
{
	for (const clock_t end = clock() + ticks; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

int main(void)
{
	cpu_set_t one;
	pid_t uploader;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	uploader = fork();
	if (!uploader) {
		prctl(PR_SET_NAME, "uploader");
		for (;;)
			compute(CLOCKS_PER_SEC);
	}

	setpriority(PRIO_PROCESS, 0, 5);
	for (int step = 0; step < 5; step++) {
		RINGSIDE_SCOPE("compile");

		compute(CLOCKS_PER_SEC / 10);
	}
	return uploader < 0 || kill(uploader, SIGKILL);
}
