/* SPDX-License-Identifier: MIT */
/* Turns a bank of the black box into a trace, and tells how its boot ended. */
#ifndef BLACKBOX_RECOVERY_H
#define BLACKBOX_RECOVERY_H

#include "blackbox/activity.h"
#include "writer/writer.h"

/* A CPU that is not idle has a tick, so one that is silent for this long is worth a remark. */
#define MIN_SILENCE_NS (100 * NS_PER_MS)

struct recovery {
	const struct bank *bank;
	struct box_ring *rings; /* by CPU, as is the next */
	struct last_activity *cpus;

	uint64_t start; /* of the trace */
	uint64_t whole_since; /* no CPU's records have been overwritten since then */
	uint64_t end; /* the crash, or else the last record */
	struct rs_box_clocks clocks; /* the latest; their time is 0 if there are none */
	size_t damaged_blocks;
};

/* Finds out all of the above. @bank is lent. */
void recovery_init(struct recovery *recovery, const struct bank *bank);
void recovery_destroy(struct recovery *recovery);

/* Writes the trace to @fd, and returns the writer's totals. */
struct writer_totals recovery_write(const struct recovery *recovery, int fd, bool compress);

#endif
