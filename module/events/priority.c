// SPDX-License-Identifier: GPL-2.0-only
/* Why a task may or may not run: priorities that are inherited or changed, and quotas. */
#include "../compat/scheduler.h"
#include "../memory.h"
#include "../probes.h"

/* The task that runs on a CPU, and its priority as the reader has it. */
struct running {
	pid_t tid;
	int prio;
};

static struct running __percpu *all_running;

/* The tracepoint comes before the change. */
static void probe_inheritance(void *data, struct task_struct *task, struct task_struct *donor)
{
	struct rs_inheritance fields = {
		.tid = task->pid,
		.old_prio = task->prio,
		.new_prio = task->normal_prio,
	};

	if (donor) {
		fields.donor_tid = donor->pid;
		fields.new_prio = min(task->normal_prio, donor->prio);
	}
	rs_record(RS_INHERITANCE, &fields);
}

/* sched_setscheduler() has no tracepoint, so a change is noticed at the next timer or switch. */
static void check_priority(void)
{
	struct running *known = this_cpu_ptr(all_running);
	const struct rs_priority fields = { .prio = current->prio, .policy = current->policy };

	if (known->tid == current->pid && known->prio != fields.prio)
		rs_record(RS_PRIORITY, &fields);
	*known = (struct running){ current->pid, fields.prio };
}

static void probe_timer_exit(void *data, struct hrtimer *timer)
{
	if (hardirq_count())
		check_priority();
}

static void check_quota(const struct task_struct *task)
{
	if (unlikely(rs_is_over_quota(task)))
		rs_record(RS_THROTTLED, &(struct rs_throttled){ .tid = task->pid });
}

static void probe_wakeup(void *data, struct task_struct *task)
{
	/* A task that wakes itself takes no lock. */
	if (task != current)
		check_quota(task);
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	check_priority();
	if (preempt || prev_state == TASK_RUNNING)
		check_quota(prev);
	*this_cpu_ptr(all_running) = (struct running){ next->pid, next->prio };
}

#include "../compat/sched.h"

static int prepare(const struct rs_selection *selection)
{
	unsigned int cpu;

	if (!all_running)
		all_running = rs_memory_alloc_percpu(struct running);
	if (!all_running)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(all_running, cpu)->tid = -1;
	return 0;
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_INHERITANCE, sched_pi_setprio, probe_inheritance),
	RS_PROBE(RS_PRIORITY, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_PRIORITY),
	RS_PROBE(RS_PRIORITY, hrtimer_expire_exit, probe_timer_exit),
	RS_PROBE(RS_THROTTLED, sched_wakeup, probe_wakeup),
};

const struct rs_group rs_priority_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.prepare = prepare,
};
