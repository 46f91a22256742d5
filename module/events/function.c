// SPDX-License-Identifier: GPL-2.0-only
/* Records the calls and returns of any function, through kretprobes and uprobes. */
#include <linux/file.h>
#include <linux/kprobes.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../compat/compat.h"
#include "../compat/registers.h"
#include "../compat/uprobes.h"
#include "../filter.h"
#include "../ring.h"
#include "../stacks.h"
#include "function.h"

/* A kretprobe's maxactive. It is large because many threads may sleep in one function. */
#define MAX_OPEN_CALLS 256

struct function_probe {
	u16 number;
	bool is_entry_only; /* @entry is in use, and not @kernel */
	struct file *file; /* NULL for a kernel function */
	union {
		struct kretprobe kernel;
		struct kprobe entry; /* where a return cannot be probed */
		struct rs_uprobe user;
	};
	char symbol[];
};

/* What a call and its return have in common. A kretprobe keeps it in its instance. */
struct call_origin {
	u16 probe;
	u16 irq_context;
	bool has_return;
};

static struct function_probe *probes[RS_MAX_PROBES];
static unsigned int probe_count;

/* Returns the word at @address on a user or kernel stack, or 0 if it cannot be read. */
static u64 word_at(u64 address, unsigned int size, bool is_user)
{
	unsigned long word;
	u64 value;

	if (is_user) {
		if (!rs_peek_user(&value, address, size))
			return 0;
		return value;
	}
	if (copy_from_kernel_nofault(&word, (void *)(unsigned long)address, sizeof(word)))
		return 0;
	return word;
}

/* Returns the value at @location, which is a register or a stack slot of struct rs_convention. */
static __always_inline u64 value_at(u8 location, struct pt_regs *regs, enum rs_abi abi,
				    bool is_user)
{
	const struct rs_convention *convention = rs_convention(abi);

	if (likely(!(location & RS_ON_STACK)))
		return rs_register(regs, abi, location);
	return word_at(rs_register(regs, abi, convention->sp) +
			       (location & ~RS_ON_STACK) * convention->word,
		       convention->word, is_user);
}

/*
 * Records a call. Its id, which the return must repeat, is the address of @instance in the
 * kernel. In user space @instance is NULL, and the id is the stack pointer as it will be
 * after the return.
 */
static __maybe_unused void record_call(struct call_origin origin, struct pt_regs *regs,
				       unsigned long function, const void *instance)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const struct rs_convention *convention = rs_convention(abi);
	struct rs_call fields;
	unsigned int i;

	if (!convention->word)
		return;
	fields.probe = origin.probe;
	fields.has_return = origin.has_return;
	fields.irq_context = origin.irq_context;
	for (i = 0; i < ARRAY_SIZE(fields.args); i++)
		fields.args[i] = value_at(convention->args[i], regs, abi, !instance);
	fields.caller = value_at(convention->caller, regs, abi, !instance);
	fields.id = (unsigned long)instance;
	if (!instance) {
		fields.id = rs_register(regs, abi, convention->sp);
		/* The return will pop the return address. */
		if (convention->caller & RS_ON_STACK)
			fields.id += convention->word;
	}

	if (rs_stack_is_wanted(RS_STACK_PROBE))
		rs_stack_at_entry(regs, function, fields.caller, origin.irq_context);
	rs_record(RS_CALL, &fields);
}

static __maybe_unused void record_return(struct call_origin origin, struct pt_regs *regs,
					 const void *instance)
{
	struct rs_return fields = {
		.id = instance ? (unsigned long)instance : user_stack_pointer(regs),
		.result = (long)regs_return_value(regs),
		.probe = origin.probe,
		.irq_context = origin.irq_context,
	};

	rs_record(RS_RETURN, &fields);
}

#ifdef CONFIG_KRETPROBES
/*
 * As rs_irq_context(), but for the probed function. Some architectures enter a breakpoint's
 * handler as they would an NMI, and that level must not count.
 */
static u16 context_of_caller(void)
{
	const unsigned long own_level = in_nmi() ? HARDIRQ_OFFSET : 0;

	if (hardirq_count() > own_level)
		return RS_IN_HARDIRQ;
	if (in_serving_softirq())
		return RS_IN_SOFTIRQ;
	return 0;
}

