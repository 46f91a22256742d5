// SPDX-License-Identifier: MIT
/*
 * A call begins at one site, and ends at a return. If it jumps to code that was not walked, such as
 * another file's, its end is seen in its caller; or failing that, is cut short at the jump.
 */
#include "code/sites.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "code/walk.h"

#define MAX_SKIPPED_INSTRUCTIONS 32
/* RISC-V allows this many instructions in an atomic sequence, and ARM's are no longer. */
#define MAX_ATOMIC_LENGTH 16
#define MAX_GO_CHECK_LENGTH 8
#define MAX_GO_GROWTH_LENGTH 80

#define NOT_STEPPABLE "the kernel cannot safely step the instruction there"

/* Returns the site at @address, to which it adds @role. Other sites may move. */
static struct rs_site *add_site(struct sites *sites, const struct code_image *image,
				uint64_t address, enum rs_site_role role)
{
	const struct elf_segment *segment = elf_segment_at(&image->elf, address);
	const uint64_t offset = address - segment->address + segment->offset;
	size_t index = 0;

	while (index < sites->count && sites->all[index].offset != offset)
		index++;
	if (index == sites->count) {
		sites->all = make_room(sites->all, sites->count++, sizeof(*sites->all));
		sites->all[index] = (struct rs_site){ .offset = offset };
	}
	sites->all[index].roles |= role;
	return &sites->all[index];
}

static struct rs_code_range range_from(const struct instruction *site, uint64_t start,
				       uint64_t size)
{
	return (struct rs_code_range){ (int32_t)(start - site->address), (uint32_t)size };
}

/* A jump outside a frame may be a tail call or a switch. Its target tells, when it runs. */
static void add_indirect_jump(struct sites *sites, const struct walk *walk, const struct step *step)
{
	const struct instruction *insn = &step->insn;
	const struct extent own = image_extent(walk->image, insn->address);
	struct rs_site *site = add_site(sites, walk->image, insn->address, RS_SITE_JUMP);

	if (!own.size || !step_may_be_switch(step))
		return;
	site->target = insn->operand;
	/* A jump to the function's own start is a new call. */
	site->followed[0] = range_from(insn, own.start + 1, own.size - 1);
	site->followed[1] = range_from(insn, walk->fragment.start, walk->fragment.size);
}

/* The walk followed the file's own function, but another file's may take its place in @slot. */
static void add_jump_to_plt(struct sites *sites, const struct code_image *image,
			    const struct instruction *insn, uint64_t slot)
{
	struct rs_site *site = add_site(sites, image, insn->address, RS_SITE_JUMP);
	const uint64_t function = image_function_in(image, slot);

	if (!function)
		return;
	site->target = (struct rs_operand){
		.displacement = (int32_t)(slot - insn->address),
		.base = RS_PC,
		.index = RS_NO_REGISTER,
		.is_in_memory = true,
	};
	site->followed[0] = range_from(insn, function, 1);
	/* Until its first use, the slot leads back into the PLT. */
	site->followed[1] = range_from(insn, image->plts[0].address, image->plts[0].size);
}

/* Adds a site if a call can end at @step. Returns whether it did. */
static bool add_end(struct sites *sites, const struct walk *walk, const struct step *step)
{
	const struct instruction *insn = &step->insn;
	uint64_t slot = 0;

	if (insn->flow == FLOW_JUMP && image_is_in_plt(walk->image, insn->target))
		slot = image_slot_of(walk->image, insn->target);
	if (slot)
		add_jump_to_plt(sites, walk->image, insn, slot);
	else if (insn->flow == FLOW_RETURN)
		add_site(sites, walk->image, insn->address, RS_SITE_RETURN);
	else if (insn->flow == FLOW_INDIRECT && !step->is_in_frame && !insn->is_switch)
		add_indirect_jump(sites, walk, step);
	else
		return false;
	return true;
}

void sites_keep_only_call(struct sites *sites, const char *why)
{
	copy_text(sites->why_instants, sizeof(sites->why_instants), why, SIZE_MAX);
	sites->count = 1;
	sites->all[0].roles = RS_SITE_INSTANT;
}

