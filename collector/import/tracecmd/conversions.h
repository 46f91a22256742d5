/* SPDX-License-Identifier: MIT */
/* Converts the ftrace events that we record too into our own, so that they make the same tracks. */
#ifndef IMPORT_TRACECMD_CONVERSIONS_H
#define IMPORT_TRACECMD_CONVERSIONS_H

#include "model/field_values.h"
#include "model/priority.h"
#include "model/softirqs.h"
#include "writer/writer.h"

/* What the conversions share. All zeros, and then map_init() of the maps, is a valid start. */
struct converter {
	struct writer *writer;
	struct map tasks; /* struct rs_task, by tid, for those that the writer knows */
	struct map disks; /* has the key dev + 1 for each disk that the writer knows */
	struct map hrtimers; /* for import/hrtimers.h */
	uint32_t *running; /* by CPU: the thread that the writer takes to be there */
	bool has_waking; /* so sched_wakeup is not needed in its place */

	/* The event that is being converted. */
	struct event event;
	const struct tracepoint *tracepoint;
	struct text record;
	uint8_t irq_context;
};

struct conversion {
	const char *name; /* SYSTEM:EVENT */
	/* Returns false if the event is to be kept as it is instead. */
	bool (*convert)(struct converter *converter, enum rs_type type);
	enum rs_type type; /* RS_TRACEPOINT if it is always kept */
};

/* Returns the conversion for the event @name, or NULL. */
const struct conversion *conversion_for(const char *name);

/* Gives the writer an event of the current thread and CPU. It always returns true. */
bool converter_emit(struct converter *converter, enum rs_type type, const void *fields,
		    struct text text);

/* Tells the writer of the thread @tid, if that is new to it, or if its @name is. */
void converter_meet(struct converter *converter, uint32_t tid, struct text name);

#endif
