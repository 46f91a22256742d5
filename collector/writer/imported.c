// SPDX-License-Identifier: MIT
#include "writer/imported.h"

#include "writer/common_tracks.h"
#include "writer/flush.h"
#include "writer/slice_stack.h"

void writer_name_task(struct writer *writer, uint32_t tid, const char name[RS_COMM_SIZE])
{
	if (tid)
		tasks_rename(&writer->tasks, tasks_get(&writer->tasks, tid), name);
}

static struct named_slices *new_slices(uint64_t track)
{
	struct named_slices *slices = xcalloc(1, sizeof(*slices));

	slices->track = track;
	return slices;
}

/* Adds @te to *@slices, one of a CPU's tracks, whose name is @prefix and the CPU's number. */
static void add_on_cpu(struct writer *writer, const struct event *event,
		       struct named_slices **slices, const char *prefix, struct track_event *te)
{
	struct tracks *tracks = &writer->tracks;

	if (!writer->imported_parent)
		writer->imported_parent = tracks_add(tracks, event->time, 0, "Imported events");
	if (!*slices)
		*slices = new_slices(tracks_add(tracks, event->time, writer->imported_parent,
						"%s%u", prefix, event->cpu));
	named_slices_add(*slices, tracks, event->time, te);
}

static void add_under_thread(struct writer *writer, uint64_t time, struct task *task,
			     struct track_event *te)
{
	struct writer_task *own = writer_task_of(task);

	if (!own->imported)
		own->imported = new_slices(
			tracks_add(&writer->tracks, time, task->track, "%s events", task->name));
	named_slices_add(own->imported, &writer->tracks, time, te);
}

/* A slice here is a system call, and those do not nest. Returns false for an end with no begin. */
static bool add_on_thread(struct writer *writer, uint64_t time, struct task *task,
			  struct track_event *te)
{
	struct slice_stack *stack = slice_stack_of_thread(writer, time, task);
	const int open_call = slice_stack_find(stack, RS_SYSCALL_ENTRY, 0);

	if (te->type == TE_SLICE_END) {
		if (open_call < 0)
			return false;
		slice_stack_pop(writer, stack, time, open_call);
		te->name.text.size = 0;
	} else if (te->type == TE_SLICE_BEGIN) {
		slice_stack_cut(writer, stack, time, open_call);
		if (!slice_stack_push(writer, stack, RS_SYSCALL_ENTRY, 0)) {
			te->type = TE_INSTANT;
			track_event_add_flag(te, STR_CUT);
		}
	}
	write_track_event(&writer->tracks, SEQUENCE_RECORDED, time, stack->track, te);
	return true;
}

bool writer_add_track_event(struct writer *writer, const struct event *event, enum place place,
			    struct track_event *te)
{
	struct cpu *cpu = writer->cpus[event->cpu];
	struct task *task = tasks_get(&writer->tasks, event->tid);
	const bool has_thread = place != PLACE_KERNEL && thread_track(writer, event->time, task);

	flush_count_events(writer, event->time, 1);
	if (place == PLACE_THREAD)
		return has_thread && add_on_thread(writer, event->time, task, te);
	if (place == PLACE_KERNEL)
		add_on_cpu(writer, event, &cpu->imported_kernel, "Kernel events Cpu ", te);
	else if (has_thread)
		add_under_thread(writer, event->time, task, te);
	else
		add_on_cpu(writer, event, &cpu->imported_user, CPU_EVENTS_TRACK, te);
	return true;
}

/* @slices may be NULL. */
static void cut_all(struct writer *writer, uint64_t time, struct named_slices *slices)
{
	if (slices)
		named_slices_cut(slices, &writer->tracks, time, 0);
}

void imported_cut_task(struct writer *writer, uint64_t time, struct task *task)
{
	cut_all(writer, time, writer_task_of(task)->imported);
}

void imported_finish(struct writer *writer, uint64_t time)
{
	map_for_each(&writer->tasks.by_tid, entry)
		imported_cut_task(writer, time, entry->pointer);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		cut_all(writer, time, writer->cpus[cpu]->imported_user);
		cut_all(writer, time, writer->cpus[cpu]->imported_kernel);
	}
}
