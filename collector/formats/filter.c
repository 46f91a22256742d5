// SPDX-License-Identifier: MIT
/*
 * The grammar is that of ftrace's filters:
 *
 *	any	= all { "||" all }
 *	all	= term { "&&" term }
 *	term	= "!" term | "(" any ")" | FIELD OPERATOR VALUE
 *
 * Each comparison becomes one predicate, with a jump for either outcome. Until the place that a
 * jump leads to has been parsed, it is kept in a set of open jumps.
 */
#include "formats/filter.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/suggest.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SPACES " \t\r\n"

struct parser {
	const struct tracepoint *tracepoint;
	const char *at;
	unsigned int depth;
	struct rs_predicate predicates[RS_MAX_PREDICATES];
	uint8_t count;
};

/* The open jumps of an expression. Bit 2N is predicate N's ->if_true, and 2N + 1 its ->if_false. */
struct jumps {
	uint64_t if_true, if_false;
};

/* Longer operators come first. */
static const struct comparator {
	const char *text;
	enum rs_comparison comparison;
	bool is_negated;
} comparators[] = {
	{ "==", RS_IS_EQUAL, false },	    { "!=", RS_IS_EQUAL, true },
	{ "<=", RS_IS_GREATER, true },	    { ">=", RS_IS_LESS, true },
	{ "!~", RS_MATCHES_PATTERN, true }, { "<", RS_IS_LESS, false },
	{ ">", RS_IS_GREATER, false },	    { "~", RS_MATCHES_PATTERN, false },
	{ "&", RS_HAS_ANY_BIT, false },
};

/* Every event has this field. The ring leaves it out, but the filter runs before that. */
static const struct event_field common_pid = {
	.name = (char *)"common_pid", .offset = 4, .size = 4, .is_signed = true
};

static int fail_expected(const struct parser *parser, const char *what)
{
	const char *remedy = "Write it as in: len > 64 && (name ~ \"i2c*\" || flags & 4)";

	if (!*parser->at)
		return fail("the filter for %s ends where it needs %s.\n%s",
			    parser->tracepoint->name, what, remedy);
	return fail("the filter for %s needs %s at '%.30s'.\n%s", parser->tracepoint->name, what,
		    parser->at, remedy);
}

/* Moves past @token, and returns true, if that comes next. */
static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, SPACES);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static struct text take_until(struct parser *parser, size_t size)
{
	parser->at += size;
	return (struct text){ parser->at - size, size };
}

/* A value is in quotes, or else runs up to a space or an operator. */
static int take_value(struct parser *parser, struct text *value)
{
	if (take(parser, "\"") || take(parser, "'")) {
		const char quote[] = { parser->at[-1], '\0' };

		*value = take_until(parser, strcspn(parser->at, quote));
		if (!take(parser, quote))
			return fail_expected(parser, "a closing quote");
		return 0;
	}
	*value = take_until(parser, strcspn(parser->at, SPACES "()&|<>=!"));
	if (!value->size)
		return fail_expected(parser, "a value");
	return 0;
}

static int fail_not_a_number(const struct parser *parser, const struct event_field *field,
			     const char *text)
{
	struct suggestion suggestion = suggestion_for(text);

	for (size_t i = 0; i < field->name_count; i++)
		suggestion_consider(&suggestion, field->names[i].name);
	if (suggestion.best)
		return fail("the field '%s' of %s has no value '%s'.\nDid you mean '%s'?",
			    field->name, parser->tracepoint->name, text, suggestion.best);
	return fail("the field '%s' of %s cannot be '%s'.\nGive a number that fits its type, %s.",
		    field->name, parser->tracepoint->name, text, field->type ? field->type : "int");
}

/* @number was typed as @text. In hex or octal, it may have the sign bit of a signed field. */
static bool fits(const struct event_field *field, const char *text, uint64_t number, uint64_t sign,
		 uint64_t mask)
{
	if (text[0] == '-')
		return -number <= sign;
	if (field->is_signed && isdigit((uint8_t)text[0]) && text[0] != '0')
		return number < sign;
	return number <= mask;
}

/* Takes a number, or one of the field's own names for one. */
static int parse_number(const struct parser *parser, struct rs_predicate *predicate,
			const struct event_field *field, const char *text)
{
	const uint64_t mask = UINT64_MAX >> (64 - 8 * field->size), sign = mask / 2 + 1;
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 0);
	if (errno || end == text || *end) {
		size_t i = 0;

		while (i < field->name_count && strcmp(field->names[i].name, text) != 0)
			i++;
		if (i == field->name_count)
			return fail_not_a_number(parser, field, text);
		number = field->names[i].value & mask;
	} else if (!fits(field, text, number, sign, mask)) {
		return fail_not_a_number(parser, field, text);
	}
	/* As in C, -1 is an unsigned field's largest value, and 0xff is a signed byte's -1. */
	number &= mask;
	if (field->is_signed && (number & sign))
		number |= ~mask;
	predicate->number = number;
	return 0;
}

