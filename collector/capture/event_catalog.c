// SPDX-License-Identifier: MIT
#include "capture/event_catalog.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/optional.h"
#include "base/suggest.h"
#include "formats/format.h"
#include "system/tracefs.h"

#define MAX_SUGGESTIONS 3

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int event_catalog_try_open(struct event_catalog *catalog)
{
	*catalog = (struct event_catalog){ .tracefs = tracefs_open() };
	if (catalog->tracefs < 0)
		return errno;
	catalog->text = tracefs_read(catalog->tracefs, "available_events").text;
	if (!catalog->text)
		return errno;
	for (char *rest = catalog->text; rest;) {
		const char *name = strsep(&rest, "\n");

		if (!strchr(name, ':'))
			continue;
		catalog->names = make_room((void *)catalog->names, catalog->count, sizeof(name));
		catalog->names[catalog->count++] = name;
	}
	if (catalog->count)
		qsort((void *)catalog->names, catalog->count, sizeof(char *), compare_names);
	return 0;
}

int event_catalog_open(struct event_catalog *catalog)
{
	const int error = event_catalog_try_open(catalog);

	if (check_is_built(LIBRARY_TRACEEVENT, "reading the kernel's trace events"))
		return -1;
	if (error == EPERM || error == EACCES)
		return fail("no permission to read the kernel's trace events in tracefs.\n"
			    "Run ringside as root, for example with sudo.");
	if (error)
		return fail(
			"cannot read the kernel's trace events in tracefs: %s.\n"
			"Build the kernel with CONFIG_EVENT_TRACING=y. The groups of 'ringside list' work without it.",
			strerror(error));
	return 0;
}

void event_catalog_close(struct event_catalog *catalog)
{
	if (catalog->tracefs >= 0)
		close(catalog->tracefs);
	free((void *)catalog->names);
	free(catalog->text);
	*catalog = (struct event_catalog){ .tracefs = -1 };
}

bool event_name_matches(const char *pattern, const char *name)
{
	if (!strchr(pattern, ':'))
		name = strchr(name, ':') + 1;
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

bool event_system_is(const char *name, const char *system)
{
	return !strncasecmp(name, system, strlen(system)) && name[strlen(system)] == ':';
}

static struct contents read_event_file(const struct event_catalog *catalog, const char *name,
				       const char *file)
{
	const int system_size = (int)strcspn(name, ":");

	return tracefs_read(catalog->tracefs, "events/%.*s/%s/%s", system_size, name,
			    name + system_size + 1, file);
}

bool event_catalog_describe(const struct event_catalog *catalog, const char *name,
			    struct tracepoint *tracepoint)
{
	const struct contents format = read_event_file(catalog, name, "format");
	char system[MAX_TRACEPOINT_NAME];
	bool is_read;

	copy_text(system, sizeof(system), name, strcspn(name, ":"));
	is_read = format.text &&
		  format_parse(tracepoint, system, (struct text){ format.text, format.size });
	free(format.text);
	return is_read;
}

bool event_catalog_confirms(const struct event_catalog *catalog,
			    const struct tracepoint *tracepoint)
{
	char *id = read_event_file(catalog, tracepoint->name, "id").text;
	const bool is_same = id && strtoul(id, NULL, 10) == tracepoint->id;

	free(id);
	return is_same;
}

/* Returns the name of the system that is nearest to @typed, for the caller to free; or NULL. */
static char *nearest_system(const struct event_catalog *catalog, const char *typed)
{
	struct suggestion suggestion = suggestion_for(typed);
	char system[MAX_TRACEPOINT_NAME] = "", *best = NULL;

	for (size_t i = 0; i < catalog->count; i++) {
		copy_text(system, sizeof(system), catalog->names[i],
			  strcspn(catalog->names[i], ":"));
		suggestion_consider(&suggestion, system);
		/* The next name overwrites this one, so the best must be copied. */
		if (suggestion.best == system) {
			free(best);
			suggestion.best = best = xasprintf("%s", system);
		}
	}
	return best;
}

/* Writes the events that are nearest to @typed. It compares no system, as that may be the mistake. */
static size_t list_nearest(const struct event_catalog *catalog, const char *typed, FILE *to)
{
	const char *found[MAX_SUGGESTIONS] = { 0 };
	size_t count = 0, limit = SIZE_MAX;

	for (; count < MAX_SUGGESTIONS; count++) {
		struct suggestion suggestion = suggestion_for(typed);

		for (size_t i = 0; i < catalog->count; i++) {
			const char *name = catalog->names[i], *event = strchr(name, ':') + 1;

			if (memmem((const void *)found, count * sizeof(name), &name, sizeof(name)))
				continue;
			suggestion_consider(&suggestion, event);
			if (suggestion.best == event)
				found[count] = name;
		}
		if (!suggestion.best || suggestion.distance > limit)
			break;
		limit = MIN(limit, suggestion.distance + 1);
		fprintf(to, "%s'%s'", count ? ", " : "", found[count]);
		if (!suggestion.distance)
			return count + 1;
	}
	return count;
}

int event_catalog_fail_unknown(const struct event_catalog *catalog, const char *pattern)
{
	const char *colon = strchr(pattern, ':'), *event = colon ? colon + 1 : pattern;
	char system[MAX_TRACEPOINT_NAME], nearest[4 * MAX_TRACEPOINT_NAME] = "";
	FILE *to = fmemopen(nearest, sizeof(nearest) - 1, "w");
	char *other_system;

	if (!to)
		out_of_memory();
	copy_text(system, sizeof(system), pattern, strcspn(pattern, ":"));
	other_system = nearest_system(catalog, system);
	if (!colon && other_system && !strcmp(other_system, system))
		fprintf(to, "'%s:*'", system);
	else if (!list_nearest(catalog, event, to) && other_system)
		fprintf(to, "'%s:*'", other_system);
	fclose(to);
	free(other_system);
	if (nearest[0])
		return fail(
			"unknown event '%s'.\nDid you mean %s? All are shown by: ringside list --all",
			pattern, nearest);
	return fail(
		"unknown event '%s'.\nIf it is a driver's, load that first. All are shown by: ringside list --all",
		pattern);
}
