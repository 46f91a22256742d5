// SPDX-License-Identifier: MIT
/* Reports the calls of probed functions, by caller: their durations, or one of their arguments. */
#include "reports/kinds.h"

enum { SUM_NEGATIVE };

struct probes {
	enum str_id argument; /* as in struct report_options */
	struct aggregation calls; /* by function and caller */
};

static void take_slice(void *context, const struct slice *slice)
{
	struct probes *probes = context;
	struct stats *stats;
	int64_t value;

	if (slice->kind != SLICE_PROBE)
		return;
	if (probes->argument && !track_event_has(&slice->te, probes->argument))
		return;
	stats = aggregation_get(&probes->calls, slice->te.name.text, slice_text(slice, STR_CALLER));
	if (!probes->argument) {
		stats_quantize(stats, slice->duration, slice->start);
		return;
	}
	/* A negative value is most likely an errno, which would ruin a histogram of sizes. */
	value = slice_number(slice, probes->argument);
	if (value < 0)
		stats->sums[SUM_NEGATIVE]++;
	else
		stats_quantize(stats, (uint64_t)value, slice->start);
}

static void add_durations(struct report *report, struct aggregation *calls)
{
	static const struct column columns[] = {
		STATS_COLUMNS,
		{ "function", "function", AS_TEXT },
		{ "caller", "caller", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < calls->count; i++) {
		const struct stats *stats = calls->stats[i];

		table_add(&table, STATS_CELLS(stats), TEXT(stats->name), TEXT(stats->detail));
	}
	report_add_table(report, "calls", &table, "count");
	report_add_histograms(report, calls, "Duration", true);
}

static void add_values(struct report *report, struct aggregation *calls, enum str_id argument)
{
	static const struct column columns[] = {
		{ "count", "count", AS_COUNT },	   { "sum", "total", AS_COUNT },
		{ "mean", "mean", AS_COUNT },	   { "max", "max", AS_COUNT },
		{ "max at s", "max_ts", AS_TIME }, { "function", "function", AS_TEXT },
		{ "caller", "caller", AS_TEXT },   { "negative", "negative", AS_COUNT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < calls->count; i++) {
		const struct stats *stats = calls->stats[i];

		table_add(&table, STATS_CELLS(stats), TEXT(stats->name), TEXT(stats->detail),
			  NUMBER(stats->sums[SUM_NEGATIVE]));
	}
	report_add_table(report, "calls", &table, "total");
	report_add_histograms(report, calls, static_strings[argument], false);
}

int report_probes(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	struct probes probes = { .argument = options->argument };

	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = &probes });
	if (options->argument)
		add_values(report, &probes.calls, options->argument);
	else
		add_durations(report, &probes.calls);
	return 0;
}
