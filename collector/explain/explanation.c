// SPDX-License-Identifier: MIT
/* Sums the pieces of a delay into its parts. */
#include "explain/explanation.h"

#include <sched.h>
#include <stdlib.h>

#include "model/priority.h"

const char *const cause_names[CAUSE_COUNT] = {
#define X(id, name) [CAUSE_##id] = #name,
	CAUSES(X)
#undef X
};

const struct reason_info reasons[REASON_COUNT] = {
#define X(id, its_cause, its_phrase, ...)             \
	[REASON_##id] = { .cause = CAUSE_##its_cause, \
			  .phrase = its_phrase,       \
			  .verdict = __VA_ARGS__ },
	REASONS(X)
#undef X
};

struct party party_of(struct past *past, const struct past_thread *thread, const struct span *span)
{
	const bool has_policies = timeline_metadata(past->timeline)->info.has_policies;
	struct party party = { .prio = thread->own_prio, .policy = UNKNOWN_POLICY };

	party.name = past_name(past, text_of(thread_name(thread->thread)));
	party.tid = thread->thread->tid;
	party.pid = thread->thread->pid;
	if (has_policies && thread->thread->has_run)
		party.policy = thread->thread->policy;
	if (span->kind == SPAN_UNKNOWN)
		return party;
	party.prio = span->own_prio;
	party.is_boosted = span->prio < span->own_prio;
	/* It may have given up a real-time policy since, as cyclictest does when it ends. */
	if (party.prio < MAX_RT_PRIO && (span->policy == SCHED_FIFO || span->policy == SCHED_RR))
		party.policy = span->policy;
	return party;
}

const char *explanation_name(const struct explanation *explanation)
{
	if (explanation->thread.name)
		return explanation->thread.name;
	return explanation->subject;
}

bool explanation_has_loss(const struct explanation *explanation)
{
	for (size_t i = 0; i < explanation->part_count; i++)
		if (explanation->parts[i].reason == REASON_LOST)
			return true;
	return false;
}

static const char *who_of(struct past *past, const struct piece *piece)
{
	if (piece->who)
		return past_name(past, text_of(piece->who));
	if (piece->rival)
		return past_name(past, text_of(thread_name(piece->rival->thread->thread)));
	if (piece->link)
		return past_name(past, text_of(thread_name(piece->link->thread->thread)));
	return past_name(past, text_of(""));
}

static struct part *find_part(struct explanation *explanation, enum reason reason, const char *who)
{
	for (size_t i = 0; i < explanation->part_count; i++)
		if (explanation->parts[i].reason == reason && explanation->parts[i].who == who)
			return &explanation->parts[i];
	return NULL;
}

static struct part *get_part(struct explanation *explanation, enum reason reason, const char *who)
{
	static const char others[] = "[others]";
	struct part *part = find_part(explanation, reason, who);

	if (part)
		return part;
	if (explanation->part_count >= MAX_PARTS && who != others)
		return get_part(explanation, reason, others);
	explanation->parts = make_room(explanation->parts, explanation->part_count, sizeof(*part));
	part = &explanation->parts[explanation->part_count++];
	*part = (struct part){ .reason = reason, .who = who };
	return part;
}

static void keep_chain(struct part *part, struct past *past, const struct piece *piece)
{
	const struct link *link = piece->link;

	free(part->chain);
	part->chain_length = link ? link->depth : 0;
	part->chain = xcalloc(part->chain_length, sizeof(*part->chain));
	for (; link && link->depth; link = link->waiter)
		part->chain[link->depth - 1] = party_of(past, link->thread, link->span);
	part->rival = (struct party){ 0 };
	if (piece->rival)
		part->rival = party_of(past, piece->rival->thread, piece->rival);
}

/* This is Boyer and Moore's vote, which finds a majority without a count for each stack. */
static void vote_for_stack(struct part *part, const struct callstack *stack, uint64_t ns)
{
	if (stack == part->stack) {
		part->stack_lead_ns += ns;
	} else if (ns > part->stack_lead_ns) {
		part->stack = stack;
		part->stack_lead_ns = ns - part->stack_lead_ns;
	} else {
		part->stack_lead_ns -= ns;
	}
}

static void add_step(struct explanation *explanation, struct past *past, const struct piece *piece,
		     const char *who)
{
	struct step step = { piece->from, piece->to, piece->reason, who, explanation->thread };

	if (piece->link)
		step.thread = party_of(past, piece->link->thread, piece->link->span);
	if (explanation->step_count) {
		struct step *last = &explanation->steps[explanation->step_count - 1];

		if (last->to == step.from && last->reason == step.reason && last->who == who &&
		    last->thread.tid == step.thread.tid) {
			last->to = step.to;
			return;
		}
	}
	if (explanation->step_count == MAX_STEPS)
		return;
	explanation->steps = make_room(explanation->steps, explanation->step_count, sizeof(step));
	explanation->steps[explanation->step_count++] = step;
}

void explanation_add(struct explanation *explanation, struct past *past, const struct piece *piece)
{
	const uint64_t ns = piece->to - piece->from;
	struct part *part;

	if (piece->from >= piece->to)
		return;
	part = get_part(explanation, piece->reason, who_of(past, piece));
	part->ns += ns;
	if (ns > part->longest_ns) {
		part->longest_ns = ns;
		keep_chain(part, past, piece);
	}
	if (piece->stack)
		vote_for_stack(part, piece->stack, ns);
	if (explanation->keeps_steps)
		add_step(explanation, past, piece, part->who);
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;

	if (a->ns != b->ns)
		return compare_u64(b->ns, a->ns);
	if (a->reason != b->reason)
		return compare_u64(a->reason, b->reason);
	return strcmp(a->who, b->who);
}

void explanation_sort(struct explanation *explanation)
{
	if (explanation->part_count)
		qsort(explanation->parts, explanation->part_count, sizeof(*explanation->parts),
		      compare_parts);
}

void explanation_destroy(struct explanation *explanation)
{
	for (size_t i = 0; i < explanation->part_count; i++)
		free(explanation->parts[i].chain);
	free(explanation->parts);
	free(explanation->steps);
}
