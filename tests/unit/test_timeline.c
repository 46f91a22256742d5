// SPDX-License-Identifier: MIT
/* Tests what the timeline tells its observer and no report shows: the waker of each wakeup. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/timeline.h"
#include "perfetto/wire.h"
#include "trace.numbers.h"
#include "unit.h"

#define CPU 1

/* The events of one FtraceEventBundle, each a nanosecond after the last. */
struct events {
	uint8_t bytes[1024];
	uint8_t *next;
	uint64_t time;
};

/* Adds an FtraceEvent of @type that happens in @tid, with one field. */
static void add_event(struct events *events, uint32_t tid, uint32_t type, uint32_t field,
		      uint32_t value)
{
	uint8_t *event = wire_open(events->next, FTRACE_EVENT_BUNDLE_EVENT);
	uint8_t *to = wire_number(event, FTRACE_EVENT_TIMESTAMP, ++events->time);
	uint8_t *message = wire_open(wire_number(to, FTRACE_EVENT_PID, tid), type);

	events->next = wire_close_both(event, message, wire_number(message, field, value));
}

static void add_switch(struct events *events, uint32_t next_tid)
{
	add_event(events, 0, FTRACE_EVENT_SCHED_SWITCH, SCHED_SWITCH_NEXT_PID, next_tid);
}

/* Adds a CompactSched with one waking. All of its values must be below 128. */
static void add_compact_waking(struct events *events, uint8_t tid, uint8_t flags)
{
	const uint8_t time = (uint8_t)++events->time;
	uint8_t *start = wire_open(events->next, FTRACE_EVENT_BUNDLE_COMPACT_SCHED);
	uint8_t *to = wire_string(start, FTRACE_EVENT_BUNDLE_COMPACT_SCHED_INTERN_TABLE, "woken");

	to = wire_bytes(to, FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_TIMESTAMP, &time, 1);
	to = wire_bytes(to, FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_PID, &tid, 1);
	to = wire_bytes(to, FTRACE_EVENT_BUNDLE_COMPACT_SCHED_WAKING_COMMON_FLAGS, &flags, 1);
	events->next = wire_close(start, to);
}

/* Returns a file that holds a trace of @events. */
static int write_trace(const struct events *events)
{
	const int fd = memfd_create("trace", 0);
	uint8_t packet[2 * sizeof(events->bytes)], file[sizeof(packet) + WIRE_MAX_VARINT];
	uint8_t *end = wire_bytes(packet, TRACE_PACKET_FTRACE_EVENTS, events->bytes,
				  (size_t)(events->next - events->bytes));

	end = wire_bytes(file, TRACE_PACKET, packet, (size_t)(end - packet));
	assert_int_equal(write(fd, file, (size_t)(end - file)), end - file);
	return fd;
}

/* Describes each wakeup on the stream @log. */
static void log_wakeup(void *log, struct thread *thread, uint64_t duration)
{
	if (thread->was_woken)
		fprintf(log, "%u by %u on %u in %#x; ", thread->tid, thread->waker.thread->tid,
			thread->waker.cpu, thread->waker.irq_context);
}

static void each_wakeup_has_its_waker(void **state)
{
	struct events events = { 0 };
	struct timeline timeline;
	char path[32], text[256];
	FILE *log = fmemopen(text, sizeof(text), "w");
	int fd;

	events.next = wire_number(events.bytes, FTRACE_EVENT_BUNDLE_CPU, CPU);
	add_switch(&events, 10);
	add_event(&events, 10, FTRACE_EVENT_SCHED_WAKING, SCHED_WAKING_PID, 21);
	/* A thread that is runnable already keeps its first waker. */
	add_event(&events, 11, FTRACE_EVENT_SCHED_WAKING, SCHED_WAKING_PID, 21);
	add_event(&events, 10, FTRACE_EVENT_IRQ_HANDLER_ENTRY, IRQ_HANDLER_ENTRY_IRQ, 5);
	add_event(&events, 10, FTRACE_EVENT_SCHED_WAKING, SCHED_WAKING_PID, 22);
	add_event(&events, 10, FTRACE_EVENT_IRQ_HANDLER_EXIT, IRQ_HANDLER_EXIT_IRQ, 5);
	add_switch(&events, 21);
	add_event(&events, 21, FTRACE_EVENT_TASK_NEWTASK, TASK_NEWTASK_PID, 23);
	add_switch(&events, 22);
	add_compact_waking(&events, 24, RS_IN_SOFTIRQ);
	add_switch(&events, 23);
	add_switch(&events, 24);

	fd = write_trace(&events);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(timeline_open(&timeline, path), 0);
	timeline_run(&timeline, &(struct observer){ .state = log_wakeup, .context = log });
	timeline_close(&timeline);
	close(fd);
	assert_int_equal(fclose(log), 0);
	assert_string_equal(text, "21 by 10 on 1 in 0; 22 by 10 on 1 in 0x8; "
				  "23 by 21 on 1 in 0; 24 by 22 on 1 in 0x10; ");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_wakeup_has_its_waker) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
