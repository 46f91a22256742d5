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

#define IPC_EVENTS (1u << PMU_CYCLES | 1u << PMU_INSTRUCTIONS)

static const char *const pmu_keys[PMU_EVENTS] = {
	"cycles",
	"instructions",
	"cache_references",
	"cache_misses",
	"branches",
	"branch_misses",
	"bus_cycles",
	"stalled_cycles_frontend",
	"stalled_cycles_backend",
	"ref_cycles",
};

/* Appends a column for each hardware counter in @events, and one for instructions per cycle. */
static void add_pmu_columns(struct table *table, struct column *columns, uint32_t events,
			    bool has_headings)
{
	table->columns = memcpy(columns, table->columns, table->column_count * sizeof(*columns));
	for (int event = 0; event < PMU_EVENTS; event++)
		if (events & 1u << event)
			columns[table->column_count++] =
				(struct column){ has_headings ? pmu_event_names[event] : NULL,
						 pmu_keys[event], AS_COUNT };
	if ((events & IPC_EVENTS) == IPC_EVENTS)
		columns[table->column_count++] = (struct column){ has_headings ? "IPC" : NULL,
								  "ipc", AS_RATIO };
}

/* Adds a row that has the @count first of @cells, and then those of add_pmu_columns(). */
static void add_row(struct table *table, union cell cells[MAX_COLUMNS], size_t count,
		    const struct thread *thread, uint32_t events)
{
	const double cycles = (double)MAX(thread->pmu[PMU_CYCLES], 1);

	for (int event = 0; event < PMU_EVENTS; event++)
		if (events & 1u << event)
			cells[count++] = NUMBER(thread->pmu[event]);
	if ((events & IPC_EVENTS) == IPC_EVENTS)
		cells[count++] = NUMBER(MIN(
			1000 * (double)thread->pmu[PMU_INSTRUCTIONS] / cycles + 0.5, UINT32_MAX));
	table_add_row(table, cells, count);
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
	static struct column with_pmu[MAX_COLUMNS];
	struct table table = TABLE(columns);

	add_pmu_columns(&table, with_pmu, timeline->pmu_events, false);
	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];
		const uint64_t *ns = thread->state_ns;
		union cell cells[MAX_COLUMNS] = {
			THREAD_CELLS(thread),
			NUMBER(ns[STATE_RUNNING]),
			NUMBER(ns[STATE_RUNNABLE]),
			NUMBER(ns[STATE_SLEEPING]),
			NUMBER(ns[STATE_UNINTERRUPTIBLE]),
			NUMBER(ns[STATE_ON_FUTEX]),
			NUMBER(thread->voluntary_switches),
			NUMBER(thread->involuntary_switches),
		};

		if (has_time_in_scope(thread))
			add_row(&table, cells, ARRAY_SIZE(columns), thread, timeline->pmu_events);
	}
	table_sort(&table, "running_ns");
	return table;
}

/* A terminal has no room for the hardware counters in the first table, so they get their own. */
static void add_pmu_table(struct report *report, const struct timeline *timeline)
{
	static const struct column columns[] = { THREAD_COLUMNS };
	static struct column with_pmu[MAX_COLUMNS];
	struct table table = TABLE(columns);

	add_pmu_columns(&table, with_pmu, timeline->pmu_events, true);
	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct thread *thread = timeline->threads[i];
		union cell cells[MAX_COLUMNS] = { THREAD_CELLS(thread) };

		if (thread->state_ns[STATE_RUNNING])
			add_row(&table, cells, ARRAY_SIZE(columns), thread, timeline->pmu_events);
	}
	report_add_table(report, "pmu", &table, with_pmu[ARRAY_SIZE(columns)].key);
}

int report_threads(struct report *report, struct timeline *timeline,
		   const struct report_options *options)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	struct table table;

	timeline_run(timeline, NULL);
	table = threads_table(timeline);
	report_add_table(report, NULL, &table, NULL);
	if (timeline->pmu_events)
		add_pmu_table(report, timeline);
	if (metadata->is_ours && !rs_events_has(&metadata->info.events, RS_SYSCALL_ENTRY))
		report_add_sentence(
			report,
			"Time on a futex counts as sleep here. To tell them apart, record with -e +syscall.");
	return 0;
}
