// SPDX-License-Identifier: MIT
/* Looks for markers by their names, and measures their slices. */
#include <stdlib.h>

#include "model/markers.h"
#include "record/monitor_parts.h"
#include "writer/writer.h"

/* Any program may write markers, so there is a limit to the async slices that are followed. */
#define MAX_ASYNC_SLICES 16384

/* The end of a slice has no name, so its trigger is chosen at its begin. */
static struct marked_slice new_slice(const struct trigger_monitor *monitor,
				     const struct finding *begin)
{
	struct marked_slice slice = { .start = begin->since, .tid = begin->task->tid };

	for (size_t i = 0; i < monitor->count; i++) {
		const struct trigger *trigger = &monitor->triggers[i];

		if (trigger->kind != TRIGGER_SLICE || !trigger_names(trigger, begin))
			continue;
		if (!slice.trigger || trigger->threshold < slice.trigger->threshold)
			slice.trigger = trigger;
	}
	return slice;
}

static void check_slice(struct trigger_monitor *monitor, const struct event *at,
			struct marked_slice *slice)
{
	if (!slice->trigger || at->time - slice->start < slice->trigger->threshold)
		return;
	monitor_fire(monitor, slice->trigger, at, slice->start, slice->tid);
	slice->trigger = NULL;
}

static void begin_on_thread(struct monitored_task *state, struct marked_slice slice)
{
	if (!state->slices)
		state->slices = xcalloc(MAX_MARKER_DEPTH, sizeof(*state->slices));
	if (state->slice_depth < MAX_MARKER_DEPTH)
		state->slices[state->slice_depth] = slice;
	state->slice_depth++;
}

static void end_on_thread(struct trigger_monitor *monitor, const struct event *event,
			  struct monitored_task *state)
{
	if (!state->slice_depth)
		return;
	state->slice_depth--;
	if (state->slice_depth < MAX_MARKER_DEPTH)
		check_slice(monitor, event, &state->slices[state->slice_depth]);
}

static uint64_t async_key(const struct event *event, const struct marker *marker)
{
	const struct rs_marker *fields = event->fields;
	uint64_t owner = fields->tgid;

	if (marker->is_shared)
		owner = ~(uint64_t)fields->uid;
	return text_hash(marker->track.size ? marker->track : marker->name,
			 (marker->id * HASH_MULTIPLIER + owner) * HASH_MULTIPLIER);
}

static void begin_async(struct trigger_monitor *monitor, uint64_t key, struct marked_slice slice)
{
	struct marked_slice *kept;

	if (!slice.trigger || monitor->async_slices.count == MAX_ASYNC_SLICES)
		return;
	kept = map_get(&monitor->async_slices, key, sizeof(*kept));
	*kept = slice;
}

static void end_async(struct trigger_monitor *monitor, const struct event *event, uint64_t key)
{
	struct marked_slice *slice = map_find(&monitor->async_slices, key)->pointer;

	if (!slice)
		return;
	/* The way to the slice's end leads through the thread that ends it. */
	slice->tid = event->tid;
	check_slice(monitor, event, slice);
	free(slice);
	map_remove(&monitor->async_slices, key);
}

static void follow_slices(struct trigger_monitor *monitor, const struct event *event,
			  const struct marker *marker, const struct finding *finding)
{
	struct monitored_task *state = monitored(tasks_get(&monitor->tasks, event->tid));

	switch (marker->kind) {
	case MARKER_BEGIN:
	case MARKER_FLOW:
	case MARKER_FLOW_LAST:
		begin_on_thread(state, new_slice(monitor, finding));
		break;
	case MARKER_END:
		end_on_thread(monitor, event, state);
		break;
	case MARKER_ASYNC_BEGIN:
		begin_async(monitor, async_key(event, marker), new_slice(monitor, finding));
		break;
	case MARKER_ASYNC_END:
		end_async(monitor, event, async_key(event, marker));
		break;
	default:
		break;
	}
}

void monitor_take_marker(struct trigger_monitor *monitor, const struct event *event)
{
	const struct rs_marker *fields = event->fields;
	const struct text text = { event->text, event->text_size };
	char name[RS_MAX_MARKER + 1];
	const struct finding finding = { .kind = TRIGGER_MARKER,
					 .since = event->time,
					 .task = tasks_get(&monitor->tasks, event->tid),
					 .name = name };
	struct marker marker;

	if (!marker_parse(&marker, text, fields->is_cut) &&
	    !(fields->is_from_tracefs && marker_from_free_text(&marker, text)))
		return;
	copy_text(name, sizeof(name), marker.name.start, marker.name.size);
	if (marker.kind != MARKER_END && marker.kind != MARKER_ASYNC_END)
		monitor_check(monitor, event, &finding);
	if (monitor_watches(monitor, TRIGGER_SLICE) && event->tid &&
	    rs_format(RS_MARKER).tier >= monitor->dropped_below)
		follow_slices(monitor, event, &marker, &finding);
}

void monitor_forget_markers(struct trigger_monitor *monitor, unsigned int limit)
{
	if (limit <= rs_format(RS_MARKER).tier)
		return;
	map_destroy_and_free(&monitor->async_slices);
	map_init(&monitor->async_slices);
	map_for_each(&monitor->tasks.by_tid, entry)
		monitored(entry->pointer)->slice_depth = 0;
}

static void catch_up_slice(struct trigger_monitor *monitor, const struct event *now,
			   struct marked_slice *slice)
{
	if (monitor_is_stuck(slice->start, now))
		check_slice(monitor, now, slice);
}

void monitor_catch_up_markers(struct trigger_monitor *monitor, const struct event *now)
{
	if (!monitor_watches(monitor, TRIGGER_SLICE))
		return;
	map_for_each(&monitor->tasks.by_tid, entry) {
		struct monitored_task *state = monitored(entry->pointer);

		for (uint32_t i = 0; i < MIN(state->slice_depth, MAX_MARKER_DEPTH); i++)
			catch_up_slice(monitor, now, &state->slices[i]);
	}
	map_for_each(&monitor->async_slices, entry)
		catch_up_slice(monitor, now, entry->pointer);
}
