// SPDX-License-Identifier: MIT
/* Who runs, and who they are. */
#if WITH_BABELTRACE
#include <stdlib.h>

#include "import/lttng/lttng.h"

/* LTTng takes this off each priority. */
#define MAX_RT_PRIO 100
/* From here the kernel reports one bit for a state, and so does LTTng. Before, they are the raw bits. */
#define REPORTS_STATES 4014
#define HAS_PARKING 3009

enum {
	S = 0x1,
	D = 0x2,
	STOPPED_OR_DEAD = 0x3c,
	X = 0x10,
	PARKED = 0x40,
	IDLE = 0x80,
	RAW_PARKED = 0x200,
	RAW_NO_LOAD = 0x400
};

struct lttng_task *lttng_task(struct lttng *lttng, uint32_t tid)
{
	return map_get(&lttng->tasks, (uint64_t)tid + 1, sizeof(struct lttng_task));
}

void lttng_forget_task(struct lttng *lttng, uint32_t tid)
{
	struct lttng_task *task = lttng_task(lttng, tid);

	lttng_close_files(task);
	free(task);
	map_remove(&lttng->tasks, (uint64_t)tid + 1);
}

static struct rs_task description_of(const struct lttng_task *task, uint32_t tid, uint32_t parent)
{
	struct rs_task described = {
		.birth = task->birth, .tid = tid, .tgid = task->tgid, .parent = parent
	};

	memcpy(described.comm, task->name, sizeof(described.comm));
	return described;
}

static void name_task(struct lttng *lttng, uint32_t tid, const char *name)
{
	struct lttng_task *task = lttng_task(lttng, tid);
	struct rs_task described;

	if (!tid || !*name || !strncmp(task->name, name, sizeof(task->name) - 1))
		return;
	copy_text(task->name, sizeof(task->name), name, SIZE_MAX);
	described = description_of(task, tid, 0);
	if (task->tgid)
		lttng_emit(lttng, RS_TASK_RENAME, &described);
	else
		writer_name_task(lttng->writer, tid, task->name);
}

static void describe(struct lttng *lttng, uint32_t tid, uint32_t tgid, uint32_t parent)
{
	struct lttng_task *task = lttng_task(lttng, tid), *process = lttng_task(lttng, tgid);

	if (!tid || !tgid || task->tgid)
		return;
	if (!process->tgid && tgid != tid && !lttng->awaits_dump) {
		if (!process->name[0])
			memcpy(process->name, task->name, sizeof(process->name));
		describe(lttng, tgid, tgid, 0);
	}
	task->tgid = tgid;
	lttng_emit_text(lttng, RS_TASK_FOUND,
			&(struct rs_program){ description_of(task, tid, parent), tid, false }, "");
}

static int64_t in_contexts(const struct lttng *lttng, const char *name, const char *other_name)
{
	int64_t number = 0;

	for (size_t i = 0; !number && i < 2 * ARRAY_SIZE(lttng->contexts); i++)
		number = payload_number(lttng->contexts[i % 2], i < 2 ? name : other_name);
	return number;
}

void lttng_find_thread(struct lttng *lttng, bool is_kernel, uint32_t traced_pid)
{
	const struct lttng_cpu *cpu = &lttng->cpus[lttng->event.cpu];
	const bool has_contexts = lttng->contexts[0] || lttng->contexts[1];
	const uint32_t tid = has_contexts ? (uint32_t)in_contexts(lttng, "tid", "vtid") : 0;
	uint32_t pid;

	lttng->knows_thread = tid || cpu->knows_current;
	/* In a container, the kernel knows a thread by another number than it does itself. */
	lttng->event.tid = cpu->knows_current && (is_kernel || cpu->current) ? cpu->current : tid;
	if (!tid || tid != lttng->event.tid)
		return;
	if (!lttng_task(lttng, tid)->name[0]) {
		name_task(lttng, tid, payload_text(lttng->contexts[0], "procname"));
		name_task(lttng, tid, payload_text(lttng->contexts[1], "procname"));
		name_task(lttng, tid, lttng_task(lttng, tid)->name[0] ? "" : lttng->traced_name);
	}
	pid = (uint32_t)in_contexts(lttng, "pid", "vpid");
	if (!lttng->awaits_dump || !is_kernel)
		describe(lttng, tid, pid ? pid : traced_pid, 0);
}

