// SPDX-License-Identifier: GPL-2.0-only
/*
 * x86's ORC unwinder searches its tables for each frame, at some 500 instructions.
 * What it finds is nearly always a fixed distance from one return address to the
 * next. So we remember those distances, and call it only when one is missing.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "unwind.h"

#define RULE_BITS 11

/* No distances, since those are whole words. */
enum {
	RULE_LEAVES_STACK = 1, /* an interrupt's frames end here */
	RULE_CALLED_BY_ENTRY, /* a system call's handler, whose frame has a random size */
};

/* The low half of an address, and its rule: one word, so any CPU may write it at any time. */
static u64 rules[1 << RULE_BITS];

static u64 *rule_for(unsigned long address)
{
	return &rules[hash_32(address, RULE_BITS)];
}

/* Returns 0 if a rule is missing. */
static unsigned int follow_rules(const void *slot, unsigned long *trace, unsigned int room,
				 bool is_in_interrupt)
{
	const void *const last = (unsigned long *)task_pt_regs(current) - 1;
	unsigned int count = 0;

	while (count < room) {
		unsigned long address;
		u64 rule;

		__get_kernel_nofault(&address, slot, unsigned long, missing);
		trace[count++] = address;
		rule = READ_ONCE(*rule_for(address)) - (address << 32);
		if (slot == last || (rule == RULE_LEAVES_STACK && is_in_interrupt))
			break;
		if (rule > THREAD_SIZE || rule <= RULE_LEAVES_STACK)
			goto missing;
		slot = rule == RULE_CALLED_BY_ENTRY ? last : slot + rule;
	}
	return count;
missing:
	return 0;
}

/* Steps to the caller, and notes how. Returns false at the end of an interrupt's own frames. */
static bool step_and_learn(struct unwind_state *state)
{
	const unsigned long address = state->ip, sp = state->sp;
	const enum stack_type stack = state->stack_info.type;
	const bool is_call = !state->regs;
	struct unwind_state without_bp = *state;
	u32 rule = 0;

	without_bp.bp = 0;
	unwind_next_frame(state);
	if (!is_call || state->error || unwind_done(state))
		return true;

	if (state->regs || state->stack_info.type != stack)
		rule = RULE_LEAVES_STACK;
	else if (unwind_next_frame(&without_bp) && without_bp.sp == state->sp)
		rule = state->sp - sp;
	else if (state->sp == (unsigned long)task_pt_regs(current))
		rule = RULE_CALLED_BY_ENTRY;
	WRITE_ONCE(*rule_for(address), address << 32 | rule);
	return rule != RULE_LEAVES_STACK;
}

static unsigned int search_tables(struct unwind_state *state, unsigned long *trace,
				  unsigned int room, bool is_in_interrupt)
{
	unsigned int count = 0;

	while (count < room && !unwind_done(state) &&
	       (trace[count] = unwind_get_return_address(state))) {
		count++;
		if (!step_and_learn(state) && is_in_interrupt)
			break;
	}
	return count;
}

noinline unsigned int rs_trace_here(unsigned long *trace, unsigned int room, bool is_in_interrupt)
{
	const unsigned int count = follow_rules((void **)__builtin_frame_address(0) + 1, trace,
						room, is_in_interrupt);
	struct unwind_state state;

	if (count)
		return count;
	unwind_start(&state, current, NULL, NULL);
	return search_tables(&state, trace, room, is_in_interrupt);
}

unsigned int rs_trace_interrupted(struct pt_regs *regs, unsigned long *trace, unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;

	unwind_start(&state, current, regs, NULL);
	if (!unwind_done(&state) && !state.regs)
		count = follow_rules((void **)state.sp - 1, trace, room, false);
	return count ?: search_tables(&state, trace, room, false);
}

unsigned int rs_trace_at_entry(struct pt_regs *regs, unsigned long *trace, unsigned int room,
			       bool is_in_interrupt)
{
	const unsigned int count = follow_rules((void *)regs->sp, trace, room, is_in_interrupt);
	struct unwind_state state;

	if (count)
		return count;
	unwind_start(&state, current, regs, NULL);
	return search_tables(&state, trace, room, is_in_interrupt);
}

/* A new module may lie where an old one did. */
static int forget_rules(struct notifier_block *block, unsigned long state, void *module)
{
	unsigned int i;

	for (i = 0; state == MODULE_STATE_COMING && i < ARRAY_SIZE(rules); i++)
		WRITE_ONCE(rules[i], 0);
	return NOTIFY_OK;
}

static struct notifier_block module_watcher = { .notifier_call = forget_rules };

int rs_unwinder_init(void)
{
	return register_module_notifier(&module_watcher);
}

void rs_unwinder_exit(void)
{
	unregister_module_notifier(&module_watcher);
}
