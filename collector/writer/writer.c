// SPDX-License-Identifier: MIT
/* The life of a writer, and the dispatch of each event to its handler. */
#include "writer/writer.h"

#include <assert.h>
#include <stdlib.h>

#include "writer/flush.h"
#include "writer/gaps.h"
#include "writer/hooks.h"
#include "writer/identity.h"
#include "writer/imported.h"

/* Deflate makes a typical trace about this many times smaller. */
#define USUAL_COMPRESSION 4

static void ignore_event(struct writer *writer, struct cpu *cpu, const struct event *event)
{
}

static void add_handlers(struct writer *writer, const struct event_handler *handler)
{
	for (; handler->handle; handler++) {
		assert(!writer->handlers[handler->type] && "an event has two handlers");
		writer->handlers[handler->type] = handler->handle;
	}
}

/* Flattens all the lists into one array, so that an event costs one indirect call. */
static void init_handlers(struct writer *writer)
{
	/* These two only frame the other records in a ring. */
	writer->handlers[RS_BLOCK_END] = ignore_event;
	writer->handlers[RS_CONTEXT] = ignore_event;

	add_handlers(writer, identity_handlers);
	add_handlers(writer, gap_handlers);
	add_handlers(writer, callstack_handlers);
	for (enum group_id id = 0; id < GROUP_COUNT; id++)
		add_handlers(writer, writer_groups[id]->handlers);
	for (enum rs_type type = 0; type < RS_TYPES; type++)
		assert(writer->handlers[type] && "an event has no handler in writer/groups/");
}

static struct cpu *new_cpu(uint32_t number)
{
	struct cpu *cpu = xcalloc(1, sizeof(*cpu) + writer_groups[BUSIEST_GROUP]->cpu_state_size);

	cpu->number = number;
	cpu->unrecorded_below = RS_TIERS;
	return cpu;
}

struct writer *writer_new(int fd, const struct trace_info *info)
{
	struct writer *writer = xcalloc(1,
					sizeof(*writer) + writer_groups[BUSIEST_GROUP]->state_size);

	writer->info = *info;
	writer->events_until_flush = EVENTS_PER_FLUSH;
	writer->cpus = xcalloc(info->cpu_limit, sizeof(struct cpu *));
	for (uint32_t cpu = 0; cpu < info->cpu_limit; cpu++)
		writer->cpus[cpu] = new_cpu(cpu);
	writer->opaque_key = opaque_key_random();
	functions_init(&writer->functions, info->name_function, info->context);
	resolver_init(&writer->resolver, info->binaries, &writer->functions);
	init_handlers(writer);
	groups_init(writer);

	output_init(&writer->output, fd);
	write_header(&writer->output, info);
	tracks_init(&writer->tracks, &writer->output, info->start_time, info->frequency);
	return writer;
}

static void free_cpu(struct cpu *cpu)
{
	callstacks_drop_cpu(cpu);
	free(cpu->user_stack);
	free(cpu->imported_user);
	free(cpu->imported_kernel);
	free(cpu->slices);
	free(cpu->bundle);
	free(cpu);
}

void writer_free(struct writer *writer)
{
	identity_destroy(writer);
	groups_destroy(writer);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		free_cpu(writer->cpus[cpu]);
	free((void *)writer->cpus);
	resolver_destroy(&writer->resolver);
	functions_destroy(&writer->functions);
	tracks_destroy(&writer->tracks);
	output_destroy(&writer->output);
	free(writer);
}

HOT void writer_add_all(struct writer *writer, const struct event *events, size_t count)
{
	struct cpu *const *const cpus = writer->cpus;

	flush_count_events(writer, events[0].time, count);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		writer->handlers[events[i].type](writer, cpus[events[i].cpu], &events[i]);
}

void writer_add(struct writer *writer, const struct event *event)
{
	writer_add_all(writer, event, 1);
}

void writer_set_truncated(struct writer *writer)
{
	writer->is_truncated = true;
}

void writer_add_missed(struct writer *writer, uint64_t count)
{
	writer->totals.missed_returns += count;
}

void writer_flush(struct writer *writer, uint64_t time)
{
	identity_flush(writer, time);
	flush_pending(writer, time);
	/* A recording in which nothing happens writes nothing. */
	if (writer->output.written != writer->size_at_flush ||
	    writer->output.next != writer->output.buffer)
		write_flush_time(&writer->output, time);
	output_flush(&writer->output);
	writer->size_at_flush = writer->output.written;
}

void writer_finish(struct writer *writer, uint64_t time, const struct rs_cpu_count *cpus,
		   size_t cpu_count)
{
	const struct trailer trailer = {
		.time = time,
		.cpus = cpus,
		.cpu_count = cpu_count,
		.skipped_markers = writer->totals.malformed_markers + writer->totals.excess_markers,
		.missed_returns = writer->totals.missed_returns,
		.is_whole = !writer->is_truncated,
	};

	imported_finish(writer, time);
	identity_flush(writer, time);
	flush_groups(writer, time);
	write_trailer(&writer->output, writer->info.start_time, &trailer);
}

struct writer_totals writer_totals(const struct writer *writer)
{
	struct writer_totals totals = writer->totals;

	totals.bytes = writer->output.written;
	totals.error = writer->output.error;
	return totals;
}

struct writer_totals writer_totals_add(struct writer_totals a, struct writer_totals b)
{
	a.bytes += b.bytes;
	if (!a.error)
		a.error = b.error;
	a.untracked_allocations += b.untracked_allocations;
	a.malformed_markers += b.malformed_markers;
	a.excess_markers += b.excess_markers;
	a.missed_returns += b.missed_returns;
	a.excess_counter_values += b.excess_counter_values;
	a.lost_messages += b.lost_messages;
	return a;
}

uint64_t writer_size(const struct writer *writer)
{
	size_t unwritten = (size_t)(writer->output.next - writer->output.buffer);

	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu]->bundle)
			unwritten += bundle_size(writer->cpus[cpu]->bundle);
	if (writer->info.compress)
		unwritten /= USUAL_COMPRESSION;
	return writer->output.written + unwritten;
}
