// SPDX-License-Identifier: MIT
/* Reports the time in each interrupt handler and each softirq. */
#include "reports/kinds.h"

static void take_slice(void *handlers, const struct slice *slice)
{
	const char *kind;

	if (slice->kind == SLICE_IRQ)
		kind = "hard";
	else if (slice->kind == SLICE_SOFTIRQ)
		kind = "soft";
	else
		return;
	stats_add(aggregation_get(handlers, slice->te.name.text, text_of(kind)), slice->duration,
		  slice->start);
}

int report_irq(struct report *report, struct timeline *timeline,
	       const struct report_options *options)
{
	static const struct column columns[] = {
		STATS_COLUMNS,
		{ "kind", "kind", AS_TEXT },
		{ "name", "name", AS_TEXT },
	};
	struct aggregation handlers = { 0 }; /* by name and kind */
	struct table table = TABLE(columns);

	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = &handlers });
	for (size_t i = 0; i < handlers.count; i++) {
		const struct stats *stats = handlers.stats[i];

		table_add(&table, STATS_CELLS(stats), TEXT(stats->detail), TEXT(stats->name));
	}
	report_add_table(report, NULL, &table, "total_ns");
	aggregation_destroy(&handlers);
	return 0;
}
