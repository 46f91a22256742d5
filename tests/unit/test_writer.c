// SPDX-License-Identifier: MIT
/* Tests of whole traces. What the writer encodes by hand, protobuf-c must be able to decode. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "writer_cases.h"

static void a_trace_has_a_header_and_a_trailer(void **state)
{
	for (int compress = 0; compress < 2; compress++) {
		char *text = test_trace_end(test_trace_begin(rs_events_of(RS_SWITCH), compress),
					    2000);

		assert_contains(text, "ringside{format_version=2 ... events='sched_switch' ... "
				      "stacks='probe' ... clock_snapshot{ ... system_info{ ... "
				      "timebase{frequency=99 name='samples'} ... "
				      "phase=2 cpu_stats{cpu=1 overrun=2 read_events=40} ... "
				      "is_whole=1");
		assert_int_equal(strstr(text, "compressed_packets") != NULL, compress);
		free(text);
	}
}

static void without_switches_a_new_task_is_a_fork(void **state)
{
	struct test_trace *trace = test_trace_begin(rs_events_of(RS_TASK_NEW), false);
	char *text;

	test_trace_add(trace, 1000, &(struct step)STEP(TASK_NEW, task, TASK(6, 5, "sh")));
	test_trace_add(trace, 1001, &(struct step)STEP(TASK_RENAME, task, TASK(6, 5, "worker")));
	text = test_trace_end(trace, 2000);
	assert_contains(text, "sched_process_fork{parent_pid=5 child_comm='sh' child_pid=6}");
	assert_contains(text, "threads{tid=6 name='worker' tgid=5}");
	assert_null(strstr(text, "task_newtask{"));
	free(text);
}

/* An event in the life of a task. A list of these ends with a zeroed one. */
struct task_step {
	enum rs_type type;
	struct rs_task task;
};

/* Returns the trace of @steps, for the caller to free. Before them, task 6 is woken. */
static char *trace_of_tasks(const struct task_step *steps)
{
	struct test_trace *trace = test_trace_begin(rs_events_all(), false);

	test_trace_add(trace, 1000, &(struct step)STEP(WAKING, waking, .tid = 6));
	for (size_t i = 0; steps[i].type; i++)
		writer_add(trace->writer, &(struct event){ .time = 1100 + 10 * i,
							   .type = steps[i].type,
							   .fields = &steps[i].task });
	return test_trace_end(trace, 2000);
}

static void a_process_outlasts_its_threads(void **state)
{
	char *text = trace_of_tasks((struct task_step[]){
		{ RS_TASK_NEW, { TASK(5, 5, "first") } },
		{ RS_TASK_NEW, { TASK(6, 5, "second") } },
		{ RS_TASK_NEW, { TASK(7, 5, "third") } },
		{ RS_TASK_FREE, { TASK(6, 5, "second") } },
		{ RS_TASK_FREE, { TASK(5, 5, "first") } },
		{ RS_TASK_FREE, { TASK(7, 5, "third") } },
		{ 0 },
	});

	assert_contains(text, "sched_process_free{comm='third' pid=7} ... "
			      "sched_process_free{comm='first' pid=5}");
	free(text);
}

/* Its first thread exited before the capture, and all of it was reaped before the task dump. */
static void a_process_that_dies_at_the_start_has_a_name(void **state)
{
	const struct task_step exits = { RS_TASK_EXIT, { TASK(6, 4, "last") } };
	const struct task_step last = { RS_TASK_FREE, { TASK(6, 4, "last") } };
	const struct task_step first = { RS_TASK_FREE, { TASK(4, 4, "first") } };
	const struct task_step orders[][4] = {
		{ last, first },
		{ first, last },
		{ exits, last, first },
		{ exits, first, last },
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		char *text = trace_of_tasks(orders[i]);

		assert_contains(text, "processes{pid=4 ppid=0 cmdline='first'");
		assert_contains(text, "threads{tid=6 name='last' tgid=4}");
		assert_contains(text, "sched_process_free{comm='last' pid=6} ... "
				      "sched_process_free{comm='first' pid=4}");
		free(text);
	}
}

static void a_process_is_not_named_after_an_earlier_one(void **state)
{
	char *text = trace_of_tasks((struct task_step[]){
		{ RS_TASK_FREE, { TASK(4, 4, "earlier") } },
		{ RS_TASK_FREE, { .birth = 1105, .tid = 6, .tgid = 4, .comm = "last" } },
		{ 0 },
	});

	assert_contains(text, "threads{tid=6 name='last' tgid=4}");
	assert_null(strstr(text, "earlier"));
	free(text);
}

