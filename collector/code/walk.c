// SPDX-License-Identifier: MIT
/*
 * A breakpoint in data, or inside an instruction, would change the program. So the walk decodes
 * only what direct jumps reach, tail calls included. Where a function also has a switch or a
 * handler, it sweeps the rest of the function's extent. It then looks for any sign that it has
 * taken data for code, and gives up if there is one.
 */
#include "code/walk.h"

#include <stdlib.h>

#define MAX_STEPS 50000
#define MAX_INSTRUCTION_SIZE 15
#define MAX_PADDING 64
/* How many instructions may lie between taking a label's address and jumping through it. */
#define MAX_DISPATCH_LENGTH 16

#define HAS_DATA "it seems to have data among its instructions"
#define HAS_NO_END "the file does not say where it ends"

/* A place from which the walk has yet to go on. */
struct path {
	uint64_t address;
	bool is_in_frame;
	bool is_swept;
};

/* An extent that the walk has entered. */
struct part {
	struct extent extent;
	bool has_switch;
	bool has_frameless_switch;
	bool is_swept;
};

void walk_give_up(struct walk *walk, uint64_t address, const char *problem)
{
	if (walk->problem)
		return;
	walk->problem = problem;
	walk->problem_address = address;
}

/* Gives up, and distrusts what was decoded from @address on. */
static void suspect_data(struct walk *walk, uint64_t address)
{
	walk_give_up(walk, address, HAS_DATA);
	walk->doubtful_from = MIN(walk->doubtful_from, address);
}

const struct step *walk_step_at(const struct walk *walk, uint64_t address)
{
	const size_t number = map_find(&walk->by_address, address)->number;

	return number ? &walk->steps[number - 1] : NULL;
}

const struct step *walk_step_across(const struct walk *walk, uint64_t address)
{
	for (unsigned int back = 1; back < MAX_INSTRUCTION_SIZE; back++) {
		const struct step *step = walk_step_at(walk, address - back);

		if (step && step->insn.size > back)
			return step;
	}
	return NULL;
}

bool step_may_be_switch(const struct step *step)
{
	const struct instruction *insn = &step->insn;

	/* One word of memory is a pointer to a function, such as a virtual one. */
	return insn->is_switch || step->is_in_frame || !insn->operand.is_in_memory ||
	       insn->operand.index != RS_NO_REGISTER;
}

static void add_path(struct walk *walk, const struct step *from, uint64_t address)
{
	struct path path = { address, from->is_in_frame, from->is_swept };

	if (from->insn.stack != STACK_KEPT)
		path.is_in_frame = from->insn.stack == STACK_GROWS;
	walk->pending = make_room(walk->pending, walk->pending_count, sizeof(path));
	walk->pending[walk->pending_count++] = path;
}

static void add_jump(struct walk *walk, const struct step *from, uint64_t target)
{
	if (target)
		map_insert(&walk->jump_targets, target)->number = 1;
	add_path(walk, from, target);
}

/* Returns the part that holds @address, or NULL. Other parts may move. */
static struct part *enter_part(struct walk *walk, uint64_t address)
{
	const struct extent extent = image_extent(walk->image, address);

	if (!extent.size)
		return NULL;
	for (size_t i = walk->part_count; i--;)
		if (walk->parts[i].extent.start == extent.start)
			return &walk->parts[i];
	if (extent.is_fragment && !walk->fragment.size)
		walk->fragment = extent;
	walk->parts = make_room(walk->parts, walk->part_count, sizeof(*walk->parts));
	walk->parts[walk->part_count] = (struct part){ .extent = extent };
	return &walk->parts[walk->part_count++];
}

/* Goes on to the next instruction. Assembly code may run on into the function that follows it. */
static void fall_through(struct walk *walk, const struct step *step, const struct part *part)
{
	const uint64_t end = step->insn.address + step->insn.size;
	struct instruction padding;
	uint64_t next = end;

	if (!part || extent_holds(&part->extent, next)) {
		add_path(walk, step, next);
		return;
	}
	if (step->is_swept)
		return;
	while (!image_extent(walk->image, next).size) {
		if (next - end > MAX_PADDING || !image_decode(walk->image, next, &padding) ||
		    !padding.is_nop)
			return;
		next += padding.size;
	}
	add_path(walk, step, next);
}

