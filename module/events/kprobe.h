/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on the kernel's functions. */
#ifndef RS_KPROBE_H
#define RS_KPROBE_H

#include "function.h"

#ifdef CONFIG_KRETPROBES
/* Adds a probe on @target. Returns 0 or a negative errno. */
int rs_kprobes_add(struct rs_capture *capture, const struct rs_function_target *target);

/* Adds the calls that the probes missed to the capture's count. */
void rs_kprobes_remove_all(struct rs_capture *capture);
#else
static inline int rs_kprobes_add(struct rs_capture *capture,
				 const struct rs_function_target *target)
{
	return -ENOPKG;
}

static inline void rs_kprobes_remove_all(struct rs_capture *capture)
{
}
#endif

#endif
