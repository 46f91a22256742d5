// SPDX-License-Identifier: MIT
/* Measures wakeups, interrupts and block requests as events go by, and tests the triggers. */
#include "record/trigger_monitor.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "model/markers.h"

/*
 * trigger_monitor_catch_up() leaves a wait alone until it has lasted this long. A shorter one
 * will probably end soon, and then fire with its true length.
 */
#define STUCK_AFTER_NS NS_PER_S

struct monitored_task {
	uint64_t woken_at; /* 0 unless it is waiting to run */
	bool is_running;
	bool was_woken_early; /* a waking has come since it began to run */
};

struct monitored_cpu {
	uint8_t dropped_below; /* as in its last RS_CPU_STATE */
	uint64_t irq_since; /* when the outermost handler began */
	uint32_t irq_depth;
};

static struct monitored_task *monitored(struct task *task)
{
	return task_private(task);
}

void trigger_monitor_init(struct trigger_monitor *monitor, const struct trigger *triggers,
			  size_t count, uint32_t cpu_limit, event_taker *fire, void *context)
{
	*monitor = (struct trigger_monitor){
		.triggers = triggers,
		.count = count,
		.fire = fire,
		.context = context,
		.cpus = xcalloc(cpu_limit, sizeof(*monitor->cpus)),
		.cpu_limit = cpu_limit,
	};
	tasks_init(&monitor->tasks, sizeof(struct monitored_task));
	map_init(&monitor->requests);
}

void trigger_monitor_destroy(struct trigger_monitor *monitor)
{
	tasks_destroy(&monitor->tasks);
	map_destroy_and_free(&monitor->requests);
	free(monitor->cpus);
}

static bool name_matches(const struct trigger *trigger, const char *name)
{
	if (!trigger->name)
		return true;
	/* The kernel keeps only the start of a thread's name, and the user may type all of it. */
	if (trigger->kind == TRIGGER_WAKEUP && !strncmp(trigger->name, name, RS_COMM_SIZE - 1))
		return true;
	return !strcmp(trigger->name, name) || !fnmatch(trigger->name, name, 0);
}

/*
 * Fires the first trigger of @kind that is met by a wait from @since until the event @at. @tid
 * and @name are those of the thread or marker concerned. Returns whether one fired.
 */
static bool check_triggers(struct trigger_monitor *monitor, enum trigger_kind kind,
			   const struct event *at, uint64_t since, uint32_t tid, const char *name)
{
	const struct rs_trigger fields = { .latency = at->time - MIN(since, at->time), .tid = tid };

	for (size_t i = 0; i < monitor->count; i++) {
		const struct trigger *trigger = &monitor->triggers[i];

		if (trigger->kind != kind || fields.latency < trigger->threshold ||
		    !name_matches(trigger, name))
			continue;
		monitor->fire(monitor->context,
			      &(struct event){ .time = at->time,
					       .cpu = at->cpu,
					       .type = RS_TRIGGER,
					       .is_synthetic = true,
					       .fields = &fields,
					       .text = trigger->text,
					       .text_size = (uint32_t)strlen(trigger->text) });
		return true;
	}
	return false;
}

/*
 * Forgets the waits that events below the tier @limit would end. One that spans a loss of those, a
 * suspend or an unplugged CPU proves nothing.
 */
static void forget_waits(struct trigger_monitor *monitor, unsigned int limit)
{
	if (limit <= RS_TIER_DEVICE)
		return;
	map_destroy_and_free(&monitor->requests);
	map_init(&monitor->requests);
	for (uint32_t cpu = 0; cpu < monitor->cpu_limit; cpu++)
		monitor->cpus[cpu].irq_depth = 0;
	if (limit <= RS_TIER_SCHED)
		return;
	map_for_each(&monitor->tasks.by_tid, entry)
		*monitored(entry->pointer) = (struct monitored_task){ 0 };
}

static void take_cpu_state(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];
	const bool is_recording = fields->status == RS_CPU_RECORDING;

	if (is_recording)
		forget_waits(monitor, MAX(cpu->dropped_below, fields->dropped_below));
	else
		forget_waits(monitor, RS_TIERS);
	cpu->dropped_below = fields->dropped_below;
	monitor->dropped_below = 0;
	for (uint32_t each = 0; each < monitor->cpu_limit; each++)
		monitor->dropped_below = MAX(monitor->dropped_below,
					     monitor->cpus[each].dropped_below);
	monitored(tasks_get(&monitor->tasks, event->tid))->is_running = is_recording;
}

