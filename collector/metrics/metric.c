// SPDX-License-Identifier: MIT
#include "metrics/metric.h"

#include <stdio.h>

const struct quantity_info quantities[QUANTITIES] = {
	[QUANTITY_CPU] = { "cpu", METRIC_NS, "thread", "-e +sched" },
	[QUANTITY_RUNNABLE] = { "runnable", METRIC_NS, "thread", "-e +sched" },
	[QUANTITY_WAKEUP] = { "wakeup", METRIC_NS, "wakeup of a thread", "-e +sched" },
	[QUANTITY_TIMER] = { "timer", METRIC_NS, "timer that woke a thread", "-e +sched,+timer" },
	[QUANTITY_BLOCKED] = { "blocked", METRIC_NS, "thread", "-e +sched" },
	[QUANTITY_SLEEP] = { "sleep", METRIC_NS, "thread", "-e +sched" },
	[QUANTITY_FUTEX] = { "futex", METRIC_NS, "thread", "-e +sched,+syscall" },
	[QUANTITY_FAULT] = { "fault", METRIC_NS, "thread", "-e +fault" },
	[QUANTITY_RSS] = { "rss", METRIC_BYTES, "process", "-e +kmem" },
	[QUANTITY_IRQ] = { "irq", METRIC_NS, "interrupt", "-e +irq" },
	[QUANTITY_SOFTIRQ] = { "softirq", METRIC_NS, "softirq", "-e +irq" },
	[QUANTITY_BLOCK] = { "block", METRIC_NS, "request to a disk", "-e +block" },
	[QUANTITY_BLOCK_BYTES] = { "block_bytes", METRIC_BYTES, "request to a disk", "-e +block" },
	[QUANTITY_SYSCALL] = { "syscall", METRIC_NS, "system call", "-e +syscall" },
	[QUANTITY_ERROR] = { "error", METRIC_COUNT, "system call", "-e +syscall" },
	[QUANTITY_SLICE] = { "slice", METRIC_NS, "slice", "-e +marker" },
	[QUANTITY_MARKER] = { "marker", METRIC_COUNT, "marker", "-e +marker" },
	[QUANTITY_LOCK] = { "lock", METRIC_NS, "wait for a lock", "-e +lock" },
	[QUANTITY_PROBE] = { "probe", METRIC_NS, "probed call", "--probe" },
	[QUANTITY_ALLOC] = { "alloc", METRIC_BYTES, "allocation", "--leaks" },
	[QUANTITY_LEAK] = { "leak", METRIC_BYTES, "allocation", "--leaks" },
	[QUANTITY_STACK] = { "stack", METRIC_NS, "sample", "--stacks cpu" },
	[QUANTITY_WAIT] = { "wait", METRIC_NS, "wait with a stack", "--stacks offcpu" },
	[QUANTITY_DURATION] = { "duration", METRIC_NS, "trace", "" },
};

const char *const statistic_names[STATISTICS] = { "count", "total", "mean", "p50",
						  "p90",   "p99",   "p999", "max" };

const char *const metric_unit_names[] = { "ns", "bytes", "count" };

unsigned int statistic_permille(enum statistic statistic)
{
	static const unsigned int permilles[STATISTICS] = {
		[STAT_P50] = 500, [STAT_P90] = 900, [STAT_P99] = 990, [STAT_P999] = 999
	};

	return permilles[statistic];
}

struct formatted metric_name(struct metric metric)
{
	struct formatted name;

	snprintf(name.text, sizeof(name.text), "%s.%s", quantities[metric.quantity].name,
		 statistic_names[metric.statistic]);
	return name;
}

struct formatted metric_format(double value, enum metric_unit unit)
{
	struct formatted result;

	if (unit == METRIC_BYTES)
		return format_size((uint64_t)MIN(value, (double)INT64_MAX));
	if (unit == METRIC_COUNT && (value >= 100 || value == (double)(int)value))
		return format_count((uint64_t)MIN(value + 0.5, (double)INT64_MAX));
	if (unit == METRIC_COUNT)
		snprintf(result.text, sizeof(result.text), "%.2f", value);
	else if (value < NS_PER_MS)
		snprintf(result.text, sizeof(result.text), "%.1f us", value / 1000);
	else if (value < NS_PER_S)
		snprintf(result.text, sizeof(result.text), "%.2f ms", value / NS_PER_MS);
	else
		snprintf(result.text, sizeof(result.text), "%.3f s", value / NS_PER_S);
	return result;
}

uint64_t metric_value(struct stats *stats, enum statistic statistic)
{
	switch (statistic) {
	case STAT_COUNT:
		return stats->count;
	case STAT_TOTAL:
		return stats->total;
	case STAT_MEAN:
		return stats_mean(stats);
	case STAT_MAX:
		return stats->max;
	default:
		return histogram_percentile(stats_histogram(stats), statistic_permille(statistic));
	}
}

uint32_t quantities_recorded(const struct trace_metadata *metadata)
{
	const struct trace_info *info = &metadata->info;
	const bool has_waking = rs_events_has(&info->events, RS_WAKING);
	const bool has_calls = rs_events_has(&info->events, RS_SYSCALL_ENTRY);
	const bool has_disks = rs_events_has(&info->events, RS_BLOCK_ISSUE) ||
			       rs_events_has(&info->events, RS_BIO_QUEUE);
	/* The header does not tell which functions were probed, so any trace of ours may have some. */
	const bool is_recorded[QUANTITIES] = {
		[QUANTITY_CPU] = rs_events_has(&info->events, RS_SWITCH),
		[QUANTITY_RUNNABLE] = has_waking,
		[QUANTITY_WAKEUP] = has_waking,
		[QUANTITY_TIMER] = has_waking && rs_events_has(&info->events, RS_HRTIMER_ENTRY),
		[QUANTITY_BLOCKED] = has_waking,
		[QUANTITY_SLEEP] = has_waking,
		[QUANTITY_FUTEX] = has_waking && has_calls,
		[QUANTITY_FAULT] = rs_events_has(&info->events, RS_FAULT_BEGIN) ||
				   rs_events_has(&info->events, RS_FAULT_END),
		[QUANTITY_RSS] = rs_events_has(&info->events, RS_RSS),
		[QUANTITY_IRQ] = rs_events_intersect(
			info->events, rs_events_of(RS_IRQ_ENTRY, RS_TIMER_ENTRY, RS_IPI_ENTRY)),
		[QUANTITY_SOFTIRQ] = rs_events_has(&info->events, RS_SOFTIRQ_ENTRY),
		[QUANTITY_BLOCK] = has_disks,
		[QUANTITY_BLOCK_BYTES] = has_disks,
		[QUANTITY_SYSCALL] = has_calls,
		[QUANTITY_ERROR] = has_calls,
		[QUANTITY_SLICE] = rs_events_has(&info->events, RS_MARKER),
		[QUANTITY_MARKER] = rs_events_has(&info->events, RS_MARKER),
		[QUANTITY_LOCK] = rs_events_has(&info->events, RS_LOCK_BEGIN),
		[QUANTITY_PROBE] = metadata->is_ours,
		[QUANTITY_ALLOC] = metadata->is_ours,
		[QUANTITY_LEAK] = metadata->is_ours,
		[QUANTITY_STACK] = info->stack_kinds & 1u << RS_STACK_CPU && info->frequency,
		[QUANTITY_WAIT] = info->stack_kinds & 1u << RS_STACK_OFFCPU,
		[QUANTITY_DURATION] = true,
	};
	uint32_t recorded = 0;

	for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
		if (is_recorded[quantity])
			recorded |= 1u << quantity;
	return recorded;
}
