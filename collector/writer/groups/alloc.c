// SPDX-License-Identifier: MIT
/*
 * An instant for each kernel allocation and release, and counters of the bytes outstanding. These
 * are not ftrace events, because Perfetto would neither draw those nor name their call sites.
 */
#include <stdlib.h>

#include "model/allocations.h"
#include "writer/group.h"

#define OBJECT_CACHE_BITS 10
#define SITE_CACHE_BITS 10

/*
 * The encoded annotation "object" for one address. The kernel hands out what was freed last, so a
 * small cache of these saves most of the hashing in opaque_id().
 */
struct cached_object {
	uint64_t address;
	WIRE_SNIPPET(16) annotation;
	uint8_t unused[8]; /* With a size that is a power of two, an index is scaled by a shift. */
};

/* The encoded name, call site and size of an event. Most sites always ask for the same size. */
struct cached_site {
	uint64_t site;
	uint32_t bytes;
	uint32_t generation; /* of the site's interned name; 0 if the entry is unused */
	enum rs_type type;
	uint8_t size_before_bytes; /* a callstack goes there */
	WIRE_SNIPPET(32) fields;
	uint8_t unused[11];
};

struct alloc {
	struct allocations allocations;
	struct counter outstanding[POOLS];
	bool sees_release[RS_TYPES]; /* the event that undoes this kind of allocation is recorded */
	struct cached_object objects[1 << OBJECT_CACHE_BITS];
	struct cached_site sites[1 << SITE_CACHE_BITS];
};

struct alloc_cpu {
	uint64_t track; /* for allocations that belong to no thread */
};

static const enum str_id names[RS_TYPES] = {
	[RS_KMALLOC] = STR_KMALLOC,	    [RS_KFREE] = STR_KFREE,
	[RS_CACHE_ALLOC] = STR_CACHE_ALLOC, [RS_CACHE_FREE] = STR_CACHE_FREE,
	[RS_PAGE_ALLOC] = STR_PAGE_ALLOC,   [RS_PAGE_FREE] = STR_PAGE_FREE,
	[RS_VMALLOC] = STR_VMALLOC,	    [RS_VFREE] = STR_VFREE,
};

/* What an interrupt allocates is not the doing of the thread that it interrupted. */
static HOT uint64_t find_track(struct writer *writer, struct cpu *cpu, const struct event *event,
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

static inline struct cached_object *object_slot(struct alloc *alloc, uint64_t address)
{
	return &alloc->objects[address * HASH_MULTIPLIER >> (64 - OBJECT_CACHE_BITS)];
}

static HOT NOINLINE void cache_object(const struct writer *writer, struct cached_object *cached,
				      uint64_t address)
{
	struct te_builder builder = { .next = cached->annotation.bytes };

	te_int(&builder, STR_OBJECT, (int64_t)opaque_id(&writer->opaque_key, address));
	wire_snippet_end(&cached->annotation, builder.next);
	cached->address = address;
}

static HOT NOINLINE void cache_site(struct writer *writer, struct cached_site *cached,
				    const struct event *event, uint64_t site, uint32_t bytes)
{
	struct te_builder builder = { .next = cached->fields.bytes };

	te_name(&builder, names[event->type]);
	if (site)
		te_interned(&builder, STR_CALL_SITE,
			    tracks_intern_function(&writer->tracks, event->time,
						   functions_caller(&writer->functions, site)));
	cached->size_before_bytes = (uint8_t)(builder.next - cached->fields.bytes);
	if (bytes)
		te_int(&builder, STR_BYTES, bytes);
	wire_snippet_end(&cached->fields, builder.next);
	cached->site = site;
	cached->bytes = bytes;
	cached->type = event->type;
	cached->generation = writer->tracks.generation;
}

/* Puts the interned @callstack between the site and the size, which end at @to. Returns the end. */
static NOINLINE uint8_t *insert_callstack(uint8_t *to, const struct cached_site *site,
					  uint32_t callstack)
{
	struct te_builder builder = { .next = to - site->fields.size + site->size_before_bytes };

	te_interned(&builder, STR_STACK, callstack);
	te_callstack(&builder, callstack, site->bytes);
	if (site->bytes)
		te_int(&builder, STR_BYTES, site->bytes);
	return builder.next;
}

/* Writes an allocation or a release. @callstack is an interned id, or 0. */
static ALWAYS_INLINE void write_instant(struct writer *writer, struct cpu *cpu,
					const struct event *event, const struct rs_alloc *fields,
					uint32_t callstack)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);
	const uint64_t hash = (fields->site + fields->bytes + event->type) * HASH_MULTIPLIER;
	struct cached_site *site = &alloc->sites[hash >> (64 - SITE_CACHE_BITS)];
	struct cached_object *object;
	struct te_builder builder;
	uint64_t track;

	if (unlikely(site->site != fields->site || site->bytes != fields->bytes ||
		     site->type != event->type || site->generation != writer->tracks.generation))
		cache_site(writer, site, event, fields->site, fields->bytes);
	object = object_slot(alloc, fields->object);
	if (unlikely(object->address != fields->object))
		cache_object(writer, object, fields->object);
	track = tasks_get(&writer->tasks, event->tid)->track;
	if (unlikely(!track || fields->irq_context))
		track = find_track(writer, cpu, event, fields->irq_context);

	builder = te_open_inline(&writer->output, SEQUENCE_RECORDED, event->time, track, TE_INSTANT,
				 STR_NONE);
	te_snippet(&builder, &site->fields);
	if (unlikely(callstack))
		builder.next = insert_callstack(builder.next, site, callstack);
	te_snippet(&builder, &object->annotation);
	te_close_inline(&builder);
}

