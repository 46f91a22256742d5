// SPDX-License-Identifier: GPL-2.0-only
/* Describes tasks: for the probes, and for a collector that asks which ones exist. */
#include <linux/cred.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "memory.h"
#include "ring.h"
#include "tasks.h"
#include "user_memory.h"

void rs_describe_task(struct rs_task *to, struct task_struct *task)
{
	const struct pid *pid;

	*to = (struct rs_task){
		.birth = task->start_boottime,
		.tid = task->pid,
		.tgid = task->tgid,
		.uid = __kuid_val(task_uid(task)),
	};
	strscpy(to->comm, task->comm, sizeof(to->comm));

	rcu_read_lock();
	pid = READ_ONCE(task->thread_pid);
	if (pid) {
		to->parent = rcu_dereference(task->real_parent)->tgid;
		to->ns_tid = pid->numbers[pid->level].nr;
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
#pragma GCC unroll 4
	for (kind = 0; kind < RS_RSS_KINDS; kind++) {
		if (to->is_gone)
			to->kib[kind] = 0;
		else
			to->kib[kind] = get_mm_counter(mm, members[kind]) << (PAGE_SHIFT - 10);
	}
}

/* What is recorded of one task. */
struct description {
	struct rs_program program;
	struct rs_rss rss; /* valid if program.task.mm is set */
	bool is_blocked;
	u32 size; /* of the command line */
	char command_line[RS_MAX_COMMAND_LINE];
};

/* The most that a description takes as three records. */
#define MAX_RECORDS_SIZE                                                                   \
	(3 * sizeof(u32) + sizeof(struct rs_program) + RS_TEXT_ROOM(RS_MAX_COMMAND_LINE) + \
	 sizeof(struct rs_rss) + sizeof(struct rs_blocked))

/*
 * Copies what is resident of the @size bytes at @start in @mm, and returns how many that was. Only
 * a kernel thread may call it.
 *
 * access_process_vm() would wait for the mmap lock, which a stuck process can hold for ever, and
 * then for swap with that lock held. Merely trying the lock would fail on a busy process.
 */
static size_t copy_from_mm(void *to, struct mm_struct *mm, unsigned long start, size_t size)
{
	kthread_use_mm(mm);
	size = rs_copy_user(to, start, size);
	kthread_unuse_mm(mm);
	return size;
}

/* Fills in @to. Only a kernel thread may set @with_command_line. */
static void describe(struct description *to, struct task_struct *task, bool with_command_line)
{
	struct mm_struct *mm = get_task_mm(task);

	rs_describe_task(&to->program.task, task);
	to->program.old_tid = to->program.task.tid;
	to->program.is_cut = false;
	to->is_blocked = task_state_to_char(task) == 'D';
	to->size = 0;
	if (!mm)
		return;

	if (with_command_line && thread_group_leader(task)) {
		const unsigned long start = READ_ONCE(mm->arg_start);
		const unsigned long wanted = READ_ONCE(mm->arg_end) - start;

		to->size = copy_from_mm(to->command_line, mm, start,
					min_t(unsigned long, wanted, RS_MAX_COMMAND_LINE));
		to->program.is_cut = to->size < wanted;
	}
	/* After vfork() the address space is still the parent's. */
	if (!READ_ONCE(task->vfork_done)) {
		to->program.task.mm = (unsigned long)mm;
		rs_describe_rss(&to->rss, mm);
	}
	/* If the process has exited meanwhile, freeing its memory may wait for a disk. */
	rs_mmput_async(mm);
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

/* Runs @function in a worker, on any CPU that is not isolated, and waits for it. */
static void run_in_worker(struct work_struct *work, work_func_t function)
{
	INIT_WORK_ONSTACK(work, function);
	queue_work(system_dfl_wq, work);
	flush_work(work);
	destroy_work_on_stack(work);
}

struct first_dump {
	struct work_struct work;
	struct rs_capture *capture;
};

static void __init record_tasks(struct work_struct *work)
{
	struct rs_capture *capture = container_of(work, struct first_dump, work)->capture;
	struct description description;
	struct task_struct *task;
	int tid = 0;

	while ((task = get_next_task(&tid))) {
		describe(&description, task, true);
		put_task_struct(task);
		rs_record_text(capture, RS_TASK_FOUND, &description.program,
			       description.command_line, description.size);
		if (description.program.task.mm)
			rs_record(capture, RS_RSS, &description.rss);
		if (description.is_blocked)
			rs_record(capture, RS_TASK_BLOCKED,
				  &(struct rs_blocked){ description.program.task.tid });
		cond_resched();
	}
}

void __init rs_tasks_record(struct rs_capture *capture)
{
	struct first_dump dump = { .capture = capture };

	run_in_worker(&dump.work, record_tasks);
}

/* The tasks of one read(). */
struct listing {
	struct work_struct work;
	bool with_command_lines;
	int tid; /* the lowest that is still to be described */
	void *records;
	size_t size, room;
};

/* Appends a record without its text, laid out as it would be in a ring. */
static void append(struct listing *listing, enum rs_type type, const void *fields)
{
	u32 *header = listing->records + listing->size;

	*header = RS_HEADER(type, 0);
	memcpy(header + 1, fields, rs_format(type).size);
	listing->size += sizeof(*header) + rs_format(type).size;
}

static noinline void list_tasks(struct work_struct *work)
{
	struct listing *listing = container_of(work, struct listing, work);
	struct description description;

	while (listing->room - listing->size >= MAX_RECORDS_SIZE) {
		struct task_struct *task = get_next_task(&listing->tid);

		if (!task)
			break;
		describe(&description, task, listing->with_command_lines);
		put_task_struct(task);
		append(listing, RS_TASK_FOUND, &description.program);
		rs_put_text(listing->records + listing->size, description.command_line,
			    description.size);
		listing->size += RS_TEXT_ROOM(description.size);
		if (description.program.task.mm)
			append(listing, RS_RSS, &description.rss);
		if (description.is_blocked)
			append(listing, RS_TASK_BLOCKED,
			       &(struct rs_blocked){ description.program.task.tid });
		cond_resched();
	}
}

ssize_t rs_tasks_read(char __user *to, size_t room, loff_t *offset)
{
	const loff_t no_command_lines = *offset & RS_NO_COMMAND_LINES;
	struct listing listing = {
		.with_command_lines = !no_command_lines,
		.tid = clamp_t(loff_t, *offset - no_command_lines, 0, PID_MAX_LIMIT),
		.room = min_t(size_t, room, SZ_32K),
	};
	u32 spare[DIV_ROUND_UP(MAX_RECORDS_SIZE, sizeof(u32))] = {};
	ssize_t result = -EFAULT;

	if (room < MAX_RECORDS_SIZE)
		return -EINVAL;
	listing.records = rs_memory_alloc(listing.room);
	/* A snapshot must succeed on a board that is out of memory, if only a task at a time. */
	if (!listing.records) {
		listing.records = spare;
		listing.room = sizeof(spare);
	}

	if (listing.with_command_lines)
		run_in_worker(&listing.work, list_tasks);
	else
		list_tasks(&listing.work);

	if (!copy_to_user(to, listing.records, listing.size)) {
		*offset = no_command_lines + listing.tid;
		result = listing.size;
	}
	if (listing.records != spare)
		vfree(listing.records);
	return result;
}
