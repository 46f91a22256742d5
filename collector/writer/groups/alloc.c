// SPDX-License-Identifier: MIT
/*
 * An instant for each kernel allocation and release, and counters of the bytes outstanding. These
 * are not ftrace events, because Perfetto would neither draw those nor name their call sites.
 */
#include <stdlib.h>

#include "model/allocations.h"
#include "writer/group.h"

#define OBJECT_CACHE_BITS 10

/*
 * The encoded annotation "object" for one address. The kernel hands out what was freed last, so a
 * small cache of these saves most of the hashing in opaque_id().
 */
struct cached_object {
	uint64_t address;
	uint8_t bytes[16];
	uint8_t size; /* 0 if the entry is unused */
};

struct alloc {
	struct allocations allocations;
	struct counter outstanding[POOLS];
	struct cached_object objects[1 << OBJECT_CACHE_BITS];
};

struct alloc_cpu {
	uint64_t track; /* for allocations that belong to no thread */
};

static const struct {
	enum str_id name;
	enum pool pool;
	enum rs_type release; /* the event that undoes an allocation */
} kinds[RS_TYPES] = {
	[RS_KMALLOC] = { STR_KMALLOC, POOL_SLAB, RS_KFREE },
	[RS_KFREE] = { STR_KFREE, POOL_SLAB, RS_KFREE },
	[RS_CACHE_ALLOC] = { STR_CACHE_ALLOC, POOL_SLAB, RS_CACHE_FREE },
	[RS_CACHE_FREE] = { STR_CACHE_FREE, POOL_SLAB, RS_CACHE_FREE },
	[RS_PAGE_ALLOC] = { STR_PAGE_ALLOC, POOL_PAGES, RS_PAGE_FREE },
	[RS_PAGE_FREE] = { STR_PAGE_FREE, POOL_PAGES, RS_PAGE_FREE },
	[RS_VMALLOC] = { STR_VMALLOC, POOL_VMALLOC, RS_VFREE },
	[RS_VFREE] = { STR_VFREE, POOL_VMALLOC, RS_VFREE },
};

/* What an interrupt allocates is not the doing of the thread that it interrupted. */
static uint64_t find_track(struct writer *writer, struct cpu *cpu, const struct event *event,
			   bool is_in_interrupt)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct alloc_cpu *state = cpu_state(cpu, GROUP_ALLOC);

	if (task->tgid && !is_in_interrupt)
		return thread_track(writer, event->time, task);
	if (!state->track)
		state->track = tracks_add(&writer->tracks, event->time,
					  memory_track(writer, event->time),
					  "Interrupt allocations Cpu %u", cpu->number);
	return state->track;
}

static NOINLINE void cache_object(const struct writer *writer, struct cached_object *cached,
				  uint64_t address)
{
	struct te_builder builder = { .next = cached->bytes };

	te_int(&builder, STR_OBJECT, (int64_t)opaque_id(&writer->opaque_key, address));
	cached->address = address;
	cached->size = (uint8_t)(builder.next - cached->bytes);
}

static ALWAYS_INLINE void annotate_object(struct te_builder *builder, struct writer *writer,
					  uint64_t address)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);
	struct cached_object *cached =
		&alloc->objects[address * HASH_MULTIPLIER >> (64 - OBJECT_CACHE_BITS)];

	if (cached->address != address || !cached->size)
		cache_object(writer, cached, address);
	/* A copy of constant size needs no call. What follows overwrites the excess. */
	memcpy(builder->next, cached->bytes, sizeof(cached->bytes));
	builder->next += cached->size;
}

/* Writes an allocation or a release. @callstack is an interned id, or 0. */
static ALWAYS_INLINE void write_instant(struct writer *writer, struct cpu *cpu,
					const struct event *event, const struct rs_alloc *object,
					uint32_t callstack)
{
	struct te_builder builder;
	uint32_t site = 0;
	uint64_t track;

	if (object->site)
		site = tracks_intern_function(&writer->tracks, event->time,
					      functions_caller(&writer->functions, object->site));
	track = tasks_get(&writer->tasks, event->tid)->track;
	if (unlikely(!track || object->irq_context))
		track = find_track(writer, cpu, event, object->irq_context);

	builder = te_open_inline(&writer->output, SEQUENCE_RECORDED, event->time, track, TE_INSTANT,
				 kinds[event->type].name);
	if (site)
		te_interned(&builder, STR_CALL_SITE, site);
	if (callstack) {
		te_interned(&builder, STR_STACK, callstack);
		te_callstack(&builder, callstack, object->bytes);
	}
	if (object->bytes)
		te_int(&builder, STR_BYTES, object->bytes);
	annotate_object(&builder, writer, object->object);
	te_close(&builder);
}

static COLD void add_counter(struct writer *writer, enum pool pool, uint64_t time)
{
	static const char *const names[POOLS] = {
		[POOL_SLAB] = "slab", [POOL_PAGES] = "pages", [POOL_VMALLOC] = "vmalloc"
	};
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	alloc->outstanding[pool] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
					       memory_track(writer, time), UNIT_BYTES,
					       "Outstanding %s", names[pool]);
}

