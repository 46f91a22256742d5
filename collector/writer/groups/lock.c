// SPDX-License-Identifier: MIT
#include "writer/groups.h"

static enum word kind_of(uint8_t kind)
{
	if (kind & RS_LOCK_MUTEX)
		return WORD_MUTEX;
	if (kind & RS_LOCK_PERCPU)
		return WORD_PERCPU_RWSEM;
	if (kind & (RS_LOCK_READ | RS_LOCK_WRITE))
		return kind & RS_LOCK_SPIN ? WORD_RWLOCK : WORD_RWSEM;
	if (kind & RS_LOCK_RT)
		return WORD_RT_MUTEX;
	return kind & RS_LOCK_SPIN ? WORD_SPINLOCK : WORD_SEMAPHORE;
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
	const struct rs_contention *wait = event->contention;
	struct slice_stack *stack = stack_in_use(writer, cpu, event, wait->irq_context);
	const uint32_t frames = stack_of(writer, cpu, event, RS_STACK_LOCK, wait->irq_context);
	uint32_t caller;
	struct mark mark;

	/* A mutex begins again each time that it goes from spinning to sleeping. */
	if (stack_find(stack, RS_LOCK_BEGIN, wait->lock) >= 0)
		return;
	caller = intern_caller(writer, event);
	mark = stack_begin(writer, stack, event, wait->lock, WORD_LOCK_WAIT);
	mark_interned(&mark, WORD_KIND, kind_of(wait->kind));
	if (wait->kind & (RS_LOCK_READ | RS_LOCK_WRITE))
		mark_interned(&mark, WORD_ACCESS,
			      wait->kind & RS_LOCK_READ ? WORD_READ : WORD_WRITE);
	if (caller)
		mark_interned(&mark, WORD_CALLER, caller);
	if (frames)
		mark_interned(&mark, WORD_STACK, frames);
	mark_number(&mark, WORD_LOCK,
		    (int64_t)allocations_opaque_id(&writer->allocations, wait->lock));
	mark_end(&mark);
}

void write_lock_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->contention;
	struct slice_stack *stack = stack_in_use(writer, cpu, event, wait->irq_context);
	const int place = stack_find(stack, RS_LOCK_BEGIN, wait->lock);
	struct mark mark;

	if (place < 0)
		return;
	mark = stack_end(writer, stack, event->time, place);
	if (wait->result)
		mark_number(&mark, WORD_ERROR, wait->result);
	mark_end(&mark);
}
