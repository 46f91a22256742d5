// SPDX-License-Identifier: MIT
/* A slice for each wait for a contended kernel lock. */
#include "writer/group.h"

/* Names the kind of lock that a set of RS_LOCK_* bits stands for. */
static enum str_id kind_of(uint8_t bits)
{
	const bool has_readers = bits & (RS_LOCK_READ | RS_LOCK_WRITE);

	if (bits & RS_LOCK_MUTEX)
		return STR_MUTEX;
	if (bits & RS_LOCK_PERCPU)
		return STR_PERCPU_RWSEM;
	if (has_readers && (bits & RS_LOCK_SPIN))
		return STR_RWLOCK;
	if (has_readers)
		return STR_RWSEM;
	if (bits & RS_LOCK_RT)
		return STR_RT_MUTEX;
	if (bits & RS_LOCK_SPIN)
		return STR_SPINLOCK;
	return STR_SEMAPHORE;
}

/* Returns the interned name of the innermost function that is not locking code, or 0 if none is. */
static uint32_t intern_caller(struct writer *writer, const struct event *event)
{
	for (size_t at = 0; at + sizeof(uint64_t) <= event->text_size; at += sizeof(uint64_t)) {
		struct function *function;
		uint64_t address;

		memcpy(&address, event->text + at, sizeof(address));
		function = functions_caller(&writer->functions, address);
		if (!function->is_locking)
			return tracks_intern_function(&writer->tracks, event->time, function);
	}
	return 0;
}

static void handle_lock_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, wait->irq_context);
	const uint32_t callstack = callstack_take_id(writer, cpu, event, RS_STACK_LOCK,
						     wait->irq_context);
	struct te_builder builder;
	uint32_t caller;

	/* A mutex reports a new begin each time that it goes from spinning to sleeping. */
	if (slice_stack_find(stack, RS_LOCK_BEGIN, wait->lock) >= 0)
		return;
	caller = intern_caller(writer, event);
	builder = slice_stack_begin(writer, stack, event, wait->lock, STR_LOCK_WAIT);
	te_interned(&builder, STR_KIND, kind_of(wait->kind));
	if (wait->kind & RS_LOCK_READ)
		te_interned(&builder, STR_ACCESS, STR_READ);
	else if (wait->kind & RS_LOCK_WRITE)
		te_interned(&builder, STR_ACCESS, STR_WRITE);
	if (caller)
		te_interned(&builder, STR_CALLER, caller);
	if (callstack)
		te_interned(&builder, STR_STACK, callstack);
	te_int(&builder, STR_LOCK, (int64_t)opaque_id(&writer->opaque_key, wait->lock));
	te_close(&builder);
}

static void handle_lock_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, wait->irq_context);
	const int index = slice_stack_find(stack, RS_LOCK_BEGIN, wait->lock);
	struct te_builder builder;

	if (index < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, index);
	if (wait->result)
		te_int(&builder, STR_ERROR, wait->result);
	te_close(&builder);
}

static const struct event_handler handlers[] = {
	{ RS_LOCK_BEGIN, handle_lock_begin },
	{ RS_LOCK_END, handle_lock_end },
	{ 0 },
};

const struct writer_group lock_group = { .handlers = handlers };
