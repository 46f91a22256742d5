// SPDX-License-Identifier: MIT
/* The one-screen summary: how far to trust the trace, the load, and the worst latencies. */
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"
#include "explain/explain.h"
#include "explain/wording.h"
#include "reports/kinds.h"

#define WORST_SHOWN 3
#define BUSIEST_SHOWN 5

enum latency_kind { LATENCY_WAKEUP, LATENCY_IRQ, LATENCY_DISK, LATENCY_KINDS };

static const char *const latency_names[LATENCY_KINDS] = { "wakeup", "irq", "disk" };

struct latency {
	uint64_t duration; /* 0 if this entry is unused */
	uint64_t start;
	char subject[2 * MAX_THREAD_NAME]; /* the thread, interrupt or request, for people */
};

struct summary {
	struct latency worst[LATENCY_KINDS][WORST_SHOWN]; /* the longest first */
	uint64_t gaps;
	uint64_t lost_in_gaps;
	bool has_trigger;
};

/* Inserts a latency among the worst, and returns it for its subject. Returns NULL if it is less. */
static struct latency *insert_if_worst(struct summary *summary, enum latency_kind kind,
				       uint64_t start, uint64_t duration)
{
	struct latency *worst = summary->worst[kind];
	size_t at = WORST_SHOWN - 1;

	if (duration <= worst[at].duration)
		return NULL;
	for (; at && duration > worst[at - 1].duration; at--)
		worst[at] = worst[at - 1];
	worst[at] = (struct latency){ .duration = duration, .start = start };
	return &worst[at];
}

static void take_state(void *summary, struct thread *thread, uint64_t duration)
{
	struct latency *latency;

	if (!thread->was_woken)
		return;
	latency = insert_if_worst(summary, LATENCY_WAKEUP, thread->since, duration);
	if (latency)
		snprintf(latency->subject, sizeof(latency->subject), "%s (tid %u)",
			 thread_name(thread), thread->tid);
}

static void take_irq(struct summary *summary, const struct slice *slice)
{
	struct latency *latency = insert_if_worst(summary, LATENCY_IRQ, slice->start,
						  slice->duration);
	const struct text name = slice->te.name.text;

	if (latency)
		snprintf(latency->subject, sizeof(latency->subject), "%.*s on CPU %u",
			 (int)name.size, name.start, slice->cpu);
}

static void take_block_request(struct summary *summary, const struct slice *slice)
{
	struct latency *latency = insert_if_worst(summary, LATENCY_DISK, slice->start,
						  slice->duration);
	const struct text op = slice->te.name.text;
	struct text thread, disk;

	if (!latency)
		return;
	thread = slice_text(slice, STR_THREAD);
	disk = disk_of(slice);
	snprintf(latency->subject, sizeof(latency->subject), "%.*s %.*s of %s by %.*s",
		 (int)disk.size, disk.start, (int)op.size, op.start,
		 format_size((uint64_t)slice_number(slice, STR_BYTES)).text, (int)thread.size,
		 thread.start);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct summary *summary = context;

	if (slice->kind == SLICE_GAP) {
		summary->gaps++;
		summary->lost_in_gaps += (uint64_t)slice_number(slice, STR_LOST);
	} else if (slice->kind == SLICE_IRQ) {
		take_irq(summary, slice);
	} else if (slice->kind == SLICE_BLOCK_REQUEST) {
		take_block_request(summary, slice);
	} else if (slice->kind == SLICE_TRIGGER) {
		summary->has_trigger = true;
	}
}

/* A truncated file or a cut has no counts in its trailer, but its gaps still have theirs. */
static uint64_t events_lost(const struct timeline *timeline, const struct summary *summary)
{
	const uint64_t in_trailer = trace_metadata_lost(timeline_metadata(timeline));

	return MAX(in_trailer, summary->lost_in_gaps);
}

/* Adds the values that describe the trace. A terminal gets the sentences below instead. */
static void add_trace_values(struct report *report, const struct timeline *timeline,
			     const struct summary *summary)
{
	static const struct column columns[] = {
		{ NULL, "start_ts", AS_COUNT },	      { NULL, "duration_ns", AS_COUNT },
		{ NULL, "whole", AS_FLAG },	      { NULL, "lost", AS_COUNT },
		{ NULL, "gaps", AS_COUNT },	      { NULL, "skipped_markers", AS_COUNT },
		{ NULL, "missed_returns", AS_COUNT }, { NULL, "kernel", AS_TEXT },
		{ NULL, "machine", AS_TEXT },
	};
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	struct section section = { .type = SECTION_VALUES, .table = TABLE(columns) };

	table_add(&section.table, NUMBER(metadata->start), NUMBER(timeline_duration(timeline)),
		  NUMBER(reader_is_whole(&timeline->reader)),
		  NUMBER(events_lost(timeline, summary)), NUMBER(summary->gaps),
		  NUMBER(metadata->trailer.skipped_markers),
		  NUMBER(metadata->trailer.missed_returns), TEXT(metadata->info.system.release),
		  TEXT(metadata->info.system.machine));
	report_add(report, &section);
}

static void add_system_sentence(struct report *report, const struct timeline *timeline)
{
	const struct utsname *system = &timeline_metadata(timeline)->info.system;
	char *release = printable(text_of(system->release));
	char *machine = printable(text_of(system->machine));

	report_add_sentence(report, "%s of %s%s%s%s. Times are in seconds from the trace's start.",
			    format_duration(timeline_duration(timeline)).text,
			    *release ? "Linux " : "a trace", release, *machine ? " on " : "",
			    machine);
	free(release);
	free(machine);
}

