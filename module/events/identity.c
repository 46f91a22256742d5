// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "always": the birth, names and death of tasks. Every record describes its task
 * in full, so that even one that is first seen as it dies gets a name.
 */
#include <linux/binfmts.h>

#include "../filter.h"
#include "../probes.h"
#include "../tasks.h"
#include "../user_memory.h"
#include "kmem.h"
#include "syscall.h"

static void record_task(struct rs_capture *capture, enum rs_type type, struct task_struct *task)
{
	struct rs_task described;

	rs_describe_task(&described, task);
	rs_record(capture, type, &described);
}

static void probe_newtask(void *capture, struct task_struct *task, u64 clone_flags)
{
	/* A thread, or a child of vfork(), shares an address space that is known already. */
	struct mm_struct *own_mm = clone_flags & CLONE_VM ? NULL : task->mm;
	struct rs_task described;

	rs_filter_inherit(capture, task);
	rs_describe_task(&described, task);
	described.mm = (unsigned long)own_mm;
	rs_record(capture, RS_TASK_NEW, &described);
	if (own_mm)
		rs_record_initial_rss(capture, own_mm);
}

/* The tracepoint fires before task->comm changes. */
static void probe_rename(void *capture, struct task_struct *task, const char *comm)
{
	struct rs_task described;

	rs_describe_task(&described, task);
	strscpy_pad(described.comm, comm, sizeof(described.comm));
	rs_record(capture, RS_TASK_RENAME, &described);
}

static void probe_exec(void *capture, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *bprm)
{
	struct mm_struct *mm = task->mm;
	const unsigned long wanted = mm->arg_end - mm->arg_start;
	u32 size = min_t(unsigned long, wanted, RS_MAX_COMMAND_LINE);
	char command_line[RS_MAX_COMMAND_LINE];
	struct rs_program *program;
	struct rs_slot slot;

	rs_syscall_name_program(capture, old_tid, bprm->filename);
	size = rs_copy_user(command_line, mm->arg_start, size);

	if (!rs_reserve_text(capture, &slot, RS_TASK_EXEC, command_line, size))
		return;
	program = slot.fields;
	rs_describe_task(&program->task, task);
	program->task.mm = (unsigned long)mm;
	program->old_tid = old_tid;
	program->is_cut = size < wanted;
	rs_commit(&slot);
	rs_record_initial_rss(capture, mm);
}

static void probe_exit(void *capture, struct task_struct *task, bool group_dead)
{
	record_task(capture, RS_TASK_EXIT, task);
}

static void probe_free(void *capture, struct task_struct *task)
{
	record_task(capture, RS_TASK_FREE, task);
}

#include "../compat/identity.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_TASK_NEW, task_newtask, probe_newtask),
	RS_PROBE(RS_TASK_RENAME, task_rename, probe_rename),
	RS_PROBE(RS_TASK_EXEC, sched_process_exec, probe_exec),
	RS_PROBE(RS_TASK_EXIT, sched_process_exit, probe_exit),
	RS_PROBE(RS_TASK_FREE, sched_process_free, probe_free),
	RS_OLDER_IDENTITY_PROBES,
};

const struct rs_group rs_identity_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
