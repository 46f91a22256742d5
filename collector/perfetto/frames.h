/* SPDX-License-Identifier: MIT */
/* Writes callstacks as interned frames, and the samples that Perfetto makes flame graphs of. */
#ifndef PERFETTO_FRAMES_H
#define PERFETTO_FRAMES_H

#include "model/callstacks.h"
#include "perfetto/tracks.h"

/*
 * Returns an id that serves twice. For te_interned() it names the stack's functions as text, and
 * for te_callstack() it is that of the Callstack with the frames themselves.
 */
uint32_t tracks_intern_stack(struct tracks *tracks, uint64_t time, struct callstack *stack);

struct sample {
	uint32_t cpu;
	uint32_t pid;
	uint32_t tid;
	struct callstack *stack;
	/* Leave this 0, except in a copy. Perfetto's flame graph would weigh the sample by it. */
	uint64_t timebase_count;
};

/* Writes a PerfSample, and first interns its callstack if that is new. */
void write_sample(struct tracks *tracks, uint64_t time, const struct sample *sample);

/* Writes the source lines of the sampled frames in @store. Call it after the last sample. */
void write_source_lines(struct tracks *tracks, uint64_t time, const struct callstacks *store);

#endif
