// SPDX-License-Identifier: MIT
/* Signals as they are sent and taken. Perfetto draws these ftrace events as instants. */
#include "writer/group.h"

static void handle_signal_send(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_signal *sent = event->fields;
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SIGNAL_GENERATE);

	writer_mention_task(writer, event->tid);
	to = wire_number(to, SIGNAL_GENERATE_CODE, (uint64_t)sent->code);
	to = wire_task_name(to, SIGNAL_GENERATE_COMM, tasks_get(&writer->tasks, sent->tid));
	to = wire_number(to, SIGNAL_GENERATE_GROUP, sent->is_for_group);
	to = wire_number(to, SIGNAL_GENERATE_PID, sent->tid);
	to = wire_number(to, SIGNAL_GENERATE_RESULT, sent->result);
	to = wire_number(to, SIGNAL_GENERATE_SIG, sent->number);
	ftrace_end(cpu, to);
}

static void handle_signal_take(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_signal *taken = event->fields;
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SIGNAL_DELIVER);

	to = wire_number(to, SIGNAL_DELIVER_CODE, (uint64_t)taken->code);
	to = wire_number(to, SIGNAL_DELIVER_SIG, taken->number);
	ftrace_end(cpu, to);
}

static const struct event_handler handlers[] = {
	{ RS_SIGNAL_SEND, handle_signal_send },
	{ RS_SIGNAL_TAKE, handle_signal_take },
	{ 0 },
};

const struct writer_group signal_group = { .handlers = handlers };
