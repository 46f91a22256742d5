// SPDX-License-Identifier: MIT
#include "reports/tally.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"

/* A fine bucket is 1/128 of a power of two. */
#define FINE_BITS 7
#define FINE_BUCKETS ((size_t)(POWERS - FINE_BITS) << FINE_BITS)
#define MAX_NAME 1024
#define BAR_WIDTH 50
#define MAX_HISTOGRAMS_SHOWN 4

static unsigned int power_of(uint64_t value)
{
	return value ? 64 - (unsigned int)__builtin_clzll(value) : 0;
}

static size_t fine_bucket(uint64_t value)
{
	const unsigned int shift = MAX(power_of(value), FINE_BITS + 1) - (FINE_BITS + 1);

	return ((size_t)shift << FINE_BITS) + (size_t)(value >> shift);
}

static uint64_t fine_value(size_t bucket)
{
	const size_t shift = MAX(bucket >> FINE_BITS, 1) - 1;

	return (uint64_t)(bucket - (shift << FINE_BITS)) << shift;
}

void distribution_add(struct distribution *distribution, uint64_t value)
{
	if (distribution->count == MAX_EXACT_VALUES) {
		distribution->fine = xcalloc(FINE_BUCKETS, sizeof(uint64_t));
		for (size_t i = 0; i < MAX_EXACT_VALUES; i++)
			distribution->fine[fine_bucket(distribution->values[i])]++;
		free(distribution->values);
		distribution->values = NULL;
	}
	if (distribution->fine) {
		distribution->fine[fine_bucket(value)]++;
	} else {
		distribution->values = make_room(distribution->values, (size_t)distribution->count,
						 sizeof(value));
		distribution->values[distribution->count] = value;
	}
	distribution->by_power[power_of(value)]++;
	distribution->count++;
	distribution->is_sorted = false;
}

void distribution_destroy(struct distribution *distribution)
{
	if (!distribution)
		return;
	free(distribution->values);
	free(distribution->fine);
	free(distribution);
}

