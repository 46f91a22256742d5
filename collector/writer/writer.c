// SPDX-License-Identifier: MIT
/* The way from an event to its group. */
#include <stdlib.h>

#include "perfetto/trace_info.h"
#include "writer/groups.h"

#define EVENTS_PER_TIDY 65536

static void ignore(struct writer *writer, struct cpu *cpu, const struct event *event)
{
}

static event_writer *const event_writers[RS_TYPES] = {
	[RS_BLOCK_END] = ignore,
	[RS_CONTEXT] = ignore,
	[RS_CPU_STATE] = write_cpu_state,
	[RS_DISK_NAME] = write_disk_name,
	[RS_TASK_FOUND] = write_task_found,
	[RS_TASK_NEW] = write_task_new,
	[RS_TASK_RENAME] = write_task_rename,
	[RS_TASK_EXEC] = write_task_exec,
	[RS_TASK_EXIT] = write_task_exit,
	[RS_TASK_FREE] = write_task_free,
	[RS_SWITCH] = write_switch,
	[RS_WAKING] = write_waking,
	[RS_MIGRATION] = write_migration,
	[RS_IRQ_ENTRY] = write_irq_entry,
	[RS_IRQ_EXIT] = write_irq_exit,
	[RS_SOFTIRQ_ENTRY] = write_softirq_entry,
	[RS_SOFTIRQ_EXIT] = write_softirq_exit,
	[RS_TIMER_ENTRY] = write_vector_entry,
	[RS_TIMER_EXIT] = write_vector_exit,
	[RS_IPI_ENTRY] = write_vector_entry,
	[RS_IPI_EXIT] = write_vector_exit,
	[RS_BLOCK_START] = write_block_start,
	[RS_BLOCK_INSERT] = write_block_insert,
	[RS_BLOCK_MERGE] = write_block_merge,
	[RS_BLOCK_ISSUE] = write_block_issue,
	[RS_BLOCK_REQUEUE] = write_block_requeue,
	[RS_BLOCK_COMPLETE] = write_block_complete,
	[RS_MEMORY] = write_memory,
	[RS_RSS] = write_rss,
	[RS_RECLAIM_BEGIN] = write_reclaim_begin,
	[RS_RECLAIM_END] = write_reclaim_end,
	[RS_OOM_KILL] = write_oom_kill,
	[RS_KMALLOC] = write_alloc,
	[RS_KFREE] = write_free,
	[RS_CACHE_ALLOC] = write_alloc,
	[RS_CACHE_FREE] = write_free,
	[RS_PAGE_ALLOC] = write_alloc,
	[RS_PAGE_FREE] = write_free,
	[RS_SYSCALL_NAMES] = write_syscall_names,
	[RS_SLEEP] = write_sleep,
	[RS_TRIGGER] = write_trigger,
	[RS_SYSCALL_ENTRY] = write_syscall_entry,
	[RS_SYSCALL_EXIT] = write_syscall_exit,
	[RS_FAULT_BEGIN] = write_fault_begin,
	[RS_FAULT_END] = write_fault_end,
	[RS_WORK_START] = write_work_start,
	[RS_WORK_END] = write_work_end,
	[RS_SIGNAL_SEND] = write_signal_send,
	[RS_SIGNAL_TAKE] = write_signal_take,
	[RS_FREQUENCY] = write_frequency,
	[RS_IDLE] = write_idle,
	[RS_SUSPEND] = write_suspend,
	[RS_LOCK_BEGIN] = write_lock_begin,
	[RS_LOCK_END] = write_lock_end,
	[RS_MARKER] = write_marker,
	[RS_MAPPING] = write_mapping,
	[RS_STACK] = write_stack,
	[RS_STACK_PIECE] = write_stack_piece,
	[RS_CALL] = write_call,
	[RS_RETURN] = write_return,
};

void writer_add_all(struct writer *writer, const struct event *events, size_t count)
{
	struct cpu *const cpus = writer->cpus;

	writer_count_events(writer, events[0].time, count);
	for (const struct event *event = events; event < events + count; event++)
		event_writers[event->type](writer, &cpus[event->cpu], event);
}

void writer_add(struct writer *writer, const struct event *event)
{
	writer_add_all(writer, event, 1);
}

void writer_set_truncated(struct writer *writer)
{
	writer->is_cut = true;
}

