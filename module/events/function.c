// SPDX-License-Identifier: GPL-2.0-only
/* Records the calls and returns of any function. kprobe.c and uprobe.c place the probes. */
#include <linux/uaccess.h>

#include "../compat/compat.h"
#include "../compat/registers.h"
#include "../ring.h"
#include "../stacks.h"
#include "../user_memory.h"
#include "call.h"
#include "function.h"
#include "kprobe.h"
#include "uprobe.h"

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

void rs_record_call(struct rs_capture *capture, struct rs_call_origin origin, struct pt_regs *regs,
		    unsigned long function, const void *instance)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const struct rs_convention *convention = rs_convention(abi);
	struct rs_call fields = { 0 };
	unsigned int i;

	if (!convention->word)
		return;
	fields.probe = origin.probe;
	fields.has_return = origin.has_return;
	fields.irq_context = origin.irq_context;
	if (!origin.is_inside) {
		for (i = 0; i < ARRAY_SIZE(fields.args); i++)
			fields.args[i] = value_at(convention->args[i], regs, abi, !instance);
		fields.caller = value_at(convention->caller, regs, abi, !instance);
	}
	fields.id = (unsigned long)instance;
	if (!instance)
		fields.id = rs_register(regs, abi, convention->sp);

	if (rs_stack_is_wanted(capture, RS_STACK_PROBE) && !origin.has_no_stack)
		rs_stack_at_entry(capture, regs, function, fields.caller, origin.irq_context);
	rs_record_inline(capture, RS_CALL, &fields);
}

void rs_record_return(struct rs_capture *capture, struct rs_call_origin origin,
		      struct pt_regs *regs, const void *instance)
{
	struct rs_return fields = {
		.id = (unsigned long)instance,
		.result = (long)regs_return_value(regs),
		.probe = origin.probe,
		.irq_context = origin.irq_context,
	};

	rs_record_inline(capture, RS_RETURN, &fields);
}

u64 rs_user_caller(struct pt_regs *regs)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const struct rs_convention *convention = rs_convention(abi);

	if (!convention->word)
		return 0;
	return value_at(convention->caller, regs, abi, true);
}

u64 rs_user_first_argument(struct pt_regs *regs)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const struct rs_convention *convention = rs_convention(abi);

	if (!convention->word)
		return 0;
	return value_at(convention->args[0], regs, abi, true);
}

void rs_record_user_end(struct rs_capture *capture, u16 probe, struct pt_regs *regs,
			enum rs_site_role role, unsigned long output)
{
	const enum rs_abi abi = rs_abi_of(regs);
	const struct rs_convention *convention = rs_convention(abi);
	struct rs_return fields = { .probe = probe };
	u64 stored;

	if (!convention->word)
		return;
	/* The id is the stack pointer as it was at the entry, and so with any return address. */
	fields.id = rs_register(regs, abi, convention->sp);
	if (role == RS_SITE_RESUME) {
		fields.caller = instruction_pointer(regs);
		if (convention->caller & RS_ON_STACK)
			fields.id -= convention->word;
	} else {
		fields.caller = rs_user_caller(regs);
	}
	if (role == RS_SITE_JUMP) {
		fields.ending = RS_JUMPED;
	} else if (output && !(int)regs_return_value(regs) &&
		   rs_peek_user(&stored, output, convention->word)) {
		fields.ending = RS_STORED;
		fields.result = stored;
	} else {
		fields.result = (long)regs_return_value(regs);
	}
	rs_record(capture, RS_RETURN, &fields);
}

int rs_functions_add(struct rs_capture *capture, const struct rs_function_target *target)
{
	int err;

	if (capture->function_count == RS_MAX_PROBED_FUNCTIONS)
		return -ENOSPC;
	if (target->file)
		err = rs_uprobes_add(capture, target);
	else
		err = rs_kprobes_add(capture, target);
	if (!err)
		capture->function_count++;
	return err;
}

void rs_functions_remove_all(struct rs_capture *capture)
{
	rs_uprobes_remove_all(capture);
	rs_kprobes_remove_all(capture);
}
