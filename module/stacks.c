// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the current task's stacks. The kernel's is unwound by the kernel. The
 * user's is followed by its frame pointers, or copied for the collector to unwind.
 */
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

#include "compat/abi.h"
#include "compat/registers.h"
#include "compat/unwind.h"
#include "ring.h"
#include "sampler.h"
#include "stacks.h"

/* Two such records fill a block. */
#define PIECE_SIZE 2000u

/* An interrupt's own frames, or a kprobe's, come before those that we want. */
#define EXTRA_FRAMES 24

struct workspace {
	bool is_busy;
	struct rs_stack fields;
	u64 words[RS_MAX_KERNEL_FRAMES + RS_MAX_USER_FRAMES];
	union {
		unsigned long trace[RS_MAX_KERNEL_FRAMES + EXTRA_FRAMES];
		u8 piece[PIECE_SIZE];
	};
};

DEFINE_STATIC_KEY_FALSE(rs_stacks_on);
u32 rs_stack_kinds __read_mostly;

/* Read only with interrupts masked, which is what rs_stacks_stop() waits for. */
static struct workspace __percpu *workspaces;
static u32 copy_size __read_mostly;

static bool copy_user(void *to, u64 address, size_t size)
{
	long err;

	/* Older kernels warn of an interrupt that has not said so first. */
	pagefault_disable();
	err = copy_from_user_nofault(to, u64_to_user_ptr(address), size);
	pagefault_enable();
	return !err;
}

/* Reads @count words of @size bytes. Page faults must be disabled. */
static __always_inline bool get_words(u64 *to, u64 address, unsigned int size, unsigned int count)
{
	const void __user *from = u64_to_user_ptr(address);
	unsigned int i;

	if (!user_read_access_begin(from, count * size))
		return false;
	for (i = 0; i < count; i++) {
		if (size == sizeof(long))
			unsafe_get_user(to[i], (const unsigned long __user *)from + i, missing);
		else
			unsafe_get_user(to[i], (const u32 __user *)from + i, missing);
	}
	user_read_access_end();
	return true;
missing:
	user_read_access_end();
	return false;
}

bool rs_peek_user(u64 *value, u64 address, unsigned int size)
{
	bool is_there;

	pagefault_disable();
	is_there = get_words(value, address, size, 1);
	pagefault_enable();
	return is_there;
}

static __always_inline unsigned int trace_kernel(struct workspace *space)
{
	return rs_trace_here(space->trace, ARRAY_SIZE(space->trace), space->fields.irq_context);
}

/* Returns the place of the first frame that is at @address, or @count. */
static unsigned int find_frame(const struct workspace *space, unsigned int count,
			       unsigned long address)
{
	unsigned int at = 0;

	/* A trap can leave the pc an instruction further on. */
	while (at < count && space->trace[at] - address > 5)
		at++;
	return at;
}

/* For the first few, for which there is always room. */
static void add_kernel_frame(struct workspace *space, unsigned long address)
{
	space->words[space->fields.kernel_count++] = address;
}

static void add_kernel_frames(struct workspace *space, unsigned int first, unsigned int end)
{
	unsigned int count = space->fields.kernel_count;

	for (; first < end && count < RS_MAX_KERNEL_FRAMES; first++)
		space->words[count++] = space->trace[first];
	space->fields.kernel_count = count;
	if (first != end || end == ARRAY_SIZE(space->trace))
		space->fields.flags |= RS_STACK_IS_CUT;
}

/* Returns whether it came to the outermost frame. */
static __always_inline bool follow_frame_pointers(struct workspace *space, struct pt_regs *regs,
						  enum rs_abi abi, u64 *frames)
{
	const struct rs_convention *convention = rs_convention(abi);
	const unsigned int word = convention->word;
	const long low = convention->saved_fp * (long)word;
	u64 fp = rs_register(regs, abi, convention->fp);
	u64 floor = rs_register(regs, abi, convention->sp);
	u64 *next = frames + space->fields.user_count, saved[2];

