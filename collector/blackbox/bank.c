// SPDX-License-Identifier: MIT
/* Finds a sound header, and reads what a bank has besides its rings. */
#include "blackbox/bank.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/syscalls.h"

/* Perfetto's own limit. */
#define MAX_RINGS 1024

static const struct rs_box_header *sound_header(const uint8_t *bytes, size_t size, size_t copy)
{
	const struct rs_box_header *header;

	if (size < 2 * sizeof(*header) || size % RS_BLOCK_SIZE)
		return NULL;
	header = (const struct rs_box_header *)(bytes + copy * (size - sizeof(*header)));
	if (!rs_box_header_is_sound(header))
		return NULL;
	if (header->version == RS_BOX_VERSION && header->bank_blocks != size / RS_BLOCK_SIZE)
		return NULL;
	return header;
}

/* Takes the bank at @bytes, if it is held and is later than the one that @bank has. */
static void consider(struct bank *bank, const uint8_t *bytes, size_t size)
{
	struct bank found = { .bytes = bytes, .state = RS_BOX_RECORDING };

	for (size_t copy = 0; copy < 2; copy++) {
		const struct rs_box_header *header = sound_header(bytes, size, copy);

		if (!header)
			continue;
		if (header->state == RS_BOX_FREE)
			return;
		found.header = header;
		if (header->state == RS_BOX_PANICKED ||
		    (header->state == RS_BOX_OOPSED && found.state != RS_BOX_PANICKED))
			found.state = header->state;
	}
	if (found.header &&
	    (!bank->header || (int32_t)(found.header->serial - bank->header->serial) > 0))
		*bank = found;
}

static bool layout_fits(const struct rs_box_header *header)
{
	const uint64_t used = RS_BOX_NAMES_BLOCK + (uint64_t)header->name_blocks +
			      (uint64_t)header->ring_blocks * MIN(header->ring_count, MAX_RINGS);

	return header->ring_blocks && header->ring_count && header->ring_count <= MAX_RINGS &&
	       used + RS_BOX_HEADER_BLOCKS <= header->bank_blocks;
}

static void translate_types(struct bank *bank)
{
	for (size_t stored = 1; stored < RS_BOX_TYPES; stored++) {
		const struct rs_box_type *listed = &bank->header->types[stored];

		for (enum rs_type type = RS_BLOCK_END + 1; type < RS_TYPES; type++)
			if (!strncmp(listed->name, event_table[type].name, sizeof(listed->name)) &&
			    listed->has_text == rs_format(type).has_text)
				bank->types[stored] = (uint8_t)type;
	}
}

static void take_name(struct bank *bank, const struct rs_box_name *name)
{
	struct rs_disk *disk;
	char call[64];
	int row;

	switch (name->kind) {
	case RS_BOX_FUNCTION:
		map_insert(&bank->functions, MAX(name->key, 1))->pointer = (void *)name->text;
		break;
	case RS_BOX_DISK:
		bank->disks = make_room(bank->disks, bank->disk_count, sizeof(*disk));
		disk = &bank->disks[bank->disk_count++];
		*disk = (struct rs_disk){ .id = (uint32_t)name->key, .dev = name->key >> 32 };
		copy_text(disk->name, sizeof(disk->name), name->text, SIZE_MAX);
		break;
	case RS_BOX_SYSCALL:
		snprintf(call, sizeof(call), "sys_%s", name->text);
		row = syscall_find(call);
		if (row >= 0 && name->key < RS_MAX_CALLS)
			bank->calls[name->key] = (uint16_t)row;
		break;
	default:
		break;
	}
}

static bool is_sound_name(const struct bank *bank, const uint8_t *at, const uint8_t *end)
{
	const struct rs_box_name *name = (const struct rs_box_name *)at;

	return name->size > sizeof(*name) && name->size <= sizeof(*name) + RS_MAX_BOX_NAME &&
	       !(name->size % sizeof(uint64_t)) && name->size <= end - at && !at[name->size - 1] &&
	       name->checksum == rs_box_checksum_of_rest(bank->header->seed, &name->checksum,
							 at + name->size);
}

/* After a damaged name, it looks for the next at every place where one could begin. */
static void read_names(struct bank *bank)
{
	const uint8_t *at = bank->bytes + (size_t)RS_BOX_NAMES_BLOCK * RS_BLOCK_SIZE;
	const uint8_t *const end = at + (size_t)bank->header->name_blocks * RS_BLOCK_SIZE;

	map_init(&bank->functions);
	for (size_t call = 0; call < RS_MAX_CALLS; call++)
		bank->calls[call] = SYSCALL_UNNAMED;
	while (at + sizeof(struct rs_box_name) < end) {
		const struct rs_box_name *name = (const struct rs_box_name *)at;

		if (!is_sound_name(bank, at, end)) {
			at += sizeof(uint64_t);
			continue;
		}
		take_name(bank, name);
		at += name->size;
	}
}

static void read_crash(struct bank *bank)
{
	const struct rs_box_crash *crash =
		(const void *)(bank->bytes + (size_t)RS_BOX_CRASH_BLOCK * RS_BLOCK_SIZE);

	if (crash->checksum !=
		    rs_box_checksum_of_rest(bank->header->seed, &crash->checksum, crash + 1) ||
	    !crash->time || crash->time > MAX_BOX_TIME || crash->cpu >= bank->header->ring_count)
		return;
	bank->crash = crash;
	/* The state is set only after this has been written, and the kernel may not have got there. */
	if (bank->state == RS_BOX_RECORDING)
		bank->state = crash->is_oops ? RS_BOX_OOPSED : RS_BOX_PANICKED;
}

enum bank_verdict bank_open(struct bank *bank, const uint8_t *bytes, size_t size, const char *name)
{
	*bank = (struct bank){ 0 };
	consider(bank, bytes, size);
	consider(bank, bytes, size / RS_BOX_BANKS);
	consider(bank, bytes + size / RS_BOX_BANKS, size / RS_BOX_BANKS);
	if (!bank->header)
		return BANK_IS_EMPTY;
	if (bank->header->version != RS_BOX_VERSION) {
		pr_err("%s has format %u, and this ringside knows only format %d.\n"
		       "Use a later ringside, or save it for one with --raw.",
		       name, bank->header->version, RS_BOX_VERSION);
		return BANK_IS_UNREADABLE;
	}
	if (!layout_fits(bank->header)) {
		pr_err("%s has an impossible layout.\nSave it with --raw, and report this.", name);
		return BANK_IS_UNREADABLE;
	}
	translate_types(bank);
	read_names(bank);
	read_crash(bank);
	return BANK_IS_HELD;
}

void bank_close(struct bank *bank)
{
	map_destroy(&bank->functions);
	free(bank->disks);
}

struct rs_event_set bank_events(const struct bank *bank)
{
	struct rs_event_set events = { 0 };

	for (size_t stored = 1; stored < RS_BOX_TYPES; stored++)
		if (bank->types[stored] && bank->header->types[stored].is_chosen)
			rs_events_add(&events, bank->types[stored]);
	return events;
}

void bank_name_function(void *context, uint64_t address, char *name, size_t room)
{
	const struct bank *bank = context;
	const char *found = map_find(&bank->functions, MAX(address, 1))->pointer;

	copy_text(name, room, found ? found : "", SIZE_MAX);
}