bool lttng_meet_thread(struct lttng *lttng)
{
	const uint32_t tid = lttng->event.tid;

	if (lttng->knows_thread && !lttng->awaits_dump)
		describe(lttng, tid, tid, 0);
	return lttng->knows_thread && lttng_task(lttng, tid)->tgid;
}

static uint16_t state_of(const struct lttng *lttng, const struct lttng_task *task, uint64_t raw)
{
	const bool is_reported = lttng->kernel_version >= REPORTS_STATES;

	if (raw & D)
		return raw & RAW_NO_LOAD && lttng->kernel_version >= 4002 ? IDLE : D;
	if (raw & S)
		return S;
	if (raw & STOPPED_OR_DEAD)
		return (uint16_t)(raw & STOPPED_OR_DEAD & -(raw & STOPPED_OR_DEAD));
	if (raw & (PARKED | IDLE))
		return task->has_exited || !is_reported ? X : raw & PARKED ? PARKED : IDLE;
	if (raw == RAW_PARKED && !is_reported && lttng->kernel_version >= HAS_PARKING)
		return PARKED;
	return raw ? RS_STATE_PREEMPTED : 0;
}

static int16_t prio_in(const struct lttng *lttng, const char *name)
{
	return (int16_t)((uint64_t)number_in(lttng, name) + MAX_RT_PRIO);
}

static bool convert_switch(struct lttng *lttng, enum rs_type type)
{
	const uint32_t prev = (uint32_t)number_in(lttng, "prev_tid"),
		       next = (uint32_t)number_in(lttng, "next_tid");
	struct lttng_cpu *cpu = &lttng->cpus[lttng->event.cpu];

	name_task(lttng, prev, text_in(lttng, "prev_comm"));
	name_task(lttng, next, text_in(lttng, "next_comm"));
	/* At the start and after a loss, only this event tells who has been running. */
	if (prev != cpu->current) {
		lttng->event.tid = cpu->current;
		lttng_emit(lttng, type,
			   &(struct rs_switch){ prev, prio_in(lttng, "prev_prio"), S });
	}
	lttng->event.tid = prev;
	cpu->current = next;
	cpu->knows_current = true;
	return lttng_emit(
		lttng, type,
		&(struct rs_switch){ next, prio_in(lttng, "next_prio"),
				     state_of(lttng, lttng_task(lttng, prev),
					      (uint64_t)number_in(lttng, "prev_state")) });
}

static bool convert_waking(struct lttng *lttng, enum rs_type type)
{
	const struct lttng_cpu *cpu = &lttng->cpus[lttng->event.cpu];
	const struct rs_waking waking = {
		.tid = (uint32_t)number_in(lttng, "tid"),
		.cpu = (uint16_t)number_in(lttng, "target_cpu"),
		.prio_less_100 = (int8_t)number_in(lttng, "prio"),
		.irq_context = cpu->irq_depth  ? RS_IN_HARDIRQ :
			       cpu->in_softirq ? RS_IN_SOFTIRQ :
						 0,
	};

	/* Before Linux 4.3 there was only sched_wakeup. */
	if (lttng->has_waking && strcmp(lttng->name, "sched_waking") != 0)
		return false;
	name_task(lttng, waking.tid, text_in(lttng, "comm"));
	return lttng_emit(lttng, type, &waking);
}

