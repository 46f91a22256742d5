// SPDX-License-Identifier: MIT
/* Explains a thread's sleeps by their wakers. chain_cpu.c explains its time on or before a CPU. */
#include "explain/chain.h"

#include "model/priority.h"

static void walk_thread(const struct walk *walk, struct past_thread *thread, uint64_t from,
			uint64_t to);
static void walk_context(const struct walk *walk, const struct context *context, uint64_t from,
			 uint64_t to);

static uint64_t clamp(uint64_t time, uint64_t from, uint64_t to)
{
	return MIN(MAX(time, from), to);
}

/* A disk or a timer is only how a fault or reclaim takes its time, and those say more. */
static void blame_memory(struct piece *piece)
{
	for (const struct link *link = piece->link; link; link = link->waiter) {
		if (link->span->activity != ACTIVITY_FAULT &&
		    link->span->activity != ACTIVITY_RECLAIM)
			continue;
		piece->link = link;
		piece->reason = REASON_RECLAIM;
		piece->who = NULL;
		if (link->span->activity == ACTIVITY_FAULT) {
			piece->reason = REASON_FAULT;
			piece->who = span_faulted_memory(link->span);
		}
		return;
	}
}

void walk_add(const struct walk *walk, struct piece piece)
{
	const enum cause cause = reasons[piece.reason].cause;

	piece.link = walk->link;
	if (cause == CAUSE_DISK || (cause == CAUSE_TIMER && piece.reason != REASON_TIMER_LATE) ||
	    piece.reason == REASON_STILL_ASLEEP)
		blame_memory(&piece);
	explanation_add(walk->explanation, walk->past, &piece);
}

/* Adds a piece at which the chain ends, while its last thread sleeps. */
static void add_sleep(const struct walk *walk, enum reason reason, const char *who, uint64_t from,
		      uint64_t to)
{
	walk_add(walk, (struct piece){ .from = from,
				       .to = to,
				       .reason = reason,
				       .who = who,
				       .stack = walk->link ? walk->link->span->stack : NULL });
}

/* Explains the time from when @context was up to its thread or its CPU. */
static void walk_runner(const struct walk *walk, const struct context *context, uint64_t from,
			uint64_t to)
{
	if (context->thread)
		walk_thread(walk, context->thread, from, to);
	else
		walk_interrupt(walk, context->cpu, from, to);
}

/* Returns whether a timer's @function only wakes the thread that has set it. */
static bool is_sleepers_timer(const char *function)
{
	static const char *const patterns[] = { "hrtimer_wakeup",
						"process_timeout",
						"timerfd_*",
						"posix_timer_fn",
						"it_real_fn",
						"alarmtimer_fired",
						"io_*timeout*",
						"0x*",
						NULL };

	return matches_any(function, patterns);
}

static void add_timer_sleep(const struct walk *walk, const struct context *timer, uint64_t from,
			    uint64_t to)
{
	if (walk->is_network)
		add_sleep(walk, REASON_NETWORK, timer->name ? timer->name : "a timer", from, to);
	else if (walk->work)
		add_sleep(walk, REASON_TIMER_FUNCTION, walk->work, from, to);
	else if (!timer->name && !past_has(walk->past, RS_HRTIMER_ENTRY))
		add_sleep(walk, REASON_TIMER_UNSEEN, NULL, from, to);
	else if (!timer->name || is_sleepers_timer(timer->name))
		add_sleep(walk, REASON_TIMER, NULL, from, to);
	else
		add_sleep(walk, REASON_TIMER_FUNCTION, timer->name, from, to);
}

static void walk_timer(const struct walk *walk, const struct context *timer, uint64_t from,
		       uint64_t to)
{
	const uint64_t due = clamp(timer->due ? timer->due : timer->since, from, to);
	const uint64_t since = clamp(timer->since, due, to);

	add_timer_sleep(walk, timer, from, due);
	walk_late_timer(walk, timer, due, since);
	walk_runner(walk, timer, since, to);
}

