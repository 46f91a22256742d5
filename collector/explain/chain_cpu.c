// SPDX-License-Identifier: MIT
/* Explains a time by what one CPU did then: for a thread that ran there, or waited for it. */
#include <stdio.h>

#include "explain/chain.h"
#include "model/priority.h"

/* An idle CPU that has a thread to run for this long is more likely throttled than slow to wake. */
#define MAX_LIKELY_IDLE_EXIT_NS (2 * NS_PER_MS)

static struct piece piece_of(const struct overlap *each, enum reason reason)
{
	return (struct piece){
		.from = each->from, .to = each->to, .reason = reason, .stack = each->span->stack
	};
}

/* Blames the thread that is on the CPU, or the function that it runs as a worker. */
static void add_rival(const struct walk *walk, const struct overlap *each, enum reason reason)
{
	struct piece piece = piece_of(each, reason);

	piece.rival = each->span;
	if (each->span->activity == ACTIVITY_WORK)
		piece.who = each->span->name;
	walk_add(walk, piece);
}

static void add_idle(const struct walk *walk, const struct overlap *each, enum reason reason)
{
	struct piece piece = piece_of(each, reason);
	char name[16];

	snprintf(name, sizeof(name), "CPU %u", each->span->cpu);
	piece.who = name;
	walk_add(walk, piece);
}

/* Explains a span that is no thread's. Returns false, and does nothing, for any other. */
static bool add_interrupt(const struct walk *walk, const struct overlap *each)
{
	struct piece piece = piece_of(each, REASON_NO_HISTORY);

	if (each->span->kind == SPAN_THREAD || each->span->kind == SPAN_IDLE)
		return false;
	if (each->span->kind != SPAN_UNKNOWN) {
		piece.reason = each->span->kind == SPAN_IRQ ? REASON_IRQ : REASON_SOFTIRQ;
		piece.who = each->span->name;
	}
	walk_add(walk, piece);
	return true;
}

static void add_own_work(const struct walk *walk, const struct overlap *each)
{
	const bool is_waited_for = walk->link->depth;
	struct piece piece = piece_of(each, is_waited_for ? REASON_WAITING : REASON_RUNNING);

	piece.who = each->span->name;
	if (each->span->activity == ACTIVITY_WORK) {
		piece.reason = is_waited_for ? REASON_WAITING_FOR_WORK : REASON_RUNNING_FUNCTION;
	} else if (each->span->activity == ACTIVITY_RECLAIM) {
		piece.reason = REASON_RECLAIM;
	} else if (each->span->activity == ACTIVITY_FAULT) {
		piece.reason = REASON_FAULT;
		piece.who = span_faulted_memory(each->span);
	}
	walk_add(walk, piece);
}

void walk_running(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to)
{
	history_for_each(&walk->past->cpus[cpu].history, each, from, to) {
		if (add_interrupt(walk, &each))
			continue;
		if (each.span->thread == walk->link->thread)
			add_own_work(walk, &each);
		else
			walk_add(walk, piece_of(&each, REASON_NO_HISTORY));
	}
}

/* Blames the code of @masking for @each, a part of a CPU's span. */
static void add_masking(const struct walk *walk, const struct overlap *each,
			const struct span *masking, enum reason reason)
{
	struct piece piece = piece_of(each, reason);

	piece.who = masking->name;
	piece.stack = masking->stack;
	piece.rival = each->span;
	/* The interrupt came in user space, where nothing can mask it. */
	if (reason == REASON_IRQS_OFF && !masking->stack)
		piece.reason = REASON_STOLEN;
	walk_add(walk, piece);
}

/* Returns the part of @each that @masking covers. */
static struct overlap narrowed(const struct overlap *each, const struct overlap *masking)
{
	return (struct overlap){ .from = masking->from, .to = masking->to, .span = each->span };
}

/* In a trace that has the group "timer", only a brief masking goes unreported. */
static bool may_hide_masking(const struct walk *walk, uint64_t ns)
{
	return ns >= RS_MIN_MASKED_NS && !past_has(walk->past, RS_PREEMPT_OFF);
}

static void add_unpreemptible(const struct walk *walk, const struct overlap *each)
{
	const struct past_cpu *cpu = &walk->past->cpus[each->span->cpu];

	history_for_each(&cpu->preempt_off, masking, each->from, each->to) {
		const struct overlap part = narrowed(each, &masking);

		if (masking.span->kind == SPAN_MASKED)
			add_masking(walk, &part, masking.span, REASON_PREEMPT_OFF);
		else if (may_hide_masking(walk, part.to - part.from))
			add_rival(walk, &part, REASON_UNSEEN_MASKING);
		else
			add_rival(walk, &part, REASON_PREEMPT_OFF);
	}
}