/* Adds the sites at which a call can end, or else says why its calls must be instants. */
static void add_ends(struct sites *sites, struct walk *walk)
{
	char why[sizeof(sites->why_instants)] = "";

	for (size_t i = 0; i < walk->step_count && !walk->problem; i++)
		if (add_end(sites, walk, &walk->steps[i]) && walk->steps[i].insn.is_unsafe)
			walk_give_up(walk, walk->steps[i].insn.address,
				     "the kernel cannot probe the instruction by which it ends");
	if (walk->problem)
		snprintf(why, sizeof(why), "%s (at 0x%" PRIx64 ")", walk->problem,
			 walk->problem_address);
	else if (sites->count > RS_MAX_SITES)
		snprintf(why, sizeof(why), "it needs %zu breakpoints, and a probe may have %d",
			 sites->count, RS_MAX_SITES);
	if (why[0])
		sites_keep_only_call(sites, why);
}

/* Returns whether the instruction after @call can have a site that only a return reaches. */
static bool can_resume_after(struct code_image *image, const struct instruction *call)
{
	const struct extent caller = image_extent(image, call->address);
	const uint64_t address = call->address + call->size;
	const struct step *next;
	struct walk walk;
	bool result;

	if (!extent_holds(&caller, address) || image_is_go(image, address))
		return false;
	walk_init(&walk, image, caller.start);
	next = walk_step_at(&walk, address);
	/* After a longjmp() or an exception, a jump there would pass for the return. */
	result = !walk.problem && walk_step_at(&walk, call->address) && next &&
		 !next->insn.is_unsafe && !map_find(&walk.jump_targets, address)->number;
	walk_destroy(&walk);
	return result;
}

/* If calls may jump away, adds sites after as many of the direct calls of @entry as fit. */
static void add_resumes(struct sites *sites, struct code_image *image, uint64_t entry)
{
	struct instruction call = { 0 };
	bool may_jump_away = false;

	for (size_t i = 0; i < sites->count; i++)
		if (sites->all[i].roles & RS_SITE_JUMP)
			may_jump_away = true;
	while (may_jump_away && sites->count < RS_MAX_SITES && image_next_call(image, entry, &call))
		if (can_resume_after(image, &call))
			add_site(sites, image, call.address + call.size, RS_SITE_RESUME);
}

/* Returns whether the code at @address calls something and then jumps to @entry. */
static bool grows_go_stack(struct code_image *image, uint64_t address, uint64_t entry)
{
	struct instruction insn;
	bool has_called = false;

	for (int i = 0; i < MAX_GO_GROWTH_LENGTH && image_decode(image, address, &insn); i++) {
		if (insn.stack != STACK_KEPT || (insn.flow != FLOW_NEXT && insn.flow != FLOW_CALL))
			return has_called && insn.flow == FLOW_JUMP && insn.target == entry;
		has_called |= insn.flow == FLOW_CALL;
		address += insn.size;
	}
	return false;
}

/*
 * A Go function begins with a check of its stack, and begins again when the stack has grown or the
 * goroutine has yielded. Returns the address after the check, which a call passes only once.
 */
static uint64_t skip_go_stack_check(struct code_image *image, uint64_t entry)
{
	uint64_t address = entry, body = entry;
	struct instruction insn;

	for (int i = 0; i < MAX_GO_CHECK_LENGTH && image_decode(image, address, &insn); i++) {
		address += insn.size;
		if (insn.flow == FLOW_NEXT && insn.stack == STACK_KEPT)
			continue;
		if (insn.flow != FLOW_BRANCH)
			break;
		if (grows_go_stack(image, insn.target, entry))
			body = address;
		else if (grows_go_stack(image, address, entry))
			body = address = insn.target;
		else
			break;
	}
	return body;
}

/*
 * Returns the first address from @address on that can have a breakpoint, provided that the
 * arguments are still the same there; or else 0.
 */
