/* SPDX-License-Identifier: MIT */
/* The part of probe.h that is for the probes which a program has built in. */
#ifndef CAPTURE_STATIC_PROBE_H
#define CAPTURE_STATIC_PROBE_H

#include "capture/probe.h"

/* Adds a place for each site of the probe in @image. Returns 0, or -1 after saying why. */
int static_probe_find_places(struct probe *probe, const struct code_image *image);

#endif
