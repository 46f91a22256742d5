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
 * its copy is only the piece in that text. Returns false if the event is malformed.
 */
static inline bool raw_stack_view(struct raw_stack *raw, const struct event *event, uint32_t tgid)
{
	const struct rs_stack *fields = event->fields;
	const size_t words_size = (fields->kernel_count + fields->user_count) * sizeof(uint64_t);
	unsigned int max_user_count = RS_MAX_USER_FRAMES;

	if (fields->flags & RS_STACK_HAS_REGISTERS)
		max_user_count = 1 + RS_MAX_REGISTERS;
	if (fields->kind >= RS_STACK_KINDS || fields->kernel_count > RS_MAX_KERNEL_FRAMES ||
	    fields->user_count > max_user_count)
		return false;
	if (fields->user_count && !rs_convention(fields->abi)->word)
		return false;
	if (event->text_size < words_size)
		return false;
	if (event->text_size > words_size && !(fields->flags & RS_STACK_HAS_REGISTERS))
		return false;
	*raw = (struct raw_stack){ *fields, tgid, (const rs_u64 *)event->text,
				   (const uint8_t *)event->text + words_size };
	raw->fields.copied = (uint16_t)(event->text_size - words_size);
	return true;
}

/* Returns a copy of @view that borrows nothing. The caller frees it with free(). */
struct raw_stack *raw_stack_dup(const struct raw_stack *view);

#endif
