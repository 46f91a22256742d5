// SPDX-License-Identifier: GPL-2.0-only
/* Watches the mmap_lock of each process that maps a file. */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "stuck.h"

/*
 * Of the address spaces that map the file and are locked, grabs and returns the one at the lowest
 * address above @previous. Returns NULL if there is none.
 */
static struct mm_struct *grab_next_locked(struct address_space *mapping, unsigned long previous)
{
	struct mm_struct *found = NULL;
	struct rb_node *node;

	i_mmap_lock_read(mapping);
	for (node = rb_first_cached(&mapping->i_mmap); node; node = rb_next(node)) {
		struct mm_struct *mm = rb_entry(node, struct vm_area_struct, shared.rb)->vm_mm;

		if ((unsigned long)mm > previous && (!found || mm < found) &&
		    rwsem_is_locked(&mm->mmap_lock))
			found = mm;
	}
	if (found)
		mmgrab(found);
	i_mmap_unlock_read(mapping);
	return found;
}

static bool stays_locked(struct mm_struct *mm, unsigned long patience)
{
	const unsigned long deadline = jiffies + patience;

	while (rwsem_is_locked(&mm->mmap_lock)) {
		if (time_after(jiffies, deadline))
			return true;
		schedule_timeout_idle(1);
	}
	return false;
}

static void describe_owner(struct mm_struct *mm, struct rs_stuck_process *stuck)
{
	struct task_struct *process, *thread;

	*stuck = (struct rs_stuck_process){ 0 };
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (READ_ONCE(thread->mm) == mm && !(thread->flags & PF_KTHREAD)) {
			stuck->pid = process->pid;
			memcpy(stuck->name, process->comm, sizeof(stuck->name) - 1);
		}
	}
	rcu_read_unlock();
}

bool rs_find_stuck_process(struct inode *inode, unsigned long patience,
			   struct rs_stuck_process *stuck)
{
	unsigned long previous = 0;
	struct mm_struct *mm;
	bool is_stuck = false;

	while (!is_stuck && (mm = grab_next_locked(inode->i_mapping, previous))) {
		is_stuck = stays_locked(mm, patience);
		if (is_stuck)
			describe_owner(mm, stuck);
		previous = (unsigned long)mm;
		mmdrop(mm);
	}
	return is_stuck;
}
