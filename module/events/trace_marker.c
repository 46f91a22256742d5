// SPDX-License-Identifier: GPL-2.0-only
/* Records what programs write to tracefs's trace_marker, in any instance, as markers. */
#include <linux/trace.h>
#include <linux/trace_events.h>

#include "marker.h"

/* The record of a write, as events/ftrace/print/format in tracefs describes it. */
struct print_record {
	struct trace_entry common;
	unsigned long ip;
	char text[];
};

static void export_marker(struct trace_export *export, const void *entry, unsigned int size)
{
	const struct print_record *record = entry;

	if (size > sizeof(*record))
		rs_marker_record(record->text, strnlen(record->text, size - sizeof(*record)), true);
}

static struct trace_export export = { .write = export_marker, .flags = TRACE_EXPORT_MARKER };

int rs_trace_marker_start(void)
{
	return register_ftrace_export(&export);
}

void rs_trace_marker_stop(void)
{
	unregister_ftrace_export(&export);
}
