/* SPDX-License-Identifier: MIT */
/* The part of probe.h that is for functions in programs and libraries. */
#ifndef CAPTURE_USER_PROBE_H
#define CAPTURE_USER_PROBE_H

#include "capture/probe_patterns.h"

/* These do as probe_locate() and probe_attach() say. */
int user_probe_locate(struct probe *probe, const struct programs *programs);
int user_probe_attach(struct probe *probe, uint8_t number, struct control *control, uint64_t token);

/* Offers @matches each name in the file of @pattern. Returns 0, or -1 after saying why. */
int user_probe_match(const struct probe *pattern, struct name_matches *matches);

#endif
