// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probes the kernel's functions, with kretprobes where it can and with kprobes elsewhere.
 *
 * register_kprobe() accepts many places at which a probe is fatal. So a probe is registered
 * disabled, which finds its address, and is enabled only once that has been checked.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "../compat/ftrace.h"
#include "../compat/registers.h"
#include "../filter.h"
#include "../memory.h"
#include "../ring.h"
#include "call.h"
#include "kprobe.h"

/* A kretprobe's maxactive. It is large because many threads may sleep in one function. */
#define MAX_OPEN_CALLS 256

struct kernel_probe {
	struct list_head link;
	struct rs_capture *capture;
	u16 number;
	struct kprobe *kprobe; /* &call.kp or &entry, whichever is registered */
	struct kretprobe call;
	struct kprobe entry; /* where the kernel refuses a kretprobe */
	struct kprobe optimizer_guard; /* registered if it has an address */
	char symbol[];
};

/*
 * As rs_irq_context(), but for the probed function. Some architectures enter a breakpoint's
 * handler as they would an NMI, and that level must not count.
 */
static u16 context_of_caller(struct kprobe *kprobe)
{
	unsigned long own_level = 0;

	if (in_nmi() && !kprobe_ftrace(kprobe))
		own_level = HARDIRQ_OFFSET;
	if (hardirq_count() > own_level)
		return RS_IN_HARDIRQ;
	if (in_serving_softirq())
		return RS_IN_SOFTIRQ;
	return 0;
}

/*
 * Unlike a tracepoint, a kprobe also fires on an offline CPU, whose ring other CPUs write; where
 * RCU does not keep the ring from being freed; and in what we call while we write a record.
 */
static bool can_record(struct rs_capture *capture)
{
	return cpu_online(raw_smp_processor_id()) && rcu_is_watching() &&
	       !raw_cpu_ptr(capture->rings)->writer.is_busy;
}

/*
 * A CPU that powers down, in idle or in a suspend, comes back as if by longjmp(). A kretprobe
 * would take the next return for that of a call which was left, and go to the wrong caller.
 */
static bool may_never_return(u16 irq_context)
{
	if (irq_context)
		return false;
	return !current->pid || is_idle_task(current) || system_state > SYSTEM_RUNNING;
}

/* Fills in the rest of @origin, and records the call if it is wanted. Returns whether it was. */
static bool record_call(struct kernel_probe *probe, struct rs_call_origin *origin,
			struct pt_regs *regs, const void *instance)
{
	struct rs_capture *capture = probe->capture;

	if (!can_record(capture)) {
		atomic_long_inc(&capture->missed_calls);
		return false;
	}
	origin->probe = probe->number;
	origin->irq_context = context_of_caller(probe->kprobe);
	if (!rs_filter_has_context(capture, origin->irq_context))
		return false;
	if (may_never_return(origin->irq_context))
		origin->has_return = false;
	rs_record_call(capture, *origin, regs, (unsigned long)probe->kprobe->addr, instance);
	return true;
}

/* A kretprobe's entry handler. It returns 1 to leave the return address alone. */
static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *call = get_kretprobe(instance);
	struct rs_call_origin *origin = (struct rs_call_origin *)instance->data;

	if (!call)
		return 1;
	origin->has_return = true;
	if (!record_call(container_of(call, struct kernel_probe, call), origin, regs, instance))
		return 1;
	return !origin->has_return;
}

/* Without its return, the collector ends the call's slice later, and marks it as cut. */
static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *call = get_kretprobe(instance);
	struct rs_capture *capture;

	if (!call)
		return 0;
	capture = container_of(call, struct kernel_probe, call)->capture;
	if (can_record(capture))
		rs_record_return(capture, *(struct rs_call_origin *)instance->data, regs, instance);
	return 0;
}

static int on_entry(struct kprobe *entry, struct pt_regs *regs)
{
	struct rs_call_origin origin = { .has_return = false };

	record_call(container_of(entry, struct kernel_probe, entry), &origin, regs, entry);
	return 0;
}

/* Returns whether a function starts at @address that is called @symbol, or MODULE:@symbol. */
static bool is_start_of(unsigned long address, const char *symbol)
{
	char found[KSYM_SYMBOL_LEN];
	const char *name = strchr(symbol, ':');

	name = name ? name + 1 : symbol;
	sprint_symbol(found, address);
	return !strncmp(found, name, strlen(name)) && str_has_prefix(found + strlen(name), "+0x0/");
}

