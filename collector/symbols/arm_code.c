// SPDX-License-Identifier: MIT
/*
 * A depth-first search of a function's control flow for its epilogue. It emulates only branches
 * and the instructions that move the stack pointer or a frame pointer, and steps over all others.
 * The encodings are those of the ARMv7-A Architecture Reference Manual.
 */
#include "symbols/arm_code.h"

#define MAX_INSTRUCTIONS 2000
#define MAX_PENDING_PATHS 32
#define VISITED_BITS 8192

/* The ARM condition field's two values that are not tests. */
#define COND_ALWAYS 0xe
#define COND_EXTENSION 0xf

/* A Thumb instruction has 32 bits if its first halfword is at least this. */
#define FIRST_THUMB32 0xe800

enum { THUMB_FP = 7, ARM_FP = 11, SP = 13, LR, PC };

/* The emulated CPU on one path through the function. */
struct path {
	uint32_t regs[16]; /* the pc is odd in Thumb code */
	/* Words below this address were pushed by the emulation, so the stack copy lacks them. */
	uint32_t real_stack;
	bool lr_is_clobbered; /* by a call, and not yet restored */
	uint8_t it_remaining; /* the instructions that are left of a Thumb IT block */
};

enum path_status { PATH_CONTINUES, PATH_RETURNS, PATH_DEAD_END };

struct search {
	const struct unwind_state *state;
	code_reader *read;
	void *context;
	struct path path;
	/* The taken sides of conditional branches, to try if the current path is a dead end. */
	struct path pending[MAX_PENDING_PATHS];
	size_t pending_count;
	uint8_t visited[VISITED_BITS / 8]; /* a bit for each halfword, modulo VISITED_BITS */
};

/* Returns the @count bits of @word that start at bit @low. */
static uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return (word >> low) & ((1u << count) - 1);
}

static bool matches(uint32_t op, uint32_t mask, uint32_t pattern)
{
	return (op & mask) == pattern;
}

static uint32_t sign_extend(uint32_t value, unsigned int width)
{
	const uint32_t sign = 1u << (width - 1);

	return (value ^ sign) - sign;
}

static uint32_t rotate_right(uint32_t value, unsigned int count)
{
	return (value >> count) | (value << (-count & 31));
}

static uint32_t negate_if(bool is_negative, uint32_t value)
{
	return is_negative ? -value : value;
}

/* Moves the stack pointer down by @words, which may be negative. */
static enum path_status grow_stack(struct search *search, uint32_t words)
{
	search->path.regs[SP] -= 4 * words;
	return PATH_CONTINUES;
}

static enum path_status push(struct search *search, uint32_t mask)
{
	/* Only a prologue saves lr. So the last call never returns, and we are past the end. */
	if (bits(mask, LR, 1) && search->path.lr_is_clobbered)
		return PATH_DEAD_END;
	return grow_stack(search, (uint32_t)__builtin_popcount(mask));
}

static enum path_status pop(struct search *search, uint32_t mask)
{
	struct path *path = &search->path;

	for (unsigned int reg = 0; reg <= PC; reg++) {
		uint64_t value;

		if (!bits(mask, reg, 1))
			continue;
		if (reg == SP)
			return PATH_DEAD_END;
		if (path->regs[SP] >= path->real_stack) {
			if (!unwind_read_stack(search->state, path->regs[SP], &value))
				return PATH_DEAD_END;
		} else if (reg >= LR) {
			/* An emulated prologue pushed this word, from the thread's own lr. */
			value = search->state->regs[LR];
		} else {
			value = path->regs[reg];
		}
		path->regs[reg] = (uint32_t)value;
		path->regs[SP] += 4;
		if (reg == LR)
			path->lr_is_clobbered = false;
	}
	path->real_stack = MAX(path->real_stack, path->regs[SP]);
	return bits(mask, PC, 1) ? PATH_RETURNS : PATH_CONTINUES;
}

/* Emulates @to = @from + @amount, if that sets the stack pointer or a frame pointer. */
static enum path_status add(struct search *search, uint32_t to, uint32_t from, uint32_t amount)
{
	const bool is_frame_pointer = to == THUMB_FP || to == ARM_FP;

	if (to == PC)
		return PATH_DEAD_END;
	if (to == SP || (is_frame_pointer && (from == SP || from == to)))
		search->path.regs[to] = search->path.regs[from] + amount;
	return PATH_CONTINUES;
}

/* A jump through a register is a return or a tail call. Either way, lr leads to the caller. */
static enum path_status return_by_lr(struct search *search)
{
	if (search->path.lr_is_clobbered)
		return PATH_DEAD_END;
	search->path.regs[PC] = search->path.regs[LR];
	return PATH_RETURNS;
}

