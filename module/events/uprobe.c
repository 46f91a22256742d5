// SPDX-License-Identifier: GPL-2.0-only
/*
 * Places and removes the breakpoints of user probes.
 *
 * To do either, the kernel blocks every fork, and then takes the mmap_lock of each process that
 * maps the file. It waits for that lock without limit, and cannot be interrupted. So we first look
 * for a process that is stuck with it. One may still get stuck just afterwards, so a worker makes
 * the calls, and the collector waits for the worker only for a while.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../memory.h"
#include "../stuck.h"
#include "site.h"
#include "uprobe.h"

/* A process that keeps its mmap_lock for this long is stuck. */
#define STUCK_JIFFIES HZ
/* A worker that places or removes no breakpoint for this long is stuck. */
#define WORKER_JIFFIES (5 * HZ)
#define RETRY_JIFFIES HZ

struct user_probe {
	struct list_head link;
	struct file *file;
	struct work_struct placing;
	struct work_struct removal;
	int error; /* of @placing */
	struct rs_stuck_process stuck; /* if @error is -EDEADLK */
	unsigned int placed; /* how many of the last breakpoints are registered */
	unsigned int count;
	struct rs_static_site static_site;
	struct rs_output_slot *outputs;
	struct rs_breakpoint breakpoints[];
};

/* It is ordered, so a probe's removal follows its placing. */
static struct workqueue_struct *queue;
static DECLARE_WAIT_QUEUE_HEAD(worker_is_idle);
static atomic_t jobs; /* those that are queued or running, apart from retries */
static atomic_t progress; /* counts the breakpoints that have been placed or removed */

static LIST_HEAD(retired); /* the worker's own */

static void queue_job(struct work_struct *work)
{
	atomic_inc(&jobs);
	queue_work(queue, work);
}

static void end_job(void)
{
	if (atomic_dec_and_test(&jobs))
		wake_up(&worker_is_idle);
}

/* Returns 0 once every job is done, -EDEADLK if the worker is stuck, or -EINTR if we are killed. */
static int await_jobs(void)
{
	int before;
	long left;

	do {
		before = atomic_read(&progress);
		left = wait_event_killable_timeout(worker_is_idle, !atomic_read_acquire(&jobs),
						   WORKER_JIFFIES);
	} while (!left && atomic_read(&progress) != before);
	if (left < 0)
		return -EINTR;
	return left ? 0 : -EDEADLK;
}

/* The first breakpoint, which records calls, is placed last. So every call's end is seen. */
static void place(struct work_struct *work)
{
	struct user_probe *probe = container_of(work, struct user_probe, placing);

	while (probe->placed < probe->count && !probe->error) {
		struct rs_breakpoint *next = &probe->breakpoints[probe->count - probe->placed - 1];

		if (READ_ONCE(next->is_retired))
			break;
		if (rs_find_stuck_process(next->uprobe.inode, STUCK_JIFFIES, &probe->stuck))
			probe->error = -EDEADLK;
		else
			probe->error = rs_uprobe_register(&next->uprobe);
		if (!probe->error)
			probe->placed++;
		atomic_inc(&progress);
	}
	end_job();
}

/* Returns false if a stuck process is in the way. */
static bool unregister(struct user_probe *probe, unsigned long patience)
{
	for (; probe->placed; probe->placed--) {
		struct rs_uprobe *next = &probe->breakpoints[probe->count - probe->placed].uprobe;

		if (rs_find_stuck_process(next->inode, patience, &probe->stuck))
			return false;
		rs_uprobe_unregister(next);
		atomic_inc(&progress);
	}
	return true;
}

static void retry_removal(struct work_struct *work);
static DECLARE_DELAYED_WORK(retry, retry_removal);

/* Frees each retired probe that can be removed. They share one grace period. */
static void remove_retired(void)
{
	unsigned long patience = STUCK_JIFFIES;
	struct user_probe *probe, *next;
	LIST_HEAD(removed);

	list_for_each_entry_safe(probe, next, &retired, link) {
		if (unregister(probe, patience))
			list_move(&probe->link, &removed);
		else
			patience = 0;
	}
	if (!list_empty(&removed))
		rs_uprobes_sync();
	list_for_each_entry_safe(probe, next, &removed, link) {
		fput(probe->file);
		kfree(probe->outputs);
		kfree(probe);
		/* rs_uprobes_exit() waits for this worker to leave the module. */
		module_put(THIS_MODULE);
	}
	if (!list_empty(&retired))
		queue_delayed_work(queue, &retry, RETRY_JIFFIES);
}

static void retry_removal(struct work_struct *work)
{
	remove_retired();
}

