// SPDX-License-Identifier: MIT
/* A real-time thread that never gives up its CPU. Once it is spinning, its name is "polling". */
#include <ringside/trace.h>
#include <signal.h>
#include <sys/mman.h>

#include "workload.h"

/* This is above the kernel's per-CPU threads, and below those of device interrupts. */
#define PRIORITY 40

static volatile sig_atomic_t is_marking;

static void take_cpu(void)
{
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ PRIORITY }));
}

/* Lets an emulator that runs all CPUs in one thread move on to another. */
static void relax(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
}

static __attribute__((noinline)) void poll_for_ever(void)
{
	const bool was_marking = is_marking;

	MUST(prctl(PR_SET_NAME, "polling"));
	while (is_marking) {
		ringside_instant("a marker whose long name soon fills a ring of 64 KiB");
		relax();
	}
	if (was_marking)
		MUST(prctl(PR_SET_NAME, "silenced"));
	for (;;)
		relax();
}

/* Makes no system call. */
static void silent(char **arguments)
{
	take_cpu();
	poll_for_ever();
}

static void stop_marking(int number)
{
	is_marking = false;
}

/* Writes markers until SIGUSR1, and is then named "silenced". */
static void marking(char **arguments)
{
	signal(SIGUSR1, stop_marking);
	is_marking = true;
	silent(arguments);
}

/* First maps code COUNT times, each of which perf reports. */
static void mapping(char **arguments)
{
	const int fd = (int)MUST(open("/proc/self/exe", O_RDONLY));

	take_cpu();
	for (long left = number(arguments[0]); left; left--)
		MUST(munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1));
	poll_for_ever();
}

/* Puts the thread with this id above a poller. */
static void boost(char **arguments)
{
	MUST(sched_setscheduler((pid_t)number(arguments[0]), SCHED_FIFO,
				&(struct sched_param){ PRIORITY + 1 }));
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "silent", 0, silent },
		{ "marking", 0, marking },
		{ "mapping", 1, mapping },
		{ "boost", 1, boost },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
