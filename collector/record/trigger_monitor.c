// SPDX-License-Identifier: MIT
/* Hands each event to the part of the monitor that measures it, and tests the triggers. */
#include <fnmatch.h>
#include <stdlib.h>

#include "record/monitor_parts.h"

/*
 * trigger_monitor_catch_up() leaves a wait alone until it has lasted this long. A shorter one
 * will probably end soon, and then fire with its true length.
 */
#define STUCK_AFTER_NS NS_PER_S

void trigger_monitor_init(struct trigger_monitor *monitor, const struct trigger *triggers,
			  size_t count, uint32_t cpu_limit, event_taker *fire, void *context)
{
	*monitor = (struct trigger_monitor){
		.triggers = triggers,
		.count = count,
		.shortest_call = UINT64_MAX,
		.fire = fire,
		.context = context,
		.cpus = xcalloc(cpu_limit, sizeof(*monitor->cpus)),
		.cpu_limit = cpu_limit,
	};
	for (size_t i = 0; i < count; i++) {
		monitor->kinds |= 1u << triggers[i].kind;
		if (triggers[i].kind == TRIGGER_SYSCALL)
			monitor->shortest_call = MIN(monitor->shortest_call, triggers[i].threshold);
	}
	tasks_init(&monitor->tasks, sizeof(struct monitored_task));
	map_init(&monitor->requests);
	map_init(&monitor->async_slices);
}

void trigger_monitor_destroy(struct trigger_monitor *monitor)
{
	map_for_each(&monitor->tasks.by_tid, entry)
		free(monitored(entry->pointer)->slices);
	tasks_destroy(&monitor->tasks);
	map_destroy_and_free(&monitor->requests);
	map_destroy_and_free(&monitor->async_slices);
	free((void *)monitor->by_tracepoint);
	free(monitor->cpus);
}

void trigger_monitor_set_tracepoints(struct trigger_monitor *monitor,
				     const struct tracepoints *tracepoints)
{
	monitor->tracepoint_count = tracepoints->count;
	monitor->by_tracepoint = xcalloc(tracepoints->count, sizeof(struct trigger *));
	for (size_t i = 0; i < monitor->count; i++) {
		const struct trigger *trigger = &monitor->triggers[i];

		for (size_t n = 0; n < tracepoints->count && trigger->type == RS_TRACEPOINT; n++)
			if (tracepoint_is_meant_by(&tracepoints->all[n], trigger->name))
				monitor->by_tracepoint[n] = trigger;
	}
}

uint32_t trigger_monitor_pid_of(const struct trigger_monitor *monitor, uint32_t tid)
{
	const struct task *task = tasks_find(&monitor->tasks, tid);

	return task ? task->tgid : 0;
}

static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool matches_anywhere(const char *pattern, const char *message)
{
	char *wrapped = xasprintf("*%s*", pattern);
	const bool result = strstr(message, pattern) || !fnmatch(wrapped, message, 0);

	free(wrapped);
	return result;
}

bool trigger_names(const struct trigger *trigger, const struct finding *finding)
{
	const char *pattern = trigger->name;

	if (!pattern)
		return true;
	if (trigger->kind == TRIGGER_LOG)
		return matches_anywhere(pattern, finding->name);
	if (finding->name && matches(pattern, finding->name))
		return true;
	if (trigger->kind == TRIGGER_SYSCALL && matches(pattern, finding->name + strlen("sys_")))
		return true;
	if (trigger->kind == TRIGGER_MARKER || !finding->task)
		return false;
	return task_name_matches(pattern, finding->task->name);
}

void monitor_fire(struct trigger_monitor *monitor, const struct trigger *trigger,
		  const struct event *at, uint64_t since, uint32_t tid)
{
	const struct rs_trigger fields = { .latency = at->time - MIN(since, at->time), .tid = tid };

	monitor->fire(monitor->context,
		      &(struct event){ .time = at->time,
				       .cpu = at->cpu,
				       .type = RS_TRIGGER,
				       .is_synthetic = true,
				       .fields = &fields,
				       .text = trigger->text,
				       .text_size = (uint32_t)strlen(trigger->text) });
}

bool monitor_check(struct trigger_monitor *monitor, const struct event *at,
		   const struct finding *finding)
{
	const uint64_t length = at->time - MIN(finding->since, at->time);

	for (size_t i = 0; i < monitor->count && finding->since; i++) {
		const struct trigger *trigger = &monitor->triggers[i];
		const uint64_t chosen = trigger->name ? finding->chosen_ns_if_named :
							finding->chosen_ns;

		if (trigger->kind != finding->kind ||
		    length - MIN(chosen, length) < trigger->threshold ||
		    !trigger_names(trigger, finding))
			continue;
		monitor_fire(monitor, trigger, at, finding->since,
			     finding->task ? finding->task->tid : 0);
		return true;
	}
	return false;
}

