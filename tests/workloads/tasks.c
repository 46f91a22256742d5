// SPDX-License-Identifier: MIT
/* Threads that are born, renamed and replaced. */
#include "workload.h"

static void *brief_thread(void *serial)
{
	name_myself("t", *(long *)serial);
	return NULL;
}

/* Runs COUNT processes named pN, each with two more threads named tN. Logs "N PID". */
static void brief(char **arguments)
{
	for (long serial = 0; serial < number(arguments[0]); serial++) {
		const pid_t pid = (pid_t)MUST(fork());

		if (!pid) {
			const pthread_t first = start_thread(brief_thread, &serial);
			const pthread_t second = start_thread(brief_thread, &serial);

			name_myself("p", serial);
			pthread_join(first, NULL);
			pthread_join(second, NULL);
			_exit(0);
		}
		printf("%ld %d\n", serial, pid);
		await_child();
	}
}

/*
 * COUNT FILE: forks children named cN, four alive at a time, until there have been COUNT
 * since FILE appeared. Logs "N PID TIME", with a time before the fork.
 */
static void storm(char **arguments)
{
	const long alive = 4;
	long count = number(arguments[0]);

	setlinebuf(stdout);
	for (long serial = 0; serial < count + alive; serial++) {
		long long before;
		pid_t pid;

		if (access(arguments[1], F_OK))
			count++;
		/* A child that counts must have a time after the file appeared. */
		before = now();
		if (serial >= alive)
			await_child();
		if (serial >= count)
			continue;
		pid = (pid_t)MUST(fork());
		if (!pid) {
			name_myself("c", serial);
			_exit(0);
		}
		printf("%ld %d %lld\n", serial, pid, before);
	}
}

static pthread_barrier_t barrier;

static void *renamed_thread(void *own_name)
{
	if (own_name)
		MUST(prctl(PR_SET_NAME, own_name));
	printf("%d\n", gettid());
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/* One thread gives itself the name, and another gets it from a sibling. Logs their tids. */
static void rename_two(char **arguments)
{
	pthread_t itself, sibling;

	pthread_barrier_init(&barrier, NULL, 3);
	itself = start_thread(renamed_thread, arguments[0]);
	sibling = start_thread(renamed_thread, NULL);
	pthread_barrier_wait(&barrier);
	if (pthread_setname_np(sibling, arguments[0]))
		errx(1, "cannot rename a sibling");
	pthread_barrier_wait(&barrier);
	pthread_join(itself, NULL);
	pthread_join(sibling, NULL);
}

/* PREFIX COUNT: causes exactly COUNT events, by taking the names PREFIX0, PREFIX1 and so on. */
static void count(char **arguments)
{
	for (long serial = 0, end = number(arguments[1]); serial < end; serial++)
		name_myself(arguments[0], serial);
}

/* Does the same after a line of input, and then lives until the input ends. */
static void count_on_cue(char **arguments)
{
	char byte;

	MUST(write(STDOUT_FILENO, "ready\n", 6));
	MUST(read(STDIN_FILENO, &byte, 1));
	count(arguments);
	MUST(write(STDOUT_FILENO, "done\n", 5));
	MUST(read(STDIN_FILENO, &byte, 1));
}

static void *exec_thread(void *command)
{
	name_myself("second", 0);
	printf("%d %d\n", getpid(), gettid());
	fflush(stdout);
	execl("/bin/sleep", "sleep", "0.05", NULL);
	err(1, "exec");
}

/* The second thread runs exec, and so takes the first one's tid. Logs "PID TID". */
static void exec_from_thread(char **arguments)
{
	/* If the first thread were preempted as it dies, it would run again with the second's tid. */
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	pthread_join(start_thread(exec_thread, NULL), NULL);
}

/* Leaves a child that runs exec 500 ms after its parent has exited. The child logs its pid. */
static void orphan(char **arguments)
{
	if (MUST(fork()))
		return;
	printf("%d\n", getpid());
	fflush(stdout);
	sleep_for(500 * MS);
	execl("/bin/sleep", "sleep", "0.01", NULL);
	err(1, "exec");
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "brief", 1, brief },
		{ "storm", 2, storm },
		{ "rename", 1, rename_two },
		{ "count", 2, count },
		{ "count-on-cue", 2, count_on_cue },
		{ "exec-from-thread", 0, exec_from_thread },
		{ "orphan", 0, orphan },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