static int set_operand(const struct parser *parser, struct rs_predicate *predicate,
		       const struct event_field *field, struct text value)
{
	const char *event = parser->tracepoint->name;
	char text[RS_MAX_PATTERN];

	if (value.size >= sizeof(text))
		return fail("a value in the filter for %s is too long.\nIt may have %d bytes.",
			    event, RS_MAX_PATTERN - 1);
	copy_text(text, sizeof(text), value.start, value.size);
	if (field->kind == FIELD_STRING) {
		if (predicate->comparison == RS_IS_EQUAL)
			predicate->comparison = RS_IS_STRING;
		if (predicate->comparison < RS_IS_STRING)
			return fail(
				"the field '%s' of %s is a string.\nCompare it with ==, != or ~.",
				field->name, event);
		memcpy(predicate->string, text, value.size);
		return 0;
	}
	if (!field_is_number(field) || field->kind == FIELD_STRING_POINTER)
		return fail(
			"the field '%s' of %s is an array, or points to one.\n"
			"A filter can compare only numbers, and strings that the event itself holds.",
			field->name, event);
	if (predicate->comparison == RS_MATCHES_PATTERN)
		return fail(
			"the field '%s' of %s is a number.\nCompare it with ==, !=, <, <=, >, >= or &.",
			field->name, event);
	return parse_number(parser, predicate, field, text);
}

static struct jumps negated(struct jumps jumps)
{
	return (struct jumps){ jumps.if_false, jumps.if_true };
}

static const struct comparator *take_comparator(struct parser *parser)
{
	if (take(parser, "&&")) {
		parser->at -= strlen("&&");
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(comparators); i++)
		if (take(parser, comparators[i].text))
			return &comparators[i];
	return NULL;
}

static int parse_comparison(struct parser *parser, struct jumps *jumps)
{
	const struct text name = take_until(parser, strspn(parser->at, NAME_CHARACTERS));
	const struct event_field *field = tracepoint_field(parser->tracepoint, name);
	struct rs_predicate *predicate = &parser->predicates[parser->count];
	const struct comparator *comparator;
	struct text value;

	if (!name.size)
		return fail_expected(parser, "a field");
	if (!field && text_is(name, common_pid.name))
		field = &common_pid;
	if (!field)
		return tracepoint_fail_no_field(parser->tracepoint, name);
	comparator = take_comparator(parser);
	if (!comparator)
		return fail_expected(parser, "one of == != < <= > >= & ~");
	if (parser->count == RS_MAX_PREDICATES)
		return fail("the filter for %s has over %d comparisons.\nLeave some out.",
			    parser->tracepoint->name, RS_MAX_PREDICATES);
	*predicate = (struct rs_predicate){
		.offset = field->offset,
		.size = field->size,
		.place = field->place,
		.is_signed = field->is_signed,
		.comparison = comparator->comparison,
	};
	if (take_value(parser, &value) || set_operand(parser, predicate, field, value))
		return -1;
	*jumps = (struct jumps){ UINT64_C(1) << 2 * parser->count, UINT64_C(2)
									   << 2 * parser->count };
	if (comparator->is_negated)
		*jumps = negated(*jumps);
	parser->count++;
	return 0;
}

/* Makes each of the @open jumps lead to @target. */
static void close_jumps(struct parser *parser, uint64_t open, uint8_t target)
{
	for (unsigned int i = 0; i < parser->count; i++, open >>= 2) {
		if (open & 1)
			parser->predicates[i].if_true = target;
		if (open & 2)
			parser->predicates[i].if_false = target;
	}
}

static int parse_any(struct parser *parser, struct jumps *jumps);

static int parse_term(struct parser *parser, struct jumps *jumps)
{
	int result;

	if (parser->depth == MAX_FILTER_DEPTH)
		return fail("the filter for %s is nested over %d deep.\nSimplify it.",
			    parser->tracepoint->name, MAX_FILTER_DEPTH);
	parser->depth++;
	if (take(parser, "!")) {
		result = parse_term(parser, jumps);
		*jumps = negated(*jumps);
	} else if (take(parser, "(")) {
		result = parse_any(parser, jumps);
		if (!result && !take(parser, ")"))
			result = fail_expected(parser, "&&, || or )");
	} else {
		result = parse_comparison(parser, jumps);
	}
	parser->depth--;
	return result;
}

static int parse_all(struct parser *parser, struct jumps *jumps)
{
	if (parse_term(parser, jumps))
		return -1;
	while (take(parser, "&&")) {
		const uint64_t failed = jumps->if_false;

		close_jumps(parser, jumps->if_true, parser->count);
		if (parse_term(parser, jumps))
			return -1;
		jumps->if_false |= failed;
	}
	return 0;
}

static int parse_any(struct parser *parser, struct jumps *jumps)
{
	if (parse_all(parser, jumps))
		return -1;
	while (take(parser, "||")) {
		const uint64_t passed = jumps->if_true;

		close_jumps(parser, jumps->if_false, parser->count);
		if (parse_all(parser, jumps))
			return -1;
		jumps->if_true |= passed;
	}
	return 0;
}

int filter_compile(struct tracepoint *tracepoint, const char *text)
{
	struct parser parser = { .tracepoint = tracepoint, .at = text };
	struct jumps jumps = { 0 };

	if (tracepoint->filter)
		return fail("%s has two filters.\nJoin them into one, with && or ||.",
			    tracepoint->name);
	if (parse_any(&parser, &jumps))
		return -1;
	if (*parser.at)
		return fail_expected(&parser, "&& or ||");
	close_jumps(&parser, jumps.if_true, RS_FILTER_PASSES);
	close_jumps(&parser, jumps.if_false, RS_FILTER_FAILS);
	tracepoint->predicate_count = parser.count;
	tracepoint->filter = memcpy(xcalloc(parser.count, sizeof(*tracepoint->filter)),
				    parser.predicates, parser.count * sizeof(*tracepoint->filter));
	return 0;
}
