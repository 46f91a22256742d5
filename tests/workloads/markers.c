// SPDX-License-Identifier: MIT
/* A program that uses <ringside/trace.h>. */
#include <ringside/trace.h>

#include "workload.h"

static void *finish_job(void *unused)
{
	MUST(prctl(PR_SET_NAME, "helper"));
	RINGSIDE_SCOPE_FLOW("second", UINT64_MAX);
	ringside_async_end("job", 1);
	return NULL;
}

/* Makes every kind of marker. Logs the times before and after the slice "in|ner". */
static void every_kind(char **arguments)
{
	char long_name[1000] = "";

	ringside_end();
	{
		RINGSIDE_SCOPE("outer");
		const long long before = now();

		ringside_begin("in|ner");
		sleep_for(5 * MS);
		ringside_end();
		printf("%lld %lld\n", before, now());
		fflush(stdout);
	}
	ringside_counter("level", INT64_MIN);
	ringside_counter("level", 42);
	ringside_async_begin("job", 1);
	ringside_async_begin("job", 2);
	ringside_begin_flow("first", UINT64_MAX);
	ringside_end();
	pthread_join(start_thread(finish_job, NULL), NULL);
	ringside_async_end("job", 2);
	if (!MUST(fork())) {
		RINGSIDE_SCOPE_FLOW_LAST("third", UINT64_MAX);
		return;
	}
	await_child();

	errno = EDOM;
	ringside_instant(memset(long_name, 'n', sizeof(long_name) - 1));
	if (errno != EDOM)
		errx(1, "errno has changed");
	ringside_begin("unfinished");
}

/* Makes 3 * COUNT markers between two getppid() calls. Logs whether they are recorded. */
static void many(char **arguments)
{
	ringside_instant("first");
	getppid();
	for (long left = number(arguments[0]); left; left--) {
		RINGSIDE_SCOPE("one of many");
		ringside_counter("left", left);
	}
	getppid();
	printf("%d\n", ringside_is_recording());
}

/* Closes every descriptor, as a daemon does. FILE then gets the marker device's number. */
static void after_closing(char **arguments)
{
	close(STDIN_FILENO);
	ringside_instant("before");
	if (MUST(open("/dev/null", O_RDONLY)) != STDIN_FILENO)
		errx(1, "the marker device took a standard stream's place");
	for (int fd = 3; fd < 20; fd++)
		close(fd);
	MUST(open(arguments[0], O_CREAT | O_WRONLY, 0644));
	ringside_instant("after");
}

/* Makes an instant of each line of input, and logs whether markers are recorded. */
static void on_cue(char **arguments)
{
	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		ringside_instant(line);
		printf("%d\n", ringside_is_recording());
		fflush(stdout);
	}
}

/* Nests two slices too many, and names six counters too many. */
static void past_limits(char **arguments)
{
	char name[32];

	for (int i = 0; i < 130; i++)
		ringside_begin("nested");
	for (int i = 0; i < 130; i++)
		ringside_end();
	ringside_instant("level again");
	for (int i = 0; i < 1030; i++) {
		snprintf(name, sizeof(name), "counter %d", i);
		ringside_counter(name, i);
	}
}

/* Makes COUNT instants with new names, one every MICROSECONDS. */
static void serial(char **arguments)
{
	char name[32];

	for (long i = 0; i < number(arguments[0]); i++) {
		snprintf(name, sizeof(name), "m%ld", i);
		ringside_instant(name);
		if (number(arguments[1]))
			sleep_for(number(arguments[1]) * 1000);
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "every-kind", 0, every_kind },
		{ "many", 1, many },
		{ "after-closing", 1, after_closing },
		{ "on-cue", 0, on_cue },
		{ "past-limits", 0, past_limits },
		{ "serial", 2, serial },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
