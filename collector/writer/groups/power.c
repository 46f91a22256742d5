// SPDX-License-Identifier: MIT
/* CPU frequencies, idle states and the steps of a suspend, as ftrace events. */
#include "writer/group.h"

#define MAX_STEP_NAME 64
/* By this long after the start, the module has reported every CPU's first frequency. */
#define FIRST_FREQUENCY_NS (20 * NS_PER_MS)

struct power_cpu {
	bool has_frequency;
	struct counter idle_state; /* only for a CPU that has no frequency */
};

_Static_assert(CPU_IDLE_STATE == CPU_FREQUENCY_STATE && CPU_IDLE_CPU_ID == CPU_FREQUENCY_CPU_ID,
	       "write_power_state() writes both messages");

/* Returns the CPU that the event is about, which need not be @cpu; or NULL if there is none. */
static struct cpu *write_power_state(struct writer *writer, struct cpu *cpu,
				     const struct event *event, uint32_t kind)
{
	const struct rs_cpu_power *power = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to;

	if (power->cpu >= writer->info.cpu_limit)
		return NULL;
	to = bundle_begin_message(bundle, event->time, event->tid, kind);
	to = wire_number(to, CPU_FREQUENCY_STATE, power->state);
	to = wire_number(to, CPU_FREQUENCY_CPU_ID, power->cpu);
	bundle_end_message(bundle, to);
	return writer->cpus[power->cpu];
}

static void handle_frequency(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct cpu *subject = write_power_state(writer, cpu, event, FTRACE_EVENT_CPU_FREQUENCY);
	struct power_cpu *state;

	if (!subject)
		return;
	state = cpu_state(subject, GROUP_POWER);
	state->has_frequency = true;
}

static bool first_frequency_may_come(const struct writer *writer, uint64_t time)
{
	return writer_has(writer, RS_FREQUENCY) &&
	       time < writer->info.start_time + FIRST_FREQUENCY_NS;
}

/* Perfetto draws idle states only on a frequency's track, so a CPU without one gets a counter. */
static void handle_idle(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_power *power = event->fields;
	struct cpu *subject = write_power_state(writer, cpu, event, FTRACE_EVENT_CPU_IDLE);
	int64_t value = power->state;
	struct power_cpu *state;

	if (!subject)
		return;
	state = cpu_state(subject, GROUP_POWER);
	if (!state->idle_state.track) {
		if (state->has_frequency || first_frequency_may_come(writer, event->time))
			return;
		state->idle_state = counter_add(&writer->tracks, SEQUENCE_DERIVED, event->time,
						cpus_track(writer, event->time), UNIT_COUNT,
						"Idle state Cpu %u", subject->number);
	}
	if (power->state == RS_IDLE_EXIT)
		value = -1;
	counter_set(&writer->tracks, &state->idle_state, event->time, value);
}

static void handle_suspend(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_phase *step = event->fields;
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SUSPEND_RESUME);

	to = wire_bytes(to, SUSPEND_RESUME_ACTION, event->text,
			MIN(event->text_size, MAX_STEP_NAME));
	to = wire_number(to, SUSPEND_RESUME_VAL, (uint64_t)step->value);
	to = wire_number(to, SUSPEND_RESUME_START, step->is_start);
	ftrace_end(cpu, to);
}

static const struct event_handler handlers[] = {
	{ RS_FREQUENCY, handle_frequency },
	{ RS_IDLE, handle_idle },
	{ RS_SUSPEND, handle_suspend },
	{ 0 },
};

const struct writer_group power_group = {
	.handlers = handlers,
	.cpu_state_size = sizeof(struct power_cpu),
};