bool monitor_is_stuck(uint64_t since, const struct event *now)
{
	return since && since < now->time && now->time - since > STUCK_AFTER_NS;
}

/* A wait that spans a loss of its events, a suspend or an unplugged CPU proves nothing. */
static void forget_waits(struct trigger_monitor *monitor, unsigned int limit)
{
	monitor_forget_threads(monitor, limit);
	monitor_forget_devices(monitor, limit);
	monitor_forget_markers(monitor, limit);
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
	monitored(tasks_get(&monitor->tasks, event->tid))->wait.is_running = is_recording;
}

/* Keeps the threads' names, for the triggers that name a thread. */
static void take_identity(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_get(&monitor->tasks, fields->tid);

	if (event->type == RS_TASK_FREE) {
		/* The tid may already belong to a newer task. */
		if (!task->tid || task_is_other_than(task, fields))
			return;
		free(monitored(task)->slices);
		tasks_remove(&monitor->tasks, task);
		return;
	}
	if (event->type == RS_TASK_EXEC || event->type == RS_TASK_EXIT)
		monitored(task)->slice_depth = 0;
	if (event->type == RS_TASK_EXIT)
		monitored(task)->call.start = 0;
	task->tgid = fields->tgid;
	task->birth = fields->birth;
	tasks_rename(&monitor->tasks, task, fields->comm);
}

static void take_oom_kill(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_victim *victim = event->fields;

	monitor_check(monitor, event,
		      &(struct finding){ .kind = TRIGGER_OOM,
					 .since = event->time,
					 .task = tasks_get(&monitor->tasks, victim->tid) });
}

static void take_log(struct trigger_monitor *monitor, const struct event *event)
{
	char *message = xasprintf("%.*s", (int)event->text_size, event->text);

	monitor_check(
		monitor, event,
		&(struct finding){ .kind = TRIGGER_LOG, .since = event->time, .name = message });
	free(message);
}

/* Returns the trigger "event:" that names @event, or NULL. */
static const struct trigger *trigger_of_event(const struct trigger_monitor *monitor,
					      const struct event *event)
{
	const struct rs_tracepoint *tracepoint = event->fields;
	const struct rs_syscall *entry = event->fields;

	if (event->type == RS_TRACEPOINT) {
		if (tracepoint->number >= monitor->tracepoint_count)
			return NULL;
		return monitor->by_tracepoint[tracepoint->number];
	}
	for (size_t i = 0; i < monitor->count; i++) {
		const struct trigger *trigger = &monitor->triggers[i];

		if (trigger->type == event->type &&
		    (trigger->call < 0 || trigger->call == entry->call))
			return trigger;
	}
	return NULL;
}

static void check_event_triggers(struct trigger_monitor *monitor, const struct event *event)
{
	const struct trigger *trigger = trigger_of_event(monitor, event);

	if (trigger)
		monitor_fire(monitor, trigger, event, event->time,
			     event->is_synthetic ? 0 : event->tid);
}

void trigger_monitor_take(struct trigger_monitor *monitor, const struct event *event)
{
	if (event_describes_task(event->type)) {
		take_identity(monitor, event);
	} else if (event->type == RS_CPU_STATE) {
		take_cpu_state(monitor, event);
	} else if (event->type == RS_SLEEP) {
		forget_waits(monitor, RS_TIERS);
	} else if (event->type == RS_MARKER) {
		monitor_take_marker(monitor, event);
	} else if (event->type == RS_OOM_KILL) {
		take_oom_kill(monitor, event);
	} else if (event->type == RS_LOG) {
		take_log(monitor, event);
	} else if (rs_format(event->type).tier >= monitor->dropped_below) {
		monitor_take_thread_event(monitor, event);
		monitor_take_device_event(monitor, event);
	}
	if (monitor_watches(monitor, TRIGGER_EVENT))
		check_event_triggers(monitor, event);
}

void trigger_monitor_catch_up(struct trigger_monitor *monitor, uint64_t time)
{
	const struct event now = { .time = time };

	monitor_catch_up_threads(monitor, &now);
	monitor_catch_up_devices(monitor, &now);
	monitor_catch_up_markers(monitor, &now);
}
