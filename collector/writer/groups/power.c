// SPDX-License-Identifier: MIT
#include "writer/groups.h"

/* Field numbers in proto/trace.proto. */
enum { STEP_ACTION = 1, STEP_VALUE, STEP_START };

#define MAX_STEP_NAME 64
#define FIRST_FREQUENCY_NS (20 * NS_PER_MS) /* by then the starting values have come */

/* Returns the CPU that the event is about, or NULL. */
static struct cpu *write_state(struct writer *writer, struct cpu *cpu, const struct event *event,
			       uint32_t kind)
{
	const struct rs_cpu_power *power = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to;

	if (power->cpu >= writer->info.cpu_limit)
		return NULL;
	to = bundle_begin_message(bundle, event->time, event->tid, kind);
	to = wire_number(to, CPU_FREQUENCY_STATE, power->state);
	bundle_end_message(bundle, wire_number(to, CPU_FREQUENCY_CPU_ID, power->cpu));
	return &writer->cpus[power->cpu];
}

void write_frequency(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct cpu *subject = write_state(writer, cpu, event, FTRACE_EVENT_CPU_FREQUENCY);

	if (subject)
		subject->has_frequency = true;
}

/* Perfetto draws idle states only as a part of the frequency's track. */
void write_idle(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_cpu_power *fields = event->fields;
	struct cpu *subject = write_state(writer, cpu, event, FTRACE_EVENT_CPU_IDLE);
	const uint32_t state = fields->state;
	const bool may_learn_frequency = writer_has(writer, RS_FREQUENCY) &&
					 event->time < writer->info.start_time + FIRST_FREQUENCY_NS;

	if (!subject ||
	    (!subject->idle_state.track && (subject->has_frequency || may_learn_frequency)))
		return;
	if (!subject->idle_state.track)
		subject->idle_state = counter_add(&writer->tracks, SEQUENCE_DERIVED, event->time, 0,
						  UNIT_COUNT, "Idle state Cpu %u", subject->number);
	counter_set(&writer->tracks, &subject->idle_state, event->time,
		    state == RS_IDLE_EXIT ? -1 : (int64_t)state);
}

void write_suspend(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_phase *fields = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_SUSPEND_RESUME);

	to = wire_bytes(to, STEP_ACTION, event->text, MIN(event->text_size, MAX_STEP_NAME));
	to = wire_number(to, STEP_VALUE, (uint64_t)fields->value);
	bundle_end_message(bundle, wire_number(to, STEP_START, fields->is_start));
}
