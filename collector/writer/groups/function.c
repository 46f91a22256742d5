// SPDX-License-Identifier: MIT
/* A slice for each call of a function that was given to --probe, with its arguments and result. */
#include <stdio.h>
#include <stdlib.h>

#include "writer/group.h"

struct function_names {
	struct interned_id of_probe[RS_MAX_PROBES];
};

/*
 * A slice's key holds the call's id, a digest of its return address and the probe's number, from
 * the top down. In user space the id is the stack pointer, so a deeper call has a lower key. A
 * function and those that it jumps to have the same id and return address.
 */
#define DIGESTS 1024

static uint64_t key_of(const struct writer *writer, uint64_t id, uint32_t caller, uint8_t probe)
{
	uint64_t digest = 0; /* unknown */

	if (caller && !writer->info.probes[probe].is_in_kernel)
		digest = 1 + caller % (DIGESTS - 3); /* a prime */
	return (id * DIGESTS + digest) * RS_MAX_PROBES + probe;
}

static uint64_t id_in(uint64_t key)
{
	return key / RS_MAX_PROBES / DIGESTS;
}

static uint64_t digest_in(uint64_t key)
{
	return key / RS_MAX_PROBES % DIGESTS;
}

static uint64_t probe_in(uint64_t key)
{
	return key % RS_MAX_PROBES;
}

/* Returns whether the open call and that of @key will return to the same place together. */
static bool shares_return(const struct open_slice *open, uint64_t key)
{
	const uint64_t a = digest_in(open->key), b = digest_in(key);

	return open->began_by == RS_CALL && id_in(open->key) == id_in(key) && (a == b || !a || !b);
}

/* Returns the index of the open call that @key stands for, or -1. */
static int find_call(const struct slice_stack *stack, uint64_t key)
{
	for (int index = (int)stack->depth - 1; index >= 0; index--)
		if (shares_return(&stack->slices[index], key) &&
		    probe_in(stack->slices[index].key) == probe_in(key))
			return index;
	return -1;
}

/* Counts the calls from @index up as missed, because they are about to be cut. */
static void count_missed_returns(struct writer *writer, const struct slice_stack *stack, int index)
{
	for (; index < (int)stack->depth; index++)
		if (stack->slices[index].began_by == RS_CALL)
			writer->totals.missed_returns++;
}

static void cut_calls(struct writer *writer, struct slice_stack *stack, uint64_t time, int index)
{
	if (index < 0)
		return;
	count_missed_returns(writer, stack, index);
	slice_stack_cut(writer, stack, time, index);
}

static bool is_user_call(const struct writer *writer, const struct open_slice *open)
{
	return open->began_by == RS_CALL && !writer->info.probes[probe_in(open->key)].is_in_kernel;
}

/*
 * The thread is at the entry or the end of the call with @key. That shows which open calls were
 * left, by longjmp() or by an exception: those deeper in the stack, or as deep but from elsewhere.
 */
static void cut_abandoned_calls(struct writer *writer, struct slice_stack *stack, uint64_t time,
				uint64_t key)
{
	if (writer->info.probes[probe_in(key)].is_in_kernel)
		return;
	for (int index = 0; index < (int)stack->depth; index++) {
		const struct open_slice *open = &stack->slices[index];

		if (is_user_call(writer, open) && id_in(open->key) <= id_in(key) &&
		    !shares_return(open, key))
			cut_calls(writer, stack, time, index);
	}
}

/* Returns the interned id of the callstack that was taken for the call, or 0. */
static uint32_t intern_callstack(struct writer *writer, struct cpu *cpu, const struct event *event,
				 const struct probed_function *probe, uint32_t irq_context)
{
	struct raw_stack *raw = callstack_take(writer, cpu, event, RS_STACK_PROBE, irq_context);
	uint32_t id;

	/* Inside a function, the thread has a frame like one that a sample interrupts. */
	if (raw && probe->is_inside)
		raw->fields.kind = RS_STACK_CPU;
	id = callstack_intern(writer, event->time, raw);
	free(raw);
	return id;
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
	const struct probed_function *probe;
	uint32_t name, callstack, caller = 0;
	struct te_builder builder;
	uint64_t key;
	int earlier;

	if (call->probe >= RS_MAX_PROBES || !writer->info.probes[call->probe].name)
		return;
	probe = &writer->info.probes[call->probe];
	callstack = intern_callstack(writer, cpu, event, probe, call->irq_context);
	key = key_of(writer, call->id, (uint32_t)call->caller, call->probe);
	cut_abandoned_calls(writer, stack, event->time, key);
	earlier = find_call(stack, key);
	if (earlier >= 0 && probe->loops_to_entry)
		return;
	cut_calls(writer, stack, event->time, earlier);
	/* On a full stack the call becomes an instant, which its return will not find. */
	if (call->has_return && stack->depth == MAX_OPEN_SLICES)
		writer->totals.missed_returns++;

	name = tracks_intern_once(&writer->tracks, event->time, INTERNED_NAME, probe->name,
				  &names->of_probe[call->probe]);
	if (!probe->is_inside)
		caller = intern_caller(writer, event);
	if (call->has_return)
		builder = slice_stack_begin(writer, stack, event, key, name);
	else
		builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, stack->track,
				  TE_INSTANT, name);
	te_category(&builder, STR_PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(call->args) && !probe->lacks_arguments; i++)
		te_int(&builder, STR_ARG0 + i, (int64_t)call->args[i]);
	if (!probe->is_inside)
		te_interned(&builder, STR_CALLER, caller);
	if (callstack) {
		te_interned(&builder, STR_STACK, callstack);
		te_callstack(&builder, callstack, 0);
	}
	te_close(&builder);
}

