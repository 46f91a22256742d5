// SPDX-License-Identifier: MIT
/* A note gives each argument as "SIZE@OPERAND", with the operand as the assembler has it. */
#include "code/static_probes.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

#define NT_STAPSDT 3
#define SYMBOL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define MAX_OPERAND 128

static uint64_t take_word(struct text *note, size_t size)
{
	uint64_t word = 0;

	size = MIN(size, note->size);
	memcpy(&word, note->start, size);
	text_skip(note, size);
	return word;
}

/* @base is where the section .stapsdt.base is, which prelink may have moved since the note. */
static int take_note(const struct code_image *image, struct text note, uint64_t base,
		     static_probe_taker *take, void *context)
{
	const size_t word = image->elf.is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
	struct static_probe probe = { .address = take_word(&note, word) };
	const uint64_t noted_base = take_word(&note, word), moved = base ? base - noted_base : 0;
	struct text provider, name;
	char *texts;
	int result;

	probe.address += moved;
	probe.semaphore = take_word(&note, word);
	if (probe.semaphore)
		probe.semaphore += moved;
	provider = text_split(&note, '\0');
	name = text_split(&note, '\0');
	texts = xasprintf("%.*s:%.*s%c%.*s", (int)provider.size, provider.start, (int)name.size,
			  name.start, '\0', (int)note.size, note.start);
	probe.name = texts;
	probe.arguments = texts + strlen(texts) + 1;
	result = take(context, &probe);
	free(texts);
	return result;
}

/* Takes @size bytes, and the padding after them. */
static struct text take_padded(struct text *rest, uint64_t size)
{
	const struct text taken = text_first(*rest, (size_t)size);

	text_skip(rest, (size_t)MIN((size + 3) & ~UINT64_C(3), rest->size));
	return taken;
}

int static_probes_each(const struct code_image *image, static_probe_taker *take, void *context)
{
	struct elf_segment section, base = { 0 };
	struct text rest;
	int result = 0;
	char *notes;

	if (!elf_section_named(&image->elf, image->fd, ".note.stapsdt", &section))
		return 0;
	elf_section_named(&image->elf, image->fd, ".stapsdt.base", &base);
	notes = elf_file_read(&image->elf, image->fd, section.offset, section.size);
	for (rest = (struct text){ notes, (size_t)section.size }; notes && rest.size && !result;) {
		const uint64_t name_size = take_word(&rest, sizeof(uint32_t));
		const uint64_t size = take_word(&rest, sizeof(uint32_t));
		const uint64_t type = take_word(&rest, sizeof(uint32_t));
		const struct text owner = take_padded(&rest, name_size);
		const struct text note = take_padded(&rest, size);

		if (type == NT_STAPSDT && text_starts_with(owner, "stapsdt"))
			result = take_note(image, note, base.address, take, context);
	}
	free(notes);
	return result;
}

/* Returns the place of @name among the words of @list, each of which has one or more names. */
static int place_in(const char *list, struct text name)
{
	struct text rest = text_of(list);

	for (int place = 0; rest.size; place++)
		for (struct text names = text_split(&rest, ' '); names.size;)
			if (text_equals(text_split(&names, '/'), name))
				return place;
	return -1;
}

/* Returns N if @name is one of the @letters and then N, which is below @limit; or else -1. */
static int numbered(struct text name, const char *letters, int limit)
{
	long number;

	if (name.size < 2 || !strchr(letters, name.start[0]) || !isdigit((uint8_t)name.start[1]))
		return -1;
	number = strtol(name.start + 1, NULL, 10);
	return number < limit ? (int)number : -1;
}

/* Returns the DWARF number of the register @name, or -1. */
static int register_number(uint16_t machine, struct text name)
{
	switch (machine) {
	case EM_X86_64:
		if (numbered(name, "r", 16) >= 8)
			return numbered(name, "r", 16);
		return place_in("rax/eax/ax/al rdx/edx/dx/dl rcx/ecx/cx/cl rbx/ebx/bx/bl "
				"rsi/esi/si/sil rdi/edi/di/dil rbp/ebp/bp/bpl rsp/esp/sp/spl",
				name);
	case EM_386:
		return place_in("eax/ax/al ecx/cx/cl edx/dx/dl ebx/bx/bl esp ebp/bp esi/si edi/di",
				name);
	case EM_AARCH64:
		return text_is(name, "sp") ? 31 : numbered(name, "xw", 31);
	case EM_ARM:
		if (place_in("sl fp ip sp lr", name) >= 0)
			return 10 + place_in("sl fp ip sp lr", name);
		return numbered(name, "r", 15);
	case EM_RISCV:
		return place_in(
			"zero ra sp gp tp t0 t1 t2 s0/fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 "
			"s6 s7 s8 s9 s10 s11 t3 t4 t5 t6",
			name);
	default:
		return -1;
	}
}

