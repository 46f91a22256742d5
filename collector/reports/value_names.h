/* SPDX-License-Identifier: MIT */
/* Says what the numbers of built-in events stand for, as ftrace and strace do. */
#ifndef REPORTS_VALUE_NAMES_H
#define REPORTS_VALUE_NAMES_H

#include "reports/event_list.h"

#define MAX_VALUE_NAME 256

/* How to show a number. If it has no name and is not to be in hex, it is plain. */
struct value_meaning {
	bool is_hex;
	char name[MAX_VALUE_NAME]; /* or "" */
};

/* Returns the meaning of one argument of @event. */
struct value_meaning value_meaning_of(const struct listed_event *event,
				      const struct trace_metadata *metadata,
				      const struct annotation *argument);

#endif
