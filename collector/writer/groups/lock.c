// SPDX-License-Identifier: MIT
/* A slice for each wait for a contended kernel lock. */
#include <stdlib.h>

#include "writer/group.h"

/*
 * A wait that has a callstack. Perfetto wants that on the same event as its weight, which is known
 * only at the end.
 */
struct open_wait {
	uint64_t start;
	struct interned_id callstack;
	struct raw_stack *raw; /* in case that id is void by the end */
};

static uint64_t key_of(const struct slice_stack *stack, uint64_t lock)
{
	return (lock ^ stack->track * HASH_MULTIPLIER) | UINT64_C(1) << 63;
}

/* Removes the wait with @key, if there is one. Returns it for free_wait(), or NULL. */
static struct open_wait *take_wait(struct writer *writer, uint64_t key)
{
	struct map *waits = group_state(writer, GROUP_LOCK);
	struct open_wait *wait = map_find(waits, key)->pointer;

	if (wait)
		map_remove(waits, key);
	return wait;
}

static void free_wait(struct open_wait *wait)
{
	if (wait)
		free(wait->raw);
	free(wait);
}

/* Keeps @raw until the wait with @key ends. Returns its interned id. */
static uint32_t keep_callstack(struct writer *writer, uint64_t time, uint64_t key,
			       struct raw_stack *raw)
{
	struct open_wait *wait;

	free_wait(take_wait(writer, key));
	wait = map_get(group_state(writer, GROUP_LOCK), key, sizeof(*wait));
	wait->start = time;
	wait->raw = raw;
	wait->callstack.id = callstack_intern(writer, time, raw);
	wait->callstack.generation = writer->tracks.generation;
	return wait->callstack.id;
}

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
	for (size_t i = 0; i < event_word_count(event); i++) {
		struct function *function = functions_caller(&writer->functions,
							     event_word(event, i));

		if (!function->is_locking)
			return tracks_intern_function(&writer->tracks, event->time, function);
	}
	return 0;
}

static void handle_lock_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_contention *wait = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, wait->irq_context);
	struct raw_stack *raw = callstack_take(writer, cpu, event, RS_STACK_LOCK,
					       wait->irq_context);
	uint32_t caller, callstack = 0;
	struct te_builder builder;

	/* A mutex reports a new begin each time that it goes from spinning to sleeping. */
	if (slice_stack_find(stack, RS_LOCK_BEGIN, wait->lock) >= 0) {
		free(raw);
		return;
	}
	if (raw)
		callstack = keep_callstack(writer, event->time, key_of(stack, wait->lock), raw);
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
	struct open_wait *open = take_wait(writer, key_of(stack, wait->lock));
	struct te_builder builder;

	if (index < 0) {
		free_wait(open);
		return;
	}
	if (open && open->callstack.generation != writer->tracks.generation)
		open->callstack.id = callstack_intern(writer, event->time, open->raw);
	builder = slice_stack_end(writer, stack, event->time, index);
	if (wait->result)
		te_int(&builder, STR_ERROR, wait->result);
	if (open)
		te_callstack(&builder, open->callstack.id, (double)(event->time - open->start));
	te_close(&builder);
	free_wait(open);
}

static void lock_init(struct writer *writer)
{
	map_init(group_state(writer, GROUP_LOCK));
}

static void lock_destroy(struct writer *writer)
{
	struct map *waits = group_state(writer, GROUP_LOCK);

	map_for_each(waits, entry)
		free_wait(entry->pointer);
	map_destroy(waits);
}

/* The writer cuts every wait at a gap, so none of them will end. */
static void lock_gap_begin(struct writer *writer, const struct gap *gap)
{
	if (!gap_affects(gap, RS_TIER_BULK))
		return;
	lock_destroy(writer);
	lock_init(writer);
}

static const struct event_handler handlers[] = {
	{ RS_LOCK_BEGIN, handle_lock_begin },
	{ RS_LOCK_END, handle_lock_end },
	{ 0 },
};

const struct writer_group lock_group = {
	.handlers = handlers,
	.state_size = sizeof(struct map), /* of struct open_wait, by key_of() */
	.init = lock_init,
	.destroy = lock_destroy,
	.gap_begin = lock_gap_begin,
};
