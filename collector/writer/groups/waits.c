// SPDX-License-Identifier: MIT
/* A slice from where a thread blocks to its waking, with its stack and its waker's. */
#include <stdlib.h>

#include "perfetto/frames.h"
#include "writer/groups.h"

#define STATES_OF_WAITING 0x3

/* What ended a wait. */
struct ending {
	uint64_t time;
	struct cpu *cpu; /* NULL if the wait is cut */
	const struct event *waking; /* may be NULL */
	const struct raw_stack *waker_stack; /* may be NULL */
};

/* This names the function on Perfetto's own track of the thread's states. */
static void write_reason(struct writer *writer, const struct task *task, struct callstack *stack,
			 const struct ending *ending)
{
	struct cpu *cpu = ending->cpu ? ending->cpu : writer->cpus;
	const uint32_t symbol = tracks_intern_once(&writer->tracks, ending->time, INTERNED_SYMBOL,
						   stack->blocker, &stack->interned_blocker);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, ending->time - 1, cpu->running->tid,
					   FTRACE_EVENT_SCHED_BLOCKED_REASON);

	to = wire_number(wire_number(to, SCHED_BLOCKED_REASON_PID, task->tid),
			 SCHED_BLOCKED_REASON_CALLER, symbol);
	bundle_end_message(bundle, wire_number(to, SCHED_BLOCKED_REASON_IO_WAIT, stack->is_for_io));
}

static void mark_waker(struct writer *writer, struct te_builder *builder,
		       const struct event *waking)
{
	const struct rs_waking *fields = waking->fields;

	if (fields->irq_context) {
		te_interned(builder, STR_WAKER, STR_INTERRUPT);
		return;
	}
	te_string(builder, STR_WAKER, tasks_get(&writer->tasks, waking->tid)->name);
	te_int(builder, STR_WAKER_TID, waking->tid);
}

static void write_wait(struct writer *writer, struct task *task, const struct ending *ending)
{
	struct activity *activity = task->activity;
	const struct raw_stack *raw = activity->stacks[RS_STACK_OFFCPU];
	struct callstack *stack = raw ? resolve_stack(&writer->resolver, raw) : NULL;
	const char *blocker = stack ? stack->blocker : NULL;
	struct tracks *tracks = &writer->tracks;
	uint32_t own = 0, waker = 0;
	struct te_builder builder;

	if (stack)
		own = tracks_intern_stack(tracks, ending->time, stack);
	if (ending->waker_stack)
		waker = tracks_intern_stack(tracks, ending->time,
					    resolve_stack(&writer->resolver, ending->waker_stack));
	if (blocker)
		write_reason(writer, task, stack, ending);
	if (!activity->wait_track)
		activity->wait_track = tracks_add(tracks, ending->time, activity->stack.track,
						  "%s waits", task->name);

	te_begin_wait(tracks, activity->wait_track, activity->blocked_at, blocker);
	builder = te_begin(tracks, SEQUENCE_RECORDED, ending->time, activity->wait_track,
			   TE_SLICE_END, STR_NONE);
	te_int(&builder, STR_WAIT_NS, (int64_t)(ending->time - activity->blocked_at));
	if (own)
		te_interned(&builder, STR_STACK, own);
	if (ending->waking)
		mark_waker(writer, &builder, ending->waking);
	if (waker)
		te_interned(&builder, STR_WAKER_STACK, waker);
	if (!ending->cpu)
		te_flag(&builder, STR_CUT);
	te_close(&builder);
}

static void end_wait(struct writer *writer, struct task *task, const struct ending *ending)
{
	struct activity *activity = task->activity;

	if (!activity || !activity->blocked_at)
		return;
	if ((activity->stacks[RS_STACK_OFFCPU] || ending->waker_stack) &&
	    ending->time >= activity->blocked_at + MAX(writer->info.min_wait, 1))
		write_wait(writer, task, ending);
	free(activity->stacks[RS_STACK_OFFCPU]);
	activity->stacks[RS_STACK_OFFCPU] = NULL;
	activity->blocked_at = 0;
}

void waits_take_switch(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	struct task *prev = tasks_get(&writer->tasks, event->tid);

	/* It was woken while it was still leaving its CPU. */
	end_wait(writer, tasks_get(&writer->tasks, fields->next_tid),
		 &(struct ending){ .time = event->time, .cpu = cpu });
	if (fields->prev_state & STATES_OF_WAITING && !writer->gaps[RS_TIER_SCHED] &&
	    activity_of(writer, event->time, prev))
		prev->activity->blocked_at = event->time;
	else
		free(callstack_take(writer, cpu, event, RS_STACK_OFFCPU, 0));
}

void waits_take_waking(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_waking *fields = event->fields;
	struct raw_stack *stack = callstack_take(writer, cpu, event, RS_STACK_WAKER,
						 fields->irq_context);

	end_wait(writer, tasks_get(&writer->tasks, fields->tid),
		 &(struct ending){ event->time, cpu, event, stack });
	free(stack);
}

void wait_interrupt(struct writer *writer, uint64_t time, struct task *task)
{
	end_wait(writer, task, &(struct ending){ .time = time });
}
