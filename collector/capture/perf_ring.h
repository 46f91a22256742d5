/* SPDX-License-Identifier: MIT */
/*
 * One CPU's ring of perf side-band records, which tell of each exec and each executable mapping.
 * It belongs to a dummy event, so nothing is counted or sampled.
 */
#ifndef CAPTURE_PERF_RING_H
#define CAPTURE_PERF_RING_H

#include <limits.h>
#include <linux/perf_event.h>

#include "base/base.h"

/* PERF_RECORD_MISC_MMAP_BUILD_ID, which headers from before Linux 5.12 lack. */
#define PERF_RECORD_HAS_BUILD_ID (1 << 14)

/* A record of any type. PERF_RECORD_COMM has its tgid in the same place as PERF_RECORD_MMAP2. */
union perf_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t tgid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			} file;
			struct {
				uint8_t size, reserved[3];
				char bytes[20];
			} build_id; /* with PERF_RECORD_HAS_BUILD_ID */
		};
		uint32_t protection, flags;
		char path[PATH_MAX + 2 * sizeof(uint64_t)]; /* with room for padding and the time */
	} mmap2;
};

struct perf_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL unless the ring is open */
	uint64_t tail; /* the records before it have been read */
	bool is_quiet; /* it never wakes its reader */
};

/* Is lent a record, which it may change, and the record's CLOCK_BOOTTIME. */
typedef void perf_record_taker(void *context, union perf_record *record, uint64_t time);

/* Returns 0 or an errno. The ring of an offline CPU stays closed, and that is no error. */
int perf_ring_open(struct perf_ring *ring, uint32_t cpu);

/* Closes @ring, if it is open. */
void perf_ring_close(struct perf_ring *ring);

/* Gives each new record to @take. Returns false if the kernel has lost some. */
bool perf_ring_drain(struct perf_ring *ring, perf_record_taker *take, void *context);

#endif
