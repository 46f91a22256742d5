/* SPDX-License-Identifier: MIT */
/* Writes a struct track_event, as read from another file or made from another tracer's record. */
#ifndef PERFETTO_TRACK_EVENTS_H
#define PERFETTO_TRACK_EVENTS_H

#include "perfetto/tracks.h"

#define MAX_NAMED_SLICE_DEPTH 64
/* So many of a begin's annotations are remembered, to keep its end's from clashing with them. */
#define MAX_BEGIN_ANNOTATIONS 16

/*
 * The name, but for the CPU's number, of a track of user events whose thread is not known. A merge
 * with a trace of the kernel finds the track by this name, and moves each event to its thread.
 */
#define CPU_EVENTS_TRACK "User events Cpu "

/* Interns the strings of @te, and writes it on @track. */
void write_track_event(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       const struct track_event *te);

/* The open slices of a track on which an end finds its begin by name. */
struct named_slices {
	uint64_t track;
	size_t depth;
	struct named_slice {
		uint64_t name_hash;
		uint32_t annotation_hashes[MAX_BEGIN_ANNOTATIONS]; /* of their names */
	} open[MAX_NAMED_SLICE_DEPTH];
};

/*
 * Writes @te, and may change it. An end cuts the slices within the one of its name. An end with no
 * begin, or a begin that is too deep, becomes an instant.
 */
void named_slices_add(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		      struct track_event *te);

/* Cuts the innermost slices, until only @depth are open. */
void named_slices_cut(struct named_slices *slices, struct tracks *tracks, uint64_t time,
		      size_t depth);

#endif
