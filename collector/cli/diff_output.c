// SPDX-License-Identifier: MIT
#include "cli/diff_output.h"

#include "base/table_print.h"

static const char *status_of(const struct change *change)
{
	if (!change->is_present[SIDE_OLD])
		return "new";
	if (!change->is_present[SIDE_NEW])
		return "gone";
	return change->values[SIDE_NEW] > change->values[SIDE_OLD] ? "more" : "less";
}

static struct formatted format_change(const struct change *change)
{
	const double old = change->values[SIDE_OLD], new = change->values[SIDE_NEW];
	struct formatted result;

	if (old == 0 || !change->is_present[SIDE_NEW])
		snprintf(result.text, sizeof(result.text), "%s", status_of(change));
	else if (new >= 3 * old)
		snprintf(result.text, sizeof(result.text), "x%.*f", new < 100 * old, new / old);
	else
		snprintf(result.text, sizeof(result.text), "%+.0f%%", 100 * (new - old) / old);
	return result;
}

static struct formatted format_side(const struct change *change, enum side side)
{
	const struct formatted value = metric_format(change->values[side],
						     metric_unit(change->metric));
	struct formatted result = { "-" };

	if (change->is_present[side])
		snprintf(result.text, sizeof(result.text), "%.28s%s", value.text,
			 change->is_per_second ? "/s" : "");
	return result;
}

static void print_heading(const struct comparison *comparison)
{
	static const char *const names[SIDES] = { "Old", "New" };

	for (enum side side = 0; side < SIDES; side++)
		printf("%s: %zu run%s of %s. ", names[side], comparison->run_counts[side],
		       comparison->run_counts[side] == 1 ? "" : "s",
		       format_duration((uint64_t)comparison_duration(comparison, side)).text);
	printf("Totals and counts are per %s.\n\n", comparison->is_per_second ? "second" : "run");
}

static void print_table(const struct comparison *comparison, const struct change *changes,
			size_t count)
{
	static const struct column columns[] = {
		{ "metric", "metric", AS_TEXT },   { "subject", "subject", AS_TEXT },
		{ "old", "old", AS_FIGURE },	   { "new", "new", AS_FIGURE },
		{ "change", "change", AS_FIGURE },
	};
	struct table table = TABLE(columns);

	for (const struct change *change = changes; change < changes + count; change++) {
		const struct formatted name = metric_name(change->metric);
		const struct formatted old = format_side(change, SIDE_OLD),
				       new = format_side(change, SIDE_NEW);
		const bool is_noise = comparison_knows_noise(comparison) && !change->stands_out;
		char verdict[64];

		snprintf(verdict, sizeof(verdict), "%s%s", is_noise ? "~ " : "",
			 format_change(change).text);
		table_add(&table, TEXT(name.text), TEXT(change->subject), TEXT(old.text),
			  TEXT(new.text), TEXT(verdict));
	}
	table_print(&table, count, 0);
	table_destroy(&table);
}

void changes_print_text(const struct comparison *comparison, const struct change *changes,
			size_t count, size_t top, size_t left_out)
{
	const bool knows_noise = comparison_knows_noise(comparison);

	print_heading(comparison);
	if (!count)
		puts(knows_noise ? "No change stands out from the noise." :
				   "Nothing has changed by 10% or more.");
	else
		print_table(comparison, changes, MIN(count, top));
	if (count > top)
		printf("... and %s more. --top 0 shows all.\n", format_count(count - top).text);
	if (left_out)
		printf("%s other change%s may be noise. --all shows those too.\n",
		       format_count(left_out).text, left_out == 1 ? "" : "s");
	if (count && !knows_noise)
		puts("\nAny of these may be noise. To tell, give two folders with five runs in each.");
}

void changes_print_json(const struct comparison *comparison, const struct change *changes,
			size_t count)
{
	struct json out = json_output(stdout);
	struct json array = json_begin_array(&out, NULL, JSON_ROWS);

	for (const struct change *change = changes; change < changes + count; change++) {
		struct json object = json_begin_object(&array, NULL, JSON_INLINE);

		json_put_string(&object, "metric", metric_name(change->metric).text);
		json_put_string(&object, "subject", change->subject);
		json_put_double(&object, "old", change->values[SIDE_OLD]);
		json_put_double(&object, "new", change->values[SIDE_NEW]);
		json_put_string(&object, "unit", metric_unit_names[metric_unit(change->metric)]);
		json_put_bool(&object, "per_second", change->is_per_second);
		json_put_string(&object, "status", status_of(change));
		if (comparison_knows_noise(comparison))
			json_put_bool(&object, "significant", change->stands_out);
		else
			json_put_null(&object, "significant");
		json_end(&object);
	}
	json_end(&array);
}
