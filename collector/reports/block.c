// SPDX-License-Identifier: MIT
/* Reports block requests: their latency and size, by disk and by the thread that made them. */
#include "reports/kinds.h"

enum { SUM_BYTES, SUM_QUEUED_NS };

/* In both, the key's detail is the operation. */
struct block {
	struct aggregation disks;
	struct aggregation threads;
	bool has_stacked;
};

static void add_sums(struct stats *stats, const struct slice *request)
{
	stats->sums[SUM_BYTES] += (uint64_t)slice_number(request, STR_BYTES);
	stats->sums[SUM_QUEUED_NS] += (uint64_t)slice_number(request, STR_QUEUED_NS);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct block *block = context;
	struct stats *stats;

	if (slice->kind != SLICE_BLOCK_REQUEST)
		return;
	stats = aggregation_get(&block->disks, disk_of(slice), slice->te.name.text);
	stats_quantize(stats, slice->duration, slice->start);
	add_sums(stats, slice);

	/* The same I/O comes again, on the disks below. */
	if (track_event_has(&slice->te, STR_STACKED)) {
		block->has_stacked = true;
		return;
	}
	stats = aggregation_get(&block->threads, slice_text(slice, STR_THREAD),
				slice->te.name.text);
	stats_add(stats, slice->duration, slice->start);
	add_sums(stats, slice);
}

/* Fills the empty @table from @aggregation, and adds it to @report as the section @key. */
static void add_table(struct report *report, const char *key, struct table table,
		      const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->count; i++) {
		const struct stats *stats = aggregation->stats[i];

		table_add(&table, STATS_CELLS(stats), NUMBER(stats->sums[SUM_BYTES]),
			  NUMBER(stats->sums[SUM_QUEUED_NS]), TEXT(stats->detail),
			  TEXT(stats->name));
	}
	report_add_table(report, key, &table, "total_ns");
}

int report_block(struct report *report, struct timeline *timeline,
		 const struct report_options *options)
{
	static const struct column disk_columns[] = {
		STATS_COLUMNS,
		{ "bytes", "bytes", AS_COUNT },
		{ "queued ms", "queued_ns", AS_MS },
		{ "op", "op", AS_TEXT },
		{ "disk", "disk", AS_TEXT },
	};
	static const struct column thread_columns[] = {
		STATS_COLUMNS,
		{ "bytes", "bytes", AS_COUNT },
		{ "queued ms", "queued_ns", AS_MS },
		{ "op", "op", AS_TEXT },
		{ "thread", "thread", AS_TEXT },
	};
	struct block block = { 0 };

	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = &block });
	add_table(report, "disks", TABLE(disk_columns), &block.disks);
	add_table(report, "threads", TABLE(thread_columns), &block.threads);
	if (block.has_stacked)
		report_add_sentence(
			report,
			"The threads' figures count I/O to a stacked disk once, on the disks below it.");
	if (!block.disks.count)
		report_add_sentence(
			report,
			"No disk had I/O. Raw flash (MTD, UBIFS, JFFS2) bypasses the block layer, and is not seen.");
	report_add_histograms(report, &block.disks, "Latency", true);
	aggregation_destroy(&block.threads);
	return 0;
}
