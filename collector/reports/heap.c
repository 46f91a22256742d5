// SPDX-License-Identifier: MIT
#include "reports/heap.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "analysis/slices.h"
#include "model/allocators.h"
#include "reader/fields.h"
#include "reports/callers.h"
#include "trace.numbers.h"

/* The trace does not tell the size of a page. A larger one only leaves fewer ways to unmap. */
#define SMALLEST_PAGE 4096
/* The flag by which mremap() leaves the old mapping in place. */
#define KEEPS_OLD_MAPPING 4

/* From mmap(). Unlike an object, it can be given back in parts. */
struct region {
	uint64_t start;
	struct held held;
};

struct heap_space {
	struct map objects; /* struct held, by object_key() */
	struct region *regions; /* in no order, and without overlap */
	size_t region_count;
};

static struct heap_space *add_space(struct heap *heap)
{
	struct heap_space *space = xcalloc(1, sizeof(*space));

	map_init(&space->objects);
	heap->spaces = make_room((void *)heap->spaces, heap->space_count,
				 sizeof(struct heap_space *));
	heap->spaces[heap->space_count++] = space;
	return space;
}

void heap_init(struct heap *heap)
{
	map_init(&heap->by_pid);
	for (int i = 0; i < KERNEL_SPACES; i++)
		add_space(heap);
}

void heap_destroy(struct heap *heap)
{
	for (size_t i = 0; i < heap->space_count; i++) {
		map_destroy_and_free(&heap->spaces[i]->objects);
		free(heap->spaces[i]->regions);
		free(heap->spaces[i]);
	}
	free((void *)heap->spaces);
	map_destroy(&heap->by_pid);
}

/* A map has no key 0. */
static uint64_t object_key(uint64_t id)
{
	return id ? id : UINT64_MAX;
}

/*
 * Frees an object by a call that began at @time. While realloc() runs, another thread may get the
 * old address, and that newer object stays.
 */
static void free_object(struct heap_space *space, uint64_t id, uint64_t time)
{
	struct held *object = map_find(&space->objects, object_key(id))->pointer;

	if (!object || object->time > time)
		return;
	free(object);
	map_remove(&space->objects, object_key(id));
}

static struct held allocate(struct heap *heap, const struct slice *slice, uint64_t bytes,
			    bool is_in_scope)
{
	struct held held = { .bytes = bytes, .time = slice->start + slice->duration };

	if (is_in_scope)
		held.site = heap->site_of(heap->context, slice, bytes);
	return held;
}

static void add_object(struct heap_space *space, uint64_t id, struct held held)
{
	/* If the address is still in use, then the trace has missed its free. */
	free_object(space, id, UINT64_MAX);
	if (held.site)
		*(struct held *)map_get(&space->objects, object_key(id), sizeof(held)) = held;
}

static void add_region(struct heap_space *space, uint64_t start, struct held held)
{
	if (!held.site || !held.bytes)
		return;
	space->regions = make_room(space->regions, space->region_count, sizeof(*space->regions));
	space->regions[space->region_count++] = (struct region){ start, held };
}

/* Cuts the pages from @start on out of the regions that were there at @time. */
static void unmap(struct heap_space *space, uint64_t start, uint64_t size, uint64_t time)
{
	const uint64_t end = start + (size + SMALLEST_PAGE - 1) / SMALLEST_PAGE * SMALLEST_PAGE;

	for (size_t i = space->region_count; i > 0; i--) {
		const struct region old = space->regions[i - 1];
		const uint64_t old_end = old.start + old.held.bytes;
		struct held part = old.held;

		if (old.start >= end || old_end <= start || old.held.time > time)
			continue;
		space->regions[i - 1] = space->regions[--space->region_count];
		part.bytes = start - MIN(old.start, start);
		add_region(space, old.start, part);
		part.bytes = old_end - MIN(end, old_end);
		add_region(space, end, part);
	}
}

static void take_kernel_slice(struct heap *heap, const struct slice *slice, bool is_in_scope)
{
	const uint64_t id = (uint64_t)slice_number(slice, STR_OBJECT);
	const enum str_id name = slice->te.name.id;
	struct heap_space *space = heap->spaces[SPACE_SLAB];

	if (name == STR_PAGE_ALLOC || name == STR_PAGE_FREE)
		space = heap->spaces[SPACE_PAGES];
	else if (name == STR_VMALLOC || name == STR_VFREE)
		space = heap->spaces[SPACE_VMALLOC];

	if (slice->kind == SLICE_FREE)
		free_object(space, id, UINT64_MAX);
	else
		add_object(space, id,
			   allocate(heap, slice, (uint64_t)slice_number(slice, STR_BYTES),
				    is_in_scope));
}

/* What an allocator asks of another, as malloc() does of mmap(), is its own business. */
static bool is_inside_allocator(const struct slice *call)
{
	struct track_event outer;

	for (size_t i = 0; i < open_slice_count(call->track); i++) {
		if (call->track->open[i].kind != SLICE_PROBE)
			continue;
		open_slice_track_event(&call->track->open[i], &outer);
		if (allocator_find(outer.name.text))
			return true;
	}
	return false;
}

static uint64_t argument(const struct slice *call, unsigned int index)
{
	return (uint64_t)slice_number(call, STR_ARG0 + index);
}

static bool has_result(const struct slice *call, const struct allocator *allocator)
{
	if (!track_event_has(&call->te, STR_RET))
		return false;
	return allocator->effect != ALLOCATES_INTO || (int32_t)slice_number(call, STR_RET) ||
	       track_event_has(&call->te, STR_ADDRESS);
}

