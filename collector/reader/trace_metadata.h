/* SPDX-License-Identifier: MIT */
/* What a file says of itself. */
#ifndef READER_TRACE_METADATA_H
#define READER_TRACE_METADATA_H

#include "base/text.h"
#include "perfetto/trace_info.h"

struct trace_metadata {
	bool is_ours;
	uint64_t format_version;
	struct trace_info info; /* with the clocks as they stood at one time */
	struct trailer closing;
	struct rs_cpu_count *counts; /* by CPU */
	bool has_gaps;

	uint32_t highest_pid;
	uint64_t items;
	uint64_t start; /* of the first event */
	uint64_t end;
};

void trace_metadata_init(struct trace_metadata *metadata);
void trace_metadata_destroy(struct trace_metadata *metadata);

/* Takes a field of a packet, if it is of this kind. */
void trace_metadata_take(struct trace_metadata *metadata, uint32_t number, struct text message);

uint64_t trace_metadata_lost(const struct trace_metadata *metadata);

#endif
