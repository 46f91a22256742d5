// SPDX-License-Identifier: MIT
/* A slice for each work item, named after its function, and an arrow from where it was queued. */
#include "writer/group.h"

static void annotate_item(struct writer *writer, struct te_builder *builder, const struct cpu *cpu,
			  const struct event *event)
{
	const struct rs_work *work = event->fields;
	uint64_t id;

	if (!work->work || !writer_has(writer, RS_WORK_QUEUE))
		return;
	id = opaque_id(&writer->opaque_key, work->work);
	te_int(builder, STR_WORK, (int64_t)id);
	te_int(builder, STR_CPU, cpu->number);
	te_flow(builder, id, event->type == RS_WORK_START);
}

static void handle_work_queue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *work = event->fields;
	const uint64_t track = slice_stack_of_event(writer, cpu, event, work->irq_context)->track;
	const uint32_t function = tracks_intern_function(
		&writer->tracks, event->time, functions_at(&writer->functions, work->function));
	struct te_builder builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, track,
					    TE_INSTANT, STR_QUEUE_WORK);

	te_interned(&builder, STR_FUNCTION, function);
	annotate_item(writer, &builder, cpu, event);
	te_close(&builder);
}

static void handle_work_start(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_work *work = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, work->irq_context);
	const struct function *function = functions_at(&writer->functions, work->function);
	const uint32_t name = tracks_intern(&writer->tracks, event->time, INTERNED_NAME,
					    text_of(function->name));
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, name);

	te_category(&builder, STR_WORKQUEUE);
	annotate_item(writer, &builder, cpu, event);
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
	{ RS_WORK_QUEUE, handle_work_queue },
	{ RS_WORK_START, handle_work_start },
	{ RS_WORK_END, handle_work_end },
	{ 0 },
};

const struct writer_group workqueue_group = { .handlers = handlers };
