// SPDX-License-Identifier: GPL-2.0-only
/* What a thread does at a user probe's breakpoint. It changes no register and no memory. */
#include <linux/sched/signal.h>

#include "../compat/registers.h"
#include "../filter.h"
#include "../ring.h"
#include "../stacks.h"
#include "../user_memory.h"
#include "call.h"
#include "site.h"

static struct rs_breakpoint *breakpoint_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct rs_breakpoint, uprobe.consumer);
}

/* Returns the value of a register of struct rs_operand. */
static u64 value_of(u8 number, struct pt_regs *regs, enum rs_abi abi)
{
	if (number == RS_PC)
		return instruction_pointer(regs);
	if (number >= rs_convention(abi)->register_count)
		return 0;
	return rs_register(regs, abi, number);
}

/* Returns the value of @operand, or its address if it is in memory. */
static u64 evaluate(const struct rs_operand *operand, struct pt_regs *regs, enum rs_abi abi)
{
	return value_of(operand->base, regs, abi) + operand->displacement +
	       (value_of(operand->index, regs, abi) << (operand->shift & 3));
}

/* Returns whether the jump at @site is known to go to code that the collector has not followed. */
static bool jumps_away(const struct rs_site *site, struct pt_regs *regs)
{
	const struct rs_operand *operand = &site->target;
	const enum rs_abi abi = rs_abi_of(regs);
	const unsigned int word = rs_convention(abi)->word;
	unsigned int i;
	u64 target;

	if (!site->followed[0].size)
		return true;
	target = evaluate(operand, regs, abi);
	if (word == sizeof(u32))
		target = (u32)target;
	if (operand->is_in_memory && (!word || !rs_peek_user(&target, target, word)))
		return false;
	for (i = 0; i < ARRAY_SIZE(site->followed); i++)
		if (target - instruction_pointer(regs) - site->followed[i].start <
		    site->followed[i].size)
			return false;
	return true;
}

/* Returns whether the call will return to a site of the probe's, which will then see its end. */
static bool returns_to_site(const struct rs_breakpoint *breakpoint, struct pt_regs *regs)
{
	const u64 offset = breakpoint->site.offset + rs_user_caller(regs) -
			   instruction_pointer(regs);
	const struct rs_breakpoint *other;

	for (other = breakpoint->first; other < breakpoint->end; other++)
		if (other->site.roles & RS_SITE_RESUME && other->site.offset == offset)
			return true;
	return false;
}

/* Sets *@value to a static probe's @argument. Returns false if that cannot be read. */
static bool read_argument(u64 *value, const struct rs_static_argument *argument,
			  struct pt_regs *regs)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const unsigned int size = argument->size;
	u64 found = evaluate(&argument->operand, regs, abi);

	*value = 0;
	if (!size || size > sizeof(*value))
		return false;
	if (rs_convention(abi)->word == sizeof(u32) && argument->operand.is_in_memory)
		found = (u32)found;
	if (!argument->operand.is_in_memory)
		*value = found & GENMASK_ULL(8 * size - 1, 0);
	else if (rs_copy_user(value, found, size) != size)
		return false;
	if (argument->is_signed)
		*value = sign_extend64(*value, 8 * size - 1);
	return true;
}

static noinline void record_static_call(struct rs_capture *capture,
					const struct rs_breakpoint *breakpoint,
					struct pt_regs *regs)
{
	const struct rs_static_site *site = breakpoint->static_site;
	const unsigned int count = min_t(u32, site->argument_count, RS_MAX_STATIC_ARGS);
	struct rs_static_call fields = { .probe = breakpoint->probe };
	u64 values[RS_MAX_STATIC_ARGS];

	for (unsigned int i = 0; i < count; i++)
		if (read_argument(&values[i], &site->arguments[i], regs))
			fields.known |= BIT(i);
	if (rs_stack_is_wanted(capture, RS_STACK_PROBE))
		rs_stack_at_entry(capture, regs, 0, 0, 0);
	rs_record_text(capture, RS_STATIC_CALL, &fields, values, count * sizeof(u64));
}

