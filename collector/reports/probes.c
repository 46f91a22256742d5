// SPDX-License-Identifier: MIT
/* The calls of probed functions, by caller. */
#include "reports/report.h"

struct probes {
	enum str_id argument;
	struct map tallies;
};

static void take_call(void *context, const struct slice *slice)
{
	const struct text name = slice->te.name.text, caller = slice_text(slice, STR_CALLER);
	const int64_t value = slice_number(slice, ((struct probes *)context)->argument);
	struct probes *probes = context;
	struct tally *values;

	if (slice->kind != SLICE_PROBE)
		return;
	if (!probes->argument) {
		tally_spread(tallies_get(&probes->tallies, name, caller), slice->duration,
			     slice->start);
	} else if (track_event_has(&slice->te, probes->argument)) {
		values = tallies_get(&probes->tallies, name, caller);
		/* An error is no size. */
		if (value < 0)
			values->sums[0]++;
		else
			tally_spread(values, (uint64_t)value, slice->start);
	}
}

int report_probes(struct report *report)
{
#define CALL_COLUMNS                         \
	{ "function", "function", AS_TEXT }, \
	{                                    \
		"caller", "caller", AS_TEXT  \
	}
	static const struct column of_durations[] = { TALLY_COLUMNS, CALL_COLUMNS };
	static const struct column of_values[] = {
		{ "count", "count", AS_COUNT },	      { "sum", "total", AS_COUNT },
		{ "mean", "mean", AS_COUNT },	      { "max", "max", AS_COUNT },
		{ "max at s", "max_ts", AS_TIME },    CALL_COLUMNS,
		{ "negative", "negative", AS_COUNT },
	};
	struct table table = report->argument ? TABLE(of_values) : TABLE(of_durations);
	struct probes probes = { .argument = report->argument };
	struct map *tallies = &probes.tallies;

	report_observe(report, (struct observer){ .slice = take_call, .context = &probes });
	for_each_tally(tallies, tally)
		table_add(&table, TALLY_CELLS(tally), T(tally->name), T(tally->detail),
			  N(tally->sums[0]));
	table_rank(&table, report->argument ? "total" : "count", SIZE_MAX);
	page_table(&report->page, "calls", NULL, &table);
	page_histograms(&report->page, "histograms", tallies,
			report->argument ? static_strings[report->argument] : "Duration",
			!report->argument);
	tallies_destroy(tallies);
	return 0;
}
