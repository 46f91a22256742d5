// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the current task's stacks. The kernel stack goes through compat/unwind.h. The user
 * stack is either walked by its frame pointers, or copied for the collector to unwind.
 */
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <asm/irq_regs.h>

#include "compat/abi.h"
#include "compat/registers.h"
#include "compat/unwind.h"
#include "memory.h"
#include "ring.h"
#include "sampler.h"
#include "stacks.h"
#include "user_memory.h"

/* The most text in a record that has a piece of a user stack. Two such records fill a block. */
#define PIECE_SIZE 2000u

/* Room for the frames of an interrupt or a kprobe, which come first and are left out. */
#define EXTRA_FRAMES 24

/*
 * Where one CPU builds an RS_STACK, which is too large for the kernel stack. All captures share it,
 * so that the unwinder is never entered twice.
 */
struct workspace {
	bool is_busy;
	struct rs_capture *capture;
	struct rs_user_reader reader;
	struct rs_stack fields;
	u64 last_piece; /* the user address of the piece of stack that follows the words */
	u32 last_piece_size;
	u64 words[RS_MAX_KERNEL_FRAMES + RS_MAX_USER_FRAMES]; /* the text */
	unsigned long trace[RS_MAX_KERNEL_FRAMES + EXTRA_FRAMES]; /* the unwinder's output */
};

DEFINE_STATIC_KEY_FALSE(rs_stacks_on);

/* Read only with interrupts masked, which is what put_workspaces() waits for. */
static struct workspace __percpu *workspaces;
static unsigned int user_count; /* of the captures that take stacks */

/* Fills in space->trace, and returns the number of frames. */
static __always_inline unsigned int unwind_kernel(struct workspace *space)
{
	return rs_unwind_here(space->trace, ARRAY_SIZE(space->trace), space->fields.irq_context);
}

/* Adds one frame. It is only for the first few, so it does not check for room. */
static void add_kernel_frame(struct workspace *space, unsigned long address)
{
	space->words[space->fields.kernel_count++] = address;
}

/* Adds the unwinder's frames from index @first up to @end, and flags the stack if it is cut. */
static void add_kernel_frames(struct workspace *space, unsigned int first, unsigned int end)
{
	unsigned int count = space->fields.kernel_count;

	for (; first < end && count < RS_MAX_KERNEL_FRAMES; first++)
		space->words[count++] = space->trace[first];
	space->fields.kernel_count = count;
	if (first != end || end == ARRAY_SIZE(space->trace))
		space->fields.flags |= RS_STACK_IS_CUT;
}

/* Appends user return addresses to @frames. Returns whether it reached the outermost frame. */
static __always_inline bool follow_frame_pointers(struct workspace *space, struct pt_regs *regs,
						  enum rs_abi abi, u64 *frames)
{
	const struct rs_convention *convention = rs_convention(abi);
	const unsigned int word = convention->word;
	const long low = convention->saved_fp * (long)word;
	const u64 sp = rs_register(regs, abi, convention->sp);
	struct rs_user_reader *reader = &space->reader;
	u64 fp = rs_register(regs, abi, convention->fp);
	u64 *next = frames + space->fields.user_count;
	bool has_frame;

	/* Thumb code keeps no frame that can be followed. */
	if (abi == RS_ABI_ARM && frames[0] & 1)
		return false;

	rs_user_begin(reader);
	has_frame = fp >= sp && IS_ALIGNED(fp, word) && rs_user_seek(reader, fp + low);
	/*
	 * In every ABI the return address is just above the saved frame pointer. Frames must be
	 * aligned and ever higher, so that the walk ends even on a corrupt stack.
	 */
	while (has_frame && next < frames + RS_MAX_USER_FRAMES) {
		u64 saved_fp;

		if (!rs_user_pair(reader, &saved_fp, next, fp + low, word))
			break;
		next++;
		has_frame = saved_fp > fp && IS_ALIGNED(saved_fp, word);
		fp = saved_fp;
	}
	if (!rs_user_end(reader))
		return false;
	space->fields.user_count = next - frames;
	return !fp;
}

