// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cache in front of x86's ORC unwinder, which searches its tables for each frame at a
 * cost of some 500 instructions.
 *
 * The answer is nearly always that the next return address lies at a fixed distance from
 * the last one, or from bp. The tables are private to the kernel, so we learn such a rule
 * for each return address by watching the unwinder take its step. Later stacks follow the
 * rules, and go back to the unwinder only when one is missing.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <asm/unwind.h>

#include "../memory.h"
#include "unwind.h"

#define RULE_BITS 11
#define SAVED_SIZE (6 * sizeof(long)) /* a function saves at most six registers */

/* Special values of rule.saved_bp. */
#define BP_UNCHANGED 0
#define NOWHERE U8_MAX

/* What a rule's distance is measured from. */
enum base {
	BASE_NONE, /* no rule could be learned */
	BASE_SP, /* the slot of this return address */
	BASE_BP,
	BASE_SAVED_SP, /* a realigned frame keeps its caller's sp below bp */
	BASE_OTHER_STACK, /* an interrupt's frames end here */
};

/*
 * How to get from one return address to the next. It is one word, so that any CPU may
 * replace it at any time without a lock.
 */
union rule {
	u64 whole;
	struct {
		u32 address; /* the low half of the return address that it is for */
		u16 distance; /* from the base to the next return address */
		u8 base; /* enum base */
		u8 saved_bp; /* how far below the next return address bp is saved */
	};
};

/* The addresses of a stack's first and last words. */
struct bounds {
	unsigned long first;
	unsigned long last;
};

static u64 rules[1 << RULE_BITS];

/* The kernel does not export these, so they are learned from its unwinder too. */
static struct bounds __percpu *irq_stack;

static u64 *rule_for(unsigned long address)
{
	return &rules[hash_32(address, RULE_BITS)];
}

static __always_inline bool is_within(const struct bounds *stack, unsigned long address)
{
	return address - stack->first <= stack->last - stack->first;
}

/* Returns the task's stack if @address is in it, and otherwise this CPU's for interrupts. */
static struct bounds likely_stack(unsigned long address)
{
	const unsigned long first = (unsigned long)task_stack_page(current);
	const struct bounds task_stack = { first, first + THREAD_SIZE - sizeof(long) };

	if (is_within(&task_stack, address))
		return task_stack;
	return *this_cpu_ptr(irq_stack);
}

/*
 * Reads the word at @address into *@to, if it is in @stack. A wrong rule could lead anywhere,
 * and a device's registers may be mapped just beside a stack.
 */
static __always_inline bool peek(const struct bounds *stack, unsigned long *to,
				 unsigned long address)
{
	if (!is_within(stack, address))
		return false;
	*to = READ_ONCE_NOCHECK(*(unsigned long *)address);
	return true;
}

/*
 * Unwinds by the rules alone, from the return address that is stored at @slot. Returns the
 * number of frames, or 0 if a rule is missing or leads out of the stack.
 */
static unsigned int follow_rules(unsigned long slot, unsigned long bp, unsigned long *trace,
				 unsigned int room, bool is_in_interrupt)
{
	const unsigned long last = (unsigned long)task_pt_regs(current) - sizeof(long);
	const struct bounds stack = likely_stack(slot);
	unsigned int count = 0;

	while (count < room) {
		unsigned long address;
		union rule rule;

		if (!peek(&stack, &address, slot))
			return 0;
		trace[count++] = address;
		if (slot == last)
			break;
		rule.whole = READ_ONCE(*rule_for(address));
		if (rule.address != (u32)address)
			return 0;
		if (rule.base == BASE_SP) {
			slot += rule.distance;
		} else if (rule.base == BASE_OTHER_STACK && is_in_interrupt) {
			break;
		} else if (rule.base == BASE_BP && bp - slot < THREAD_SIZE) {
			slot = bp + rule.distance;
		} else if (rule.base == BASE_SAVED_SP && bp - slot < THREAD_SIZE) {
			if (!peek(&stack, &slot, bp - rule.distance) || !peek(&stack, &bp, bp))
				return 0;
			slot -= sizeof(long);
		} else {
			return 0;
		}

		if (rule.saved_bp == NOWHERE)
			bp = 0;
		else if (rule.saved_bp != BP_UNCHANGED && !peek(&stack, &bp, slot - rule.saved_bp))
			return 0;
	}
	return count;
}

