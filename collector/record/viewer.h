/* SPDX-License-Identifier: MIT */
/* A viewer takes a capture's events in place of a file, and shows them period by period. */
#ifndef RECORD_VIEWER_H
#define RECORD_VIEWER_H

#include "event/event.h"

struct viewer {
	uint64_t period; /* in ns */
	void *context;

	/* The capture has started at @time. Every CPU's number is below @cpu_limit. */
	void (*begin)(void *context, uint64_t time, uint32_t cpu_limit);
	void (*take)(void *context, const struct event *events, size_t count);
	/* All events up to @time have been taken. Returns false to end the capture. */
	bool (*end_period)(void *context, uint64_t time);
	/* It is called at least twice a second. Returns true to end the capture. */
	bool (*wants_to_quit)(void *context);
};

#endif
