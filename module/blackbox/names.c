// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stores the name of a function or a disk in the bank, the first time that a record mentions it.
 * It cannot be left to a worker: the function that hangs the board may be the last to be seen.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "box.h"

/* A slot whose key has been forgotten. A search goes on past it. */
#define FORGOTTEN 1ul
#define MAX_SEARCH 32

void rs_box_add_name(struct rs_box *box, enum rs_box_name_kind kind, u64 key, const char *text)
{
	union {
		struct rs_box_name name;
		char bytes[sizeof(struct rs_box_name) + RS_MAX_BOX_NAME];
	} entry = { .name = { .kind = kind, .key = key } };
	const size_t length = strnlen(text, RS_MAX_BOX_NAME - 1);
	const u32 size = round_up(sizeof(entry.name) + length + 1, sizeof(u64));
	const u32 end = atomic_add_return(size, &box->names_used);

	if (end > box->name_blocks * RS_BLOCK_SIZE)
		return;
	entry.name.size = size;
	memcpy(entry.bytes + sizeof(entry.name), text, length);
	entry.name.checksum = rs_box_checksum_of_rest(box->seed, &entry.name.checksum,
						      entry.bytes + size);
	memcpy(rs_box_block(box, RS_BOX_NAMES_BLOCK) + end - size, entry.bytes, size);
	/* As for a record, the write buffers must not keep it. */
	wmb();
}

/* Returns whether the caller is the first to ask about @key, and there is room for its name. */
static bool claim(struct rs_box *box, unsigned long key)
{
	const unsigned long home = key & box->named_mask;

	if (key <= FORGOTTEN || atomic_read(&box->names_used) >= box->name_blocks * RS_BLOCK_SIZE)
		return false;
	for (unsigned long at = home; at < home + MAX_SEARCH; at++) {
		unsigned long *slot = &box->named[at & box->named_mask];
		unsigned long found = READ_ONCE(*slot);

		if (!found)
			found = cmpxchg(slot, 0, key);
		if (!found || found == key)
			return !found;
	}
	return false;
}

static noinline void add_function(struct rs_box *box, unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, address);
	/* An unknown address comes back in hex, which must not end up in a trace. */
	if (!str_has_prefix(name, "0x"))
		rs_box_add_name(box, RS_BOX_FUNCTION, address, name);
}

void rs_box_name_function(struct rs_box *box, unsigned long address)
{
	if (claim(box, address))
		add_function(box, address);
}

void rs_box_name_disk(struct rs_box *box, const struct rs_disk *disk)
{
	if (claim(box, disk->id))
		rs_box_add_name(box, RS_BOX_DISK, (u64)disk->dev << 32 | disk->id, disk->name);
}

void rs_box_forget_module(struct rs_box *box, const struct module *module)
{
	for (unsigned long *slot = box->named; slot <= box->named + box->named_mask; slot++)
		if (within_module(READ_ONCE(*slot), module))
			WRITE_ONCE(*slot, FORGOTTEN);
}