static enum path_status call(struct search *search)
{
	search->path.lr_is_clobbered = true;
	return PATH_CONTINUES;
}

/* A conditional branch falls through, and its target is kept for later. */
static enum path_status branch(struct search *search, uint32_t target, bool is_conditional)
{
	if (!is_conditional) {
		search->path.regs[PC] = target;
	} else if (search->pending_count < MAX_PENDING_PATHS) {
		struct path *taken = &search->pending[search->pending_count++];

		*taken = search->path;
		taken->regs[PC] = target;
	}
	return PATH_CONTINUES;
}

/* In each run_*() function, @pc is the value that the instruction would read from the pc. */

static enum path_status run_thumb16(struct search *search, uint32_t op, uint32_t pc,
				    bool is_in_it_block)
{
	if (matches(op, 0xfe00, 0xbc00)) /* POP {registers, pc} */
		return pop(search, bits(op, 0, 8) | bits(op, 8, 1) << PC);
	if (matches(op, 0xfe00, 0xb400)) /* PUSH {registers, lr} */
		return push(search, bits(op, 0, 8) | bits(op, 8, 1) << LR);
	if (matches(op, 0xff00, 0xb000)) /* ADD or SUB sp, #imm */
		return add(search, SP, SP, negate_if(bits(op, 7, 1), 4 * bits(op, 0, 7)));
	if (matches(op, 0xf800, 0xa800)) /* ADD Rd, sp, #imm */
		return add(search, bits(op, 8, 3), SP, 4 * bits(op, 0, 8));
	if (matches(op, 0xf800, 0x3000)) /* ADDS Rd, #imm */
		return add(search, bits(op, 8, 3), bits(op, 8, 3), bits(op, 0, 8));
	if (matches(op, 0xff00, 0x4600)) /* MOV Rd, Rm */
		return add(search, bits(op, 7, 1) << 3 | bits(op, 0, 3), bits(op, 3, 4), 0);
	if (matches(op, 0xff80, 0x4780)) /* BLX Rm */
		return call(search);
	if (matches(op, 0xff80, 0x4700)) /* BX Rm */
		return return_by_lr(search);
	if (matches(op, 0xf800, 0xe000)) /* B */
		return branch(search, pc + sign_extend(2 * bits(op, 0, 11), 12), is_in_it_block);
	if (matches(op, 0xf000, 0xd000) && bits(op, 8, 4) < COND_ALWAYS) /* B<cond> */
		return branch(search, pc + sign_extend(2 * bits(op, 0, 8), 9), true);
	if (matches(op, 0xf500, 0xb100)) /* CBZ or CBNZ */
		return branch(search, pc + (bits(op, 9, 1) << 6 | bits(op, 3, 5) << 1), true);
	if (matches(op, 0xff00, 0xde00) || matches(op, 0xff87, 0x4485)) /* UDF, or ADD sp, Rm */
		return PATH_DEAD_END;
	if (matches(op, 0xff00, 0xbf00) &&
	    bits(op, 0, 4)) /* IT; the mask's last 1 ends the block */
		search->path.it_remaining = (uint8_t)(4 - __builtin_ctz(op));
	return PATH_CONTINUES;
}

/* Runs an instruction of the class "branches and miscellaneous control". */
static enum path_status run_thumb32_branch(struct search *search, uint32_t op, uint32_t pc,
					   bool is_in_it_block)
{
	const uint32_t sign = bits(op, 26, 1), j1 = bits(op, 13, 1), j2 = bits(op, 11, 1);
	uint32_t offset = 2 * bits(op, 0, 11);

	if (bits(op, 14, 1)) /* BL or BLX */
		return call(search);
	if (bits(op, 12, 1)) { /* B.W */
		const uint32_t i1 = j1 ^ sign ^ 1, i2 = j2 ^ sign ^ 1;

		offset |= sign << 24 | i1 << 23 | i2 << 22 | bits(op, 16, 10) << 12;
		return branch(search, pc + sign_extend(offset, 25), is_in_it_block);
	}
	if (bits(op, 22, 4) >= COND_ALWAYS) /* a hint, a barrier, MRS or MSR */
		return PATH_CONTINUES;
	/* B<cond>.W */
	offset |= sign << 20 | j2 << 19 | j1 << 18 | bits(op, 16, 6) << 12;
	return branch(search, pc + sign_extend(offset, 21), true);
}

/* The manual's ThumbExpandImm(), without its repeated bytes, which are no frame's size. */
static uint32_t thumb_expand_immediate(uint32_t imm12)
{
	if (imm12 < 0x400)
		return bits(imm12, 0, 8);
	return rotate_right(0x80 | bits(imm12, 0, 7), imm12 >> 7);
}

