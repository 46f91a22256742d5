/* SPDX-License-Identifier: MIT */
/* The writer's state, and the file that maps each group of events to Perfetto. */
#ifndef PERFETTO_GROUPS_H
#define PERFETTO_GROUPS_H

#include "model/allocations.h"
#include "model/requests.h"
#include "model/tasks.h"
#include "perfetto/bundle.h"
#include "perfetto/tracks.h"
#include "perfetto/writer.h"

#define MAX_IRQ_DEPTH 8
#define NO_IRQ_NUMBER UINT32_MAX

struct cpu {
	struct bundle *bundle; /* NULL until its first event */
	uint32_t number;

	/* gaps.c */
	struct rs_cpu_state state;
	uint8_t blind; /* the tiers below this one are not being recorded */
	uint64_t gap_track;
	uint64_t offline_track;

	/* sched.c */
	uint32_t running;
	bool has_switched;

	/* irq.c */
	uint32_t open_irqs[MAX_IRQ_DEPTH];
	uint32_t irq_depth;
	bool in_softirq;
	uint32_t softirq;

	/* kmem.c */
	uint64_t sums[RS_SUMS];

	/* alloc.c */
	uint64_t alloc_track;
};

struct writer {
	struct tasks tasks;
	struct cpu *cpus;
	struct output output;
	struct tracks tracks;
	struct trace_info info;
	/* By tier: on how many CPUs its events may be going unseen. */
	uint32_t gaps[RS_TIERS];
	uint64_t gap_group;
	uint32_t census_at_last_flush;

	struct requests requests;

	uint64_t memory_group;
	uint64_t sums[RS_SUMS];
	struct counter sum_counters[RS_SUMS];
	struct counter level_counters[RS_LEVELS];

	struct allocations allocations;
	struct map call_sites;
	struct counter outstanding[POOLS];
};

void writer_make_room(struct writer *writer, struct cpu *cpu);

/* Returns the CPU's bundle, with room for one row or message. */
static inline struct bundle *bundle_of(struct writer *writer, struct cpu *cpu)
{
	if (unlikely(!cpu->bundle || bundle_is_full(cpu->bundle)))
		writer_make_room(writer, cpu);
	return cpu->bundle;
}

static inline bool writer_has(const struct writer *writer, enum rs_type type)
{
	return writer->info.events & RS_BIT(type);
}

/* Every event's function has this form. */
typedef void event_writer(struct writer *writer, struct cpu *cpu, const struct event *event);

/* A group's *_interrupt() ends all that it has open: what follows cannot be paired with it. */

event_writer write_cpu_state;

event_writer write_task_found, write_task_new, write_task_rename, write_task_exec, write_task_exit,
	write_task_free;
void identity_flush(struct writer *writer, uint64_t time);

event_writer write_switch, write_waking, write_migration, sched_interrupt, sched_resume;
void sched_change_tid(struct writer *writer, struct cpu *cpu, const struct event *exec);

event_writer write_irq_entry, write_irq_exit, write_softirq_entry, write_softirq_exit,
	write_vector_entry, write_vector_exit, irq_interrupt;

event_writer write_disk_name, write_block_start, write_block_insert, write_block_merge,
	write_block_issue, write_block_requeue, write_block_complete, block_interrupt;
void block_flush(struct writer *writer, uint64_t time);
void block_destroy(struct writer *writer);

event_writer write_memory, write_rss, write_reclaim_begin, write_reclaim_end, write_oom_kill,
	kmem_interrupt;
void kmem_flush(struct writer *writer);
uint64_t memory_group(struct writer *writer, uint64_t time);

event_writer write_alloc, write_free, alloc_interrupt;
void alloc_flush(struct writer *writer);

#endif
