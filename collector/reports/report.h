/* SPDX-License-Identifier: MIT */
/* The kinds of report. Each watches a timeline go by, and then prints what it saw. */
#ifndef REPORTS_REPORT_H
#define REPORTS_REPORT_H

#include "analysis/timeline.h"
#include "reports/tally.h"

#define MAX_PATTERNS 32

struct patterns {
	const char *texts[MAX_PATTERNS];
	size_t count;
};

struct report {
	struct timeline timeline;
	struct page page;
	const char *path;

	/* probes */
	enum str_id argument; /* STR_NONE for the duration */

	/* stacks */
	int stack_kind; /* -1 for the first that the trace has */
	bool is_folded;
	const char *svg_path;
	struct patterns groups, folds, includes, excludes;
};

struct report_kind {
	const char *name;
	/* What the trace must have one of, and how to record that. */
	const enum rs_type *events; /* an RS_EVENT_LIST(), or NULL */
	const char *option;
	int (*run)(struct report *report);
};

int report_summary(struct report *report);
int report_cpus(struct report *report);
int report_threads(struct report *report);
int report_oncpu(struct report *report);
int report_offcpu(struct report *report);
int report_wakeup(struct report *report);
int report_irq(struct report *report);
int report_block(struct report *report);
int report_syscalls(struct report *report);
int report_locks(struct report *report);
int report_memory(struct report *report);
int report_probes(struct report *report);
int report_requests(struct report *report);
int report_stacks(struct report *report);

static inline void report_observe(struct report *report, struct observer observer)
{
	report->timeline.observer = observer;
	timeline_run(&report->timeline);
}

static inline struct text slice_text(const struct slice *slice, enum str_id name)
{
	return track_event_find(&slice->te, name)->value.text;
}

static inline int64_t slice_number(const struct slice *slice, enum str_id name)
{
	return track_event_find(&slice->te, name)->number;
}

struct text disk_of(const struct slice *request);

static inline const char *thread_name(const struct thread *thread)
{
	return !thread ? "[interrupt]" : thread->name[0] ? thread->name : "[unknown]";
}

#define THREAD_COLUMNS                                   \
	{ "tid", "tid", AS_ID }, { NULL, "pid", AS_ID }, \
	{                                                \
		"thread", "name", AS_TEXT                \
	}
#define THREAD_CELLS(thread) N((thread)->tid), N((thread)->pid), T(thread_name(thread))

#endif
