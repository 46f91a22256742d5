/* SPDX-License-Identifier: MIT */
/* The part of the timeline that pairs beginnings with ends. */
#ifndef ANALYSIS_SLICES_H
#define ANALYSIS_SLICES_H

#include "analysis/timeline.h"

/* Deeper ones are left out. */
#define MAX_SLICE_DEPTH 512

void slices_take_mark(struct timeline *timeline, const struct item *item);
void slices_take_kernel(struct timeline *timeline, const struct item *item);
void slices_finish(struct timeline *timeline);
void slices_destroy(struct timeline *timeline);

/* Reads the beginning of an open slice. */
void open_slice_track_event(const struct open_mark *open, struct track_event *te);

#endif
