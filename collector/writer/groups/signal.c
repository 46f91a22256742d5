// SPDX-License-Identifier: MIT
#include "writer/groups.h"

/* Field numbers in proto/trace.proto. */
enum {
	GENERATE_CODE = 1,
	GENERATE_COMM,
	GENERATE_GROUP,
	GENERATE_PID,
	GENERATE_RESULT,
	GENERATE_SIG
};
enum { DELIVER_CODE = 1, DELIVER_SIG = 3 };

void write_signal_send(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_signal *sent = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_SIGNAL_GENERATE);

	tasks_get(&writer->tasks, event->tid);
	to = wire_number(to, GENERATE_CODE, (uint64_t)sent->code);
	to = wire_string(to, GENERATE_COMM, tasks_get(&writer->tasks, sent->tid)->name);
	to = wire_number(to, GENERATE_GROUP, sent->is_for_group);
	to = wire_number(to, GENERATE_PID, sent->tid);
	to = wire_number(to, GENERATE_RESULT, sent->result);
	bundle_end_message(bundle, wire_number(to, GENERATE_SIG, sent->number));
}

void write_signal_take(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_signal *fields = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_SIGNAL_DELIVER);

	to = wire_number(to, DELIVER_CODE, (uint64_t)fields->code);
	bundle_end_message(bundle, wire_number(to, DELIVER_SIG, fields->number));
}
