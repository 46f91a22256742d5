// SPDX-License-Identifier: MIT
#include "writer/groups.h"

uint64_t memory_group(struct writer *writer, uint64_t time)
{
	if (!writer->memory_group)
		writer->memory_group = tracks_add(&writer->tracks, time, 0, "Memory");
	return writer->memory_group;
}

static void sample(struct writer *writer, struct counter *counter, const char *name, uint64_t time,
		   uint64_t bytes)
{
	if (!counter->track)
		*counter = counter_add(&writer->tracks, SEQUENCE_RECORDED, time,
				       memory_group(writer, time), UNIT_BYTES, "%s", name);
	counter_sample(&writer->tracks, counter, time, (int64_t)bytes);
}

void write_memory(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_memory *fields = event->fields;
	static const char *const level_names[RS_LEVELS] = {
		[RS_LEVEL_FREE] = "Memory free",
		[RS_LEVEL_FILE] = "Memory in page cache",
		[RS_LEVEL_ANON] = "Memory in anonymous pages",
		[RS_LEVEL_SLAB] = "Memory in slab",
	};
	static const char *const sum_names[RS_SUMS] = {
		[RS_SUM_PAGES_ALLOCATED] = "Total pages allocated",
		[RS_SUM_PAGES_FREED] = "Total pages freed",
		[RS_SUM_SLAB_ALLOCATED] = "Total slab allocated",
	};

	for (enum rs_level level = 0; level < RS_LEVELS; level++)
		sample(writer, &writer->level_counters[level], level_names[level], event->time,
		       fields->level[level] << 10);
	if (writer->info.is_continuation && !cpu->has_sums)
		memcpy(cpu->sums, fields->sum, sizeof(cpu->sums));
	cpu->has_sums = true;
	for (enum rs_sum sum = 0; sum < RS_SUMS; sum++) {
		writer->sums[sum] += fields->sum[sum] - cpu->sums[sum];
		cpu->sums[sum] = fields->sum[sum];
		sample(writer, &writer->sum_counters[sum], sum_names[sum], event->time,
		       writer->sums[sum]);
	}
}

void kmem_flush(struct writer *writer)
{
	for (enum rs_level level = 0; level < RS_LEVELS; level++)
		counter_flush(&writer->tracks, &writer->level_counters[level]);
	for (enum rs_sum sum = 0; sum < RS_SUMS; sum++)
		counter_flush(&writer->tracks, &writer->sum_counters[sum]);
}

/* Only what has changed, so that a process without swap has no track for it. */
static void write_process_stats(struct writer *writer, uint64_t time, const struct task *process,
				const uint32_t *kib)
{
	static const uint8_t fields[RS_RSS_KINDS] = {
		[RS_RSS_FILE] = PROCESS_STATS_PROCESS_RSS_FILE_KB,
		[RS_RSS_ANON] = PROCESS_STATS_PROCESS_RSS_ANON_KB,
		[RS_RSS_SHMEM] = PROCESS_STATS_PROCESS_RSS_SHMEM_KB,
		[RS_RSS_SWAP] = PROCESS_STATS_PROCESS_VM_SWAP_KB
	};
	const struct list_packet entry =
		list_packet_begin(&writer->output, time, TRACE_PACKET_PROCESS_STATS,
				  PROCESS_STATS_PROCESSES, MAX_SMALL_ENTRY);
	uint8_t *to = wire_number(entry.fields, PROCESS_STATS_PROCESS_PID, process->tid);

	to = wire_number(to, PROCESS_STATS_PROCESS_VM_RSS_KB,
			 (uint64_t)kib[RS_RSS_FILE] + kib[RS_RSS_ANON] + kib[RS_RSS_SHMEM]);
	for (enum rs_rss_kind kind = 0; kind < RS_RSS_KINDS; kind++)
		if (kib[kind] != process->rss_kib[kind])
			to = wire_number(to, fields[kind], kib[kind]);
	list_packet_end(&writer->output, &entry, to);
}

void write_rss(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_rss *fields = event->fields;
	struct task *process = tasks_owner_of(&writer->tasks, fields->mm);

	/* The census reports memory whether or not it was asked for. */
	if (!process || !writer_has(writer, RS_RSS))
		return;
	if (memcmp(process->rss_kib, fields->kib, sizeof(process->rss_kib)) != 0) {
		write_process_stats(writer, event->time, process, fields->kib);
		memcpy(process->rss_kib, fields->kib, sizeof(process->rss_kib));
	}
	if (fields->is_gone)
		tasks_set_mm(&writer->tasks, process, 0);
}

void write_reclaim_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_reclaim_begin *fields = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, false);
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, STR_RECLAIM);

	te_int(&builder, STR_ORDER, fields->order);
	te_int(&builder, STR_GFP_FLAGS, fields->gfp);
	te_close(&builder);
}

void write_reclaim_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_reclaim_end *fields = event->fields;
	struct slice_stack *stack = slice_stack_in_use(writer, cpu, event, false);
	const int place = slice_stack_find(stack, RS_RECLAIM_BEGIN, 0);
	struct te_builder builder;

	if (place < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, place);
	te_int(&builder, STR_RECLAIMED, fields->pages);
	te_close(&builder);
}

void write_oom_kill(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_victim *fields = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_MARK_VICTIM);

	bundle_end_message(bundle, wire_number(to, MARK_VICTIM_PID, fields->tid));
}