/* Makes @kprobe the one in use, disabled, at @address or else at the probe's symbol. */
static void aim(struct kernel_probe *probe, struct kprobe *kprobe, unsigned long address)
{
	probe->kprobe = kprobe;
	kprobe->flags = KPROBE_FLAG_DISABLED;
	if (address)
		kprobe->addr = (kprobe_opcode_t *)address;
	else
		kprobe->symbol_name = probe->symbol;
}

static int register_disabled(struct kernel_probe *probe, unsigned long address)
{
	int err;

	aim(probe, &probe->call.kp, address);
	probe->call.entry_handler = on_call;
	probe->call.handler = on_return;
	probe->call.data_size = sizeof(struct rs_call_origin);
	probe->call.maxactive = MAX_OPEN_CALLS;
	err = register_kretprobe(&probe->call);
	if (err != -EINVAL || !RS_FTRACE_SITE_SIZE ||
	    !rs_is_traceable((unsigned long)probe->call.kp.addr))
		return err;

	/* The first instructions are ftrace's. Probe just after them, and do without the return. */
	aim(probe, &probe->entry, address);
	probe->entry.offset = RS_FTRACE_SITE_SIZE;
	probe->entry.pre_handler = on_entry;
	return register_kprobe(&probe->entry);
}

static void do_nothing(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

/*
 * Before the kernel turns a breakpoint into a jump, it waits with text_mutex held until every
 * preempted task has run. Beside a real-time task that polls, that is for ever. ARM's unwinder
 * logs a warning for each stack that passes through the jump's detour. The kernel leaves alone
 * an address that has a probe with a post_handler, even a disabled one.
 */
static int prevent_optimization(struct kernel_probe *probe)
{
	struct kprobe *guard = &probe->optimizer_guard;
	int err;

	if (!IS_ENABLED(CONFIG_OPTPROBES) || kprobe_ftrace(probe->kprobe))
		return 0;
	if (!IS_ENABLED(CONFIG_TASKS_RCU) && !IS_ENABLED(CONFIG_ARM_UNWIND))
		return 0;
	guard->addr = probe->kprobe->addr;
	guard->flags = KPROBE_FLAG_DISABLED;
	guard->post_handler = do_nothing;
	err = register_kprobe(guard);
	if (err)
		guard->addr = NULL;
	return err;
}

static void unregister(struct kernel_probe *probe)
{
	if (probe->kprobe == &probe->entry)
		unregister_kprobe(&probe->entry);
	else
		unregister_kretprobe(&probe->call);
	if (probe->optimizer_guard.addr)
		unregister_kprobe(&probe->optimizer_guard);
}

int rs_kprobes_add(struct rs_capture *capture, const struct rs_function_target *target)
{
	const size_t size = strlen(target->symbol) + 1;
	struct kernel_probe *probe;
	int err;

	/* The function's module may have been unloaded since the collector looked it up. */
	if (target->address && !is_start_of(target->address, target->symbol))
		return -ENOENT;
	probe = kzalloc(struct_size(probe, symbol, size), RS_GFP);
	if (!probe)
		return -ENOMEM;
	probe->capture = capture;
	probe->number = target->number;
	memcpy(probe->symbol, target->symbol, size);
	err = register_disabled(probe, target->address);
	if (err)
		goto free;

	/* The kernel's own kprobe events have this rule: what it cannot trace, they do not probe. */
	if (!target->may_be_notrace && !rs_is_traceable((unsigned long)probe->kprobe->addr)) {
		err = -ENOEXEC;
		goto unregister;
	}
	err = prevent_optimization(probe);
	if (err)
		goto unregister;
	err = enable_kprobe(probe->kprobe);
	if (err)
		goto unregister;
	list_add(&probe->link, &capture->kprobes);
	return 0;

unregister:
	unregister(probe);
free:
	kfree(probe);
	return err;
}

void rs_kprobes_remove_all(struct rs_capture *capture)
{
	struct kernel_probe *probe, *next;

	list_for_each_entry_safe(probe, next, &capture->kprobes, link) {
		unregister(probe);
		atomic_long_add(probe->call.nmissed + probe->kprobe->nmissed,
				&capture->missed_calls);
		list_del(&probe->link);
		kfree(probe);
	}
}