static void add_loss_sentences(struct report *report, const struct timeline *timeline,
			       const struct summary *summary)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	const struct trailer *trailer = &metadata->trailer;
	const uint64_t lost = events_lost(timeline, summary);
	const char *whole = "The file is whole.";

	if (!reader_is_whole(&timeline->reader))
		whole = "The file is NOT whole: its end is missing.";
	if (lost || metadata->has_gaps) {
		report_add_sentence(report,
				    "%s Events were LOST, so the figures are too low:", whole);
		report_add_sentence(report, "  %s in all; %s gaps are marked in this part.",
				    lost ? format_count(lost).text : "an unknown number",
				    format_count(summary->gaps).text);
	} else if (metadata->is_ours) {
		report_add_sentence(report, "%s No event was lost.", whole);
	} else {
		report_add_sentence(
			report, "%s It is another recorder's, so any loss is not known,", whole);
		report_add_sentence(report,
				    "  and only scheduling, interrupts and calls are read.");
	}
	if (trailer->skipped_markers || trailer->missed_returns)
		report_add_sentence(
			report,
			"%s markers were skipped, and the returns of %s probed calls missed.",
			format_count(trailer->skipped_markers).text,
			format_count(trailer->missed_returns).text);
}

/* Adds the sums over all CPUs. */
static void add_load(struct report *report, const struct timeline *timeline)
{
	static const struct column columns[] = {
		{ "CPUs", "cpus", AS_ID },
		{ "busy %", "busy_ns", AS_SHARE },
		{ "idle %", "idle_ns", AS_SHARE },
		{ "irq %", "irq_ns", AS_SHARE },
		{ "soft %", "softirq_ns", AS_SHARE },
		{ "switches", "switches", AS_COUNT },
	};
	struct section section = { .type = SECTION_VALUES, .table = TABLE(columns) };
	uint64_t sums[CPU_COUNTS] = { 0 };
	uint64_t cpus = 0;

	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		if (!timeline_shows_cpu(timeline, cpu))
			continue;
		cpus++;
		for (enum cpu_count count = 0; count < CPU_COUNTS; count++)
			sums[count] += timeline->cpus[cpu].counts[count];
	}
	section.table.share_of = cpus * timeline_duration(timeline);
	table_add(&section.table, NUMBER(cpus), NUMBER(sums[CPU_BUSY_NS]),
		  NUMBER(sums[CPU_IDLE_NS]), NUMBER(sums[CPU_IRQ_NS]), NUMBER(sums[CPU_SOFTIRQ_NS]),
		  NUMBER(sums[CPU_SWITCHES]));
	report_add(report, &section);
}

static void add_busiest_threads(struct report *report, const struct timeline *timeline,
				bool by_name)
{
	struct table table = threads_table(timeline, by_name);

	table_truncate(&table, BUSIEST_SHOWN);
	report_add_table(report, "busiest_threads", &table, NULL);
}

static void add_worst_latencies(struct report *report, const struct summary *summary)
{
	static const struct column columns[] = {
		{ "worst", "kind", AS_TEXT },
		{ "latency us", "latency_ns", AS_US },
		{ "at s", "ts", AS_TIME },
		{ "of", "subject", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (enum latency_kind kind = 0; kind < LATENCY_KINDS; kind++) {
		const struct latency *worst = summary->worst[kind];

		for (size_t i = 0; i < WORST_SHOWN && worst[i].duration; i++)
			table_add(&table, TEXT(latency_names[kind]), NUMBER(worst[i].duration),
				  NUMBER(worst[i].start), TEXT(worst[i].subject));
	}
	report_add_table(report, "worst", &table, NULL);
}

/* A snapshot is opened for one reason, so that comes first. It takes a replay of its own. */
static void add_trigger_sentences(struct report *report, struct timeline *timeline)
{
	const struct scope scope = timeline->scope;
	struct answer answer;
	char *text;

	timeline_rewind(timeline);
	timeline->scope = (struct scope){ .to = UINT64_MAX };
	explain(&answer, timeline, &(struct question){ .top = 1 });
	text = printable(text_of(answer.trigger ? answer.trigger : ""));
	if (answer.count && !answer.explanations->trigger)
		report_add_sentence(report,
				    "A snapshot for the trigger %s. The worst delay:", text);
	else
		report_add_sentence(report, "A snapshot for the trigger %s.", text);
	free(text);
	if (answer.count) {
		text = explanation_sentence(answer.explanations,
					    timeline_metadata(timeline)->start);
		report_add_sentence(report, "%s", text);
		free(text);
	}
	answer_destroy(&answer);
	timeline->scope = scope;
}

int report_summary(struct report *report, struct timeline *timeline,
		   const struct report_options *options)
{
	struct summary summary = { 0 };
	const struct observer observer = {
		.state = take_state,
		.slice = take_slice,
		.context = &summary,
	};

	timeline_run(timeline, &observer);
	add_trace_values(report, timeline, &summary);
	add_system_sentence(report, timeline);
	add_loss_sentences(report, timeline, &summary);
	add_load(report, timeline);
	add_busiest_threads(report, timeline, options->by_name);
	add_worst_latencies(report, &summary);
	if (summary.has_trigger) {
		const size_t first = report->count;

		add_trigger_sentences(report, timeline);
		report_move_to_front(report, first);
	}
	return 0;
}
