/* SPDX-License-Identifier: GPL-2.0-only */
/* For a tracepoint that lies at an unknown depth below the function that a user wants to see. */
#ifndef RS_CALLERS_H
#define RS_CALLERS_H

#include "../compat/unwind.h"
#include "../ring.h"

#define RS_MAX_CALLERS 16

/* Records @fields, and as their text the @depth innermost return addresses. */
static __always_inline void rs_record_with_callers(struct rs_capture *capture, enum rs_type type,
						   const void *fields, unsigned int depth)
{
	unsigned long frames[RS_MAX_CALLERS];
	u64 addresses[RS_MAX_CALLERS];
	const unsigned int count = rs_unwind_here(frames, depth, rs_irq_context());

	for (unsigned int i = 0; i < count; i++)
		addresses[i] = frames[i];
	rs_mention_callers(capture, frames, count);
	rs_record_text_inline(capture, type, fields, addresses, count * sizeof(u64));
}

#endif