static bool is_in_chain(const struct walk *walk, const struct past_thread *thread)
{
	for (const struct link *link = walk->link; link; link = link->waiter)
		if (link->thread == thread)
			return true;
	return false;
}

static void walk_disk(const struct walk *walk, const struct context *request, uint64_t from,
		      uint64_t to)
{
	const uint64_t issued = clamp(request->due, from, to);
	const uint64_t done = clamp(request->since, issued, to);
	uint64_t queued = from;

	/* Another thread, such as a journal's, may have submitted it only during the sleep. */
	if (request->submitter && !is_in_chain(walk, request->submitter)) {
		queued = clamp(request->queued, from, issued);
		walk_thread(walk, request->submitter, from, queued);
	}
	add_sleep(walk, REASON_DISK_QUEUE, request->name, queued, issued);
	add_sleep(walk, REASON_DISK, request->name, issued, done);
	walk_runner(walk, request, done, to);
}

/* What a worker or ksoftirqd did before it was asked to do this has nothing to do with the delay. */
static void walk_request(const struct walk *walk, const struct context *request, uint64_t from,
			 uint64_t to)
{
	const uint64_t since = clamp(request->since, from, to);
	struct walk before = *walk;

	before.is_network |= request->is_network;
	if (request->kind == WAKER_WORK)
		before.work = request->name;
	if (request->requester)
		walk_context(&before, request->requester, from, since);
	else
		add_sleep(walk, REASON_UNSEEN_REQUESTER, request->name, from, since);
	walk_runner(walk, request, since, to);
}

static bool is_worker(const struct past_thread *thread)
{
	return text_starts_with(text_of(thread->thread->name), "kworker/");
}

static void walk_waking_thread(const struct walk *walk, struct past_thread *thread, uint64_t from,
			       uint64_t to)
{
	static const char *const receivers[] = { "napi/*", "backlog_napi/*", NULL };
	struct walk next = *walk;

	if (is_worker(thread) && !past_has(walk->past, RS_WORK_START)) {
		add_sleep(walk, REASON_UNSEEN_WORK, thread->thread->name, from, to);
		return;
	}
	/* A packet that a thread sends to this machine is that thread's doing, and no network's. */
	if (!text_starts_with(text_of(thread->thread->name), "irq/"))
		next.is_network = matches_any(thread->thread->name, receivers);
	next.work = NULL;
	walk_thread(&next, thread, from, to);
}

static void walk_context(const struct walk *walk, const struct context *context, uint64_t from,
			 uint64_t to)
{
	const uint64_t since = clamp(context->since, from, to);

	switch (context->kind) {
	case WAKER_THREAD:
		walk_waking_thread(walk, context->thread, from, to);
		break;
	case WAKER_IRQ:
		add_sleep(walk, walk->is_network ? REASON_NETWORK : REASON_DEVICE, context->name,
			  from, since);
		walk_interrupt(walk, context->cpu, since, to);
		break;
	case WAKER_SOFTIRQ:
	case WAKER_WORK:
		walk_request(walk, context, from, to);
		break;
	case WAKER_TIMER:
		walk_timer(walk, context, from, to);
		break;
	case WAKER_DISK:
		walk_disk(walk, context, from, to);
		break;
	default:
		add_sleep(walk, REASON_UNSEEN_WAKER, NULL, from, to);
	}
}

/* Returns whether events were lost between @from and @to. */
static bool has_loss(const struct past *past, uint64_t from, uint64_t to)
{
	history_for_each(&past->gaps, gap, from, to)
		if (gap.span->kind == SPAN_LOST)
			return true;
	return false;
}