	/* Thumb code keeps no frame that can be followed. */
	if (abi == RS_ABI_ARM && frames[0] & 1)
		return false;

	pagefault_disable();
	/* In every ABI the caller lies just above the saved frame pointer. */
	while (fp >= floor && !(fp & (word - 1)) && next < frames + RS_MAX_USER_FRAMES &&
	       get_words(saved, fp + low, word, 2)) {
		floor = fp + 1;
		fp = saved[0];
		*next++ = saved[1];
	}
	pagefault_enable();
	space->fields.user_count = next - frames;
	return !fp;
}

/* Up to the first page that is not there. Returns how many bytes it has recorded. */
static u32 copy_user_stack(struct workspace *space, u64 sp)
{
	const u64 main_top = current->mm->start_stack;
	const u32 wanted = main_top > sp ? min_t(u64, copy_size, main_top - sp + sizeof(u64)) :
					   copy_size;
	struct rs_stack_piece piece = { 0 };

	while (piece.offset < wanted) {
		const u64 from = sp + piece.offset;
		const u32 in_page = PAGE_SIZE - offset_in_page((unsigned long)from);
		u32 size = min(wanted - piece.offset, PIECE_SIZE);

		if (!copy_user(space->piece, from, size)) {
			if (in_page >= size || !copy_user(space->piece, from, in_page))
				break;
			rs_record_text(RS_STACK_PIECE, &piece, space->piece, in_page);
			return piece.offset + in_page;
		}
		rs_record_text(RS_STACK_PIECE, &piece, space->piece, size);
		piece.offset += size;
	}
	return piece.offset;
}

static noinline void add_registers(struct workspace *space, struct pt_regs *regs, u64 *registers)
{
	struct rs_stack *fields = &space->fields;
	const struct rs_convention *convention = rs_convention(fields->abi);
	unsigned int i;

	for (i = 0; i < convention->register_count; i++)
		registers[i] = rs_register(regs, fields->abi, i);
	fields->flags |= RS_STACK_HAS_REGISTERS;
	fields->user_count += i;
	fields->copied = copy_user_stack(space, registers[convention->sp]);
}

static void add_user_stack(struct workspace *space, unsigned long caller)
{
	struct rs_stack *fields = &space->fields;
	u64 *words = space->words + fields->kernel_count;
	struct pt_regs *regs = task_pt_regs(current);
	enum rs_abi abi;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_EXITING | PF_IO_WORKER))
		return;
	fields->abi = abi = rs_abi_of(regs);
	if (abi == RS_ABIS)
		return;

	words[0] = rs_pc(regs);
	fields->user_count = 1;
	if (copy_size)
		return add_registers(space, regs, &words[1]);
	if (caller)
		words[fields->user_count++] = caller;
	/* The kernel's own ABI gets a loop in which all else is constant. */
	if (!(abi == RS_NATIVE_ABI ? follow_frame_pointers(space, regs, RS_NATIVE_ABI, words) :
				     follow_frame_pointers(space, regs, abi, words)))
		fields->flags |= RS_USER_STACK_IS_CUT;
}

/* Returns NULL if stacks have been stopped, or if taking one has led to another. */
static __always_inline struct workspace *begin(enum rs_stack_kind kind, u32 irq_context,
					       unsigned long *irq_flags)
{
	struct workspace __percpu *all;
	struct workspace *space;

	/* Not the raw form: a fault on the user's stack would leave lockdep thinking them masked. */
	local_irq_save(*irq_flags);
	all = READ_ONCE(workspaces);
	space = all ? raw_cpu_ptr(all) : NULL;
	if (!space || space->is_busy) {
		local_irq_restore(*irq_flags);
		return NULL;
	}
	space->is_busy = true;
	barrier(); /* A probe that this one sets off must see the flag. */
	space->fields = (struct rs_stack){ .kind = kind, .irq_context = irq_context };
	return space;
}

