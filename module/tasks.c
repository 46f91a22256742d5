// SPDX-License-Identifier: GPL-2.0-only
/* Describes tasks: for the probes, and for a collector that asks which ones exist. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "memory.h"
#include "ring.h"
#include "tasks.h"

void rs_describe_task(struct rs_task *to, struct task_struct *task)
{
	*to = (struct rs_task){
		.birth = task->start_boottime,
		.tid = task->pid,
		.tgid = task->tgid,
		.uid = from_kuid_munged(&init_user_ns, task_uid(task)),
	};
	strscpy_pad(to->comm, task->comm, sizeof(to->comm));

	rcu_read_lock();
	if (pid_alive(task)) {
		to->parent = rcu_dereference(task->real_parent)->tgid;
		to->ns_tid = task_pid_nr_ns(task, task_active_pid_ns(task));
	}
	rcu_read_unlock();
}

void rs_describe_rss(struct rs_rss *to, struct mm_struct *mm)
{
	static const int members[RS_RSS_KINDS] = {
		[RS_RSS_FILE] = MM_FILEPAGES,
		[RS_RSS_ANON] = MM_ANONPAGES,
		[RS_RSS_SHMEM] = MM_SHMEMPAGES,
		[RS_RSS_SWAP] = MM_SWAPENTS,
	};
	unsigned int kind;

	to->mm = (unsigned long)mm;
	to->is_gone = !atomic_read(&mm->mm_users);
	for (kind = 0; kind < RS_RSS_KINDS; kind++) {
		if (to->is_gone)
			to->kib[kind] = 0;
		else
			to->kib[kind] = get_mm_counter(mm, members[kind]) << (PAGE_SHIFT - 10);
	}
}

/* One task's records, laid out as they would be in a ring. */
struct description {
	u32 header;
	struct rs_program program;
	/* The command line as text, and then an RS_RSS record if the task has its own memory. */
	u32 rest[(RS_TEXT_ROOM(RS_MAX_COMMAND_LINE) + sizeof(u32) + sizeof(struct rs_rss)) /
		 sizeof(u32)];
	char command_line[RS_MAX_COMMAND_LINE]; /* scratch, and not sent */
};

/* Writes the records of @task, and returns their size. It may sleep. */
static size_t describe(struct description *to, struct task_struct *task, bool with_command_line)
{
	struct mm_struct *mm = get_task_mm(task);
	/* After vfork() the address space is still the parent's. */
	const bool owns_mm = mm && !READ_ONCE(task->vfork_done);
	unsigned long wanted = 0;
	u32 *end = to->rest;
	int size = 0;

	if (with_command_line && mm && thread_group_leader(task)) {
		const unsigned long start = READ_ONCE(mm->arg_start);

		wanted = READ_ONCE(mm->arg_end) - start;
		size = access_process_vm(task, start, to->command_line,
					 min_t(unsigned long, wanted, RS_MAX_COMMAND_LINE),
					 FOLL_ANON);
	}
	to->header = RS_HEADER(RS_TASK_FOUND, 0);
	rs_describe_task(&to->program.task, task);
	to->program.old_tid = to->program.task.tid;
	to->program.is_cut = size < wanted;
	rs_put_text(end, to->command_line, size);
	end += RS_TEXT_ROOM(size) / sizeof(u32);

	if (owns_mm) {
		to->program.task.mm = (unsigned long)mm;
		*end++ = RS_HEADER(RS_RSS, 0);
		rs_describe_rss((struct rs_rss *)end, mm);
		end += sizeof(struct rs_rss) / sizeof(u32);
	}
	if (mm)
		mmput(mm);
	return (void *)end - (void *)to;
}

/*
 * Returns the first task whose tid is at least *@tid, and moves *@tid past it. The caller
 * puts the task. Returns NULL if there is none.
 */
static struct task_struct *get_next_task(int *tid)
{
	struct task_struct *task = NULL;
	struct pid *pid;

	rcu_read_lock();
	while (!task) {
		pid = idr_get_next(&init_pid_ns.idr, tid);
		if (!pid)
			break;
		task = get_pid_task(pid, PIDTYPE_PID);
		++*tid;
	}
	rcu_read_unlock();
	return task;
}

void __init rs_tasks_record(void)
{
	static struct description description __initdata;
	struct task_struct *task;
	int tid = 0;

	while ((task = get_next_task(&tid))) {
		describe(&description, task, true);
		put_task_struct(task);
		rs_record_text(RS_TASK_FOUND, &description.program, &description.rest[1],
			       description.rest[0]);
		if (description.program.task.mm)
			rs_record(RS_RSS, (void *)description.rest +
						  RS_TEXT_ROOM(description.rest[0]) + sizeof(u32));
	}
}

ssize_t rs_tasks_read(char __user *to, size_t room, loff_t *offset)
{
	const loff_t no_command_lines = *offset & RS_NO_COMMAND_LINES;
	int tid = clamp_t(loff_t, *offset - no_command_lines, 0, PID_MAX_LIMIT);
	struct description *description;
	ssize_t done = 0;

	if (room < sizeof(*description))
		return -EINVAL;
	description = kzalloc(sizeof(*description), RS_GFP);
	if (!description)
		return -ENOMEM;

	while (room - done >= sizeof(*description)) {
		struct task_struct *task = get_next_task(&tid);
		size_t size;

		if (!task)
			break;
		size = describe(description, task, !no_command_lines);
		put_task_struct(task);
		if (copy_to_user(to + done, description, size)) {
			done = -EFAULT;
			break;
		}
		done += size;
		*offset = no_command_lines + tid;
		cond_resched();
	}
	kfree(description);
	return done;
}
