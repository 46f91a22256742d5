// SPDX-License-Identifier: MIT
/* A ring block of any bytes, through the decoder to all that consume its events. */
#include <fcntl.h>
#include <unistd.h>

#include "ring/decoder.h"
#include "record/segment.h"
#include "fuzz.h"
#include "record/trigger_monitor.h"

static void name_nothing(void *context, uint64_t address, char *name, size_t room)
{
	name[0] = '\0';
}

static void add_event(void *writer, const struct event *event)
{
	writer_add(writer, event);
}

static void consume(struct decoder *decoder, int fd)
{
	const struct trace_info info = {
		.events = rs_events_all(),
		.cpu_limit = 1,
		.start_time = 1,
		.name_function = name_nothing,
		.stack_kinds = UINT32_MAX,
		.probes = { { "f", true }, { "g", false } },
	};
	const struct event *event = &decoder->event;
	struct trigger triggers[2];
	struct segment_cpus position;
	struct trigger_monitor watcher;
	struct system_state system;
	struct writer *writer;
	uint64_t time = 1;

	trigger_parse(&triggers[0], "wakeup:1us");
	trigger_parse(&triggers[1], "marker:*");
	system_state_init(&system);
	segment_cpus_init(&position, 1);
	writer = segment_begin(fd, &info, time, &system, &position);
	trigger_monitor_init(&watcher, triggers, ARRAY_SIZE(triggers), 1, add_event, writer);
	while (decoder_next(decoder)) {
		assert(event->time >= time);
		time = event->time;
		segment_cpus_take(&position, event);
		if (system_state_wants(event))
			system_state_take(&system, event);
		writer_add(writer, event);
		trigger_monitor_take(&watcher, event);
	}
	assert(!segment_end(writer, time, &position).error);
	assert(!segment_end(segment_begin(fd, &info, time, &system, &position), time, &position)
			.error);
	trigger_monitor_destroy(&watcher);
	segment_cpus_destroy(&position);
	system_state_destroy(&system);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct rs_block header = { .context = { 2, 1 }, .state.status = RS_CPU_RECORDING };
	const int fd = open("/dev/null", O_WRONLY);
	const uint8_t *blocks[2] = { 0 };
	struct decoder decoder;
	struct rs_cursor tail;
	uint8_t *block;

	/* Of just the size that was written, so that reading any further is caught. */
	size = MIN(size, RS_BLOCK_SIZE - sizeof(header)) & ~(size_t)3;
	block = xcalloc(sizeof(header) + size, 1);
	memcpy(mempcpy(block, &header, sizeof(header)), data, size);
	blocks[0] = block;
	decoder_init_from_blocks(&decoder, 0, blocks, 0, &tail);
	decoder_refill(&decoder, (uint32_t)(sizeof(header) + size), UINT64_MAX / 2);
	consume(&decoder, fd);
	free(block);
	close(fd);
	return 0;
}
