// SPDX-License-Identifier: MIT
#include "metrics/timers.h"

#include "trace.numbers.h"

struct running_timer {
	uint64_t start;
	uint64_t due; /* 0 once it has ended */
};

/* On PREEMPT_RT a softirq's function can leave the CPU with its thread, and so belongs to that. */
enum timer_context { IN_HARDIRQ = 1, IN_SOFTIRQ, IN_THREAD };

static uint64_t key_of(enum timer_context context, uint64_t cpu_or_tid)
{
	return cpu_or_tid << 2 | context;
}

static struct running_timer *find(const struct timers *timers, enum timer_context context,
				  uint64_t cpu_or_tid)
{
	static struct running_timer none;
	struct running_timer *timer =
		map_find(&timers->running, key_of(context, cpu_or_tid))->pointer;

	return timer ? timer : &none;
}

void timers_init(struct timers *timers, const struct timeline *timeline)
{
	timers->timeline = timeline;
	map_init(&timers->running);
}

void timers_destroy(struct timers *timers)
{
	map_destroy_and_free(&timers->running);
}

void timers_take_begin(struct timers *timers, const struct item *item, const struct track_event *te,
		       enum slice_kind kind)
{
	const struct thread *thread = track_root(item->track)->thread;
	const struct timeline_cpu *cpu;
	struct running_timer *timer;
	uint64_t number, key;

	if (kind != SLICE_HRTIMER && kind != SLICE_TIMER)
		return;
	number = (uint64_t)track_event_find(te, STR_CPU)->number;
	if (number >= timers->timeline->cpu_limit)
		return;
	cpu = &timers->timeline->cpus[number];
	/* Without the events of softirqs, an hrtimer is most likely in a hard interrupt. */
	if (thread)
		key = key_of(IN_THREAD, thread->tid);
	else if (cpu->irq_depth || (kind == SLICE_HRTIMER && !cpu->softirq.start))
		key = key_of(IN_HARDIRQ, number);
	else
		key = key_of(IN_SOFTIRQ, number);

	timer = map_get(&timers->running, key, sizeof(*timer));
	*timer = (struct running_timer){ item->time, DUE_UNKNOWN };
	if (track_event_has(te, STR_LATE_NS))
		timer->due = item->time - (uint64_t)track_event_find(te, STR_LATE_NS)->number;
}

static void end_if_same(struct running_timer *timer, const struct slice *slice)
{
	if (timer->start == slice->start)
		timer->due = 0;
}

void timers_take_slice(struct timers *timers, const struct slice *slice)
{
	if (slice->kind != SLICE_HRTIMER && slice->kind != SLICE_TIMER)
		return;
	if (slice->thread)
		end_if_same(find(timers, IN_THREAD, slice->thread->tid), slice);
	end_if_same(find(timers, IN_HARDIRQ, (uint64_t)slice_number(slice, STR_CPU)), slice);
	end_if_same(find(timers, IN_SOFTIRQ, (uint64_t)slice_number(slice, STR_CPU)), slice);
}

/* A timer that completes a disk's request is the disk's, and not the thread's that it wakes. */
void timers_take_item(struct timers *timers, const struct item *item)
{
	if (!item_is_ftrace(item, FTRACE_EVENT_BLOCK_RQ_COMPLETE) &&
	    !item_is_ftrace(item, FTRACE_EVENT_BLOCK_BIO_COMPLETE))
		return;
	find(timers, IN_HARDIRQ, item->cpu)->due = 0;
	find(timers, IN_SOFTIRQ, item->cpu)->due = 0;
	find(timers, IN_THREAD, item->tid)->due = 0;
}

uint64_t timers_due(const struct timers *timers, const struct item *waking)
{
	const struct timeline_cpu *cpu = &timers->timeline->cpus[waking->cpu];
	const uint64_t hard = find(timers, IN_HARDIRQ, waking->cpu)->due;
	const uint64_t soft = find(timers, IN_SOFTIRQ, waking->cpu)->due;

	if (hard || cpu->irq_depth || waking->irq_context & RS_IN_HARDIRQ)
		return hard;
	if (soft || !cpu->running)
		return soft;
	return find(timers, IN_THREAD, cpu->running->tid)->due;
}
