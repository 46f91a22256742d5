// SPDX-License-Identifier: MIT
/*
 * Decodes x86-64 and i386 instructions, by the opcode maps in volume 2 of Intel's manual. It gives
 * up on what Linux programs do not use, such as far jumps and 16-bit addresses, and on XOP and APX.
 */
#include <string.h>

#include "code/instruction.h"

#define MAX_SIZE 15

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A, MAP_FP16 = 5, MAP_FP16_2 };
enum { SP = 4, BP = 5 };

/*
 * What follows each opcode:
 *
 *	.  nothing		m  ModRM		x  we give up
 *	b  8 bits		B  ModRM and 8 bits	p  it is a prefix
 *	z  16 or 32 bits	Z  ModRM and 16 or 32	r  an 8-bit jump
 *	v  16, 32 or 64 bits	t  as B for TEST, or m	R  a 32-bit jump
 *	w  16 bits		T  as Z for TEST, or m	o  an address
 *	e  24 bits
 */
static const char plain_forms[16][17] = {
	"mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",
	"................", "................", "xxxmppppzZbBxxxx", "rrrrrrrrrrrrrrrr",
	"BZxBmmmmmmmmmmmm", "..........x.....", "oooo....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.xxBZe.xx.bxx", "mmmmxxx.mmmmmmmm", "rrrrbbbbRRxr....", "pxpp..tT......mm",
};

static const char forms_after_0f[16][17] = {
	"mmmmx.xxxxx.xmxx", "mmmmmmmmmmmmmmmm", "xxxxxxxxmmmmmmmm", "x.x..xxxxxxxxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.xxxxmmmm",
	"RRRRRRRRRRRRRRRR", "mmmmmmmmmmmmmmmm", "...mBmxx..xmBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmx",
};

/* The parts of one instruction. */
struct parts {
	const uint8_t *next; /* the first byte that has not been read */
	bool is_64_bit;
	bool has_short_operand, has_short_address, has_lock, has_repeat;
	bool is_vector; /* VEX or EVEX */
	uint8_t segment; /* its prefix, or 0 */
	uint8_t rex, map, opcode;
	bool has_memory;
	uint8_t reg, rm; /* ModRM's fields, without REX's bits */
	struct rs_operand operand; /* what ModRM names */
	uint64_t immediate;
};

static bool is_among(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

/* Reads a little-endian number of @size bytes, and sign-extends it. */
static uint64_t take(struct parts *parts, unsigned int size)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < size; i++)
		value |= (uint64_t)*parts->next++ << 8 * i;
	return sign_extended(value, 8 * size);
}

/* Returns DWARF's number for the register @field, which the REX bit @extension extends. */
static uint8_t register_of(const struct parts *parts, uint8_t field, uint8_t extension)
{
	static const uint8_t low_registers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	if (!parts->is_64_bit)
		return field;
	if (parts->rex & extension)
		return 8 + field;
	return low_registers[field];
}

static void take_prefixes(struct parts *parts)
{
	for (int count = 0; count < MAX_SIZE - 1; count++) {
		const uint8_t byte = *parts->next;

		if (plain_forms[byte >> 4][byte & 15] != 'p')
			break;
		if (byte == 0x66)
			parts->has_short_operand = true;
		else if (byte == 0x67)
			parts->has_short_address = true;
		else if (byte == 0xf0)
			parts->has_lock = true;
		else if (byte == 0xf2 || byte == 0xf3)
			parts->has_repeat = true;
		else
			parts->segment = byte;
		parts->next++;
	}
	if (parts->is_64_bit && *parts->next >> 4 == 4)
		parts->rex = *parts->next++;
}