/* Keeps the threads' names, for the triggers that name a thread. */
static void take_identity(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_get(&monitor->tasks, fields->tid);

	if (event->type == RS_TASK_FREE) {
		/* The tid may already belong to a newer task. */
		if (task->tid && !task_is_other_than(task, fields))
			tasks_remove(&monitor->tasks, task);
		return;
	}
	task->tgid = fields->tgid;
	task->birth = fields->birth;
	tasks_rename(&monitor->tasks, task, fields->comm);
}

static void take_switch(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	struct task *prev = tasks_get(&monitor->tasks, event->tid);
	struct task *next = tasks_get(&monitor->tasks, fields->next_tid);
	const bool is_woken = switch_leaves_waking(fields) && monitored(prev)->was_woken_early;

	*monitored(prev) = (struct monitored_task){ .woken_at = is_woken ? event->time : 0 };
	if (monitored(next)->woken_at)
		check_triggers(monitor, TRIGGER_WAKEUP, event, monitored(next)->woken_at, next->tid,
			       next->name);
	*monitored(next) = (struct monitored_task){ .is_running = true };
}

static void take_waking(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_waking *fields = event->fields;
	struct monitored_task *task = monitored(tasks_get(&monitor->tasks, fields->tid));

	if (task->is_running)
		task->was_woken_early |= event->tid != fields->tid;
	else if (!task->woken_at && fields->tid)
		task->woken_at = event->time;
}

/* Times a block request from its first issue, and a bio from its submission. */
static void begin_request(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_request *request = event->fields;
	uint64_t *since;

	/* A passed-through command can end with no completion event, so it is not timed. */
	if (request->op == RS_OP_OTHER)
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
	if (*since && event->type != RS_BIO_REMAP)
		check_triggers(monitor, TRIGGER_BLOCK, event, *since, 0, "");
	free(since);
	map_remove(&monitor->requests, key);
}

static void take_marker(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_marker *fields = event->fields;
	char name[RS_MAX_MARKER + 1];
	struct marker marker;

	if (!marker_parse(&marker, (struct text){ event->text, event->text_size },
			  fields->is_cut) ||
	    marker.kind == MARKER_END || marker.kind == MARKER_ASYNC_END)
		return;
	copy_text(name, sizeof(name), marker.name.start, marker.name.size);
	check_triggers(monitor, TRIGGER_MARKER, event, event->time, event->tid, name);
}

/* Takes the events that begin or end a wait, and ignores the others. */
static void take_wait(struct trigger_monitor *monitor, const struct event *event)
{
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];

	switch (event->type) {
	case RS_WAKING:
		take_waking(monitor, event);
		break;
	case RS_SWITCH:
		take_switch(monitor, event);
		break;
	case RS_IRQ_ENTRY:
	case RS_TIMER_ENTRY:
	case RS_IPI_ENTRY:
		if (!cpu->irq_depth)
			cpu->irq_since = event->time;
		cpu->irq_depth++;
		break;
	case RS_IRQ_EXIT:
	case RS_TIMER_EXIT:
	case RS_IPI_EXIT:
		if (!cpu->irq_depth)
			break;
		cpu->irq_depth--;
		if (!cpu->irq_depth)
			check_triggers(monitor, TRIGGER_IRQ, event, cpu->irq_since, 0, "");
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

void trigger_monitor_take(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_victim *fields = event->fields;

	if (event_describes_task(event->type))
		take_identity(monitor, event);
	else if (event->type == RS_CPU_STATE)
		take_cpu_state(monitor, event);
	else if (event->type == RS_SLEEP)
		forget_waits(monitor, RS_TIERS);
	else if (event->type == RS_MARKER)
		take_marker(monitor, event);
	else if (event->type == RS_OOM_KILL)
		check_triggers(monitor, TRIGGER_OOM, event, event->time, fields->tid, "");
	else if (rs_format(event->type).tier >= monitor->dropped_below)
		take_wait(monitor, event);
}

/* Returns whether a wait that began at @since, if that is not 0, is stuck at @time. */
static bool is_stuck(uint64_t since, uint64_t time)
{
	return since && time > since + STUCK_AFTER_NS;
}

void trigger_monitor_catch_up(struct trigger_monitor *monitor, uint64_t time)
{
	const struct event now = { .time = time };

	map_for_each(&monitor->tasks.by_tid, entry) {
		struct task *task = entry->pointer;
		uint64_t *since = &monitored(task)->woken_at;

		if (is_stuck(*since, time) &&
		    check_triggers(monitor, TRIGGER_WAKEUP, &now, *since, task->tid, task->name))
			*since = 0;
	}
	map_for_each(&monitor->requests, entry) {
		uint64_t *since = entry->pointer;

		if (is_stuck(*since, time) &&
		    check_triggers(monitor, TRIGGER_BLOCK, &now, *since, 0, ""))
			*since = 0;
	}
}
