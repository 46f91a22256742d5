// SPDX-License-Identifier: MIT
#include "cli/check_output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/table_print.h"

static size_t count_failures(const struct gate *gate)
{
	size_t count = 0;

	for (size_t i = 0; i < gate->rule_count; i++)
		if (gate->rules[i].failure)
			count++;
	return count;
}

static struct formatted figure_of(const struct rule *rule)
{
	if (!rule->has_evidence)
		return (struct formatted){ "unknown" };
	return metric_format((double)rule->figure, metric_unit(rule->metric));
}

/* Of things that are only counted, the first stands in for the worst. */
static struct formatted worst_of(const struct rule *rule)
{
	const enum metric_unit unit = quantities[rule->metric.quantity].unit;

	if (!rule->values.count || unit == METRIC_COUNT)
		return (struct formatted){ "-" };
	return metric_format((double)rule->values.max, unit);
}

static uint64_t microseconds_to_worst(const struct gate *gate, const struct rule *rule)
{
	return (rule->values.max_time - MIN(gate->origin, rule->values.max_time)) / 1000;
}

/* Says how to look into the worst case of a rule that has failed, if that is a thread's delay. */
static void suggest_explain(const struct gate *gate, const struct rule *rule, const char *path)
{
	const uint32_t delays = 1u << QUANTITY_RUNNABLE | 1u << QUANTITY_WAKEUP |
				1u << QUANTITY_TIMER | 1u << QUANTITY_BLOCKED;
	const uint64_t at = microseconds_to_worst(gate, rule);

	if (delays & 1u << rule->metric.quantity && rule->values.count && !rule->is_minimum)
		printf("  See why: ringside explain -p %" PRIu32 " --at %" PRIu64 ".%06" PRIu64
		       " %s\n",
		       rule->worst_tid, at / 1000000, at % 1000000, path);
}

void gate_print_text(const struct gate *gate, const char *path)
{
	static const struct column columns[] = {
		{ "result", "result", AS_TEXT },   { "rule", "rule", AS_TEXT },
		{ "figure", "figure", AS_FIGURE }, { "values", "count", AS_COUNT },
		{ "worst", "worst", AS_FIGURE },   { "at s", "ts", AS_TIME },
		{ "of", "subject", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (const struct rule *rule = gate->rules; rule < gate->rules + gate->rule_count; rule++) {
		const struct formatted figure = figure_of(rule), worst = worst_of(rule);
		char *text = rule_describe(rule);

		table_add(&table, TEXT(rule->failure ? "FAIL" : "ok"), TEXT(text),
			  TEXT(figure.text), NUMBER(rule->values.count), TEXT(worst.text),
			  NUMBER(rule->values.max_time),
			  TEXT(rule->worst_subject ? rule->worst_subject : "-"));
		free(text);
	}
	table_print(&table, SIZE_MAX, gate->origin);
	table_destroy(&table);

	putchar('\n');
	for (const struct rule *rule = gate->rules; rule < gate->rules + gate->rule_count; rule++) {
		char *text = rule_describe(rule);

		if (rule->failure) {
			printf("%s fails. %s\n", text, rule->failure);
			suggest_explain(gate, rule, path);
		}
		free(text);
	}
	if (gate->doubt)
		printf("FAILED. %s\n", gate->doubt);
	else if (count_failures(gate))
		printf("FAILED: %zu of %zu.\n", count_failures(gate), gate->rule_count);
	else
		printf("Passed: %zu of %zu.\n", gate->rule_count, gate->rule_count);
}

static void put_number_or_null(struct json *object, const char *key, bool is_known, uint64_t number)
{
	if (is_known)
		json_put_uint(object, key, number);
	else
		json_put_null(object, key);
}

void gate_print_json(const struct gate *gate)
{
	struct json out = json_output(stdout);
	struct json object = json_begin_object(&out, NULL, JSON_OUTER);
	struct json array;

	json_put_bool(&object, "passed", !gate->doubt && !count_failures(gate));
	json_put_string(&object, "doubt", gate->doubt);
	array = json_begin_array(&object, "rules", JSON_ROWS);
	for (const struct rule *rule = gate->rules; rule < gate->rules + gate->rule_count; rule++) {
		struct json row = json_begin_object(&array, NULL, JSON_INLINE);

		json_put_string(&row, "metric", metric_name(rule->metric).text);
		json_put_string(&row, "subject", rule->subject);
		json_put_string(&row, "unit", metric_unit_names[metric_unit(rule->metric)]);
		json_put_string(&row, "bound", rule->is_minimum ? "min" : "max");
		json_put_uint(&row, "limit", rule->limit);
		put_number_or_null(&row, "value", rule->has_evidence, rule->figure);
		json_put_uint(&row, "count", rule->values.count);
		put_number_or_null(&row, "worst", rule->values.count, rule->values.max);
		put_number_or_null(&row, "worst_ts", rule->values.count, rule->values.max_time);
		json_put_string(&row, "worst_subject", rule->worst_subject);
		json_put_bool(&row, "passed", !rule->failure);
		json_put_string(&row, "failure", rule->failure);
		json_end(&row);
	}
	json_end(&array);
	json_end(&object);
}

static void put_escaped(FILE *to, const char *text)
{
	char *shown = printable(text_of(text));

	put_xml(to, shown, strlen(shown));
	free(shown);
}

/* Leaves the element open. */
static void begin_test_case(FILE *to, const char *name, const char *failure)
{
	fputs("    <testcase classname=\"ringside.check\" name=\"", to);
	put_escaped(to, name);
	fputs("\">", to);
	if (!failure)
		return;
	fputs("<failure message=\"", to);
	put_escaped(to, failure);
	fputs("\"/>", to);
}

void gate_write_junit(const struct gate *gate, const char *path, FILE *to)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", to);
	put_escaped(to, path);
	fprintf(to, "\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", gate->rule_count + 1,
		count_failures(gate) + (gate->doubt != NULL));
	begin_test_case(to, "the trace is whole, and lost nothing", gate->doubt);
	fputs("</testcase>\n", to);
	for (const struct rule *rule = gate->rules; rule < gate->rules + gate->rule_count; rule++) {
		char *name = rule_describe(rule);

		begin_test_case(to, name, rule->failure);
		fprintf(to, "<system-out>%s from %" PRIu64 " values.", figure_of(rule).text,
			rule->values.count);
		if (rule->worst_subject) {
			fprintf(to, " The worst is %s at %.6f s, of ", worst_of(rule).text,
				(double)microseconds_to_worst(gate, rule) / 1e6);
			put_escaped(to, rule->worst_subject);
		}
		fputs("</system-out></testcase>\n", to);
		free(name);
	}
	fputs("  </testsuite>\n</testsuites>\n", to);
}