/* Returns how many bytes to copy from @sp: @size, unless the stack is known to end sooner. */
static u32 size_to_copy(u64 sp, u32 size)
{
	/* Above the main thread's stack lie its arguments and environment. */
	const u64 main_top = current->mm->start_stack;
	/* Above another's lies glibc's struct pthread, with the tid that is cleared at its exit. */
	const u64 thread_top = (unsigned long)current->clear_child_tid;

	if (main_top > sp)
		size = min_t(u64, size, main_top - sp + sizeof(u64));
	if (thread_top > sp)
		size = min_t(u64, size, thread_top - sp);
	return size;
}

/* Copies up to @wanted bytes of user stack to @to, in a ring. Returns how many. */
static __always_inline u32 copy_piece(void *to, u64 address, u32 wanted)
{
	/* Whole words need no padding. */
	const u32 size = round_down(rs_copy_user(to, address, wanted), sizeof(u32));

	/* What was thrown away may be another's, and the collector can read past the head. */
	if (!size)
		memset(to, 0, wanted);
	return size;
}

/* Records up to @wanted bytes from @offset above @sp. Returns how many, or 0 if it was refused. */
static noinline u32 record_piece(struct rs_capture *capture, u64 sp, u32 offset, u32 wanted)
{
	struct rs_slot slot;
	u32 *text, size;

	if (!__rs_reserve(capture, &slot, RS_STACK_PIECE, RS_TEXT_ROOM(wanted), RS_IRQS_MASKED))
		return 0;
	*(struct rs_stack_piece *)slot.fields = (struct rs_stack_piece){ offset };
	text = slot.fields + sizeof(struct rs_stack_piece);
	size = copy_piece(&text[1], sp + offset, wanted);
	text[0] = size;
	slot.size -= RS_TEXT_ROOM(wanted) - RS_TEXT_ROOM(size);
	rs_commit(&slot);
	return size;
}

static u32 size_of_words(const struct workspace *space)
{
	return (space->fields.kernel_count + space->fields.user_count) * sizeof(u64);
}

/*
 * Records the user stack from @sp upwards as RS_STACK_PIECEs, up to the first page that is not
 * ordinary, resident memory. It leaves to end() a last piece that fits in the RS_STACK.
 */
static __always_inline void copy_user_stack(struct workspace *space, u64 sp)
{
	const u32 total = size_to_copy(sp, space->capture->stack_copy_size);
	u32 offset = 0;

	while (total - offset > PIECE_SIZE - size_of_words(space)) {
		const u32 wanted = min(total - offset, PIECE_SIZE);
		const u32 size = record_piece(space->capture, sp, offset, wanted);

		offset += size;
		space->fields.copied = offset;
		if (size < wanted)
			return;
	}
	space->last_piece = sp + offset;
	space->last_piece_size = total - offset;
}

/* Saves the user registers at @registers, and records a copy of the user stack. */
static __always_inline void add_registers(struct workspace *space, struct pt_regs *regs,
					  enum rs_abi abi, u64 *registers)
{
	const struct rs_convention *convention = rs_convention(abi);
	struct rs_stack *fields = &space->fields;

#pragma GCC unroll 16
	for (unsigned int i = 0; i < convention->register_count; i++)
		registers[i] = rs_register(regs, abi, i);
	fields->flags |= RS_STACK_HAS_REGISTERS;
	fields->user_count += convention->register_count;
	copy_user_stack(space, registers[convention->sp]);
}

static __always_inline void add_user_words(struct workspace *space, struct pt_regs *regs,
					   enum rs_abi abi, unsigned long caller)
{
	struct rs_stack *fields = &space->fields;
	u64 *words = space->words + fields->kernel_count;

