// SPDX-License-Identifier: MIT
/* A slice for each work item that a worker runs, named after the item's function. */
#include "writer/group.h"

static void handle_work_start(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *work = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, work->irq_context);
	const struct function *function = functions_at(&writer->functions, work->function);
	const uint32_t name = tracks_intern(&writer->tracks, event->time, INTERNED_NAME,
					    text_of(function->name));
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, name);

	te_category(&builder, STR_WORKQUEUE);
	te_close(&builder);
}

static void handle_work_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *work = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, work->irq_context);
	const int index = slice_stack_find(stack, RS_WORK_START, 0);
	struct te_builder builder;

	if (index < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, index);
	te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_WORK_START, handle_work_start },
	{ RS_WORK_END, handle_work_end },
	{ 0 },
};

const struct writer_group workqueue_group = { .handlers = handlers };
