// SPDX-License-Identifier: GPL-2.0-only
/*
 * x86's ORC unwinder searches its tables for each frame, at some 500 instructions.
 * What it finds is nearly always a fixed distance to the next return address, from
 * the last one or from bp. So we remember those, and call it only when one is missing.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "unwind.h"

#define RULE_BITS 11
#define SAVED_SIZE (6 * sizeof(long))
#define BP_UNCHANGED 0
#define NOWHERE U8_MAX

#define peek(to, address, label) __get_kernel_nofault(to, (void *)(address), unsigned long, label)

enum base {
	BASE_NONE,
	BASE_SP,
	BASE_BP,
	BASE_SAVED_SP, /* a realigned frame keeps its caller's sp below bp */
	BASE_OTHER_STACK, /* an interrupt's frames end here */
};

/* One word, so that any CPU may replace it at any time. */
union rule {
	u64 whole;
	struct {
		u32 address; /* its low half */
		u16 distance; /* from the base to the next return address */
		u8 base;
		u8 saved_bp; /* so far below that address */
	};
};

static u64 rules[1 << RULE_BITS];

static u64 *rule_for(unsigned long address)
{
	return &rules[hash_32(address, RULE_BITS)];
}

/* Starts at the slot of a return address. Returns 0 if a rule is missing. */
static unsigned int follow_rules(unsigned long slot, unsigned long bp, unsigned long *trace,
				 unsigned int room, bool is_in_interrupt)
{
	const unsigned long last = (unsigned long)task_pt_regs(current) - sizeof(long);
	unsigned int count = 0;

	while (count < room) {
		unsigned long address;
		union rule rule;

		peek(&address, slot, missing);
		trace[count++] = address;
		if (slot == last)
			break;
		rule.whole = READ_ONCE(*rule_for(address));
		if (rule.address != (u32)address)
			goto missing;
		if (rule.base == BASE_SP) {
			slot += rule.distance;
		} else if (rule.base == BASE_OTHER_STACK && is_in_interrupt) {
			break;
		} else if (rule.base == BASE_BP && bp - slot < THREAD_SIZE) {
			slot = bp + rule.distance;
		} else if (rule.base == BASE_SAVED_SP && bp - slot < THREAD_SIZE) {
			peek(&slot, bp - rule.distance, missing);
			peek(&bp, bp, missing);
			slot -= sizeof(long);
		} else {
			goto missing;
		}

		if (rule.saved_bp == NOWHERE)
			bp = 0;
		else if (rule.saved_bp != BP_UNCHANGED)
			peek(&bp, slot - rule.saved_bp, missing);
	}
	return count;
missing:
	return 0;
}

/*
 * A function pushes its saved registers first. Returns how far below @top the one with
 * that value lies, or NOWHERE if that is not certain.
 */
static u8 find_saved(unsigned long value, unsigned long top, unsigned long bottom)
{
	u8 depth, found = NOWHERE;

	for (depth = sizeof(long); depth <= SAVED_SIZE && top - depth >= bottom;
	     depth += sizeof(long)) {
		if (READ_ONCE_NOCHECK(*(unsigned long *)(top - depth)) != value)
			continue;
		if (found != NOWHERE)
			return NOWHERE;
		found = depth;
	}
	return found;
}

/*
 * Steps to the caller. A second step, with another bp, shows what the first depended on.
 * Returns false at the end of an interrupt's own frames.
 */
static bool step_and_learn(struct unwind_state *state)
{
	struct unwind_state trial = *state;
	const unsigned long sp = state->sp, bp = state->bp;
	u64 *const place = rule_for(state->ip);
	const union rule old = { .whole = READ_ONCE(*place) };
	union rule rule = { .address = state->ip };
	unsigned long slot;

	unwind_next_frame(state);
	if (trial.regs || state->error || unwind_done(state))
		return true;
	if (state->regs || state->stack_info.type != trial.stack_info.type) {
		rule.base = BASE_OTHER_STACK;
		WRITE_ONCE(*place, rule.whole);
		return false;
	}
	if (old.address == rule.address && old.base != BASE_NONE && old.saved_bp != NOWHERE)
		return true;

	trial.bp += sizeof(long);
	unwind_next_frame(&trial);
	slot = state->sp - sizeof(long);
	if (trial.sp == state->sp) {
		rule.base = BASE_SP;
		rule.distance = state->sp - sp;
		if (trial.bp == state->bp)
			rule.saved_bp = find_saved(state->bp, slot, sp);
	} else if (trial.sp == state->sp + sizeof(long)) {
		rule.base = BASE_BP;
		rule.distance = slot - bp;
		rule.saved_bp = find_saved(state->bp, slot, sp);
	} else if (bp - sp < slot - sp && READ_ONCE_NOCHECK(*(unsigned long *)bp) == state->bp) {
		rule.distance = find_saved(state->sp, bp, sp);
		rule.base = rule.distance == NOWHERE ? BASE_NONE : BASE_SAVED_SP;
	}
	WRITE_ONCE(*place, rule.whole);
	return true;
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

/* Always inlined: without @regs, the unwinder begins at the frame that calls it. */
static __always_inline unsigned int trace_from(unsigned long slot, unsigned long bp,
					       struct pt_regs *regs, unsigned long *trace,
					       unsigned int room, bool is_in_interrupt)
{
	const unsigned int count = follow_rules(slot, bp, trace, room, is_in_interrupt);
	struct unwind_state state;

	if (count)
		return count;
	unwind_start(&state, current, regs, NULL);
	return search_tables(&state, trace, room, is_in_interrupt);
}

noinline unsigned int rs_trace_here(unsigned long *trace, unsigned int room, bool is_in_interrupt)
{
	const unsigned long *frame = __builtin_frame_address(0);

	return trace_from((unsigned long)&frame[1], READ_ONCE_NOCHECK(frame[0]), NULL, trace, room,
			  is_in_interrupt);
}

unsigned int rs_trace_interrupted(struct pt_regs *regs, unsigned long *trace, unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;

	unwind_start(&state, current, regs, NULL);
	if (!unwind_done(&state) && !state.regs)
		count = follow_rules(state.sp - sizeof(long), state.bp, trace, room, false);
	return count ?: search_tables(&state, trace, room, false);
}

unsigned int rs_trace_at_entry(struct pt_regs *regs, unsigned long *trace, unsigned int room,
			       bool is_in_interrupt)
{
	return trace_from(regs->sp, regs->bp, regs, trace, room, is_in_interrupt);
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
