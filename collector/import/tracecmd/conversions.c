// SPDX-License-Identifier: MIT
#include "import/tracecmd/conversions.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "import/hrtimers.h"

#define NO_TEXT ((struct text){ "", 0 })
#define SECTOR_SIZE 512u
#define MINOR_BITS 20
#define STATE_SLEEPING 1

/* These two return a field of the current event, or 0 or "" if it has none. */
static uint64_t number(const struct converter *converter, const char *name)
{
	const struct event_field *field = tracepoint_field(converter->tracepoint, text_of(name));

	if (!field || !field_is_number(field) || !field_is_present(field, converter->record))
		return 0;
	return field_number(field, converter->record);
}

static struct text string(const struct converter *converter, const char *name)
{
	const struct event_field *field = tracepoint_field(converter->tracepoint, text_of(name));
	struct text bytes;
	bool is_cut;

	if (!field || field_is_number(field))
		return NO_TEXT;
	bytes = field_bytes(field, converter->record, &is_cut);
	return text_first(bytes, strnlen(bytes.start, bytes.size));
}

static uint32_t word(const struct converter *converter, const char *name)
{
	return (uint32_t)number(converter, name);
}

bool converter_emit(struct converter *converter, enum rs_type type, const void *fields,
		    struct text text)
{
	struct event *event = &converter->event;

	event->type = type;
	event->fields = fields;
	event->text = text.start;
	event->text_size = (uint32_t)text.size;
	writer_add(converter->writer, event);
	/* Perfetto orders events by time alone, so the next one must come later. */
	if (type != RS_TASK_FOUND)
		event->time++;
	return true;
}

/* A trace.dat does not say which process a thread is in, unless it has that thread's birth. */
void converter_meet(struct converter *converter, uint32_t tid, struct text name)
{
	struct rs_task *task;
	char comm[RS_COMM_SIZE] = "";

	if (!tid)
		return;
	task = map_get(&converter->tasks, tid, sizeof(*task));
	copy_text(comm, sizeof(comm), name.start, name.size);
	if (task->tid && (!comm[0] || !strcmp(comm, task->comm)))
		return;
	memcpy(task->comm, comm, sizeof(comm));
	if (task->tid) {
		converter_emit(converter, RS_TASK_RENAME, task, NO_TEXT);
		return;
	}
	task->tid = task->tgid = tid;
	converter_emit(converter, RS_TASK_FOUND, &(struct rs_program){ *task, tid, false },
		       NO_TEXT);
}

static bool convert_switch(struct converter *converter, enum rs_type type)
{
	const uint32_t prev = word(converter, "prev_pid"), next = word(converter, "next_pid");
	uint32_t *running = &converter->running[converter->event.cpu];
	const uint32_t state = word(converter, "prev_state");

	converter_meet(converter, prev, string(converter, "prev_comm"));
	converter_meet(converter, next, string(converter, "next_comm"));
	/* Where a switch is missing, the writer needs one to the thread that is running. */
	if (prev != *running) {
		converter->event.tid = *running;
		converter_emit(converter, type,
			       &(struct rs_switch){ prev, DEFAULT_PRIO, STATE_SLEEPING }, NO_TEXT);
	}
	converter->event.tid = prev;
	*running = next;
	return converter_emit(converter, type,
			      &(struct rs_switch){ next, (int16_t)number(converter, "next_prio"),
						   (uint16_t)MIN(state, RS_STATE_PREEMPTED) },
			      NO_TEXT);
}

static bool convert_waking(struct converter *converter, enum rs_type type)
{
	const struct rs_waking waking = {
		.tid = word(converter, "pid"),
		.cpu = (uint16_t)number(converter, "target_cpu"),
		.prio_less_100 = (int8_t)(number(converter, "prio") - 100),
		.irq_context = converter->irq_context,
	};

	if (converter->has_waking && strcmp(converter->tracepoint->name, "sched:sched_waking") != 0)
		return false;
	converter_meet(converter, waking.tid, string(converter, "comm"));
	return converter_emit(converter, type, &waking, NO_TEXT);
}

static bool convert_migration(struct converter *converter, enum rs_type type)
{
	const struct rs_migration migration = { word(converter, "pid"),
						(uint16_t)number(converter, "orig_cpu"),
						(uint16_t)number(converter, "dest_cpu"),
						(int32_t)number(converter, "prio") };

	converter_meet(converter, migration.tid, string(converter, "comm"));
	return converter_emit(converter, type, &migration, NO_TEXT);
}

