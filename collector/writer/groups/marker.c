// SPDX-License-Identifier: MIT
/*
 * The slices, instants, counters and flows that applications write to the marker device. The kernel
 * alone says whose a marker is: a thread's, its process's or, if it is shared, its user's. A pid in
 * the marker's text is not trusted.
 */
#include <stdio.h>
#include <stdlib.h>

#include "model/markers.h"
#include "writer/group.h"

#define MARKER_TIER (rs_format(RS_MARKER).tier)

/* What one name stands for: a counter, or else the lanes for async slices and shared instants. */
struct named_track {
	struct counter counter;
	struct lanes lanes;
};

/* An async slice that has begun and not yet ended. */
struct async_slice {
	struct named_track *named;
	uint64_t lane;
};

/*
 * A process or a user. The maps' keys are hashes, whose collision can only mix up its own markers.
 */
struct marker_owner {
	uint64_t track; /* the parent of its tracks */
	struct map named_tracks; /* by kind and name */
	struct map async_slices; /* by name and id */
};

struct marker_users {
	struct map by_uid; /* from 1 + the uid to a struct marker_owner */
};

struct marker_task {
	struct named_child markers; /* for the thread's nested slices and its instants */
	uint32_t depth; /* also counts the slices past MAX_MARKER_DEPTH, which are not written */
	struct marker_owner *process; /* in a first thread, once its process needs it; or NULL */
};

static struct marker_owner *new_owner(uint64_t track)
{
	struct marker_owner *owner = xcalloc(1, sizeof(*owner));

	owner->track = track;
	map_init(&owner->named_tracks);
	map_init(&owner->async_slices);
	return owner;
}

static void free_owner(struct marker_owner *owner)
{
	map_for_each(&owner->named_tracks, entry) {
		struct named_track *named = entry->pointer;

		lanes_destroy(&named->lanes);
	}
	map_destroy_and_free(&owner->named_tracks);
	map_destroy_and_free(&owner->async_slices);
	free(owner);
}

/* Returns NULL if the process is not known. */
static struct marker_owner *process_owner(struct writer *writer, uint64_t time, uint32_t tgid)
{
	struct task *process = tasks_find(&writer->tasks, tgid);
	struct marker_task *state;

	if (!process || !process->tgid)
		return NULL;
	state = task_state(writer, process, GROUP_MARKER);
	if (!state->process)
		state->process = new_owner(tracks_of_process(&writer->tracks, time, process));
	return state->process;
}

static struct marker_owner *user_owner(struct writer *writer, uint64_t time, uint32_t uid)
{
	struct marker_users *users = group_state(writer, GROUP_MARKER);
	struct map_entry *user = map_insert(&users->by_uid, (uint64_t)uid + 1);
	struct tracks *tracks = &writer->tracks;

	if (user->pointer)
		return user->pointer;
	if (uid)
		user->pointer = new_owner(tracks_add(tracks, time, 0, "Markers of uid %u", uid));
	else
		user->pointer = new_owner(tracks_add(tracks, time, 0, "Markers"));
	return user->pointer;
}

/* Returns NULL if the name is new and the owner has reached MAX_MARKER_NAMES. */
static struct named_track *get_named_track(struct marker_owner *owner, enum marker_kind kind,
					   struct text name)
{
	const uint64_t key = text_hash(name, kind);

	if (owner->named_tracks.count == MAX_MARKER_NAMES)
		return map_find(&owner->named_tracks, key)->pointer;
	return map_get(&owner->named_tracks, key, sizeof(struct named_track));
}

/* Opens a TrackEvent for an instant or a begin. In a gap a begin is an instant, marked as cut. */
static struct te_builder open_marker(struct writer *writer, uint64_t time, uint64_t track,
				     const struct marker *marker)
{
	const uint32_t name = tracks_intern(&writer->tracks, time, INTERNED_NAME, marker->name);
	const bool is_begin = marker->kind != MARKER_INSTANT;
	const bool is_slice = is_begin && writer_can_pair(writer, MARKER_TIER);
	struct te_builder builder = te_open(&writer->tracks, SEQUENCE_RECORDED, time, track,
					    is_slice ? TE_SLICE_BEGIN : TE_INSTANT, name);

	te_category(&builder, STR_MARKER);
	if (is_begin && !is_slice)
		te_flag(&builder, STR_CUT);
	return builder;
}

