// SPDX-License-Identifier: MIT
/* Finds how a bank's boot ended, and chooses the time at which its trace starts. */
#include "blackbox/recovery.h"

#include <stdlib.h>

#include "blackbox/replay.h"

/* However long ago they were written, the trace has this many of each CPU's last blocks. */
#define LAST_BLOCKS 2
#define LAST_BLOCKS_IF_SILENT 16

static void follow_to_end(struct recovery *recovery)
{
	const struct rs_box_crash *crash = recovery->bank->crash;
	struct replay replay = replay_open(recovery->rings, crash ? crash->time : UINT64_MAX);
	const struct box_cursor *cursor;
	struct activity activity;

	activity_init(&activity, recovery->bank);
	while ((cursor = replay_next(&replay))) {
		const struct rs_box_clocks *clocks = cursor->event.fields;

		activity_take(&activity, cursor);
		recovery->end = cursor->event.time;
		if (cursor->kind == BOX_CLOCKS && clocks->time >= recovery->clocks.time)
			recovery->clocks = *clocks;
	}
	for (uint32_t cpu = 0; cpu < recovery->bank->header->ring_count; cpu++) {
		activity_of(&activity, cpu, &recovery->cpus[cpu]);
		if (!recovery->cpus[cpu].ending && box_ring_has_wrapped(&recovery->rings[cpu]))
			recovery->cpus[cpu].ending = CPU_UNKNOWN;
	}
	activity_destroy(&activity);

	if (crash) {
		recovery->end = recovery->clocks.time = crash->time;
		recovery->clocks.realtime_offset = crash->realtime_offset;
	}
	recovery->end = MAX(recovery->end, 1);
}

/* Returns the time from which the trace must have @cpu's records, whatever the others have. */
static uint64_t start_of_last_blocks(const struct recovery *recovery, uint32_t cpu)
{
	const struct last_activity *last = &recovery->cpus[cpu];
	const struct box_ring *ring = &recovery->rings[cpu];
	size_t count = LAST_BLOCKS;

	if (!ring->block_count || last->ending == CPU_OFFLINE)
		return UINT64_MAX;
	if (last->ending == CPU_RUNNING && recovery->end - last->time > MIN_SILENCE_NS)
		count = LAST_BLOCKS_IF_SILENT;
	return ring->blocks[ring->block_count - MIN(count, ring->block_count)].first_time;
}

static void choose_start(struct recovery *recovery)
{
	uint64_t first = recovery->end, start = recovery->end, whole_since = 0;

	for (uint32_t cpu = 0; cpu < recovery->bank->header->ring_count; cpu++) {
		const struct box_ring *ring = &recovery->rings[cpu];

		start = MIN(start, start_of_last_blocks(recovery, cpu));
		if (!ring->block_count)
			continue;
		first = MIN(first, ring->blocks[0].first_time);
		if (box_ring_has_wrapped(ring))
			whole_since = MAX(whole_since, ring->blocks[0].first_time);
	}
	recovery->whole_since = MIN(MAX(first, whole_since), recovery->end);
	recovery->start = MIN(start, recovery->whole_since);
}

void recovery_init(struct recovery *recovery, const struct bank *bank)
{
	const uint32_t count = bank->header->ring_count;

	*recovery = (struct recovery){
		.bank = bank,
		.rings = xcalloc(count, sizeof(*recovery->rings)),
		.cpus = xcalloc(count, sizeof(*recovery->cpus)),
	};
	for (uint32_t cpu = 0; cpu < count; cpu++) {
		box_ring_open(&recovery->rings[cpu], bank, cpu);
		recovery->damaged_blocks += recovery->rings[cpu].damaged_count;
	}
	follow_to_end(recovery);
	choose_start(recovery);
}

void recovery_destroy(struct recovery *recovery)
{
	for (uint32_t cpu = 0; cpu < recovery->bank->header->ring_count; cpu++) {
		box_ring_close(&recovery->rings[cpu]);
		last_activity_destroy(&recovery->cpus[cpu]);
	}
	free(recovery->rings);
	free(recovery->cpus);
}
