/* SPDX-License-Identifier: MIT */
/*
 * Groups hold back counters' values, and bundles hold back ftrace events. Writing them out now and
 * then bounds how far out of order a reader finds the packets, however fast the events come.
 */
#ifndef WRITER_FLUSH_H
#define WRITER_FLUSH_H

#include "writer/state.h"

#define EVENTS_PER_FLUSH 65536

/* Runs the groups' flush hooks, and moves every bundle to the output. */
void flush_groups(struct writer *writer, uint64_t time);

/* Does the same, and then forgets the interned strings if they have become many. */
void flush_pending(struct writer *writer, uint64_t time);

/* Counts events that are about to be added at @time, and flushes first if that is due. */
static inline void flush_count_events(struct writer *writer, uint64_t time, size_t count)
{
	if (unlikely(writer->events_until_flush <= count))
		flush_pending(writer, time);
	writer->events_until_flush -= (uint32_t)count;
}

#endif
