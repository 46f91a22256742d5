// SPDX-License-Identifier: MIT
/* A slice for each time that masked interrupts, or masked preemption, have held something up. */
#include "writer/group.h"

struct masked_track {
	uint64_t track; /* 0 until it has had a slice */
	uint64_t busy_until; /* the end of its last slice */

	/* The stack of the masking that began at @since, which may not be over yet. */
	uint64_t since;
	uint8_t frame_count;
	rs_u64 frames[RS_MAX_MASKED_FRAMES];
};

struct masked_cpu {
	struct masked_track irqs, preemption;
};

static void keep_stack(struct masked_track *state, const struct event *event)
{
	const struct rs_masked *fields = event->fields;

	if (state->since == fields->since && !event_word_count(event))
		return;
	state->since = fields->since;
	state->frame_count = (uint8_t)MIN(event_word_count(event), RS_MAX_MASKED_FRAMES);
	for (size_t i = 0; i < state->frame_count; i++)
		state->frames[i] = event_word(event, i);
}

/* Returns the interned name of the innermost function that is no mere helper, or 0. */
static uint32_t intern_culprit(struct writer *writer, uint64_t time,
			       const struct masked_track *state)
{
	for (size_t i = 0; i < state->frame_count; i++) {
		struct function *function = functions_caller(&writer->functions, state->frames[i]);

		if (!function->is_locking && !function->is_passing_time)
			return tracks_intern_function(&writer->tracks, time, function);
	}
	return 0;
}

static uint32_t intern_stack(struct writer *writer, uint64_t time, const struct masked_track *state)
{
	struct raw_stack raw = {
		.fields = { .kind = RS_STACK_EVENT, .kernel_count = state->frame_count },
		.words = state->frames,
	};

	if (!state->frame_count)
		return 0;
	if (state->frame_count == RS_MAX_MASKED_FRAMES)
		raw.fields.flags = RS_STACK_IS_CUT;
	return callstack_intern(writer, time, &raw);
}

static void write_slice(struct writer *writer, struct cpu *cpu, const struct event *event,
			struct masked_track *state, enum str_id name)
{
	const uint64_t earliest = MAX(state->busy_until, writer->info.start_time);
	const uint64_t start = MIN(MAX(state->since, earliest), event->time);
	const uint32_t culprit = intern_culprit(writer, event->time, state);
	const uint32_t stack = intern_stack(writer, event->time, state);
	struct tracks *tracks = &writer->tracks;
	struct te_builder builder;

	if (!state->track)
		state->track = tracks_add(tracks, event->time, cpus_track(writer, event->time),
					  "%s off Cpu %u",
					  name == STR_IRQS_OFF ? "Interrupts" : "Preemption",
					  cpu->number);
	state->busy_until = event->time;

	builder = te_open(tracks, SEQUENCE_RECORDED, start, state->track, TE_SLICE_BEGIN, name);
	te_int(&builder, STR_CPU, cpu->number);
	te_string(&builder, STR_THREAD, tasks_get(&writer->tasks, event->tid)->name);
	te_int(&builder, STR_TID, event->tid);
	if (culprit)
		te_interned(&builder, STR_CALLER, culprit);
	if (stack) {
		te_interned(&builder, STR_STACK, stack);
		te_callstack(&builder, stack, (double)(event->time - start));
	}
	te_close(&builder);
	te_end(tracks, event->time, state->track);
}

static void handle_irqs_off(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct masked_cpu *state = cpu_state(cpu, GROUP_MASKED);

	keep_stack(&state->irqs, event);
	write_slice(writer, cpu, event, &state->irqs, STR_IRQS_OFF);
}

static void handle_preempt_off(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct masked_cpu *state = cpu_state(cpu, GROUP_MASKED);
	const struct rs_masked *fields = event->fields;

	keep_stack(&state->preemption, event);
	if (fields->is_over)
		write_slice(writer, cpu, event, &state->preemption, STR_PREEMPT_OFF);
}

static const struct event_handler handlers[] = {
	{ RS_IRQS_OFF, handle_irqs_off },
	{ RS_PREEMPT_OFF, handle_preempt_off },
	{ 0 },
};

const struct writer_group masked_group = {
	.handlers = handlers,
	.cpu_state_size = sizeof(struct masked_cpu),
};
