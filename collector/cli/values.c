// SPDX-License-Identifier: MIT
/* Checks the ranges of options' values, and words the errors. */
#include "cli/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/suggest.h"
#include "base/units.h"

#define MAX_DURATION_DAYS 3650
#define MAX_PID 4194304 /* the kernel's PID_MAX_LIMIT */
#define SEPARATORS ", \t\r\n"

int parse_bounded_size(const char *option, const char *text, uint64_t least, uint64_t most,
		       uint64_t *bytes)
{
	if (!parse_size(text, bytes))
		return fail("%s '%s' is not a size.\nGive one such as 4M or 512k.", option, text);
	if (*bytes < least || *bytes > most)
		return fail("%s %s is out of range.\nGive from %s to %s.", option, text,
			    format_size(least).text, format_size(most).text);
	return 0;
}

int parse_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns)
{
	if (!parse_duration(text, ns))
		return fail(
			"%s '%s' is not a time with a unit.\nGive one such as 10s, 200ms or 2m.",
			option, text);
	if ((!*ns && !may_be_zero) || *ns > NS_PER_S * 86400 * MAX_DURATION_DAYS)
		return fail("%s %s is out of range.\nGive %sat most %d days, or leave it out.",
			    option, text, may_be_zero ? "" : "more than 0 and ", MAX_DURATION_DAYS);
	return 0;
}

int parse_trace_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns)
{
	char with_unit[64];

	snprintf(with_unit, sizeof(with_unit), "%ss", text);
	if (!text[strspn(text, "0123456789.")] && parse_duration(with_unit, ns))
		text = with_unit;
	return parse_time(option, text, may_be_zero, ns);
}

int parse_top(const char *text, size_t *rows)
{
	*rows = parse_count(text, strlen(text), INT32_MAX);
	if (!strcmp(text, "0"))
		*rows = SIZE_MAX;
	if (!*rows)
		return fail("--top '%s' is not a number of rows.\nGive one, or 0 for all.", text);
	return 0;
}

static int parse_pids(const char *list, int (*take_pid)(void *context, uint32_t pid), void *context)
{
	struct text item = next_in_list(&list);

	do {
		const unsigned long pid = parse_count(item.start, item.size, MAX_PID);

		if (!pid)
			return fail(
				"--pid '%.*s' is not a pid.\nGive numbers from 1 to %d, or names.",
				(int)item.size, item.start, MAX_PID);
		if (take_pid(context, (uint32_t)pid))
			return -1;
		item = next_in_list(&list);
	} while (item.size);
	return 0;
}

int parse_tasks(const char *list, int (*take_pid)(void *context, uint32_t pid),
		int (*take_name)(void *context, const char *name), void *context)
{
	struct text rest = text_of(list);
	int result = 0;

	if (!list[strspn(list, "0123456789" SEPARATORS)])
		return parse_pids(list, take_pid, context);
	while (rest.size && !result) {
		const struct text item = text_trim(text_split(&rest, ','));
		char *text = xasprintf("%.*s", (int)item.size, item.start);

		if (text[strspn(text, "0123456789" SEPARATORS)])
			result = take_name(context, text);
		else if (*text)
			result = parse_pids(text, take_pid, context);
		free(text);
	}
	return result;
}

unsigned long parse_count(const char *text, size_t size, unsigned long most)
{
	unsigned long count;

	if (strspn(text, "0123456789") != size)
		return 0;
	count = strtoul(text, NULL, 10);
	if (count > most)
		return 0;
	return count;
}

struct text next_in_list(const char **list)
{
	const char *start = *list + strspn(*list, SEPARATORS);

	*list = start + strcspn(start, SEPARATORS);
	return (struct text){ start, (size_t)(*list - start) };
}

int parse_choice(const char *what, struct text typed, const char *const *names, size_t count)
{
	char name[64], list[512] = "", *end = list;
	struct suggestion suggestion;

	copy_text(name, sizeof(name), typed.start, typed.size);
	suggestion = suggestion_for(name);
	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(name, names[i]))
			return (int)i;
		suggestion_consider(&suggestion, names[i]);
		if (i)
			end = stpcpy(end, ", ");
		end = stpcpy(end, names[i]);
	}
	if (suggestion.best)
		return fail("unknown %s '%s'.\nDid you mean '%s'?", what, name, suggestion.best);
	return fail("unknown %s '%s'.\nChoose from: %s", what, name, list);
}
