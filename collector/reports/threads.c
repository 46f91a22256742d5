// SPDX-License-Identifier: MIT
/* Reports how long each thread spent in each state. */
#include "reports/kinds.h"
#include "reports/thread_rows.h"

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

/* A table of threads that is being filled. */
struct filling {
	struct table table;
	uint32_t pmu_events;
};

/* Returns a thread that has the sums of the figures of those in @row. */
static struct thread sum_of(const struct thread_row *row)
{
	struct thread sum = { 0 };

	for (size_t i = 0; i < row->count; i++) {
		const struct thread *thread = row->threads[i];

		for (enum thread_state state = 0; state < THREAD_STATES; state++)
			sum.state_ns[state] += thread->state_ns[state];
		for (int event = 0; event < PMU_EVENTS; event++)
			sum.pmu[event] += thread->pmu[event];
		sum.voluntary_switches += thread->voluntary_switches;
		sum.involuntary_switches += thread->involuntary_switches;
	}
	return sum;
}

/* Adds a row that has the first of @cells, and then those of add_pmu_columns(). */
static void add_row(struct filling *filling, union cell cells[MAX_COLUMNS],
		    const struct thread *sum)
{
	const double cycles = (double)MAX(sum->pmu[PMU_CYCLES], 1);
	size_t at = filling->table.column_count;

	if ((filling->pmu_events & IPC_EVENTS) == IPC_EVENTS)
		cells[--at] = NUMBER(
			MIN(1000 * (double)sum->pmu[PMU_INSTRUCTIONS] / cycles + 0.5, UINT32_MAX));
	for (int event = PMU_EVENTS - 1; event >= 0; event--)
		if (filling->pmu_events & 1u << event)
			cells[--at] = NUMBER(sum->pmu[event]);
	table_add_row(&filling->table, cells, filling->table.column_count);
}

static void add_states_row(void *filling, const struct thread_row *row)
{
	const struct thread sum = sum_of(row);
	union cell cells[MAX_COLUMNS] = {
		THREAD_CELLS(row),
		NUMBER(sum.state_ns[STATE_RUNNING]),
		NUMBER(sum.state_ns[STATE_RUNNABLE]),
		NUMBER(sum.state_ns[STATE_SLEEPING]),
		NUMBER(sum.state_ns[STATE_UNINTERRUPTIBLE]),
		NUMBER(sum.state_ns[STATE_ON_FUTEX]),
		NUMBER(sum.voluntary_switches),
		NUMBER(sum.involuntary_switches),
	};

	add_row(filling, cells, &sum);
}

/* clang-format off */
#define STATE_COLUMNS \
	{ "running ms", "running_ns", AS_MS }, \
	{ "runnable ms", "runnable_ns", AS_MS }, \
	{ "sleep ms", "sleeping_ns", AS_MS }, \
	{ "I/O ms", "io_ns", AS_MS }, \
	{ "futex ms", "futex_ns", AS_MS }, \
	{ "voluntary", "voluntary_switches", AS_COUNT }, \
	{ "forced", "forced_switches", AS_COUNT }
/* clang-format on */

struct table threads_table(const struct timeline *timeline, bool by_name)
{
	static const struct column of_threads[] = { THREAD_COLUMNS, STATE_COLUMNS };
	static const struct column of_names[] = { BY_NAME_COLUMNS, STATE_COLUMNS };
	static struct column with_pmu[MAX_COLUMNS];
	struct filling filling = { by_name ? TABLE(of_names) : TABLE(of_threads),
				   timeline->pmu_events };

	add_pmu_columns(&filling.table, with_pmu, timeline->pmu_events, false);
	for_each_thread_row(timeline, by_name, has_time_in_scope, add_states_row, &filling);
	table_sort(&filling.table, "running_ns");
	return filling.table;
}

static bool has_run_in_scope(const struct thread *thread)
{
	return thread->state_ns[STATE_RUNNING];
}

static void add_pmu_row(void *filling, const struct thread_row *row)
{
	const struct thread sum = sum_of(row);
	union cell cells[MAX_COLUMNS] = { THREAD_CELLS(row) };

	add_row(filling, cells, &sum);
}

/* A terminal has no room for the hardware counters in the first table, so they get their own. */
static void add_pmu_table(struct report *report, const struct timeline *timeline, bool by_name)
{
	static const struct column of_threads[] = { THREAD_COLUMNS },
				   of_names[] = { BY_NAME_COLUMNS };
	static struct column with_pmu[MAX_COLUMNS];
	struct filling filling = { by_name ? TABLE(of_names) : TABLE(of_threads),
				   timeline->pmu_events };

	add_pmu_columns(&filling.table, with_pmu, timeline->pmu_events, true);
	for_each_thread_row(timeline, by_name, has_run_in_scope, add_pmu_row, &filling);
	report_add_table(report, "pmu", &filling.table, with_pmu[ARRAY_SIZE(of_threads)].key);
}

int report_threads(struct report *report, struct timeline *timeline,
		   const struct report_options *options)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	struct table table;

	timeline_run(timeline, NULL);
	table = threads_table(timeline, options->by_name);
	report_add_table(report, NULL, &table, NULL);
	if (timeline->pmu_events)
		add_pmu_table(report, timeline, options->by_name);
	if (metadata->is_ours && !rs_events_has(&metadata->info.events, RS_SYSCALL_ENTRY))
		report_add_sentence(
			report,
			"Time on a futex counts as sleep here. To tell them apart, record with -e +syscall.");
	return 0;
}