static void end(struct workspace *space, unsigned long irq_flags)
{
	const u32 size = (space->fields.kernel_count + space->fields.user_count) * sizeof(u64);
	struct rs_slot slot;

	if (__rs_reserve(&slot, RS_STACK, RS_TEXT_ROOM(size), RS_IRQS_MASKED)) {
		*(struct rs_stack *)slot.fields = space->fields;
		rs_put_text(slot.fields + sizeof(space->fields), (char *)space->words, size);
		rs_commit(&slot);
	}
	barrier(); /* ... until the workspace is done with. */
	space->is_busy = false;
	local_irq_restore(irq_flags);
}

/* An interrupt does not act for the task that it interrupts, so its stack ends there. */
static void add_rest(struct workspace *space, unsigned int first, unsigned int count)
{
	struct pt_regs *interrupted = space->fields.irq_context ? get_irq_regs() : NULL;

	if (interrupted)
		count = max(find_frame(space, count, instruction_pointer(interrupted)),
			    min(first, count));
	add_kernel_frames(space, first, count);
	if (!space->fields.irq_context)
		add_user_stack(space, 0);
}

void rs_stack_here(enum rs_stack_kind kind)
{
	unsigned long irq_flags;
	struct workspace *space = begin(kind, rs_irq_context(), &irq_flags);

	if (!space)
		return;
	add_rest(space, 0, trace_kernel(space));
	end(space, irq_flags);
}

void rs_stack_interrupted(struct pt_regs *regs)
{
	unsigned long irq_flags;
	struct workspace *space = begin(RS_STACK_CPU, 0, &irq_flags);

	if (!space)
		return;
	if (!user_mode(regs)) {
		const unsigned long pc = instruction_pointer(regs);
		unsigned int first = 0, count = rs_trace_interrupted(regs, space->trace,
								     ARRAY_SIZE(space->trace));

		if (!count) {
			count = trace_kernel(space);
			first = find_frame(space, count, pc) + 1;
		}
		/* Like the return addresses after it, it must lie past its instruction. */
		add_kernel_frame(space, pc + 1);
		add_kernel_frames(space, first, count);
	}
	add_user_stack(space, 0);
	end(space, irq_flags);
}

void rs_stack_at_entry(struct pt_regs *regs, unsigned long function, unsigned long caller,
		       u32 irq_context)
{
	unsigned int count, last;
	unsigned long irq_flags;
	struct workspace *space;

	space = begin(RS_STACK_PROBE, irq_context, &irq_flags);
	if (!space)
		return;
	if (user_mode(regs)) {
		add_user_stack(space, caller);
	} else if ((count = rs_trace_at_entry(regs, space->trace, ARRAY_SIZE(space->trace),
					      irq_context))) {
		add_kernel_frame(space, function + 1);
		add_rest(space, 0, count);
	} else {
		count = trace_kernel(space);
		add_kernel_frame(space, function + 1);
		add_kernel_frame(space, caller);
		/* Which of the two an unwinder sees depends on the architecture. */
		last = find_frame(space, count, caller);
		add_rest(space, (last < count ? last : find_frame(space, count, function)) + 1,
			 count);
	}
	end(space, irq_flags);
}

int rs_stacks_start(const struct rs_stack_config *config)
{
	struct workspace __percpu *all;
	int err = 0;

	if (workspaces)
		return -EBUSY;
	all = alloc_percpu(struct workspace);
	if (!all)
		return -ENOMEM;
	copy_size = config->copy_size;
	WRITE_ONCE(rs_stack_kinds, config->kinds);
	/* Publishes the zeroed memory. Pairs with the address dependency in begin(). */
	smp_store_release(&workspaces, all);
	static_branch_enable(&rs_stacks_on);

	if (config->kinds & BIT(RS_STACK_CPU))
		err = rs_sampler_start(config->frequency);
	if (err)
		rs_stacks_stop();
	return err;
}

void rs_stacks_stop(void)
{
	struct workspace __percpu *all = workspaces;

	if (!all)
		return;
	rs_sampler_stop();
	static_branch_disable(&rs_stacks_on);
	WRITE_ONCE(workspaces, NULL);
	synchronize_rcu();
	free_percpu(all);
}
