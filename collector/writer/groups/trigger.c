// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "writer/groups.h"

void write_trigger(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct task *task = tasks_find(&writer->tasks, event->trigger->tid);
	struct tracks *tracks = &writer->tracks;
	char name[RS_MAX_MARKER];
	struct mark mark;

	if (!writer->trigger_track)
		writer->trigger_track = tracks_add(tracks, event->time,
						   tracks_add(tracks, event->time, 0, "Triggers"),
						   "Trigger fired");
	snprintf(name, sizeof(name), "trigger %.*s", (int)event->text_size, event->text);
	mark = mark_begin(tracks, SEQUENCE_RECORDED, event->time, writer->trigger_track,
			  MARK_INSTANT,
			  tracks_intern(tracks, event->time, INTERNED_NAME, text_of(name)));
	mark_category(&mark, WORD_TRIGGER);
	mark_number(&mark, WORD_CPU, cpu->number);
	if (event->trigger->latency)
		mark_number(&mark, WORD_LATENCY_NS, (int64_t)event->trigger->latency);
	if (task) {
		mark_text(&mark, WORD_THREAD, task->name);
		mark_number(&mark, WORD_TID, task->tid);
	}
	mark_end(&mark);
}
