// SPDX-License-Identifier: MIT
/* The memory of the system and of each process, direct reclaim, and OOM kills. */
#include "writer/group.h"

struct kmem {
	uint64_t sums[RS_SUMS]; /* over all CPUs, since this file began */
	struct counter sum_counters[RS_SUMS];
	struct counter level_counters[RS_LEVELS];
};

struct kmem_cpu {
	bool has_sums;
	uint64_t sums[RS_SUMS]; /* the running totals that it last reported */
};

/* This is used only in a process's first thread. */
struct kmem_task {
	uint32_t rss_kib[RS_RSS_KINDS]; /* as last written */
};

/* Gives a counter a value, and first describes its track as @name if it has none. */
static void sample_bytes(struct writer *writer, struct counter *counter, const char *name,
			 uint64_t time, uint64_t bytes)
{
	if (!counter->track)
		*counter = counter_add(&writer->tracks, SEQUENCE_RECORDED, time,
				       memory_track(writer, time), UNIT_BYTES, "%s", name);
	counter_sample(&writer->tracks, counter, time, (int64_t)bytes);
}

static void handle_memory(struct writer *writer, struct cpu *cpu, const struct event *event)
{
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
	const struct rs_memory *memory = event->fields;
	struct kmem *kmem = group_state(writer, GROUP_KMEM);
	struct kmem_cpu *last = cpu_state(cpu, GROUP_KMEM);

	for (enum rs_level level = 0; level < RS_LEVELS; level++)
		sample_bytes(writer, &kmem->level_counters[level], level_names[level], event->time,
			     memory->level[level] * 1024);

	/* What a CPU had counted before this file began is left out of the file's totals. */
	if (writer->info.is_continuation && !last->has_sums)
		memcpy(last->sums, memory->sum, sizeof(last->sums));
	last->has_sums = true;
	for (enum rs_sum sum = 0; sum < RS_SUMS; sum++) {
		kmem->sums[sum] += memory->sum[sum] - last->sums[sum];
		last->sums[sum] = memory->sum[sum];
		sample_bytes(writer, &kmem->sum_counters[sum], sum_names[sum], event->time,
			     kmem->sums[sum]);
	}
}

/* Writes only the kinds that have changed, so that a process without swap has no track for it. */
static void write_process_stats(struct writer *writer, uint64_t time, uint32_t pid,
				const uint32_t *old_kib, const uint32_t *kib)
{
	static const uint8_t fields[RS_RSS_KINDS] = {
		[RS_RSS_FILE] = PROCESS_STATS_PROCESS_RSS_FILE_KB,
		[RS_RSS_ANON] = PROCESS_STATS_PROCESS_RSS_ANON_KB,
		[RS_RSS_SHMEM] = PROCESS_STATS_PROCESS_RSS_SHMEM_KB,
		[RS_RSS_SWAP] = PROCESS_STATS_PROCESS_VM_SWAP_KB,
	};
	const uint64_t resident = (uint64_t)kib[RS_RSS_FILE] + kib[RS_RSS_ANON] + kib[RS_RSS_SHMEM];
	const struct list_packet packet =
		list_packet_begin(&writer->output, time, TRACE_PACKET_PROCESS_STATS,
				  PROCESS_STATS_PROCESSES, MAX_SMALL_ENTRY);
	uint8_t *to = packet.fields;

	to = wire_wide(to, PROCESS_STATS_PROCESS_PID, pid);
	to = wire_number(to, PROCESS_STATS_PROCESS_VM_RSS_KB, resident);
#pragma GCC unroll 4
	for (enum rs_rss_kind kind = 0; kind < RS_RSS_KINDS; kind++)
		if (kib[kind] != old_kib[kind])
			to = wire_number(to, fields[kind], kib[kind]);
	list_packet_end(&writer->output, &packet, to);
}

static void handle_rss(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_rss *rss = event->fields;
	struct task *process = tasks_owner_of(&writer->tasks, rss->mm);
	struct kmem_task *last;

	/* A task dump reports each process's memory, whether or not that was asked for. */
	if (!process || !writer_has(writer, RS_RSS))
		return;
	last = task_state(writer, process, GROUP_KMEM);
	if (memcmp(last->rss_kib, rss->kib, sizeof(last->rss_kib)) != 0) {
		write_process_stats(writer, event->time, process->tid, last->rss_kib, rss->kib);
		memcpy(last->rss_kib, rss->kib, sizeof(last->rss_kib));
	}
	if (rss->is_gone)
		tasks_set_mm(&writer->tasks, process, 0);
}

static void handle_reclaim_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_reclaim_begin *reclaim = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, false);
	struct te_builder builder = slice_stack_begin(writer, stack, event, 0, STR_RECLAIM);

	te_int(&builder, STR_ORDER, reclaim->order);
	te_int(&builder, STR_GFP_FLAGS, reclaim->gfp);
	te_close(&builder);
}

static void handle_reclaim_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_reclaim_end *reclaim = event->fields;
	struct slice_stack *stack = slice_stack_of_event(writer, cpu, event, false);
	const int index = slice_stack_find(stack, RS_RECLAIM_BEGIN, 0);
	struct te_builder builder;

	if (index < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time, index);
	te_int(&builder, STR_RECLAIMED, reclaim->pages);
	te_close(&builder);
}

static void handle_oom_kill(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_victim *victim = event->fields;
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_MARK_VICTIM);

	to = wire_number(to, MARK_VICTIM_PID, victim->tid);
	ftrace_end(cpu, to);
}

static void kmem_flush(struct writer *writer, uint64_t time)
{
	struct kmem *kmem = group_state(writer, GROUP_KMEM);

	for (enum rs_level level = 0; level < RS_LEVELS; level++)
		counter_flush(&writer->tracks, &kmem->level_counters[level]);
	for (enum rs_sum sum = 0; sum < RS_SUMS; sum++)
		counter_flush(&writer->tracks, &kmem->sum_counters[sum]);
}

static const struct event_handler handlers[] = {
	{ RS_MEMORY, handle_memory },
	{ RS_RSS, handle_rss },
	{ RS_RECLAIM_BEGIN, handle_reclaim_begin },
	{ RS_RECLAIM_END, handle_reclaim_end },
	{ RS_OOM_KILL, handle_oom_kill },
	{ 0 },
};

const struct writer_group kmem_group = {
	.handlers = handlers,
	.state_size = sizeof(struct kmem),
	.cpu_state_size = sizeof(struct kmem_cpu),
	.task_state_size = sizeof(struct kmem_task),
	.flush = kmem_flush,
};
