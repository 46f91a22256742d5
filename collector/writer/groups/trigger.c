// SPDX-License-Identifier: MIT
/* An instant for each time that a --trigger fires. */
#include <stdio.h>

#include "writer/group.h"

struct trigger_state {
	uint64_t track; /* 0 until a trigger has fired */
};

static uint64_t trigger_track(struct writer *writer, uint64_t time)
{
	struct trigger_state *state = group_state(writer, GROUP_TRIGGER);

	if (!state->track) {
		const uint64_t parent = tracks_add(&writer->tracks, time, 0, "Triggers");

		state->track = tracks_add(&writer->tracks, time, parent, "Trigger fired");
	}
	return state->track;
}

static void handle_trigger(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_trigger *trigger = event->fields;
	const struct task *task = tasks_find(&writer->tasks, trigger->tid);
	const uint64_t track = trigger_track(writer, event->time);
	char name[RS_MAX_MARKER];
	struct te_builder builder;
	uint32_t name_id;

	snprintf(name, sizeof(name), "trigger %.*s", (int)event->text_size, event->text);
	name_id = tracks_intern(&writer->tracks, event->time, INTERNED_NAME, text_of(name));
	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, track, TE_INSTANT,
			  name_id);
	te_category(&builder, STR_TRIGGER);
	te_int(&builder, STR_CPU, cpu->number);
	if (trigger->latency)
		te_int(&builder, STR_LATENCY_NS, (int64_t)trigger->latency);
	if (task) {
		te_string(&builder, STR_THREAD, task->name);
		te_int(&builder, STR_TID, task->tid);
	}
	te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_TRIGGER, handle_trigger },
	{ 0 },
};

const struct writer_group trigger_group = {
	.handlers = handlers,
	.state_size = sizeof(struct trigger_state),
};
