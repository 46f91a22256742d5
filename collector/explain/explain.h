/* SPDX-License-Identifier: MIT */
/* Finds the delays that a question is about, and explains each while its past is still at hand. */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "explain/explanation.h"

/* All zeros but ->top asks for a snapshot's triggers, or else for the worst delays. */
struct question {
	const char *thread; /* a pattern for its name, or a tid or a pid; NULL for any */
	const char *slice; /* a pattern for a marker or a system call, or NULL */
	uint64_t at; /* a time on the trace's clock, or 0 */
	bool sums; /* all of each thread's delays, and not the worst */
	bool wants_steps;
	size_t top; /* the most explanations that are wanted */
};

struct answer {
	struct past past;
	struct explanation *explanations; /* as the triggers fired, or else the longest first */
	size_t count;
	char *trigger; /* the first that fired, or NULL */
	bool has_thread; /* Some thread fits the question. */
};

/*
 * Replays @timeline, which must be open and unread, and may rewind it to replay it again. Destroy
 * the answer before the timeline is rewound or closed.
 */
void explain(struct answer *answer, struct timeline *timeline, const struct question *question);
void answer_destroy(struct answer *answer);

#endif