static void walk_sleep(const struct walk *walk, const struct overlap *sleep)
{
	struct explanation *explanation = walk->explanation;
	const struct span *span = sleep->span;

	if (!walk->link->depth && span->stack && sleep->to - sleep->from > explanation->stack_ns) {
		explanation->stack = span->stack;
		explanation->stack_ns = sleep->to - sleep->from;
	}
	/* The waking that has really ended it may be among the lost events. */
	if (has_loss(walk->past, sleep->to, sleep->span_end))
		add_sleep(walk, REASON_LOST, "", sleep->from, sleep->to);
	else if (!span->waker && sleep->span_end == UINT64_MAX)
		add_sleep(walk, REASON_STILL_ASLEEP, NULL, sleep->from, sleep->to);
	else if (!span->waker)
		add_sleep(walk,
			  past_has(walk->past, RS_WAKING) ? REASON_NO_HISTORY : REASON_NO_SWITCHES,
			  NULL, sleep->from, sleep->to);
	else
		walk_context(walk, span->waker, sleep->from, sleep->to);
}

static void walk_span(const struct walk *walk, const struct overlap *each)
{
	struct piece piece = { .from = each->from, .to = each->to, .reason = REASON_NO_HISTORY };

	switch (each->span->kind) {
	case SPAN_RUNNING:
		walk_running(walk, each->span->cpu, each->from, each->to);
		return;
	case SPAN_RUNNABLE:
		walk_runnable(walk, each->span->cpu, each->from, each->to);
		return;
	case SPAN_SLEEPING:
	case SPAN_UNINTERRUPTIBLE:
		walk_sleep(walk, each);
		return;
	case SPAN_THROTTLED:
		piece.reason = REASON_THROTTLED;
		break;
	default:
		if (!walk->past->has_switches)
			piece.reason = REASON_NO_SWITCHES;
	}
	walk_add(walk, piece);
}

static void walk_thread(const struct walk *walk, struct past_thread *thread, uint64_t from,
			uint64_t to)
{
	struct link link = { .waiter = walk->link, .thread = thread };
	struct walk next = *walk;

	if (from >= to)
		return;
	if (walk->link) {
		link.depth = walk->link->depth + 1;
		next.best_prio = MIN(walk->best_prio, walk->link->span->prio);
	}
	if (link.depth > MAX_CHAIN_DEPTH) {
		add_sleep(walk, REASON_TOO_DEEP, "", from, to);
		return;
	}
	/* A sleeping thread cannot have woken itself, so the trace is wrong or incomplete. */
	if (is_in_chain(walk, thread)) {
		add_sleep(walk, REASON_NO_HISTORY, NULL, from, to);
		return;
	}
	next.link = &link;
	history_for_each(&thread->history, each, from, to) {
		link.span = each.span;
		walk_span(&next, &each);
	}
}

/* Explains the time outside the gaps by @thread, or else by @cpu. */
static void walk_between_gaps(struct explanation *explanation, struct past *past,
			      struct past_thread *thread, uint16_t cpu, uint64_t from, uint64_t to)
{
	const struct walk walk = { .explanation = explanation,
				   .past = past,
				   .best_prio = INT16_MAX };
	const uint64_t start = clamp(timeline_metadata(past->timeline)->start, from, to);

	add_sleep(&walk, REASON_TOO_EARLY, "", from, start);
	history_for_each(&past->gaps, each, start, to) {
		if (each.span->kind == SPAN_LOST)
			add_sleep(&walk, REASON_LOST, "", each.from, each.to);
		else if (each.span->kind == SPAN_SUSPENDED)
			add_sleep(&walk, REASON_SUSPENDED, "", each.from, each.to);
		else if (thread)
			walk_thread(&walk, thread, each.from, each.to);
		else
			walk_interrupt(&walk, cpu, each.from, each.to);
	}
}

void chain_explain_thread(struct explanation *explanation, struct past *past,
			  struct past_thread *thread, uint64_t from, uint64_t to)
{
	walk_between_gaps(explanation, past, thread, 0, from, to);
}

void chain_explain_cpu(struct explanation *explanation, struct past *past, uint16_t cpu,
		       uint64_t from, uint64_t to)
{
	walk_between_gaps(explanation, past, NULL, cpu, from, to);
}
