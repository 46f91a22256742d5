// SPDX-License-Identifier: MIT
/* A map from pairs of names to their stats. */
#include "reports/aggregation.h"

#include <stdlib.h>

struct histogram *stats_histogram(struct stats *stats)
{
	if (!stats->histogram)
		stats->histogram = xcalloc(1, sizeof(*stats->histogram));
	return stats->histogram;
}

void stats_quantize(struct stats *stats, uint64_t value, uint64_t time)
{
	histogram_add(stats_histogram(stats), value);
	stats_add(stats, value, time);
}

void stats_merge(struct stats *into, const struct stats *from)
{
	if (!from->count)
		return;
	if (!into->count || from->max > into->max ||
	    (from->max == into->max && from->max_time < into->max_time)) {
		into->max = from->max;
		into->max_time = from->max_time;
	}
	into->count += from->count;
	into->total += from->total;
	if (from->histogram)
		histogram_merge(stats_histogram(into), from->histogram);
}

/* Returns zeroed stats, in one allocation with a copy of their key. */
static struct stats *new_stats(struct text name, struct text detail)
{
	struct stats *stats = xcalloc(1, sizeof(*stats) + name.size + 1 + detail.size + 1);
	char *strings = (char *)(stats + 1);

	stats->name = memcpy(strings, name.start, name.size);
	stats->detail = memcpy(strings + name.size + 1, detail.start, detail.size);
	return stats;
}

static uint64_t key_of(struct text name, struct text detail)
{
	return text_hash(text_first(name, MAX_KEY_SIZE),
			 text_hash(text_first(detail, MAX_KEY_SIZE), 0));
}

bool aggregation_has(const struct aggregation *aggregation, struct text name, struct text detail)
{
	return aggregation->count && map_find(&aggregation->by_key, key_of(name, detail))->pointer;
}

struct stats *aggregation_get(struct aggregation *aggregation, struct text name, struct text detail)
{
	struct map_entry *entry;

	if (!aggregation->by_key.entries)
		map_init(&aggregation->by_key);
	name = text_first(name, MAX_KEY_SIZE);
	detail = text_first(detail, MAX_KEY_SIZE);
	entry = map_insert(&aggregation->by_key, key_of(name, detail));
	if (!entry->pointer) {
		entry->pointer = new_stats(name, detail);
		aggregation->stats = make_room((void *)aggregation->stats, aggregation->count,
					       sizeof(struct stats *));
		aggregation->stats[aggregation->count++] = entry->pointer;
	}
	return entry->pointer;
}

static int compare_stats(const void *left, const void *right)
{
	const struct stats *a = *(struct stats *const *)left, *b = *(struct stats *const *)right;
	int order = compare_u64(b->total, a->total);

	if (!order)
		order = strcmp(a->name, b->name);
	if (!order)
		order = strcmp(a->detail, b->detail);
	return order;
}

void aggregation_sort(struct aggregation *aggregation)
{
	if (aggregation->count)
		qsort((void *)aggregation->stats, aggregation->count, sizeof(struct stats *),
		      compare_stats);
}

void aggregation_destroy(struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->count; i++) {
		histogram_free(aggregation->stats[i]->histogram);
		free(aggregation->stats[i]);
	}
	free((void *)aggregation->stats);
	map_destroy(&aggregation->by_key);
}
