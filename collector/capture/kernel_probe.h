/* SPDX-License-Identifier: MIT */
/* A --probe on one of the kernel's functions. */
#ifndef CAPTURE_KERNEL_PROBE_H
#define CAPTURE_KERNEL_PROBE_H

#include "capture/probe.h"

/* Adds the probe to the capture that @token owns. Returns 0, or -1 after saying why not. */
int kernel_probe_attach(struct probe *probe, struct control *control, uint64_t token);

#endif
