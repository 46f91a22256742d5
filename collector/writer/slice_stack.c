// SPDX-License-Identifier: MIT
#include "writer/slice_stack.h"

#include "writer/common_tracks.h"

static COLD struct slice_stack *new_stack(uint64_t track)
{
	struct slice_stack *stack = xcalloc(1, sizeof(*stack));

	stack->track = track;
	return stack;
}

struct slice_stack *slice_stack_of_thread(struct writer *writer, uint64_t time, struct task *task)
{
	struct writer_task *own = writer_task_of(task);

	if (!own->slices && thread_track(writer, time, task))
		own->slices = new_stack(task->track);
	return own->slices;
}

struct slice_stack *slice_stack_of_event(struct writer *writer, struct cpu *cpu,
					 const struct event *event, bool is_in_interrupt)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);

	if (!is_in_interrupt && task->tgid)
		return slice_stack_of_thread(writer, event->time, task);
	if (!cpu->slices)
		cpu->slices = new_stack(tracks_add(&writer->tracks, event->time,
						   cpus_track(writer, event->time),
						   "In interrupts Cpu %u", cpu->number));
	return cpu->slices;
}

struct te_builder slice_stack_begin(struct writer *writer, struct slice_stack *stack,
				    const struct event *event, uint64_t key, uint32_t name)
{
	return slice_stack_begin_inline(writer, stack, event->time, event->type, key, name);
}

void slice_stack_cut(struct writer *writer, struct slice_stack *stack, uint64_t time, int index)
{
	if (index < 0)
		return;
	for (; (int)stack->depth > index; stack->depth--)
		te_cut(&writer->tracks, time, stack->track);
	if (!index)
		stack->is_replaced = false;
}

struct te_builder slice_stack_end(struct writer *writer, struct slice_stack *stack, uint64_t time,
				  int index)
{
	return slice_stack_end_inline(writer, stack, time, index);
}

void slice_stack_cut_tier(struct writer *writer, struct slice_stack *stack, uint64_t time,
			  enum rs_tier tier)
{
	for (uint32_t index = 0; index < stack->depth; index++)
		if (rs_format(stack->slices[index].began_by).tier <= tier)
			slice_stack_cut(writer, stack, time, (int)index);
}
