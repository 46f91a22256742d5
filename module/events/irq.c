// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "irq": interrupts and softirqs.
 *
 * On most architectures the timer and the IPIs have handlers like any other interrupt. On
 * x86 they are bare vectors, with tracepoints of their own.
 */
#include <linux/interrupt.h>

#include "../probes.h"

#define MAX_NAME_SIZE 64

/*
 * Reserves a record with @name as its text. Every entry carries its handler's name, because
 * an interrupt's number may be shared or reused.
 */
static __always_inline bool reserve_named(struct rs_capture *capture, struct rs_slot *slot,
					  enum rs_type type, const char *name)
{
	if (!name)
		name = "";
	return rs_reserve_text(capture, slot, type, name, strnlen(name, MAX_NAME_SIZE));
}

static void probe_handler_entry(void *capture, int irq, struct irqaction *action)
{
	struct rs_irq *fields;
	struct rs_slot slot;

	if (!reserve_named(capture, &slot, RS_IRQ_ENTRY, action->name))
		return;
	fields = slot.fields;
	fields->number = irq;
	rs_commit(&slot);
}

static void probe_handler_exit(void *capture, int irq, struct irqaction *action, int result)
{
	rs_record_inline(capture, RS_IRQ_EXIT,
			 &(struct rs_irq_exit){ .number = irq, .result = result });
}

static void probe_softirq_entry(void *capture, unsigned int vector)
{
	rs_record_inline(capture, RS_SOFTIRQ_ENTRY, &(struct rs_irq){ .number = vector });
}

static void probe_softirq_exit(void *capture, unsigned int vector)
{
	rs_record_inline(capture, RS_SOFTIRQ_EXIT, &(struct rs_irq){ .number = vector });
}

#ifdef RS_HAVE_TASK_SOFTIRQ
static void probe_switch(void *capture, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	if (unlikely((prev->softirq_disable_cnt | next->softirq_disable_cnt) & SOFTIRQ_OFFSET))
		rs_record(capture, RS_SOFTIRQ_SWITCH,
			  &(struct rs_softirq_switch){ .next_tid = next->pid });
}

#include "../compat/sched.h"
#endif

static void probe_timer_entry(void *capture, int vector)
{
	rs_record_about_inline(capture, RS_TIMER_ENTRY, RS_NO_FIELDS, current);
}

static void probe_timer_exit(void *capture, int vector)
{
	rs_record_inline(capture, RS_TIMER_EXIT, RS_NO_FIELDS);
}

static void probe_ipi_entry(void *capture, const char *reason)
{
	struct rs_slot slot;

	if (reserve_named(capture, &slot, RS_IPI_ENTRY, reason))
		rs_commit(&slot);
}

static void probe_ipi_exit(void *capture, const char *reason)
{
	rs_record_inline(capture, RS_IPI_EXIT, RS_NO_FIELDS);
}

/* x86's tracepoints give no reason, so each vector has a probe that does. */
#define DEFINE_VECTOR_PROBE(name)                           \
	static void probe_##name(void *capture, int vector) \
	{                                                   \
		probe_ipi_entry(capture, #name);            \
	}
DEFINE_VECTOR_PROBE(reschedule)
DEFINE_VECTOR_PROBE(call_function)
DEFINE_VECTOR_PROBE(call_function_single)
DEFINE_VECTOR_PROBE(irq_work)

static void probe_vector_exit(void *capture, int vector)
{
	rs_record_inline(capture, RS_IPI_EXIT, RS_NO_FIELDS);
}

/* The two rows for one of x86's IPI vectors. */
#define IPI_VECTOR(name)                                    \
	RS_PROBE(RS_IPI_ENTRY, name##_entry, probe_##name), \
		RS_PROBE(RS_IPI_EXIT, name##_exit, probe_vector_exit)

static struct rs_probe probes[] = {
	RS_PROBE(RS_IRQ_ENTRY, irq_handler_entry, probe_handler_entry),
	RS_PROBE(RS_IRQ_EXIT, irq_handler_exit, probe_handler_exit),
	RS_PROBE(RS_SOFTIRQ_ENTRY, softirq_entry, probe_softirq_entry),
	RS_PROBE(RS_SOFTIRQ_EXIT, softirq_exit, probe_softirq_exit),
#ifdef RS_HAVE_TASK_SOFTIRQ
	RS_PROBE(RS_SOFTIRQ_ENTRY, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_SOFTIRQ_ENTRY),
#endif
	RS_PROBE(RS_TIMER_ENTRY, local_timer_entry, probe_timer_entry),
	RS_PROBE(RS_TIMER_EXIT, local_timer_exit, probe_timer_exit),
	RS_PROBE(RS_IPI_ENTRY, ipi_entry, probe_ipi_entry),
	RS_PROBE(RS_IPI_EXIT, ipi_exit, probe_ipi_exit),
	IPI_VECTOR(reschedule),
	IPI_VECTOR(call_function),
	IPI_VECTOR(call_function_single),
	IPI_VECTOR(irq_work),
};

const struct rs_group rs_irq_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