static uint64_t first_safe_address(struct code_image *image, uint64_t address)
{
	struct instruction insn;

	for (int i = 0; i < MAX_SKIPPED_INSTRUCTIONS && image_decode(image, address, &insn); i++) {
		if (!insn.is_unsafe)
			return address;
		if (!insn.keeps_arguments)
			break;
		address += insn.size;
	}
	return 0;
}

static const char *probe_entry(struct sites *sites, struct walk *walk, uint64_t entry)
{
	struct code_image *image = walk->image;
	const bool is_go = image_is_go(image, entry);
	const uint64_t body = is_go ? skip_go_stack_check(image, entry) : entry;
	const uint64_t address = first_safe_address(image, body);

	if (!address || walk_step_across(walk, address))
		return NOT_STEPPABLE;
	add_site(sites, image, address, RS_SITE_CALL);
	for (uint64_t each = body; each <= address && !is_go; each++)
		if (map_find(&walk->jump_targets, each)->number)
			sites->loops_to_entry = true;
	sites->has_other_convention = is_go && image->elf.machine == EM_X86_64;

	if (is_go)
		sites_keep_only_call(sites,
				     "it is Go code, whose calls move between stacks and threads");
	else if (elf_is_arm(&image->elf))
		sites_keep_only_call(sites, "returns are not probed in 32-bit ARM code");
	else
		add_ends(sites, walk);
	add_resumes(sites, image, entry);
	return NULL;
}

/* A trap between a load-exclusive and its store would make the store fail every time. */
static bool is_in_atomic_sequence(const struct walk *walk, uint64_t address)
{
	for (unsigned int back = 1; back <= 4 * MAX_ATOMIC_LENGTH; back++) {
		const struct step *step = walk_step_at(walk, address - back);

		if (step && (step->insn.begins_atomic || step->insn.ends_atomic))
			return step->insn.begins_atomic;
	}
	return false;
}

static const char *probe_inside(struct sites *sites, const struct walk *walk, uint64_t address)
{
	const struct step *step = walk_step_at(walk, address);

	if (walk_step_across(walk, address))
		return "it is not the start of an instruction";
	if (!step || address >= walk->doubtful_from || (step->is_swept && walk->problem))
		return "it may be data, since no jump in its function can be shown to lead there";
	address = first_safe_address(walk->image, address);
	if (!address || walk_step_across(walk, address))
		return NOT_STEPPABLE;
	if (is_in_atomic_sequence(walk, address))
		return "it is in an atomic sequence, which a breakpoint would repeat for ever";

	add_site(sites, walk->image, address, RS_SITE_INSIDE);
	sites->is_inside = true;
	snprintf(sites->why_instants, sizeof(sites->why_instants),
		 "it is not the start of a function, so it has no arguments or caller either");
	return NULL;
}

const char *sites_init(struct sites *sites, struct code_image *image, uint64_t address,
		       bool is_entry)
{
	const struct extent extent = image_extent(image, address);
	const struct elf_function *symbol = elf_function_holding(&image->functions, address);
	uint64_t start = extent.start;
	struct instruction call = { 0 };
	const char *refusal;
	struct walk walk;

	*sites = (struct sites){ 0 };
	if (!image->decoder)
		return "the file is for an architecture that ringside does not know";
	if (symbol && symbol->address == address)
		is_entry = true;
	if (extent.size && extent.start == address)
		is_entry = !extent.is_fragment;
	else if (!extent.size && !is_entry && !image_next_call(image, address, &call))
		return "no symbol, unwind table or call in the file shows that an instruction starts there";
	if (is_entry || !extent.size) {
		is_entry = true;
		start = address;
	}

	walk_init(&walk, image, start);
	if (is_entry)
		refusal = probe_entry(sites, &walk, address);
	else
		refusal = probe_inside(sites, &walk, address);
	walk_destroy(&walk);
	return refusal;
}

void sites_destroy(struct sites *sites)
{
	free(sites->all);
	sites->all = NULL;
}