/* Returns false if the counter is past the limit. */
static bool write_counter(struct writer *writer, uint64_t time, struct marker_owner *owner,
			  const struct marker *marker)
{
	struct named_track *named = get_named_track(owner, MARKER_COUNTER, marker->name);
	struct te_builder builder;

	if (!named)
		return false;
	if (!named->counter.track)
		named->counter = counter_add(&writer->tracks, SEQUENCE_RECORDED, time, owner->track,
					     UNIT_NONE, "%.*s", (int)marker->name.size,
					     marker->name.start);
	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, time, named->counter.track,
			  TE_COUNTER, STR_NONE);
	if (marker->is_whole_number)
		te_counter_value(&builder, marker->count);
	else
		te_double_counter_value(&builder, marker->real);
	te_close(&builder);
	return true;
}

/* Ends and frees @slice. The caller removes it from its map. */
static void end_async(struct writer *writer, uint64_t time, struct async_slice *slice, bool is_cut)
{
	if (is_cut)
		te_cut(&writer->tracks, time, slice->lane);
	else
		te_end(&writer->tracks, time, slice->lane);
	lanes_give_back(&slice->named->lanes, slice->lane);
	free(slice);
}

/*
 * Writes an async slice's begin or end, or a shared instant. Returns false if it is past a limit.
 */
static bool write_async(struct writer *writer, uint64_t time, struct marker_owner *owner,
			const struct marker *marker)
{
	const struct text track = marker->track.size ? marker->track : marker->name;
	const uint64_t key = text_hash(track, marker->id * HASH_MULTIPLIER);
	struct async_slice *slice = map_find(&owner->async_slices, key)->pointer;
	const bool is_instant = marker->kind == MARKER_INSTANT;
	struct named_track *named;
	struct te_builder builder;
	uint64_t lane;

	/* A second begin with the same name and id cuts the first. */
	if (slice && !is_instant) {
		end_async(writer, time, slice, marker->kind == MARKER_ASYNC_BEGIN);
		map_remove(&owner->async_slices, key);
	}
	if (marker->kind == MARKER_ASYNC_END)
		return true;
	named = get_named_track(owner, MARKER_ASYNC_BEGIN, track);
	if (!named || owner->async_slices.count == MAX_MARKER_NAMES)
		return false;

	lane = lanes_take(&named->lanes, &writer->tracks, time, owner->track, track);
	builder = open_marker(writer, time, lane, marker);
	if (!is_instant)
		te_int(&builder, STR_ID, (int64_t)marker->id);
	te_close(&builder);

	if (is_instant || !writer_can_pair(writer, MARKER_TIER)) {
		lanes_give_back(&named->lanes, lane);
		return true;
	}
	slice = map_get(&owner->async_slices, key, sizeof(*slice));
	*slice = (struct async_slice){ named, lane };
	return true;
}

static void end_thread_slice(struct writer *writer, uint64_t time, struct marker_task *state)
{
	/* An end with nothing open belongs to a slice from before the capture, or before a gap. */
	if (!state->depth)
		return;
	if (state->depth <= MAX_MARKER_DEPTH)
		te_end(&writer->tracks, time, state->markers.track);
	state->depth--;
}

/*
 * Writes a marker on a child of the thread's track. On the thread's own, the end of the write()
 * that made the marker would end its slice. Returns false if the marker had to be left out.
 */
static bool write_on_thread(struct writer *writer, const struct event *event,
			    const struct marker *marker)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct marker_task *state = task_state(writer, task, GROUP_MARKER);
	const uint64_t parent = thread_track(writer, event->time, task);
	struct te_builder builder;

	if (!parent)
		return false;
	if (marker->kind == MARKER_END) {
		end_thread_slice(writer, event->time, state);
		return true;
	}
	if (!state->depth)
		named_child_track(writer, event->time, task, &state->markers, "markers");
	if (marker->kind != MARKER_INSTANT && writer_can_pair(writer, MARKER_TIER)) {
		state->depth++;
		if (state->depth > MAX_MARKER_DEPTH)
			return false;
	}

	builder = open_marker(writer, event->time, state->markers.track, marker);
	if (marker->kind == MARKER_FLOW || marker->kind == MARKER_FLOW_LAST) {
		te_int(&builder, STR_FLOW, (int64_t)marker->id);
		te_flow(&builder, marker->id, marker->kind == MARKER_FLOW_LAST);
	}
	te_close(&builder);
	return true;
}