static bool convert_birth(struct converter *converter, enum rs_type type)
{
	const struct rs_task *parent = map_find(&converter->tasks, converter->event.tid)->pointer;
	const struct text name = string(converter, "comm");
	const uint32_t tid = word(converter, "pid");
	struct rs_task *task;

	if (!tid || !parent || tid == parent->tid)
		return false;
	task = map_get(&converter->tasks, tid, sizeof(*task));
	*task = (struct rs_task){
		.birth = converter->event.time, .tid = tid, .tgid = tid, .parent = parent->tgid
	};
	if (number(converter, "clone_flags") & CLONE_THREAD)
		task->tgid = parent->tgid;
	copy_text(task->comm, sizeof(task->comm), name.start, name.size);
	return converter_emit(converter, type, task, NO_TEXT);
}

/* Newer kernels leave out the pid, which is then the current one. */
static bool convert_rename(struct converter *converter, enum rs_type type)
{
	const uint32_t tid = word(converter, "pid");

	converter_meet(converter, tid ? tid : converter->event.tid, string(converter, "newcomm"));
	return true;
}

static bool convert_exec(struct converter *converter, enum rs_type type)
{
	const struct rs_task *task = map_find(&converter->tasks, word(converter, "pid"))->pointer;

	if (!task || task->tid != word(converter, "old_pid"))
		return false;
	return converter_emit(converter, type, &(struct rs_program){ *task, task->tid, false },
			      text_first(string(converter, "filename"), RS_MAX_COMMAND_LINE));
}

static bool convert_exit_or_free(struct converter *converter, enum rs_type type)
{
	const uint32_t tid = word(converter, "pid");
	struct rs_task *task;

	if (!tid)
		return false;
	converter_meet(converter, tid, string(converter, "comm"));
	task = map_find(&converter->tasks, tid)->pointer;
	converter_emit(converter, type, task, NO_TEXT);
	if (type == RS_TASK_FREE) {
		map_remove(&converter->tasks, tid);
		free(task);
	}
	return true;
}

static bool convert_irq(struct converter *converter, enum rs_type type)
{
	const struct rs_irq_exit fields = { word(converter, "irq"), word(converter, "ret") };

	return converter_emit(converter, type, &fields,
			      text_first(string(converter, "name"), RS_DISK_NAME_SIZE));
}

static bool convert_softirq(struct converter *converter, enum rs_type type)
{
	return word(converter, "vec") < NR_SOFTIRQS &&
	       converter_emit(converter, type, &(struct rs_irq){ word(converter, "vec") }, NO_TEXT);
}

static bool convert_work(struct converter *converter, enum rs_type type)
{
	const struct rs_work work = { .function = number(converter, "function"),
				      .irq_context = converter->irq_context,
				      .work = number(converter, "work") };

	return converter_emit(converter, type, &work, NO_TEXT);
}

static bool note_timer_start(struct converter *converter, enum rs_type type)
{
	hrtimers_start(&converter->hrtimers, number(converter, "hrtimer"),
		       number(converter, "expires"));
	return false;
}

static bool convert_callback(struct converter *converter, enum rs_type type)
{
	struct rs_callback fields = { .function = number(converter, "function"),
				      .irq_context = converter->irq_context };

	if (type == RS_HRTIMER_ENTRY)
		fields.due = hrtimers_expire(&converter->hrtimers, number(converter, "hrtimer"),
					     number(converter, "now"), converter->event.time);
	return converter_emit(converter, type, &fields, NO_TEXT);
}

static bool convert_callback_end(struct converter *converter, enum rs_type type)
{
	return converter_emit(converter, type, &(struct rs_callback_end){ converter->irq_context },
			      NO_TEXT);
}

static bool convert_inheritance(struct converter *converter, enum rs_type type)
{
	const struct rs_inheritance fields = { .tid = word(converter, "pid"),
					       .old_prio = (int16_t)number(converter, "oldprio"),
					       .new_prio = (int16_t)number(converter, "newprio") };

	converter_meet(converter, fields.tid, string(converter, "comm"));
	return converter_emit(converter, type, &fields, NO_TEXT);
}

static bool convert_power(struct converter *converter, enum rs_type type)
{
	const struct rs_cpu_power power = { word(converter, "cpu_id"), word(converter, "state") };

	return converter_emit(converter, type, &power, NO_TEXT);
}

/* The letters of "rwbs" are an optional F for a flush before it, the operation, and then flags. */
static void describe_op(struct rs_request *request, struct text rwbs)
{
	static const char ops[] = { [RS_OP_OTHER] = 'N',
				    [RS_OP_READ] = 'R',
				    [RS_OP_WRITE] = 'W',
				    [RS_OP_FLUSH] = 'F',
				    [RS_OP_DISCARD] = 'D' };
	static const char flags[] = "-FASM"; /* from RS_REQ_PREFLUSH up */
	const char *found;

	if (rwbs.size > 1 && rwbs.start[0] == 'F' && memchr(ops, rwbs.start[1], sizeof(ops))) {
		request->flags = RS_REQ_PREFLUSH;
		text_skip(&rwbs, 1);
	}
	found = rwbs.size ? memchr(ops, rwbs.start[0], sizeof(ops)) : NULL;
	if (found)
		request->op = (uint16_t)(found - ops);
	for (size_t i = 1; i < rwbs.size; i++) {
		found = strchr(flags, rwbs.start[i]);
		if (found)
			request->flags |= 1u << (found - flags);
	}
}

