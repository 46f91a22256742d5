// SPDX-License-Identifier: MIT
#include "symbols/arm_code.h"

#define MAX_STEPS 2000
#define MAX_FORKS 32
#define SEEN_BITS 8192

enum { THUMB_FP = 7, ARM_FP = 11, SP = 13, LR, PC };

/* One way through the function. */
struct path {
	uint32_t r[16]; /* the pc is odd in Thumb code */
	uint32_t floor; /* below this lies only what the path itself has pushed */
	bool has_lost_lr;
	uint8_t conditional; /* instructions left of a Thumb IT block */
};

enum outcome { GOES_ON, RETURNS, ENDS };

struct search {
	const struct machine *machine;
	code_reader *read;
	void *context;
	struct path path;
	struct path forks[MAX_FORKS];
	size_t fork_count;
	uint8_t seen[SEEN_BITS / 8];
};

static uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1u << count) - 1);
}

static uint32_t extend_sign(uint32_t value, unsigned int width)
{
	return (value ^ 1u << (width - 1)) - (1u << (width - 1));
}

static uint32_t rotate_right(uint32_t value, unsigned int by)
{
	return value >> by | value << (-by & 31);
}

static enum outcome push(struct search *search, uint32_t words)
{
	search->path.r[SP] -= 4 * words;
	return GOES_ON;
}

/* To save lr after a call has overwritten it is the next function's doing: that call never returns. */
static enum outcome push_registers(struct search *search, uint32_t mask)
{
	if (mask >> LR & 1 && search->path.has_lost_lr)
		return ENDS;
	return push(search, (uint32_t)__builtin_popcount(mask));
}

static enum outcome pop(struct search *search, uint32_t mask)
{
	struct path *path = &search->path;

	for (unsigned int number = 0; number <= PC; number++) {
		uint64_t value = number >= LR ? search->machine->r[LR] : path->r[number];

		if (!(mask >> number & 1))
			continue;
		if (number == SP || (path->r[SP] >= path->floor &&
				     !machine_read(search->machine, path->r[SP], &value)))
			return ENDS;
		path->r[number] = (uint32_t)value;
		path->r[SP] += 4;
		path->has_lost_lr &= number != LR;
	}
	path->floor = MAX(path->floor, path->r[SP]);
	return mask >> PC & 1 ? RETURNS : GOES_ON;
}

/* Only the stack pointer and the frame pointers matter. */
static enum outcome add(struct search *search, uint32_t to, uint32_t from, uint32_t amount)
{
	if (to == SP || ((to == THUMB_FP || to == ARM_FP) && (from == SP || from == to)))
		search->path.r[to] = search->path.r[from] + amount;
	return to == PC ? ENDS : GOES_ON;
}

/* A jump through a register is a return, or a tail call, which comes to the same. */
static enum outcome leave(struct search *search)
{
	search->path.r[PC] = search->path.r[LR];
	return search->path.has_lost_lr ? ENDS : RETURNS;
}

static enum outcome call(struct search *search)
{
	search->path.has_lost_lr = true;
	return GOES_ON;
}

static enum outcome jump(struct search *search, uint32_t target, bool is_conditional)
{
	if (is_conditional && search->fork_count < MAX_FORKS) {
		search->forks[search->fork_count] = search->path;
		search->forks[search->fork_count++].r[PC] = target;
	}
	if (!is_conditional)
		search->path.r[PC] = target;
	return GOES_ON;
}

/* In these three, @base is what the instruction sees in the pc. */

