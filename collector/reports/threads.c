// SPDX-License-Identifier: MIT
/* Reports how long each thread spent in each state. */
#include "reports/kinds.h"

static bool has_time_in_scope(const struct thread *thread)
{
	for (enum thread_state state = STATE_UNKNOWN + 1; state < THREAD_STATES; state++)
		if (thread->state_ns[state])
			return true;
	return false;
}

struct table threads_table(const struct timeline *timeline)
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
		const uint64_t *ns = thread->state_ns;

		if (has_time_in_scope(thread))
			table_add(&table, THREAD_CELLS(thread), NUMBER(ns[STATE_RUNNING]),
				  NUMBER(ns[STATE_RUNNABLE]), NUMBER(ns[STATE_SLEEPING]),
				  NUMBER(ns[STATE_UNINTERRUPTIBLE]), NUMBER(ns[STATE_ON_FUTEX]),
				  NUMBER(thread->voluntary_switches),
				  NUMBER(thread->involuntary_switches));
	}
	table_sort(&table, "running_ns");
	return table;
}

int report_threads(struct report *report, struct timeline *timeline,
		   const struct report_options *options)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	struct table table;

	timeline_run(timeline, NULL);
	table = threads_table(timeline);
	report_add_table(report, NULL, &table, NULL);
	if (metadata->is_ours && !rs_events_has(&metadata->info.events, RS_SYSCALL_ENTRY))
		report_add_sentence(
			report,
			"Time on a futex counts as sleep here. To tell them apart, record with -e +syscall.");
	return 0;
}
