/* SPDX-License-Identifier: MIT */
/* Shell patterns in --probe. */
#ifndef CAPTURE_PROBE_PATTERNS_H
#define CAPTURE_PROBE_PATTERNS_H

#include "capture/probe.h"

/* The names that one pattern matches. */
struct name_matches {
	const char *pattern;
	char *names[RS_MAX_PROBES + 1]; /* one too many is enough to refuse it */
	size_t count;
	bool is_a_name; /* as it is, like Go's main.(*T).Run */
};

/* Adds a copy of @name, if the pattern matches it. Returns whether it does. */
bool name_matches_consider(struct name_matches *matches, const char *name);

/* Replaces each pattern among the *@count @probes by a probe for each name that it matches. */
int probes_expand(struct probe probes[RS_MAX_PROBES], size_t *count);

/* Frees what probes_expand() has made. */
void probes_destroy(struct probe *probes, size_t count);

/* Fails if some pattern has none but probes that have been skipped. */
int probes_check_patterns(const struct probe *probes, size_t count);

#endif
