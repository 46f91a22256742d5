/* SPDX-License-Identifier: MIT */
/* A gate is a list of rules, each a limit on a metric. It never passes for lack of evidence. */
#ifndef METRICS_GATE_H
#define METRICS_GATE_H

#include "metrics/measure.h"

#define MAX_RULES 1000

struct rule {
	struct metric metric;
	char *subject; /* a shell pattern, or NULL for all */
	uint64_t limit;
	bool is_minimum;

	/* gate_run() sets the rest. */
	bool has_evidence;
	struct stats values; /* of all the subjects that match */
	char *worst_subject; /* that had the greatest value, or NULL */
	uint32_t worst_tid; /* if that is a thread */
	uint64_t figure;
	char *failure; /* a printable sentence, or NULL if the rule holds */
};

/* All zeros is an empty gate. It owns the strings of its rules. */
struct gate {
	struct rule *rules;
	size_t rule_count;
	const char *doubt; /* why the trace is no evidence at all, or NULL */
	uint64_t origin; /* the trace's start */
};

void gate_destroy(struct gate *gate);

/* Runs @timeline, and judges each rule. Returns whether the gate has passed. */
bool gate_run(struct gate *gate, struct timeline *timeline);

/* Returns printable text such as "wakeup.p99:audio <= 200.0 us". The caller frees it. */
char *rule_describe(const struct rule *rule);

#endif