/*
 * Looks for @value among the registers that a function pushed just below @top, no lower
 * than @bottom. Returns how far below @top it lies, or NOWHERE unless exactly one matches.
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
 * Moves @state to the caller with the kernel's unwinder, and learns the rule for that step.
 * To find out whether the step depends on bp, it is repeated on a copy whose bp is one word
 * higher. Returns false at the end of an interrupt's own frames.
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
	/* A complete rule is known already. */
	if (old.address == rule.address && old.base != BASE_NONE && old.saved_bp != NOWHERE)
		return true;

	trial.bp += sizeof(long);
	unwind_next_frame(&trial);
	slot = state->sp - sizeof(long);
	if (trial.sp == state->sp) {
		/* The step ignored bp. If it also overwrote bp, the frame has saved that. */
		rule.base = BASE_SP;
		rule.distance = state->sp - sp;
		if (trial.bp == state->bp)
			rule.saved_bp = find_saved(state->bp, slot, sp);
	} else if (trial.sp == state->sp + sizeof(long)) {
		/* The step moved with bp, so that is the frame pointer. */
		rule.base = BASE_BP;
		rule.distance = slot - bp;
		rule.saved_bp = find_saved(state->bp, slot, sp);
	} else if (bp - sp < slot - sp && READ_ONCE_NOCHECK(*(unsigned long *)bp) == state->bp) {
		/* The frame was realigned, and the caller's sp is saved in it. */
		rule.distance = find_saved(state->sp, bp, sp);
		if (rule.distance != NOWHERE)
			rule.base = BASE_SAVED_SP;
	}
	WRITE_ONCE(*place, rule.whole);
	return true;
}

/* Unwinds with the kernel's unwinder, and learns rules on the way. Returns the frame count. */
static unsigned int search_tables(struct unwind_state *state, unsigned long *trace,
				  unsigned int room, bool is_in_interrupt)
{
	unsigned int count = 0;

	if (state->stack_info.type == STACK_TYPE_IRQ) {
		struct bounds *stack = this_cpu_ptr(irq_stack);

		stack->first = (unsigned long)state->stack_info.begin;
		stack->last = (unsigned long)(state->stack_info.end - 1);
	}
	while (count < room && !unwind_done(state)) {
		trace[count] = unwind_get_return_address(state);
		if (!trace[count])
			break;
		count++;
		if (!step_and_learn(state) && is_in_interrupt)
			break;
	}
	return count;
}

/*
 * Tries the rules, and then the kernel's unwinder. It must be inlined, because without
 * @regs that unwinder begins at the frame that calls it.
 */
static __always_inline unsigned int unwind_from(unsigned long slot, unsigned long bp,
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

noinline unsigned int rs_unwind_here(unsigned long *trace, unsigned int room, bool is_in_interrupt)
{
	const unsigned long *frame = __builtin_frame_address(0);

	return unwind_from((unsigned long)&frame[1], READ_ONCE_NOCHECK(frame[0]), NULL, trace, room,
			   is_in_interrupt);
}

unsigned int rs_unwind_interrupted(struct pt_regs *regs, unsigned long *trace, unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;

	unwind_start(&state, current, regs, NULL);
	if (!unwind_done(&state) && !state.regs)
		count = follow_rules(state.sp - sizeof(long), state.bp, trace, room, false);
	if (count)
		return count;
	return search_tables(&state, trace, room, false);
}

unsigned int rs_unwind_at_entry(struct pt_regs *regs, unsigned long *trace, unsigned int room,
				bool is_in_interrupt)
{
	return unwind_from(regs->sp, regs->bp, regs, trace, room, is_in_interrupt);
}

/* Empties the cache when a module is loaded, since its code may lie where another's did. */
static int forget_rules(struct notifier_block *block, unsigned long state, void *module)
{
	unsigned int i;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_OK;
	for (i = 0; i < ARRAY_SIZE(rules); i++)
		WRITE_ONCE(rules[i], 0);
	return NOTIFY_OK;
}

static struct notifier_block module_watcher = { .notifier_call = forget_rules };

int rs_unwinder_init(void)
{
	irq_stack = rs_pool_alloc_percpu(&rs_module_pool, struct bounds);
	if (!irq_stack)
		return -ENOMEM;
	return register_module_notifier(&module_watcher);
}

void rs_unwinder_exit(void)
{
	unregister_module_notifier(&module_watcher);
}
