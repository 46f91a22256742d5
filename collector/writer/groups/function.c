// SPDX-License-Identifier: MIT
/* A slice for each call of a function that was given to --probe, with its arguments and result. */
#include "writer/group.h"

struct function_names {
	struct interned_id of_probe[RS_MAX_PROBES];
};

/*
 * Returns the key of a call's slice. A tail call has the same id as its caller, so the key holds
 * the probe too. In user space the id is the stack pointer, so a deeper call has a lower key.
 */
static uint64_t key_of(uint64_t id, uint16_t probe)
{
	return id * RS_MAX_PROBES + probe;
}

/* Counts the calls from @index up as missed, because they are about to be cut. */
static void count_missed_returns(struct writer *writer, const struct slice_stack *stack, int index)
{
	for (; index < (int)stack->depth; index++)
		if (stack->slices[index].began_by == RS_CALL)
			writer->totals.missed_returns++;
}

/* Returns whether @call shows that an open call was left, by longjmp() or by an exception. */
static bool was_abandoned(const struct writer *writer, const struct open_slice *open,
			  const struct rs_call *call)
{
	const struct probed_function *probes = writer->info.probes;

	if (open->began_by != RS_CALL)
		return false;
	if (open->key == key_of(call->id, call->probe))
		return true;
	if (probes[call->probe].is_in_kernel || probes[open->key % RS_MAX_PROBES].is_in_kernel)
		return false;
	/* The open call lay deeper in the user's stack than the new one does. */
	return open->key < key_of(call->id, 0);
}

/* Cuts the outermost call that was abandoned, if there is one, and everything within it. */
static void cut_abandoned_calls(struct writer *writer, struct slice_stack *stack,
				const struct event *event)
{
	for (int index = 0; index < (int)stack->depth; index++) {
		if (was_abandoned(writer, &stack->slices[index], event->fields)) {
			count_missed_returns(writer, stack, index);
			slice_stack_cut(writer, stack, event->time, index);
			return;
		}
	}
}

/* Returns the interned id of the place that the call will return to. */
static uint32_t intern_caller(struct writer *writer, const struct event *event)
{
	const struct rs_call *call = event->fields;
	uint32_t tgid = 0; /* the kernel's address space */

	if (!writer->info.probes[call->probe].is_in_kernel)
		tgid = tasks_get(&writer->tasks, event->tid)->tgid;
	return tracks_intern_stack(&writer->tracks, event->time,
				   resolve_caller(&writer->resolver, tgid, call->caller));
}

static void handle_call(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct function_names *names = group_state(writer, GROUP_FUNCTION);
	const struct rs_call *call = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, call->irq_context);
	const uint32_t callstack = callstack_take_id(writer, cpu, event, RS_STACK_PROBE,
						     call->irq_context);
	struct te_builder builder;
	uint32_t name, caller;

	if (call->probe >= RS_MAX_PROBES || !writer->info.probes[call->probe].name)
		return;
	cut_abandoned_calls(writer, stack, event);
	/* On a full stack the call becomes an instant, which its return will not find. */
	if (stack->depth == MAX_OPEN_SLICES)
		writer->totals.missed_returns++;

	name = tracks_intern_once(&writer->tracks, event->time, INTERNED_NAME,
				  writer->info.probes[call->probe].name,
				  &names->of_probe[call->probe]);
	caller = intern_caller(writer, event);
	if (call->has_return)
		builder = slice_stack_begin(writer, stack, event, key_of(call->id, call->probe),
					    name);
	else
		builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, stack->track,
				  TE_INSTANT, name);
	te_category(&builder, STR_PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		te_int(&builder, STR_ARG0 + i, (int64_t)call->args[i]);
	te_interned(&builder, STR_CALLER, caller);
	if (callstack)
		te_interned(&builder, STR_STACK, callstack);
	te_close(&builder);
}

static void handle_return(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_return *fields = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, fields->irq_context);
	const int index = slice_stack_find(stack, RS_CALL, key_of(fields->id, fields->probe));
	struct te_builder builder;

	if (index < 0)
		return;
	count_missed_returns(writer, stack, index + 1);
	builder = slice_stack_end(writer, stack, event->time, index);
	te_int(&builder, STR_RET, fields->result);
	te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_CALL, handle_call },
	{ RS_RETURN, handle_return },
	{ 0 },
};

const struct writer_group function_group = {
	.handlers = handlers,
	.state_size = sizeof(struct function_names),
};
