// SPDX-License-Identifier: MIT
/*
 * Allocations are instants, not ftrace events: Perfetto would neither draw
 * those nor name their call sites.
 */
#include "writer/groups.h"

static const struct {
	enum str_id name;
	enum pool pool;
	enum rs_type release;
} kinds[RS_TYPES] = {
	[RS_KMALLOC] = { STR_KMALLOC, POOL_SLAB, RS_KFREE },
	[RS_KFREE] = { STR_KFREE, POOL_SLAB, RS_KFREE },
	[RS_CACHE_ALLOC] = { STR_CACHE_ALLOC, POOL_SLAB, RS_CACHE_FREE },
	[RS_CACHE_FREE] = { STR_CACHE_FREE, POOL_SLAB, RS_CACHE_FREE },
	[RS_PAGE_ALLOC] = { STR_PAGE_ALLOC, POOL_PAGES, RS_PAGE_FREE },
	[RS_PAGE_FREE] = { STR_PAGE_FREE, POOL_PAGES, RS_PAGE_FREE },
};

/* What an interrupt allocates is not the doing of the thread that it interrupted. */
static uint64_t find_track(struct writer *writer, struct cpu *cpu, const struct event *event,
			   bool is_in_interrupt)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);

	if (task->tgid && !is_in_interrupt)
		return tracks_of_thread(&writer->tracks, event->time, task);
	if (!cpu->alloc_track)
		cpu->alloc_track = tracks_add(&writer->tracks, event->time,
					      memory_group(writer, event->time),
					      "Interrupt allocations Cpu %u", cpu->number);
	return cpu->alloc_track;
}

static NOINLINE void encode_object(const struct writer *writer, struct object_note *note,
				   uint64_t object)
{
	struct te_builder builder = { .next = note->bytes };

	te_int(&builder, STR_OBJECT, (int64_t)allocations_opaque_id(&writer->allocations, object));
	note->object = object;
	note->size = (uint8_t)(builder.next - note->bytes);
}

static ALWAYS_INLINE void mark_object(struct te_builder *builder, struct writer *writer,
				      uint64_t object)
{
	struct object_note *note =
		&writer->object_notes[object * HASH_MULTIPLIER >> (64 - OBJECT_NOTE_BITS)];

	if (note->object != object || !note->size)
		encode_object(writer, note, object);
	memcpy(builder->next, note->bytes, sizeof(note->bytes));
	builder->next += note->size;
}

static ALWAYS_INLINE void write_instant(struct writer *writer, struct cpu *cpu,
					const struct event *event, const struct rs_alloc *what,
					uint32_t stack)
{
	const uint32_t site =
		what->site ?
			tracks_intern_function(&writer->tracks, event->time,
					       functions_caller(&writer->functions, what->site)) :
			0;
	uint64_t track = tasks_get(&writer->tasks, event->tid)->track;
	struct te_builder builder;

	if (unlikely(!track || what->irq_context))
		track = find_track(writer, cpu, event, what->irq_context);
	builder = te_open(&writer->output, SEQUENCE_RECORDED, event->time, track, TE_INSTANT,
			  kinds[event->type].name);
	if (site)
		te_interned(&builder, STR_CALL_SITE, site);
	if (stack)
		te_interned(&builder, STR_STACK, stack);
	if (what->bytes)
		te_int(&builder, STR_BYTES, what->bytes);
	mark_object(&builder, writer, what->object);
	te_close(&builder);
}

static COLD void add_counter(struct writer *writer, enum pool pool, uint64_t time)
{
	static const char *const names[POOLS] = { [POOL_SLAB] = "slab", [POOL_PAGES] = "pages" };

	writer->outstanding[pool] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
						memory_group(writer, time), UNIT_BYTES,
						"Outstanding %s", names[pool]);
}

static ALWAYS_INLINE void show_outstanding(struct writer *writer, enum pool pool, uint64_t time)
{
	if (!writer->outstanding[pool].track)
		add_counter(writer, pool, time);
	counter_sample(&writer->tracks, &writer->outstanding[pool], time,
		       (int64_t)writer->allocations.outstanding[pool]);
}

void write_alloc(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_alloc *fields = event->fields;
	const enum pool pool = kinds[event->type].pool;

	write_instant(writer, cpu, event, fields,
		      stack_of(writer, cpu, event, RS_STACK_ALLOC, fields->irq_context));
	/* It would look like a leak if its release could go unseen. */
	if (writer->gaps[RS_TIER_BULK] || !writer_has(writer, kinds[event->type].release))
		return;
	allocations_add(&writer->allocations, pool, fields->object, fields->bytes);
	show_outstanding(writer, pool, event->time);
}

void write_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_free *fields = event->fields;
	const enum pool pool = kinds[event->type].pool;
	const struct rs_alloc freed = {
		.object = fields->object,
		.site = fields->site,
		.bytes = allocations_remove(&writer->allocations, pool, fields->object),
		.irq_context = fields->irq_context & ~RS_BY_BYSTANDER,
	};

	if (freed.bytes || !(fields->irq_context & RS_BY_BYSTANDER))
		write_instant(writer, cpu, event, &freed, 0);
	if (freed.bytes)
		show_outstanding(writer, pool, event->time);
}

void alloc_interrupt(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;

	/* At the stop, what is outstanding is the answer: leave it standing. */
	if (fields->status == RS_CPU_STOPPED)
		return;
	allocations_forget(&writer->allocations);
	for (enum pool pool = 0; pool < POOLS; pool++)
		if (writer->outstanding[pool].track)
			show_outstanding(writer, pool, event->time);
}

void alloc_flush(struct writer *writer)
{
	for (enum pool pool = 0; pool < POOLS; pool++)
		counter_flush(&writer->tracks, &writer->outstanding[pool]);
}
