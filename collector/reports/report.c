// SPDX-License-Identifier: MIT
/* Builds and frees the sections of a report. */
#include "reports/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void section_destroy(struct section *section)
{
	switch (section->type) {
	case SECTION_TABLE:
	case SECTION_VALUES:
		table_destroy(&section->table);
		break;
	case SECTION_HISTOGRAM:
	case SECTION_HISTOGRAMS:
		aggregation_destroy(&section->histograms.aggregation);
		break;
	case SECTION_CALL_TREE:
		call_tree_destroy(&section->tree);
		break;
	case SECTION_SENTENCE:
		free(section->sentence);
		break;
	}
}

void report_destroy(struct report *report)
{
	for (size_t i = 0; i < report->count; i++)
		section_destroy(&report->sections[i]);
	free(report->sections);
}

void report_add(struct report *report, const struct section *section)
{
	report->sections = make_room(report->sections, report->count, sizeof(*section));
	report->sections[report->count++] = *section;
}

void report_add_table(struct report *report, const char *key, struct table *table,
		      const char *sort_key)
{
	if (sort_key)
		table_sort(table, sort_key);
	report_add(report, &(struct section){ .type = SECTION_TABLE, .key = key, .table = *table });
}

void report_add_histograms(struct report *report, struct aggregation *aggregation,
			   const char *quantity, bool is_time)
{
	struct section section = { .type = SECTION_HISTOGRAMS, .key = "histograms" };

	aggregation_sort(aggregation);
	section.histograms = (struct histograms){ *aggregation, quantity, is_time };
	report_add(report, &section);
}

void report_add_sentence(struct report *report, const char *format, ...)
{
	struct section section = { .type = SECTION_SENTENCE };
	va_list arguments;
	int size;

	va_start(arguments, format);
	size = vasprintf(&section.sentence, format, arguments);
	va_end(arguments);
	if (size < 0)
		out_of_memory();
	report_add(report, &section);
}

void report_move_to_front(struct report *report, size_t first)
{
	for (size_t i = first; i < report->count; i++) {
		const struct section last = report->sections[report->count - 1];

		memmove(&report->sections[1], report->sections, (report->count - 1) * sizeof(last));
		report->sections[0] = last;
	}
}
