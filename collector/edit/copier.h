/* SPDX-License-Identifier: MIT */
/* Writes the items of one trace, or of several, into a new one. */
#ifndef EDIT_COPIER_H
#define EDIT_COPIER_H

#include "perfetto/bundle.h"
#include "perfetto/track_events.h"
#include "analysis/timeline.h"

struct source {
	struct timeline timeline;
	int64_t shift; /* of its times */
	uint32_t pid_base;
	uint32_t cpu_base;
	uint32_t serial;
	bool joins_kernel; /* another source tells what ran on its CPUs */
	char *label; /* for the names of its machine's own tracks, or NULL */
};

/* In a track's ->data. */
struct copied_track {
	uint64_t uuid;
	bool has_value;
	bool is_derived;
	struct annotation value;
};

struct copied_cpu {
	struct bundle *bundle;
	bool has_switched;
	uint32_t running;
};

struct copier {
	struct output output;
	struct tracks tracks;
	struct tasks tasks;
	struct map shared_tracks;
	struct map moved; /* by tid: the spans of events that knew only their CPU */
	struct copied_cpu *cpus;
	uint32_t cpu_limit;
	uint64_t start_time;
	uint64_t time;
	uint32_t until_tidy;
};

void copier_init(struct copier *copier, int fd, const struct trace_info *info);
/* Returns the errno of a failed write, or 0. */
int copier_finish(struct copier *copier, struct trailer *closing, struct source *sources,
		  size_t count);

/* Call it before the source's timeline takes the item. Times here are the source's own. */
void copier_take(struct copier *copier, struct source *source, const struct item *item);
void copier_take_track_event(struct copier *copier, struct source *source, uint64_t time,
			     struct track *track, bool is_derived, struct track_event *te);

struct copied_track *copied_track(struct track *track);

#endif
