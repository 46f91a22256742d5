/* SPDX-License-Identifier: MIT */
/* Finds out whether a function returns. What follows a call of one that does not may be data. */
#ifndef CODE_CALLEES_H
#define CODE_CALLEES_H

#include "base/map.h"
#include "code/image.h"

enum returning { RETURNS_MAYBE = 1, RETURNS_NEVER, RETURNS_SURELY };

struct callees {
	struct code_image *image;
	struct map known; /* enum returning, by the function's address */
	size_t decoded; /* how many instructions all the answers have taken */
};

void callees_init(struct callees *callees, struct code_image *image);
void callees_destroy(struct callees *callees);

/* Returns whether execution goes on after @call. */
enum returning callees_ask(struct callees *callees, const struct instruction *call);

#endif