static void thread_counts_end_with_the_first_cpu(void **state)
{
	static const struct {
		uint64_t time;
		uint32_t cpu;
		struct rs_cpu_state state;
	} steps[] = {
		{ 1000, 0, { .status = RS_CPU_RECORDING } },
		{ 1000, 1, { .status = RS_CPU_RECORDING } },
		{ 1500000, 0, { .status = RS_CPU_STOPPED } },
		{ 2500000, 1, { .status = RS_CPU_STOPPED } },
	};
	struct test_trace *trace = test_trace_begin(rs_events_of(RS_SWITCH), false);
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		writer_add(trace->writer, &(struct event){ .time = steps[i].time,
							   .tid = 5 + steps[i].cpu,
							   .cpu = steps[i].cpu,
							   .type = RS_CPU_STATE,
							   .fields = &steps[i].state });
	text = test_trace_end(trace, 4000000);
	assert_contains(text, "counter_value=2");
	assert_null(strstr(strstr(text, "counter_value=") + 1, "counter_value="));
	free(text);
}

static void a_late_cpu_is_not_counted_early(void **state)
{
	const struct rs_cpu_state recording = { .status = RS_CPU_RECORDING };
	struct test_trace *trace = test_trace_begin(rs_events_of(RS_SWITCH), false);
	char *text;

	writer_add(trace->writer,
		   &(struct event){
			   .time = 1500000, .tid = 5, .type = RS_CPU_STATE, .fields = &recording });
	text = test_trace_end(trace, 4000000);
	assert_contains(text, "counter_value=0 ... counter_value=1");
	free(text);
}

/* Small numbers make events refer to the same tasks and objects; large ones try the limits. */
static uint32_t random_number(uint64_t *seed)
{
	if (!random_below(seed, 8))
		return (uint32_t)random_next(seed);
	return random_below(seed, 2) * random_below(seed, 6);
}

static struct rs_event_set random_events(uint64_t *seed)
{
	struct rs_event_set events = { 0 };

	for_each_event_type(type)
		if (random_below(seed, 2))
			rs_events_add(&events, type);
	return events;
}

static void any_events_give_a_valid_file(void **state)
{
	uint64_t seed = 5, time = 1000;

	for (int round = 0; round < 6; round++) {
		struct test_trace *trace = test_trace_begin(
			round < 2 ? rs_events_all() : random_events(&seed), round % 2);
		char *text;

		for (int step = 0; step < 15000; step++) {
			uint32_t fields[UINT8_MAX / 4], letters[RS_MAX_TEXT / 4];
			struct event event = {
				.time = time += random_number(&seed),
				.tid = random_number(&seed),
				.cpu = random_below(&seed, TEST_CPUS),
				.type = 1 + random_below(&seed, RS_TYPES - 1),
				.text = (const char *)letters,
				.text_size = random_below(&seed, step % 16 ? 64 : RS_MAX_TEXT + 1),
				.fields = fields,
			};

			for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
				fields[i] = random_number(&seed);
			for (size_t i = 0; i * 4 < event.text_size; i++)
				letters[i] = random_number(&seed);
			if (event.type == RS_MARKER && step % 4)
				event.text_size = (uint32_t)sprintf(
					(char *)letters, "%c||n%u|%u",
					"BEICSFPLsfic"[random_below(&seed, 12)],
					random_number(&seed), random_number(&seed));
			/* The decoder vouches for these two bytes: status and dropped_below. */
			if (event.type == RS_CPU_STATE)
				fields[2] = random_below(&seed, 4) |
					    random_number(&seed) % (RS_TIERS + 1) << 8;
			writer_add(trace->writer, &event);
			if (!random_below(&seed, 5000))
				writer_flush(trace->writer, time);
		}
		text = test_trace_end(trace, time);
		assert_contains(text, "is_whole=1");
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trace_has_a_header_and_a_trailer),
		cmocka_unit_test(without_switches_a_new_task_is_a_fork),
		cmocka_unit_test(a_process_outlasts_its_threads),
		cmocka_unit_test(a_process_that_dies_at_the_start_has_a_name),
		cmocka_unit_test(a_process_is_not_named_after_an_earlier_one),
		cmocka_unit_test(thread_counts_end_with_the_first_cpu),
		cmocka_unit_test(a_late_cpu_is_not_counted_early),
		cmocka_unit_test(any_events_give_a_valid_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
