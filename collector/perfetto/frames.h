/* SPDX-License-Identifier: MIT */
/* Writes callstacks as interned frames, and the samples that Perfetto makes flame graphs of. */
#ifndef PERFETTO_FRAMES_H
#define PERFETTO_FRAMES_H

#include "model/callstacks.h"
#include "perfetto/tracks.h"

/*
 * Returns an id for te_interned(). It names the stack's functions as text, which is all that
 * Perfetto can show of a stack on a slice. The Callstack with the same id has the frames
 * themselves.
 */
uint32_t tracks_intern_stack(struct tracks *tracks, uint64_t time, struct callstack *stack);

struct sample {
	uint32_t cpu;
	uint32_t pid;
	uint32_t tid;
	uint64_t serial; /* counts the samples on its CPU, from 1 */
	struct callstack *stack;
};

/* Writes a PerfSample, and first interns its callstack if that is new. */
void write_sample(struct tracks *tracks, uint64_t time, const struct sample *sample);

/* Writes the source lines of the sampled frames in @store. Call it after the last sample. */
void write_source_lines(struct tracks *tracks, uint64_t time, const struct callstacks *store);

#endif
