// SPDX-License-Identifier: MIT
#include "record/triggers.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "model/markers.h"

/* What the monitor keeps for each task. */
struct watched_task {
	uint64_t woken_at; /* 0 unless it is waiting to run */
	bool is_running;
};

static struct watched_task *watched(struct task *task)
{
	return task_private(task);
}

#define EXAMPLES "wakeup:5ms, wakeup:5ms:THREAD, irq:1ms, block:100ms, oom or marker:NAME"

static const struct {
	const char *word;
	bool has_threshold;
	bool has_name;
	enum rs_type event;
} trigger_kinds[] = {
	[TRIGGER_WAKEUP] = { "wakeup", true, true, RS_WAKING },
	[TRIGGER_IRQ] = { "irq", true, false, RS_IRQ_ENTRY },
	[TRIGGER_BLOCK] = { "block", true, false, RS_BLOCK_ISSUE },
	[TRIGGER_OOM] = { "oom", false, false, RS_OOM_KILL },
	[TRIGGER_MARKER] = { "marker", false, true, RS_MARKER },
};

struct monitored_cpu {
	bool has_gap;
	uint64_t irq_since; /* of the outermost handler */
	uint32_t irq_depth;
};

static int parse_threshold(struct trigger *trigger, struct text typed)
{
	char time[64];

	copy_text(time, sizeof(time), typed.start, typed.size);
	if (!parse_duration(time, &trigger->threshold) || !trigger->threshold)
		return fail("--trigger '%s' needs a time, with a unit.\nGive one as in %s:5ms.",
			    trigger->text, trigger_kinds[trigger->kind].word);
	return 0;
}

int trigger_parse(struct trigger *trigger, const char *text)
{
	struct text rest = text_of(text + strspn(text, " "));
	const struct text word = text_split(&rest, ':');
	size_t kind = 0;

	while (kind < ARRAY_SIZE(trigger_kinds) &&
	       (word.size != strlen(trigger_kinds[kind].word) ||
		strncasecmp(word.start, trigger_kinds[kind].word, word.size) != 0))
		kind++;
	if (kind == ARRAY_SIZE(trigger_kinds) || strlen(text) > RS_MAX_MARKER)
		return fail("unknown --trigger '%.60s'.\nGive one such as " EXAMPLES ".", text);

	*trigger = (struct trigger){ .kind = kind, .text = text };
	if (trigger_kinds[kind].has_threshold && parse_threshold(trigger, text_split(&rest, ':')))
		return -1;
	if (rest.size && !trigger_kinds[kind].has_name)
		return fail("--trigger '%s' has too many parts.\nGive one such as " EXAMPLES ".",
			    text);
	trigger->name = rest.size ? rest.start : NULL;
	return 0;
}

struct rs_event_set trigger_events(const struct trigger *trigger)
{
	return rs_events_with_needs(rs_events_of(trigger_kinds[trigger->kind].event));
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
	tasks_init(&monitor->tasks, sizeof(struct watched_task));
	map_init(&monitor->requests);
}

void trigger_monitor_destroy(struct trigger_monitor *monitor)
{
	tasks_destroy(&monitor->tasks);
	map_destroy_and_free(&monitor->requests);
	free(monitor->cpus);
}

/* The kernel keeps only the start of a thread's name. */
static bool name_matches(const struct trigger *trigger, const char *name)
{
	const size_t kept = trigger->kind == TRIGGER_WAKEUP ? RS_COMM_SIZE - 1 : SIZE_MAX;

	return !trigger->name || !strncmp(trigger->name, name, kept) ||
	       !fnmatch(trigger->name, name, 0);
}

/* Returns whether a trigger fired. */
static bool check(struct trigger_monitor *monitor, enum trigger_kind kind, const struct event *at,
		  uint64_t since, uint32_t tid, const char *name)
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

/* A wait that spans a loss, a suspend or an unplugged CPU proves nothing. */
static void forget_waits(struct trigger_monitor *monitor)
{
	map_for_each(&monitor->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		watched(task)->woken_at = 0;
		watched(task)->is_running = false;
	}
	map_for_each(&monitor->requests, entry)
		*(uint64_t *)entry->pointer = 0;
	for (uint32_t cpu = 0; cpu < monitor->cpu_limit; cpu++)
		monitor->cpus[cpu].irq_depth = 0;
}