static void follow_call(struct walk *walk, const struct step *step, const struct part *part)
{
	const struct instruction *call = &step->insn;
	const uint64_t next = call->address + call->size;
	struct instruction after;
	enum returning returning;

	if (part && !extent_holds(&part->extent, next))
		return;
	/* Such a call is a retpoline, or puts the address of the data after it on the stack. */
	if (part && extent_holds(&part->extent, call->target) &&
	    call->target != part->extent.start) {
		walk_give_up(walk, call->address, "it calls into its own middle");
		return;
	}
	returning = callees_ask(&walk->callees, call);
	if (returning == RETURNS_NEVER)
		return;
	/* This may be the padding before a loop, or that after the function's end. */
	if (!part && returning == RETURNS_MAYBE && image_decode(walk->image, next, &after) &&
	    after.is_nop) {
		walk_give_up(walk, next, HAS_NO_END);
		return;
	}
	add_path(walk, step, next);
}

static void follow_indirect_jump(struct walk *walk, const struct step *step, struct part *part)
{
	if (!step_may_be_switch(step))
		return;
	if (part) {
		part->has_switch = true;
		part->has_frameless_switch |= !step->is_in_frame;
	} else if (step->is_in_frame || step->insn.is_switch) {
		walk_give_up(walk, step->insn.address, HAS_NO_END);
	}
}

/* A tail call through the PLT is followed if the file itself has the function. */
static void follow_jump(struct walk *walk, const struct step *step)
{
	uint64_t target = step->insn.target;

	if (image_is_in_plt(walk->image, target)) {
		const uint64_t slot = image_slot_of(walk->image, target);

		if (slot) {
			target = image_function_in(walk->image, slot);
			if (!target)
				return;
		}
	}
	add_jump(walk, step, target);
}

static void follow(struct walk *walk, const struct step *step)
{
	const struct instruction *insn = &step->insn;
	struct part *part = enter_part(walk, insn->address);

	switch ((enum flow)insn->flow) {
	case FLOW_NEXT:
		fall_through(walk, step, part);
		break;
	case FLOW_BRANCH:
		add_jump(walk, step, insn->target);
		fall_through(walk, step, part);
		break;
	case FLOW_JUMP:
		follow_jump(walk, step);
		break;
	case FLOW_CALL:
		follow_call(walk, step, part);
		break;
	case FLOW_INDIRECT:
		follow_indirect_jump(walk, step, part);
		/* fall through */
	case FLOW_RETURN:
		if (insn->is_conditional)
			fall_through(walk, step, part);
		break;
	case FLOW_TRAP:
		break;
	}
}

static void follow_pending_paths(struct walk *walk)
{
	while (walk->pending_count) {
		const struct path path = walk->pending[--walk->pending_count];
		struct step step = { .is_in_frame = path.is_in_frame, .is_swept = path.is_swept };

		if (walk_step_at(walk, path.address))
			continue;
		if (walk->step_count == MAX_STEPS) {
			walk_give_up(walk, path.address, "it is too long");
		} else if (!image_decode(walk->image, path.address, &step.insn)) {
			walk_give_up(walk, path.address, "it has an instruction that is not known");
		} else if (step.insn.is_implausible) {
			suspect_data(walk, path.address);
		} else {
			walk->steps = make_room(walk->steps, walk->step_count, sizeof(step));
			walk->steps[walk->step_count++] = step;
			map_insert(&walk->by_address, path.address)->number = walk->step_count;
			follow(walk, &step);
		}
	}
}

