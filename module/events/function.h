/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on functions that the user names, in the kernel or in a program. */
#ifndef RS_FUNCTION_H
#define RS_FUNCTION_H

#include <linux/fs.h>

#include "../capture.h"

/* The function to probe: the one with @sites in @file, or if that is NULL the kernel's @symbol. */
struct rs_function_target {
	u8 number; /* for its records */
	const char *symbol;
	unsigned long address; /* of one among several functions called @symbol; or 0 */
	bool may_be_notrace; /* probe @symbol even if the function tracer would not hook it */
	struct file *file;
	const void *sites; /* struct rs_site, which may be misaligned */
	unsigned int site_count;
	const void *static_site; /* a struct rs_static_site, which may be misaligned; or NULL */
	struct netlink_ext_ack *extack;
};

/*
 * Starts recording the calls of @target, and takes its own reference to any file. Returns 0
 * or a negative errno.
 */
int rs_functions_add(struct rs_capture *capture, const struct rs_function_target *target);

/* Removes the capture's probes, and completes its count of missed calls. */
void rs_functions_remove_all(struct rs_capture *capture);

#endif