/* An operand that is being parsed. All the assemblers' syntaxes are made of the same few parts. */
struct operand_parser {
	const struct code_image *image;
	const struct static_probe *probe;
	struct rs_operand operand;
	int64_t displacement;
	bool has_symbol;
	bool is_inside; /* brackets or parentheses */
	bool awaits_index; /* a comma has come */
};

static bool take_number(struct operand_parser *parser, const char **at)
{
	char *end;
	const int64_t number = strtoll(*at, &end, 0);

	if (end == *at || number < INT32_MIN || number > INT32_MAX)
		return false;
	*at = end;
	if (parser->operand.index == RS_NO_REGISTER)
		parser->displacement = (int64_t)((uint64_t)parser->displacement + (uint64_t)number);
	else if (parser->image->elf.machine == EM_X86_64 || parser->image->elf.machine == EM_386)
		parser->operand.shift = (uint8_t)__builtin_ctzll((uint64_t)number |
								 8); /* a scale */
	else if (number >= 0 && number <= 3)
		parser->operand.shift = (uint8_t)number;
	else
		return false;
	return true;
}

/* Takes a register, or the name of a variable. */
static bool take_name(struct operand_parser *parser, const char **at)
{
	const struct text name = { *at, strspn(*at, SYMBOL_CHARACTERS) };
	const int number = register_number(parser->image->elf.machine, name);
	uint64_t address;

	*at += name.size;
	if (text_is(name, "lsl") || (text_is(name, "rip") && parser->has_symbol))
		return true;
	if (number >= 0 && parser->awaits_index)
		parser->operand.index = (uint8_t)number;
	else if (number >= 0 && !parser->has_symbol)
		parser->operand.base = (uint8_t)number;
	if (number >= 0)
		return parser->awaits_index || !parser->has_symbol;

	address = elf_variable_named(&parser->image->elf, parser->image->fd, name);
	if (!address || parser->is_inside || parser->has_symbol)
		return false;
	parser->has_symbol = true;
	parser->operand.is_in_memory = true;
	parser->operand.base = RS_PC;
	parser->displacement =
		(int64_t)((uint64_t)parser->displacement + address - parser->probe->address);
	return true;
}

static bool parse_operand(struct operand_parser *parser, const char *at)
{
	const bool is_constant = *at == '$';
	bool is_valid = true;

	while (*at && is_valid) {
		if (*at == '(' || *at == '[') {
			parser->is_inside = true;
			parser->operand.is_in_memory = true;
		}
		if (*at == ',')
			parser->awaits_index = true;
		if (strchr("([]),%$#+ ", *at))
			at++;
		else if (isdigit((uint8_t)*at) || *at == '-')
			is_valid = take_number(parser, &at);
		else
			is_valid = take_name(parser, &at);
	}
	/* A constant that names a variable is its address. */
	if (is_constant)
		parser->operand.is_in_memory = false;
	parser->operand.displacement = (int32_t)parser->displacement;
	return is_valid && parser->operand.displacement == parser->displacement;
}

/* Leaves the size 0 if the argument cannot be read. */
static void parse_argument(struct rs_static_argument *argument, const struct code_image *image,
			   const struct static_probe *probe, const char *text)
{
	struct operand_parser parser = {
		.image = image,
		.probe = probe,
		.operand = { .base = RS_NO_REGISTER, .index = RS_NO_REGISTER },
	};
	char *end;
	const long size = strtol(text, &end, 10);

	*argument = (struct rs_static_argument){ .operand = parser.operand };
	/* The size of a float is followed by an f. */
	if (*end != '@' || !end[1] || size < -8 || size > 8 || !parse_operand(&parser, end + 1))
		return;
	*argument = (struct rs_static_argument){ parser.operand, (uint16_t)labs(size), size < 0 };
}

size_t static_probe_read_arguments(struct rs_static_site *site, const struct code_image *image,
				   const struct static_probe *probe)
{
	const char *at = probe->arguments;
	size_t unreadable = 0;

	while (*(at += strspn(at, " ")) && site->argument_count < RS_MAX_STATIC_ARGS) {
		struct rs_static_argument *argument = &site->arguments[site->argument_count++];
		char text[MAX_OPERAND];
		size_t size = strcspn(at, " [");

		/* ARM's operands have spaces between their brackets. */
		if (at[size] == '[')
			size += strcspn(at + size, "]");
		size += strcspn(at + size, " ");
		copy_text(text, sizeof(text), at, size);
		at += size;
		parse_argument(argument, image, probe, text);
		if (!argument->size)
			unreadable++;
	}
	return unreadable;
}
