// SPDX-License-Identifier: MIT
/* Reports the waits for kernel locks and for futexes, by the function that waited. */
#include "reports/callers.h"
#include "reports/kinds.h"

/* From the kernel's uapi/linux/futex.h. The other bits of an operation are flags. */
#define FUTEX_COMMAND_MASK 0x7f
enum {
	FUTEX_WAIT = 0,
	FUTEX_LOCK_PI = 6,
	FUTEX_WAIT_BITSET = 9,
	FUTEX_WAIT_REQUEUE_PI = 11,
	FUTEX_LOCK_PI2 = 13,
};

struct locks {
	struct aggregation kernel; /* by caller and kind of lock */
	struct aggregation futexes; /* by caller and thread */
	bool shows_lines;
	bool has_offcpu_stacks; /* Without them, a futex wait is known only by its system call. */
};

/* Returns whether the system call @call waits on a futex, and does not just wake one. */
static bool is_futex_wait(const struct slice *call)
{
	const struct text name = call->te.name.text;

	if (!text_is(name, "sys_futex") && !text_is(name, "sys_futex_time64"))
		return text_starts_with(name, "sys_futex_wait");

	switch (slice_number(call, STR_ARG1) & FUTEX_COMMAND_MASK) {
	case FUTEX_WAIT:
	case FUTEX_LOCK_PI:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI2:
		return true;
	default:
		return false;
	}
}

/* Returns whether the kernel's part of @stack, which is its inner end, is in the futex code. */
static bool sleeps_on_futex(const struct callstack *stack)
{
	for (size_t i = stack->count; i > 0 && frame_is_kernel(stack->frames[i - 1]); i--)
		if (strstr(stack->frames[i - 1]->name, "futex"))
			return true;
	return false;
}

static void add_futex_wait(struct locks *locks, const struct slice *slice, const char *caller)
{
	struct stats *stats = aggregation_get(&locks->futexes, text_of(caller),
					      text_of(thread_name(slice->thread)));

	stats_add(stats, slice->duration, slice->start);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct locks *locks = context;

	if (slice->kind == SLICE_LOCK) {
		struct stats *stats = aggregation_get(&locks->kernel, slice_text(slice, STR_CALLER),
						      slice_text(slice, STR_KIND));

		stats_add(stats, slice->duration, slice->start);
	} else if (slice->kind == SLICE_WAIT) {
		const struct callstack *stack = slice_callstack(slice, STR_STACK);

		if (stack && sleeps_on_futex(stack))
			add_futex_wait(locks, slice, own_caller(stack, locks->shows_lines).text);
	} else if (slice->kind == SLICE_SYSCALL) {
		if (!locks->has_offcpu_stacks && is_futex_wait(slice))
			add_futex_wait(locks, slice, FRAME_UNKNOWN);
	}
}

/* Fills the empty @table from @aggregation, and adds it to @report as the section @key. */
static void add_table(struct report *report, const char *key, struct table table,
		      const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->count; i++) {
		const struct stats *stats = aggregation->stats[i];

		table_add(&table, STATS_CELLS(stats), TEXT(stats->detail), TEXT(stats->name));
	}
	report_add_table(report, key, &table, "total_ns");
}

int report_locks(struct report *report, struct timeline *timeline,
		 const struct report_options *options)
{
	static const struct column kernel_columns[] = {
		STATS_COLUMNS,
		{ "kernel lock", "kind", AS_TEXT },
		{ "caller", "caller", AS_TEXT },
	};
	static const struct column futex_columns[] = {
		STATS_COLUMNS,
		{ "on a futex", "thread", AS_TEXT },
		{ "caller", "caller", AS_TEXT },
	};
	const uint32_t stack_kinds = timeline_metadata(timeline)->info.stack_kinds;
	struct locks locks = {
		.shows_lines = options->shows_lines,
		.has_offcpu_stacks = stack_kinds & (1u << RS_STACK_OFFCPU),
	};

	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = &locks });
	add_table(report, "kernel", TABLE(kernel_columns), &locks.kernel);
	add_table(report, "futexes", TABLE(futex_columns), &locks.futexes);
	if (locks.futexes.count && !locks.has_offcpu_stacks)
		report_add_sentence(report,
				    "To name the callers of futexes, record with --stacks offcpu.");
	aggregation_destroy(&locks.kernel);
	aggregation_destroy(&locks.futexes);
	return 0;
}
