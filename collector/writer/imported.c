// SPDX-License-Identifier: MIT
/* What another tracer has recorded that is none of our events. */
#include <stdlib.h>

#include "writer/groups.h"
#include "perfetto/track_events.h"

void writer_name_task(struct writer *writer, uint32_t tid, const char name[RS_COMM_SIZE])
{
	if (tid)
		tasks_rename(&writer->tasks, tasks_get(&writer->tasks, tid), name);
}

static struct named_slices *spans_at(struct named_slices **place)
{
	if (!*place)
		*place = xcalloc(1, sizeof(**place));
	return *place;
}

static void add_on_cpu(struct writer *writer, const struct event *event, bool is_kernel,
		       struct track_event *te)
{
	struct named_slices *spans = spans_at(&writer->cpus[event->cpu].imported[is_kernel]);

	if (!writer->imported_group)
		writer->imported_group = tracks_add(&writer->tracks, event->time, 0,
						    "Imported events");
	if (!spans->track)
		spans->track =
			tracks_add(&writer->tracks, event->time, writer->imported_group, "%s%u",
				   is_kernel ? "Kernel events Cpu " : CPU_EVENTS_TRACK, event->cpu);
	named_slices_add(spans, &writer->tracks, event->time, te);
}

static bool add_call(struct writer *writer, const struct event *event, struct slice_stack *stack,
		     struct track_event *te)
{
	const int place = slice_stack_find(stack, RS_SYSCALL_ENTRY, 0);

	if (te->type == TE_SLICE_END) {
		if (place < 0)
			return false;
		slice_stack_cut(writer, stack, event->time, place + 1);
		stack->depth--;
		te->name.text.size = 0;
	} else if (te->type == TE_SLICE_BEGIN) {
		slice_stack_cut(writer, stack, event->time, place);
		if (!slice_stack_push(writer, stack, RS_SYSCALL_ENTRY, 0)) {
			te->type = TE_INSTANT;
			track_event_add_flag(te, STR_CUT);
		}
	}
	write_track_event(&writer->tracks, SEQUENCE_RECORDED, event->time, stack->track, te);
	return true;
}

bool writer_add_track_event(struct writer *writer, const struct event *event, enum place place,
			    struct track_event *te)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct activity *activity = place == PLACE_KERNEL ? NULL :
							    activity_of(writer, event->time, task);

	writer_count_events(writer, event->time, 1);
	if (place == PLACE_THREAD)
		return activity && add_call(writer, event, &activity->stack, te);
	if (!activity) {
		add_on_cpu(writer, event, place == PLACE_KERNEL, te);
		return true;
	}
	if (!spans_at(&activity->imported)->track)
		activity->imported->track = tracks_add(&writer->tracks, event->time,
						       activity->stack.track, "%s events",
						       task->name);
	named_slices_add(activity->imported, &writer->tracks, event->time, te);
	return true;
}

static void end_spans(struct writer *writer, uint64_t time, struct named_slices **place)
{
	if (*place)
		named_slices_cut(*place, &writer->tracks, time, 0);
	free(*place);
	*place = NULL;
}

void imported_end_thread(struct writer *writer, uint64_t time, struct task *task)
{
	if (task->activity)
		end_spans(writer, time, &task->activity->imported);
}

void imported_finish(struct writer *writer, uint64_t time)
{
	map_for_each(&writer->tasks.by_tid, entry)
		imported_end_thread(writer, time, entry->pointer);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		for (size_t i = 0; i < ARRAY_SIZE(writer->cpus[cpu].imported); i++)
			end_spans(writer, time, &writer->cpus[cpu].imported[i]);
}