static void take_mapping(struct heap *heap, struct heap_space *space, const struct slice *call,
			 const struct allocator *allocator, bool is_in_scope)
{
	const uint64_t bytes = argument(call, allocator->size_argument);
	const uint64_t address = (uint64_t)slice_number(call, STR_RET);

	/* MAP_FAILED is no page's address, whatever the size of a pointer. */
	if (address % SMALLEST_PAGE)
		return;
	if (allocator->effect == REMAPS && !(argument(call, 3) & KEEPS_OLD_MAPPING))
		unmap(space, argument(call, 0), argument(call, 1), call->start);
	unmap(space, address, bytes, UINT64_MAX);
	/* That only reserves addresses, as for a thread's stack. */
	if (allocator->effect == MAPS && (int32_t)argument(call, 2) == PROT_NONE)
		return;
	add_region(space, address, allocate(heap, call, bytes, is_in_scope));
}

static void take_allocation(struct heap *heap, struct heap_space *space, const struct slice *call,
			    const struct allocator *allocator, bool is_in_scope)
{
	uint64_t bytes = argument(call, allocator->size_argument);
	uint64_t address = (uint64_t)slice_number(call, STR_RET);

	if (allocator->effect == ALLOCATES_ARRAY)
		bytes *= argument(call, 0);
	if (allocator->effect == ALLOCATES_INTO)
		address = (uint64_t)slice_number(call, STR_ADDRESS);
	/* A realloc() that fails keeps the old block, but one to size 0 frees it. */
	if (allocator->effect == REALLOCATES && (address || !bytes))
		free_object(space, argument(call, 0), call->start);
	if (address)
		add_object(space, address, allocate(heap, call, bytes, is_in_scope));
}

/* It has most likely succeeded, so what it was given must not be taken for a leak. */
static void take_unfollowed(struct heap *heap, struct heap_space *space, const struct slice *call,
			    const struct allocator *allocator, bool is_in_scope)
{
	if (is_in_scope)
		heap->unfollowed++;
	if (allocator->effect == REALLOCATES)
		free_object(space, argument(call, 0), call->start);
	else if (allocator->effect == REMAPS)
		unmap(space, argument(call, 0), argument(call, 1), call->start);
}

static void take_call(struct heap *heap, const struct slice *call, bool is_in_scope)
{
	const struct allocator *allocator = allocator_find(call->te.name.text);
	struct map_entry *entry;

	if (!allocator || is_inside_allocator(call))
		return;
	entry = map_insert(&heap->by_pid, object_key(call->thread->pid));
	if (!entry->pointer)
		entry->pointer = add_space(heap);

	if (allocator->effect == FREES)
		free_object(entry->pointer, argument(call, 0), call->start);
	else if (allocator->effect == UNMAPS)
		unmap(entry->pointer, argument(call, 0), argument(call, 1), call->start);
	else if (!has_result(call, allocator))
		take_unfollowed(heap, entry->pointer, call, allocator, is_in_scope);
	else if (allocator->effect == MAPS || allocator->effect == REMAPS)
		take_mapping(heap, entry->pointer, call, allocator, is_in_scope);
	else
		take_allocation(heap, entry->pointer, call, allocator, is_in_scope);
}

void heap_take_slice(struct heap *heap, const struct slice *slice, bool is_in_scope)
{
	if (slice->kind == SLICE_ALLOC || slice->kind == SLICE_FREE)
		take_kernel_slice(heap, slice, is_in_scope);
	else if (slice->kind == SLICE_PROBE && slice->thread)
		take_call(heap, slice, is_in_scope);
}

void heap_take_item(struct heap *heap, const struct item *item)
{
	struct heap_space *space;

	if (item_is_ftrace(item, FTRACE_EVENT_TASK_NEWTASK))
		map_remove(&heap->by_pid,
			   object_key(fields_of(item->body).value[TASK_NEWTASK_PID]));
	if (!item_is_ftrace(item, FTRACE_EVENT_SCHED_PROCESS_EXEC))
		return;
	/* The memory of the program that ran before is gone, and was no leak. */
	space = map_find(&heap->by_pid, fields_of(item->body).value[SCHED_PROCESS_EXEC_PID])
			->pointer;
	if (!space)
		return;
	map_destroy_and_free(&space->objects);
	map_init(&space->objects);
	space->region_count = 0;
}

void heap_for_each(const struct heap *heap, void (*visit)(void *context, const struct held *held))
{
	for (size_t i = 0; i < heap->space_count; i++) {
		const struct heap_space *space = heap->spaces[i];

		map_for_each(&space->objects, entry)
			visit(heap->context, entry->pointer);
		for (size_t n = 0; n < space->region_count; n++)
			visit(heap->context, &space->regions[n].held);
	}
}

struct text allocation_site(const struct slice *slice, bool with_line, struct frame_label *label)
{
	const struct callstack *stack = slice_callstack(slice, STR_STACK);
	const struct frame *frame;
	size_t count;

	if (track_event_has(&slice->te, STR_CALL_SITE))
		return slice_text(slice, STR_CALL_SITE);
	if (!stack && slice->kind == SLICE_PROBE)
		return slice_text(slice, STR_CALLER);
	count = stack ? frames_before_allocator(stack, slice->te.name.id == STR_PAGE_ALLOC) : 0;
	if (!count)
		return text_of(FRAME_UNKNOWN);
	frame = stack->frames[count - 1];
	*label = frame_label(frame, frame_depth(frame) - 1, with_line);
	return text_of(label->text);
}
