// SPDX-License-Identifier: MIT
#include "metrics/measure.h"

#include <stdlib.h>

#include "metrics/timers.h"
#include "reader/fields.h"
#include "reports/callers.h"
#include "reports/heap.h"
#include "reports/kinds.h"
#include "trace.numbers.h"

/* This is in the ->data of a thread. */
struct measured_thread {
	struct stats *stats; /* by quantity, until its name is final; or NULL */
	uint64_t due; /* of the timer that has woken it, or 0 */
	uint64_t last_waking;
	uint64_t peak_rss, peak_time; /* in a process's first thread */
};

struct measuring {
	struct timeline *timeline;
	const struct measurer *measurer;
	struct timers timers;
	struct heap heap;
	struct aggregation sites; /* It only keeps their names. */
};

void measurement_add(struct stats *stats, const struct measurement *measurement,
		     bool has_percentiles)
{
	const struct stats *values = measurement->values;

	if (has_percentiles && values->count == 1)
		stats_quantize(stats, values->total, values->max_time);
	else
		stats_merge(stats, values);
}

static bool wants(const struct measuring *measuring, enum quantity quantity)
{
	return measuring->measurer->quantities & 1u << quantity;
}

static void hand_out(const struct measuring *measuring, struct measurement measurement)
{
	if (!measurement.detail.start)
		measurement.detail = text_of("");
	if (wants(measuring, measurement.quantity))
		measuring->measurer->take(measuring->measurer->context, &measurement);
}

/* clang-format off */
#define ONE_VALUE(value, time) \
	(&(struct stats){ .count = 1, .total = (value), .max = (value), .max_time = (time) })
#define NO_VALUE (&(struct stats){ 0 })
/* clang-format on */

static void measure_subject(const struct measuring *measuring, enum quantity quantity,
			    struct text subject, const struct stats *values)
{
	hand_out(measuring, (struct measurement){
				    .quantity = quantity, .subject = subject, .values = values });
}

static struct measured_thread *measured(struct thread *thread)
{
	if (!thread->data)
		thread->data = xcalloc(1, sizeof(struct measured_thread));
	return thread->data;
}

static void measure_thread(const struct measuring *measuring, struct thread *thread,
			   enum quantity quantity, uint64_t value, uint64_t time)
{
	struct measured_thread *own = measured(thread);

	if (!own->stats)
		own->stats = xcalloc(THREAD_QUANTITIES, sizeof(*own->stats));
	if (measuring->measurer->with_percentiles & 1u << quantity)
		stats_quantize(&own->stats[quantity], value, time);
	else
		stats_add(&own->stats[quantity], value, time);
}

/* Hands out what a thread has so far. One that was never woken tells nothing of its latency. */
static void flush_thread(const struct measuring *measuring, struct thread *thread)
{
	struct measured_thread *own = thread->data;

	if (!own || !own->stats)
		return;
	for (enum quantity quantity = 0; quantity < THREAD_QUANTITIES; quantity++) {
		const struct stats *values = &own->stats[quantity];

		if (values->count || (quantity != QUANTITY_WAKEUP && quantity != QUANTITY_TIMER))
			hand_out(measuring,
				 (struct measurement){ .quantity = quantity,
						       .subject = text_of(thread_name(thread)),
						       .tid = thread->tid,
						       .values = values });
		histogram_free(values->histogram);
	}
	free(own->stats);
	own->stats = NULL;
}

static void take_state(void *context, struct thread *thread, uint64_t duration)
{
	static const enum quantity of_state[THREAD_STATES] = {
		[STATE_RUNNING] = QUANTITY_CPU,	   [STATE_RUNNABLE] = QUANTITY_RUNNABLE,
		[STATE_SLEEPING] = QUANTITY_SLEEP, [STATE_UNINTERRUPTIBLE] = QUANTITY_BLOCKED,
		[STATE_ON_FUTEX] = QUANTITY_FUTEX,
	};
	const uint64_t end = thread->since + duration, due = measured(thread)->due;

	measure_thread(context, thread, of_state[thread->state], duration, thread->since);
	if (!thread->was_woken)
		return;
	measure_thread(context, thread, QUANTITY_WAKEUP, duration, thread->since);
	if (due && measured(thread)->last_waking == thread->since)
		measure_thread(context, thread, QUANTITY_TIMER, end - MIN(due, end), due);
}