static enum outcome run_thumb(struct search *search, uint32_t op, uint32_t base,
			      bool is_conditional)
{
	if ((op & 0xfe00) == 0xbc00)
		return pop(search, bits(op, 0, 8) | bits(op, 8, 1) << PC);
	if ((op & 0xfe00) == 0xb400)
		return push_registers(search, bits(op, 0, 8) | bits(op, 8, 1) << LR);
	if ((op & 0xff00) == 0xb000)
		return add(search, SP, SP, op & 0x80 ? -4 * bits(op, 0, 7) : 4 * bits(op, 0, 7));
	if ((op & 0xf800) == 0xa800)
		return add(search, bits(op, 8, 3), SP, 4 * bits(op, 0, 8));
	if ((op & 0xf800) == 0x3000)
		return add(search, bits(op, 8, 3), bits(op, 8, 3), bits(op, 0, 8));
	if ((op & 0xff00) == 0x4600)
		return add(search, bits(op, 7, 1) << 3 | bits(op, 0, 3), bits(op, 3, 4), 0);
	if ((op & 0xff00) == 0x4700)
		return op & 0x80 ? call(search) : leave(search);
	if ((op & 0xf800) == 0xe000)
		return jump(search, base + extend_sign(2 * bits(op, 0, 11), 12), is_conditional);
	if ((op & 0xf000) == 0xd000 && bits(op, 8, 4) < 0xe)
		return jump(search, base + extend_sign(2 * bits(op, 0, 8), 9), true);
	if ((op & 0xf500) == 0xb100)
		return jump(search, base + (bits(op, 9, 1) << 6 | bits(op, 3, 5) << 1), true);
	if ((op & 0xff00) == 0xbf00 && bits(op, 0, 4))
		search->path.conditional = (uint8_t)(4 - __builtin_ctz(op));
	/* A trap, or a register added to the stack pointer. */
	return (op & 0xff00) == 0xde00 || (op & 0xff87) == 0x4485 ? ENDS : GOES_ON;
}

static enum outcome run_wide_branch(struct search *search, uint32_t op, uint32_t base,
				    bool is_conditional)
{
	const uint32_t sign = bits(op, 26, 1), j1 = bits(op, 13, 1), j2 = bits(op, 11, 1),
		       low = 2 * bits(op, 0, 11);

	if (op & 0x4000)
		return call(search);
	if (op & 0x1000)
		return jump(search,
			    base + extend_sign(sign << 24 | (j1 == sign) << 23 |
						       (j2 == sign) << 22 | bits(op, 16, 10) << 12 |
						       low,
					       25),
			    is_conditional);
	if (bits(op, 23, 3) == 7)
		return GOES_ON;
	return jump(search,
		    base + extend_sign(sign << 20 | j2 << 19 | j1 << 18 | bits(op, 16, 6) << 12 |
					       low,
				       21),
		    true);
}

static enum outcome run_wide_thumb(struct search *search, uint32_t op, uint32_t base,
				   bool is_conditional)
{
	const uint32_t plain = bits(op, 26, 1) << 11 | bits(op, 12, 3) << 8 | bits(op, 0, 8);
	const uint32_t shifted = plain < 0x400 ? bits(op, 0, 8) :
						 rotate_right(0x80 | bits(op, 0, 7), plain >> 7);
	const uint32_t to = bits(op, 8, 4), from = bits(op, 16, 4);

	if ((op & 0xf8008000) == 0xf0008000)
		return run_wide_branch(search, op, base, is_conditional);
	if (op >> 16 == 0xe8bd)
		return pop(search, bits(op, 0, 16));
	if (op >> 16 == 0xe92d)
		return push_registers(search, bits(op, 0, 16));
	if ((op & 0xffff0fff) == 0xf85d0b04)
		return pop(search, 1u << bits(op, 12, 4));
	if ((op & 0xffff0f00) == 0xf84d0d00)
		return push(search, bits(op, 2, 6));
	if (op >> 16 == 0xe96d || (op & 0xffbf0e00) == 0xed2d0a00)
		return push(search, bits(op, 0, 8));
	if (op >> 16 == 0xe8fd || (op & 0xffbf0e00) == 0xecbd0a00)
		return push(search, -bits(op, 0, 8));
	if (to != PC && ((op & 0xfbe08000) == 0xf1000000 || (op & 0xfbe08000) == 0xf1a00000))
		return add(search, to, from, op & 0x800000 ? -shifted : shifted);
	if ((op & 0xfbf08000) == 0xf2000000 || (op & 0xfbf08000) == 0xf2a00000)
		return add(search, to, from, op & 0x800000 ? -plain : plain);
	/* A jump through a table. */
	return (op & 0xfff0ffe0) == 0xe8d0f000 || (op & 0xff70f000) == 0xf850f000 ? ENDS : GOES_ON;
}

static enum outcome run_arm(struct search *search, uint32_t word, uint32_t base)
{
	const uint32_t op = bits(word, 0, 28), to = bits(op, 12, 4), from = bits(op, 16, 4);
	const uint32_t amount = rotate_right(bits(op, 0, 8), 2 * bits(op, 8, 4));