/* The events do not have the request's address, so its disk and sector stand for that. */
static bool convert_request(struct converter *converter, enum rs_type type)
{
	const uint32_t dev = word(converter, "dev"),
		       bytes = word(converter, "nr_sector") * SECTOR_SIZE;
	struct rs_completion fields = {
		.request = { .sector = number(converter, "sector"), .disk = dev, .bytes = bytes },
		.bytes = bytes,
		.error = (int32_t)number(converter, "error"),
	};

	if (!map_find(&converter->disks, (uint64_t)dev + 1)->key) {
		struct rs_disk disk = { dev, dev, "" };

		snprintf(disk.name, sizeof(disk.name), "%u:%u", dev >> MINOR_BITS,
			 dev & ((1u << MINOR_BITS) - 1));
		map_insert(&converter->disks, (uint64_t)dev + 1);
		converter_emit(converter, RS_DISK_NAME, &disk, NO_TEXT);
	}
	describe_op(&fields.request, string(converter, "rwbs"));
	fields.request.id = (bytes ? fields.request.sector + 1 : 0) ^ dev * HASH_MULTIPLIER;
	return converter_emit(converter, type, &fields, NO_TEXT);
}

static bool convert_marker(struct converter *converter, enum rs_type type)
{
	const struct rs_task *task = map_find(&converter->tasks, converter->event.tid)->pointer;
	const struct text text = string(converter, "buf");

	return task &&
	       converter_emit(converter, type,
			      &(struct rs_marker){ task->tgid, 0, text.size > RS_MAX_MARKER, true },
			      text_first(text, RS_MAX_MARKER));
}

const struct conversion *conversion_for(const char *name)
{
	static const struct conversion conversions[] = {
		{ "sched:sched_switch", convert_switch, RS_SWITCH },
		{ "sched:sched_waking", convert_waking, RS_WAKING },
		{ "sched:sched_wakeup", convert_waking, RS_WAKING },
		{ "sched:sched_migrate_task", convert_migration, RS_MIGRATION },
		{ "sched:sched_pi_setprio", convert_inheritance, RS_INHERITANCE },
		{ "task:task_newtask", convert_birth, RS_TASK_NEW },
		{ "task:task_rename", convert_rename, RS_TASK_RENAME },
		{ "sched:sched_process_exec", convert_exec, RS_TASK_EXEC },
		{ "sched:sched_process_exit", convert_exit_or_free, RS_TASK_EXIT },
		{ "sched:sched_process_free", convert_exit_or_free, RS_TASK_FREE },
		{ "irq:irq_handler_entry", convert_irq, RS_IRQ_ENTRY },
		{ "irq:irq_handler_exit", convert_irq, RS_IRQ_EXIT },
		{ "irq:softirq_entry", convert_softirq, RS_SOFTIRQ_ENTRY },
		{ "irq:softirq_exit", convert_softirq, RS_SOFTIRQ_EXIT },
		{ "irq:softirq_raise", convert_softirq, RS_SOFTIRQ_RAISE },
		{ "timer:hrtimer_start", note_timer_start, RS_TRACEPOINT },
		{ "timer:hrtimer_expire_entry", convert_callback, RS_HRTIMER_ENTRY },
		{ "timer:hrtimer_expire_exit", convert_callback_end, RS_HRTIMER_EXIT },
		{ "timer:timer_expire_entry", convert_callback, RS_WHEEL_ENTRY },
		{ "timer:timer_expire_exit", convert_callback_end, RS_WHEEL_EXIT },
		{ "workqueue:workqueue_queue_work", convert_work, RS_WORK_QUEUE },
		{ "workqueue:workqueue_execute_start", convert_work, RS_WORK_START },
		{ "workqueue:workqueue_execute_end", convert_work, RS_WORK_END },
		{ "power:cpu_frequency", convert_power, RS_FREQUENCY },
		{ "power:cpu_idle", convert_power, RS_IDLE },
		{ "block:block_rq_insert", convert_request, RS_BLOCK_INSERT },
		{ "block:block_rq_issue", convert_request, RS_BLOCK_ISSUE },
		{ "block:block_rq_requeue", convert_request, RS_BLOCK_REQUEUE },
		{ "block:block_rq_complete", convert_request, RS_BLOCK_COMPLETE },
		{ "ftrace:print", convert_marker, RS_MARKER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
		if (!strcmp(conversions[i].name, name))
			return &conversions[i];
	return NULL;
}
