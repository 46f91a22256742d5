// SPDX-License-Identifier: GPL-2.0-only
/* The group "workqueue": the start and end of each work item. */
#include "../probes.h"

static void probe_start(void *data, struct work_struct *work)
{
	const struct rs_work fields = {
		.function = (unsigned long)work->func,
		.irq_context = rs_irq_context(),
	};

	rs_record(RS_WORK_START, &fields);
}

static void probe_end(void *data, struct work_struct *work, work_func_t function)
{
	rs_record(RS_WORK_END, &(struct rs_work){ .irq_context = rs_irq_context() });
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_WORK_START, workqueue_execute_start, probe_start),
	RS_PROBE(RS_WORK_END, workqueue_execute_end, probe_end),
};

const struct rs_group rs_workqueue_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