	words[0] = rs_pc(regs);
	fields->user_count = 1;
	if (space->capture->stack_copy_size) {
		add_registers(space, regs, abi, &words[1]);
		return;
	}
	if (caller)
		words[fields->user_count++] = caller;
	if (!follow_frame_pointers(space, regs, abi, words))
		fields->flags |= RS_USER_STACK_IS_CUT;
}

/*
 * Adds the current task's user stack, if it has one. @caller is a return address that is in
 * no frame yet, or 0.
 */
static void add_user_stack(struct workspace *space, unsigned long caller)
{
	struct pt_regs *regs = task_pt_regs(current);
	enum rs_abi abi;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_EXITING | PF_IO_WORKER))
		return;
	abi = rs_abi_of(regs);
	space->fields.abi = abi;
	if (abi == RS_ABIS)
		return;
	/* The first call is inlined with a constant ABI, which makes the usual case faster. */
	if (abi == RS_NATIVE_ABI)
		add_user_words(space, regs, RS_NATIVE_ABI, caller);
	else
		add_user_words(space, regs, abi, caller);
}

/*
 * Claims this CPU's workspace and masks interrupts, until end(). Returns NULL if stacks
 * have been stopped or are being dropped, or if taking a stack has hit a probe.
 */
static __always_inline struct workspace *begin(struct rs_capture *capture, enum rs_stack_kind kind,
					       u32 irq_context, unsigned long *irq_flags)
{
	struct workspace __percpu *all;
	struct workspace *space;

	/*
	 * This is not the raw form, because lockdep must know. Otherwise a fault on the user stack
	 * would leave it believing that interrupts are still masked.
	 */
	local_irq_save(*irq_flags);
	/* Pairs with the release in get_workspaces(). */
	all = READ_ONCE(workspaces);
	space = all ? raw_cpu_ptr(all) : NULL;
	if (!space || space->is_busy || rs_refuse_early(capture, RS_STACK)) {
		local_irq_restore(*irq_flags);
		return NULL;
	}
	space->is_busy = true;
	barrier(); /* Set the flag first. Pairs with the test above, in a nested probe. */
	space->capture = capture;
	space->fields = (struct rs_stack){ .kind = kind, .irq_context = irq_context };
	space->last_piece_size = 0;
	return space;
}

/* Records the stack in @space, and undoes begin(). */
static void end(struct workspace *space, unsigned long irq_flags)
{
	const u32 size = size_of_words(space), wanted = space->last_piece_size;
	struct rs_slot slot;

	if (__rs_reserve(space->capture, &slot, RS_STACK, RS_TEXT_ROOM(size + wanted),
			 RS_IRQS_MASKED)) {
		u32 *text = slot.fields + sizeof(space->fields);

		*(struct rs_stack *)slot.fields = space->fields;
		text[0] = size;
		memcpy(&text[1], space->words, size);
		if (wanted) {
			const u32 copied = copy_piece((void *)&text[1] + size, space->last_piece,
						      wanted);

			text[0] = size + copied;
			slot.size -= RS_TEXT_ROOM(wanted) - RS_TEXT_ROOM(copied);
		}
		rs_commit(&slot);
	}
	barrier(); /* Finish with the workspace first. Pairs with the test in begin(). */
	space->is_busy = false;
	local_irq_restore(irq_flags);
}

/*
 * Adds the unwinder's frames from index @first up to @count, and then the user stack. An
 * interrupt does not act for the task that it interrupts, so its stack ends with its own
 * frames.
 */
static void add_remaining_frames(struct workspace *space, unsigned int first, unsigned int count)
{
	struct pt_regs *interrupted = NULL;

	if (space->fields.irq_context)
		interrupted = get_irq_regs();
	if (interrupted)
		count = max(rs_find_frame(space->trace, count, instruction_pointer(interrupted)),
			    min(first, count));
	add_kernel_frames(space, first, count);
	if (!space->fields.irq_context)
		add_user_stack(space, 0);
}

