// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "writer/groups.h"

void write_trigger(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_trigger *fields = event->fields;
	const struct task *task = tasks_find(&writer->tasks, fields->tid);
	struct tracks *tracks = &writer->tracks;
	char name[RS_MAX_MARKER];
	struct te_builder builder;

	if (!writer->trigger_track)
		writer->trigger_track = tracks_add(tracks, event->time,
						   tracks_add(tracks, event->time, 0, "Triggers"),
						   "Trigger fired");
	snprintf(name, sizeof(name), "trigger %.*s", (int)event->text_size, event->text);
	builder = te_begin(tracks, SEQUENCE_RECORDED, event->time, writer->trigger_track,
			   TE_INSTANT,
			   tracks_intern(tracks, event->time, INTERNED_NAME, text_of(name)));
	te_category(&builder, STR_TRIGGER);
	te_int(&builder, STR_CPU, cpu->number);
	if (fields->latency)
		te_int(&builder, STR_LATENCY_NS, (int64_t)fields->latency);
	if (task) {
		te_string(&builder, STR_THREAD, task->name);
		te_int(&builder, STR_TID, task->tid);
	}
	te_close(&builder);
}
