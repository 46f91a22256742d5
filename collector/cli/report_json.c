// SPDX-License-Identifier: MIT
/* Prints a report as JSON. The keys are public, and docs/reports.md lists them. */
#include "base/table_print.h"
#include "cli/report_output.h"

/* Adds a histogram's figure. Its key gets the suffix _ns if it is a time. */
static void put_figure(struct json *object, const char *name, uint64_t value, bool is_time)
{
	char key[16];

	snprintf(key, sizeof(key), "%s%s", name, is_time ? "_ns" : "");
	json_put_uint(object, key, value);
}

/* Adds the buckets that are not empty. */
static void put_buckets(struct json *object, const struct histogram *histogram, bool is_time)
{
	struct json array = json_begin_array(object, "buckets", JSON_HANGING);

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		struct json bucket;

		if (!histogram->buckets[i])
			continue;
		bucket = json_begin_object(&array, NULL, JSON_INLINE);
		put_figure(&bucket, "from", histogram_bucket_min(i), is_time);
		put_figure(&bucket, "to", histogram_bucket_max(i), is_time);
		json_put_uint(&bucket, "count", histogram->buckets[i]);
		json_end(&bucket);
	}
	json_end(&array);
}

static void put_histogram(struct json *parent, const char *key, struct stats *stats, bool is_time)
{
	struct json object = json_begin_object(parent, key, JSON_INLINE);
	struct histogram *histogram = stats_histogram(stats);

	json_put_string(&object, "name", stats->name);
	json_put_string(&object, "detail", stats->detail);
	json_put_uint(&object, "count", stats->count);
	put_figure(&object, "total", stats->total, is_time);
	put_figure(&object, "max", stats->max, is_time);
	put_figure(&object, "p50", histogram_percentile(histogram, 500), is_time);
	put_figure(&object, "p90", histogram_percentile(histogram, 900), is_time);
	put_figure(&object, "p99", histogram_percentile(histogram, 990), is_time);
	put_figure(&object, "p999", histogram_percentile(histogram, 999), is_time);
	put_buckets(&object, histogram, is_time);
	json_end(&object);
}

static void put_histograms(struct json *parent, const char *key,
			   const struct histograms *histograms)
{
	struct json array = json_begin_array(parent, key, JSON_RUN_ON);

	for (size_t i = 0; i < histograms->aggregation.count; i++)
		put_histogram(&array, NULL, histograms->aggregation.stats[i], histograms->is_time);
	json_end(&array);
}

static void put_call_node(struct json *parent, const char *key, const struct call_node *node)
{
	struct json object = json_begin_object(parent, key, JSON_INLINE);
	struct json children;

	json_put_string(&object, "name", node->name);
	json_put_uint(&object, "total", node->total);
	json_put_uint(&object, "self", node->self);
	children = json_begin_array(&object, "children", JSON_HANGING);
	for (size_t i = 0; i < node->child_count; i++)
		put_call_node(&children, NULL, node->children[i]);
	json_end(&children);
	json_end(&object);
}

static void put_section(struct json *parent, struct section *section)
{
	switch (section->type) {
	case SECTION_TABLE:
		table_put_json(&section->table, parent, section->key);
		break;
	case SECTION_VALUES:
		table_put_json_row(&section->table, 0, parent);
		break;
	case SECTION_HISTOGRAM:
		put_histogram(parent, section->key, section->histograms.aggregation.stats[0],
			      section->histograms.is_time);
		break;
	case SECTION_HISTOGRAMS:
		put_histograms(parent, section->key, &section->histograms);
		break;
	case SECTION_CALL_TREE:
		call_tree_sort(&section->tree, HEAVIEST_FIRST);
		json_put_string(parent, "unit", section->tree.unit);
		put_call_node(parent, section->key, section->tree.root);
		break;
	case SECTION_SENTENCE:
		break;
	}
}

void report_print_json(struct report *report)
{
	struct section *first = &report->sections[0];
	struct json out = json_output(stdout);
	struct json object;

	if (first->type == SECTION_TABLE && !first->key) {
		put_section(&out, first);
		return;
	}
	object = json_begin_object(&out, NULL, JSON_OUTER);
	for (size_t i = 0; i < report->count; i++)
		put_section(&object, &report->sections[i]);
	json_end(&object);
}