/* Reads the rest of a VEX or EVEX prefix and the opcode, and returns the form. */
static char take_vector_opcode(struct parts *parts, uint8_t prefix)
{
	const uint8_t first = *parts->next++;

	parts->is_vector = true;
	parts->map = MAP_0F;
	if (prefix != 0xc5) {
		parts->rex = ~first >> 5 & (REX_R | REX_X | REX_B);
		parts->map = first & 0x1f;
		parts->next++;
	}
	if (prefix == 0x62) {
		parts->map &= 0xf;
		parts->next++;
	}
	parts->opcode = *parts->next++;

	switch (parts->map) {
	case MAP_0F:
		if (parts->opcode == 0x77) /* VZEROUPPER */
			return '.';
		if (is_among(parts->opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"))
			return 'B';
		return 'm';
	case MAP_0F3A:
		return 'B';
	case MAP_0F38:
	case MAP_FP16:
	case MAP_FP16_2:
		return 'm';
	default:
		return 'x';
	}
}

/* Reads the opcode, and returns its form. */
static char take_opcode(struct parts *parts)
{
	uint8_t byte = *parts->next++;

	/* In 32-bit code these are other instructions, unless a register operand would follow. */
	if (is_among(byte, "\x62\xc4\xc5") && (parts->is_64_bit || *parts->next >= 0xc0))
		return take_vector_opcode(parts, byte);
	if (parts->is_64_bit && byte >> 4 == 4) /* a second REX */
		return 'x';
	parts->opcode = byte;
	if (byte != 0x0f)
		return plain_forms[byte >> 4][byte & 15];

	byte = *parts->next++;
	if (byte == 0x38) {
		parts->map = MAP_0F38;
		parts->opcode = *parts->next++;
		return 'm';
	}
	if (byte == 0x3a) {
		parts->map = MAP_0F3A;
		parts->opcode = *parts->next++;
		return 'B';
	}
	parts->map = MAP_0F;
	parts->opcode = byte;
	return forms_after_0f[byte >> 4][byte & 15];
}

/* Reads ModRM, and any SIB and displacement. */
static void take_modrm(struct parts *parts)
{
	static const uint8_t displacement_sizes[] = { 0, 1, 4, 0 };
	struct rs_operand *operand = &parts->operand;
	const uint8_t modrm = *parts->next++, mod = modrm >> 6;
	unsigned int displacement_size = displacement_sizes[mod];
	uint8_t base = modrm & 7;

	parts->reg = modrm >> 3 & 7;
	parts->rm = base;
	parts->has_memory = mod != 3;
	if (parts->has_memory && parts->rm == SP) {
		const uint8_t sib = *parts->next++, index = sib >> 3 & 7;

		base = sib & 7;
		operand->shift = sib >> 6;
		if (index != SP || parts->rex & REX_X)
			operand->index = register_of(parts, index, REX_X);
	}
	if (mod || base != BP) {
		operand->base = register_of(parts, base, REX_B);
	} else {
		displacement_size = 4;
		if (parts->is_64_bit && parts->rm == BP)
			operand->base = RS_PC;
	}
	operand->displacement = (int32_t)take(parts, displacement_size);
	operand->is_in_memory = parts->has_memory;
}

static unsigned int immediate_size(const struct parts *parts, char form)
{
	const bool is_short = parts->has_short_operand && !(parts->rex & REX_W);

	if (is_among(form, "tT") && parts->reg > 1)
		return 0;
	if (form == 'v' && parts->rex & REX_W)
		return 8;
	if (form == 'o' && parts->is_64_bit && !parts->has_short_address)
		return 8;
	if (form == 'w' || (is_among(form, "zZTv") && is_short))
		return 2;
	if (is_among(form, "zZTvRo"))
		return 4;
	if (form == 'e')
		return 3;
	return is_among(form, "bBtr");
}

/* Returns whether ModRM selects an instruction that we know, of those that share the opcode. */
static bool is_known_member(const struct parts *parts)
{
	switch (parts->opcode) {
	case 0x8d: /* LEA */
		return parts->has_memory;
	case 0x8f: /* POP, or else XOP */
		return !parts->reg;
	case 0xc6: /* MOV or XABORT */
	case 0xc7: /* MOV or XBEGIN */
		return !parts->reg || (parts->reg == 7 && !parts->has_memory && !parts->rm);
	case 0xfe: /* INC or DEC */
		return parts->reg < 2;
	case 0xff: /* not the far CALL or JMP */
		return parts->reg < 2 || parts->reg % 2 == 0;
	default:
		return true;
	}
}

static enum flow plain_flow(const struct parts *parts, char form)
{
	switch (parts->opcode) {
	case 0xc2:
	case 0xc3:
		return FLOW_RETURN;
	case 0xc7: /* XBEGIN goes to its target when the transaction fails. */
		return parts->reg ? FLOW_BRANCH : FLOW_NEXT;
	case 0xcc: /* INT3 */
	case 0xf4: /* HLT */
		return FLOW_TRAP;
	case 0xe8:
		return FLOW_CALL;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0xff:
		if (parts->reg == 2)
			return FLOW_CALL;
		return parts->reg == 4 ? FLOW_INDIRECT : FLOW_NEXT;
	default:
		return form == 'r' ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static enum stack_change plain_stack_change(const struct parts *parts)
{
	const bool rm_is_sp = !parts->has_memory && parts->rm == SP && !(parts->rex & REX_B);
	const bool reg_is_sp = parts->reg == SP && !(parts->rex & REX_R);
	const uint8_t opcode = parts->opcode;

	if (opcode >> 3 == 0x50 >> 3) /* PUSH */
		return STACK_GROWS;
	if (opcode >> 3 == 0x58 >> 3 || is_among(opcode, "\x8f\x9d\xc9")) /* POP, POPF, LEAVE */
		return STACK_MAY_SHRINK;
	if (is_among(opcode, "\x81\x83") && rm_is_sp && parts->reg == 5 &&
	    (int64_t)parts->immediate > 0) /* SUB */
		return STACK_GROWS;
	if ((is_among(opcode, "\x01\x81\x83\x89") && rm_is_sp) ||
	    (is_among(opcode, "\x03\x8b\x8d") && reg_is_sp)) /* ADD, MOV, LEA */
		return STACK_MAY_SHRINK;
	return STACK_KEPT;
}

/* Returns whether a one-byte opcode cannot be stepped at another address. */
static bool is_unsafe_plain(const struct parts *parts)
{
	const bool is_string = parts->opcode >= 0xa4 && parts->opcode <= 0xaf;

	/* MOV to a segment, PUSHF, POPF, INT, IN, OUT, CLI and STI; then XABORT and XBEGIN. */
	return is_among(parts->opcode,
			"\x8e\x9c\x9d\xcd\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xfa\xfb") ||
	       (is_among(parts->opcode, "\xc6\xc7") && parts->reg) ||
	       (is_string && parts->has_repeat);
}

static void classify_plain(struct instruction *insn, const struct parts *parts, char form)
{
	insn->flow = plain_flow(parts, form);
	insn->stack = plain_stack_change(parts);
	insn->is_unsafe = is_unsafe_plain(parts);
	insn->is_nop = parts->opcode == 0x90 && !(parts->rex & REX_B);
	/* These are two zero bytes, and instructions that need privileges. */
	insn->is_implausible = (!parts->opcode && parts->has_memory && !parts->reg && !parts->rm) ||
			       is_among(parts->opcode, "\xe4\xe5\xe6\xe7\xfa\xfb");
	/* With LOCK, these compute into memory. */
	insn->keeps_arguments = parts->has_lock &&
				is_among(parts->opcode, "\x01\x09\x21\x29\x31\x80\x81\x83\xfe\xff");
}

static void classify_0f(struct instruction *insn, const struct parts *parts, char form)
{
	if (form == 'R')
		insn->flow = FLOW_BRANCH;
	if (is_among(parts->opcode, "\x0b\xb9")) /* UD2, UD1 */
		insn->flow = FLOW_TRAP;
	/* These are the system instructions, SYSCALL and SYSENTER. */
	insn->is_unsafe = parts->opcode <= 0x05 || parts->opcode == 0x34;
	insn->is_nop = parts->opcode == 0x1f;
}

/* Returns whether a VEX or EVEX instruction converts, moves or computes to a general register. */
static bool writes_general_register(const struct parts *parts)
{
	switch (parts->map) {
	case MAP_0F:
		/* VMOVD and VMOVQ are common, and may as well write to memory or to RAX. */
		if (parts->opcode == 0x7e)
			return !parts->has_memory && (parts->rm || parts->rex & REX_B);
		return is_among(parts->opcode, "\x2c\x2d\x50\x78\x79\x93\xc5\xd7");
	case MAP_0F38:
		return parts->opcode >= 0xe0;
	case MAP_0F3A:
		return is_among(parts->opcode, "\x14\x15\x16\x17\x61\x63\xf0");
	default:
		return true;
	}
}

/*
 * The kernel takes a VEX or EVEX opcode for the one-byte opcode of that value. So it refuses some
 * of these instructions, and emulates others as jumps. A probe moves past all that it can, and of
 * the rest trusts only the opcodes that the kernel steps as they are.
 */
static void classify_vector(struct instruction *insn, const struct parts *parts)
{
	insn->keeps_arguments = !writes_general_register(parts);
	insn->is_unsafe = insn->keeps_arguments ||
			  !is_among(parts->opcode,
				    "\x14\x15\x2c\x2d\x50\x63\x93\xc5\xd7\xf0\xf2\xf3\xf5\xf6\xf7");
}

static void find_reference(struct instruction *insn, const struct parts *parts, char form)
{
	const struct rs_operand *operand = &parts->operand;

	if (parts->has_memory && !insn->is_nop) {
		insn->is_absolute = operand->base != RS_PC;
		insn->reference = (uint64_t)(int64_t)operand->displacement;
		if (!insn->is_absolute)
			insn->reference += insn->address + insn->size;
		if (parts->map == MAP_PLAIN && parts->opcode == 0x8d) /* LEA */
			insn->holder = register_of(parts, parts->reg, REX_R);
		else
			insn->base = operand->base;
	} else if (is_among(form, "vo")) {
		insn->is_absolute = true;
		insn->reference = parts->immediate;
		if (form == 'v')
			insn->holder = register_of(parts, parts->opcode & 7, REX_B);
	}
}

static bool decode(struct instruction *insn, const uint8_t *bytes, bool is_64_bit)
{
	struct parts parts = { .next = bytes, .is_64_bit = is_64_bit, .operand = insn->operand };
	char form;

	take_prefixes(&parts);
	form = take_opcode(&parts);
	if (is_among(form, "xp") || (parts.has_short_address && !is_64_bit))
		return false;
	if (is_among(form, "mBZtT"))
		take_modrm(&parts);
	parts.immediate = take(&parts, immediate_size(&parts, form));
	if (parts.next - bytes > MAX_SIZE || (parts.map == MAP_PLAIN && !is_known_member(&parts)))
		return false;
	insn->size = (uint8_t)(parts.next - bytes);

	if (parts.is_vector)
		classify_vector(insn, &parts);
	else if (parts.map == MAP_PLAIN)
		classify_plain(insn, &parts, form);
	else if (parts.map == MAP_0F)
		classify_0f(insn, &parts, form);
	/* Intel's and AMD's processors disagree about a 16-bit jump. */
	if (insn->flow != FLOW_NEXT && parts.has_short_operand && !(parts.rex & REX_W))
		return false;
	/* The kernel refuses LOCK, and every segment but FS and GS. */
	if (parts.has_lock || is_among(parts.segment, "\x26\x2e\x36\x3e") ||
	    insn->flow == FLOW_TRAP)
		insn->is_unsafe = true;
	if (insn->is_nop)
		insn->keeps_arguments = true;

	if (is_among(form, "rR") || insn->flow == FLOW_BRANCH)
		insn->target = insn->address + insn->size + parts.immediate;
	if (insn->flow == FLOW_INDIRECT) {
		insn->is_switch = parts.segment == 0x3e; /* NOTRACK */
		insn->operand = parts.operand;
		if (parts.operand.base == RS_PC)
			insn->operand.displacement =
				(int32_t)(parts.operand.displacement + (uint32_t)insn->size);
	}
	find_reference(insn, &parts, form);
	return true;
}

bool decode_x86_64(struct instruction *insn, const uint8_t *bytes)
{
	return decode(insn, bytes, true);
}

bool decode_i386(struct instruction *insn, const uint8_t *bytes)
{
	return decode(insn, bytes, false);
}
