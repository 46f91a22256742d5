/* SPDX-License-Identifier: MIT */
/*
 * Most frames are found from the stack pointer or the frame pointer, whatever the other registers
 * hold. The quick unwinder follows only those two, by rules that it caches for each address. It
 * gives up on any other frame, so it either agrees with the full unwinder or has no answer.
 */
#ifndef SYMBOLS_QUICK_UNWIND_H
#define SYMBOLS_QUICK_UNWIND_H

#include "symbols/raw_stack.h"
#include "symbols/unwind_rule.h"

/* Returns the rule of the frame at @pc, or NULL if no file is mapped there. */
typedef const struct unwind_rule *rule_finder(void *context, uint64_t pc, bool is_exact);

/* It starts as zeros. */
struct quick_unwinder {
	struct quick_rule *rules; /* the cache; NULL until it is first used */
};

/* Frees the cache. The unwinder can then be used again. */
void quick_unwinder_clear(struct quick_unwinder *unwinder);

/* How far the quick unwinder came. */
struct quick_result {
	uint8_t count; /* of the frames; 0 if it gave up */
	/* The copy or the room ran out. If not, the last frame is the outermost, or in no file. */
	bool is_cut;
};

/*
 * Writes the pc of @raw, which has registers, and then each return address to @frames. @version
 * stands for the process's mappings: with the same one, @find must give the same rules.
 */
struct quick_result quick_unwind(struct quick_unwinder *unwinder, const struct raw_stack *raw,
				 uint64_t version, rule_finder *find, void *context,
				 rs_u64 frames[RS_MAX_USER_FRAMES]);

#endif
