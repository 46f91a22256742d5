// SPDX-License-Identifier: MIT
/*
 * The application's own tracks. Whose they are is the kernel's word alone: a
 * thread's, its process's or, for a shared marker, its user's.
 */
#include <stdio.h>
#include <stdlib.h>

#include "model/markers.h"
#include "writer/groups.h"

/* A counter, a track of instants, or the lanes of the async slices of one name. */
struct named_track {
	struct counter counter;
	struct lanes lanes;
};

struct async_slice {
	struct named_track *named;
	uint64_t lane;
};

/* A process, or a user. A collision of hashes can only mix up its own markers. */
struct marker_owner {
	uint64_t track;
	struct map named;
	struct map async_slices;
};

static struct marker_owner *new_owner(uint64_t track)
{
	struct marker_owner *owner = xcalloc(1, sizeof(*owner));

	owner->track = track;
	map_init(&owner->named);
	map_init(&owner->async_slices);
	return owner;
}

static void free_owner(struct marker_owner *owner)
{
	if (!owner)
		return;
	map_for_each(&owner->named, entry)
		lanes_destroy(&((struct named_track *)entry->pointer)->lanes);
	map_destroy_and_free(&owner->named);
	map_destroy_and_free(&owner->async_slices);
	free(owner);
}

static struct marker_owner *owner_of(struct writer *writer, const struct event *event,
				     bool is_shared)
{
	const struct rs_marker *fields = event->fields;
	struct task *process = tasks_find(&writer->tasks, fields->tgid);
	const uint32_t uid = fields->uid;
	struct map_entry *user;

	if (!is_shared) {
		if (process && process->tgid && !process->markers)
			process->markers =
				new_owner(tracks_of_process(&writer->tracks, event->time, process));
		return process ? process->markers : NULL;
	}
	user = map_insert(&writer->marker_users, (uint64_t)uid + 1);
	if (!user->pointer)
		user->pointer =
			new_owner(uid ? tracks_add(&writer->tracks, event->time, 0,
						   "Markers of uid %u", uid) :
					tracks_add(&writer->tracks, event->time, 0, "Markers"));
	return user->pointer;
}

/* Returns NULL if the map is at its limit. */
static void *get_bounded(struct map *map, uint64_t key, size_t size)
{
	struct map_entry *entry = map_find(map, key);

	if (!entry->key && map->count < MAX_MARKER_NAMES) {
		entry = map_insert(map, key);
		entry->pointer = xcalloc(1, size);
	}
	return entry->pointer;
}

static struct named_track *named_track(struct marker_owner *owner, enum marker_kind kind,
				       struct text name)
{
	return get_bounded(&owner->named, text_hash(name, kind), sizeof(struct named_track));
}

static struct te_builder begin_named(struct writer *writer, const struct event *event,
				     uint64_t track, enum te_type type, struct text name)
{
	const bool can_pair = !writer->gaps[rs_format(RS_MARKER).tier];
	const uint32_t id = tracks_intern(&writer->tracks, event->time, INTERNED_NAME, name);
	struct te_builder builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, event->time, track,
					     can_pair ? type : TE_INSTANT, id);

	te_category(&builder, STR_MARKER);
	if (type == TE_SLICE_BEGIN && !can_pair)
		te_flag(&builder, STR_CUT);
	return builder;
}

static bool write_counter(struct writer *writer, const struct event *event,
			  struct marker_owner *owner, const struct marker *marker)
{
	struct named_track *named = named_track(owner, MARKER_COUNTER, marker->name);
	struct te_builder builder;

	if (!named)
		return false;
	if (!named->counter.track)
		named->counter = counter_add(&writer->tracks, SEQUENCE_RECORDED, event->time,
					     owner->track, UNIT_NONE, "%.*s",
					     (int)marker->name.size, marker->name.start);
	builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, event->time, named->counter.track,
			   TE_COUNTER, STR_NONE);
	if (marker->is_whole_number)
		te_counter_value(&builder, marker->count);
	else
		te_double_counter_value(&builder, marker->real);
	te_close(&builder);
	return true;
}

static void end_async(struct writer *writer, uint64_t time, struct async_slice *slice, bool is_cut)
{
	if (is_cut)
		te_cut(&writer->tracks, time, slice->lane);
	else
		te_end(&writer->tracks, time, slice->lane);
	lanes_give_back(&slice->named->lanes, slice->lane);
	free(slice);
}

static bool write_async(struct writer *writer, const struct event *event,
			struct marker_owner *owner, const struct marker *marker)
{
	const uint64_t key = text_hash(marker->name, marker->id * UINT64_C(0x9e3779b97f4a7c15));
	struct async_slice *slice = map_find(&owner->async_slices, key)->pointer;
	const bool is_instant = marker->kind == MARKER_INSTANT;
	struct named_track *named;
	struct te_builder builder;
	uint64_t lane;

	if (slice && !is_instant) {
		end_async(writer, event->time, slice, marker->kind == MARKER_ASYNC_BEGIN);
		map_remove(&owner->async_slices, key);
	}
	if (marker->kind == MARKER_ASYNC_END)
		return true;
	named = named_track(owner, MARKER_ASYNC_BEGIN, marker->name);
	if (!named || owner->async_slices.count == MAX_MARKER_NAMES)
		return false;

