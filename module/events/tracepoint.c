// SPDX-License-Identifier: GPL-2.0-only
/*
 * We cannot attach a probe to a tracepoint whose prototype we do not know. But the kernel builds
 * each event's record for perf, and a perf counter's handler can copy that.
 */
#include <linux/slab.h>

#include "../counters.h"
#include "../filter.h"
#include "../memory.h"
#include "../ring.h"
#include "../stacks.h"
#include "predicates.h"
#include "tracepoint.h"

struct source {
	struct rs_counter counter;
	struct list_head link;
	u16 number;
	u16 predicate_count;
	struct rs_predicate predicates[];
};

/* Without a pid filter, the collector's events count too: it may be the one that calls a driver. */
static __always_inline bool is_wanted(struct rs_capture *capture, const struct source *source,
				      const void *record, u32 size)
{
	/* This event comes from our own work, such as the waking of the collector. */
	if (unlikely(this_cpu_ptr(capture->rings)->writer.is_busy) && !in_nmi())
		return false;
	if (unlikely(rs_filter_is_on(capture)) && !rs_filter_has_context(capture, rs_irq_context()))
		return false;
	return likely(!source->predicate_count) ||
	       rs_predicates_pass(source->predicates, record, size);
}

/* perf drops, and does not count, any event that fires while this runs in the same context. */
static void on_event(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct source *source = container_of(event->overflow_handler_context, struct source,
						   counter);
	struct rs_capture *capture = source->counter.capture;
	const struct perf_raw_frag *raw = &data->raw->frag;
	const u32 *words = raw->data + RS_COMMON_FIELDS_SIZE;
	/* The kernel pads each record to whole words. */
	const u32 size = min(raw->size - RS_COMMON_FIELDS_SIZE, RS_MAX_TEXT) & ~3u;
	struct rs_slot slot;
	u32 *text;

	if (!is_wanted(capture, source, raw->data, raw->size))
		return;
	if (rs_stack_is_wanted(capture, RS_STACK_EVENT))
		rs_stack_here(capture, RS_STACK_EVENT);
	if (!__rs_reserve(capture, &slot, RS_TRACEPOINT, sizeof(u32) + size, RS_IRQS_UNKNOWN))
		return;
	*(struct rs_tracepoint *)slot.fields = (struct rs_tracepoint){ source->number,
								       rs_irq_context() };
	text = slot.fields + sizeof(struct rs_tracepoint);
	text[0] = size;
	memcpy(&text[1], words, size);
	rs_commit(&slot);
}

int rs_tracepoints_add(struct rs_capture *capture, const struct rs_tracepoint_target *target)
{
	const unsigned int count = target->predicate_count;
	struct source *source;
	int err = -EINVAL;

	if (capture->tracepoint_count == RS_MAX_TRACEPOINTS)
		return -ENOSPC;
	source = kzalloc(struct_size(source, predicates, count), RS_GFP);
	if (!source)
		return -ENOMEM;
	source->number = target->number;
	source->predicate_count = count;
	if (count)
		memcpy(source->predicates, target->predicates, count * sizeof(struct rs_predicate));
	source->counter.handler = on_event;
	source->counter.capture = capture;
	/* Without PERF_SAMPLE_PERIOD, an event that carries a count would come once for each unit. */
	source->counter.attributes = (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = target->id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
	};
	if (rs_predicates_are_valid(source->predicates, count))
		err = rs_counter_open(&source->counter);
	if (err) {
		synchronize_rcu();
		kfree(source);
		return err;
	}
	list_add(&source->link, &capture->tracepoints);
	capture->tracepoint_count++;
	return 0;
}

void rs_tracepoints_remove_all(struct rs_capture *capture)
{
	struct source *source, *next;

	if (!capture->tracepoint_count)
		return;
	list_for_each_entry(source, &capture->tracepoints, link)
		rs_counter_close(&source->counter);
	synchronize_rcu();
	list_for_each_entry_safe(source, next, &capture->tracepoints, link)
		kfree(source);
}
