/* SPDX-License-Identifier: MIT */
/* The kinds of report. A new one is a file in this folder, and a row of the table in kinds.c. */
#ifndef REPORTS_KINDS_H
#define REPORTS_KINDS_H

#include "analysis/timeline.h"
#include "reports/report.h"

#define MAX_PATTERNS 32
#define ANY_STACK_KIND (-1)

/* Shell patterns, each of which can match a function, a file or a thread. */
struct patterns {
	const char *texts[MAX_PATTERNS];
	size_t count;
};

struct report_options {
	const char *path; /* of the trace, for messages */
	bool by_name; /* Threads of one name share a row. */
	bool shows_lines; /* Functions have their files and lines. */

	/* For the report of probes. */
	enum str_id argument; /* what to measure, or STR_NONE for the duration */

	/* For the reports of stacks and of leaks. */
	int stack_kind; /* an enum rs_stack_kind, or ANY_STACK_KIND for the trace's first */
	struct patterns groups; /* Each is PATTERN=NAME. */
	struct patterns folds;
	struct patterns includes;
	struct patterns excludes;

	/* For the report of events. */
	struct patterns events; /* Each is a list, as `print --events` takes it. */
	const char *by; /* a list of fields, or NULL */
	const char *value; /* a field, or NULL */
};

/* Runs @timeline, and adds sections to @report. Returns 0, or -1 after printing an error. */
typedef int report_maker(struct report *report, struct timeline *timeline,
			 const struct report_options *options);

struct report_kind {
	const char *name;
	report_maker *make;

	/* If ->events is set, the trace must have one of them or of ->stack_kinds. */
	const enum rs_type *events; /* an RS_EVENT_LIST() */
	const char *record_options; /* how to record such a trace */
	uint32_t stack_kinds; /* a bit for each enum rs_stack_kind */
};

#define REPORT_KINDS 16

/* The first is the summary. */
extern const struct report_kind report_kinds[REPORT_KINDS];

/*
 * Fills the empty @report from a @timeline that is open and has not been run. Returns 0, or -1
 * after printing an error. Call report_destroy() either way.
 */
int report_make(struct report *report, const struct report_kind *kind, struct timeline *timeline,
		const struct report_options *options);

/* Returns whether the SLICE_SYSCALL @call counts as an error. */
bool syscall_has_failed(const struct slice *call);

/* The rest is for the files of this folder. */
report_maker report_summary, report_cpus, report_threads, report_oncpu, report_offcpu,
	report_wakeup, report_irq, report_block, report_syscalls, report_memory, report_leaks,
	report_locks, report_probes, report_requests, report_stacks, report_events;

/* Returns the table of `report threads`, for a timeline that has been run. The caller frees it. */
struct table threads_table(const struct timeline *timeline, bool by_name);

#endif
