/* SPDX-License-Identifier: MIT */
/* Finds every instruction that a call can execute, apart from those of its own callees. */
#ifndef CODE_WALK_H
#define CODE_WALK_H

#include "code/callees.h"

/* An instruction that the walk has reached. */
struct step {
	struct instruction insn;
	bool is_in_frame; /* the function surely has a frame here, so this is no tail call */
	bool is_swept; /* no direct jump leads here: it is a switch's case or a handler */
};

struct walk {
	struct code_image *image;
	struct step *steps;
	size_t step_count;
	struct map by_address; /* one more than the step's index */
	struct map jump_targets;
	struct extent fragment; /* the first that was entered; its size is 0 if none was */

	/* The first reason why some instructions may be missing or false, or NULL. */
	const char *problem;
	uint64_t problem_address;
	uint64_t doubtful_from; /* the steps at this address and above may be data */

	/* These are walk.c's own. */
	struct callees callees;
	struct path *pending;
	size_t pending_count;
	struct part *parts;
	size_t part_count;
};

/* Walks from @entry, which must be the start of an instruction. */
void walk_init(struct walk *walk, struct code_image *image, uint64_t entry);
void walk_destroy(struct walk *walk);

/* Returns the step that starts at @address, or NULL. */
const struct step *walk_step_at(const struct walk *walk, uint64_t address);

/* Returns a step that starts before @address and includes it, or NULL. */
const struct step *walk_step_across(const struct walk *walk, uint64_t address);

/* Keeps @problem, unless there is an earlier one. */
void walk_give_up(struct walk *walk, uint64_t address, const char *problem);

/* Returns whether the indirect jump at @step may stay in its function. */
bool step_may_be_switch(const struct step *step);

#endif
