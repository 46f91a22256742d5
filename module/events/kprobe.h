/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on the kernel's functions. */
#ifndef RS_KPROBE_H
#define RS_KPROBE_H

#include "function.h"

#ifdef CONFIG_KRETPROBES
/* Adds a probe on @target. Returns 0 or a negative errno. */
int rs_kprobes_add(const struct rs_function_target *target);

/* Returns how many calls the probes missed. */
u64 rs_kprobes_remove_all(void);
#else
static inline int rs_kprobes_add(const struct rs_function_target *target)
{
	return -ENOPKG;
}

static inline u64 rs_kprobes_remove_all(void)
{
	return 0;
}
#endif

#endif
