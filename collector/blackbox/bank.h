/* SPDX-License-Identifier: MIT */
/* A copy of one bank of the black box, of which no byte is trusted. See uapi/blackbox.h. */
#ifndef BLACKBOX_BANK_H
#define BLACKBOX_BANK_H

#include "base/map.h"
#include "event/event.h"
#include "uapi/blackbox.h"
#include "uapi/syscalls.h"

/* Any later time is taken for damage, so that no sum of times overflows. */
#define MAX_BOX_TIME (UINT64_C(1) << 61)

struct bank {
	const uint8_t *bytes;
	const struct rs_box_header *header;
	enum rs_box_state state;
	const struct rs_box_crash *crash; /* NULL if there was none, or if it is damaged */

	/* What the bank's numbers are in this ringside. */
	uint8_t types[RS_BOX_TYPES]; /* an enum rs_type, or RS_BLOCK_END if we lack it */
	uint16_t calls[RS_MAX_CALLS]; /* as in struct rs_syscall */
	struct map functions; /* their names, by address */
	struct rs_disk *disks;
	size_t disk_count;
};

enum bank_verdict {
	BANK_IS_HELD,
	BANK_IS_EMPTY,
	BANK_IS_UNREADABLE, /* an error has been printed */
};

/*
 * Opens the bank in the @size @bytes, which are lent, or the later held one if they have both.
 * @name is for messages. Call bank_close() if it is held.
 */
enum bank_verdict bank_open(struct bank *bank, const uint8_t *bytes, size_t size, const char *name);
void bank_close(struct bank *bank);

/* Returns the number, from the bank's start, of a block of @cpu's ring. */
static inline uint32_t bank_ring_block(const struct bank *bank, uint32_t cpu, uint32_t index)
{
	return RS_BOX_NAMES_BLOCK + bank->header->name_blocks + cpu * bank->header->ring_blocks +
	       index;
}

/* Returns the events that the black box was asked for. */
struct rs_event_set bank_events(const struct bank *bank);

/* A function_namer, whose context is the bank. */
void bank_name_function(void *bank, uint64_t address, char *name, size_t room);

#endif
