// SPDX-License-Identifier: MIT
/*
 * Where a CPU's record begins and ends: the start, a loss, hotplug, suspend, the stop.
 * Perfetto repairs nothing at a gap, so each group closes what it has open.
 */
#include <stdio.h>

#include "writer/groups.h"

static const struct {
	enum rs_tier tier;
	event_writer *interrupt;
} across_cpus[] = {
	{ RS_TIER_DEVICE, block_interrupt },
	{ RS_TIER_BULK, alloc_interrupt },
};

/* The chosen events that this state drops. */
static struct rs_event_set dropped_events(const struct writer *writer,
					  const struct rs_cpu_state *state)
{
	struct rs_event_set events = { 0 };

	for_each_event_type(type)
		if (rs_format(type).tier < state->dropped_below && state->status != RS_CPU_STOPPED)
			rs_events_add(&events, type);
	return rs_events_and(events, writer->info.events);
}

/* Stacks and calls are of the lowest tier, but are no events that can be chosen. */
static bool drops_stacks(const struct writer *writer, const struct rs_cpu_state *state)
{
	return state->dropped_below && state->status != RS_CPU_STOPPED &&
	       (writer->info.stack_kinds || writer->info.probes[0].name);
}

static void list_groups(struct rs_event_set events, char *list, size_t room)
{
	size_t size = strlen(list);

	for_each_event_type(type) {
		const char *group = event_table[type].group;

		if (!rs_events_has(&events, type))
			continue;
		events = rs_events_andnot(events, events_in_group(group));
		size += (size_t)snprintf(list + size, room - size, "%s%s", size ? "," : "",
					 strcmp(group, GROUP_ALWAYS) ? group : "names");
	}
}

static struct te_builder begin_gap_mark(struct writer *writer, struct cpu *cpu, uint64_t time,
					enum te_type type)
{
	/* A group of its own, or the UI would fold it away among the counters. */
	if (!writer->gap_group)
		writer->gap_group = tracks_add(&writer->tracks, time, 0, "Lost events");
	if (!cpu->gap_track)
		cpu->gap_track = tracks_add(&writer->tracks, time, writer->gap_group,
					    "Lost events Cpu %u", cpu->number);
	if (type != TE_SLICE_END)
		bundle_of(writer, cpu)->follows_loss = true;
	return te_begin(&writer->tracks, SEQUENCE_RECORDED, time, cpu->gap_track, type,
			type == TE_SLICE_END ? STR_NONE : STR_EVENTS_LOST);
}

static void show_loss(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	const bool was_dropping = !rs_events_empty(dropped_events(writer, &cpu->state)) ||
				  drops_stacks(writer, &cpu->state);
	const struct rs_event_set dropped = dropped_events(writer, fields);
	const uint64_t lost = fields->lost - cpu->state.lost;
	struct te_builder builder;

	/* A record that found its ring busy is lost outside any gap. */
	if (was_dropping || lost) {
		builder = begin_gap_mark(writer, cpu, event->time,
					 was_dropping ? TE_SLICE_END : TE_INSTANT);
		te_int(&builder, STR_LOST, (int64_t)lost);
		te_close(&builder);
	}
	if (!rs_events_empty(dropped) || drops_stacks(writer, fields)) {
		char groups[256] = "";

		if (drops_stacks(writer, fields))
			copy_text(groups, sizeof(groups),
				  writer->info.stack_kinds ? "stacks" : "probes", SIZE_MAX);
		list_groups(dropped, groups, sizeof(groups));
		builder = begin_gap_mark(writer, cpu, event->time, TE_SLICE_BEGIN);
		te_string(&builder, STR_GROUPS, groups);
		te_close(&builder);
	}
}

static void show_offline(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	const bool is_offline = fields->status == RS_CPU_OFFLINE;
	struct te_builder builder;

	if (is_offline == (cpu->state.status == RS_CPU_OFFLINE))
		return;
	if (!cpu->offline_track)
		cpu->offline_track = tracks_add(&writer->tracks, event->time, 0, "Hotplug Cpu %u",
						cpu->number);
	builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, event->time, cpu->offline_track,
			   is_offline ? TE_SLICE_BEGIN : TE_SLICE_END,
			   is_offline ? STR_OFFLINE : STR_NONE);
	te_close(&builder);
}

/* Nothing happens on an offline CPU, so only here can other CPUs' pairs go wrong. */
static bool hides(const struct rs_cpu_state *state, enum rs_tier tier)
{
	return state->status == RS_CPU_STOPPED || tier < state->dropped_below;
}

static void count_gaps(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;

	for (size_t i = 0; i < ARRAY_SIZE(across_cpus); i++)
		if (!writer->gaps[across_cpus[i].tier] && hides(fields, across_cpus[i].tier))
			across_cpus[i].interrupt(writer, cpu, event);
	for (enum rs_tier tier = 0; tier < RS_TIERS; tier++) {
		if (tier <= RS_TIER_SCHED && !writer->gaps[tier] && hides(fields, tier))
			threads_interrupt(writer, event->time, tier);
		writer->gaps[tier] += hides(fields, tier) - hides(&cpu->state, tier);
	}
}

void write_cpu_state(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const uint8_t unrecorded_below = state->status == RS_CPU_RECORDING ? state->dropped_below :
									     RS_TIERS;

	if (writer->info.is_continuation && cpu->state.status == RS_CPU_UNSEEN)
		cpu->state.lost = state->lost;
	if (cpu->unrecorded_below <= RS_TIER_DEVICE && unrecorded_below > RS_TIER_DEVICE)
		irq_interrupt(writer, cpu, event);
	if (cpu->unrecorded_below <= RS_TIER_SCHED && unrecorded_below > RS_TIER_SCHED)
		sched_interrupt(writer, cpu, event->time, state->status);
	if (cpu->unrecorded_below > RS_TIER_SCHED && unrecorded_below <= RS_TIER_SCHED)
		sched_resume(writer, cpu, event, state->prio);
	/* The source now lists the tasks again. Whoever it leaves out has died. */
	if (cpu->state.dropped_below > RS_TIER_IDENTITY && state->dropped_below <= RS_TIER_IDENTITY)
		writer->tasks.census++;

	if (state->status == RS_CPU_STOPPED && writer->is_asleep) {
		te_cut(&writer->tracks, event->time, writer->sleep_track);
		writer->is_asleep = false;
	}

	count_gaps(writer, cpu, event);
	show_loss(writer, cpu, event);
	show_offline(writer, cpu, event);
	cpu->state = *state;
	cpu->unrecorded_below = unrecorded_below;
}

/* The other CPUs are offline or idle, so only this one's thread would seem to run on. */
void write_sleep(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_phase *fields = event->fields;
	const bool is_start = fields->is_start;
	struct te_builder builder;

	if (is_start == writer->is_asleep)
		return;
	writer->is_asleep = is_start;
	if (!writer->sleep_track)
		writer->sleep_track = tracks_add(
			&writer->tracks, event->time,
			tracks_add(&writer->tracks, event->time, 0, "Suspend"), "System suspended");
	builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, event->time, writer->sleep_track,
			   is_start ? TE_SLICE_BEGIN : TE_SLICE_END,
			   is_start ? STR_SUSPENDED : STR_NONE);
	te_close(&builder);

	if (cpu->unrecorded_below > RS_TIER_SCHED)
		return;
	if (is_start) {
		irq_interrupt(writer, cpu, event);
		sched_interrupt(writer, cpu, event->time, RS_CPU_RECORDING);
	} else {
		sched_resume(writer, cpu, event, DEFAULT_PRIO);
	}
}