/* Takes over the probes that retire() has left in a ring with this one. */
static void remove(struct work_struct *work)
{
	struct user_probe *probe = container_of(work, struct user_probe, removal);

	list_splice(&probe->link, &retired);
	list_add(&probe->link, &retired);
	remove_retired();
	if (!list_empty(&retired)) {
		probe = list_first_entry(&retired, struct user_probe, link);
		pr_info("ringside: uprobes stay until process %d releases its mmap_lock\n",
			probe->stuck.pid);
	}
	end_job();
}

/* Silences the probes of @list, which must not be empty, and gives them to the worker. */
static void retire(struct list_head *list)
{
	struct user_probe *probe;
	unsigned int i;

	list_for_each_entry(probe, list, link)
		for (i = 0; i < probe->count; i++)
			WRITE_ONCE(probe->breakpoints[i].is_retired, true);
	synchronize_rcu();

	probe = list_first_entry(list, struct user_probe, link);
	list_del_init(list);
	queue_job(&probe->removal);
}

static int add_outputs(struct user_probe *probe)
{
	probe->outputs = kcalloc(RS_OUTPUT_SLOTS, sizeof(*probe->outputs), RS_GFP);
	if (!probe->outputs)
		return -ENOMEM;
	for (unsigned int i = 0; i < probe->count; i++)
		probe->breakpoints[i].outputs = probe->outputs;
	return 0;
}

/* Returns a probe that holds the file and the module, or an ERR_PTR(). */
static struct user_probe *new_probe(struct rs_capture *capture,
				    const struct rs_function_target *target)
{
	struct inode *inode = d_real_inode(target->file->f_path.dentry);
	struct user_probe *probe;
	unsigned int i;

	if (!S_ISREG(inode->i_mode) || !target->site_count)
		return ERR_PTR(-EINVAL);
	probe = kzalloc(struct_size(probe, breakpoints, target->site_count), RS_GFP);
	if (!probe)
		return ERR_PTR(-ENOMEM);
	probe->count = target->site_count;
	if (target->static_site)
		memcpy(&probe->static_site, target->static_site, sizeof(probe->static_site));
	for (i = 0; i < probe->count; i++) {
		struct rs_breakpoint *breakpoint = &probe->breakpoints[i];
		struct rs_site *site = &breakpoint->site;

		memcpy(site, target->sites + i * sizeof(*site), sizeof(*site));
		if (site->offset >= i_size_read(inode)) {
			kfree(probe);
			return ERR_PTR(-EINVAL);
		}
		breakpoint->static_site = &probe->static_site;
		breakpoint->capture = capture;
		breakpoint->probe = target->number;
		breakpoint->first = probe->breakpoints;
		breakpoint->end = probe->breakpoints + probe->count;
		rs_breakpoint_init(breakpoint, inode);
	}
	if (probe->breakpoints[0].site.roles & RS_SITE_OUTPUT && add_outputs(probe)) {
		kfree(probe);
		return ERR_PTR(-ENOMEM);
	}
	INIT_WORK(&probe->placing, place);
	INIT_WORK(&probe->removal, remove);
	probe->file = get_file(target->file);
	__module_get(THIS_MODULE);
	return probe;
}

/* Names the stuck process in @extack. @stuck is NULL if it is not known. */
static void explain_deadlock(struct netlink_ext_ack *extack, const struct rs_stuck_process *stuck)
{
	/* Older kernels cannot format a message. At worst, two failures at once swap theirs. */
	static char message[80];

	if (!stuck || !stuck->pid) {
		NL_SET_ERR_MSG(extack, "some process is stuck with its mmap_lock held");
		return;
	}
	snprintf(message, sizeof(message), "process %d (%s) is stuck with its mmap_lock held",
		 stuck->pid, stuck->name);
	extack->_msg = message;
}

int rs_uprobes_add(struct rs_capture *capture, const struct rs_function_target *target)
{
	struct user_probe *probe = new_probe(capture, target);
	const struct rs_stuck_process *stuck = NULL;
	LIST_HEAD(failed);
	int err;

	if (IS_ERR(probe))
		return PTR_ERR(probe);
	queue_job(&probe->placing);
	err = await_jobs();
	if (!err) {
		err = probe->error;
		stuck = &probe->stuck;
	}
	if (!err) {
		list_add(&probe->link, &capture->uprobes);
		return 0;
	}

	if (err == -EDEADLK)
		explain_deadlock(target->extack, stuck);
	list_add(&probe->link, &failed);
	retire(&failed);
	if (stuck)
		await_jobs();
	return err;
}

void rs_uprobes_remove_all(struct rs_capture *capture)
{
	if (list_empty(&capture->uprobes))
		return;
	retire(&capture->uprobes);
	await_jobs();
}

int __init rs_uprobes_init(void)
{
	queue = alloc_ordered_workqueue("ringside", 0);
	return queue ? 0 : -ENOMEM;
}

void rs_uprobes_exit(void)
{
	cancel_delayed_work_sync(&retry);
	destroy_workqueue(queue);
}
