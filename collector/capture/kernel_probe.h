/* SPDX-License-Identifier: MIT */
/*
 * A --probe on one of the kernel's functions.
 * These return 0, or -1 after saying why.
 */
#ifndef CAPTURE_KERNEL_PROBE_H
#define CAPTURE_KERNEL_PROBE_H

#include "capture/probe_patterns.h"

/* Looks up those of @probes that are in the kernel, and refuses each that is unknown or unsafe. */
int kernel_probes_locate(struct probe *probes, size_t count);

/* Offers @matches the name of each function, as MODULE:FUNCTION if its pattern has that form. */
int kernel_probe_match(struct name_matches *matches);

/* Adds the probe to the capture that @token owns. */
int kernel_probe_attach(struct probe *probe, uint8_t number, struct control *control,
			uint64_t token);

#endif
