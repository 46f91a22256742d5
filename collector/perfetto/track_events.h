/* SPDX-License-Identifier: MIT */
/* Writes what another file, or another tracer, has said. */
#ifndef PERFETTO_TRACK_EVENTS_H
#define PERFETTO_TRACK_EVENTS_H

#include "perfetto/tracks.h"

#define MAX_SPAN_DEPTH 64
#define MAX_SPAN_ANNOTATIONS 16

/* Then the thread is not known, but a merge with a trace of the kernel can find it. */
#define CPU_EVENTS_TRACK "User events Cpu "

void write_track_event(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       const struct track_event *te);

/* A track on which ends find their beginnings by name. */
struct named_slices {
	uint64_t track;
	size_t depth;
	struct span {
		uint64_t name;
		uint32_t annotation_names[MAX_SPAN_ANNOTATIONS]; /* as hashes */
	} open[MAX_SPAN_DEPTH];
};

/* An end with no beginning becomes an instant, and what lies above one is cut. */
void named_slices_add(struct named_slices *spans, struct tracks *tracks, uint64_t time,
		      struct track_event *te);
void named_slices_cut(struct named_slices *spans, struct tracks *tracks, uint64_t time,
		      size_t depth);

#endif
