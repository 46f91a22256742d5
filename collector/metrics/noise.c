// SPDX-License-Identifier: MIT
/*
 * This is Student's t-test. A test by ranks cannot show a chance below 1 in 126 from five runs a
 * side, and among hundreds of rows that is no surprise. It works on squares, and so needs no libm.
 */
#include "metrics/noise.h"

#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double runs_median(struct runs *runs)
{
	qsort(runs->values, runs->count, sizeof(*runs->values), compare_values);
	return (runs->values[(runs->count - 1) / 2] + runs->values[runs->count / 2]) / 2;
}

bool runs_are_apart(const struct runs *a, const struct runs *b)
{
	return a->values[a->count - 1] < b->values[0] || b->values[b->count - 1] < a->values[0];
}

/* Returns the mean of @runs, and adds their squared distances from it to *@squares. */
static double mean_of(const struct runs *runs, double *squares)
{
	double mean = 0;

	for (size_t i = 0; i < runs->count; i++)
		mean += runs->values[i] / (double)runs->count;
	for (size_t i = 0; i < runs->count; i++)
		*squares += (runs->values[i] - mean) * (runs->values[i] - mean);
	return mean;
}

/*
 * Returns the square of the chance that Student's t lies between -t and t. The formula is 26.7.4 of
 * Abramowitz and Stegun, for an even number of @degrees of freedom.
 */
static double squared_chance_within(double t_squared, size_t degrees)
{
	const double cosine_squared = (double)degrees / ((double)degrees + t_squared);
	double term = 1, sum = 1;

	for (size_t k = 2; k < degrees; k += 2) {
		term *= cosine_squared * (double)(k - 1) / (double)k;
		sum += term;
	}
	return (1 - cosine_squared) * sum * sum;
}

bool runs_differ(const struct runs *a, const struct runs *b, double chance)
{
	const size_t degrees = a->count + b->count - 2;
	double squares = 0, distance, variance;

	if (a->count + b->count < MIN_RUNS_FOR_TEST)
		return false;
	distance = mean_of(a, &squares);
	distance -= mean_of(b, &squares);
	if (squares == 0)
		return distance != 0;
	variance = squares / (double)degrees * (1 / (double)a->count + 1 / (double)b->count);
	/* One degree fewer errs on the side of no alarm. */
	return squared_chance_within(distance * distance / variance, degrees / 2 * 2) >
	       (1 - chance) * (1 - chance);
}