static ALWAYS_INLINE void show_outstanding(struct writer *writer, enum pool pool, uint64_t time)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	if (!alloc->outstanding[pool].track)
		add_counter(writer, pool, time);
	counter_sample(&writer->tracks, &alloc->outstanding[pool], time,
		       (int64_t)alloc->allocations.outstanding[pool]);
}

static void handle_alloc(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_alloc *fields = event->fields;
	const enum pool pool = kinds[event->type].pool;
	struct alloc *alloc;

	write_instant(writer, cpu, event, fields,
		      callstack_take_id(writer, cpu, event, RS_STACK_ALLOC, fields->irq_context));
	/* The allocation would look like a leak if its release could go unseen. */
	if (!writer_can_pair(writer, RS_TIER_BULK) ||
	    !writer_has(writer, kinds[event->type].release))
		return;
	alloc = group_state(writer, GROUP_ALLOC);
	if (!allocations_add(&alloc->allocations, pool, fields->object, fields->bytes))
		writer->totals.untracked_allocations++;
	show_outstanding(writer, pool, event->time);
}

/*
 * Returns the address from which vmalloc() or its like was called. Returns 0 if the frames do not
 * pass through it, as those of ioremap() and vmap() do not.
 */
static uint64_t vmalloc_site(struct writer *writer, const struct event *event)
{
	bool is_inside = false;

	for (size_t i = 0; i < event_word_count(event); i++) {
		const uint64_t address = event_word(event, i);

		if (functions_caller(&writer->functions, address)->is_vmalloc)
			is_inside = true;
		else if (is_inside)
			return address;
	}
	/* The frames have run out, so the outermost is the best that is known. */
	if (is_inside)
		return event_word(event, event_word_count(event) - 1);
	return 0;
}

static void handle_vmalloc(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct rs_alloc fields = *(const struct rs_alloc *)event->fields;
	struct event with_site = *event;

	with_site.fields = &fields;
	fields.site = vmalloc_site(writer, event);
	if (fields.site)
		handle_alloc(writer, cpu, &with_site);
	else
		free(callstack_take(writer, cpu, event, RS_STACK_ALLOC, fields.irq_context));
}

static void handle_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);
	const struct rs_free *fields = event->fields;
	const enum pool pool = kinds[event->type].pool;
	const struct rs_alloc freed = {
		.object = fields->object,
		.site = fields->site,
		.bytes = allocations_remove(&alloc->allocations, pool, fields->object),
		.irq_context = fields->irq_context & ~RS_BY_BYSTANDER,
	};

	/* An unknown range of addresses may have been a mapping, and no allocation. */
	if (pool == POOL_VMALLOC && !freed.bytes)
		return;
	/*
	 * A task outside the pid filter is shown only when it frees what a watched task allocated.
	 */
	if (freed.bytes || !(fields->irq_context & RS_BY_BYSTANDER))
		write_instant(writer, cpu, event, &freed, 0);
	if (freed.bytes)
		show_outstanding(writer, pool, event->time);
}

/* Any allocation may be freed unseen in a gap, so the count starts again from 0. */
static void alloc_gap_begin(struct writer *writer, const struct gap *gap)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	/* What is outstanding at the stop is what the user wants to see, so it stays. */
	if (!gap_affects(gap, RS_TIER_BULK) || gap->cause == GAP_STOP)
		return;
	allocations_forget(&alloc->allocations);
	for (enum pool pool = 0; pool < POOLS; pool++)
		if (alloc->outstanding[pool].track)
			show_outstanding(writer, pool, gap->time);
}

static void alloc_flush(struct writer *writer, uint64_t time)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	for (enum pool pool = 0; pool < POOLS; pool++)
		counter_flush(&writer->tracks, &alloc->outstanding[pool]);
}

static void alloc_init(struct writer *writer)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	allocations_init(&alloc->allocations);
}

static void alloc_destroy(struct writer *writer)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	allocations_destroy(&alloc->allocations);
}

static const struct event_handler handlers[] = {
	{ RS_KMALLOC, handle_alloc },
	{ RS_KFREE, handle_free },
	{ RS_CACHE_ALLOC, handle_alloc },
	{ RS_CACHE_FREE, handle_free },
	{ RS_PAGE_ALLOC, handle_alloc },
	{ RS_PAGE_FREE, handle_free },
	{ RS_VMALLOC, handle_vmalloc },
	{ RS_VFREE, handle_free },
	{ 0 },
};

const struct writer_group alloc_group = {
	.handlers = handlers,
	.state_size = sizeof(struct alloc),
	.cpu_state_size = sizeof(struct alloc_cpu),
	.init = alloc_init,
	.destroy = alloc_destroy,
	.flush = alloc_flush,
	.gap_begin = alloc_gap_begin,
};
