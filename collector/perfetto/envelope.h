/* SPDX-License-Identifier: MIT */
/* The packets with which a file begins and ends. */
#ifndef PERFETTO_ENVELOPE_H
#define PERFETTO_ENVELOPE_H

#include "perfetto/output.h"
#include "writer/writer.h"

enum { CLOCK_ID_REALTIME = 1, CLOCK_ID_MONOTONIC = 3, CLOCK_ID_BOOTTIME = 6 };
enum { PHASE_START = 1, PHASE_END };

struct trailer {
	uint64_t time;
	const struct rs_cpu_count *cpus;
	size_t cpu_count;
	uint64_t skipped_markers;
	uint64_t missed_returns;
	bool is_whole;
};

/* The first packet and the last are never compressed. Those between them are, if asked. */
void write_header(struct output *output, const struct trace_info *info);
void write_trailer(struct output *output, uint64_t start_time, const struct trailer *closing);

#endif
