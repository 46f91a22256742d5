// SPDX-License-Identifier: MIT
/* A slice for each call of a probed function. */
#include "perfetto/frames.h"
#include "writer/groups.h"

static const struct probed_function *function_of(const struct writer *writer, uint16_t probe)
{
	return probe < RS_MAX_PROBES && writer->info.probes[probe].name ?
		       &writer->info.probes[probe] :
		       NULL;
}

/* A tail call returns to the same place as its caller, so the id alone will not do. */
static uint64_t key_of(uint64_t id, uint16_t probe)
{
	return id * RS_MAX_PROBES + probe;
}

/* Calls that are left by longjmp() or an exception never return. */
static void count_missed(struct writer *writer, const struct slice_stack *stack, int place)
{
	for (; place >= 0 && place < (int)stack->depth; place++)
		writer->totals.missed_returns += stack->slices[place].began_by == RS_CALL;
}

/* Returns the place of the first open call that this one shows to be over, or -1. */
static int first_left(const struct writer *writer, const struct slice_stack *stack,
		      const struct rs_call *call)
{
	const bool is_by_stack_pointer = !writer->info.probes[call->probe].is_in_kernel;

	for (uint32_t place = 0; place < stack->depth; place++) {
		const uint64_t key = stack->slices[place].key;

		if (stack->slices[place].began_by == RS_CALL &&
		    (key == key_of(call->id, call->probe) ||
		     (is_by_stack_pointer &&
		      !writer->info.probes[key % RS_MAX_PROBES].is_in_kernel &&
		      key < key_of(call->id, 0))))
			return (int)place;
	}
	return -1;
}

void write_call(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_call *call = event->fields;
	const struct probed_function *function = function_of(writer, call->probe);
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, call->irq_context);
	const int earlier = function ? first_left(writer, stack, call) : -1;
	const uint32_t frames = stack_of(writer, cpu, event, RS_STACK_PROBE, call->irq_context);
	struct tracks *tracks = &writer->tracks;
	uint32_t name, caller;
	struct te_builder builder;

	if (!function)
		return;
	count_missed(writer, stack, earlier);
	slice_stack_cut(writer, stack, event->time, earlier);
	writer->totals.missed_returns += stack->depth == MAX_OPEN_SLICES;

	name = tracks_intern_once(tracks, event->time, INTERNED_NAME, function->name,
				  &writer->probe_names[call->probe]);
	caller = tracks_intern_stack(
		tracks, event->time,
		resolve_caller(&writer->resolver,
			       function->is_in_kernel ? 0 :
							tasks_get(&writer->tasks, event->tid)->tgid,
			       call->caller));
	builder = call->has_return ? slice_stack_begin(writer, stack, event,
						       key_of(call->id, call->probe), name) :
				     te_begin(tracks, SEQUENCE_RECORDED, event->time, stack->track,
					      TE_INSTANT, name);
	te_category(&builder, STR_PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		te_int(&builder, STR_ARG0 + i, (int64_t)call->args[i]);
	te_interned(&builder, STR_CALLER, caller);
	if (frames)
		te_interned(&builder, STR_STACK, frames);
	te_close(&builder);
}

void write_return(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_return *returned = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, returned->irq_context);
	const int place = slice_stack_find(stack, RS_CALL, key_of(returned->id, returned->probe));
	struct te_builder builder;

	if (place < 0)
		return;
	count_missed(writer, stack, place + 1);
	builder = slice_stack_end(writer, stack, event->time, place);
	te_int(&builder, STR_RET, returned->result);
	te_close(&builder);
}
