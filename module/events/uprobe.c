// SPDX-License-Identifier: GPL-2.0-only
/* Probes the functions of programs and libraries, with uprobes. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../compat/uprobes.h"
#include "../filter.h"
#include "../memory.h"
#include "call.h"
#include "uprobe.h"

struct user_probe {
	struct list_head link;
	u16 number;
	struct file *file;
	struct rs_uprobe user;
};

static LIST_HEAD(probes);

static struct rs_call_origin origin_of(struct uprobe_consumer *consumer)
{
	return (struct rs_call_origin){
		.probe = container_of(consumer, struct user_probe, user.consumer)->number,
		.has_return = RS_HAS_USER_RETURNS,
	};
}

static int on_user_call(struct uprobe_consumer *consumer, struct pt_regs *regs RS_UPROBE_DATA)
{
	if (rs_filter_has(current))
		rs_record_call(origin_of(consumer), regs, 0, NULL);
	return 0;
}

static int on_user_return(struct uprobe_consumer *consumer, unsigned long function,
			  struct pt_regs *regs RS_UPROBE_DATA)
{
	if (rs_filter_has(current))
		rs_record_return(origin_of(consumer), regs, NULL);
	return 0;
}

/* The uprobe's filter. A process that is not watched gets no breakpoint, and so pays nothing. */
static bool is_watched(struct uprobe_consumer *consumer, RS_UPROBE_CONTEXT struct mm_struct *mm)
{
	struct task_struct *process, *thread;
	bool found = false;

	if (mm == current->mm)
		return rs_filter_has(current);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		if (READ_ONCE(thread->mm) == mm && rs_filter_has(thread))
			found = true;
	rcu_read_unlock();
	return found;
}

static int attach_to_file(struct user_probe *probe, const struct rs_function_target *target)
{
	int err;

	probe->user = (struct rs_uprobe){
		.consumer = { .handler = on_user_call, .filter = is_watched },
		.inode = d_real_inode(target->file->f_path.dentry),
		.offset = target->offset,
	};
	if (RS_HAS_USER_RETURNS)
		probe->user.consumer.ret_handler = on_user_return;
	if (!S_ISREG(probe->user.inode->i_mode) || target->offset < 0)
		return -EINVAL;
	err = rs_uprobe_register(&probe->user);
	if (!err)
		probe->file = get_file(target->file);
	return err;
}

static void detach_from_file(struct user_probe *probe)
{
	rs_uprobe_unregister(&probe->user);
	fput(probe->file);
}

int rs_uprobes_add(const struct rs_function_target *target, u16 number)
{
	struct user_probe *probe = kzalloc(sizeof(*probe), RS_GFP);
	int err;

	if (!probe)
		return -ENOMEM;
	probe->number = number;
	err = attach_to_file(probe, target);
	if (err)
		kfree(probe);
	else
		list_add(&probe->link, &probes);
	return err;
}

void rs_uprobes_remove_all(void)
{
	struct user_probe *probe, *next;

	list_for_each_entry_safe(probe, next, &probes, link)
	{
		detach_from_file(probe);
		list_del(&probe->link);
		kfree(probe);
	}
}
