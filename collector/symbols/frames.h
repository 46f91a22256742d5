/* SPDX-License-Identifier: MIT */
/* Names one frame, and says what its function means for the rest of the stack. */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "model/callstacks.h"
#include "symbols/binaries.h"

struct named_frame {
	struct frame *frame; /* belongs to the store */
	bool is_tracing; /* it is on the stack only because we are recording */
	/*
	 * The frames outside this one are of no interest. In the kernel it is an interrupt's entry,
	 * and in user space a thread's first function.
	 */
	bool is_root;
};

/* Returns the frame of the kernel's function @name. */
struct named_frame name_kernel_frame(struct callstacks *store, const char *name);

/*
 * Returns the frame at the file offset @offset of @binary, which @mapping maps. Its name is its
 * function's, or "FILE+0xADDRESS" if the file has no symbol there.
 */
struct named_frame name_user_frame(struct callstacks *store, const struct binary *binary,
				   const struct mapping *mapping, uint64_t offset);

#endif