void rs_stack_here(struct rs_capture *capture, enum rs_stack_kind kind)
{
	unsigned long irq_flags;
	struct workspace *space = begin(capture, kind, rs_irq_context(), &irq_flags);

	if (!space)
		return;
	add_remaining_frames(space, 0, unwind_kernel(space));
	end(space, irq_flags);
}

void rs_stack_interrupted(struct rs_capture *capture, struct pt_regs *regs)
{
	unsigned long irq_flags;
	struct workspace *space = begin(capture, RS_STACK_CPU, 0, &irq_flags);

	if (!space)
		return;
	if (!user_mode(regs)) {
		bool is_cut;
		const unsigned int count = rs_unwind_irq_regs(regs, space->trace,
							      ARRAY_SIZE(space->trace), &is_cut);

		add_kernel_frames(space, 0, count);
		if (is_cut)
			space->fields.flags |= RS_STACK_IS_CUT;
	}
	add_user_stack(space, 0);
	end(space, irq_flags);
}

/* Adds the stack at the first instruction of the kernel's @function. */
static __always_inline void add_kernel_entry(struct workspace *space, struct pt_regs *regs,
					     unsigned long function, unsigned long caller,
					     u32 irq_context)
{
	unsigned int count, last;

	count = rs_unwind_at_entry(regs, space->trace, ARRAY_SIZE(space->trace), irq_context);
	if (count) {
		add_kernel_frame(space, function + 1);
		add_remaining_frames(space, 0, count);
		return;
	}

	/* Unwind from here instead, and skip the kprobe's own frames. */
	count = unwind_kernel(space);
	add_kernel_frame(space, function + 1);
	add_kernel_frame(space, caller);
	/* Whether the unwinder sees the caller or the function depends on the architecture. */
	last = rs_find_frame(space->trace, count, caller);
	if (last == count)
		last = rs_find_frame(space->trace, count, function);
	add_remaining_frames(space, last + 1, count);
}

void rs_stack_at_entry(struct rs_capture *capture, struct pt_regs *regs, unsigned long function,
		       unsigned long caller, u32 irq_context)
{
	unsigned long irq_flags;
	struct workspace *space = begin(capture, RS_STACK_PROBE, irq_context, &irq_flags);

	if (!space)
		return;
	if (user_mode(regs))
		add_user_stack(space, caller);
	else
		add_kernel_entry(space, regs, function, caller, irq_context);
	end(space, irq_flags);
}

static int get_workspaces(void)
{
	struct workspace __percpu *all;

	if (!user_count) {
		all = alloc_percpu_gfp(struct workspace, RS_PERCPU_GFP);
		if (!all)
			return -ENOMEM;
		/* Publishes the zeroed memory. Pairs with the READ_ONCE() in begin(). */
		smp_store_release(&workspaces, all);
		static_branch_enable(&rs_stacks_on);
	}
	user_count++;
	return 0;
}

static void put_workspaces(void)
{
	struct workspace __percpu *all = workspaces;

	if (--user_count)
		return;
	static_branch_disable(&rs_stacks_on);
	WRITE_ONCE(workspaces, NULL);
	/* A section with interrupts masked is an RCU read-side critical section. */
	synchronize_rcu();
	free_percpu(all);
}

int rs_stacks_start(struct rs_capture *capture, const struct rs_stack_config *config)
{
	int err;

	if (capture->takes_stacks)
		return -EBUSY;
	err = get_workspaces();
	if (err)
		return err;
	capture->takes_stacks = true;
	WRITE_ONCE(capture->stack_copy_size, config->copy_size);
	WRITE_ONCE(capture->stack_kinds, config->kinds);

	if (config->kinds & BIT(RS_STACK_CPU))
		err = rs_sampler_start(capture, config->frequency);
	if (err)
		rs_stacks_stop(capture);
	return err;
}

void rs_stacks_stop(struct rs_capture *capture)
{
	if (!capture->takes_stacks)
		return;
	rs_sampler_stop(capture);
	WRITE_ONCE(capture->stack_kinds, 0);
	capture->takes_stacks = false;
	put_workspaces();
}
