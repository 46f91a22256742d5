// SPDX-License-Identifier: MIT
/* Searches a callee's control flow for a return instruction. */
#include "code/callees.h"

#include <stdlib.h>

#define MAX_DEPTH 6
#define MAX_DECODED 200000

void callees_init(struct callees *callees, struct code_image *image)
{
	*callees = (struct callees){ .image = image };
	map_init(&callees->known);
}

void callees_destroy(struct callees *callees)
{
	map_destroy(&callees->known);
}

/* The search of one function. */
struct search {
	struct callees *callees;
	int depth;
	struct map seen;
	uint64_t *pending;
	size_t pending_count;
};

static void add_pending(struct search *search, uint64_t address)
{
	search->pending = make_room(search->pending, search->pending_count, sizeof(address));
	search->pending[search->pending_count++] = address;
}

static enum returning ask(struct callees *callees, const struct instruction *call, int depth);

/* Returns what the instruction at @address shows by itself, and adds those that may follow it. */
static enum returning visit(struct search *search, uint64_t address) // NOLINT(misc-no-recursion)
{
	struct callees *callees = search->callees;
	struct instruction insn;
	struct extent extent;

	if (++callees->decoded > MAX_DECODED || !image_decode(callees->image, address, &insn))
		return RETURNS_MAYBE;
	if (map_insert(&search->seen, address)->number++)
		return RETURNS_NEVER;
	if (insn.flow == FLOW_RETURN)
		return RETURNS_SURELY;
	if (insn.flow == FLOW_INDIRECT)
		return RETURNS_MAYBE;
	if (insn.flow == FLOW_BRANCH || insn.flow == FLOW_JUMP)
		add_pending(search, insn.target);
	if (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH)
		add_pending(search, address + insn.size);
	if (insn.flow != FLOW_CALL)
		return RETURNS_NEVER;

	extent = image_extent(callees->image, address);
	if (insn.is_conditional || ((!extent.size || extent_holds(&extent, address + insn.size)) &&
				    ask(callees, &insn, search->depth + 1) != RETURNS_NEVER))
		add_pending(search, address + insn.size);
	/* It may return from an exception's handler, or by a trick such as a retpoline. */
	if (extent.has_handlers || extent_holds(&extent, insn.target))
		return RETURNS_MAYBE;
	return RETURNS_NEVER;
}

// NOLINTNEXTLINE(misc-no-recursion)
static enum returning ask(struct callees *callees, const struct instruction *call, int depth)
{
	struct search search = { .callees = callees, .depth = depth };
	enum returning answer = RETURNS_NEVER;
	struct map_entry *known;

	/* Hardly any pointer to a function has a type that tells the compiler otherwise. */
	if (!call->target)
		return RETURNS_SURELY;
	if (depth == MAX_DEPTH)
		return RETURNS_MAYBE;
	known = map_insert(&callees->known, call->target);
	if (known->number)
		return (enum returning)known->number;
	/* This is the answer to a recursive call. */
	known->number = RETURNS_MAYBE;

	map_init(&search.seen);
	add_pending(&search, call->target);
	while (search.pending_count && answer != RETURNS_SURELY) {
		const enum returning shown = visit(&search, search.pending[--search.pending_count]);

		if (shown != RETURNS_NEVER)
			answer = shown;
	}
	free(search.pending);
	map_destroy(&search.seen);
	map_find(&callees->known, call->target)->number = answer;
	return answer;
}

enum returning callees_ask(struct callees *callees, const struct instruction *call)
{
	if (call->is_conditional)
		return RETURNS_SURELY;
	return ask(callees, call, 0);
}
