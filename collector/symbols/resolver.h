/* SPDX-License-Identifier: MIT */
/* From a stack as the module took it to one of named frames. */
#ifndef SYMBOLS_RESOLVER_H
#define SYMBOLS_RESOLVER_H

#include "model/callstacks.h"
#include "model/functions.h"
#include "model/spaces.h"
#include "symbols/binaries.h"

/* An RS_STACK, with the pieces that came before it. */
struct raw_stack {
	struct rs_stack fields;
	uint32_t tgid;
	const rs_u64 *words;
	const uint8_t *copy; /* from the stack pointer up */
};

/* It borrows the event's text, and the @size bytes of @copy. Returns false if it is malformed. */
static inline bool raw_stack_view(struct raw_stack *raw, const struct event *event, uint32_t tgid,
				  const uint8_t *copy, size_t size)
{
	const struct rs_stack *fields = event->fields;

	if (fields->kind >= RS_STACK_KINDS || fields->kernel_count > RS_MAX_KERNEL_FRAMES ||
	    fields->user_count > (fields->flags & RS_STACK_HAS_REGISTERS ? 1 + RS_MAX_REGISTERS :
									   RS_MAX_USER_FRAMES) ||
	    (fields->user_count && !rs_convention(fields->abi)->word) ||
	    event->text_size != (fields->kernel_count + fields->user_count) * sizeof(uint64_t))
		return false;
	*raw = (struct raw_stack){ *fields, tgid, (const rs_u64 *)event->text, copy };
	raw->fields.copied = (uint16_t)MIN(size, fields->copied);
	return true;
}

/* Returns a stack that borrows nothing, for free(). */
struct raw_stack *raw_stack_keep(const struct raw_stack *view);

struct resolver {
	struct callstacks store;
	struct spaces spaces;
	struct binaries *binaries;
	struct functions *kernel;
	struct map kernel_frames;
	struct map user_frames;
	struct map known_stacks; /* by their addresses */
};

void resolver_init(struct resolver *resolver, struct binaries *binaries, struct functions *kernel);
void resolver_destroy(struct resolver *resolver);

/* Empties the store. */
void resolver_forget(struct resolver *resolver);

struct callstack *resolve_stack(struct resolver *resolver, const struct raw_stack *raw);

/* A stack of one frame, for a return address. @tgid is 0 in the kernel. */
struct callstack *resolve_caller(struct resolver *resolver, uint32_t tgid, uint64_t address);

#endif
