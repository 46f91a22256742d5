/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of a probed function's call and return, which kprobes and uprobes share. */
#ifndef RS_CALL_H
#define RS_CALL_H

#include <linux/ptrace.h>

#include "../capture.h"

/* What a call and its return have in common. A kretprobe keeps it in its instance. */
struct rs_call_origin {
	u16 probe;
	u16 irq_context;
	bool has_return;
	bool is_inside; /* the probe is not at an entry, so there are no arguments and no caller */
	bool has_no_stack;
};

/*
 * Records a call. Its id, which the return must repeat, is the address of @instance in the
 * kernel. In user space @instance is NULL, and the id is the stack pointer.
 */
void rs_record_call(struct rs_capture *capture, struct rs_call_origin origin, struct pt_regs *regs,
		    unsigned long function, const void *instance);

void rs_record_return(struct rs_capture *capture, struct rs_call_origin origin,
		      struct pt_regs *regs, const void *instance);

/* Returns where a user call will return to, from its entry, its return or a tail call; or 0. */
u64 rs_user_caller(struct pt_regs *regs);

/* Returns a user call's first argument, at its entry; or 0. */
u64 rs_user_first_argument(struct pt_regs *regs);

/*
 * Records the end of a user call, at a site with the @role RETURN, JUMP or RESUME. @output is the
 * address at which the call stores its true result, or 0.
 */
void rs_record_user_end(struct rs_capture *capture, u16 probe, struct pt_regs *regs,
			enum rs_site_role role, unsigned long output);

#endif
