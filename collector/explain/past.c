// SPDX-License-Identifier: MIT
/* Hands items and slices to the other past_*.c, follows gaps and masking, and bounds the memory. */
#include "explain/past.h"

#include <stdlib.h>

#include "model/priority.h"
#include "trace.numbers.h"

/* A history this short is not worth trimming. */
#define MIN_SPANS 8

void past_init(struct past *past, struct timeline *timeline)
{
	*past = (struct past){
		.timeline = timeline,
		.cpus = xcalloc(timeline->cpu_limit, sizeof(*past->cpus)),
		.trim_at = MAX_SPANS,
	};
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		past->cpus[cpu].idle.thread = &timeline->idle;
		past->cpus[cpu].idle.prio = past->cpus[cpu].idle.own_prio = DEFAULT_PRIO;
	}
	map_init(&past->names);
	map_init(&past->queued_work);
}

static void destroy_thread(struct past_thread *thread)
{
	history_forget(&thread->history, thread->history.count);
	context_put(thread->running.callback.queued);
	context_put(thread->work.queued);
	context_put(thread->softirq);
}

void past_destroy(struct past *past)
{
	const struct timeline *timeline = past->timeline;

	past_forget_requests(past);
	for (size_t i = 0; i < timeline->thread_count; i++)
		if (timeline->threads[i]->data)
			destroy_thread(timeline->threads[i]->data);
	for (uint32_t number = 0; number < timeline->cpu_limit; number++) {
		struct past_cpu *cpu = &past->cpus[number];

		destroy_thread(&cpu->idle);
		context_put(cpu->in_handler.callback.queued);
		free(cpu->history.spans);
		free(cpu->irqs_off.spans);
		free(cpu->preempt_off.spans);
	}
	free(past->gaps.spans);
	free(past->cpus);
	map_destroy_and_free(&past->names);
	map_destroy(&past->queued_work);
}

struct past_thread *past_of(struct thread *thread)
{
	if (unlikely(!thread->data)) {
		struct past_thread *past = xcalloc(1, sizeof(*past));

		*past = (struct past_thread){ .thread = thread,
					      .prio = DEFAULT_PRIO,
					      .own_prio = DEFAULT_PRIO };
		thread->data = past;
	}
	return thread->data;
}

const char *past_name(struct past *past, struct text text)
{
	const uint64_t key = text_hash(text, 0);
	const char *name = map_find(&past->names, key)->pointer;

	if (name)
		return name;
	return memcpy(map_add_object(&past->names, key, text.size + 1), text.start, text.size);
}

void past_add(struct past *past, struct history *history, const struct span *span)
{
	history_add(history, span);
	past->span_count++;
}

/* Forgets the older half of @history, and counts the rest. */
static void halve(struct past *past, struct history *history)
{
	if (history->count > MIN_SPANS)
		history_forget(history, history->count / 2);
	past->span_count += history->count;
}

/* Forgets a CPU's maskings only once its own history no longer reaches back to them. */
static void trim_masking(struct past *past, struct history *history, const struct history *of_cpu)
{
	if (of_cpu->count) {
		const uint64_t start = of_cpu->spans[0].start;

		history_forget(history, MAX(history_first(history, start, start + 1).next, 1) - 1);
	}
	past->span_count += history->count;
}

static void trim(struct past *past)
{
	const struct timeline *timeline = past->timeline;
	uint64_t horizon = 0;

	past->span_count = past->gaps.count;
	for (uint32_t number = 0; number < timeline->cpu_limit; number++) {
		struct past_cpu *cpu = &past->cpus[number];

		halve(past, &cpu->history);
		trim_masking(past, &cpu->irqs_off, &cpu->history);
		trim_masking(past, &cpu->preempt_off, &cpu->history);
		if (cpu->history.count)
			horizon = MAX(horizon, cpu->history.spans[0].start);
	}
	for (size_t i = 0; i < timeline->thread_count; i++) {
		struct past_thread *thread = timeline->threads[i]->data;
		const struct span *last;

		if (!thread)
			continue;
		last = history_last(&thread->history);
		if (last->kind == SPAN_UNKNOWN && last->start < horizon)
			history_forget(&thread->history, thread->history.count);
		halve(past, &thread->history);
	}
	past->trim_at = MAX(MAX_SPANS, past->span_count / 2 * 3);
}

static void describe_activity(struct span *span, const struct past_thread *thread)
{
	span->prio = thread->prio;
	span->own_prio = thread->own_prio;
	span->policy = thread->thread->policy & 7;
	span->activity = thread->memory;
	span->name = thread->file;
	if (!thread->memory && thread->work.name) {
		span->activity = ACTIVITY_WORK;
		span->name = thread->work.name;
	}
}

static bool is_same_activity(const struct span *a, const struct span *b)
{
	return a->kind == b->kind && a->name == b->name && a->activity == b->activity &&
	       a->prio == b->prio;
}

