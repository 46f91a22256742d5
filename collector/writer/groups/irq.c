// SPDX-License-Identifier: MIT
/*
 * Perfetto draws handlers and softirqs, and ignores timer and IPI events. So
 * those are written as handlers too, told apart by having no number.
 */
#include "writer/groups.h"

#define IRQ_HANDLED 1
#define MAX_IRQ_NAME 256

static uint8_t *begin_irq(struct bundle *bundle, const struct event *event, uint32_t kind,
			  uint32_t number)
{
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid, kind);

	return number == NO_IRQ_NUMBER ? to : wire_number(to, IRQ_HANDLER_ENTRY_IRQ, number);
}

static void enter(struct writer *writer, struct cpu *cpu, const struct event *event,
		  uint32_t number, const char *name, size_t size)
{
	struct bundle *bundle = bundle_of(writer, cpu);

	if (cpu->irq_depth == MAX_IRQ_DEPTH)
		return;
	cpu->open_irqs[cpu->irq_depth++] = number;
	/* Perfetto will list the interrupted task, so it has to be named in the end. */
	tasks_get(&writer->tasks, event->tid);
	bundle_end_message(
		bundle, wire_bytes(begin_irq(bundle, event, FTRACE_EVENT_IRQ_HANDLER_ENTRY, number),
				   IRQ_HANDLER_ENTRY_NAME, name, MIN(size, MAX_IRQ_NAME)));
}

/* An exit whose entry came before the start, or in a gap, is left out. */
static void leave(struct writer *writer, struct cpu *cpu, const struct event *event,
		  uint32_t number, uint32_t result)
{
	struct bundle *bundle = bundle_of(writer, cpu);

	if (!cpu->irq_depth || cpu->open_irqs[cpu->irq_depth - 1] != number)
		return;
	cpu->irq_depth--;
	bundle_end_message(
		bundle, wire_number(begin_irq(bundle, event, FTRACE_EVENT_IRQ_HANDLER_EXIT, number),
				    IRQ_HANDLER_EXIT_RET, result));
}

void write_irq_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq *fields = event->fields;

	enter(writer, cpu, event, fields->number, event->text, event->text_size);
}

void write_irq_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq_exit *fields = event->fields;

	leave(writer, cpu, event, fields->number, fields->result);
}

void write_vector_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	static const char timer[] = "local_timer";

	if (event->type == RS_TIMER_ENTRY)
		enter(writer, cpu, event, NO_IRQ_NUMBER, timer, sizeof(timer) - 1);
	else
		enter(writer, cpu, event, NO_IRQ_NUMBER, event->text, event->text_size);
}

void write_vector_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	leave(writer, cpu, event, NO_IRQ_NUMBER, IRQ_HANDLED);
}

static void write_softirq(struct writer *writer, struct cpu *cpu, const struct event *event,
			  bool is_entry)
{
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   is_entry ? FTRACE_EVENT_SOFTIRQ_ENTRY :
						      FTRACE_EVENT_SOFTIRQ_EXIT);

	bundle_end_message(bundle, wire_number(to, SOFTIRQ_ENTRY_VEC, cpu->softirq));
	cpu->in_softirq = is_entry;
}

void write_softirq_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	if (cpu->in_softirq)
		write_softirq(writer, cpu, event, false);
}

void write_softirq_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq *fields = event->fields;

	write_softirq_exit(writer, cpu, event);
	tasks_get(&writer->tasks, event->tid);
	cpu->softirq = fields->number;
	write_softirq(writer, cpu, event, true);
}

void irq_interrupt(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	while (cpu->irq_depth)
		leave(writer, cpu, event, cpu->open_irqs[cpu->irq_depth - 1], IRQ_HANDLED);
	write_softirq_exit(writer, cpu, event);
}
