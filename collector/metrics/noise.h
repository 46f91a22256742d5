/* SPDX-License-Identifier: MIT */
/* Tells a change from noise. Each run gives one value, since the events within a run are correlated. */
#ifndef METRICS_NOISE_H
#define METRICS_NOISE_H

#include "base/base.h"

#define MAX_RUNS 100
/* Fewer runs than this, on the two sides together, tell too little of the noise. */
#define MIN_RUNS_FOR_TEST 6

/* The values of one side. */
struct runs {
	double values[MAX_RUNS];
	size_t count;
};

/* Sorts @runs, which must have a value, and returns their median. */
double runs_median(struct runs *runs);

/* Returns whether all the values of one side are below all of the other's. Both must be sorted. */
bool runs_are_apart(const struct runs *a, const struct runs *b);

/* Returns whether noise alone would set the sides so far apart with less than this @chance. */
bool runs_differ(const struct runs *a, const struct runs *b, double chance);

#endif
