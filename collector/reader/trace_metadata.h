/* SPDX-License-Identifier: MIT */
/* What a file says of itself. */
#ifndef READER_TRACE_METADATA_H
#define READER_TRACE_METADATA_H

#include "base/text.h"
#include "perfetto/envelope.h"

struct facts {
	bool is_ours;
	uint64_t format_version;
	struct trace_info info; /* with the clocks as they stood at one time */
	struct closing closing;
	struct rs_cpu_count *counts; /* by CPU */
	bool has_gaps;

	uint32_t highest_pid;
	uint64_t items;
	uint64_t start; /* of the first event */
	uint64_t end;
};

void facts_init(struct facts *facts);
void facts_destroy(struct facts *facts);

/* Takes a field of a packet, if it is of this kind. */
void facts_take(struct facts *facts, uint32_t number, struct text message);

uint64_t facts_lost(const struct facts *facts);

#endif
