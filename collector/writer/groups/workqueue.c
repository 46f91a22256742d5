// SPDX-License-Identifier: MIT
#include "writer/groups.h"

void write_work_start(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *fields = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, fields->irq_context);
	const struct function *function = functions_at(&writer->functions, fields->function);
	const uint32_t name = tracks_intern(&writer->tracks, event->time, INTERNED_NAME,
					    text_of(function->name));
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, name);

	te_category(&builder, STR_WORKQUEUE);
	te_close(&builder);
}

void write_work_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *fields = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, fields->irq_context);
	const int place = slice_stack_find(stack, RS_WORK_START, 0);

	if (place >= 0) {
		struct te_builder builder = slice_stack_end(writer, stack, event->time, place);

		te_close(&builder);
	}
}