/* The thread on the CPU has a lower priority than the one that waits for it. */
static void add_lesser_rival(const struct walk *walk, const struct overlap *each)
{
	const struct past_cpu *cpu = &walk->past->cpus[each->span->cpu];

	history_for_each(&cpu->irqs_off, masking, each->from, each->to) {
		const struct overlap part = narrowed(each, &masking);

		if (masking.span->kind == SPAN_MASKED)
			add_masking(walk, &part, masking.span, REASON_IRQS_OFF);
		else
			add_unpreemptible(walk, &part);
	}
}

static void add_thread_ahead(const struct walk *walk, const struct overlap *each)
{
	const struct span *rival = each->span;

	if (prio_outranks(walk->link->span->prio, rival->prio))
		add_lesser_rival(walk, each);
	else if (prio_outranks(walk->best_prio, rival->prio))
		add_rival(walk, each, REASON_INVERSION);
	else
		add_rival(walk, each, REASON_PREEMPTED);
}

/* Returns whether the scheduler has left the CPU idle, although it knew of the thread. */
static bool is_passed_over(const struct walk *walk, const struct overlap *idle)
{
	return idle->span->follows_switch && idle->span->start > walk->link->span->start &&
	       idle->span_end - idle->span->start >= RS_MIN_MASKED_NS;
}

void walk_runnable(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to)
{
	bool is_throttled = false;

	history_for_each(&walk->past->cpus[cpu].history, each, from, to) {
		if (add_interrupt(walk, &each))
			continue;
		if (each.span->kind == SPAN_THREAD) {
			add_thread_ahead(walk, &each);
			continue;
		}
		is_throttled |= is_passed_over(walk, &each);
		if (is_throttled)
			walk_add(walk, piece_of(&each, REASON_THROTTLED));
		else if (to - from > MAX_LIKELY_IDLE_EXIT_NS && !past_has(walk->past, RS_THROTTLED))
			add_idle(walk, &each, REASON_UNSEEN_THROTTLING);
		else
			add_idle(walk, &each, REASON_IDLE);
	}
}

static void add_timer_latency(const struct walk *walk, const struct overlap *each)
{
	walk_add(walk,
		 (struct piece){ .from = each->from, .to = each->to, .reason = REASON_TIMER_LATE });
}

/*
 * A masking is known only from when some timer was due. If this timer was due before that one, and
 * got no interrupt, then the masking had begun by then.
 */
static void add_missing_interrupt(const struct walk *walk, const struct context *timer,
				  const struct overlap *each, uint64_t late_ns)
{
	const struct history *maskings = &walk->past->cpus[timer->cpu].irqs_off;

	history_for_each(maskings, masking, each->from, each->to) {
		if (masking.span->kind == SPAN_MASKED) {
			add_masking(walk, each, masking.span, REASON_IRQS_OFF);
			return;
		}
	}
	if (may_hide_masking(walk, late_ns))
		add_rival(walk, each, REASON_UNSEEN_MASKING);
	else
		add_timer_latency(walk, each);
}

void walk_late_timer(const struct walk *walk, const struct context *timer, uint64_t from,
		     uint64_t to)
{
	history_for_each(&walk->past->cpus[timer->cpu].history, each, from, to) {
		if (each.span->kind == SPAN_IDLE && timer->is_inexact)
			add_timer_latency(walk, &each);
		else if (each.span->kind == SPAN_IDLE)
			add_idle(walk, &each, REASON_IDLE);
		else if (each.span->kind == SPAN_THREAD || each.span->kind == SPAN_SOFTIRQ)
			add_missing_interrupt(walk, timer, &each, to - from);
		else
			add_interrupt(walk, &each);
	}
}

void walk_interrupt(const struct walk *walk, uint16_t cpu, uint64_t from, uint64_t to)
{
	history_for_each(&walk->past->cpus[cpu].history, each, from, to) {
		if (add_interrupt(walk, &each))
			continue;
		if (each.span->kind == SPAN_IDLE)
			add_idle(walk, &each, REASON_IDLE);
		else
			add_rival(walk, &each, REASON_WAITING_FOR_SOFTIRQ);
	}
}
