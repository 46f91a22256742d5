/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on the functions of programs and libraries. */
#ifndef RS_UPROBE_H
#define RS_UPROBE_H

#include "function.h"

#ifdef CONFIG_UPROBES
int rs_uprobes_init(void);
void rs_uprobes_exit(void);

/* Adds a probe on @target. Returns 0 or a negative errno. */
int rs_uprobes_add(struct rs_capture *capture, const struct rs_function_target *target);

/*
 * Ends the recording of the capture's probes. Their breakpoints go too, unless a process is stuck: they then
 * go when it has recovered, and until then the module cannot be unloaded.
 */
void rs_uprobes_remove_all(struct rs_capture *capture);
#else
static inline int rs_uprobes_init(void)
{
	return 0;
}

static inline void rs_uprobes_exit(void)
{
}

static inline int rs_uprobes_add(struct rs_capture *capture,
				 const struct rs_function_target *target)
{
	return -ENOPKG;
}

static inline void rs_uprobes_remove_all(struct rs_capture *capture)
{
}
#endif

#endif