/* Returns false if the marker had to be left out. */
static bool write_marker(struct writer *writer, const struct event *event,
			 const struct marker *marker)
{
	const struct rs_marker *fields = event->fields;
	const enum marker_kind kind = marker->kind;
	struct marker_owner *owner;

	if (marker->is_shared)
		owner = user_owner(writer, event->time, fields->uid);
	else if (kind == MARKER_COUNTER || kind == MARKER_ASYNC_BEGIN || kind == MARKER_ASYNC_END ||
		 marker->track.size)
		owner = process_owner(writer, event->time, fields->tgid);
	else
		return write_on_thread(writer, event, marker);

	if (!owner)
		return false;
	if (kind == MARKER_COUNTER)
		return write_counter(writer, event->time, owner, marker);
	return write_async(writer, event->time, owner, marker);
}

static void handle_marker(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_marker *fields = event->fields;
	const struct text text = { event->text, MIN(event->text_size, RS_MAX_MARKER) };
	char cut_name[RS_MAX_MARKER + sizeof(RS_CUT_MARK)];
	struct marker marker;

	/* Programs may write any text to trace_marker. */
	if (!marker_parse(&marker, text, fields->is_cut) &&
	    !(fields->is_from_tracefs && marker_from_free_text(&marker, text))) {
		writer->totals.malformed_markers++;
		return;
	}
	if (fields->is_cut) {
		snprintf(cut_name, sizeof(cut_name), "%.*s" RS_CUT_MARK, (int)marker.name.size,
			 marker.name.start);
		marker.name = text_of(cut_name);
	}
	if (!write_marker(writer, event, &marker))
		writer->totals.excess_markers++;
}

static void cut_async_slices(struct writer *writer, uint64_t time, struct marker_owner *owner)
{
	if (!owner->async_slices.count)
		return;
	map_for_each(&owner->async_slices, entry)
		end_async(writer, time, entry->pointer, true);
	map_destroy(&owner->async_slices);
	map_init(&owner->async_slices);
}

static void cut_thread_slices(struct writer *writer, struct task *task, uint64_t time)
{
	struct marker_task *state = task_state(writer, task, GROUP_MARKER);

	for (uint32_t open = MIN(state->depth, MAX_MARKER_DEPTH); open; open--)
		te_cut(&writer->tracks, time, state->markers.track);
	state->depth = 0;
}

/* Cuts the thread's slices and, if it is a first thread, its process's async slices. */
static void cut_task_slices(struct writer *writer, struct task *task, uint64_t time)
{
	const struct marker_task *state = task_state(writer, task, GROUP_MARKER);

	cut_thread_slices(writer, task, time);
	if (state->process)
		cut_async_slices(writer, time, state->process);
}

static void marker_gap_begin(struct writer *writer, const struct gap *gap)
{
	struct marker_users *users = group_state(writer, GROUP_MARKER);

	if (!gap_affects(gap, MARKER_TIER))
		return;
	map_for_each(&users->by_uid, entry)
		cut_async_slices(writer, gap->time, entry->pointer);
}

static void marker_task_gap_begin(struct writer *writer, struct task *task, const struct gap *gap)
{
	if (gap_affects(gap, MARKER_TIER))
		cut_task_slices(writer, task, gap->time);
}

static void marker_task_destroy(struct writer *writer, struct task *task)
{
	struct marker_task *state = task_state(writer, task, GROUP_MARKER);

	if (state->process)
		free_owner(state->process);
}

static void marker_init(struct writer *writer)
{
	struct marker_users *users = group_state(writer, GROUP_MARKER);

	map_init(&users->by_uid);
}

static void marker_destroy(struct writer *writer)
{
	struct marker_users *users = group_state(writer, GROUP_MARKER);

	map_for_each(&users->by_uid, entry)
		free_owner(entry->pointer);
	map_destroy(&users->by_uid);
}

static const struct event_handler handlers[] = {
	{ RS_MARKER, handle_marker },
	{ 0 },
};

const struct writer_group marker_group = {
	.handlers = handlers,
	.state_size = sizeof(struct marker_users),
	.task_state_size = sizeof(struct marker_task),
	.init = marker_init,
	.destroy = marker_destroy,
	.gap_begin = marker_gap_begin,
	.task_gap_begin = marker_task_gap_begin,
	.task_exec = cut_task_slices,
	.task_exit = cut_thread_slices,
	.task_destroy = marker_task_destroy,
};