static uint32_t intern_argument_name(struct writer *writer, uint64_t time, size_t index)
{
	char name[16];

	if (index <= STR_ARG5 - STR_ARG0)
		return (uint32_t)(STR_ARG0 + index);
	snprintf(name, sizeof(name), "arg%u", (unsigned int)index);
	return tracks_intern(&writer->tracks, time, INTERNED_KEY, text_of(name));
}

static void handle_static_call(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const size_t count = MIN(event_word_count(event), RS_MAX_STATIC_ARGS);
	struct function_names *names = group_state(writer, GROUP_FUNCTION);
	const struct rs_static_call *call = event->fields;
	uint32_t keys[RS_MAX_STATIC_ARGS], name, callstack;
	const struct probed_function *probe;
	struct te_builder builder;
	uint64_t track;

	if (call->probe >= RS_MAX_PROBES || !writer->info.probes[call->probe].name)
		return;
	probe = &writer->info.probes[call->probe];
	track = slice_stack_of_event(writer, cpu, event, 0)->track;
	callstack = intern_callstack(writer, cpu, event, probe, 0);
	name = tracks_intern_once(&writer->tracks, event->time, INTERNED_NAME, probe->name,
				  &names->of_probe[call->probe]);
	for (size_t i = 0; i < count; i++)
		keys[i] = intern_argument_name(writer, event->time, i);

	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, track, TE_INSTANT, name);
	te_category(&builder, STR_PROBE);
	for (size_t i = 0; i < count; i++)
		if (call->known & 1u << i)
			te_int(&builder, keys[i], (int64_t)event_word(event, i));
	if (callstack) {
		te_interned(&builder, STR_STACK, callstack);
		te_callstack(&builder, callstack, 0);
	}
	te_close(&builder);
}

static void end_call(struct writer *writer, struct slice_stack *stack, const struct event *event,
		     int index)
{
	const struct rs_return *fields = event->fields;
	struct te_builder builder;

	count_missed_returns(writer, stack, index + 1);
	builder = slice_stack_end(writer, stack, event->time, index);
	if (fields->ending == RS_JUMPED) {
		te_flag(&builder, STR_CUT);
		te_flag(&builder, STR_TAIL_CALL);
		writer->totals.missed_returns++;
	} else if (fields->ending == RS_STORED) {
		te_int(&builder, STR_RET, 0);
		te_int(&builder, STR_ADDRESS, fields->result);
	} else {
		te_int(&builder, STR_RET, fields->result);
	}
	te_close(&builder);
}

static void handle_return(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_return *fields = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, fields->irq_context);
	uint64_t key;
	int index;

	if (fields->probe >= RS_MAX_PROBES)
		return;
	key = key_of(writer, fields->id, fields->caller, fields->probe);
	index = find_call(stack, key);
	if (index < 0) {
		cut_abandoned_calls(writer, stack, event->time, key);
		return;
	}
	/* The probed functions that this one has jumped to end too, whichever probe fires first. */
	for (int inner = (int)stack->depth - 1; inner >= index; inner--)
		if (shares_return(&stack->slices[inner], key))
			end_call(writer, stack, event, inner);
}

/* The old program's calls never return. The system call above them, if it is recorded, does. */
static void cut_old_calls(struct writer *writer, struct task *task, uint64_t time)
{
	struct slice_stack *stack = slice_stack_peek(task);

	if (!stack || !stack->depth || !is_user_call(writer, &stack->slices[0]))
		return;
	if (slice_stack_find(stack, RS_SYSCALL_ENTRY, 0) >= 0)
		stack->is_replaced = true;
	else
		slice_stack_cut(writer, stack, time, 0);
}

static const struct event_handler handlers[] = {
	{ RS_CALL, handle_call },
	{ RS_STATIC_CALL, handle_static_call },
	{ RS_RETURN, handle_return },
	{ 0 },
};

const struct writer_group function_group = {
	.handlers = handlers,
	.task_exec = cut_old_calls,
	.state_size = sizeof(struct function_names),
};
