// SPDX-License-Identifier: GPL-2.0-only
/* The group "workqueue": the start and end of each work item. Its queueing is in "timer". */
#include "../probes.h"

static __always_inline void record_item(struct rs_capture *capture, enum rs_type type,
					const struct work_struct *work)
{
	const struct rs_work fields = {
		.function = (unsigned long)work->func,
		.irq_context = rs_irq_context(),
		.work = (unsigned long)work,
	};

	rs_mention_function(capture, fields.function);
	rs_record_inline(capture, type, &fields);
}

static void probe_queue(void *capture, int cpu, struct pool_workqueue *pwq,
			struct work_struct *work)
{
	record_item(capture, RS_WORK_QUEUE, work);
}

/* Before 5.18. */
static void probe_queue_unsigned(void *capture, unsigned int cpu, struct pool_workqueue *pwq,
				 struct work_struct *work)
{
	probe_queue(capture, cpu, pwq, work);
}

static void probe_start(void *capture, struct work_struct *work)
{
	record_item(capture, RS_WORK_START, work);
}

static void probe_end(void *capture, struct work_struct *work, work_func_t function)
{
	rs_record_inline(capture, RS_WORK_END,
			 &(struct rs_work){ .irq_context = rs_irq_context() });
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_WORK_QUEUE, workqueue_queue_work, probe_queue),
	RS_PROBE(RS_WORK_QUEUE, workqueue_queue_work, probe_queue_unsigned),
	RS_PROBE(RS_WORK_START, workqueue_execute_start, probe_start),
	RS_PROBE(RS_WORK_END, workqueue_execute_end, probe_end),
};

const struct rs_group rs_workqueue_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
