// SPDX-License-Identifier: MIT
#include "cli/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/values.h"
#include "import/log/log_file.h"

#define EXAMPLE "wakeup.p99:audio=200us"
#define MAX_RULE_SIZE 2000

static int parse_metric(struct metric *metric, struct text text)
{
	const struct text first = text_split(&text, '.');
	const char *names[QUANTITIES];
	int quantity, statistic;

	for (size_t i = 0; i < QUANTITIES; i++)
		names[i] = quantities[i].name;
	quantity = parse_choice("quantity", text_trim(first), names, QUANTITIES);
	if (quantity < 0)
		return -1;
	if (!text.size)
		return fail("'%s' lacks a statistic.\nAdd one, as in %s.count or %s.max.",
			    names[quantity], names[quantity], names[quantity]);
	/* Reports print it with its decimal point. */
	if (text_is(text_trim(text), "p99.9"))
		text = text_of("p999");
	statistic = parse_choice("statistic", text_trim(text), statistic_names, STATISTICS);
	if (statistic < 0)
		return -1;
	if (quantities[quantity].unit == METRIC_COUNT && statistic != STAT_COUNT)
		return fail("'%s' can only be counted.\nGive %s.count.", names[quantity],
			    names[quantity]);
	*metric = (struct metric){ (enum quantity)quantity, (enum statistic)statistic };
	return 0;
}

static int parse_limit(struct rule *rule, const char *text)
{
	const enum metric_unit unit = metric_unit(rule->metric);
	const struct formatted name = metric_name(rule->metric);
	char *end;

	rule->limit = strtoull(text, &end, 10);
	/* Zero needs no unit. */
	if (*text >= '0' && *text <= '9' && !*end && (unit == METRIC_COUNT || !rule->limit))
		return 0;
	if (unit == METRIC_NS)
		return parse_time(name.text, text, true, &rule->limit);
	if (unit == METRIC_BYTES)
		return parse_bounded_size(name.text, text, 0, INT64_MAX, &rule->limit);
	return fail("%s '%s' is not a count.\nGive a whole number.", name.text, text);
}

int rule_parse(struct gate *gate, const char *text, bool is_minimum)
{
	const char *equals = strrchr(text, '=');
	struct rule rule = { .is_minimum = is_minimum };
	struct text left, limit;
	char limit_text[64];

	if (gate->rule_count == MAX_RULES || strlen(text) > MAX_RULE_SIZE)
		return fail(
			"there can be at most %d rules, of up to %d bytes.\nUse shell patterns.",
			MAX_RULES, MAX_RULE_SIZE);
	if (!equals)
		return fail("'%s' is not METRIC[:SUBJECT]=LIMIT.\nGive a rule such as " EXAMPLE,
			    text);
	left = (struct text){ text, (size_t)(equals - text) };
	if (left.size && strchr("<>", equals[-1])) {
		rule.is_minimum = equals[-1] == '>';
		left.size--;
	}
	limit = text_trim(text_of(equals + 1));
	copy_text(limit_text, sizeof(limit_text), limit.start, limit.size);
	if (parse_metric(&rule.metric, text_split(&left, ':')) || parse_limit(&rule, limit_text))
		return -1;
	left = text_trim(left);
	if (left.size)
		rule.subject = xasprintf("%.*s", (int)left.size, left.start);
	gate->rules = make_room(gate->rules, gate->rule_count, sizeof(rule));
	gate->rules[gate->rule_count++] = rule;
	return 0;
}

/* A subject may have a # in it, so a comment begins only at the start of a line, or after a space. */
static int take_line(struct gate *gate, struct log_file *file, struct text line)
{
	const char *text;
	int result;

	for (size_t i = 0; i < line.size; i++)
		if (line.start[i] == '#' && (!i || is_white_space(line.start[i - 1])))
			line.size = i;
	log_file_drop_cells(file);
	text = log_file_keep_cell(file, line);
	result = *text ? rule_parse(gate, text, false) : 0;
	if (result)
		fprintf(stderr, "That rule is in %s, line %lu.\n", file->name, file->line);
	return result;
}

int budget_read(struct gate *gate, const char *path)
{
	const size_t before = gate->rule_count;
	struct log_file file;
	struct text line;
	int result;

	if (strcmp(path, "-") != 0 && access(path, R_OK))
		return fail(
			"cannot read %s: %s.\nGive --budget a text file with a rule on each line.",
			path, strerror(errno));
	result = log_file_open(&file, path, NULL);
	while (!result && (result = log_file_next(&file, 0, &line)) > 0)
		result = take_line(gate, &file, line);
	log_file_close(&file);
	if (!result && gate->rule_count == before)
		return fail("%s has no rule.\nGive one on each line, such as " EXAMPLE, path);
	return result;
}
