/* SPDX-License-Identifier: MIT */
/* What is known about a trace file as a whole: its header, its trailer and its bounds. */
#ifndef READER_TRACE_METADATA_H
#define READER_TRACE_METADATA_H

#include "base/text.h"
#include "perfetto/trace_info.h"

struct trace_metadata {
	bool is_ours; /* Ringside wrote the file, and not another recorder. */
	uint64_t format_version;
	struct trace_info info; /* from the header; its clocks are of the first ClockSnapshot */
	struct trailer trailer;
	struct rs_cpu_count *counts; /* by CPU; ->trailer.cpu_count of them are valid */
	bool has_gaps; /* Some bundle has its lost_events flag set. */
	bool has_trailer;
	uint64_t flush_time; /* No item from before this time follows what has been read. */

	/* The reader's first pass fills these in. */
	uint32_t highest_pid;
	uint64_t event_count;
	uint64_t start; /* the time of the first event */
	uint64_t end; /* the time of the last event */
};

void trace_metadata_init(struct trace_metadata *metadata);
void trace_metadata_destroy(struct trace_metadata *metadata);

/* Takes @message, which is field @number of a TracePacket, if that field holds metadata. */
void trace_metadata_take(struct trace_metadata *metadata, uint32_t number, struct text message);

/* Returns how many events all the CPUs have lost, according to the trailer. */
uint64_t trace_metadata_lost(const struct trace_metadata *metadata);

/* Returns whether any event was lost. A trace that is cut short has no trailer, but marks gaps. */
bool trace_metadata_has_loss(const struct trace_metadata *metadata);

#endif
