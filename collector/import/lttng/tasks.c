// SPDX-License-Identifier: MIT
/*
 * Converts scheduling and the life of tasks, and works out which thread each event belongs to. The
 * writer is told of a thread once its process is known.
 */
#if WITH_BABELTRACE
#include <stdlib.h>

#include "import/lttng/lttng.h"

/* The bits of sched_switch's prev_state from Linux 4.14 on, which are what we write. */
enum {
	STATE_INTERRUPTIBLE = 0x1,
	STATE_UNINTERRUPTIBLE = 0x2,
	STATE_STOPPED_OR_DEAD = 0x3c, /* stopped, traced, dead and zombie */
	STATE_DEAD = 0x10,
	STATE_PARKED = 0x40,
	STATE_IDLE = 0x80,
};

/* Before 4.14, prev_state is the task's own state, which has these bits too. */
#define RAW_TASK_PARKED 0x200 /* from 3.9 */
#define RAW_TASK_NOLOAD 0x400 /* from 4.2 */

struct lttng_task *lttng_task(struct lttng *lttng, uint32_t tid)
{
	return map_get(&lttng->tasks, (uint64_t)tid + 1, sizeof(struct lttng_task));
}

static void forget_task(struct lttng *lttng, uint32_t tid)
{
	struct lttng_task *task = lttng_task(lttng, tid);

	lttng_free_files(task);
	free(task);
	map_remove(&lttng->tasks, (uint64_t)tid + 1);
	free(map_find(&lttng->dumped, tid)->pointer);
	map_remove(&lttng->dumped, tid);
}

/* Returns the process that the state dump gives the thread @tid, or else @tid itself. */
static uint32_t likely_process(const struct lttng *lttng, uint32_t tid)
{
	const struct dumped_task *dumped = map_find(&lttng->dumped, tid)->pointer;

	if (dumped && dumped->pid)
		return dumped->pid;
	return tid;
}

static struct rs_task task_fields(const struct lttng_task *task, uint32_t tid, uint32_t parent)
{
	struct rs_task fields = {
		.birth = task->birth, .tid = tid, .tgid = task->tgid, .parent = parent
	};

	memcpy(fields.comm, task->name, sizeof(fields.comm));
	return fields;
}

/* Gives the thread @tid a @name, and tells the writer, unless that is empty or is no change. */
static void name_task(struct lttng *lttng, uint32_t tid, const char *name)
{
	struct lttng_task *task = lttng_task(lttng, tid);
	struct rs_task fields;

	if (!tid || !*name || !strncmp(task->name, name, sizeof(task->name) - 1))
		return;
	copy_text(task->name, sizeof(task->name), name, SIZE_MAX);
	fields = task_fields(task, tid, 0);
	if (task->tgid)
		lttng_emit(lttng, RS_TASK_RENAME, &fields);
	else
		writer_name_task(lttng->writer, tid, task->name);
}

/* Tells the writer, once, that the thread @tid is in the process @tgid. @parent may be 0. */
static void announce_task(struct lttng *lttng, uint32_t tid, uint32_t tgid, uint32_t parent)
{
	struct lttng_task *task = lttng_task(lttng, tid), *process = lttng_task(lttng, tgid);
	const struct dumped_task *dumped = map_find(&lttng->dumped, tid)->pointer;

	if (!tid || !tgid || task->tgid)
		return;
	if (dumped && !task->name[0])
		memcpy(task->name, dumped->name, sizeof(task->name));
	if (dumped && !parent)
		parent = dumped->ppid;
	/* A process comes before its threads. If no state dump will name it, this thread does. */
	if (!process->tgid && tgid != tid && !lttng->awaits_dump) {
		if (!process->name[0] && !map_find(&lttng->dumped, tgid)->key)
			memcpy(process->name, task->name, sizeof(process->name));
		announce_task(lttng, tgid, tgid, 0);
	}
	task->tgid = tgid;
	lttng_emit_text(lttng, RS_TASK_FOUND,
			&(struct rs_program){ task_fields(task, tid, parent), tid, false }, "");
}

