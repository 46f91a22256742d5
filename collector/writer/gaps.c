// SPDX-License-Identifier: MIT
#include "writer/gaps.h"

#include "writer/gap_tracks.h"
#include "writer/hooks.h"

/* Returns a bit for each tier below @limit. */
static uint32_t tiers_below(unsigned int limit)
{
	return (1u << limit) - 1;
}

static enum gap_cause cause_of(const struct rs_cpu_state *state)
{
	if (state->status == RS_CPU_RECORDING)
		return GAP_LOSS;
	if (state->status == RS_CPU_STOPPED)
		return GAP_STOP;
	return GAP_OFFLINE;
}

/* Returns the lowest tier that a CPU in this state records, or RS_TIERS if it records none. */
static uint8_t lowest_recorded(const struct rs_cpu_state *state)
{
	if (state->status != RS_CPU_RECORDING)
		return RS_TIERS;
	return state->dropped_below;
}

/*
 * Returns the tiers whose events may happen unseen on a CPU in this state. Being offline hides
 * nothing, since nothing happens there.
 */
static uint32_t hidden_tiers(const struct rs_cpu_state *state)
{
	if (state->status == RS_CPU_STOPPED)
		return tiers_below(RS_TIERS);
	return tiers_below(state->dropped_below);
}

/* Cuts whatever a task has open that events of @tier, or of a lower one, would have ended. */
static void cut_task(struct writer *writer, struct task *task, struct gap gap, enum rs_tier tier)
{
	struct slice_stack *slices = slice_stack_peek(task);

	if (slices)
		slice_stack_cut_tier(writer, slices, gap.time, tier);
	callstacks_drop_task(task);
	gap.tiers = tiers_below(tier + 1);
	call_hooks(task_gap_begin, writer, task, &gap);
}

void gaps_end_task(struct writer *writer, uint64_t time, struct task *task)
{
	cut_task(writer, task, (struct gap){ .time = time, .cause = GAP_TASK_END },
		 RS_TIER_IDENTITY);
}

/* Any thread may have run on the CPU that hides @tier, so all of them are cut. */
static void cut_everywhere(struct writer *writer, const struct gap *gap, enum rs_tier tier)
{
	map_for_each(&writer->tasks.by_tid, entry)
		cut_task(writer, entry->pointer, *gap, tier);
	for (uint32_t number = 0; number < writer->info.cpu_limit; number++) {
		struct cpu *cpu = writer->cpus[number];

		if (cpu->slices)
			slice_stack_cut_tier(writer, cpu->slices, gap->time, tier);
		callstacks_drop_cpu(cpu);
	}
}

/* Returns the gap at an RS_CPU_STATE, for the caller to fill in the tiers. */
static struct gap gap_at(const struct event *event, const struct rs_cpu_state *causing)
{
	const struct rs_cpu_state *state = event->fields;

	return (struct gap){ .time = event->time,
			     .cause = cause_of(causing),
			     .tid = event->tid,
			     .prio = state->prio };
}

/* Tells the groups which tiers this one CPU has stopped or started recording. */
static void update_cpu_gap(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const uint32_t before = tiers_below(cpu->unrecorded_below);
	const uint32_t after = tiers_below(lowest_recorded(state));
	struct gap gap;

	if (after & ~before) {
		gap = gap_at(event, state);
		gap.tiers = after & ~before;
		call_hooks(cpu_gap_begin, writer, cpu, &gap);
	} else if (before & ~after) {
		gap = gap_at(event, &cpu->state);
		gap.tiers = before & ~after;
		call_hooks(cpu_gap_end, writer, cpu, &gap);
	}
}

/* Tells the groups of each tier that this CPU is the first to hide, and counts the CPUs that do. */
static void update_system_gap(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	const uint32_t before = hidden_tiers(&cpu->state);
	const uint32_t after = hidden_tiers(state);
	struct gap gap = gap_at(event, state);

	for (enum rs_tier tier = 0; tier < RS_TIERS; tier++)
		if (writer_can_pair(writer, tier))
			gap.tiers |= after & 1u << tier;
	if (gap.tiers)
		call_hooks(gap_begin, writer, &gap);

	for (enum rs_tier tier = 0; tier < RS_TIERS; tier++) {
		/* No event of the identity tier opens anything in a task. */
		if (gap_affects(&gap, tier) && tier != RS_TIER_IDENTITY)
			cut_everywhere(writer, &gap, tier);
		if (before & 1u << tier)
			writer->cpus_in_gap[tier]--;
		if (after & 1u << tier)
			writer->cpus_in_gap[tier]++;
	}
}

static void handle_cpu_state(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;

	/* What was lost before this file began is not this file's loss. */
	if (writer->info.is_continuation && cpu->state.status == RS_CPU_UNSEEN)
		cpu->state.lost = state->lost;
	update_cpu_gap(writer, cpu, event);
	/* After losing births and deaths the source dumps the tasks again. See identity_flush(). */
	if (cpu->state.dropped_below > RS_TIER_IDENTITY && state->dropped_below <= RS_TIER_IDENTITY)
		writer->tasks.dump_count++;
	if (state->status == RS_CPU_STOPPED && writer->is_suspended) {
		te_cut(&writer->tracks, event->time, writer->suspend_track);
		writer->is_suspended = false;
	}
	update_system_gap(writer, cpu, event);

	show_loss(writer, cpu, event);
	show_offline(writer, cpu, event);
	cpu->state = *state;
	cpu->unrecorded_below = lowest_recorded(state);
}

static void handle_sleep(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_phase *phase = event->fields;
	const bool is_start = phase->is_start;

	if (is_start == writer->is_suspended)
		return;
	writer->is_suspended = is_start;
	show_suspend(writer, event->time, is_start);

	/* If the kernel adds a suspend's length late, the clock jumps while every CPU is at work. */
	for (uint32_t number = 0; number < writer->info.cpu_limit; number++) {
		struct cpu *other = writer->cpus[number];
		struct gap gap = {
			.time = event->time,
			.cause = GAP_SUSPEND,
			.tiers = tiers_below(RS_TIERS),
			.prio = DEFAULT_PRIO,
		};

		/* A CPU that is not recording switches is in a gap already. */
		if (other->unrecorded_below > RS_TIER_SCHED)
			continue;
		if (other == cpu)
			gap.tid = event->tid;
		else if (!is_start)
			gap.tid = GAP_TID_UNKNOWN;
		if (is_start)
			call_hooks(cpu_gap_begin, writer, other, &gap);
		else
			call_hooks(cpu_gap_end, writer, other, &gap);
	}
}

const struct event_handler gap_handlers[] = {
	{ RS_CPU_STATE, handle_cpu_state },
	{ RS_SLEEP, handle_sleep },
	{ 0 },
};
