// SPDX-License-Identifier: GPL-2.0-only
/* Builds the bitmap of watched processes, and keeps it up to date as they fork. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "filter.h"
#include "memory.h"

/* How many processes are looked at between two pauses. */
#define FIRST_BATCH 16

/* Returns whether @list names any thread of @process. The caller holds the RCU read lock. */
static bool is_listed(const struct rs_watch_list *list, const struct task_struct *process)
{
	unsigned int i;

	for (i = 0; i < list->count; i++) {
		const struct task_struct *listed =
			pid_task(find_pid_ns(list->pids[i], &init_pid_ns), PIDTYPE_PID);

		if (listed && listed->tgid == process->tgid)
			return true;
	}
	return false;
}

/* Returns whether @process, or an ancestor, is in @list. The caller holds the RCU read lock. */
static bool descends_from(const struct rs_watch_list *list, const struct task_struct *process)
{
	for (; process->pid && pid_alive(process); process = rcu_dereference(process->real_parent))
		if (is_listed(list, process))
			return true;
	return false;
}

/*
 * Leaves the RCU section for a moment, so that other tasks can run. Returns false if @process has
 * left the list of processes meanwhile, by its exit or by another thread's exec. Its link to the
 * next one is then stale, and it may have been freed.
 */
static bool pause_at(struct task_struct *process)
{
	bool is_in_list;

	get_task_struct(process);
	rcu_read_unlock();
	cond_resched();
	rcu_read_lock();
	is_in_list = pid_alive(process) && thread_group_leader(process);
	put_task_struct(process);
	return is_in_list;
}

/* Walks the processes, with a pause after every @batch. Returns false if it lost its place. */
static bool try_to_watch(unsigned long *watched, const struct rs_watch_list *list,
			 unsigned int batch)
{
	struct task_struct *process;
	unsigned int count = 0;
	bool is_whole = true;

	rcu_read_lock();
	for_each_process(process) {
		if (descends_from(list, process))
			set_bit(process->tgid, watched);
		if (++count % batch == 0 && !pause_at(process)) {
			is_whole = false;
			break;
		}
	}
	rcu_read_unlock();
	return is_whole;
}

/* Watches each existing process that is in @list, or has an ancestor there. */
static void watch_descendants(unsigned long *watched, const struct rs_watch_list *list)
{
	unsigned int batch = FIRST_BATCH;

	/* Each try has half as many pauses, so this ends however fast processes come and go. */
	while (!try_to_watch(watched, list, batch))
		batch *= 2;
}

int rs_filter_start(struct rs_capture *capture, const struct rs_watch_list *list)
{
	if (list->count || list->has_children) {
		unsigned long *watched = rs_memory_alloc(PID_MAX_LIMIT / BITS_PER_BYTE);

		if (!watched)
			return -ENOMEM;
		if (list->has_children)
			set_bit(current->tgid, watched);
		/* Publishes the bitmap. Pairs with the READ_ONCE() in rs_filter_has(). */
		smp_store_release(&capture->watched, watched);
		/*
		 * A child of a process that is not marked yet joins the end of the task list, so
		 * the walk still reaches it.
		 */
		watch_descendants(watched, list);
	}
	WRITE_ONCE(capture->collector, current->tgid);
	return 0;
}

void rs_filter_end(struct rs_capture *capture)
{
	vfree(capture->watched);
	WRITE_ONCE(capture->watched, NULL);
	WRITE_ONCE(capture->collector, 0);
}

/* Exit does not clear a bit, so it is set or cleared here when the pid is reused. */
void rs_filter_inherit(struct rs_capture *capture, const struct task_struct *child)
{
	unsigned long *watched = READ_ONCE(capture->watched);

	if (watched && child->pid == child->tgid)
		assign_bit(child->tgid, watched, test_bit(current->tgid, watched));
}