/* Returns the context @name or, if that is missing or 0, its namespace's @virtual_name. */
static uint32_t context_id(const struct lttng *lttng, const char *name, const char *virtual_name)
{
	const char *const names[] = { name, virtual_name };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(lttng->contexts); j++) {
			const int64_t id = payload_number(lttng->contexts[j], names[i]);

			if (id)
				return (uint32_t)id;
		}
	}
	return 0;
}

/* Names a thread that has no name yet, from the event's contexts or else from its trace. */
static void name_from_contexts(struct lttng *lttng, uint32_t tid)
{
	const struct lttng_task *task = lttng_task(lttng, tid);

	if (task->name[0])
		return;
	for (size_t i = 0; i < ARRAY_SIZE(lttng->contexts); i++)
		name_task(lttng, tid, payload_text(lttng->contexts[i], "procname"));
	if (!task->name[0])
		name_task(lttng, tid, lttng->procname);
}

void lttng_find_thread(struct lttng *lttng, bool is_kernel, uint32_t vpid)
{
	const struct lttng_cpu *cpu = lttng_this_cpu(lttng);
	uint32_t tid = 0, pid;

	if (lttng->contexts[0] || lttng->contexts[1])
		tid = context_id(lttng, "tid", "vtid");
	lttng->knows_thread = tid || cpu->knows_current;

	/*
	 * The scheduler's tid wins, since in a container a vtid is another number. But the idle
	 * task cannot have made a user event.
	 */
	if (cpu->knows_current && (is_kernel || cpu->current))
		lttng->event.tid = cpu->current;
	else
		lttng->event.tid = tid;
	if (!tid || tid != lttng->event.tid)
		return;

	name_from_contexts(lttng, tid);
	pid = context_id(lttng, "pid", "vpid");
	if (!pid)
		pid = vpid;
	if (!lttng->awaits_dump || !is_kernel)
		announce_task(lttng, tid, pid, 0);
}

bool lttng_announce_thread(struct lttng *lttng)
{
	const uint32_t tid = lttng->event.tid;

	/* A thread whose process nothing has named is taken for a process of its own. */
	if (lttng->knows_thread && !lttng->awaits_dump)
		announce_task(lttng, tid, likely_process(lttng, tid), 0);
	return lttng->knows_thread && lttng_task(lttng, tid)->tgid;
}

/* Converts the prev_state @raw of any kernel's sched_switch to a single state of ours. */
static uint16_t state_of(const struct lttng *lttng, const struct lttng_task *task, uint64_t raw)
{
	const unsigned int version = lttng->kernel_version;
	const bool is_old = version < LINUX_VERSION(4, 14);

	if (!raw)
		return 0;
	if (raw & STATE_UNINTERRUPTIBLE) {
		if ((raw & RAW_TASK_NOLOAD) && version >= LINUX_VERSION(4, 2))
			return STATE_IDLE;
		return STATE_UNINTERRUPTIBLE;
	}
	if (raw & STATE_INTERRUPTIBLE)
		return STATE_INTERRUPTIBLE;
	if (raw & STATE_STOPPED_OR_DEAD) /* the lowest of those bits */
		return (uint16_t)(1u << __builtin_ctzll(raw & STATE_STOPPED_OR_DEAD));
	if (raw & (STATE_PARKED | STATE_IDLE)) {
		/* In a task's own state, these bits are TASK_DEAD. */
		if (is_old || task->has_exited)
			return STATE_DEAD;
		if (raw & STATE_PARKED)
			return STATE_PARKED;
		return STATE_IDLE;
	}
	if (raw == RAW_TASK_PARKED && is_old && version >= LINUX_VERSION(3, 9))
		return STATE_PARKED;
	/* The bit that means "preempted" lies above all states, wherever those end. */
	return RS_STATE_PREEMPTED;
}

