/* SPDX-License-Identifier: MIT */
/* What the workloads share. Each logs its own ground truth on standard output. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL

/* Returns @result. If it is negative, ends the program with errno's message. */
static inline long must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

#define MUST(call) must(call, #call)

#define COMMAND (-1) /* The mode takes one argument or more. */

struct mode {
	const char *name;
	int argument_count; /* or COMMAND */
	void (*run)(char **arguments);
};

/* Runs the mode named in "PROGRAM MODE ARGUMENT...". An empty entry ends @modes. */
static inline int run_mode(const struct mode *modes, int argc, char **argv)
{
	for (; modes->name; modes++) {
		const int count = modes->argument_count;

		if ((count == COMMAND ? argc > 2 : argc == 2 + count) &&
		    !strcmp(argv[1], modes->name)) {
			modes->run(argv + 2);
			return 0;
		}
	}
	errx(2, "no such mode, or the wrong arguments for it: see the source");
}

static inline long number(const char *text)
{
	return strtol(text, NULL, 0);
}

static inline long long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* Returns the time in nanoseconds, on the clock that traces use. */
static inline long long now(void)
{
	return read_clock(CLOCK_BOOTTIME);
}

static inline void sleep_for(long long ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS)) }, NULL);
}

static inline void spin_for(long long ns)
{
	for (const long long end = now() + ns; now() < end;)
		;
}

static inline void name_myself(const char *prefix, long serial)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%ld", prefix, serial);
	MUST(prctl(PR_SET_NAME, name));
}

/* Keeps thread @tid, or the caller if that is 0, on @cpu. */
static inline void pin(long tid, long cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(sched_setaffinity((pid_t)tid, sizeof(cpus), &cpus));
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static inline void await_child(void)
{
	int status;

	MUST(wait(&status));
	if (status)
		errx(1, "a child failed");
}

/* Runs the command in a child, and ends as it does. */
static inline void run_and_exit(char **command)
{
	int status;

	if (!MUST(fork()))
		MUST(execvp(command[0], command));
	MUST(wait(&status));
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static inline void write_file(const char *path, const char *text)
{
	const int fd = (int)MUST(open(path, O_WRONLY));

	MUST(write(fd, text, strlen(text)));
	close(fd);
}

/* Two threads hand a byte back and forth: two wakings and two switches a round on one CPU. */
static inline void ping_pong(long rounds)
{
	int ping[2], pong[2];
	char byte = 0;
	bool is_child;

	/* Without wakeup preemption, the counts do not depend on the tracer's speed. */
	MUST(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	MUST(pipe(ping));
	MUST(pipe(pong));
	is_child = !MUST(fork());
	while (rounds--) {
		MUST(is_child ? read(ping[0], &byte, 1) : write(ping[1], &byte, 1));
		MUST(is_child ? write(pong[1], &byte, 1) : read(pong[0], &byte, 1));
	}
	if (is_child)
		_exit(0);
	await_child();
}

/* Makes and closes @count pipes. Each uses kmalloc, three slab caches and a page. */
static inline void churn_pipes(long count)
{
	while (count--) {
		int ends[2];

		MUST(pipe(ends));
		MUST(write(ends[1], "", 1));
		close(ends[0]);
		close(ends[1]);
	}
}

#endif
