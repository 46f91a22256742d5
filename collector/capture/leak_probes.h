/* SPDX-License-Identifier: MIT */
/* The probes of --leaks: one on each function of the allocator that a program will use. */
#ifndef CAPTURE_LEAK_PROBES_H
#define CAPTURE_LEAK_PROBES_H

#include "capture/probe.h"

/* Appends them to the *@count @probes, not yet located. Returns 0, or -1 after saying why. */
int leak_probes_add(struct probe probes[RS_MAX_PROBES], size_t *count,
		    const struct programs *programs);

/*
 * Fits the sites of a located user probe to its function, if that is an allocator. Returns 0, or
 * -1 after saying why --leaks cannot do with them.
 */
int leak_probe_adapt(struct probe *probe);

#endif
