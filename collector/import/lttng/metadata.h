/* SPDX-License-Identifier: MIT */
/* What a recording's CTF metadata says about its events, its machine and its clock. */
#ifndef IMPORT_LTTNG_METADATA_H
#define IMPORT_LTTNG_METADATA_H

#include "import/lttng/lttng.h"

/* How to import the events of one CTF event class. */
struct event_class {
	const char *full_name; /* belongs to the CTF class */
	bool is_kernel;
	const struct conversion *conversion; /* may be NULL */

	/* The track event that it becomes if it is not converted. */
	enum te_type type;
	struct text name; /* of a slice, without its suffix such as "_entry" */

	/* The process, if the trace is that of its per-process buffers. Otherwise 0 and "". */
	uint32_t vpid;
	char procname[RS_COMM_SIZE];
};

/* Fills in the zeroed @class for the class of @event. @metadata is the whole recording's. */
void metadata_read_class(struct event_class *class, const bt_event *event, const char *metadata);

/* Sets info->events, and the flags in @lttng that depend on which events were turned on. */
void metadata_read_events(struct lttng *lttng, struct trace_info *info, const char *metadata);

/* Sets info->system and the kernel's version, as far as the trace of @stream has them. */
void metadata_read_system(struct lttng *lttng, struct trace_info *info, const bt_stream *stream);

/*
 * Sets the boot id and the start times in @info, for a trace that starts at @time from the epoch.
 * Returns the time from the epoch at which the trace's clock reads 0.
 */
int64_t metadata_read_clock(struct trace_info *info, const bt_stream *stream, int64_t time);

/* Returns whether @stream is from lttng-modules, and not from user space. */
bool metadata_is_kernel(const bt_stream *stream);

#endif
