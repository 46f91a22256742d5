// SPDX-License-Identifier: MIT
#include "metrics/gate.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/escape.h"
#include "model/tasks.h"

void gate_destroy(struct gate *gate)
{
	for (size_t i = 0; i < gate->rule_count; i++) {
		struct rule *rule = &gate->rules[i];

		histogram_free(rule->values.histogram);
		free(rule->subject);
		free(rule->worst_subject);
		free(rule->failure);
	}
	free(gate->rules);
}

static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

/* @name is that of the measurement's subject, and @whole has its detail too. */
static bool is_about(const struct rule *rule, const struct measurement *measurement,
		     const char *name, const char *whole)
{
	const enum quantity quantity = measurement->quantity;

	if (quantity != rule->metric.quantity)
		return false;
	if (!rule->subject)
		return !measurement->is_stacked;
	if (quantity < THREAD_QUANTITIES || quantity == QUANTITY_RSS)
		return task_name_matches(rule->subject, name);
	if ((quantity == QUANTITY_SYSCALL || quantity == QUANTITY_ERROR) &&
	    text_starts_with(measurement->subject, "sys_") &&
	    matches(rule->subject, name + strlen("sys_")))
		return true;
	return matches(rule->subject, name) || (whole != name && matches(rule->subject, whole));
}

static void take_measurement(void *context, const struct measurement *measurement)
{
	char name[MAX_KEY_SIZE], with_detail[2 * MAX_KEY_SIZE];
	const struct gate *gate = context;
	const char *whole = name;

	copy_text(name, sizeof(name), measurement->subject.start, measurement->subject.size);
	if (measurement->detail.size) {
		snprintf(with_detail, sizeof(with_detail), "%s %.*s", name,
			 (int)MIN(measurement->detail.size, MAX_KEY_SIZE - 1),
			 measurement->detail.start);
		whole = with_detail;
	}
	for (struct rule *rule = gate->rules; rule < gate->rules + gate->rule_count; rule++) {
		if (!is_about(rule, measurement, name, whole))
			continue;
		rule->has_evidence = true;
		if (!measurement->values->count)
			continue;
		measurement_add(&rule->values, measurement,
				statistic_permille(rule->metric.statistic));
		if (rule->values.max_time == measurement->values->max_time &&
		    rule->values.max == measurement->values->max) {
			free(rule->worst_subject);
			rule->worst_subject = xasprintf("%s", whole);
			rule->worst_tid = measurement->tid;
		}
	}
}

static char *explain_absence(const struct rule *rule, uint32_t recorded)
{
	const struct quantity_info *quantity = &quantities[rule->metric.quantity];
	char *subject, *sentence;

	if (!(recorded & 1u << rule->metric.quantity))
		return xasprintf("It was not recorded. Record with: %s", quantity->record_options);
	if (!rule->subject)
		return xasprintf("The trace has no %s.", quantity->subject);
	subject = printable(text_of(rule->subject));
	sentence = xasprintf("The trace has no %s that matches '%s'.", quantity->subject, subject);
	free(subject);
	return sentence;
}

/* Such a rule asks for the marker's absence, which is all the evidence that there can be. */
static bool forbids_marker(const struct rule *rule)
{
	return rule->metric.quantity == QUANTITY_MARKER && !rule->is_minimum && !rule->limit;
}

static void judge(struct rule *rule, uint32_t recorded)
{
	const unsigned int permille = statistic_permille(rule->metric.statistic);
	const enum metric_unit unit = metric_unit(rule->metric);

	rule->has_evidence |= forbids_marker(rule);
	if (!(recorded & 1u << rule->metric.quantity))
		rule->has_evidence = false;
	if (!rule->has_evidence) {
		rule->failure = explain_absence(rule, recorded);
		return;
	}
	rule->figure = metric_value(&rule->values, rule->metric.statistic);
	if (permille && !rule->is_minimum)
		rule->figure = MIN(histogram_percentile_at_most(rule->values.histogram, permille),
				   rule->values.max);
	if (rule->is_minimum && rule->figure < rule->limit)
		rule->failure =
			xasprintf("It is %s, which is %s too little.",
				  metric_format((double)rule->figure, unit).text,
				  metric_format((double)(rule->limit - rule->figure), unit).text);
	if (!rule->is_minimum && rule->figure > rule->limit)
		rule->failure =
			xasprintf("It is %s, which is %s too much.",
				  metric_format((double)rule->figure, unit).text,
				  metric_format((double)(rule->figure - rule->limit), unit).text);
}

static const char *find_doubt(const struct timeline *timeline, uint32_t wanted)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);

	if (!reader_is_whole(&timeline->reader) || timeline->reader.is_cut_off)
		return "The trace is cut short, so the worst case may be missing. Let the recording end.";
	if (trace_metadata_has_loss(metadata))
		return "Events were lost, so the worst case may be missing. Record with a larger --buffer.";
	if (metadata->trailer.skipped_markers &&
	    wanted & (1u << QUANTITY_SLICE | 1u << QUANTITY_MARKER))
		return "Some markers were malformed or past a limit, so the worst case may be missing.";
	return NULL;
}

bool gate_run(struct gate *gate, struct timeline *timeline)
{
	struct measurer measurer = { .take = take_measurement, .context = gate };
	bool has_passed;

	for (size_t i = 0; i < gate->rule_count; i++) {
		const struct metric metric = gate->rules[i].metric;

		measurer.quantities |= 1u << metric.quantity;
		if (statistic_permille(metric.statistic))
			measurer.with_percentiles |= 1u << metric.quantity;
	}
	measure(timeline, &measurer);

	gate->origin = timeline_metadata(timeline)->start;
	gate->doubt = find_doubt(timeline, measurer.quantities);
	has_passed = !gate->doubt;
	for (size_t i = 0; i < gate->rule_count; i++) {
		judge(&gate->rules[i], quantities_recorded(timeline_metadata(timeline)));
		has_passed &= !gate->rules[i].failure;
	}
	return has_passed;
}

char *rule_describe(const struct rule *rule)
{
	char *subject = printable(text_of(rule->subject ? rule->subject : ""));
	char *text = xasprintf("%s%s%s %s %s", metric_name(rule->metric).text,
			       rule->subject ? ":" : "", subject, rule->is_minimum ? ">=" : "<=",
			       metric_format((double)rule->limit, metric_unit(rule->metric)).text);

	free(subject);
	return text;
}
