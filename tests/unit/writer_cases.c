// SPDX-License-Identifier: MIT
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/pmu.h"
#include "rendering.h"
#include "writer_cases.h"

#define WILDCARD " ... "
#define START_TIME 1000
#define EVENT_TIME 2000
#define STEP_NS 100
#define FLUSH_TIME (150 * NS_PER_MS) /* late enough for every counter to be due */

const uint64_t two_return_addresses[2] = { 17, 33 };

/* Names an address by the multiple of 16 at or below it. Those at 48 and 64 are special. */
static void name_function(void *context, uint64_t address, char *name, size_t room)
{
	const unsigned int start = (unsigned int)address / 16 * 16;

	if (start == 48)
		snprintf(name, room, "schedule");
	else if (start == 64)
		snprintf(name, room, "vmalloc");
	else
		snprintf(name, room, "function_%u", start);
}

struct test_trace *test_trace_begin(struct rs_event_set events, bool compress)
{
	struct test_trace *trace = xcalloc(1, sizeof(*trace));
	const struct trace_info info = { .events = events,
					 .cpu_limit = TEST_CPUS,
					 .start_time = START_TIME,
					 .compress = compress,
					 .stack_kinds = (1u << RS_STACK_KINDS) - 1,
					 .frequency = 99,
					 .binaries = &trace->binaries,
					 .probes = { { .name = "vfs_read", .is_in_kernel = true },
						     { .name = "malloc" } },
					 .tracepoints = &trace->tracepoints,
					 .pmu = { PMU_INSTRUCTIONS },
					 .pmu_count = 1,
					 .name_function = name_function };

	binaries_init(&trace->binaries, false);
	sample_tracepoints_init(&trace->tracepoints);
	trace->fd = memfd_create("trace", 0);
	assert_true(trace->fd >= 0);
	trace->writer = writer_new(trace->fd, &info);
	return trace;
}

void test_trace_add(struct test_trace *trace, uint64_t time, const struct step *step)
{
	writer_add(trace->writer, &(struct event){ .time = time,
						   .tid = 5,
						   .cpu = 1,
						   .type = step->type,
						   .text = step->text,
						   .text_size = step->text_size,
						   .fields = step->fields });
}

/* Frees the trace, and returns its packets from byte @start on as text. */
static char *render_and_free(struct test_trace *trace, size_t start)
{
	const struct writer_totals totals = writer_totals(trace->writer);
	char *text = render_trace(trace->fd, start);

	assert_int_equal(totals.error, 0);
	assert_int_equal(totals.bytes, lseek(trace->fd, 0, SEEK_END));
	writer_free(trace->writer);
	binaries_destroy(&trace->binaries);
	tracepoints_destroy(&trace->tracepoints);
	close(trace->fd);
	free(trace);
	return text;
}

char *test_trace_end(struct test_trace *trace, uint64_t time)
{
	writer_finish(trace->writer, time, &(struct rs_cpu_count){ 40, 2, 1 }, 1);
	return render_and_free(trace, 0);
}

static bool contains(const char *text, const char *pattern)
{
	const char *wildcard;

	while ((wildcard = strstr(pattern, WILDCARD))) {
		const size_t size = (size_t)(wildcard - pattern);

		text = memmem(text, strlen(text), pattern, size);
		if (!text)
			return false;
		text += size;
		pattern = wildcard + strlen(WILDCARD);
	}
	return strstr(text, pattern);
}

void assert_contains(const char *text, const char *pattern)
{
	/* cmocka's own messages are cut at 1 KiB. */
	if (!contains(text, pattern))
		fprintf(stderr, "%s\nis missing from\n%s\n", pattern, text);
	assert_true(contains(text, pattern));
}

static void add_steps(struct test_trace *trace, uint64_t time, const struct step *steps)
{
	for (size_t i = 0; i < MAX_CASE_STEPS && steps[i].type; i++)
		test_trace_add(trace, time + STEP_NS * (i + 1), &steps[i]);
}

/* Returns the packets that are written from the case's event on, for the caller to free. */
static char *play(const struct writer_case *test, bool with_event)
{
	const struct step setup[] = {
		TEXT_STEP(TASK_FOUND, "/bin/sh", program, .task = { TASK(5, 5, "sh"), .mm = 64 }),
		STEP(TASK_FOUND, program, .task = { TASK(6, 5, "worker") }),
		STEP(DISK_NAME, disk, 9, 77, "mmcblk0"),
		STEP(CPU_STATE, cpu_state, .status = RS_CPU_RECORDING, .prio = 120),
	};
	struct test_trace *trace = test_trace_begin(rs_events_all(), false);
	size_t start;

	for (size_t i = 0; i < ARRAY_SIZE(setup); i++)
		test_trace_add(trace, START_TIME, &setup[i]);
	add_steps(trace, START_TIME, test->before);
	writer_flush(trace->writer, EVENT_TIME);
	start = (size_t)writer_totals(trace->writer).bytes;

	if (with_event)
		test_trace_add(trace, EVENT_TIME, &test->event);
	add_steps(trace, EVENT_TIME, test->after);
	writer_flush(trace->writer, FLUSH_TIME);
	return render_and_free(trace, start);
}

static void check_case(void **state)
{
	const struct writer_case *test = *state;
	char *with = play(test, true), *without = play(test, false);
	const bool passes_without_its_event = contains(without, test->expected);

	assert_contains(with, test->expected);
	assert_false(passes_without_its_event);
	free(with);
	free(without);
}

int run_writer_cases(const struct writer_case *cases, size_t count)
{
	struct CMUnitTest *tests = xcalloc(count, sizeof(*tests));
	int failed;

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = check_case,
						.initial_state = (void *)&cases[i] };
	/* cmocka_run_group_tests() takes only an array whose size the compiler knows. */
	failed = _cmocka_run_group_tests("cases", tests, count, NULL, NULL);
	free(tests);
	return failed;
}