static COLD void add_counter(struct writer *writer, enum pool pool, uint64_t time)
{
	static const char *const pools[POOLS] = {
		[POOL_SLAB] = "slab", [POOL_PAGES] = "pages", [POOL_VMALLOC] = "vmalloc"
	};
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	alloc->outstanding[pool] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
					       memory_track(writer, time), UNIT_BYTES,
					       "Outstanding %s", pools[pool]);
}

static ALWAYS_INLINE void show_outstanding(struct writer *writer, enum pool pool, uint64_t time)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	if (!counter_is_pending_at(&alloc->outstanding[pool], time) &&
	    !alloc->outstanding[pool].track)
		add_counter(writer, pool, time);
	counter_sample(&writer->tracks, &alloc->outstanding[pool], time,
		       (int64_t)alloc->allocations.outstanding[pool]);
}

static ALWAYS_INLINE void add_object(struct writer *writer, struct cpu *cpu,
				     const struct event *event, enum pool pool)
{
	const struct rs_alloc *fields = event->fields;
	struct alloc *alloc;

	write_instant(writer, cpu, event, fields,
		      callstack_take_id(writer, cpu, event, RS_STACK_ALLOC, fields->irq_context));
	alloc = group_state(writer, GROUP_ALLOC);
	/* The allocation would look like a leak if its release could go unseen. */
	if (!writer_can_pair(writer, RS_TIER_BULK) || !alloc->sees_release[event->type])
		return;
	if (!allocations_add(&alloc->allocations, pool, fields->object, fields->bytes))
		writer->totals.untracked_allocations++;
	show_outstanding(writer, pool, event->time);
}

/* The slab's events are the commonest, so they have handlers of their own, with a constant pool. */
static HOT void handle_slab_alloc(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	add_object(writer, cpu, event, POOL_SLAB);
}

static HOT void handle_alloc(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	add_object(writer, cpu, event, event->type == RS_VMALLOC ? POOL_VMALLOC : POOL_PAGES);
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

static ALWAYS_INLINE void remove_object(struct writer *writer, struct cpu *cpu,
					const struct event *event, enum pool pool)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);
	const struct rs_free *fields = event->fields;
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

static HOT void handle_slab_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	remove_object(writer, cpu, event, POOL_SLAB);
}

static HOT void handle_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	remove_object(writer, cpu, event, event->type == RS_VFREE ? POOL_VMALLOC : POOL_PAGES);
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
	alloc->sees_release[RS_KMALLOC] = writer_has(writer, RS_KFREE);
	alloc->sees_release[RS_CACHE_ALLOC] = writer_has(writer, RS_CACHE_FREE);
	alloc->sees_release[RS_PAGE_ALLOC] = writer_has(writer, RS_PAGE_FREE);
	alloc->sees_release[RS_VMALLOC] = writer_has(writer, RS_VFREE);
	/* An unused entry looks like one for the address 0. */
	cache_object(writer, object_slot(alloc, 0), 0);
}

static void alloc_destroy(struct writer *writer)
{
	struct alloc *alloc = group_state(writer, GROUP_ALLOC);

	allocations_destroy(&alloc->allocations);
}

static const struct event_handler handlers[] = {
	{ RS_KMALLOC, handle_slab_alloc },
	{ RS_KFREE, handle_slab_free },
	{ RS_CACHE_ALLOC, handle_slab_alloc },
	{ RS_CACHE_FREE, handle_slab_free },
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
