/* SPDX-License-Identifier: MIT */
/* Replays a trace once, and hands out the values of the quantities. */
#ifndef METRICS_MEASURE_H
#define METRICS_MEASURE_H

#include "analysis/timeline.h"
#include "metrics/metric.h"

/* Some values of one subject. There may be none, which shows only that the subject was there. */
struct measurement {
	enum quantity quantity;
	struct text subject;
	struct text detail; /* a disk's operation, or "" */
	uint32_t tid; /* if the subject is a thread */
	const struct stats *values;
	uint64_t asleep_ns; /* how much of a system call was a sleep that its caller had chosen */
	bool is_stacked; /* The same I/O comes again, on the disks below. */
};

struct measurer {
	uint32_t quantities; /* a bit for each that is wanted */
	uint32_t with_percentiles; /* likewise */
	void (*take)(void *context, const struct measurement *measurement);
	void *context;
};

/* Runs @timeline. A thread's values go by the last name that it has, as they do in reports. */
void measure(struct timeline *timeline, const struct measurer *measurer);

/* Adds the values of @measurement to @stats; and to its histogram, if @has_percentiles. */
void measurement_add(struct stats *stats, const struct measurement *measurement,
		     bool has_percentiles);

#endif