/* A kretprobe's entry handler. It returns 1 to have no return handler called. */
static int on_kernel_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kretprobe *kernel = get_kretprobe(instance);
	struct call_origin *origin = (struct call_origin *)instance->data;

	origin->irq_context = context_of_caller();
	origin->has_return = true;
	if (!kernel || !rs_filter_has_context(origin->irq_context))
		return 1;
	origin->probe = container_of(kernel, struct function_probe, kernel)->number;
	record_call(*origin, regs, (unsigned long)kernel->kp.addr, instance);
	return 0;
}

static int on_kernel_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	record_return(*(struct call_origin *)instance->data, regs, instance);
	return 0;
}

/* The handler of the plain kprobe that stands in for a refused kretprobe. */
static int on_kernel_entry(struct kprobe *entry, struct pt_regs *regs)
{
	const struct call_origin origin = {
		.probe = container_of(entry, struct function_probe, entry)->number,
		.irq_context = context_of_caller(),
	};

	if (rs_filter_has_context(origin.irq_context))
		record_call(origin, regs, (unsigned long)entry->addr, entry);
	return 0;
}

static int attach_to_kernel(struct function_probe *probe)
{
	int err;

	probe->kernel.kp.symbol_name = probe->symbol;
	probe->kernel.entry_handler = on_kernel_call;
	probe->kernel.handler = on_kernel_return;
	probe->kernel.data_size = sizeof(struct call_origin);
	probe->kernel.maxactive = MAX_OPEN_CALLS;
	err = register_kretprobe(&probe->kernel);
	if (err != -EINVAL || !RS_FTRACE_SITE_SIZE)
		return err;

	/* The first instructions are ftrace's. Probe just after them, and do without the return. */
	probe->is_entry_only = true;
	probe->entry = (struct kprobe){ .symbol_name = probe->symbol,
					.offset = RS_FTRACE_SITE_SIZE,
					.pre_handler = on_kernel_entry };
	return register_kprobe(&probe->entry);
}

/* Returns how many calls the probe missed. */
static u64 detach_from_kernel(struct function_probe *probe)
{
	if (probe->is_entry_only) {
		unregister_kprobe(&probe->entry);
		return probe->entry.nmissed;
	}
	unregister_kretprobe(&probe->kernel);
	return probe->kernel.nmissed + probe->kernel.kp.nmissed;
}
#else
#define attach_to_kernel(probe) (-ENOPKG)
#define detach_from_kernel(probe) 0
#endif

#ifdef CONFIG_UPROBES
static struct call_origin origin_of(struct uprobe_consumer *consumer)
{
	return (struct call_origin){
		.probe = container_of(consumer, struct function_probe, user.consumer)->number,
		.has_return = RS_HAS_USER_RETURNS,
	};
}

static int on_user_call(struct uprobe_consumer *consumer, struct pt_regs *regs RS_UPROBE_DATA)
{
	if (rs_filter_has(current))
		record_call(origin_of(consumer), regs, 0, NULL);
	return 0;
}

static int on_user_return(struct uprobe_consumer *consumer, unsigned long function,
			  struct pt_regs *regs RS_UPROBE_DATA)
{
	if (rs_filter_has(current))
		record_return(origin_of(consumer), regs, NULL);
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

static int attach_to_file(struct function_probe *probe, const struct rs_function_target *target)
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

static void detach_from_file(struct function_probe *probe)
{
	rs_uprobe_unregister(&probe->user);
	fput(probe->file);
}
#else
#define attach_to_file(probe, target) (-ENOPKG)
#define detach_from_file(probe) ((void)0)
#endif

int rs_functions_add(const struct rs_function_target *target)
{
	const size_t size = target->file ? 0 : strlen(target->symbol) + 1;
	struct function_probe *probe;
	int err;

	if (probe_count == RS_MAX_PROBES)
		return -ENOSPC;
	probe = kzalloc(struct_size(probe, symbol, size), GFP_KERNEL);
	if (!probe)
		return -ENOMEM;
	probe->number = probe_count;
	if (target->file) {
		err = attach_to_file(probe, target);
	} else {
		memcpy(probe->symbol, target->symbol, size);
		err = attach_to_kernel(probe);
	}
	if (err)
		kfree(probe);
	else
		probes[probe_count++] = probe;
	return err;
}

u64 rs_functions_remove_all(void)
{
	u64 missed = 0;

	while (probe_count) {
		struct function_probe *probe = probes[--probe_count];

		if (probe->file)
			detach_from_file(probe);
		else
			missed += detach_from_kernel(probe);
		kfree(probe);
	}
	return missed;
}
