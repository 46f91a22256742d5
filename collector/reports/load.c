// SPDX-License-Identifier: MIT
/* Where the time went: by CPU, by thread, and in one screen. */
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"
#include "reports/report.h"

#define WORST_SHOWN 3
#define BUSIEST_SHOWN 5

static uint64_t span_of(const struct timeline *timeline)
{
	return timeline_overlap(timeline, timeline_metadata(timeline)->start,
				timeline_metadata(timeline)->end);
}

int report_cpus(struct report *report)
{
	static const struct column columns[] = {
		{ "cpu", "cpu", AS_ID },
		{ "busy %", "busy_ns", AS_SHARE },
		{ "idle %", "idle_ns", AS_SHARE },
		{ "irq %", "irq_ns", AS_SHARE },
		{ "soft %", "softirq_ns", AS_SHARE },
		{ "switches", "switches", AS_COUNT },
		{ "preempted", "preemptions", AS_COUNT },
		{ "migrated", "migrations", AS_COUNT },
		{ "IPIs", "ipis", AS_COUNT },
		{ "faults", "faults", AS_COUNT },
		{ "syscalls", "syscalls", AS_COUNT },
	};
	const struct timeline *timeline = &report->timeline;
	struct table table = TABLE(columns);

	report_observe(report, (struct observer){ 0 });
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		struct cell row[1 + CPU_COUNTS] = { N(cpu) };

		for (enum cpu_count each = 0; each < CPU_COUNTS; each++)
			row[1 + each] = SHARE(timeline->cpus[cpu].counts[each], span_of(timeline));
		if (timeline->cpus[cpu].is_seen)
			table_add_row(&table, row);
	}
	report->page.top = SIZE_MAX;
	page_table(&report->page, NULL, NULL, &table);
	page_line(&report->page, "Over %s. Time in interrupts is also a part of busy or idle.",
		  format_duration(span_of(timeline)).text);
	return 0;
}

static struct table threads_table(const struct timeline *timeline, size_t most)
{
	static const struct column columns[] = {
		THREAD_COLUMNS,
		{ "running ms", "running_ns", AS_MS },
		{ "runnable ms", "runnable_ns", AS_MS },
		{ "sleep ms", "sleeping_ns", AS_MS },
		{ "I/O ms", "io_ns", AS_MS },
		{ "futex ms", "futex_ns", AS_MS },
		{ "voluntary", "voluntary_switches", AS_COUNT },
		{ "forced", "forced_switches", AS_COUNT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];
		const uint64_t *spent = thread->spent;

		if (spent[STATE_RUNNING] | spent[STATE_READY] | spent[STATE_ASLEEP] |
		    spent[STATE_IN_IO] | spent[STATE_ON_FUTEX])
			table_add(&table, THREAD_CELLS(thread), N(spent[STATE_RUNNING]),
				  N(spent[STATE_READY]), N(spent[STATE_ASLEEP]),
				  N(spent[STATE_IN_IO]), N(spent[STATE_ON_FUTEX]),
				  N(thread->voluntary), N(thread->forced));
	}
	table_rank(&table, "running_ns", most);
	return table;
}

int report_threads(struct report *report)
{
	const struct trace_metadata *metadata = timeline_metadata(&report->timeline);
	struct table table;

	report_observe(report, (struct observer){ 0 });
	table = threads_table(&report->timeline, SIZE_MAX);
	page_table(&report->page, NULL, NULL, &table);
	if (metadata->is_ours && !rs_events_has(&metadata->info.events, RS_SYSCALL_ENTRY))
		page_line(
			&report->page,
			"Time on a futex counts as sleep here. To tell them apart, record with -e +syscall.");
	return 0;
}

enum latency { LATENCY_WAKEUP, LATENCY_IRQ, LATENCY_DISK, LATENCIES };

struct incident {
	uint64_t duration;
	uint64_t start;
	char name[2 * MAX_THREAD_NAME];
};

struct worst {
	struct incident incidents[LATENCIES][WORST_SHOWN];
	uint64_t gaps;
	uint64_t lost;
};

/* Returns where to describe it, or NULL if it is not among the worst. */
static struct incident *rank(struct worst *worst, enum latency kind, uint64_t start,
			     uint64_t duration)
{
	struct incident *list = worst->incidents[kind];
	size_t at = WORST_SHOWN - 1;

	if (duration <= list[at].duration)
		return NULL;
	for (; at && duration > list[at - 1].duration; at--)
		list[at] = list[at - 1];
	list[at] = (struct incident){ duration, start, "" };
	return &list[at];
}

static void take_state(void *worst, const struct thread *thread, uint64_t duration)
{
	struct incident *incident = thread->was_woken ?
					    rank(worst, LATENCY_WAKEUP, thread->since, duration) :
					    NULL;

	if (incident)
		snprintf(incident->name, sizeof(incident->name), "%s (tid %u)", thread_name(thread),
			 thread->tid);
}

