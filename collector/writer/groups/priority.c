// SPDX-License-Identifier: MIT
/* Instants on a thread, as it inherits a priority, gets a new one, or is throttled. */
#include "writer/group.h"

/* Opens an instant on the thread @tid. Returns false if that has no track. */
static bool open_instant(struct writer *writer, struct te_builder *builder, uint64_t time,
			 uint32_t tid, enum str_id name)
{
	const uint64_t track = thread_track(writer, time, tasks_get(&writer->tasks, tid));

	if (track)
		*builder = te_open(&writer->tracks, SEQUENCE_RECORDED, time, track, TE_INSTANT,
				   name);
	return track;
}

static void handle_inheritance(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_inheritance *fields = event->fields;
	struct te_builder builder;

	if (!open_instant(writer, &builder, event->time, fields->tid, STR_INHERITANCE))
		return;
	te_int(&builder, STR_OLD_PRIO, fields->old_prio);
	te_int(&builder, STR_PRIO, fields->new_prio);
	if (fields->donor_tid)
		te_int(&builder, STR_DONOR_TID, fields->donor_tid);
	te_close(&builder);
}

static void handle_priority(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_priority *fields = event->fields;
	struct te_builder builder;

	if (!open_instant(writer, &builder, event->time, event->tid, STR_PRIORITY))
		return;
	te_int(&builder, STR_PRIO, fields->prio);
	te_int(&builder, STR_POLICY, fields->policy);
	te_close(&builder);
}

static void handle_throttled(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_throttled *fields = event->fields;
	struct te_builder builder;

	if (open_instant(writer, &builder, event->time, fields->tid, STR_THROTTLED))
		te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_INHERITANCE, handle_inheritance },
	{ RS_PRIORITY, handle_priority },
	{ RS_THROTTLED, handle_throttled },
	{ 0 },
};

const struct writer_group priority_group = { .handlers = handlers };
