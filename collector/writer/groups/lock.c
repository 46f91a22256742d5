// SPDX-License-Identifier: MIT
#include "writer/groups.h"

static enum str_id kind_of(uint8_t kind)
{
	if (kind & RS_LOCK_MUTEX)
		return STR_MUTEX;
	if (kind & RS_LOCK_PERCPU)
		return STR_PERCPU_RWSEM;
	if (kind & (RS_LOCK_READ | RS_LOCK_WRITE))
		return kind & RS_LOCK_SPIN ? STR_RWLOCK : STR_RWSEM;
	if (kind & RS_LOCK_RT)
		return STR_RT_MUTEX;
	return kind & RS_LOCK_SPIN ? STR_SPINLOCK : STR_SEMAPHORE;
}

/* Returns 0 if there is no frame but the lock's own. */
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

void write_lock_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, wait->irq_context);
	const uint32_t frames = stack_of(writer, cpu, event, RS_STACK_LOCK, wait->irq_context);
	uint32_t caller;
	struct te_builder builder;

	/* A mutex begins again each time that it goes from spinning to sleeping. */
	if (slice_stack_find(stack, RS_LOCK_BEGIN, wait->lock) >= 0)
		return;
	caller = intern_caller(writer, event);
	builder = slice_stack_begin(writer, stack, event, wait->lock, STR_LOCK_WAIT);
	te_interned(&builder, STR_KIND, kind_of(wait->kind));
	if (wait->kind & (RS_LOCK_READ | RS_LOCK_WRITE))
		te_interned(&builder, STR_ACCESS, wait->kind & RS_LOCK_READ ? STR_READ : STR_WRITE);
	if (caller)
		te_interned(&builder, STR_CALLER, caller);
	if (frames)
		te_interned(&builder, STR_STACK, frames);
	te_int(&builder, STR_LOCK,
	       (int64_t)allocations_opaque_id(&writer->allocations, wait->lock));
	te_close(&builder);
}

void write_lock_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, wait->irq_context);
	const int place = slice_stack_find(stack, RS_LOCK_BEGIN, wait->lock);
	struct te_builder builder;

	if (place < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, place);
	if (wait->result)
		te_int(&builder, STR_ERROR, wait->result);
	te_close(&builder);
}
