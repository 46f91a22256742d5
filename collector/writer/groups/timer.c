// SPDX-License-Identifier: MIT
/* A slice for each function that a timer or a tasklet runs. */
#include "writer/group.h"

static enum str_id category_of(enum rs_type entry)
{
	if (entry == RS_HRTIMER_ENTRY)
		return STR_HRTIMER;
	if (entry == RS_WHEEL_ENTRY)
		return STR_TIMER;
	return STR_TASKLET;
}

static void handle_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_callback *fields = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, fields->irq_context);
	const struct function *function = functions_at(&writer->functions, fields->function);
	const uint32_t name = tracks_intern(&writer->tracks, event->time, INTERNED_NAME,
					    text_of(function->name));
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, name);

	te_category(&builder, category_of(event->type));
	te_int(&builder, STR_CPU, cpu->number);
	/* It is negative for a timer that runs within its slack. */
	if (fields->due)
		te_int(&builder, STR_LATE_NS, (int64_t)(event->time - fields->due));
	if (fields->is_inexact)
		te_flag(&builder, STR_INEXACT);
	te_close(&builder);
}

static void handle_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_callback_end *fields = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, fields->irq_context);
	const int index = slice_stack_find(stack, rs_needed_by(event->type), 0);
	struct te_builder builder;

	if (index < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, index);
	te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_HRTIMER_ENTRY, handle_entry },
	{ RS_HRTIMER_EXIT, handle_exit },
	{ RS_WHEEL_ENTRY, handle_entry },
	{ RS_WHEEL_EXIT, handle_exit },
	{ RS_TASKLET_ENTRY, handle_entry },
	{ RS_TASKLET_EXIT, handle_exit },
	{ 0 },
};

const struct writer_group timer_group = { .handlers = handlers };