static void take_waking(struct measuring *measuring, const struct item *item)
{
	struct thread *thread = timeline_thread(measuring->timeline, item->target_tid);
	struct measured_thread *own = measured(thread);
	uint64_t due = timers_due(&measuring->timers, item);

	if (thread->state == STATE_RUNNABLE && thread->since != item->time)
		return;
	/* A timer that was due before the thread's last wakeup is late for that one's reason. */
	if (due && (due == DUE_UNKNOWN || due < own->last_waking))
		due = item->time;
	own->due = due;
	own->last_waking = item->time;
	/* A thread that has overrun its period sets a timer that is due already, and need not sleep. */
	if (due && due < item->time && thread->state == STATE_RUNNING &&
	    timeline_in_scope(measuring->timeline, thread, item->time) &&
	    scope_has_cpu(&measuring->timeline->scope, thread->cpu))
		measure_thread(measuring, thread, QUANTITY_TIMER, item->time - due, due);
}

static void take_sample(const struct measuring *measuring, const struct item *item)
{
	const uint32_t frequency = timeline_metadata(measuring->timeline)->info.frequency;
	const struct frame *frame = item->stack->frames[item->stack->count - 1];

	if (!frequency || !scope_has_cpu(&measuring->timeline->scope, item->cpu) ||
	    (!item->tid && strcmp(item->stack->frames[0]->name, FRAME_INTERRUPT) != 0))
		return;
	measure_subject(measuring, QUANTITY_STACK, text_of(frame->name),
			ONE_VALUE(NS_PER_S / frequency, item->time));
}

static void take_rss(struct thread *process, const struct item *item)
{
	const uint64_t bytes = fields_of(item->body).value[PROCESS_STATS_PROCESS_VM_RSS_KB] << 10;
	struct measured_thread *own = measured(process);

	if (bytes <= own->peak_rss)
		return;
	own->peak_rss = bytes;
	own->peak_time = item->time;
}

static void take_item(void *context, const struct item *item, struct thread *owner)
{
	struct measuring *measuring = context;

	if (item->kind == ITEM_SWITCH) {
		if (owner && owner->state == STATE_UNKNOWN)
			flush_thread(measuring, owner);
	} else if (item->kind == ITEM_WAKING) {
		if (wants(measuring, QUANTITY_TIMER))
			take_waking(measuring, item);
	} else if (item->kind == ITEM_FTRACE) {
		timers_take_item(&measuring->timers, item);
		if (item->time < measuring->timeline->scope.to)
			heap_take_item(&measuring->heap, item);
	} else if (timeline_in_scope(measuring->timeline, owner, item->time)) {
		if (item->kind == ITEM_SAMPLE)
			take_sample(measuring, item);
		else if (item->kind == ITEM_MEMORY)
			take_rss(owner, item);
	}
}

static void take_begin(void *context, const struct item *item, const struct track_event *te,
		       enum slice_kind kind)
{
	struct measuring *measuring = context;

	timers_take_begin(&measuring->timers, item, te, kind);
}

static void take_request(const struct measuring *measuring, const struct slice *slice)
{
	struct measurement measurement = {
		.quantity = QUANTITY_BLOCK,
		.subject = disk_of(slice),
		.detail = slice->te.name.text,
		.values = ONE_VALUE(slice->duration, slice->start),
		.is_stacked = track_event_has(&slice->te, STR_STACKED),
	};

	hand_out(measuring, measurement);
	measurement.quantity = QUANTITY_BLOCK_BYTES;
	measurement.values = ONE_VALUE((uint64_t)slice_number(slice, STR_BYTES), slice->start);
	hand_out(measuring, measurement);
}

static void take_call(const struct measuring *measuring, const struct slice *call)
{
	hand_out(measuring, (struct measurement){ .quantity = QUANTITY_SYSCALL,
						  .subject = call->te.name.text,
						  .values = ONE_VALUE(call->duration, call->start),
						  .asleep_ns = call->state_ns[STATE_SLEEPING] });
	measure_subject(measuring, QUANTITY_ERROR, call->te.name.text,
			syscall_has_failed(call) ? ONE_VALUE(0, call->start) : NO_VALUE);
}

/* A kernel thread has no function of its own, and so goes by the one that blocks it. */
static void take_wait(const struct measuring *measuring, const struct slice *wait)
{
	const struct callstack *stack = slice_callstack(wait, STR_STACK);
	struct frame_label caller;

	if (!stack || !wants(measuring, QUANTITY_WAIT))
		return;
	caller = own_caller(stack, false);
	if (!strcmp(caller.text, FRAME_UNKNOWN) && stack->blocker)
		copy_text(caller.text, sizeof(caller.text), stack->blocker, strlen(stack->blocker));
	measure_subject(measuring, QUANTITY_WAIT, text_of(caller.text),
			ONE_VALUE(wait->duration, wait->start));
}

