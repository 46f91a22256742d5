// SPDX-License-Identifier: MIT
/* An instant for each message of the kernel's log. */
#include "perfetto/log_events.h"
#include "writer/group.h"

static void handle_log(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	uint64_t *track = group_state(writer, GROUP_LOG);
	const struct rs_log *fields = event->fields;
	struct tracks *tracks = &writer->tracks;
	struct track_event te;

	if (!*track)
		*track = tracks_add(tracks, event->time, tracks_add(tracks, event->time, 0, "Log"),
				    "Kernel log");
	log_event_init(&te, (struct text){ event->text, event->text_size },
		       fields->level < LOG_LEVELS ? (int)fields->level : NO_LOG_LEVEL);
	if (fields->lost)
		track_event_add_int(&te, STR_LOST, fields->lost);
	writer->totals.lost_messages += fields->lost;
	write_track_event(tracks, SEQUENCE_RECORDED, event->time, *track, &te);
}

static const struct event_handler handlers[] = {
	{ RS_LOG, handle_log },
	{ 0 },
};

const struct writer_group log_group = {
	.handlers = handlers,
	.state_size = sizeof(uint64_t), /* its track, or 0 until there has been a message */
};