static enum path_status run_thumb32(struct search *search, uint32_t op, uint32_t pc,
				    bool is_in_it_block)
{
	const uint32_t imm12 = bits(op, 26, 1) << 11 | bits(op, 12, 3) << 8 | bits(op, 0, 8);
	const uint32_t to = bits(op, 8, 4), from = bits(op, 16, 4);
	const bool is_sub = bits(op, 23, 1);

	if (matches(op, 0xf8008000, 0xf0008000))
		return run_thumb32_branch(search, op, pc, is_in_it_block);
	if (matches(op, 0xffff0000, 0xe8bd0000)) /* POP.W {registers} */
		return pop(search, bits(op, 0, 16));
	if (matches(op, 0xffff0000, 0xe92d0000)) /* PUSH.W {registers} */
		return push(search, bits(op, 0, 16));
	if (matches(op, 0xffff0fff, 0xf85d0b04)) /* LDR Rt, [sp], #4 */
		return pop(search, 1u << bits(op, 12, 4));
	if (matches(op, 0xffff0f00, 0xf84d0d00)) /* STR Rt, [sp, #-imm]! */
		return grow_stack(search, bits(op, 2, 6));
	/* STRD Rt, Rt2, [sp, #-imm]!, or VPUSH */
	if (matches(op, 0xffff0000, 0xe96d0000) || matches(op, 0xffbf0e00, 0xed2d0a00))
		return grow_stack(search, bits(op, 0, 8));
	/* LDRD Rt, Rt2, [sp], #imm, or VPOP */
	if (matches(op, 0xffff0000, 0xe8fd0000) || matches(op, 0xffbf0e00, 0xecbd0a00))
		return grow_stack(search, -bits(op, 0, 8));
	/* ADD.W or SUB.W Rd, Rn, #imm. With the pc as Rd they are CMN and CMP. */
	if (to != PC &&
	    (matches(op, 0xfbe08000, 0xf1000000) || matches(op, 0xfbe08000, 0xf1a00000)))
		return add(search, to, from, negate_if(is_sub, thumb_expand_immediate(imm12)));
	/* ADDW or SUBW Rd, Rn, #imm */
	if (matches(op, 0xfbf08000, 0xf2000000) || matches(op, 0xfbf08000, 0xf2a00000))
		return add(search, to, from, negate_if(is_sub, imm12));
	/* TBB, TBH and LDR pc jump through a table. */
	if (matches(op, 0xfff0ffe0, 0xe8d0f000) || matches(op, 0xff70f000, 0xf850f000))
		return PATH_DEAD_END;
	return PATH_CONTINUES;
}

/* The masks leave out the top four bits, which are the condition. */
static enum path_status run_arm(struct search *search, uint32_t op, uint32_t pc)
{
	const uint32_t cond = bits(op, 28, 4), to = bits(op, 12, 4), from = bits(op, 16, 4);
	const uint32_t immediate = rotate_right(bits(op, 0, 8), 2 * bits(op, 8, 4));

	if (cond == COND_EXTENSION) {
		if (matches(op, 0xe000000, 0xa000000)) /* BLX label */
			return call(search);
		return PATH_CONTINUES;
	}
	if (matches(op, 0xf000000, 0xb000000) || matches(op, 0xffffff0, 0x12fff30)) /* BL, BLX Rm */
		return call(search);
	if (matches(op, 0xf000000, 0xa000000)) /* B */
		return branch(search, pc + sign_extend(4 * bits(op, 0, 24), 26),
			      cond != COND_ALWAYS);
	if (matches(op, 0xffffff0, 0x12fff10) || /* BX Rm */
	    matches(op, 0xfffffff, 0x1a0f00e) || /* MOV pc, lr */
	    matches(op, 0xffff000, 0x5bcf000)) /* LDR pc, [ip, #imm]!, which ends a PLT entry */
		return return_by_lr(search);
	if (matches(op, 0xfff0000, 0x8bd0000)) /* POP {registers} */
		return pop(search, bits(op, 0, 16));
	if (matches(op, 0xfff0000, 0x92d0000)) /* PUSH {registers} */
		return push(search, bits(op, 0, 16));
	if (matches(op, 0xfff0fff, 0x49d0004)) /* LDR Rt, [sp], #4 */
		return pop(search, 1u << to);
	if (matches(op, 0xfff0000, 0x52d0000)) /* STR Rt, [sp, #-imm]! */
		return grow_stack(search, bits(op, 2, 10));
	if (matches(op, 0xfbf0e00, 0xd2d0a00)) /* VPUSH */
		return grow_stack(search, bits(op, 0, 8));
	if (matches(op, 0xfbf0e00, 0xcbd0a00)) /* VPOP */
		return grow_stack(search, -bits(op, 0, 8));
	if (matches(op, 0xfe00000, 0x2800000)) /* ADD Rd, Rn, #imm */
		return add(search, to, from, immediate);
	if (matches(op, 0xfe00000, 0x2400000)) /* SUB Rd, Rn, #imm */
		return add(search, to, from, -immediate);
	if (matches(op, 0xfff0ff0, 0x1a00000)) /* MOV Rd, Rm */
		return add(search, to, bits(op, 0, 4), 0);
	/* Any other LDR or ADD into the pc jumps through a table. */
	if (to == PC && (matches(op, 0xc100000, 0x4100000) || matches(op, 0xfe00000, 0x0800000)))
		return PATH_DEAD_END;
	return PATH_CONTINUES;
}