void past_update_cpu(struct past *past, uint16_t number, uint64_t time)
{
	const struct timeline_cpu *state = &past->timeline->cpus[number];
	struct past_cpu *cpu = &past->cpus[number];
	const struct span *last = history_last(&cpu->history);
	const char *handler = past_hard_irq(past, number);
	struct past_thread *thread = cpu->current;
	struct span span = { .start = time, .thread = thread, .cpu = number };

	if (!thread)
		return;
	describe_activity(&span, thread);
	if (handler) {
		span.kind = SPAN_IRQ;
		span.name = handler;
	} else if (thread->running.callback.name) {
		span.kind = SPAN_SOFTIRQ;
		span.name = thread->running.callback.name;
	} else if (state->softirq.start && thread->softirq) {
		span.kind = SPAN_SOFTIRQ;
		span.name = thread->softirq->name;
	} else {
		span.kind = thread == &cpu->idle ? SPAN_IDLE : SPAN_THREAD;
	}
	span.follows_switch = last->thread != thread;
	if (span.follows_switch || !is_same_activity(&span, last))
		past_add(past, &cpu->history, &span);
}

void past_update_thread(struct past *past, struct past_thread *thread, uint64_t time)
{
	const struct span *last = history_last(&thread->history);
	struct span span = { .start = time, .kind = last->kind, .cpu = last->cpu };

	/* A sleep stays one span, which has its waker. */
	if (span_is_asleep(last) || last->kind == SPAN_UNKNOWN)
		return;
	describe_activity(&span, thread);
	if (!is_same_activity(&span, last))
		past_add(past, &thread->history, &span);
	if (span.kind == SPAN_RUNNING)
		past_update_cpu(past, span.cpu, time);
}

void past_enter_state(struct past *past, struct past_thread *thread, uint64_t time,
		      enum span_kind kind, uint16_t cpu)
{
	struct span span = { .start = time, .kind = kind, .cpu = cpu };

	describe_activity(&span, thread);
	past_add(past, &thread->history, &span);
}

/* A loss of only the lowest tier, such as system calls, takes nothing from a chain. */
static bool breaks_chains(const struct track_event *gap)
{
	static const char *const groups[] = { "sched", "irq", "block", "timer", "workqueue" };
	struct text list = track_event_find(gap, STR_GROUPS)->value.text;

	while (list.size) {
		const struct text group = text_split(&list, ',');

		for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
			if (text_is(group, groups[i]))
				return true;
	}
	return false;
}

/* Another tracer may tell of a loss only at the CPU's next event, so it began at the one before. */
static uint64_t start_of_loss(const struct past *past, const struct item *item)
{
	const char *space = strrchr(item->track->name, ' ');
	const struct past_cpu *cpu;
	unsigned long number;

	if (timeline_metadata(past->timeline)->info.has_policies || !space)
		return item->time;
	number = strtoul(space, NULL, 10);
	if (number >= past->timeline->cpu_limit)
		return item->time;
	cpu = &past->cpus[number];
	if (cpu->last_time == item->time)
		return cpu->time_before;
	return cpu->last_time;
}

static void begin_gap(struct past *past, uint64_t time, enum span_kind kind)
{
	if (!past->open_gaps)
		past_add(past, &past->gaps, &(struct span){ .start = time, .kind = kind });
	past->open_gaps++;
}

static void end_gap(struct past *past, uint64_t time)
{
	if (!past->open_gaps)
		return;
	past->open_gaps--;
	if (!past->open_gaps)
		past_add(past, &past->gaps, &(struct span){ .start = time });
	past_forget_requests(past);
}

static void set_memory_activity(struct past *past, struct thread *thread, uint64_t time,
				enum activity activity, struct text file)
{
	struct past_thread *state = past_of(thread);

	state->memory = activity;
	state->file = file.size ? past_name(past, file) : NULL;
	past_update_thread(past, state, time);
}

/* Reclaim can happen in a fault, and is then the deeper cause. */
static void end_reclaim(struct past *past, const struct slice *slice)
{
	const uint64_t end = slice->start + slice->duration;
	struct track_event fault;

	for (size_t i = 0; i < open_slice_count(slice->track); i++) {
		if (slice->track->open[i].kind != SLICE_FAULT)
			continue;
		open_slice_track_event(&slice->track->open[i], &fault);
		set_memory_activity(past, slice->thread, end, ACTIVITY_FAULT,
				    track_event_find(&fault, STR_PATH)->value.text);
		return;
	}
	set_memory_activity(past, slice->thread, end, ACTIVITY_NONE, text_of(""));
}

void past_take_begin(struct past *past, const struct item *item, const struct track_event *te,
		     enum slice_kind kind)
{
	struct thread *thread = track_root(item->track)->thread;

