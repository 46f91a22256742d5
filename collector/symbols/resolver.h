/* SPDX-License-Identifier: MIT */
/* Turns a raw stack into a callstack of named frames, and unwinds its user part if need be. */
#ifndef SYMBOLS_RESOLVER_H
#define SYMBOLS_RESOLVER_H

#include "model/callstacks.h"
#include "model/functions.h"
#include "model/spaces.h"
#include "symbols/binaries.h"
#include "symbols/quick_unwind.h"

struct resolver {
	struct callstacks store; /* owns every callstack that the resolver returns */
	struct spaces spaces; /* the resolver's owner keeps these up to date */
	struct binaries *binaries;
	struct functions *kernel;

	/* Caches, which point into the store. */
	struct map kernel_frames; /* by address */
	struct map user_frames; /* by a hash of the file and the offset */
	struct map stacks; /* by a hash of their addresses */
	struct quick_unwinder quick;
	unsigned int late_loads; /* the binaries' count, when the caches were last emptied */
};

/* The resolver borrows @binaries and @kernel until it is destroyed. */
void resolver_init(struct resolver *resolver, struct binaries *binaries, struct functions *kernel);
void resolver_destroy(struct resolver *resolver);

/* Frees every callstack that the resolver has returned. It keeps the address spaces. */
void resolver_reset(struct resolver *resolver);

/* Has frames named afresh if a file has been read since it was first needed. Call it regularly. */
void resolver_take_late_tables(struct resolver *resolver);

/* Returns the callstack of @raw. It has at least one frame, and belongs to the store. */
struct callstack *resolve_stack(struct resolver *resolver, const struct raw_stack *raw);

/* Returns a callstack of one frame: the call that returns to @address. @tgid is 0 in the kernel. */
struct callstack *resolve_caller(struct resolver *resolver, uint32_t tgid, uint64_t address);

#endif
