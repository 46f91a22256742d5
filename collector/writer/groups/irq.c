// SPDX-License-Identifier: MIT
/*
 * Interrupt handlers and softirqs. Perfetto draws those, but ignores its own timer and IPI events.
 * So we write these as handlers too, which are told apart by having no number.
 */
#include "writer/group.h"

#define IRQ_HANDLED 1 /* the kernel's irqreturn_t */
#define MAX_IRQ_DEPTH 8
#define MAX_IRQ_NAME 256
#define NO_IRQ_NUMBER UINT32_MAX

struct irq_cpu {
	uint32_t open_irqs[MAX_IRQ_DEPTH]; /* their numbers, the outermost first */
	uint32_t depth;
	uint32_t softirq; /* the vector, while in_softirq */
	bool in_softirq;
};

struct irq_task {
	uint32_t softirq; /* 1 + the vector of the softirq in which it has left its CPU, or 0 */
};

static void enter_handler(struct writer *writer, struct cpu *cpu, const struct event *event,
			  uint32_t number, struct text name)
{
	struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to;

	if (state->depth == MAX_IRQ_DEPTH)
		return;
	state->open_irqs[state->depth++] = number;
	writer_mention_task(writer, event->tid);

	to = bundle_begin_message(bundle, event->time, event->tid, FTRACE_EVENT_IRQ_HANDLER_ENTRY);
	if (number != NO_IRQ_NUMBER)
		to = wire_number(to, IRQ_HANDLER_ENTRY_IRQ, number);
	to = wire_bytes(to, IRQ_HANDLER_ENTRY_NAME, name.start, MIN(name.size, MAX_IRQ_NAME));
	bundle_end_message(bundle, to);
}

/* An exit whose entry came before the start, or in a gap, is left out. */
static void leave_handler(struct writer *writer, struct cpu *cpu, const struct event *event,
			  uint32_t number, uint32_t result)
{
	struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to;

	if (!state->depth || state->open_irqs[state->depth - 1] != number)
		return;
	state->depth--;

	to = bundle_begin_message(bundle, event->time, event->tid, FTRACE_EVENT_IRQ_HANDLER_EXIT);
	if (number != NO_IRQ_NUMBER)
		to = wire_number(to, IRQ_HANDLER_EXIT_IRQ, number);
	to = wire_number(to, IRQ_HANDLER_EXIT_RET, result);
	bundle_end_message(bundle, to);
}

static void handle_irq_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq *irq = event->fields;

	enter_handler(writer, cpu, event, irq->number,
		      (struct text){ event->text, event->text_size });
}

static void handle_irq_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq_exit *irq = event->fields;

	leave_handler(writer, cpu, event, irq->number, irq->result);
}

static void handle_timer_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	enter_handler(writer, cpu, event, NO_IRQ_NUMBER, text_of("local_timer"));
}

static void handle_ipi_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	enter_handler(writer, cpu, event, NO_IRQ_NUMBER,
		      (struct text){ event->text, event->text_size });
}

static void handle_timer_or_ipi_exit(struct writer *writer, struct cpu *cpu,
				     const struct event *event)
{
	leave_handler(writer, cpu, event, NO_IRQ_NUMBER, IRQ_HANDLED);
}

static void handle_softirq_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	uint8_t *to;

	if (!state->in_softirq)
		return;
	state->in_softirq = false;
	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SOFTIRQ_EXIT);
	to = wire_number(to, SOFTIRQ_EXIT_VEC, state->softirq);
	ftrace_end(cpu, to);
}

static void handle_softirq_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	const struct rs_irq *softirq = event->fields;
	uint8_t *to;

	/* Softirqs do not nest, so one that is still open has ended unseen. */
	handle_softirq_exit(writer, cpu, event);
	state->in_softirq = true;
	state->softirq = softirq->number;
	writer_mention_task(writer, event->tid);

	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SOFTIRQ_ENTRY);
	to = wire_number(to, SOFTIRQ_ENTRY_VEC, softirq->number);
	ftrace_end(cpu, to);
}

static void handle_softirq_raise(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_irq *softirq = event->fields;
	uint8_t *to;

	writer_mention_task(writer, event->tid);
	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SOFTIRQ_RAISE);
	to = wire_number(to, SOFTIRQ_RAISE_VEC, softirq->number);
	ftrace_end(cpu, to);
}

/* On PREEMPT_RT a softirq can be preempted. Its slice then ends, and another begins with the rest. */
static void handle_softirq_switch(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_softirq_switch *fields = event->fields;
	const struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	struct irq_task *task = task_state(writer, tasks_get(&writer->tasks, event->tid),
					   GROUP_IRQ);
	struct event entry = *event;
	struct rs_irq softirq;

	if (state->in_softirq)
		task->softirq = state->softirq + 1;
	handle_softirq_exit(writer, cpu, event);

	task = task_state(writer, tasks_get(&writer->tasks, fields->next_tid), GROUP_IRQ);
	if (!task->softirq)
		return;
	softirq.number = task->softirq - 1;
	task->softirq = 0;
	entry.tid = fields->next_tid;
	entry.fields = &softirq;
	handle_softirq_entry(writer, cpu, &entry);
}

static void irq_task_gap_begin(struct writer *writer, struct task *task, const struct gap *gap)
{
	struct irq_task *state = task_state(writer, task, GROUP_IRQ);

	if (gap_affects(gap, RS_TIER_DEVICE))
		state->softirq = 0;
}

/* Ends whatever the CPU has open, as if its exits came at the start of the gap. */
static void irq_cpu_gap_begin(struct writer *writer, struct cpu *cpu, const struct gap *gap)
{
	const struct irq_cpu *state = cpu_state(cpu, GROUP_IRQ);
	const struct event event = { .time = gap->time, .tid = gap->tid };

	if (!gap_affects(gap, RS_TIER_DEVICE))
		return;
	while (state->depth)
		leave_handler(writer, cpu, &event, state->open_irqs[state->depth - 1], IRQ_HANDLED);
	handle_softirq_exit(writer, cpu, &event);
}

static const struct event_handler handlers[] = {
	{ RS_IRQ_ENTRY, handle_irq_entry },
	{ RS_IRQ_EXIT, handle_irq_exit },
	{ RS_SOFTIRQ_ENTRY, handle_softirq_entry },
	{ RS_SOFTIRQ_EXIT, handle_softirq_exit },
	{ RS_SOFTIRQ_SWITCH, handle_softirq_switch },
	{ RS_TIMER_ENTRY, handle_timer_entry },
	{ RS_TIMER_EXIT, handle_timer_or_ipi_exit },
	{ RS_IPI_ENTRY, handle_ipi_entry },
	{ RS_IPI_EXIT, handle_timer_or_ipi_exit },
	{ RS_SOFTIRQ_RAISE, handle_softirq_raise },
	{ 0 },
};

const struct writer_group irq_group = {
	.handlers = handlers,
	.cpu_state_size = sizeof(struct irq_cpu),
	.task_state_size = sizeof(struct irq_task),
	.cpu_gap_begin = irq_cpu_gap_begin,
	.task_gap_begin = irq_task_gap_begin,
};
