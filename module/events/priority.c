// SPDX-License-Identifier: GPL-2.0-only
/* Why a task may or may not run: priorities that are inherited or changed, and quotas. */
#include "../compat/scheduler.h"
#include "../memory.h"
#include "../probes.h"

/* The task that runs on a CPU, and its priority as the reader has it. */
struct rs_running {
	pid_t tid;
	int prio;
};

/* The tracepoint comes before the change. */
static void probe_inheritance(void *capture, struct task_struct *task, struct task_struct *donor)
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
	rs_record_about(capture, RS_INHERITANCE, &fields, task);
}

/* sched_setscheduler() has no tracepoint, so a change is noticed at the next timer or switch. */
static void check_priority(struct rs_capture *capture)
{
	struct rs_running *known = this_cpu_ptr(capture->running);
	const struct rs_priority fields = { .prio = current->prio, .policy = current->policy };

	if (known->tid == current->pid && known->prio != fields.prio)
		rs_record(capture, RS_PRIORITY, &fields);
	*known = (struct rs_running){ current->pid, fields.prio };
}

static void probe_timer_exit(void *capture, struct hrtimer *timer)
{
	if (hardirq_count())
		check_priority(capture);
}

static void check_quota(struct rs_capture *capture, const struct task_struct *task)
{
	if (unlikely(rs_is_over_quota(task)))
		rs_record(capture, RS_THROTTLED, &(struct rs_throttled){ .tid = task->pid });
}

static void probe_wakeup(void *capture, struct task_struct *task)
{
	/* A task that wakes itself takes no lock. */
	if (task != current)
		check_quota(capture, task);
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct rs_capture *capture = data;

	check_priority(capture);
	if (preempt || prev_state == TASK_RUNNING)
		check_quota(capture, prev);
	*this_cpu_ptr(capture->running) = (struct rs_running){ next->pid, next->prio };
}

#include "../compat/sched.h"

static int prepare(struct rs_capture *capture)
{
	unsigned int cpu;

	capture->running = rs_pool_alloc_percpu(&capture->pool, struct rs_running);
	if (!capture->running)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(capture->running, cpu)->tid = -1;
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