	switch (kind) {
	case SLICE_HRTIMER:
	case SLICE_TIMER:
	case SLICE_TASKLET:
	case SLICE_WORK:
		past_begin_callback(past, item, te, kind);
		break;
	case SLICE_FAULT:
	case SLICE_RECLAIM:
		if (thread)
			set_memory_activity(past, thread, item->time,
					    kind == SLICE_FAULT ? ACTIVITY_FAULT : ACTIVITY_RECLAIM,
					    track_event_find(te, STR_PATH)->value.text);
		break;
	case SLICE_GAP:
		if (breaks_chains(te))
			begin_gap(past, start_of_loss(past, item), SPAN_LOST);
		break;
	default:
		if (!te->category && te->name.id == STR_SUSPENDED)
			begin_gap(past, item->time, SPAN_SUSPENDED);
	}
}

static void take_masking(struct past *past, const struct slice *slice)
{
	const uint64_t number = (uint64_t)slice_number(slice, STR_CPU);
	const struct text caller = slice_text(slice, STR_CALLER);
	struct history *history;

	if (number >= past->timeline->cpu_limit)
		return;
	if (slice->kind == SLICE_IRQS_OFF)
		history = &past->cpus[number].irqs_off;
	else
		history = &past->cpus[number].preempt_off;
	past_add(past, history,
		 &(struct span){ .start = slice->start,
				 .kind = SPAN_MASKED,
				 .name = caller.size ? past_name(past, caller) : NULL,
				 .stack = slice_callstack(slice, STR_STACK) });
	past_add(past, history, &(struct span){ .start = slice->start + slice->duration });
}

/* A wait ends with its waking, and either may come first. */
static void take_wait(const struct slice *slice)
{
	const struct history *history = &past_of(slice->thread)->history;
	const struct overlap wait = history_first(history, slice->start, slice->start + 1);

	if (history->spans && wait.span && span_is_asleep(wait.span))
		history->spans[wait.next - 1].stack = slice_callstack(slice, STR_STACK);
}

static void take_ended_slice(struct past *past, const struct slice *slice)
{
	const uint64_t end = slice->start + slice->duration;

	switch (slice->kind) {
	case SLICE_HRTIMER:
	case SLICE_TIMER:
	case SLICE_TASKLET:
	case SLICE_WORK:
		past_end_callback(past, slice);
		break;
	case SLICE_FAULT:
		if (slice->thread)
			set_memory_activity(past, slice->thread, end, ACTIVITY_NONE, text_of(""));
		break;
	case SLICE_RECLAIM:
		if (slice->thread)
			end_reclaim(past, slice);
		break;
	case SLICE_BLOCK_REQUEST:
		past_take_request(past, slice);
		break;
	case SLICE_IRQS_OFF:
	case SLICE_PREEMPT_OFF:
		take_masking(past, slice);
		break;
	case SLICE_GAP:
		if (breaks_chains(&slice->te))
			end_gap(past, end);
		break;
	default:
		if (!slice->te.category && slice->te.name.id == STR_SUSPENDED)
			end_gap(past, end);
	}
}

void past_take_slice(struct past *past, const struct slice *slice)
{
	if (!slice->track)
		return;
	if (slice->te.type == TE_SLICE_BEGIN)
		take_ended_slice(past, slice);
	else if (slice->kind == SLICE_QUEUE_WORK)
		past_take_queued_work(past, slice);
	else if (slice->kind == SLICE_PRIORITY && slice->thread)
		past_take_priority(past, slice);
	else if (slice->kind == SLICE_WAIT && slice->thread)
		take_wait(slice);
}

static void take_ftrace(struct past *past, const struct item *item)
{
	switch (item->ftrace_type) {
	case FTRACE_EVENT_IRQ_HANDLER_ENTRY:
	case FTRACE_EVENT_IRQ_HANDLER_EXIT:
	case FTRACE_EVENT_SOFTIRQ_ENTRY:
	case FTRACE_EVENT_SOFTIRQ_EXIT:
	case FTRACE_EVENT_SOFTIRQ_RAISE:
		past_take_irq(past, item);
		break;
	case FTRACE_EVENT_BLOCK_RQ_COMPLETE:
	case FTRACE_EVENT_BLOCK_BIO_COMPLETE:
		past_take_completion(past, item);
		break;
	case FTRACE_EVENT_TASK_NEWTASK:
		past_take_birth(past, item);
		break;
	case FTRACE_EVENT_SCHED_MIGRATE_TASK:
		past_take_migration(past, item);
		break;
	default:
		break;
	}
}

void past_take_item(struct past *past, const struct item *item, struct thread *owner)
{
	struct past_cpu *cpu;

	if (item->kind == ITEM_SAMPLE && item->cpu < past->timeline->cpu_limit)
		past_take_sample(past, item);
	if (!item_is_on_cpu(item))
		return;
	cpu = &past->cpus[item->cpu];
	if (cpu->last_time != item->time)
		cpu->time_before = cpu->last_time;
	cpu->last_time = item->time;

	if (item->kind == ITEM_SWITCH)
		past_take_switch(past, item, owner);
	else if (item->kind == ITEM_WAKING)
		past_take_waking(past, item);
	else
		take_ftrace(past, item);
	if (unlikely(past->span_count > past->trim_at))
		trim(past);
}
