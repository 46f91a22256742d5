/* SPDX-License-Identifier: MIT */
/* The writer's state, and the file that maps each group of events to Perfetto. */
#ifndef WRITER_GROUPS_H
#define WRITER_GROUPS_H

#include "model/allocations.h"
#include "model/requests.h"
#include "model/tasks.h"
#include "perfetto/bundle.h"
#include "writer/threads.h"
#include "writer/writer.h"
#include "symbols/resolver.h"

#define MAX_IRQ_DEPTH 8
#define OBJECT_NOTE_BITS 10
#define NO_IRQ_NUMBER UINT32_MAX

struct cpu {
	struct bundle *bundle; /* NULL until its first event */
	uint32_t number;

	/* gaps.c */
	struct rs_cpu_state state;
	uint8_t unrecorded_below; /* the tiers below this one are not being recorded */
	uint64_t gap_track;
	uint64_t offline_track;

	/* sched.c */
	struct task *running;
	uint64_t routine_until; /* before this, a switch or a waking is only a row in the bundle */
	bool has_switched;

	/* irq.c */
	uint32_t open_irqs[MAX_IRQ_DEPTH];
	uint32_t irq_depth;
	uint32_t softirq;
	bool in_softirq;

	/* kmem.c */
	bool has_sums;
	uint64_t sums[RS_SUMS];

	/* alloc.c */
	uint64_t alloc_track;

	/* power.c */
	bool has_frequency;
	struct counter idle_state;

	/* threads.c */
	struct slice_stack interrupt_stack;

	/* imported.c */
	struct named_slices *imported[2]; /* [1] is the kernel's */

	/* stacks.c */
	uint8_t *pieces;
	uint32_t pieces_size;
	uint64_t samples;
	struct raw_stack *stacks[2][RS_STACK_KINDS]; /* of no thread's; [1] in a hard interrupt */
};

/* The kernel hands out what was freed last, so an address's argument is worth keeping encoded. */
struct object_note {
	uint64_t object;
	uint8_t bytes[16];
	uint8_t size;
};

struct writer {
	struct tasks tasks;
	struct cpu *cpus;
	struct output output;
	struct tracks tracks;
	uint32_t until_tidy;
	struct trace_info info;
	/* By tier: on how many CPUs its events may be going unseen. */
	uint32_t gaps[RS_TIERS];
	uint64_t gap_group;
	uint32_t census_at_last_flush;
	uint64_t sleep_track;
	uint64_t trigger_track;
	bool is_asleep;
	bool is_cut;
	struct writer_totals totals;
	struct functions functions;

	uint32_t running;
	uint32_t runnable;
	uint64_t next_load_time;
	struct counter running_counter;
	struct counter runnable_counter;

	struct requests requests;

	uint64_t memory_group;
	uint64_t sums[RS_SUMS];
	struct counter sum_counters[RS_SUMS];
	struct counter level_counters[RS_LEVELS];

	struct allocations allocations;
	struct counter outstanding[POOLS];
	struct object_note object_notes[1 << OBJECT_NOTE_BITS];

	struct interned_id call_names[RS_MAX_CALLS];
	struct interned_id probe_names[RS_MAX_PROBES];
	struct map marker_users;

	struct resolver resolver;
	bool follows_waits;
	uint64_t imported_group;
};

/* Writes what is held back. However fast events come, a reader then finds few out of order. */
void writer_flush_pending(struct writer *writer, uint64_t time);

static inline void writer_count_events(struct writer *writer, uint64_t time, size_t count)
{
	if (unlikely(writer->until_tidy <= count))
		writer_flush_pending(writer, time);
	writer->until_tidy -= (uint32_t)count;
}

void writer_make_room(struct writer *writer, struct cpu *cpu) COLD;

/* Returns the CPU's bundle, with room for one row or message. */
static inline struct bundle *bundle_of(struct writer *writer, struct cpu *cpu)
{
	if (unlikely(!cpu->bundle || bundle_is_full(cpu->bundle)))
		writer_make_room(writer, cpu);
	return cpu->bundle;
}