/* LTTng subtracts MAX_RT_PRIO from each priority. */
static int16_t field_prio(const struct lttng *lttng, const char *name)
{
	return (int16_t)((uint64_t)field_s64(lttng, name) + MAX_RT_PRIO);
}

static bool convert_switch(struct lttng *lttng, enum rs_type type)
{
	const uint32_t prev = field_u32(lttng, "prev_tid");
	const uint32_t next = field_u32(lttng, "next_tid");
	struct lttng_cpu *cpu = lttng_this_cpu(lttng);

	name_task(lttng, prev, field_text(lttng, "prev_comm"));
	name_task(lttng, next, field_text(lttng, "next_comm"));
	/* At the start and after a loss, the writer needs a switch to the running thread. */
	if (prev != cpu->current) {
		lttng->event.tid = cpu->current;
		lttng_emit(lttng, type,
			   &(struct rs_switch){ prev, field_prio(lttng, "prev_prio"),
						STATE_INTERRUPTIBLE });
	}
	lttng->event.tid = prev;
	cpu->current = next;
	cpu->knows_current = true;
	return lttng_emit(
		lttng, type,
		&(struct rs_switch){ next, field_prio(lttng, "next_prio"),
				     state_of(lttng, lttng_task(lttng, prev),
					      (uint64_t)field_s64(lttng, "prev_state")) });
}

static int8_t wakeup_prio(const struct lttng *lttng)
{
	int64_t prio = field_s64(lttng, "prio");

	if (prio >= MAX_PRIO - MAX_RT_PRIO || (lttng->has_raw_wakeups && prio >= -1))
		prio -= MAX_RT_PRIO;
	return (int8_t)prio;
}

static bool convert_waking(struct lttng *lttng, enum rs_type type)
{
	const struct rs_waking waking = {
		.tid = field_u32(lttng, "tid"),
		.cpu = (uint16_t)field_s64(lttng, "target_cpu"),
		.prio_less_100 = wakeup_prio(lttng),
		.irq_context = lttng_irq_context(lttng_this_cpu(lttng)),
	};

	/* sched_wakeup stands in only where there is no sched_waking, as before Linux 4.3. */
	if (lttng->has_waking && strcmp(lttng->name, "sched_waking") != 0)
		return false;
	name_task(lttng, waking.tid, field_text(lttng, "comm"));
	return lttng_emit(lttng, type, &waking);
}

static bool convert_migration(struct lttng *lttng, enum rs_type type)
{
	const struct rs_migration migration = { field_u32(lttng, "tid"),
						(uint16_t)field_s64(lttng, "orig_cpu"),
						(uint16_t)field_s64(lttng, "dest_cpu"),
						field_prio(lttng, "prio") };

	name_task(lttng, migration.tid, field_text(lttng, "comm"));
	return lttng_emit(lttng, type, &migration);
}

/* It also stays an instant, with all of LTTng's fields. */
static bool convert_inheritance(struct lttng *lttng, enum rs_type type)
{
	lttng_emit(lttng, type,
		   &(struct rs_inheritance){ .tid = field_u32(lttng, "tid"),
					     .old_prio = field_prio(lttng, "oldprio"),
					     .new_prio = field_prio(lttng, "newprio") });
	return false;
}

/* Returns the pid in the field @name. Before LTTng 2.2 a fork has none, and it returns @tid. */
static uint32_t field_pid(const struct lttng *lttng, const char *name, uint32_t tid)
{
	const uint32_t pid = field_u32(lttng, name);

	return pid ? pid : tid;
}