static bool convert_migration(struct lttng *lttng, enum rs_type type)
{
	const struct rs_migration migration = { (uint32_t)number_in(lttng, "tid"),
						(uint16_t)number_in(lttng, "orig_cpu"),
						(uint16_t)number_in(lttng, "dest_cpu"),
						prio_in(lttng, "prio") };

	name_task(lttng, migration.tid, text_in(lttng, "comm"));
	return lttng_emit(lttng, type, &migration);
}

/* Before LTTng 2.2 a thread's birth cannot be told from a process's. */
static bool convert_fork(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = (uint32_t)number_in(lttng, "child_tid"),
		       pid = (uint32_t)number_in(lttng, "child_pid");
	const uint32_t parent = (uint32_t)number_in(lttng, "parent_tid"),
		       parent_pid = (uint32_t)number_in(lttng, "parent_pid");
	struct lttng_task *task;
	struct rs_task described;

	if (!tid || !parent || tid == parent)
		return false;
	lttng->event.tid = parent;
	name_task(lttng, parent, text_in(lttng, "parent_comm"));
	describe(lttng, parent, parent_pid ? parent_pid : parent, 0);
	lttng_forget_task(lttng, tid);
	task = lttng_task(lttng, tid);
	task->tgid = pid ? pid : tid;
	task->birth = lttng->event.time;
	copy_text(task->name, sizeof(task->name), text_in(lttng, "child_comm"), SIZE_MAX);
	if (task->tgid == tid)
		lttng_inherit_files(lttng, lttng_task(lttng, parent)->tgid, tid);
	described = description_of(task, tid, lttng_task(lttng, parent)->tgid);
	return lttng_emit(lttng, type, &described);
}

static bool convert_exec(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = (uint32_t)number_in(lttng, "tid"),
		       old_tid = (uint32_t)number_in(lttng, "old_tid");
	const char *path = text_in(lttng, "filename"), *slash = strrchr(path, '/');
	struct lttng_cpu *cpu = &lttng->cpus[lttng->event.cpu];

	if (!tid)
		return false;
	name_task(lttng, tid, slash ? slash + 1 : path);
	describe(lttng, tid, tid, 0);
	if (old_tid && old_tid != tid) {
		lttng_forget_task(lttng, old_tid);
		cpu->current = cpu->current == old_tid ? tid : cpu->current;
	}
	return lttng_emit_text(lttng, type,
			       &(struct rs_program){ description_of(lttng_task(lttng, tid), tid, 0),
						     old_tid ? old_tid : tid, false },
			       path);
}

static bool convert_death(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = (uint32_t)number_in(lttng, "tid");
	struct rs_task described;

	if (!tid)
		return false;
	name_task(lttng, tid, text_in(lttng, "comm"));
	describe(lttng, tid, tid, 0);
	lttng_task(lttng, tid)->has_exited = true;
	described = description_of(lttng_task(lttng, tid), tid, 0);
	if (type == RS_TASK_FREE)
		lttng_forget_task(lttng, tid);
	return lttng_emit(lttng, type, &described);
}

/* It has more fields than a thread has here, so it stays an instant too. */
static bool convert_dumped_task(struct lttng *lttng, enum rs_type type)
{
	const uint32_t tid = (uint32_t)number_in(lttng, "tid"),
		       pid = (uint32_t)number_in(lttng, "pid");
	const uint64_t table = (uint64_t)number_in(lttng, "file_table_address");

	name_task(lttng, tid, text_in(lttng, "name"));
	describe(lttng, tid, pid, (uint32_t)number_in(lttng, "ppid"));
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
	{ "sched_process_fork", convert_fork, RS_TASK_NEW },
	{ "sched_process_exec", convert_exec, RS_TASK_EXEC },
	{ "sched_process_exit", convert_death, RS_TASK_EXIT },
	{ "sched_process_free", convert_death, RS_TASK_FREE },
	{ "lttng_statedump_process_state", convert_dumped_task, RS_TASK_FOUND },
	{ "lttng_statedump_end", end_dump, RS_TASK_FOUND },
	{ 0 },
};
#endif
