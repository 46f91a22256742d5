/* SPDX-License-Identifier: MIT */
/*
 * A report is the answer to a question about a trace, as data: a list of sections, most of them
 * tables. It refers to nothing in the trace, so it outlives the timeline. cli/ prints it.
 */
#ifndef REPORTS_REPORT_H
#define REPORTS_REPORT_H

#include "base/table.h"
#include "reports/aggregation.h"
#include "reports/call_tree.h"

enum section_type {
	SECTION_TABLE,
	SECTION_VALUES, /* a table of one row, whose columns are keys of the report itself */
	SECTION_HISTOGRAM, /* exactly one histogram, whose name is its title */
	SECTION_HISTOGRAMS, /* a histogram for each key, the largest total first */
	SECTION_CALL_TREE,
	SECTION_SENTENCE, /* for people; JSON leaves it out */
};

struct histograms {
	struct aggregation aggregation;
	const char *quantity; /* what the values are, for titles such as "Latency of vda" */
	bool is_time; /* The values are nanoseconds. */
};

struct section {
	enum section_type type;
	/* Its name in JSON. A table without one is all of the report's JSON. */
	const char *key;
	bool ignores_top; /* A terminal shows all the rows of this table. */
	union {
		struct table table; /* for SECTION_VALUES too */
		struct histograms histograms; /* for SECTION_HISTOGRAM too */
		struct call_tree tree;
		char *sentence; /* printable */
	};
};

/* All zeros is an empty report. */
struct report {
	struct section *sections; /* in the order in which they are shown */
	size_t count;
};

/* Frees the sections, and all that they hold. */
void report_destroy(struct report *report);

/* Appends @section. The report takes over its table, aggregation, tree or sentence. */
void report_add(struct report *report, const struct section *section);

/* Appends @table as the section @key, and takes it over. It is sorted by @sort_key, if given. */
void report_add_table(struct report *report, const char *key, struct table *table,
		      const char *sort_key);

/* Appends the histograms of @aggregation as the section "histograms", and takes it over. */
void report_add_histograms(struct report *report, struct aggregation *aggregation,
			   const char *quantity, bool is_time);

/* Appends a sentence. Its arguments must be printable. */
void report_add_sentence(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves the sections from the index @first on, so that they come before the others. */
void report_move_to_front(struct report *report, size_t first);

#endif