static void take_slice_in_scope(struct measuring *measuring, const struct slice *slice)
{
	const struct stats *duration = ONE_VALUE(slice->duration, slice->start);
	const struct text name = slice->te.name.text;

	switch (slice->kind) {
	case SLICE_IRQ:
		measure_subject(measuring, QUANTITY_IRQ, name, duration);
		break;
	case SLICE_SOFTIRQ:
		measure_subject(measuring, QUANTITY_SOFTIRQ, name, duration);
		break;
	case SLICE_MARKER:
		measure_subject(measuring,
				slice->te.type == TE_INSTANT ? QUANTITY_MARKER : QUANTITY_SLICE,
				name, duration);
		break;
	case SLICE_LOCK:
		measure_subject(measuring, QUANTITY_LOCK, slice_text(slice, STR_CALLER), duration);
		break;
	case SLICE_PROBE:
		measure_subject(measuring, QUANTITY_PROBE, name, duration);
		break;
	case SLICE_FAULT:
		if (slice->thread)
			measure_thread(measuring, slice->thread, QUANTITY_FAULT, slice->duration,
				       slice->start);
		break;
	case SLICE_BLOCK_REQUEST:
		take_request(measuring, slice);
		break;
	case SLICE_SYSCALL:
		take_call(measuring, slice);
		break;
	case SLICE_WAIT:
		take_wait(measuring, slice);
		break;
	default:
		break;
	}
}

static void take_slice(void *context, const struct slice *slice, bool is_in_scope)
{
	struct measuring *measuring = context;

	timers_take_slice(&measuring->timers, slice);
	if (wants(measuring, QUANTITY_ALLOC) || wants(measuring, QUANTITY_LEAK))
		heap_take_slice(&measuring->heap, slice, is_in_scope);
	if (is_in_scope)
		take_slice_in_scope(measuring, slice);
}

static void *take_allocation(void *context, const struct slice *slice, uint64_t bytes)
{
	struct measuring *measuring = context;
	struct frame_label label;
	const struct text site = allocation_site(slice, false, &label);

	measure_subject(measuring, QUANTITY_ALLOC, site, ONE_VALUE(bytes, slice->start));
	if (!wants(measuring, QUANTITY_LEAK))
		return NULL;
	return aggregation_get(&measuring->sites, site, text_of(""));
}

static void take_held(void *context, const struct held *held)
{
	const struct stats *site = held->site;

	measure_subject(context, QUANTITY_LEAK, text_of(site->name),
			ONE_VALUE(held->bytes, held->time));
}

/* A thread that never gets its CPU must not pass for one that never waits. */
static void finish_thread(struct measuring *measuring, struct thread *thread)
{
	const struct timeline *timeline = measuring->timeline;
	const uint64_t end = timeline_metadata(timeline)->end;
	const uint64_t open_ns = end - MIN(thread->since, end);
	const struct measured_thread *own = thread->data;
	const bool is_stuck = (thread->state == STATE_RUNNABLE ||
			       thread->state == STATE_UNINTERRUPTIBLE) &&
			      open_ns >= MIN_UNFINISHED_NS;

	if ((is_stuck || thread->state == STATE_RUNNING) &&
	    timeline_in_scope(timeline, thread, thread->since) &&
	    scope_has_cpu(&timeline->scope, thread->cpu))
		take_state(measuring, thread, open_ns);
	flush_thread(measuring, thread);
	if (own && own->peak_rss)
		measure_subject(measuring, QUANTITY_RSS, text_of(thread_name(thread)),
				ONE_VALUE(own->peak_rss, own->peak_time));
}

void measure(struct timeline *timeline, const struct measurer *measurer)
{
	struct measuring measuring = {
		.timeline = timeline,
		.measurer = measurer,
		.heap = { .site_of = take_allocation, .context = &measuring },
	};
	const struct observer observer = {
		.state = take_state,
		.begin = take_begin,
		.any_slice = take_slice,
		.taken = take_item,
		.context = &measuring,
	};

	timers_init(&measuring.timers, timeline);
	heap_init(&measuring.heap);
	timeline_run(timeline, &observer);

	for (size_t i = 0; i < timeline->thread_count; i++)
		finish_thread(&measuring, timeline->threads[i]);
	flush_thread(&measuring, &timeline->idle);
	for (size_t i = 0; i < measuring.sites.count; i++)
		measure_subject(&measuring, QUANTITY_LEAK, text_of(measuring.sites.stats[i]->name),
				NO_VALUE);
	heap_for_each(&measuring.heap, take_held);
	measure_subject(&measuring, QUANTITY_DURATION, text_of("trace"),
			ONE_VALUE(timeline_duration(timeline), timeline_metadata(timeline)->start));

	aggregation_destroy(&measuring.sites);
	heap_destroy(&measuring.heap);
	timers_destroy(&measuring.timers);
}