static bool read_halfwords(const struct search *search, uint32_t address, uint16_t halves[2])
{
	return search->read(search->context, address, &halves[0]) &&
	       search->read(search->context, address + 2, &halves[1]);
}

/*
 * Emulates the instruction at the current path's pc. Only branches heed their condition: a
 * conditional epilogue unwinds the frame correctly whether or not the thread would run it.
 */
static enum path_status run_instruction(struct search *search)
{
	struct path *path = &search->path;
	const uint32_t pc = path->regs[PC];
	const uint32_t index = pc / 2 % VISITED_BITS;
	const uint8_t visited_bit = (uint8_t)(1u << (index % 8));
	const bool is_thumb = pc & 1, is_in_it_block = path->it_remaining;
	uint16_t halves[2];

	if ((search->visited[index / 8] & visited_bit) || !read_halfwords(search, pc & ~1u, halves))
		return PATH_DEAD_END;
	search->visited[index / 8] |= visited_bit;
	if (is_in_it_block)
		path->it_remaining--;

	if (is_thumb && halves[0] < FIRST_THUMB32) {
		path->regs[PC] += 2;
		return run_thumb16(search, halves[0], pc + 4, is_in_it_block);
	}
	path->regs[PC] += 4;
	if (is_thumb)
		return run_thumb32(search, (uint32_t)halves[0] << 16 | halves[1], pc + 4,
				   is_in_it_block);
	return run_arm(search, (uint32_t)halves[1] << 16 | halves[0], pc + 8);
}

/* Returns whether the instruction before @address is a call. */
static bool follows_call(const struct search *search, uint32_t address)
{
	uint16_t halves[2];
	uint32_t op;

	if (!read_halfwords(search, (address & ~1u) - 4, halves))
		return false;
	if (address & 1) {
		op = (uint32_t)halves[0] << 16 | halves[1];
		return matches(op, 0x0000ff87, 0x00004780) || /* BLX Rm */
		       matches(op, 0xf800c000, 0xf000c000); /* BL or BLX label */
	}
	op = (uint32_t)halves[1] << 16 | halves[0];
	return matches(op, 0x0f000000, 0x0b000000) || /* BL */
	       matches(op, 0xfe000000, 0xfa000000) || /* BLX label */
	       matches(op, 0x0ffffff0, 0x012fff30); /* BLX Rm */
}

/* Returns whether the current path, which has just returned, can have reached the real caller. */
static bool is_plausible_return(const struct search *search)
{
	uint64_t lowest_sp = search->state->regs[SP];

	/* A function that has made a call must have had a frame to release. */
	if (!search->state->pc_is_exact)
		lowest_sp++;
	return search->path.regs[SP] >= lowest_sp && follows_call(search, search->path.regs[PC]);
}

enum unwind_result arm_code_step(struct unwind_state *state, code_reader *read, void *context)
{
	struct search search = { .state = state, .read = read, .context = context };
	struct path *path = &search.path;

	for (unsigned int reg = 0; reg < PC; reg++)
		path->regs[reg] = (uint32_t)state->regs[reg];
	path->regs[PC] = (uint32_t)state->pc;
	path->real_stack = path->regs[SP];
	path->lr_is_clobbered = !state->pc_is_exact;

	for (unsigned int count = 0; count < MAX_INSTRUCTIONS; count++) {
		const enum path_status status = run_instruction(&search);

		if (status == PATH_CONTINUES)
			continue;
		if (status == PATH_RETURNS && is_plausible_return(&search)) {
			for (unsigned int reg = 0; reg < PC; reg++)
				state->regs[reg] = path->regs[reg];
			state->pc = path->regs[PC];
			state->pc_is_exact = false;
			return UNWIND_STEPPED;
		}
		if (!search.pending_count)
			break;
		*path = search.pending[--search.pending_count];
	}
	return UNWIND_NO_RULE;
}
