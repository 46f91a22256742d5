// SPDX-License-Identifier: MIT
#include "writer/groups.h"

struct activity *activity_of(struct writer *writer, uint64_t time, struct task *task)
{
	if (!task->activity && task->tgid) {
		task->activity = xcalloc(1, sizeof(*task->activity));
		task->activity->stack.track = tracks_of_thread(&writer->tracks, time, task);
	}
	return task->activity;
}

struct slice_stack *slice_stack_in_use(struct writer *writer, struct cpu *cpu,
				       const struct event *event, bool is_in_interrupt)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);

	if (!is_in_interrupt && activity_of(writer, event->time, task))
		return &task->activity->stack;
	if (!cpu->interrupt_stack.track)
		cpu->interrupt_stack.track = tracks_add(&writer->tracks, event->time, 0,
							"In interrupts Cpu %u", cpu->number);
	return &cpu->interrupt_stack;
}

void hold_text(struct held_text *held, struct text text)
{
	held->size = MIN(text.size, sizeof(held->text));
	memcpy(held->text, text.start, held->size);
}

int slice_stack_find(const struct slice_stack *stack, enum rs_type began_by, uint64_t key)
{
	int place = (int)stack->depth - 1;

	while (place >= 0 &&
	       (stack->slices[place].began_by != began_by || stack->slices[place].key != key))
		place--;
	return place;
}

bool slice_stack_push(struct writer *writer, struct slice_stack *stack, enum rs_type type,
		      uint64_t key)
{
	if (writer->gaps[rs_format(type).tier] || stack->depth == MAX_OPEN_SLICES)
		return false;
	stack->slices[stack->depth++] = (struct open_slice){ type, key };
	return true;
}

struct te_builder slice_stack_begin(struct writer *writer, struct slice_stack *stack,
				    const struct event *event, uint64_t key, uint32_t name)
{
	const bool can_pair = slice_stack_push(writer, stack, event->type, key);
	struct te_builder builder = te_open(&writer->output, SEQUENCE_RECORDED, event->time,
					    stack->track, can_pair ? TE_SLICE_BEGIN : TE_INSTANT,
					    name);

	if (!can_pair)
		te_flag(&builder, STR_CUT);
	return builder;
}

void slice_stack_cut(struct writer *writer, struct slice_stack *stack, uint64_t time, int place)
{
	for (; place >= 0 && (int)stack->depth > place; stack->depth--)
		te_cut(&writer->tracks, time, stack->track);
}

struct te_builder slice_stack_end(struct writer *writer, struct slice_stack *stack, uint64_t time,
				  int place)
{
	slice_stack_cut(writer, stack, time, place + 1);
	stack->depth--;
	return te_open(&writer->output, SEQUENCE_RECORDED, time, stack->track, TE_SLICE_END,
		       STR_NONE);
}

void slice_stack_cut_tier(struct writer *writer, struct slice_stack *stack, uint64_t time,
			  enum rs_tier tier)
{
	for (uint32_t place = 0; place < stack->depth; place++)
		if (rs_format(stack->slices[place].began_by).tier <= tier)
			slice_stack_cut(writer, stack, time, (int)place);
}

static void interrupt(struct writer *writer, uint64_t time, struct task *task, enum rs_tier tier)
{
	if (task->activity) {
		slice_stack_cut_tier(writer, &task->activity->stack, time, tier);
		task->activity->fault_time = 0;
	}
	/* A wait outlasts a loss of stacks, but not one of wakings. */
	if (tier >= RS_TIER_SCHED)
		wait_interrupt(writer, time, task);
	stacks_interrupt_task(task);
	if (tier >= rs_format(RS_MARKER).tier)
		marker_interrupt_task(writer, time, task);
}

void threads_interrupt(struct writer *writer, uint64_t time, enum rs_tier tier)
{
	map_for_each(&writer->tasks.by_tid, entry)
		interrupt(writer, time, entry->pointer, tier);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++) {
		slice_stack_cut_tier(writer, &writer->cpus[cpu].interrupt_stack, time, tier);
		stacks_interrupt_cpu(&writer->cpus[cpu]);
	}
	if (tier >= rs_format(RS_MARKER).tier)
		marker_interrupt_users(writer, time);
}

void thread_end(struct writer *writer, uint64_t time, struct task *task)
{
	interrupt(writer, time, task, RS_TIER_IDENTITY);
	imported_end_thread(writer, time, task);
	marker_forget_process(task);
}