void writer_add_missed(struct writer *writer, uint64_t count)
{
	writer->totals.missed_returns += count;
}

struct writer *writer_new(int fd, const struct trace_info *info)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->info = *info;
	tasks_init(&writer->tasks, 0);
	writer->until_tidy = EVENTS_PER_TIDY;
	writer->cpus = xcalloc(info->cpu_limit, sizeof(*writer->cpus));
	for (uint32_t cpu = 0; cpu < info->cpu_limit; cpu++)
		writer->cpus[cpu] = (struct cpu){ .number = cpu,
						  .unrecorded_below = RS_TIERS,
						  .running = writer->tasks.idle };
	writer->tasks.idle->is_running = true;
	requests_init(&writer->requests);
	allocations_init(&writer->allocations);
	functions_init(&writer->functions, info->name_function, info->context);
	map_init(&writer->marker_users);
	resolver_init(&writer->resolver, info->binaries, &writer->functions);
	writer->follows_waits = info->stack_kinds & (1u << RS_STACK_OFFCPU | 1u << RS_STACK_WAKER);

	output_init(&writer->output, fd);
	write_header(&writer->output, info);
	tracks_init(&writer->tracks, &writer->output, info->start_time, info->frequency);
	return writer;
}

void writer_free(struct writer *writer)
{
	stacks_destroy(writer);
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		free(writer->cpus[cpu].bundle);
	free(writer->cpus);
	block_destroy(writer);
	marker_destroy(writer);
	tasks_destroy(&writer->tasks);
	requests_destroy(&writer->requests);
	allocations_destroy(&writer->allocations);
	functions_destroy(&writer->functions);
	tracks_destroy(&writer->tracks);
	output_destroy(&writer->output);
	free(writer);
}

/* All together, so that the packets stay nearly in time order. */
static void write_bundles(struct writer *writer)
{
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu].bundle)
			bundle_write(writer->cpus[cpu].bundle, &writer->output);
}

void writer_make_room(struct writer *writer, struct cpu *cpu)
{
	if (cpu->bundle)
		write_bundles(writer);
	else
		cpu->bundle = bundle_new(cpu->number);
}

static void write_held_back(struct writer *writer, uint64_t time)
{
	sched_flush(writer, time);
	block_flush(writer, time);
	kmem_flush(writer);
	alloc_flush(writer);
	write_bundles(writer);
}

void writer_flush_pending(struct writer *writer, uint64_t time)
{
	writer->until_tidy = EVENTS_PER_TIDY;
	write_held_back(writer, time);
	if (tracks_limit_texts(&writer->tracks, time))
		resolver_forget(&writer->resolver);
}

void writer_flush(struct writer *writer, uint64_t time)
{
	identity_flush(writer, time);
	writer_flush_pending(writer, time);
	output_flush(&writer->output);
}

void writer_finish(struct writer *writer, uint64_t time, const struct rs_cpu_count *cpus,
		   size_t cpu_count)
{
	const struct trailer closing = {
		.time = time,
		.cpus = cpus,
		.cpu_count = cpu_count,
		.skipped_markers = writer->totals.malformed_markers + writer->totals.excess_markers,
		.missed_returns = writer->totals.missed_returns,
		.is_whole = !writer->is_cut,
	};

	imported_finish(writer, time);
	identity_flush(writer, time);
	write_held_back(writer, time);
	write_trailer(&writer->output, writer->info.start_time, &closing);
}

struct writer_totals writer_totals(const struct writer *writer)
{
	struct writer_totals totals = writer->totals;

	totals.bytes = writer->output.written;
	totals.error = writer->output.error;
	totals.untracked_allocations = writer->allocations.untracked;
	return totals;
}

struct writer_totals writer_totals_add(struct writer_totals a, struct writer_totals b)
{
	a.bytes += b.bytes;
	a.error = a.error ? a.error : b.error;
	a.untracked_allocations += b.untracked_allocations;
	a.malformed_markers += b.malformed_markers;
	a.excess_markers += b.excess_markers;
	a.missed_returns += b.missed_returns;
	return a;
}

uint64_t writer_size(const struct writer *writer)
{
	const size_t usual_compression = writer->info.compress ? 4 : 1;
	size_t held = (size_t)(writer->output.next - writer->output.buffer);

	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu].bundle)
			held += bundle_size(writer->cpus[cpu].bundle);
	return writer->output.written + held / usual_compression;
}
