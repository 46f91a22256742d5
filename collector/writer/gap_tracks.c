// SPDX-License-Identifier: MIT
#include "writer/gap_tracks.h"

#include <stdio.h>

#include "writer/bundles.h"
#include "writer/common_tracks.h"

#define MAX_GROUP_LIST 256

static bool drops_tier(const struct rs_cpu_state *state, enum rs_tier tier)
{
	return tier < state->dropped_below && state->status != RS_CPU_STOPPED;
}

/* Appends @name to a list with commas, in MAX_GROUP_LIST bytes. */
static void append_name(char *list, const char *name)
{
	const size_t size = strlen(list);

	snprintf(list + size, MAX_GROUP_LIST - size, "%s%s", size ? "," : "", name);
}

/* Lists the groups that were asked for and that a CPU in @state drops. The list may be empty. */
static void list_dropped_groups(const struct trace_info *info, const struct rs_cpu_state *state,
				char list[MAX_GROUP_LIST])
{
	/* The collector makes these events, so no ring can lose them. */
	struct rs_event_set unlisted =
		rs_events_andnot(info->events, rs_events_of(RS_LOG, RS_TEMPERATURE, RS_COOLING));

	list[0] = '\0';
	/* These are of the lowest tier, but are in no group. */
	if (drops_tier(state, RS_TIER_BULK) && info->stack_kinds)
		append_name(list, "stacks");
	else if (drops_tier(state, RS_TIER_BULK) && info->probes[0].name)
		append_name(list, "probes");
	if (drops_tier(state, RS_TIER_BULK) && info->tracepoints)
		append_name(list, "tracepoints");
	if (drops_tier(state, RS_TIER_BULK) && info->pmu_count)
		append_name(list, "pmu");

	for_each_event_type(type) {
		const char *group = event_table[type].group;

		if (!rs_events_has(&unlisted, type) || !drops_tier(state, rs_format(type).tier))
			continue;
		unlisted = rs_events_andnot(unlisted, events_in_group(group));
		/* What the user misses of the group "always" is the names of tasks. */
		if (!strcmp(group, GROUP_ALWAYS))
			group = "names";
		append_name(list, group);
	}
}

/* Opens a TrackEvent on the CPU's track of losses. */
static struct te_builder open_loss_event(struct writer *writer, struct cpu *cpu, uint64_t time,
					 enum te_type type)
{
	struct tracks *tracks = &writer->tracks;
	enum str_id name = STR_NONE;

	/* Without a parent of its own, the UI would fold the track away among the counters. */
	if (!writer->loss_parent)
		writer->loss_parent = tracks_add(tracks, time, 0, "Lost events");
	if (!cpu->loss_track)
		cpu->loss_track = tracks_add(tracks, time, writer->loss_parent,
					     "Lost events Cpu %u", cpu->number);
	if (type != TE_SLICE_END) {
		bundle_of(writer, cpu)->follows_loss = true;
		name = STR_EVENTS_LOST;
	}
	return te_open(tracks, SEQUENCE_RECORDED, time, cpu->loss_track, type, name);
}

static void write_lost_count(struct writer *writer, struct cpu *cpu, uint64_t time,
			     enum te_type type, uint64_t lost)
{
	struct te_builder builder = open_loss_event(writer, cpu, time, type);

	te_int(&builder, STR_LOST, (int64_t)lost);
	te_close(&builder);
}

void show_loss(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const uint64_t lost = state->lost - cpu->state.lost;
	char groups[MAX_GROUP_LIST];

	list_dropped_groups(&writer->info, &cpu->state, groups);
	if (groups[0]) {
		write_lost_count(writer, cpu, event->time, TE_SLICE_END, lost);
	} else if (lost) {
		/* A record that found its ring busy is lost outside any gap. */
		write_lost_count(writer, cpu, event->time, TE_INSTANT, lost);
	}

	list_dropped_groups(&writer->info, state, groups);
	if (groups[0]) {
		struct te_builder builder = open_loss_event(writer, cpu, event->time,
							    TE_SLICE_BEGIN);

		te_string(&builder, STR_GROUPS, groups);
		te_close(&builder);
	}
}

static void begin_or_end_slice(struct writer *writer, uint64_t time, uint64_t track, bool is_begin,
			       enum str_id name)
{
	struct te_builder builder;

	if (!is_begin) {
		te_end(&writer->tracks, time, track);
		return;
	}
	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, time, track, TE_SLICE_BEGIN, name);
	te_close(&builder);
}

void show_offline(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const bool was_offline = cpu->state.status == RS_CPU_OFFLINE;
	const bool is_offline = state->status == RS_CPU_OFFLINE;

	if (is_offline == was_offline)
		return;
	if (!cpu->offline_track)
		cpu->offline_track = tracks_add(&writer->tracks, event->time,
						cpus_track(writer, event->time), "Hotplug Cpu %u",
						cpu->number);
	begin_or_end_slice(writer, event->time, cpu->offline_track, is_offline, STR_OFFLINE);
}

void show_suspend(struct writer *writer, uint64_t time, bool is_start)
{
	if (!writer->suspend_track) {
		const uint64_t parent = tracks_add(&writer->tracks, time, 0, "Suspend");

		writer->suspend_track = tracks_add(&writer->tracks, time, parent,
						   "System suspended");
	}
	begin_or_end_slice(writer, time, writer->suspend_track, is_start, STR_SUSPENDED);
}
