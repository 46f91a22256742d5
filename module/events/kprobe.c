// SPDX-License-Identifier: GPL-2.0-only
/* Probes the kernel's functions, with kretprobes where it can and with kprobes elsewhere. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "../compat/registers.h"
#include "../filter.h"
#include "../ring.h"
#include "call.h"
#include "kprobe.h"

/* A kretprobe's maxactive. It is large because many threads may sleep in one function. */
#define MAX_OPEN_CALLS 256

struct kernel_probe {
	struct list_head link;
	u16 number;
	bool is_entry_only; /* @entry is in use, and not @kernel */
	union {
		struct kretprobe kernel;
		struct kprobe entry; /* where a return cannot be probed */
	};
	char symbol[];
};

static LIST_HEAD(probes);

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
	struct rs_call_origin *origin = (struct rs_call_origin *)instance->data;

	origin->irq_context = context_of_caller();
	origin->has_return = true;
	if (!kernel || !rs_filter_has_context(origin->irq_context))
		return 1;
	origin->probe = container_of(kernel, struct kernel_probe, kernel)->number;
	rs_record_call(*origin, regs, (unsigned long)kernel->kp.addr, instance);
	return 0;
}

static int on_kernel_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	rs_record_return(*(struct rs_call_origin *)instance->data, regs, instance);
	return 0;
}

/* The handler of the plain kprobe that stands in for a refused kretprobe. */
static int on_kernel_entry(struct kprobe *entry, struct pt_regs *regs)
{
	const struct rs_call_origin origin = {
		.probe = container_of(entry, struct kernel_probe, entry)->number,
		.irq_context = context_of_caller(),
	};

	if (rs_filter_has_context(origin.irq_context))
		rs_record_call(origin, regs, (unsigned long)entry->addr, entry);
	return 0;
}

static int attach_to_kernel(struct kernel_probe *probe)
{
	int err;

	probe->kernel.kp.symbol_name = probe->symbol;
	probe->kernel.entry_handler = on_kernel_call;
	probe->kernel.handler = on_kernel_return;
	probe->kernel.data_size = sizeof(struct rs_call_origin);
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
static u64 detach_from_kernel(struct kernel_probe *probe)
{
	if (probe->is_entry_only) {
		unregister_kprobe(&probe->entry);
		return probe->entry.nmissed;
	}
	unregister_kretprobe(&probe->kernel);
	return probe->kernel.nmissed + probe->kernel.kp.nmissed;
}

int rs_kprobes_add(const struct rs_function_target *target, u16 number)
{
	const size_t size = strlen(target->symbol) + 1;
	struct kernel_probe *probe;
	int err;

	probe = kzalloc(struct_size(probe, symbol, size), GFP_KERNEL);
	if (!probe)
		return -ENOMEM;
	probe->number = number;
	memcpy(probe->symbol, target->symbol, size);
	err = attach_to_kernel(probe);
	if (err)
		kfree(probe);
	else
		list_add(&probe->link, &probes);
	return err;
}

u64 rs_kprobes_remove_all(void)
{
	struct kernel_probe *probe, *next;
	u64 missed = 0;

	list_for_each_entry_safe(probe, next, &probes, link)
	{
		missed += detach_from_kernel(probe);
		list_del(&probe->link);
		kfree(probe);
	}
	return missed;
}
