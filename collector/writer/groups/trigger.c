// SPDX-License-Identifier: MIT
/* An instant for each time that a --trigger fires, and a slice for the delay on its thread. */
#include <stdio.h>

#include "writer/group.h"

struct trigger_state {
	uint64_t track; /* 0 until a trigger has fired */
};

struct trigger_task {
	struct named_child delays;
	uint64_t busy_until; /* the end of the last slice on that track */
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

static void write_delay(struct writer *writer, struct task *task, const struct event *event)
{
	const struct rs_trigger *trigger = event->fields;
	const uint64_t start = MAX(event->time - MIN(trigger->latency, event->time),
				   writer->info.start_time);
	struct trigger_task *state = task_state(writer, task, GROUP_TRIGGER);
	const uint32_t text = tracks_intern(&writer->tracks, event->time, INTERNED_VALUE,
					    (struct text){ event->text, event->text_size });
	struct te_builder builder;
	uint64_t track;

	/* Two triggers can measure stretches that overlap, and those need a track each. */
	if (start < state->busy_until)
		state->delays.track = 0;
	state->busy_until = event->time;
	track = named_child_track(writer, event->time, task, &state->delays, "delays");

	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, start, track, TE_SLICE_BEGIN,
			  STR_DELAY);
	te_interned(&builder, STR_TRIGGER, text);
	te_close(&builder);
	te_end(&writer->tracks, event->time, track);
}

static void handle_trigger(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_trigger *trigger = event->fields;
	struct task *task = tasks_find(&writer->tasks, trigger->tid);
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
	if (task && trigger->latency && thread_track(writer, event->time, task))
		write_delay(writer, task, event);
}

static const struct event_handler handlers[] = {
	{ RS_TRIGGER, handle_trigger },
	{ 0 },
};

const struct writer_group trigger_group = {
	.handlers = handlers,
	.state_size = sizeof(struct trigger_state),
	.task_state_size = sizeof(struct trigger_task),
};