static int compare_values(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint64_t distribution_permille(struct distribution *distribution, unsigned int permille)
{
	uint64_t rank = distribution ? (distribution->count * permille + 999) / 1000 : 0;
	size_t bucket = 0;

	if (!rank)
		return 0;
	if (distribution->fine) {
		while (rank > distribution->fine[bucket])
			rank -= distribution->fine[bucket++];
		return fine_value(bucket);
	}
	if (!distribution->is_sorted)
		qsort(distribution->values, (size_t)distribution->count, sizeof(uint64_t),
		      compare_values);
	distribution->is_sorted = true;
	return distribution->values[rank - 1];
}

void tally_spread(struct tally *tally, uint64_t value, uint64_t time)
{
	if (!tally->distribution)
		tally->distribution = xcalloc(1, sizeof(*tally->distribution));
	distribution_add(tally->distribution, value);
	tally_add(tally, value, time);
}

struct tally *tallies_get(struct map *tallies, struct text name, struct text detail)
{
	struct tally *tally;

	if (!tallies->entries)
		map_init(tallies);
	name.size = MIN(name.size, MAX_NAME);
	detail.size = MIN(detail.size, MAX_NAME);
	tally = map_get(tallies, text_hash(name, text_hash(detail, 0)),
			sizeof(*tally) + name.size + detail.size + 2);
	if (!tally->name) {
		tally->name = memcpy(tally + 1, name.start, name.size);
		tally->detail = memcpy((char *)(tally + 1) + name.size + 1, detail.start,
				       detail.size);
	}
	return tally;
}

void tallies_destroy(struct map *tallies)
{
	for_each_tally(tallies, tally)
		distribution_destroy(tally->distribution);
	if (tallies->entries)
		map_destroy_and_free(tallies);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;
	const int order = a->total != b->total ? compare_values(&b->total, &a->total) :
						 strcmp(a->name, b->name);

	return order ? order : strcmp(a->detail, b->detail);
}

struct tally **tallies_ranked(const struct map *tallies)
{
	struct tally **list = xcalloc(tallies->count + 1, sizeof(struct tally *));
	size_t count = 0;

	for_each_tally(tallies, tally)
		list[count++] = tally;
	qsort((void *)list, count, sizeof(struct tally *), compare_tallies);
	return list;
}

static const struct {
	const char *name;
	unsigned int permille;
} percentiles[] = { { "p50", 500 }, { "p90", 900 }, { "p99", 990 }, { "p999", 999 } };

static uint64_t least_of(unsigned int power)
{
	return power ? UINT64_C(1) << (power - 1) : 0;
}

static uint64_t most_of(unsigned int power)
{
	return power ? 2 * least_of(power) - 1 : 0;
}

static void print_as_json(struct tally *tally, bool is_time)
{
	const char *unit = is_time ? "_ns" : "", *separator = "";

	printf("{\"name\": ");
	put_json(stdout, text_of(tally->name));
	printf(", \"detail\": ");
	put_json(stdout, text_of(tally->detail));
	printf(", \"count\": %" PRIu64 ", \"total%s\": %" PRIu64 ", \"max%s\": %" PRIu64,
	       tally->count, unit, tally->total, unit, tally->max);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		printf(", \"%s%s\": %" PRIu64, percentiles[i].name, unit,
		       distribution_permille(tally->distribution, percentiles[i].permille));
	printf(", \"buckets\": [");
	for (unsigned int power = 0; tally->count && power < POWERS; power++) {
		if (!tally->distribution->by_power[power])
			continue;
		printf("%s\n    {\"from%s\": %" PRIu64 ", \"to%s\": %" PRIu64
		       ", \"count\": %" PRIu64 "}",
		       separator, unit, least_of(power), unit, most_of(power),
		       tally->distribution->by_power[power]);
		separator = ",";
	}
	printf("]}");
}

static struct formatted format_value(uint64_t value, bool is_time)
{
	struct formatted result;

	if (!is_time)
		return format_count(value);
	snprintf(result.text, sizeof(result.text), "%.*f",
		 value < NS_PER_MS ? value < 10000 ? 3 : 1 : 0, (double)value / 1000);
	return result;
}

static void print_bars(const uint64_t *counts, bool is_time)
{
	unsigned int first = POWERS, last = 0;
	uint64_t most = 1;
	int width;

	for (unsigned int power = 0; power < POWERS; power++) {
		first = counts[power] ? MIN(first, power) : first;
		last = counts[power] ? power : last;
		most = MAX(most, counts[power]);
	}
	width = MAX((int)strlen(format_value(most_of(last), is_time).text), 8);
	printf("%*s %*s %11s\n", width, is_time ? "from us" : "from", width,
	       is_time ? "to us" : "to", "count");
	for (unsigned int power = first; power <= last; power++) {
		const uint64_t room = (uint64_t)MIN(BAR_WIDTH, PAGE_WIDTH - 2 * width - 20);

		printf("%*s %*s %11s", width, format_value(least_of(power), is_time).text, width,
		       format_value(most_of(power), is_time).text,
		       format_count(counts[power]).text);
		for (uint64_t i = 0; i < (counts[power] * room + most - 1) / most; i++)
			printf(i ? "#" : "  #");
		printf("\n");
	}
}

void page_histogram(struct page *page, const char *title, struct tally *tally, bool is_time)
{
	struct formatted values[ARRAY_SIZE(percentiles)];

	if (page->is_json)
		print_as_json(tally, is_time);
	if (page->is_json || !tally->count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		values[i] = format_value(distribution_permille(tally->distribution,
							       percentiles[i].permille),
					 is_time);
	printf(page->parts ? "\n" : "");
	page_line(page, "%s", title);
	print_bars(tally->distribution->by_power, is_time);
	page_line(page, "%s in all. %sp50 %s, p90 %s, p99 %s, p99.9 %s, max %s",
		  format_count(tally->count).text, is_time ? "In us: " : "", values[0].text,
		  values[1].text, values[2].text, values[3].text,
		  format_value(tally->max, is_time).text);
}

void page_histograms(struct page *page, const char *key, const struct map *tallies,
		     const char *what, bool is_time)
{
	const size_t most = page->is_json || page->top == SIZE_MAX ?
				    SIZE_MAX :
				    MIN(page->top, MAX_HISTOGRAMS_SHOWN);
	struct tally **list = tallies_ranked(tallies);

	page_key(page, key);
	printf(page->is_json ? "[" : "");
	for (size_t i = 0; list[i] && i < most; i++) {
		char *raw = xasprintf("%s of %s%s%s", what, list[i]->name,
				      list[i]->detail[0] ? ", " : "", list[i]->detail);
		char *title = printable(text_of(raw));

		printf(page->is_json && i ? ",\n  " : "");
		page_histogram(page, title, list[i], is_time);
		free(title);
		free(raw);
	}
	printf(page->is_json ? "]" : "");
	free((void *)list);
}