	lane = lanes_take(&named->lanes, &writer->tracks, event->time, owner->track, marker->name);
	builder = begin_named(writer, event, lane, is_instant ? TE_INSTANT : TE_SLICE_BEGIN,
			      marker->name);
	if (!is_instant)
		te_int(&builder, STR_ID, (int64_t)marker->id);
	te_close(&builder);

	if (is_instant || writer->gaps[rs_format(RS_MARKER).tier]) {
		lanes_give_back(&named->lanes, lane);
		return true;
	}
	slice = get_bounded(&owner->async_slices, key, sizeof(*slice));
	*slice = (struct async_slice){ named, lane };
	return true;
}

/* Not on the thread's own track: there the end of the write() would end the slice too. */
static bool write_on_thread(struct writer *writer, const struct event *event,
			    const struct marker *marker)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct activity *activity = activity_of(writer, event->time, task);
	const bool is_instant = marker->kind == MARKER_INSTANT;
	struct te_builder builder;

	if (!activity)
		return false;
	/* An end with nothing open belongs to a slice from before the capture. */
	if (marker->kind == MARKER_END) {
		if (activity->marker_depth && activity->marker_depth-- <= MAX_MARKER_DEPTH)
			te_end(&writer->tracks, event->time, activity->marker_track);
		return true;
	}
	if (!is_instant && !writer->gaps[rs_format(RS_MARKER).tier] &&
	    ++activity->marker_depth > MAX_MARKER_DEPTH)
		return false;

	if (!activity->marker_track)
		activity->marker_track = tracks_add(&writer->tracks, event->time,
						    activity->stack.track, "%s markers",
						    task->name);
	builder = begin_named(writer, event, activity->marker_track,
			      is_instant ? TE_INSTANT : TE_SLICE_BEGIN, marker->name);
	if (marker->kind == MARKER_FLOW || marker->kind == MARKER_FLOW_LAST) {
		te_int(&builder, STR_FLOW, (int64_t)marker->id);
		te_flow(&builder, marker->id, marker->kind == MARKER_FLOW_LAST);
	}
	te_close(&builder);
	return true;
}

/* Returns false if it is past a limit. */
static bool write_parsed(struct writer *writer, const struct event *event,
			 const struct marker *marker)
{
	const bool is_counter = marker->kind == MARKER_COUNTER;
	struct marker_owner *owner;

	if (!marker->is_shared && !is_counter && marker->kind != MARKER_ASYNC_BEGIN &&
	    marker->kind != MARKER_ASYNC_END)
		return write_on_thread(writer, event, marker);
	owner = owner_of(writer, event, marker->is_shared);
	return owner && (is_counter ? write_counter : write_async)(writer, event, owner, marker);
}

void write_marker(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_marker *fields = event->fields;
	const struct text text = { event->text, MIN(event->text_size, RS_MAX_MARKER) };
	char cut_name[RS_MAX_MARKER + sizeof(RS_CUT_MARK)];
	struct marker marker;

	if (!marker_parse(&marker, text, fields->is_cut)) {
		writer->totals.malformed_markers++;
		return;
	}
	if (fields->is_cut) {
		snprintf(cut_name, sizeof(cut_name), "%.*s" RS_CUT_MARK, (int)marker.name.size,
			 marker.name.start);
		marker.name = text_of(cut_name);
	}
	writer->totals.excess_markers += !write_parsed(writer, event, &marker);
}

static void interrupt_owner(struct writer *writer, uint64_t time, struct marker_owner *owner)
{
	if (!owner || !owner->async_slices.count)
		return;
	map_for_each(&owner->async_slices, entry)
		end_async(writer, time, entry->pointer, true);
	map_destroy(&owner->async_slices);
	map_init(&owner->async_slices);
}

void marker_interrupt_thread(struct writer *writer, uint64_t time, struct task *task)
{
	struct activity *activity = task->activity;

	if (!activity)
		return;
	for (uint32_t open = MIN(activity->marker_depth, MAX_MARKER_DEPTH); open; open--)
		te_cut(&writer->tracks, time, activity->marker_track);
	activity->marker_depth = 0;
}

void marker_interrupt_task(struct writer *writer, uint64_t time, struct task *task)
{
	marker_interrupt_thread(writer, time, task);
	interrupt_owner(writer, time, task->markers);
}

void marker_interrupt_users(struct writer *writer, uint64_t time)
{
	map_for_each(&writer->marker_users, entry)
		interrupt_owner(writer, time, entry->pointer);
}

void marker_forget_process(struct task *task)
{
	free_owner(task->markers);
	task->markers = NULL;
}

void marker_destroy(struct writer *writer)
{
	map_for_each(&writer->tasks.by_tid, entry)
		marker_forget_process(entry->pointer);
	map_for_each(&writer->marker_users, entry)
		free_owner(entry->pointer);
	map_destroy(&writer->marker_users);
}
