/* SPDX-License-Identifier: GPL-2.0-only */
/* One breakpoint of a user probe. */
#ifndef RS_SITE_H
#define RS_SITE_H

#include "../capture.h"
#include "../compat/uprobes.h"

#define RS_OUTPUT_SLOTS 256

/*
 * Keeps a call's first argument until its return, in the slot of its thread's id. Threads may share
 * a slot, and take no lock. So @check shows whose @address it is, and the others go without.
 */
struct rs_output_slot {
	unsigned long address;
	unsigned long check; /* @address plus the tid */
};

struct rs_breakpoint {
	struct rs_uprobe uprobe;
	struct rs_site site;
	const struct rs_static_site *static_site; /* zeros, unless the role is RS_SITE_STATIC */
	struct rs_output_slot *outputs; /* RS_OUTPUT_SLOTS of them with RS_SITE_OUTPUT, or NULL */
	struct rs_capture *capture;
	u16 probe; /* its number */
	const struct rs_breakpoint *first, *end; /* the array of all that probe's breakpoints */
	/* After this is set and an RCU grace period, it touches nothing of the capture's. */
	bool is_retired;
};

/* Makes @breakpoint ready for rs_uprobe_register(). The caller has filled in ->site to ->end. */
void rs_breakpoint_init(struct rs_breakpoint *breakpoint, struct inode *inode);

#endif
