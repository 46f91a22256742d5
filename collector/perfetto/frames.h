/* SPDX-License-Identifier: MIT */
/* Stacks in the file: interned frames, and the samples that Perfetto makes flame graphs of. */
#ifndef PERFETTO_FRAMES_H
#define PERFETTO_FRAMES_H

#include "model/callstacks.h"
#include "perfetto/tracks.h"

/*
 * Returns an interned value: the stack's functions as text, which is all that Perfetto can
 * show of a stack on a slice. The callstack with the same id has the frames themselves.
 */
uint32_t tracks_intern_stack(struct tracks *tracks, uint64_t time, struct callstack *stack);

struct sample {
	uint32_t cpu;
	uint32_t pid;
	uint32_t tid;
	uint64_t serial; /* on its CPU */
	struct callstack *stack;
};

void write_sample(struct tracks *tracks, uint64_t time, const struct sample *sample);

/* Gives Perfetto the source lines of the frames that have been in samples. It must follow them. */
void write_source_lines(struct tracks *tracks, uint64_t time, const struct callstacks *store);

#endif
