/* SPDX-License-Identifier: MIT */
/* Tells from a kernel symbol's name why a probe on it could crash the kernel. */
#ifndef CAPTURE_KERNEL_HAZARDS_H
#define CAPTURE_KERNEL_HAZARDS_H

#include "base/base.h"

struct hazard {
	const char *cause; /* completes "cannot probe 'NAME': " */
	const char *remedy;
	const char *machine; /* a pattern for `uname -m`; NULL for every machine */
	const char *names; /* patterns, with a space between them */
	/* The patterns are wide, and do not hold for a function that the function tracer hooks. */
	bool is_only_if_notrace;
	bool is_only_with_kasan;
};

/* Returns the hazard of probing @name, or NULL if none is known. */
const struct hazard *hazard_of(const char *name);

/*
 * Returns the hazard of a local symbol whose nearest global one above is @global, or NULL.
 * The labels in assembly code have any names, and can only be told by the code that they follow.
 */
const struct hazard *hazard_of_label(const char *global);

#endif
