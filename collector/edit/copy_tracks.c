// SPDX-License-Identifier: MIT
/* Copies track events, and the tracks that they are on. */
#include <stdlib.h>

#include "edit/copier.h"

struct copied_track *copied_track(struct track *track)
{
	if (!track->data)
		track->data = xcalloc(1, sizeof(struct copied_track));
	return track->data;
}

/* Describes @track in the copy, below @parent. Returns its uuid. */
static uint64_t add_track(struct copier *copier, const struct source *source,
			  const struct track *track, uint64_t parent)
{
	const char *machine = "", *separator = "";
	struct counter counter;

	if (source->machine_name && *source->machine_name && !track->pid) {
		machine = source->machine_name;
		separator = ": ";
	}
	if (!track->is_counter)
		return tracks_add(&copier->tracks, copier->time, parent, "%s%s%s", machine,
				  separator, track->name);
	counter = counter_add(&copier->tracks, SEQUENCE_RECORDED, copier->time, parent, track->unit,
			      "%s%s%s", machine, separator, track->name);
	return counter.track;
}

/* As add_track(), but reuses a track of the same name that this machine has already. */
static uint64_t share_track(struct copier *copier, const struct source *source,
			    const struct track *track, uint64_t parent)
{
	uint64_t seed = (parent << 32 | source->pid_base) << 1;
	uint64_t *uuid;

	if (track->is_counter)
		seed |= 1;
	uuid = map_get(&copier->shared_tracks, text_hash(text_of(track->name), seed),
		       sizeof(*uuid));
	if (!*uuid)
		*uuid = add_track(copier, source, track, parent);
	return *uuid;
}

/* Returns the uuid for a thread's or a process's own track. */
static uint64_t task_track(struct copier *copier, const struct source *source,
			   const struct track *track)
{
	struct task *task = copier_task(copier, source, track->is_thread ? track->tid : track->pid);

	if (!task->tgid && task->tid)
		task->tgid = tgid_in_copy(source, track->pid);
	if (track->is_thread)
		return tracks_of_thread(&copier->tracks, copier->time, task);
	return tracks_of_process(&copier->tracks, copier->time, task);
}

/*
 * Returns the uuid of @track in the copy, describing it on first use. The traces of one machine
 * share their parent tracks and counters. Tracks with slices stay apart, since those may overlap.
 */
static uint64_t uuid_of(struct copier *copier, const struct source *source, struct track *track,
			bool is_parent)
{
	struct copied_track *copied = copied_track(track);
	uint64_t parent = 0;

	if (copied->uuid)
		return copied->uuid;
	if (track->parent)
		parent = uuid_of(copier, source, track->parent, true);
	if (track->is_thread || track->is_process)
		copied->uuid = task_track(copier, source, track);
	else if (is_parent || track->is_counter)
		copied->uuid = share_track(copier, source, track, parent);
	else
		copied->uuid = add_track(copier, source, track, parent);
	return copied->uuid;
}

/* Returns the open slices of the thread that runs on @cpu; or of @track, if none is known. */
static struct named_slices *slices_on_cpu(struct copier *copier, const struct source *source,
					  struct track *track, uint32_t cpu)
{
	struct task *task = tasks_get(&copier->tasks, copier->cpus[cpu].running);
	struct tracks *tracks = &copier->tracks;
	struct named_slices *slices;

	if (!task->tgid) {
		/* This key is above every tid. */
		slices = map_get(&copier->moved, (uint64_t)(cpu + 1) << 32, sizeof(*slices));
		if (!slices->track)
			slices->track = uuid_of(copier, source, track, false);
		return slices;
	}
	slices = map_get(&copier->moved, task->tid, sizeof(*slices));
	if (!slices->track)
		slices->track = tracks_add(tracks, copier->time,
					   tracks_of_thread(tracks, copier->time, task),
					   "%s events", task->name);
	return slices;
}

/*
 * LTTng's user events may know only their CPU, so the importer puts them on a track for that CPU.
 * If another source tells which thread ran there, this moves @te to that thread and returns true.
 */
static bool move_to_thread(struct copier *copier, const struct source *source, struct track *track,
			   struct track_event *te)
{
	unsigned long cpu;

	if (!source->has_sched_peer || !text_starts_with(text_of(track->name), CPU_EVENTS_TRACK))
		return false;
	cpu = strtoul(track->name + strlen(CPU_EVENTS_TRACK), NULL, 10) + source->cpu_base;
	if (cpu >= copier->cpu_limit)
		return false;

	/* The importer paired several threads' events on one track. Undo what that made up. */
	if (te->type == TE_SLICE_END && !te->name.text.size)
		return true;
	if (track_event_has(te, STR_UNPAIRED_END)) {
		te->type = TE_SLICE_END;
		te->annotation_count--; /* That flag is the last annotation. */
	}
	named_slices_add(slices_on_cpu(copier, source, track, (uint32_t)cpu), &copier->tracks,
			 copier->time, te);
	return true;
}

static bool is_pid(const struct annotation *annotation)
{
	const enum str_id name = annotation->name.id;

	return name == STR_TID || name == STR_PID || name == STR_WAKER_TID ||
	       name == STR_CURRENT_TID || name == STR_DONOR_TID;
}

static void translate_pids_and_cpus(const struct source *source, struct track_event *te)
{
	/* The arguments of these are named by others, and may mean anything. */
	if (te->category == STR_MARKER || te->category == STR_TRACEPOINT || te->category == STR_LOG)
		return;
	for (size_t i = 0; i < te->annotation_count; i++) {
		struct annotation *annotation = &te->annotations[i];

		if (annotation->kind != VALUE_INT)
			continue;
		if (is_pid(annotation))
			annotation->number = pid_in_copy(source, (uint64_t)annotation->number);
		else if (annotation->name.id == STR_CPU && te->category != STR_USER &&
			 te->category != STR_KERNEL)
			annotation->number = (uint32_t)annotation->number + source->cpu_base;
	}
}

void copier_take_track_event(struct copier *copier, struct source *source, uint64_t time,
			     struct track *track, bool is_derived, struct track_event *te)
{
	const enum sequence sequence = is_derived ? SEQUENCE_DERIVED : SEQUENCE_RECORDED;

	copier->time = time + (uint64_t)source->shift;
	translate_pids_and_cpus(source, te);
	/* Perfetto learns of a loss only from a bundle's flag. */
	if (te->name.id == STR_EVENTS_LOST && !te->category)
		copier_cpu(copier, source, 0)->bundle->follows_loss = true;
	if (!move_to_thread(copier, source, track, te))
		write_track_event(&copier->tracks, sequence, copier->time,
				  uuid_of(copier, source, track, false), te);
}
