// SPDX-License-Identifier: MIT
#include "writer/waits.h"

#include <stdlib.h>

#include "writer/bundles.h"
#include "writer/callstacks.h"

/* Names the function that blocked, on Perfetto's own track of the thread's states. */
static void write_blocked_reason(struct writer *writer, const struct task *task,
				 struct callstack *stack, const struct wait_end *end)
{
	const uint32_t symbol = tracks_intern_once(&writer->tracks, end->time, INTERNED_SYMBOL,
						   stack->blocker, &stack->interned_blocker);
	/*
	 * Perfetto gives the reason to the state that the thread is in, so it precedes the waking.
	 */
	uint8_t *to = bundle_begin_message(bundle_of(writer, end->cpu), end->time - 1, end->tid,
					   FTRACE_EVENT_SCHED_BLOCKED_REASON);

	to = wire_number(to, SCHED_BLOCKED_REASON_PID, task->tid);
	to = wire_number(to, SCHED_BLOCKED_REASON_CALLER, symbol);
	to = wire_number(to, SCHED_BLOCKED_REASON_IO_WAIT, stack->is_for_io);
	ftrace_end(end->cpu, to);
}

static void annotate_waker(struct writer *writer, struct te_builder *builder,
			   const struct event *event)
{
	const struct rs_waking *waking = event->fields;

	if (waking->irq_context) {
		te_interned(builder, STR_WAKER, STR_INTERRUPT);
		return;
	}
	te_string(builder, STR_WAKER, tasks_get(&writer->tasks, event->tid)->name);
	te_int(builder, STR_WAKER_TID, event->tid);
}

/* Writes both ends of a wait's slice, since only at its end is it known to be long enough. */
static void write_wait(struct writer *writer, struct task *task, struct waits *waits,
		       const struct wait_end *end)
{
	struct tracks *tracks = &writer->tracks;
	struct callstack *stack = NULL;
	const char *blocker = NULL;
	uint32_t stack_id = 0, waker_stack_id;
	struct te_builder builder;
	uint64_t track;

	if (waits->stack) {
		stack = resolve_stack(&writer->resolver, waits->stack);
		stack_id = tracks_intern_stack(tracks, end->time, stack);
		blocker = stack->blocker;
	}
	waker_stack_id = callstack_intern(writer, end->time, end->waker_stack);
	if (blocker)
		write_blocked_reason(writer, task, stack, end);
	track = named_child_track(writer, end->time, task, &waits->track, "waits");

	te_begin_wait(tracks, track, waits->began, blocker);
	builder = te_open(tracks, SEQUENCE_RECORDED, end->time, track, TE_SLICE_END, STR_NONE);
	te_int(&builder, STR_WAIT_NS, (int64_t)(end->time - waits->began));
	if (stack_id) {
		te_interned(&builder, STR_STACK, stack_id);
		te_callstack(&builder, stack_id, (double)(end->time - waits->began));
	}
	if (end->waking)
		annotate_waker(writer, &builder, end->waking);
	if (waker_stack_id)
		te_interned(&builder, STR_WAKER_STACK, waker_stack_id);
	if (end->is_cut)
		te_flag(&builder, STR_CUT);
	te_close(&builder);
}

void waits_end(struct writer *writer, struct task *task, struct waits *waits,
	       const struct wait_end *end)
{
	if ((waits->stack || end->waker_stack) &&
	    end->time >= waits->began + MAX(writer->info.min_wait, 1))
		write_wait(writer, task, waits, end);
	free(waits->stack);
	waits->stack = NULL;
	waits->began = 0;
}