static inline bool writer_has(const struct writer *writer, enum rs_type type)
{
	return rs_events_has(&writer->info.events, type);
}

/* Every event's function has this form. */
typedef void event_writer(struct writer *writer, struct cpu *cpu, const struct event *event);

/* A group's *_interrupt() ends all that it has open: what follows cannot be paired with it. */

event_writer write_cpu_state, write_sleep, write_trigger;

event_writer write_task_found, write_task_new, write_task_rename, write_task_exec, write_task_exit,
	write_task_free;
void identity_flush(struct writer *writer, uint64_t time);

event_writer write_switch, write_waking, write_migration;
void sched_interrupt(struct writer *writer, struct cpu *cpu, uint64_t time,
		     enum rs_cpu_status status);
void sched_resume(struct writer *writer, struct cpu *cpu, const struct event *event, int prio);
void sched_task_is_born(struct writer *writer, struct cpu *cpu, const struct event *event,
			struct task *task);
void sched_forget_task(struct writer *writer, uint64_t time, struct task *task);
void sched_flush(struct writer *writer, uint64_t time);
void sched_change_tid(struct writer *writer, struct cpu *cpu, const struct event *exec);

event_writer write_irq_entry, write_irq_exit, write_softirq_entry, write_softirq_exit,
	write_vector_entry, write_vector_exit, irq_interrupt;

event_writer write_disk_name, write_block_start, write_block_insert, write_block_merge,
	write_block_issue, write_block_requeue, write_block_complete, block_interrupt;
void block_flush(struct writer *writer, uint64_t time);
void block_destroy(struct writer *writer);

event_writer write_memory, write_rss, write_reclaim_begin, write_reclaim_end, write_oom_kill;
void kmem_flush(struct writer *writer);
uint64_t memory_group(struct writer *writer, uint64_t time);

event_writer write_alloc, write_free, alloc_interrupt;
void alloc_flush(struct writer *writer);

event_writer write_syscall_entry, write_syscall_names, write_syscall_exit;
void syscall_task_exits(struct writer *writer, uint64_t time, struct task *task);
void syscall_tid_changes(struct writer *writer, uint64_t time, struct task *former);

event_writer write_fault_begin, write_fault_end;
event_writer write_work_start, write_work_end;
event_writer write_signal_send, write_signal_take;
event_writer write_frequency, write_idle, write_suspend;
event_writer write_lock_begin, write_lock_end;

event_writer write_mapping, write_stack, write_stack_piece;
/* Hands over the stack that came before this event, for the caller to free; or NULL. */
struct raw_stack *callstack_take(struct writer *writer, struct cpu *cpu, const struct event *event,
				 enum rs_stack_kind kind, uint32_t irq_context);
/* Returns the interned value that names the event's stack, or 0. */
uint32_t stack_claim_text(struct writer *writer, struct cpu *cpu, const struct event *event,
			  enum rs_stack_kind kind, uint32_t irq_context);
void stacks_interrupt_task(struct task *task);
void stacks_interrupt_cpu(struct cpu *cpu);
void stacks_destroy(struct writer *writer);

static inline uint32_t stack_of(struct writer *writer, struct cpu *cpu, const struct event *event,
				enum rs_stack_kind kind, uint32_t irq_context)
{
	if (unlikely(writer->info.stack_kinds & 1u << kind))
		return stack_claim_text(writer, cpu, event, kind, irq_context);
	return 0;
}

event_writer waits_take_switch, waits_take_waking;
void wait_interrupt(struct writer *writer, uint64_t time, struct task *task);

event_writer write_call, write_return;

void imported_end_thread(struct writer *writer, uint64_t time, struct task *task);
void imported_finish(struct writer *writer, uint64_t time);

event_writer write_marker;
void marker_interrupt_thread(struct writer *writer, uint64_t time, struct task *task);
void marker_interrupt_task(struct writer *writer, uint64_t time, struct task *task);
void marker_interrupt_users(struct writer *writer, uint64_t time);
void marker_forget_process(struct task *task);
void marker_destroy(struct writer *writer);

#endif
