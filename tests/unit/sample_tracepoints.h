/* SPDX-License-Identifier: MIT */
/* Trace events of a made-up driver, for the unit tests and the fuzzers. */
#ifndef SAMPLE_TRACEPOINTS_H
#define SAMPLE_TRACEPOINTS_H

#include <stdlib.h>

#include "formats/format.h"

/* Their numbers, as in a struct rs_tracepoint. */
enum { SAMPLE_FRAME, SAMPLE_START, SAMPLE_END, SAMPLE_LINK, SAMPLE_ODD };

/* The record of SAMPLE_FRAME, without its common fields. */
struct sample_frame {
	int32_t seq;
	uint8_t state;
	uint8_t flags;
	int16_t rssi;
	uint32_t port; /* a __data_loc */
	char text[12];
};

#define SAMPLE_PORT(size) ((size) << 16 | 20)

/* The record of SAMPLE_START and SAMPLE_END. */
struct sample_job {
	uint64_t job;
	int64_t bytes;
};

#define SAMPLE_FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* clang-format off */
#define SAMPLE_HEADER(name) \
	"name: " name "\nID: 7\nformat:\n" \
	SAMPLE_FIELD("unsigned short common_type", 0, 2, 0) \
	SAMPLE_FIELD("int common_pid", 4, 4, 1) "\n"

#define SAMPLE_JOB(name) \
	SAMPLE_HEADER(name) \
	SAMPLE_FIELD("void * job", 8, 8, 0) \
	SAMPLE_FIELD("long bytes", 16, 8, 1) \
	"\nprint fmt: \"%p %ld\", REC->job, REC->bytes\n"

static const char *const sample_formats[] = {
	[SAMPLE_FRAME] = SAMPLE_HEADER("frame")
	SAMPLE_FIELD("int seq", 8, 4, 1)
	SAMPLE_FIELD("u8 state", 12, 1, 0)
	SAMPLE_FIELD("u8 flags", 13, 1, 0)
	SAMPLE_FIELD("s16 rssi", 14, 2, 1)
	SAMPLE_FIELD("__data_loc char[] port", 16, 4, 0)
	"\nprint fmt: \"%d %s %s %d %s\", REC->seq, "
	"__print_symbolic(REC->state, { 0, \"IDLE\" }, { 1, \"BUSY\" }), "
	"REC->flags ? __print_flags(REC->flags, \"|\", { 1 << 0, \"ACK\" }, "
	"{ (unsigned long)2, \"RETRY\" }) : \"none\", REC->rssi, __get_str(port)\n",

	[SAMPLE_START] = SAMPLE_JOB("dma_start"),
	[SAMPLE_END] = SAMPLE_JOB("dma_end"),

	[SAMPLE_LINK] = SAMPLE_HEADER("link")
	SAMPLE_FIELD("u8 ip[4]", 8, 4, 0)
	SAMPLE_FIELD("u8 mac[6]", 12, 6, 0)
	SAMPLE_FIELD("u16 len", 18, 2, 0)
	SAMPLE_FIELD("u8 data[4]", 20, 4, 0)
	SAMPLE_FIELD("unsigned long site", 24, 8, 0)
	SAMPLE_FIELD("unsigned long cookie", 32, 8, 0)
	SAMPLE_FIELD("u16 lanes[2]", 40, 4, 0)
	SAMPLE_FIELD("u32 status", 44, 4, 0)
	SAMPLE_FIELD("const char * action", 48, 8, 0)
	SAMPLE_FIELD("u8 peer[28]", 56, 28, 0)
	SAMPLE_FIELD("__data_loc unsigned long[] cpus", 84, 4, 0)
	"\nprint fmt: \"%pI4 %pM %s %pS %lu %d %#x %s %pISpc %s\", REC->ip, REC->mac, "
	"__print_hex(REC->data, REC->len), (void *)REC->site, REC->cookie, REC->lanes[0], "
	"REC->status, REC->action, REC->peer, __get_bitmask(cpus)\n",

	/* As on a 32-bit kernel, with a format that does not say which field is the pointer. */
	[SAMPLE_ODD] = SAMPLE_HEADER("odd")
	SAMPLE_FIELD("unsigned long address", 8, 4, 0)
	SAMPLE_FIELD("int count", 12, 4, 1)
	"\nprint fmt: \"%d %p\", REC->count\n",
};
/* clang-format on */

/* Fills the empty @tracepoints. There is a counter of a frame's rssi, for each port. */
static inline void sample_tracepoints_init(struct tracepoints *tracepoints)
{
	for (size_t i = 0; i < ARRAY_SIZE(sample_formats); i++) {
		struct tracepoint tracepoint;

		if (!format_parse(&tracepoint, "acme", text_of(sample_formats[i])))
			abort();
		tracepoints_add(tracepoints, &tracepoint);
	}
	format_add_strings(tracepoints, text_of("0x500 : \"resume\"\n"));
	tracepoints_pair(tracepoints);
	tracepoints->counters[tracepoints->counter_count++] = (struct field_counter){
		SAMPLE_FRAME,
		tracepoint_field(&tracepoints->all[SAMPLE_FRAME], text_of("rssi")),
		tracepoint_field(&tracepoints->all[SAMPLE_FRAME], text_of("port")),
	};
}

#endif
