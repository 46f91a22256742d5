// SPDX-License-Identifier: MIT
/* Memory that is taken, held and given back. */
#include <signal.h>
#include <sys/mman.h>

#include "workload.h"

static void *touch(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memset(memory, 1, size);
}

static void log_file(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	for (int byte; (byte = getc(file)) != EOF;)
		putchar(byte);
	fclose(file);
}

/*
 * Holds MIB, and logs "Time:" with what /proc says. A counter keeps one point in 4 ms,
 * so the sleeps keep that moment's point apart from the changes before and after.
 */
static void hold(char **arguments)
{
	const size_t size = (size_t)number(arguments[0]) << 20;
	void *memory = touch(size);

	sleep_for(100 * MS);
	printf("Time: %lld\n", now());
	log_file("/proc/self/status");
	log_file("/proc/meminfo");
	sleep_for(100 * MS);
	MUST(munmap(memory, size));
}

/* Takes memory until the OOM killer comes. */
static void hog(char **arguments)
{
	write_file("/proc/self/oom_score_adj", "1000");
	MUST(prctl(PR_SET_NAME, "hog"));
	for (;;)
		touch(1 << 20);
}

/* Fills the memory with processes of 256 KiB, until the file PATH exists. Then ends them all. */
static void swarm(char **arguments)
{
	signal(SIGCHLD, SIG_IGN);
	while (access(arguments[0], F_OK)) {
		if (!fork()) {
			MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
			MUST(prctl(PR_SET_NAME, "small"));
			write_file("/proc/self/oom_score_adj", "0");
			touch(256 << 10);
			pause();
		}
		sleep_for(2 * MS);
	}
}

static void churn(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "churner"));
	churn_pipes(number(arguments[0]));
}

/* Keeps COUNT pipes, with a page in each, for at least 50 ms. Logs "START HELD". */
static void keep(char **arguments)
{
	const long long start = now();

	for (long left = number(arguments[0]); left; left--) {
		int ends[2];

		MUST(pipe(ends));
		MUST(write(ends[1], "", 1));
	}
	sleep_for(50 * MS);
	printf("%lld %lld\n", start, now());
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "hold", 1, hold },   { "hog", 0, hog },   { "swarm", 1, swarm },
		{ "churn", 1, churn }, { "keep", 1, keep }, { 0 },
	};

	return run_mode(modes, argc, argv);
}
