// SPDX-License-Identifier: GPL-2.0-only
/* The group "sched": context switches, wakeups and migrations. */
#include "../filter.h"
#include "../probes.h"
#include "../stacks.h"

/*
 * Returns whether @task is watched, and its @state is a real wait. TASK_NOLOAD marks a
 * kernel thread that is merely idle.
 */
static bool is_waiting(struct rs_capture *capture, const struct task_struct *task,
		       unsigned int state)
{
	return state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) &&
	       !(state & TASK_NOLOAD) && rs_filter_has(capture, task);
}

/*
 * Returns whether another CPU is waking @task, which is leaving this one to sleep in @state. A
 * waker holds pi_lock from before its tracepoint until after it has changed the state.
 */
static __always_inline bool is_being_woken(struct task_struct *task, unsigned int state)
{
	if (!IS_ENABLED(CONFIG_SMP) || !state)
		return false;
	if (raw_spin_is_locked(&task->pi_lock))
		return true;
	/* Pairs with the waker's release of the lock. */
	smp_rmb();
	return rs_task_state(task) != state;
}

/* As in the trace event, 0 is running and each other state has a bit. */
static __always_inline u16 reported_state(const struct task_struct *task, unsigned int state)
{
	/* This is the commonest state, and it is its own bit. */
	if (likely(state == TASK_INTERRUPTIBLE))
		return TASK_INTERRUPTIBLE;
	return BIT(__task_state_index(state, task->exit_state)) >> 1;
}

static __always_inline void commit_switch(struct rs_slot *slot, bool preempt,
					  struct task_struct *prev, struct task_struct *next,
					  unsigned int prev_state)
{
	struct rs_switch *fields = slot->fields;
	u16 state;

	/* The reader takes @next for the current task from here on, with no RS_CONTEXT. */
	slot->ring->writer.tid = next->pid;
	fields->next_tid = slot->ring->writer.tid;
	fields->next_prio = next->prio;
	if (preempt) {
		state = RS_STATE_PREEMPTED;
	} else {
		state = reported_state(prev, prev_state);
		if (unlikely(is_being_woken(prev, prev_state)))
			state |= RS_STATE_IS_WAKING;
	}
	fields->prev_state = state | next->policy << RS_POLICY_SHIFT;
	slot->task = next;
	rs_commit(slot);
}

static noinline void record_switch(struct rs_capture *capture, bool preempt,
				   struct task_struct *prev, struct task_struct *next,
				   unsigned int prev_state)
{
	struct rs_slot slot;

	if (rs_stack_is_wanted(capture, RS_STACK_OFFCPU) && !preempt &&
	    is_waiting(capture, prev, prev_state))
		rs_stack_here(capture, RS_STACK_OFFCPU);
	if (__rs_reserve(capture, &slot, RS_SWITCH, 0, RS_IRQS_MASKED))
		commit_switch(&slot, preempt, prev, next, prev_state);
}

static void probe_switch(void *capture, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct rs_slot slot;

	if (rs_stack_is_wanted(capture, RS_STACK_OFFCPU))
		record_switch(capture, preempt, prev, next, prev_state);
	else if (rs_try_reserve(capture, &slot, RS_SWITCH, 0, RS_IRQS_MASKED))
		commit_switch(&slot, preempt, prev, next, prev_state);
	else
		record_switch(rs_slot_capture(&slot), preempt, prev, next, prev_state);
}

static __always_inline void commit_waking(struct rs_slot *slot, struct task_struct *task)
{
	struct rs_waking *fields = slot->fields;

	fields->tid = task->pid;
	fields->cpu = task_cpu(task);
	fields->prio_less_100 = task->prio - 100;
	fields->irq_context = rs_irq_context();
	slot->task = task;
	rs_commit(slot);
}

static noinline void record_waking(struct rs_capture *capture, struct task_struct *task)
{
	struct rs_slot slot;

	if (rs_stack_is_wanted(capture, RS_STACK_WAKER) &&
	    is_waiting(capture, task, rs_task_state(task)))
		rs_stack_here(capture, RS_STACK_WAKER);
	if (rs_reserve(capture, &slot, RS_WAKING))
		commit_waking(&slot, task);
}

static void probe_waking(void *capture, struct task_struct *task)
{
	struct rs_slot slot;

	if (rs_stack_is_wanted(capture, RS_STACK_WAKER))
		record_waking(capture, task);
	else if (rs_try_reserve(capture, &slot, RS_WAKING, 0, RS_IRQS_UNKNOWN))
		commit_waking(&slot, task);
	else
		record_waking(rs_slot_capture(&slot), task);
}

static void probe_migration(void *capture, struct task_struct *task, int to_cpu)
{
	const struct rs_migration fields = {
		.tid = task->pid,
		.from_cpu = task_cpu(task),
		.to_cpu = to_cpu,
		.prio = task->prio,
	};

	rs_record_about_inline(capture, RS_MIGRATION, &fields, task);
}

#include "../compat/sched.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_SWITCH, sched_switch, probe_switch),
	RS_PROBE(RS_WAKING, sched_waking, probe_waking),
	RS_PROBE(RS_MIGRATION, sched_migrate_task, probe_migration),
	RS_OLDER_SCHED_PROBES(RS_SWITCH),
};

const struct rs_group rs_sched_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
