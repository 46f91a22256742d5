/* SPDX-License-Identifier: MIT */
/* The ways to step from a user frame to its caller's. The resolver chooses one for each frame. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "model/spaces.h"
#include "symbols/binaries.h"
#include "symbols/unwind_state.h"

/* Steps out of a function that is at its first instruction, as in a probe, and so has no frame. */
enum unwind_result unwind_from_entry(struct unwind_state *state);

/* Steps by arm64's frame record. The stack pointer is then only a guess, too poor for CFI. */
enum unwind_result unwind_by_frame_record(struct unwind_state *state);

/*
 * Steps by the file's CFI or, on 32-bit ARM, by .ARM.exidx or by the code itself. @pc is the
 * address of the frame's instruction, which lies in @mapping, one of @space's.
 */
enum unwind_result unwind_by_binary(struct binaries *binaries, const struct space *space,
				    const struct mapping *mapping, uint64_t pc,
				    struct unwind_state *state);

/* Returns a faster way to take that step, or else a RULE_NONE. It outlives the binary. */
struct unwind_rule unwind_rule_at(struct binaries *binaries, const struct mapping *mapping,
				  uint64_t pc, const struct rs_convention *abi);

#endif