static void take_state(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];
	const bool has_gap = fields->dropped_below > RS_TIER_DEVICE;

	if (has_gap || cpu->has_gap || fields->status != RS_CPU_RECORDING)
		forget_waits(monitor);
	monitor->cpus_with_gaps += has_gap - cpu->has_gap;
	cpu->has_gap = has_gap;
	watched(tasks_get(&monitor->tasks, event->tid))->is_running = fields->status ==
								      RS_CPU_RECORDING;
}

static void take_identity(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_get(&monitor->tasks, fields->tid);

	if (event->type == RS_TASK_FREE && task->tid && !task_is_other_than(task, fields)) {
		tasks_remove(&monitor->tasks, task);
	} else if (event->type != RS_TASK_FREE) {
		task->tgid = fields->tgid;
		task->birth = fields->birth;
		tasks_rename(&monitor->tasks, task, fields->comm);
	}
}

static void take_switch(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_switch *fields = event->fields;
	struct task *prev = tasks_get(&monitor->tasks, event->tid);
	struct task *next = tasks_get(&monitor->tasks, fields->next_tid);

	watched(prev)->is_running = false;
	watched(prev)->woken_at = 0;
	if (watched(next)->woken_at)
		check(monitor, TRIGGER_WAKEUP, event, watched(next)->woken_at, next->tid,
		      next->name);
	watched(next)->woken_at = 0;
	watched(next)->is_running = true;
}

static void take_request(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_request *request = event->fields;
	const struct rs_completion *completion = event->fields; /* starts with the request */
	struct map_entry *entry = map_insert(&monitor->requests, MAX(request->id, 1));
	uint64_t *since = entry->pointer;

	if (!since)
		entry->pointer = since = xcalloc(1, sizeof(*since));
	/* Passed-through commands can end with no completion event. */
	if (event->type == RS_BLOCK_ISSUE) {
		if (!*since && request->op != RS_OP_OTHER)
			*since = event->time;
	} else if (completion->bytes >= request->bytes) {
		if (*since)
			check(monitor, TRIGGER_BLOCK, event, *since, 0, "");
		*since = 0;
	}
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
	check(monitor, TRIGGER_MARKER, event, event->time, event->tid, name);
}

/* The events that begin or end a wait. */
static void take_wait(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_waking *fields = event->fields;
	struct monitored_cpu *cpu = &monitor->cpus[event->cpu];
	struct task *task;

	switch (event->type) {
	case RS_WAKING:
		task = tasks_get(&monitor->tasks, fields->tid);
		if (!watched(task)->is_running && !watched(task)->woken_at && task->tid)
			watched(task)->woken_at = event->time;
		break;
	case RS_SWITCH:
		take_switch(monitor, event);
		break;
	case RS_IRQ_ENTRY:
	case RS_TIMER_ENTRY:
	case RS_IPI_ENTRY:
		if (!cpu->irq_depth++)
			cpu->irq_since = event->time;
		break;
	case RS_IRQ_EXIT:
	case RS_TIMER_EXIT:
	case RS_IPI_EXIT:
		if (cpu->irq_depth && !--cpu->irq_depth)
			check(monitor, TRIGGER_IRQ, event, cpu->irq_since, 0, "");
		break;
	case RS_BLOCK_ISSUE:
	case RS_BLOCK_COMPLETE:
		take_request(monitor, event);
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
		take_state(monitor, event);
	else if (event->type == RS_SLEEP)
		forget_waits(monitor);
	else if (event->type == RS_MARKER)
		take_marker(monitor, event);
	else if (event->type == RS_OOM_KILL)
		check(monitor, TRIGGER_OOM, event, event->time, fields->tid, "");
	else if (!monitor->cpus_with_gaps)
		take_wait(monitor, event);
}

void trigger_monitor_catch_up(struct trigger_monitor *monitor, uint64_t time)
{
	const struct event now = { .time = time };

	/* Sooner, and the wait's end would more likely be what fires, with its true length. */
	map_for_each(&monitor->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		if (watched(task)->woken_at && time > watched(task)->woken_at + NS_PER_S &&
		    check(monitor, TRIGGER_WAKEUP, &now, watched(task)->woken_at, task->tid,
			  task->name))
			watched(task)->woken_at = 0;
	}
	map_for_each(&monitor->requests, entry) {
		uint64_t *since = entry->pointer;

		if (*since && time > *since + NS_PER_S &&
		    check(monitor, TRIGGER_BLOCK, &now, *since, 0, ""))
			*since = 0;
	}
}
