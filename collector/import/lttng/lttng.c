// SPDX-License-Identifier: MIT
/* The converters' common state, and their ways to the writer. */
#if WITH_BABELTRACE
#include "import/lttng/lttng.h"

#include <fnmatch.h>
#include <stdlib.h>

void lttng_init(struct lttng *lttng)
{
	map_init(&lttng->tasks);
	map_init(&lttng->dumped);
	map_init(&lttng->requests);
	map_init(&lttng->disks);
	map_init(&lttng->hrtimers);
	map_init(&lttng->file_tables);
}

void lttng_destroy(struct lttng *lttng)
{
	map_for_each(&lttng->tasks, entry)
		lttng_free_files(entry->pointer);
	map_destroy_and_free(&lttng->tasks);
	map_destroy_and_free(&lttng->dumped);
	map_destroy(&lttng->requests);
	map_destroy(&lttng->disks);
	map_destroy_and_free(&lttng->hrtimers);
	map_destroy(&lttng->file_tables);
	free(lttng->free_request_ids);
}

const struct conversion *lttng_find_conversion(const char *name)
{
	static const struct conversion *const tables[] = { task_conversions, device_conversions,
							   syscall_conversions };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct conversion *each = tables[i]; each->pattern; each++)
			if (!fnmatch(each->pattern, name, 0))
				return each;
	return NULL;
}

bool lttng_emit_text(struct lttng *lttng, enum rs_type type, const void *fields, const char *text)
{
	struct event *event = &lttng->event;

	event->type = type;
	event->fields = fields;
	event->text = text;
	event->text_size = (uint32_t)strnlen(text, RS_MAX_COMMAND_LINE);
	writer_add(lttng->writer, event);
	/* Perfetto orders events by time alone, so the next one must come later. */
	if (type != RS_TASK_FOUND)
		event->time++;
	return true;
}

bool lttng_emit(struct lttng *lttng, enum rs_type type, const void *fields)
{
	return lttng_emit_text(lttng, type, fields, "");
}

void lttng_set_cpu_state(struct lttng *lttng, enum rs_cpu_status status, uint8_t dropped_below)
{
	struct lttng_cpu *cpu = lttng_this_cpu(lttng);
	const uint64_t time = lttng->event.time;

	if (dropped_below) {
		/* The lost events may have changed any of these. */
		cpu->current = 0;
		cpu->knows_current = false;
		cpu->irq_depth = 0;
		cpu->in_softirq = false;
	} else {
		/* As in the module's ring, a loss is counted where its gap ends. */
		cpu->state.lost = cpu->lost;
	}
	cpu->state.status = status;
	cpu->state.dropped_below = dropped_below;
	cpu->state.prio = DEFAULT_PRIO;
	lttng->event.tid = cpu->current;
	lttng_emit(lttng, RS_CPU_STATE, &cpu->state);

	/* This takes a nanosecond only where the writer adds a sched_switch for it. */
	if (!lttng->has_switches || dropped_below)
		lttng->event.time = time;
}

struct track_event *lttng_track_event(struct lttng *lttng, enum te_type type, struct text name)
{
	/* The event's track already shows these contexts. */
	static const char *const identity[] = { "tid", "vtid", "pid", "vpid", "procname", NULL };
	static const char *const none[] = { NULL };
	enum qt_strings qt = QT_NONE;

	if (!strncmp(lttng->name, "qt", 2))
		qt = lttng->is_big_endian ? QT_BIG_ENDIAN : QT_LITTLE_ENDIAN;
	track_event_init(&lttng->te, type, name);
	lttng->buffer.used = 0;
	payload_add_annotations(&lttng->te, &lttng->buffer, lttng->payload, none, qt);
	for (size_t i = 0; i < ARRAY_SIZE(lttng->contexts); i++)
		payload_add_annotations(&lttng->te, &lttng->buffer, lttng->contexts[i], identity,
					QT_NONE);
	return &lttng->te;
}
#endif
