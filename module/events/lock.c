// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "lock": waits for kernel locks.
 *
 * The tracepoint does not say which function wants the lock, and its depth on the stack
 * depends on the kind of lock. So the innermost frames are recorded, and the collector
 * picks it out.
 */
#include "../filter.h"
#include "../probes.h"
#include "../stacks.h"
#include "callers.h"

#define FRAMES 12

static void probe_begin(void *capture, void *lock, unsigned int flags)
{
	const struct rs_contention fields = {
		.lock = (unsigned long)lock,
		.kind = flags,
		.irq_context = rs_irq_context(),
	};

	if (rs_stack_is_wanted(capture, RS_STACK_LOCK) &&
	    rs_filter_has_context(capture, rs_irq_context()))
		rs_stack_here(capture, RS_STACK_LOCK);
	rs_record_with_callers(capture, RS_LOCK_BEGIN, &fields, FRAMES);
}

static void probe_end(void *capture, void *lock, int result)
{
	const struct rs_contention fields = {
		.lock = (unsigned long)lock,
		.result = result,
		.irq_context = rs_irq_context(),
	};

	rs_record_inline(capture, RS_LOCK_END, &fields);
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_LOCK_BEGIN, contention_begin, probe_begin),
	RS_PROBE(RS_LOCK_END, contention_end, probe_end),
};

const struct rs_group rs_lock_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
