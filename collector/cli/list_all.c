// SPDX-License-Identifier: MIT
#include "cli/list_all.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/json.h"
#include "capture/event_catalog.h"

#define UNREADABLE "its format cannot be read"

/* A plain word may be any part of a name. */
static bool is_listed(const char *pattern, const char *name)
{
	if (!pattern)
		return true;
	if (!strpbrk(pattern, "*?[:"))
		return strcasestr(name, pattern);
	return event_name_matches(pattern, name) || !fnmatch(pattern, name, FNM_CASEFOLD);
}

static void print_event(const struct event_catalog *catalog, const char *name)
{
	struct tracepoint tracepoint;

	put_printable(stdout, text_of(name));
	putchar('\n');
	if (!event_catalog_describe(catalog, name, &tracepoint)) {
		puts("  unavailable: " UNREADABLE);
		return;
	}
	for (size_t i = 0; i < tracepoint.field_count; i++) {
		printf("  %-24s ", tracepoint.fields[i].name);
		put_printable(stdout, text_of(tracepoint.fields[i].type));
		putchar('\n');
	}
	tracepoint_destroy(&tracepoint);
}

static void put_event(struct json *list, const struct event_catalog *catalog, const char *name)
{
	struct json row = json_begin_object(list, NULL, JSON_INLINE), fields;
	struct tracepoint tracepoint = { 0 };
	const bool is_read = event_catalog_describe(catalog, name, &tracepoint);

	json_put_string(&row, "name", name);
	json_put_text(&row, "group", text_first(text_of(name), strcspn(name, ":")));
	json_put_bool(&row, "available", is_read);
	json_put_string(&row, "reason", is_read ? NULL : UNREADABLE);
	fields = json_begin_array(&row, "fields", JSON_INLINE);
	for (size_t i = 0; i < tracepoint.field_count; i++) {
		struct json field = json_begin_object(&fields, NULL, JSON_INLINE);

		json_put_string(&field, "name", tracepoint.fields[i].name);
		json_put_string(&field, "type", tracepoint.fields[i].type);
		json_end(&field);
	}
	json_end(&fields);
	json_end(&row);
	tracepoint_destroy(&tracepoint);
}

static int print_matches(const struct event_catalog *catalog, const char *pattern, bool json)
{
	struct json out = json_output(stdout), list = { 0 };
	size_t first = 0;

	while (first < catalog->count && !is_listed(pattern, catalog->names[first]))
		first++;
	if (pattern && first == catalog->count)
		return event_catalog_fail_unknown(catalog, pattern);
	if (json)
		list = json_begin_array(&out, NULL, JSON_OUTER);
	for (size_t i = first; i < catalog->count; i++) {
		const char *name = catalog->names[i];

		if (!is_listed(pattern, name))
			continue;
		if (json)
			put_event(&list, catalog, name);
		else if (pattern)
			print_event(catalog, name);
		else
			puts(name);
	}
	if (json)
		json_end(&list);
	return 0;
}

int list_trace_events(const char *pattern, bool json)
{
	struct event_catalog catalog;
	int result = event_catalog_open(&catalog);

	if (!result)
		result = print_matches(&catalog, pattern, json);
	event_catalog_close(&catalog);
	return result;
}
