// SPDX-License-Identifier: MIT
/* A counter for each file that is polled, those of thermal zones and cooling devices among them. */
#include "model/track_names.h"
#include "writer/group.h"

struct polls {
	uint64_t polls_parent, thermal_parent;
	struct map counters; /* by a hash of the name and the type of event */
};

static struct counter add_counter(struct writer *writer, const struct event *event)
{
	struct polls *polls = group_state(writer, GROUP_POLL);
	struct tracks *tracks = &writer->tracks;
	const char *suffix = "", *parent_name = THERMAL_TRACK;
	uint64_t *parent = &polls->thermal_parent;

	/* Perfetto names the counters of its own thermal events so. */
	if (event->type == RS_TEMPERATURE) {
		suffix = TEMPERATURE_SUFFIX;
	} else if (event->type == RS_COOLING) {
		suffix = " Cooling Device";
	} else {
		parent = &polls->polls_parent;
		parent_name = POLLS_TRACK;
	}
	if (!*parent)
		*parent = tracks_add(tracks, event->time, 0, "%s", parent_name);
	return counter_add(tracks, SEQUENCE_RECORDED, event->time, *parent, UNIT_NONE, "%.*s%s",
			   (int)event->text_size, event->text, suffix);
}

static void handle_reading(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct text name = { event->text, event->text_size };
	struct polls *polls = group_state(writer, GROUP_POLL);
	const struct rs_reading *reading = event->fields;
	struct counter *counter = map_get(&polls->counters, text_hash(name, event->type),
					  sizeof(*counter));
	struct te_builder builder;
	double scale = 1;

	if (!counter->track)
		*counter = add_counter(writer, event);
	for (uint32_t i = 0; i < MIN(reading->decimals, 18); i++)
		scale *= 10;
	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, event->time, counter->track,
			  TE_COUNTER, STR_NONE);
	if (reading->decimals)
		te_double_counter_value(&builder, (double)reading->value / scale);
	else
		te_counter_value(&builder, reading->value);
	te_close(&builder);
}

static void poll_init(struct writer *writer)
{
	struct polls *polls = group_state(writer, GROUP_POLL);

	map_init(&polls->counters);
}

static void poll_destroy(struct writer *writer)
{
	struct polls *polls = group_state(writer, GROUP_POLL);

	map_destroy_and_free(&polls->counters);
}

static const struct event_handler handlers[] = {
	{ RS_POLL, handle_reading },
	{ RS_TEMPERATURE, handle_reading },
	{ RS_COOLING, handle_reading },
	{ 0 },
};

const struct writer_group poll_group = {
	.handlers = handlers,
	.state_size = sizeof(struct polls),
	.init = poll_init,
	.destroy = poll_destroy,
};
