/* SPDX-License-Identifier: MIT */
/*
 * The metrics that `diff` and `check` share. A metric such as wakeup.p99 is a statistic of a
 * quantity. A quantity has values, each of which belongs to a subject, such as a thread's name.
 */
#ifndef METRICS_METRIC_H
#define METRICS_METRIC_H

#include "base/units.h"
#include "reader/trace_metadata.h"
#include "reports/aggregation.h"

enum quantity {
	/* Their subjects are threads. */
	QUANTITY_CPU,
	QUANTITY_RUNNABLE,
	QUANTITY_WAKEUP,
	QUANTITY_TIMER,
	QUANTITY_BLOCKED,
	QUANTITY_SLEEP,
	QUANTITY_FUTEX,
	QUANTITY_FAULT,
	THREAD_QUANTITIES,

	QUANTITY_RSS = THREAD_QUANTITIES,
	QUANTITY_IRQ,
	QUANTITY_SOFTIRQ,
	QUANTITY_BLOCK,
	QUANTITY_BLOCK_BYTES,
	QUANTITY_SYSCALL,
	QUANTITY_ERROR,
	QUANTITY_SLICE,
	QUANTITY_MARKER,
	QUANTITY_LOCK,
	QUANTITY_PROBE,
	QUANTITY_ALLOC,
	QUANTITY_LEAK,
	QUANTITY_STACK,
	QUANTITY_WAIT,
	QUANTITY_DURATION,
	QUANTITIES
};

enum statistic {
	STAT_COUNT,
	STAT_TOTAL,
	STAT_MEAN,
	STAT_P50,
	STAT_P90,
	STAT_P99,
	STAT_P999,
	STAT_MAX,
	STATISTICS
};

enum metric_unit { METRIC_NS, METRIC_BYTES, METRIC_COUNT };

struct quantity_info {
	const char *name;
	enum metric_unit unit; /* With METRIC_COUNT, its only statistic is the count. */
	const char *subject; /* what its subjects are, for messages */
	const char *record_options; /* how to record it */
};

extern const struct quantity_info quantities[QUANTITIES];
extern const char *const statistic_names[STATISTICS];
extern const char *const metric_unit_names[];

struct metric {
	enum quantity quantity;
	enum statistic statistic;
};

static inline enum metric_unit metric_unit(struct metric metric)
{
	if (metric.statistic == STAT_COUNT)
		return METRIC_COUNT;
	return quantities[metric.quantity].unit;
}

/* Returns the thousandths of the values that @statistic covers, or 0 if it is no percentile. */
unsigned int statistic_permille(enum statistic statistic);

/* Returns text such as "wakeup.p99". */
struct formatted metric_name(struct metric metric);

/* Returns @value with a unit that suits its size. */
struct formatted metric_format(double value, enum metric_unit unit);

/* Returns @statistic of @stats. For a percentile, those must have a histogram or no values. */
uint64_t metric_value(struct stats *stats, enum statistic statistic);

/* Returns a bit for each quantity that the trace was recorded for. */
uint32_t quantities_recorded(const struct trace_metadata *metadata);

/* The part of --help that lists them. */
#define METRICS_HELP                                                                              \
	"A metric is QUANTITY.STATISTIC. The statistics are count, total, mean, p50, p90, p99,\n" \
	"p999 and max. These are the quantities, their subjects, and what is measured:\n"         \
	"  cpu          thread    each stay on a CPU\n"                                           \
	"  runnable     thread    each wait for a CPU, after a wakeup or a preemption\n"          \
	"  wakeup       thread    from each wakeup to a CPU\n"                                    \
	"  timer        thread    from when its timer was due to a CPU\n"                         \
	"  blocked      thread    each uninterruptible sleep, as for I/O\n"                       \
	"  futex        thread    each sleep on a futex\n"                                        \
	"  sleep        thread    each other sleep\n"                                             \
	"  fault        thread    each page fault\n"                                              \
	"  rss          process   the peak of each, in bytes\n"                                   \
	"  irq          handler   each run of it\n"                                               \
	"  softirq      softirq   each run of it\n"                                               \
	"  block        disk      each request. The subject may add an operation: 'vda write'\n"  \
	"  block_bytes  disk      the size of each request\n"                                     \
	"  syscall      call      each system call\n"                                             \
	"  error        call      how many failed\n"                                              \
	"  slice        name      each slice of a marker\n"                                       \
	"  marker       name      how many instant markers there were\n"                          \
	"  lock         caller    each wait for a kernel lock\n"                                  \
	"  probe        function  each probed call\n"                                             \
	"  alloc        caller    the size of each allocation\n"                                  \
	"  leak         caller    the size of each that is still held at the end\n"               \
	"  stack        function  the CPU time that each sample in it stands for\n"               \
	"  wait         function  each wait that has a stack\n"                                   \
	"  duration     trace     its length\n"

#endif
