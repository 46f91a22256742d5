/* SPDX-License-Identifier: MIT */
/* A stack as the module recorded it: addresses, or registers and a copy of the user stack. */
#ifndef SYMBOLS_RAW_STACK_H
#define SYMBOLS_RAW_STACK_H

#include "event/event.h"

/* An RS_STACK event, together with the RS_STACK_PIECE events that came before it. */
struct raw_stack {
	struct rs_stack fields;
	uint32_t tgid;
	const rs_u64 *words; /* the kernel's frames; then the user's, or the pc and the registers */
	const uint8_t *copy; /* fields.copied bytes of the user stack, from its pointer up */
};

/*
 * Fills in @raw from the RS_STACK @event of the process @tgid. It borrows the event's text, and
 * the @size bytes of user stack at @copy. Returns false if the event is malformed.
 */
static inline bool raw_stack_view(struct raw_stack *raw, const struct event *event, uint32_t tgid,
				  const uint8_t *copy, size_t size)
{
	const struct rs_stack *fields = event->fields;
	unsigned int max_user_count = RS_MAX_USER_FRAMES;

	if (fields->flags & RS_STACK_HAS_REGISTERS)
		max_user_count = 1 + RS_MAX_REGISTERS;
	if (fields->kind >= RS_STACK_KINDS || fields->kernel_count > RS_MAX_KERNEL_FRAMES ||
	    fields->user_count > max_user_count)
		return false;
	if (fields->user_count && !rs_convention(fields->abi)->word)
		return false;
	if (event->text_size != (fields->kernel_count + fields->user_count) * sizeof(uint64_t))
		return false;
	*raw = (struct raw_stack){ *fields, tgid, (const rs_u64 *)event->text, copy };
	raw->fields.copied = (uint16_t)MIN(size, fields->copied);
	return true;
}

/* Returns a copy of @view that borrows nothing. The caller frees it with free(). */
struct raw_stack *raw_stack_dup(const struct raw_stack *view);

#endif