static bool convert_fork(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = field_u32(lttng, "child_tid");
	const uint32_t parent = field_u32(lttng, "parent_tid");
	struct lttng_task *task;
	struct rs_task fields;

	if (!tid || !parent || tid == parent)
		return false;
	lttng->event.tid = parent;
	name_task(lttng, parent, field_text(lttng, "parent_comm"));
	announce_task(lttng, parent, field_pid(lttng, "parent_pid", parent), 0);

	forget_task(lttng, tid); /* an earlier thread with that tid */
	task = lttng_task(lttng, tid);
	task->tgid = field_pid(lttng, "child_pid", tid);
	task->birth = lttng->event.time;
	copy_text(task->name, sizeof(task->name), field_text(lttng, "child_comm"), SIZE_MAX);
	if (task->tgid == tid)
		lttng_inherit_files(lttng, lttng_task(lttng, parent)->tgid, tid);
	fields = task_fields(task, tid, lttng_task(lttng, parent)->tgid);
	return lttng_emit(lttng, type, &fields);
}

static bool convert_exec(struct lttng *lttng, enum rs_type type)
{
	const char *path = field_text(lttng, "filename"), *name = path;
	const uint32_t tid = field_u32(lttng, "tid");
	struct lttng_cpu *cpu = lttng_this_cpu(lttng);
	struct rs_program program = { .old_tid = field_u32(lttng, "old_tid") };

	if (!tid)
		return false;
	if (strchr(path, '/'))
		name = strrchr(path, '/') + 1;
	name_task(lttng, tid, name);
	announce_task(lttng, tid, tid, 0);

	if (!program.old_tid)
		program.old_tid = tid;
	/* A thread other than the first that runs exec takes over the first one's tid. */
	if (program.old_tid != tid) {
		forget_task(lttng, program.old_tid);
		if (cpu->current == program.old_tid)
			cpu->current = tid;
	}
	program.task = task_fields(lttng_task(lttng, tid), tid, 0);
	return lttng_emit_text(lttng, type, &program, path);
}

static bool convert_exit_or_free(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = field_u32(lttng, "tid");
	struct rs_task fields;

	if (!tid)
		return false;
	name_task(lttng, tid, field_text(lttng, "comm"));
	announce_task(lttng, tid, likely_process(lttng, tid), 0);
	lttng_task(lttng, tid)->has_exited = true;
	fields = task_fields(lttng_task(lttng, tid), tid, 0);
	if (type == RS_TASK_FREE)
		forget_task(lttng, tid);
	return lttng_emit(lttng, type, &fields);
}

/* The state dump says more of a thread than we keep, so the event stays an instant too. */
static bool convert_dumped_task(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = field_u32(lttng, "tid");
	const uint32_t pid = field_u32(lttng, "pid");
	const uint64_t table = (uint64_t)field_s64(lttng, "file_table_address");

	name_task(lttng, tid, field_text(lttng, "name"));
	announce_task(lttng, tid, pid, field_u32(lttng, "ppid"));
	if (table && pid)
		map_insert(&lttng->file_tables, table)->number = pid;
	return false;
}

static bool end_dump(struct lttng *lttng, enum rs_type type)
{
	lttng->awaits_dump = false;
	return false;
}

const struct conversion task_conversions[] = {
	{ "sched_switch", convert_switch, RS_SWITCH },
	{ "sched_waking", convert_waking, RS_WAKING },
	{ "sched_wakeup", convert_waking, RS_WAKING },
	{ "sched_migrate_task", convert_migration, RS_MIGRATION },
	{ "sched_pi_setprio", convert_inheritance, RS_INHERITANCE },
	{ "sched_process_fork", convert_fork, RS_TASK_NEW },
	{ "sched_process_exec", convert_exec, RS_TASK_EXEC },
	{ "sched_process_exit", convert_exit_or_free, RS_TASK_EXIT },
	{ "sched_process_free", convert_exit_or_free, RS_TASK_FREE },
	{ "lttng_statedump_process_state", convert_dumped_task, RS_TASK_FOUND },
	{ "lttng_statedump_end", end_dump, RS_TASK_FOUND },
	{ 0 },
};
#endif
