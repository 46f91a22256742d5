// SPDX-License-Identifier: MIT
/*
 * The input is the first blocks of a CPU's ring. Their events go to the writer and the triggers,
 * and then the flight recorder skims the same blocks. If $RING_TRACE is set, the trace goes there.
 */
#include "../unit/sample_tracepoints.h"
#include "fuzz.h"
#include "record/segment.h"
#include "record/trigger_monitor.h"
#include "ring/decoder.h"
#include "symbols/binaries.h"

#define MAX_BLOCKS 4
#define TIME_LIMIT (UINT64_MAX / 2)

static void name_function(void *context, uint64_t address, char *name, size_t room)
{
	static const char *const names[] = { "",	   "schedule", "io_schedule",
					     "mutex_lock", "vfs_read", "sched_rt_period_timer" };

	copy_text(name, room, names[address / 0x100 % ARRAY_SIZE(names)], SIZE_MAX);
}

static void add_event(void *writer, const struct event *event)
{
	writer_add(writer, event);
}

/* Writes the decoder's events as one segment, and then begins another from where it ended. */
static void write_segments(struct decoder *decoder, const struct trace_info *info, int fd)
{
	static const char *const conditions[] = {
		"wakeup:1us",	    "irq:1us",	     "block:1us",	 "oom",
		"marker:*",	    "timer:1us",     "runnable:1us:app", "blocked:1us",
		"syscall:1us",	    "softirq:1us",   "slice:1us",	 "log:t*t",
		"event:acme:frame", "event:sys_open"
	};
	struct trigger triggers[ARRAY_SIZE(conditions)];
	const struct event *event = &decoder->event;
	struct trigger_monitor monitor;
	struct system_state system;
	struct segment_cpus cpus;
	struct writer *writer;
	uint64_t time = info->start_time;

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
		assert(!trigger_parse(&triggers[i], conditions[i]));
	system_state_init(&system);
	segment_cpus_init(&cpus, info->cpu_limit);
	writer = segment_begin(fd, info, time, &system, &cpus);
	trigger_monitor_init(&monitor, triggers, ARRAY_SIZE(triggers), info->cpu_limit, add_event,
			     writer);
	trigger_monitor_set_tracepoints(&monitor, info->tracepoints);
	while (decoder_next(decoder)) {
		assert(event->time >= time);
		time = event->time;
		segment_cpus_take(&cpus, event);
		if (system_state_wants(event))
			system_state_take(&system, event);
		writer_add(writer, event);
		trigger_monitor_take(&monitor, event);
	}
	/* Whatever is still under way is taken to be stuck. */
	time += 2 * NS_PER_S;
	trigger_monitor_catch_up(&monitor, time);
	trigger_monitor_pid_of(&monitor, event->tid);
	writer_flush(writer, time);
	assert(!segment_end(writer, time, &cpus).error);

	writer = segment_begin(open_sink(NULL), info, time, &system, &cpus);
	assert(!segment_end(writer, time, &cpus).error);
	trigger_monitor_destroy(&monitor);
	segment_cpus_destroy(&cpus);
	system_state_destroy(&system);
}

static void write_trace(const uint8_t *data, size_t size, int fd)
{
	struct tracepoints tracepoints = { 0 };
	struct binaries binaries;
	struct trace_info info = {
		.events = rs_events_all(),
		.cpu_limit = 1,
		.start_realtime = 1700000000 * NS_PER_S,
		.stack_kinds = (1u << RS_STACK_KINDS) - 1,
		.frequency = 99,
		.binaries = &binaries,
		.probes = { { .name = "in_kernel", .is_in_kernel = true },
			    { .name = "in_user_space" } },
		.system.machine = "aarch64",
		.has_policies = true,
		.tracepoints = &tracepoints,
		.tracepoint_names = (char *)"acme:frame,acme:silent",
		.pmu = { 0, 1 },
		.pmu_count = 2,
		.name_function = name_function,
	};
	uint8_t *blocks[MAX_BLOCKS + 1] = { 0 };
	struct decoder decoder;
	struct rs_cursor tail;

	/* Each block is an allocation of just its size, so that ASan sees any read beyond it. */
	for (size_t at = 0; at <= size; at += RS_BLOCK_SIZE) {
		const size_t written = MIN(size - at, RS_BLOCK_SIZE);

		blocks[at / RS_BLOCK_SIZE] = memcpy(xcalloc(MAX(written, 1), 1), data + at,
						    written);
	}
	binaries_init(&binaries, false);
	sample_tracepoints_init(&tracepoints);

	decoder_init_from_blocks(&decoder, 0, (const uint8_t *const *)blocks, RS_FIRST_POSITION,
				 &tail);
	decoder_refill(&decoder, RS_FIRST_POSITION + (uint32_t)size, TIME_LIMIT);
	/* As in a capture, no record is older than the trace. */
	info.start_time = decoder.time = 1;
	write_segments(&decoder, &info, fd);

	binaries_destroy(&binaries);
	tracepoints_destroy(&tracepoints);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i]);
}

static void skim(const uint8_t *data, size_t size)
{
	const struct block_keeper keeper = { .skims = true };
	const uint32_t ring_size = MAX_BLOCKS * RS_BLOCK_SIZE;
	uint8_t *ring = memcpy(xcalloc(ring_size, 1), data, size);
	struct decoder decoder;
	struct rs_cursor tail;
	uint64_t time = 0;

	decoder_init(&decoder, 0, ring, ring_size, &tail);
	decoder.keeper = &keeper;
	decoder_refill(&decoder, RS_FIRST_POSITION + (uint32_t)size, TIME_LIMIT);
	while (decoder_next(&decoder)) {
		assert(decoder.event.time >= time);
		time = decoder.event.time;
	}
	free(ring);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = getenv("RING_TRACE");
	const int fd = open(path ? path : "/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	/* The module writes whole words. */
	size = MIN(size, MAX_BLOCKS * RS_BLOCK_SIZE) & ~(sizeof(uint32_t) - 1);
	write_trace(data, size, fd);
	skim(data, size);
	close(fd);
	return 0;
}
