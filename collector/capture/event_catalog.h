/* SPDX-License-Identifier: MIT */
/* The trace events that the running kernel and its modules have. */
#ifndef CAPTURE_EVENT_CATALOG_H
#define CAPTURE_EVENT_CATALOG_H

#include "model/tracepoints.h"

struct event_catalog {
	int tracefs;
	const char **names; /* each is SYSTEM:EVENT; sorted */
	size_t count;
	char *text; /* that the names point into */
};

/* Returns 0 or an errno, and prints nothing. Close @catalog either way. */
int event_catalog_try_open(struct event_catalog *catalog);

/* Does the same for a caller that also reads formats. Returns 0, or -1 after saying why. */
int event_catalog_open(struct event_catalog *catalog);
void event_catalog_close(struct event_catalog *catalog);

/* Returns whether the shell @pattern matches @name. One without a colon leaves the system open. */
bool event_name_matches(const char *pattern, const char *name);

/* Returns whether the event @name belongs to @system, in any case of letters. */
bool event_system_is(const char *name, const char *system);

/* Reads the format of the event @name. Returns false, and prints nothing, if it cannot. */
bool event_catalog_describe(const struct event_catalog *catalog, const char *name,
			    struct tracepoint *tracepoint);

/* Returns whether the event still has the id that @tracepoint has. */
bool event_catalog_confirms(const struct event_catalog *catalog,
			    const struct tracepoint *tracepoint);

/* Says that no event matches @pattern, and gives the nearest names. Returns -1. */
int event_catalog_fail_unknown(const struct event_catalog *catalog, const char *pattern);

#endif