static void keep_output(const struct rs_breakpoint *breakpoint, struct pt_regs *regs)
{
	struct rs_output_slot *slot = &breakpoint->outputs[current->pid % RS_OUTPUT_SLOTS];
	const unsigned long address = rs_user_first_argument(regs);

	WRITE_ONCE(slot->address, address);
	WRITE_ONCE(slot->check, address + current->pid);
}

static void record_end(struct rs_capture *capture, const struct rs_breakpoint *breakpoint,
		       struct pt_regs *regs, enum rs_site_role role)
{
	unsigned long output = 0;

	if (breakpoint->outputs) {
		const struct rs_output_slot *slot =
			&breakpoint->outputs[current->pid % RS_OUTPUT_SLOTS];

		output = READ_ONCE(slot->address);
		if (READ_ONCE(slot->check) != output + current->pid)
			output = 0;
	}
	rs_record_user_end(capture, breakpoint->probe, regs, role, output);
}

static void record(struct rs_capture *capture, const struct rs_breakpoint *breakpoint,
		   struct pt_regs *regs)
{
	const struct rs_site *site = &breakpoint->site;
	const struct rs_call_origin origin = {
		.probe = breakpoint->probe,
		.has_return = site->roles & RS_SITE_CALL,
		.is_inside = site->roles & RS_SITE_INSIDE,
		.has_no_stack = site->roles & RS_SITE_NO_STACK,
	};

	if (site->roles & RS_SITE_STATIC)
		record_static_call(capture, breakpoint, regs);
	if (site->roles & RS_SITE_RESUME)
		record_end(capture, breakpoint, regs, RS_SITE_RESUME);
	if (site->roles & (RS_SITE_CALL | RS_SITE_INSTANT | RS_SITE_INSIDE))
		rs_record_call(capture, origin, regs, 0, NULL);
	if (site->roles & RS_SITE_OUTPUT && breakpoint->outputs)
		keep_output(breakpoint, regs);
	if (site->roles & RS_SITE_RETURN)
		record_end(capture, breakpoint, regs, RS_SITE_RETURN);
	if (site->roles & RS_SITE_JUMP && jumps_away(site, regs) &&
	    !returns_to_site(breakpoint, regs))
		record_end(capture, breakpoint, regs, RS_SITE_JUMP);
}

static int on_breakpoint(struct uprobe_consumer *consumer, struct pt_regs *regs RS_UPROBE_DATA)
{
	const struct rs_breakpoint *breakpoint = breakpoint_of(consumer);
	int result = 0;

	rcu_read_lock();
	/* While its removal is put off, each process that comes here is freed of it. */
	if (READ_ONCE(breakpoint->is_retired))
		result = UPROBE_HANDLER_REMOVE;
	else if (rs_filter_has(breakpoint->capture, current))
		record(breakpoint->capture, breakpoint, regs);
	rcu_read_unlock();
	return result;
}

/* The caller holds the RCU read lock. */
static bool has_watched_thread(struct rs_capture *capture, const struct mm_struct *mm)
{
	struct task_struct *process, *thread;

	if (mm == current->mm)
		return rs_filter_has(capture, current);
	for_each_process_thread(process, thread)
		if (READ_ONCE(thread->mm) == mm && rs_filter_has(capture, thread))
			return true;
	return false;
}

/* The uprobe's filter. A process that is not watched gets no breakpoint, and so pays nothing. */
static bool is_wanted(struct uprobe_consumer *consumer, RS_UPROBE_CONTEXT struct mm_struct *mm)
{
	const struct rs_breakpoint *breakpoint = breakpoint_of(consumer);
	bool wanted;

	rcu_read_lock();
	wanted = !READ_ONCE(breakpoint->is_retired) && has_watched_thread(breakpoint->capture, mm);
	rcu_read_unlock();
	return wanted;
}

void rs_breakpoint_init(struct rs_breakpoint *breakpoint, struct inode *inode)
{
	breakpoint->uprobe = (struct rs_uprobe){
		.consumer = { .handler = on_breakpoint, .filter = is_wanted },
		.inode = inode,
		.offset = breakpoint->site.offset,
		.semaphore = breakpoint->static_site->semaphore,
	};
}
