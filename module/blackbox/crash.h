/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes an oops or a panic in the bank. */
#ifndef RS_BLACKBOX_CRASH_H
#define RS_BLACKBOX_CRASH_H

#include <linux/ptrace.h>

#include "box.h"

/*
 * Call it from the notifier, on one CPU at a time. @oops_regs is NULL for a panic. It takes no
 * lock and allocates nothing.
 */
void rs_box_describe_crash(struct rs_box *box, const char *message, struct pt_regs *oops_regs);

#endif
