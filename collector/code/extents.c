// SPDX-License-Identifier: MIT
/*
 * .eh_frame is a series of entries: an FDE for each function, and the CIEs that they share. The
 * Linux Standard Base describes them. libdw is optional, and probes must work without it.
 */
#include "code/extents.h"

#include <stdlib.h>

#include "code/instruction.h"

/* The only encoding of an FDE's addresses that we read: 32 bits, signed and pc-relative. */
#define PCREL_SDATA4 0x1b

#define DW_CFA_ADVANCE_LOC4 0x04
#define DW_CFA_UNDEFINED 0x07
#define DW_CFA_ADVANCE_LOC 0x40 /* in the top two bits */

/* What is left of an entry. Reading past its end gives zeros. */
struct cursor {
	const uint8_t *next, *end;
};

static uint8_t take_byte(struct cursor *cursor)
{
	return cursor->next < cursor->end ? *cursor->next++ : 0;
}

/* Reads a number of @size bytes, and keeps the low 32 bits. */
static uint32_t take_number(struct cursor *cursor, size_t size)
{
	uint32_t value = 0;

	for (size_t i = 0; i < size; i++) {
		const uint32_t byte = take_byte(cursor);

		if (i < sizeof(value))
			value |= byte << 8 * i;
	}
	return value;
}

static void skip_leb128(struct cursor *cursor)
{
	while (take_byte(cursor) & 0x80)
		;
}

/* Returns the entry at @at, without its length. It is empty if it does not fit in the table. */
static struct cursor entry_at(struct cursor table, uint64_t at)
{
	uint32_t length;

	table.next += MIN(at, (uint64_t)(table.end - table.next));
	length = take_number(&table, 4);
	if (length > (size_t)(table.end - table.next))
		length = 0;
	return (struct cursor){ table.next, table.next + length };
}

/* Returns whether the FDEs of @cie can be read, and sets *@has_handlers. */
static bool read_cie(struct cursor cie, size_t pointer_size, bool *has_handlers)
{
	/* By the low three bits of an encoding. */
	const size_t sizes[8] = { pointer_size, 0, 2, 4, 8 };
	struct cursor letters;

	if (take_number(&cie, 4))
		return false;
	take_byte(&cie); /* the version */
	letters = cie;
	while (take_byte(&cie))
		;
	if (take_byte(&letters) != 'z')
		return false;
	/* These are two alignments, the return address's register, and the size of what follows. */
	for (int i = 0; i < 4; i++)
		skip_leb128(&cie);

	for (;;) {
		switch (take_byte(&letters)) {
		case 'P': /* the personality routine */
			take_number(&cie, sizes[take_byte(&cie) & 7]);
			break;
		case 'L':
			take_byte(&cie);
			*has_handlers = true;
			break;
		case 'R':
			return take_byte(&cie) == PCREL_SDATA4;
		default:
			return false;
		}
	}
}

/* Returns whether an FDE's first rule, @operation, shows a frame before the first instruction. */
static bool begins_with_frame(uint8_t operation)
{
	/* A thread's outermost function says at once that it has no return address. */
	return operation > DW_CFA_ADVANCE_LOC4 && (operation & 0xc0) != DW_CFA_ADVANCE_LOC &&
	       operation != DW_CFA_UNDEFINED;
}

/* Reads the rest of an FDE, which lies at @address in the program. */
static void read_fde(struct extent *extent, struct cursor fde, uint64_t address)
{
	extent->start = address + sign_extended(take_number(&fde, 4), 32);
	extent->size = take_number(&fde, 4);
	take_number(&fde, take_byte(&fde)); /* the augmentation */
	extent->is_fragment = begins_with_frame(take_byte(&fde));
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return compare_u64(a->start, b->start);
}

void extents_init(struct extents *extents, const struct elf_file *elf, int fd)
{
	struct elf_segment section;
	struct cursor table;
	uint8_t *data = NULL;

	*extents = (struct extents){ 0 };
	if (elf_section_named(elf, fd, ".eh_frame", &section))
		data = elf_file_read(elf, fd, section.offset, section.size);
	if (!data)
		return;
	table = (struct cursor){ data, data + section.size };

	for (struct cursor entry = entry_at(table, 0); entry.next < entry.end;
	     entry = entry_at(table, (uint64_t)(entry.end - data))) {
		const uint64_t at = (uint64_t)(entry.next - data);
		const uint32_t to_cie = take_number(&entry, 4); /* 0 in a CIE */
		struct extent extent = { 0 };

		if (!to_cie || !read_cie(entry_at(table, at - to_cie), elf->is_32_bit ? 4 : 8,
					 &extent.has_handlers))
			continue;
		read_fde(&extent, entry, section.address + at + 4);
		if (!extent.size)
			continue;
		extents->all = make_room(extents->all, extents->count, sizeof(extent));
		extents->all[extents->count++] = extent;
	}
	free(data);
	if (extents->count)
		qsort(extents->all, extents->count, sizeof(*extents->all), compare_extents);
}

void extents_destroy(struct extents *extents)
{
	free(extents->all);
}

static int compare_to_extent(const void *address, const void *element)
{
	const struct extent *extent = element;

	if (extent_holds(extent, *(const uint64_t *)address))
		return 0;
	return compare_u64(*(const uint64_t *)address, extent->start);
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
	if (!extents->count)
		return NULL;
	return bsearch(&address, extents->all, extents->count, sizeof(*extents->all),
		       compare_to_extent);
}
