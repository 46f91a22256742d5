/* SPDX-License-Identifier: MIT */
/*
 * Sources of events other than the module's rings. The capture merges their events with the
 * rings' by time, so they reach every mode, and the flight recorder keeps them.
 *
 * To add one, define a struct source_ops in a file of its own, and name it in SOURCES in
 * source.c. Its events have rows in RS_EVENTS, like any others.
 */
#ifndef CAPTURE_SOURCE_H
#define CAPTURE_SOURCE_H

#include <poll.h>

#include "capture/control.h"
#include "event/event.h"

#define MAX_SOURCES 8

/* What a source is told when it is opened. */
struct source_setup {
	const struct capture_config *config; /* lent for the call alone */
	uint32_t cpu_limit;
	struct binaries *binaries; /* for the files that RS_MAPPING events name */
	struct control *control;
	struct rs_event_set *recorded; /* a source removes any event that it cannot give */
	bool adopts; /* the capture began without a collector */

	/* These are known only once the module has started. See struct capture. */
	const uint64_t *start_time;
	const int64_t *clock_offset;
};

/*
 * Each hook gets the source's private @state. Times are those of capture_now(). A hook must not
 * block, because the rings are not read meanwhile.
 */
struct source_ops {
	size_t state_size;

	/* Returns whether this capture needs the source. If not, no other hook is called. */
	bool (*is_wanted)(const struct capture_config *config);
	/* Runs before the module starts, on a zeroed state. Returns 0, or -1 after saying why. */
	int (*open)(void *state, const struct source_setup *setup);
	/* Releases what open() took. It runs even if open() has failed. */
	void (*close)(void *state);

	/* Runs as each round begins, at least twice a second, and queues whatever is new. */
	void (*collect)(void *state, uint64_t now);
	/* Returns the time of the oldest queued event, or UINT64_MAX if there is none. */
	uint64_t (*next_time)(const void *state);
	/*
	 * Dequeues that event, and sets @event's type, fields and any text. They must stay valid
	 * until the next take() or collect().
	 */
	void (*take)(void *state, struct event *event);

	/* The other hooks are optional. */

	/* Returns a descriptor that is readable when there is something to collect(). */
	int (*fd)(const void *state);
	/* Queues events, dated @time, for all that exists: at the start, and after a loss. */
	void (*rescan)(void *state, uint64_t time);
	/* Runs when @cpu comes online in mid-capture. Returns whether a rescan is needed. */
	bool (*cpu_online)(void *state, uint32_t cpu, bool was_offline);
};

/* Every source that the collector has. The list ends with NULL. */
extern const struct source_ops *const all_sources[];

/* The open sources of a capture. A zeroed one has none. */
struct sources {
	struct open_source {
		const struct source_ops *ops;
		void *state;
	} open[MAX_SOURCES];
	size_t count;
};

/*
 * Opens those in @list that are wanted. Returns 0, or -1 after saying why. Either way, call
 * sources_close().
 */
int sources_open(struct sources *sources, const struct source_ops *const *list,
		 const struct source_setup *setup);
void sources_close(struct sources *sources);

/* Each of these calls its hook in every source. */
void sources_collect(struct sources *sources, uint64_t now);
void sources_rescan(struct sources *sources, uint64_t time);

/* Calls cpu_online() in every source. Returns whether any needs a rescan. */
bool sources_cpu_online(struct sources *sources, uint32_t cpu, bool was_offline);

/* Fills in up to MAX_SOURCES of @fds, to wait for the sources. Returns how many. */
size_t sources_poll_fds(const struct sources *sources, struct pollfd *fds);

/* Returns the time of the oldest event in any source, or UINT64_MAX if there is none. */
uint64_t sources_next_time(const struct sources *sources);

/* Moves that event, which must exist, to @event. One that came too late is dated @not_before. */
void sources_take(struct sources *sources, uint64_t not_before, struct event *event);

#endif
