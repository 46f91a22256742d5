/* SPDX-License-Identifier: MIT */
/* Merges the call trees of old and new runs into one, for a differential flame graph. */
#ifndef METRICS_TREE_DIFFERENCE_H
#define METRICS_TREE_DIFFERENCE_H

#include "metrics/comparison.h"
#include "reports/call_tree.h"

/* Adds the weights of @run, times @scale, to @side of @difference. */
void tree_difference_add(struct call_tree *difference, enum side side, const struct call_tree *run,
			 double scale);

/* Makes each stack as wide as its larger side, so that one that is gone can still be seen. */
void tree_difference_finish(struct call_tree *difference);

#endif
