// SPDX-License-Identifier: MIT
/* Measures interrupts, softirqs and block requests. */
#include <stdlib.h>

#include "model/softirqs.h"
#include "record/monitor_parts.h"

static void enter_handler(struct monitored_cpu *cpu, const struct event *event)
{
	if (!cpu->irq_depth)
		cpu->irq_since = event->time;
	cpu->irq_depth++;
}

static void leave_handler(struct trigger_monitor *monitor, struct monitored_cpu *cpu,
			  const struct event *event)
{
	if (!cpu->irq_depth)
		return;
	cpu->irq_depth--;
	if (!cpu->irq_depth && monitor_watches(monitor, TRIGGER_IRQ))
		monitor_check(monitor, event,
			      &(struct finding){ .kind = TRIGGER_IRQ,
						 .since = cpu->irq_since,
						 .task = tasks_get(&monitor->tasks, event->tid) });
}

static void enter_softirq(struct monitored_cpu *cpu, const struct event *event, uint32_t vector)
{
	cpu->softirq = vector;
	cpu->softirq_since = event->time;
}

static void leave_softirq(struct trigger_monitor *monitor, struct monitored_cpu *cpu,
			  const struct event *event)
{
	if (monitor_watches(monitor, TRIGGER_SOFTIRQ))
		monitor_check(monitor, event,
			      &(struct finding){ .kind = TRIGGER_SOFTIRQ,
						 .since = cpu->softirq_since,
						 .task = tasks_get(&monitor->tasks, event->tid),
						 .name = softirq_name(cpu->softirq) });
	cpu->softirq_since = 0;
}

/* On PREEMPT_RT a softirq can be preempted. Each stretch on the CPU then counts by itself. */
static void switch_softirq(struct trigger_monitor *monitor, struct monitored_cpu *cpu,
			   const struct event *event)
{
	const struct rs_softirq_switch *fields = event->fields;
	struct monitored_task *next = monitored(tasks_get(&monitor->tasks, fields->next_tid));

	if (cpu->softirq_since) {
		monitored(tasks_get(&monitor->tasks, event->tid))->paused_softirq = cpu->softirq +
										    1;
		leave_softirq(monitor, cpu, event);
	}
	if (next->paused_softirq)
		enter_softirq(cpu, event, next->paused_softirq - 1);
	next->paused_softirq = 0;
}

static bool check_request(struct trigger_monitor *monitor, const struct event *at, uint64_t since)
{
	return monitor_check(monitor, at,
			     &(struct finding){ .kind = TRIGGER_BLOCK, .since = since });
}

/* Times a block request from its first issue, and a bio from its submission. */
static void begin_request(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_request *request = event->fields;
	uint64_t *since;

	/* A passed-through command can end with no completion event, so it is not timed. */
	if (request->op == RS_OP_OTHER || !monitor_watches(monitor, TRIGGER_BLOCK))
		return;
	since = map_get(&monitor->requests, MAX(request->id, 1), sizeof(*since));
	if (!*since || event->type == RS_BIO_QUEUE)
		*since = event->time;
}

/* Takes a completion, which may be of a part only; or the end of what we can see of a bio. */
static void end_request(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_request *request = event->fields;
	const struct rs_completion *completion = event->fields; /* starts with the request */
	const uint64_t key = MAX(request->id, 1);
	uint64_t *since = map_find(&monitor->requests, key)->pointer;

	if (!since || (event->type == RS_BLOCK_COMPLETE && completion->bytes < request->bytes))
		return;
	if (event->type != RS_BIO_REMAP)
		check_request(monitor, event, *since);
	free(since);
	map_remove(&monitor->requests, key);
}

void monitor_take_device_event(struct trigger_monitor *monitor, const struct event *event)
{
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];
	const struct rs_irq *softirq = event->fields;

	switch (event->type) {
	case RS_IRQ_ENTRY:
	case RS_TIMER_ENTRY:
	case RS_IPI_ENTRY:
		enter_handler(cpu, event);
		break;
	case RS_IRQ_EXIT:
	case RS_TIMER_EXIT:
	case RS_IPI_EXIT:
		leave_handler(monitor, cpu, event);
		break;
	case RS_SOFTIRQ_ENTRY:
		enter_softirq(cpu, event, softirq->number);
		break;
	case RS_SOFTIRQ_EXIT:
		leave_softirq(monitor, cpu, event);
		break;
	case RS_SOFTIRQ_SWITCH:
		switch_softirq(monitor, cpu, event);
		break;
	case RS_BLOCK_ISSUE:
	case RS_BIO_QUEUE:
		begin_request(monitor, event);
		break;
	case RS_BLOCK_COMPLETE:
	case RS_BIO_COMPLETE:
	case RS_BIO_REMAP:
		end_request(monitor, event);
		break;
	default:
		break;
	}
}

void monitor_forget_devices(struct trigger_monitor *monitor, unsigned int limit)
{
	if (limit <= RS_TIER_DEVICE)
		return;
	map_destroy_and_free(&monitor->requests);
	map_init(&monitor->requests);
	for (uint32_t cpu = 0; cpu < monitor->cpu_limit; cpu++) {
		monitor->cpus[cpu].irq_depth = 0;
		monitor->cpus[cpu].softirq_since = 0;
	}
	map_for_each(&monitor->tasks.by_tid, entry)
		monitored(entry->pointer)->paused_softirq = 0;
}

void monitor_catch_up_devices(struct trigger_monitor *monitor, const struct event *now)
{
	map_for_each(&monitor->requests, entry) {
		uint64_t *since = entry->pointer;

		if (monitor_is_stuck(*since, now) && check_request(monitor, now, *since))
			*since = 0;
	}
}