	if (word >> 28 == 0xf)
		return op >> 25 == 5 ? call(search) : GOES_ON;
	if (op >> 24 == 0xb || op >> 4 == 0x12fff3)
		return call(search);
	if (op >> 24 == 0xa)
		return jump(search, base + extend_sign(4 * bits(op, 0, 24), 26), word >> 28 != 0xe);
	if (op >> 4 == 0x12fff1 || op == 0x1a0f00e || op >> 12 == 0x5bcf)
		return leave(search);
	if (op >> 16 == 0x8bd)
		return pop(search, bits(op, 0, 16));
	if (op >> 16 == 0x92d)
		return push_registers(search, bits(op, 0, 16));
	if ((op & 0xfff0fff) == 0x49d0004)
		return pop(search, 1u << to);
	if (op >> 16 == 0x52d)
		return push(search, bits(op, 2, 10));
	if ((op & 0xfbf0e00) == 0xd2d0a00 || (op & 0xfbf0e00) == 0xcbd0a00)
		return push(search, op & 0x1000000 ? bits(op, 0, 8) : -bits(op, 0, 8));
	if (op >> 21 == 0x14 || op >> 21 == 0x12)
		return add(search, to, from, op & 0x800000 ? amount : -amount);
	if ((op & 0xfff0ff0) == 0x1a00000)
		return add(search, to, bits(op, 0, 4), 0);
	/* Any other load or sum into the pc is a jump through a table. */
	return to == PC && ((op & 0xc100000) == 0x4100000 || op >> 21 == 0x4) ? ENDS : GOES_ON;
}

static bool read_pair(const struct search *search, uint32_t address, uint16_t *pair)
{
	return search->read(search->context, address, &pair[0]) &&
	       search->read(search->context, address + 2, &pair[1]);
}

/* Whatever is conditional and is no branch counts as done: an epilogue is right wherever it stands. */
static enum outcome run_instruction(struct search *search)
{
	struct path *path = &search->path;
	const uint32_t pc = path->r[PC], place = pc / 2 % SEEN_BITS;
	const bool is_conditional = path->conditional;
	uint16_t pair[2];

	if (search->seen[place / 8] & 1u << place % 8 || !read_pair(search, pc & ~1u, pair))
		return ENDS;
	search->seen[place / 8] |= 1u << place % 8;
	path->conditional -= is_conditional;
	path->r[PC] += pc & 1 && pair[0] < 0xe800 ? 2 : 4;
	if (!(pc & 1))
		return run_arm(search, (uint32_t)pair[1] << 16 | pair[0], pc + 8);
	if (pair[0] < 0xe800)
		return run_thumb(search, pair[0], pc + 4, is_conditional);
	return run_wide_thumb(search, (uint32_t)pair[0] << 16 | pair[1], pc + 4, is_conditional);
}

static bool follows_call(const struct search *search, uint32_t address)
{
	uint16_t pair[2];

	if (!read_pair(search, (address & ~1u) - 4, pair))
		return false;
	if (address & 1)
		return (pair[1] & 0xff87) == 0x4780 ||
		       (pair[0] >> 11 == 0x1e && pair[1] >> 14 == 3);
	return bits(pair[1], 8, 4) == 0xb || pair[1] >> 9 == 0x7d ||
	       (bits(pair[1], 0, 12) == 0x12f && pair[0] >> 4 == 0xff3);
}

enum unwound arm_code_step(struct machine *machine, code_reader *read, void *context)
{
	struct search search = { .machine = machine, .read = read, .context = context };
	struct path *path = &search.path;

	for (unsigned int number = 0; number < PC; number++)
		path->r[number] = (uint32_t)machine->r[number];
	path->r[PC] = (uint32_t)machine->pc;
	path->floor = path->r[SP];
	path->has_lost_lr = !machine->pc_is_exact;

	for (unsigned int step = 0; step < MAX_STEPS; step++) {
		const enum outcome outcome = run_instruction(&search);

		if (outcome == RETURNS && path->r[SP] >= machine->r[SP] + !machine->pc_is_exact &&
		    follows_call(&search, path->r[PC])) {
			for (unsigned int number = 0; number < PC; number++)
				machine->r[number] = path->r[number];
			machine->pc = path->r[PC];
			machine->pc_is_exact = false;
			return UNWOUND;
		}
		if (outcome != GOES_ON && !search.fork_count)
			break;
		if (outcome != GOES_ON)
			*path = search.forks[--search.fork_count];
	}
	return UNWIND_NO_RULE;
}