static void take_slice(void *context, const struct slice *slice)
{
	const struct text name = slice->te.name.text;
	struct worst *worst = context;
	struct incident *incident;

	if (slice->kind == SLICE_GAP) {
		worst->gaps++;
		worst->lost += (uint64_t)slice_number(slice, STR_LOST);
	} else if (slice->kind == SLICE_IRQ &&
		   (incident = rank(worst, LATENCY_IRQ, slice->start, slice->duration))) {
		snprintf(incident->name, sizeof(incident->name), "%.*s on CPU %u", (int)name.size,
			 name.start, slice->cpu);
	} else if (slice->kind == SLICE_REQUEST &&
		   (incident = rank(worst, LATENCY_DISK, slice->start, slice->duration))) {
		const struct text thread = slice_text(slice, STR_THREAD), disk = disk_of(slice);

		snprintf(incident->name, sizeof(incident->name), "%.*s %.*s of %s by %.*s",
			 (int)disk.size, disk.start, (int)name.size, name.start,
			 format_size((uint64_t)slice_number(slice, STR_BYTES)).text,
			 (int)thread.size, thread.start);
	}
}

static void print_trust(struct report *report, const struct worst *worst)
{
	static const struct column columns[] = {
		{ NULL, "start_ts", AS_COUNT },	      { NULL, "duration_ns", AS_COUNT },
		{ NULL, "whole", AS_FLAG },	      { NULL, "lost", AS_COUNT },
		{ NULL, "gaps", AS_COUNT },	      { NULL, "skipped_markers", AS_COUNT },
		{ NULL, "missed_returns", AS_COUNT }, { NULL, "kernel", AS_TEXT },
		{ NULL, "machine", AS_TEXT },
	};
	const struct timeline *timeline = &report->timeline;
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	const uint64_t lost = MAX(trace_metadata_lost(metadata), worst->lost);
	char *release = printable(text_of(metadata->info.system.release)),
	     *machine = printable(text_of(metadata->info.system.machine));
	struct table table = TABLE(columns);
	struct page *page = &report->page;

	table_add(&table, N(metadata->start), N(span_of(timeline)),
		  N(reader_is_whole(&timeline->reader)), N(lost), N(worst->gaps),
		  N(metadata->closing.skipped_markers), N(metadata->closing.missed_returns),
		  T(metadata->info.system.release), T(metadata->info.system.machine));
	page_values(page, &table);

	page_line(page, "%s of %s%s%s%s. Times are in seconds from the trace's start.",
		  format_duration(span_of(timeline)).text, *release ? "Linux " : "a trace", release,
		  *machine ? " on " : "", machine);
	page_line(page, "%s %s",
		  reader_is_whole(&timeline->reader) ? "The file is whole." :
						       "The file is NOT whole: its end is missing.",
		  lost || metadata->has_gaps ? "Events were LOST, so the figures are too low:" :
					       "No event was lost.");
	if (lost || metadata->has_gaps)
		page_line(page, "  %s in all; %s gaps are marked in this part.",
			  format_count(lost).text, format_count(worst->gaps).text);
	if (metadata->closing.skipped_markers || metadata->closing.missed_returns)
		page_line(page,
			  "%s markers were skipped, and the returns of %s probed calls missed.",
			  format_count(metadata->closing.skipped_markers).text,
			  format_count(metadata->closing.missed_returns).text);
	free(release);
	free(machine);
}

static void print_load(struct report *report)
{
	static const struct column columns[] = {
		{ "CPUs", "cpus", AS_ID },
		{ "busy %", "busy_ns", AS_SHARE },
		{ "idle %", "idle_ns", AS_SHARE },
		{ "irq %", "irq_ns", AS_SHARE },
		{ "soft %", "softirq_ns", AS_SHARE },
		{ "switches", "switches", AS_COUNT },
	};
	const struct timeline *timeline = &report->timeline;
	struct cell row[1 + CPU_COUNTS] = { 0 };
	struct table table = TABLE(columns);

	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		row[0].number += timeline->cpus[cpu].is_seen;
		for (enum cpu_count each = 0; each < CPU_COUNTS; each++)
			row[1 + each] =
				SHARE(row[1 + each].number + timeline->cpus[cpu].counts[each],
				      row[0].number * span_of(timeline));
	}
	table_add_row(&table, row);
	if (report->page.is_json)
		page_values(&report->page, &table);
	else
		page_table(&report->page, NULL, NULL, &table);
	table = threads_table(timeline, BUSIEST_SHOWN);
	page_table(&report->page, "busiest_threads", NULL, &table);
}

int report_summary(struct report *report)
{
	static const char *const kinds[LATENCIES] = { "wakeup", "irq", "disk" };
	static const struct column columns[] = {
		{ "worst", "kind", AS_TEXT },
		{ "latency us", "latency_ns", AS_US },
		{ "at s", "ts", AS_TIME },
		{ "of", "subject", AS_TEXT },
	};
	struct table table = TABLE(columns);
	struct worst worst = { 0 };

	report_observe(report, (struct observer){ take_state, take_slice, .context = &worst });
	print_trust(report, &worst);
	print_load(report);
	for (enum latency kind = 0; kind < LATENCIES; kind++)
		for (const struct incident *each = worst.incidents[kind];
		     each < worst.incidents[kind] + WORST_SHOWN && each->duration; each++)
			table_add(&table, T(kinds[kind]), N(each->duration), N(each->start),
				  T(each->name));
	page_table(&report->page, "worst", NULL, &table);
	return 0;
}