/* Walks from each instruction of @extent that has not been reached. */
static void sweep(struct walk *walk, struct extent extent, bool is_in_frame)
{
	const struct step start = { .is_in_frame = is_in_frame, .is_swept = true };
	uint64_t address = extent.start;

	while (extent_holds(&extent, address) && !walk->problem) {
		const struct step *step;

		add_path(walk, &start, address);
		follow_pending_paths(walk);
		step = walk_step_at(walk, address);
		if (step)
			address += step->insn.size;
	}
	if (address != extent.start + extent.size)
		walk_give_up(walk, address, HAS_DATA);
}

/* Sweeps one part that needs it. Returns false if none does. */
static bool sweep_next_part(struct walk *walk)
{
	bool has_switch = false, has_frameless_switch = false;

	for (size_t i = 0; i < walk->part_count; i++) {
		has_switch |= walk->parts[i].has_switch;
		has_frameless_switch |= walk->parts[i].has_frameless_switch;
	}
	for (size_t i = 0; i < walk->part_count; i++) {
		struct part *part = &walk->parts[i];

		/* A switch's table may lead into the function's cold part. */
		if (!part->is_swept && (part->has_switch || part->extent.has_handlers ||
					(part->extent.is_fragment && has_switch))) {
			part->is_swept = true;
			sweep(walk, part->extent, !has_frameless_switch);
			return true;
		}
	}
	return false;
}

/* Returns whether @taker puts an address in a register to jump through it, and not to read it. */
static bool takes_label(struct walk *walk, const struct instruction *taker)
{
	struct instruction insn = *taker;

	for (int i = 0; i < MAX_DISPATCH_LENGTH; i++) {
		if (!image_decode(walk->image, insn.address + insn.size, &insn) ||
		    insn.base == taker->holder)
			return false;
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH)
			return insn.flow == FLOW_INDIRECT;
	}
	return false;
}

/* Checks that the program does not use anything that was decoded as data. */
static void check_references(struct walk *walk)
{
	struct map labels;

	map_init(&labels);
	for (size_t i = 0; i < walk->step_count; i++) {
		const struct instruction *insn = &walk->steps[i].insn;

		if (insn->holder != RS_NO_REGISTER && walk_step_at(walk, insn->reference) &&
		    (map_find(&walk->jump_targets, insn->reference)->number ||
		     image_extent(walk->image, insn->reference).start == insn->reference ||
		     takes_label(walk, insn)))
			map_insert(&labels, insn->reference)->number = 1;
	}
	for (size_t i = 0; i < walk->step_count; i++) {
		const struct instruction *insn = &walk->steps[i].insn;
		const uint64_t address = insn->reference;

		if (insn->holder != RS_NO_REGISTER && map_find(&labels, address)->number)
			continue;
		if (address && (walk_step_at(walk, address) || walk_step_across(walk, address)))
			suspect_data(walk, address);
	}
	map_destroy(&labels);
}

static void check_overlaps(struct walk *walk)
{
	for (size_t i = 0; i < walk->step_count; i++) {
		const struct instruction *insn = &walk->steps[i].insn;
		const struct step *outer = walk_step_across(walk, insn->address);

		/* glibc jumps over a LOCK prefix while a process has one thread. */
		if (outer && !(outer->insn.is_unsafe && outer->insn.size == insn->size + 1 &&
			       outer->insn.address + 1 == insn->address && insn->flow == FLOW_NEXT))
			suspect_data(walk, outer->insn.address);
	}
}

void walk_init(struct walk *walk, struct code_image *image, uint64_t entry)
{
	*walk = (struct walk){ .image = image, .doubtful_from = UINT64_MAX };
	map_init(&walk->by_address);
	map_init(&walk->jump_targets);
	callees_init(&walk->callees, image);

	add_path(walk, &(struct step){ 0 }, entry);
	follow_pending_paths(walk);
	while (!walk->problem && sweep_next_part(walk))
		;
	check_references(walk);
	check_overlaps(walk);
}

void walk_destroy(struct walk *walk)
{
	callees_destroy(&walk->callees);
	map_destroy(&walk->jump_targets);
	map_destroy(&walk->by_address);
	free(walk->parts);
	free(walk->pending);
	free(walk->steps);
}
