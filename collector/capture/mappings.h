/* SPDX-License-Identifier: MIT */
/*
 * Where processes map their code, as RS_MAPPING events. No tracepoint tells of
 * that, so it comes from perf's side records, and from /proc for what is older.
 */
#ifndef CAPTURE_MAPPINGS_H
#define CAPTURE_MAPPINGS_H

#include "event/event.h"
#include "symbols/binaries.h"

struct mappings {
	struct binaries binaries;
	int epoll_fd; /* readable when there is news, whose files should be opened soon */
	uint32_t cpu_limit;
	struct side_ring *rings; /* by CPU; NULL unless mappings are being followed */

	struct dated_mapping *queue; /* by time */
	size_t count;
	size_t next;
	struct rs_mapping current;
	struct event event;
};

/* Fails after saying why. Close it either way. */
int mappings_open(struct mappings *mappings, uint32_t cpu_limit, bool unwinds);
void mappings_close(struct mappings *mappings);

/* Unless they have been opened, these do nothing. */

/* Lists all that there are, dated @time. */
void mappings_list(struct mappings *mappings, uint64_t time);
/* A counter dies with its CPU. Returns whether this one needed another, and so has missed some. */
bool mappings_revive(struct mappings *mappings, uint32_t cpu, bool was_offline);
void mappings_collect(struct mappings *mappings, uint64_t time);

static inline int mappings_fd(const struct mappings *mappings)
{
	return mappings->rings ? mappings->epoll_fd : -1;
}

/* UINT64_MAX if there is none. */
uint64_t mappings_next_time(const struct mappings *mappings);
const struct event *mappings_next(struct mappings *mappings, uint64_t not_before);

#endif
