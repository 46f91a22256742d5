// SPDX-License-Identifier: MIT
#include "model/tracepoints.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"

#define MAX_KEY_FIELDS 64

/* The words by which two names make a pair. "" stands for a name without any such word. */
static const struct pair_words {
	const char *begin, *end;
	bool may_end_elsewhere;
} pair_words[] = {
	{ "_enter", "_exit", false },	 { "_entry", "_exit", false },
	{ "_begin", "_end", false },	 { "_start", "_end", true },
	{ "_start", "_done", true },	 { "_start", "_stop", true },
	{ "_start", "_finish", true },	 { "_start", "_finished", true },
	{ "_start", "_complete", true }, { "", "_complete", true },
};

void tracepoint_destroy(struct tracepoint *tracepoint)
{
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		struct event_field *field = &tracepoint->fields[i];

		for (size_t n = 0; n < field->name_count; n++)
			free(field->names[n].name);
		free(field->names);
		free(field->no_flags);
		free(field->name);
		free(field->type);
	}
	free(tracepoint->fields);
	free(tracepoint->name);
	free(tracepoint->slice_name);
	free(tracepoint->filter);
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	for (size_t i = 0; i < tracepoints->count; i++)
		tracepoint_destroy(&tracepoints->all[i]);
	free(tracepoints->all);
	if (tracepoints->strings.entries)
		map_destroy_and_free(&tracepoints->strings);
}

struct tracepoint *tracepoints_add(struct tracepoints *tracepoints,
				   const struct tracepoint *tracepoint)
{
	tracepoints->all = make_room(tracepoints->all, tracepoints->count, sizeof(*tracepoint));
	tracepoints->all[tracepoints->count] = *tracepoint;
	return &tracepoints->all[tracepoints->count++];
}

const struct event_field *tracepoint_field(const struct tracepoint *tracepoint, struct text name)
{
	for (size_t i = 0; i < tracepoint->field_count; i++)
		if (text_is(name, tracepoint->fields[i].name))
			return &tracepoint->fields[i];
	return NULL;
}

int tracepoint_fail_no_field(const struct tracepoint *tracepoint, struct text name)
{
	char *typed = xasprintf("%.*s", (int)name.size, name.start);
	struct suggestion suggestion = suggestion_for(typed);

	for (size_t i = 0; i < tracepoint->field_count; i++)
		suggestion_consider(&suggestion, tracepoint->fields[i].name);
	if (suggestion.best)
		pr_err("%s has no field '%s'.\nDid you mean '%s'? All are shown by: ringside list --all %s",
		       tracepoint->name, typed, suggestion.best, tracepoint->name);
	else
		pr_err("%s has no field '%s'.\nIts fields are shown by: ringside list --all %s",
		       tracepoint->name, typed, tracepoint->name);
	free(typed);
	return -1;
}

/* Returns the bits of the fields that @other has too: all of them, or only the pointers. */
static uint64_t shared_fields(const struct tracepoint *own, const struct tracepoint *other,
			      bool only_pointers)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < MIN(own->field_count, MAX_KEY_FIELDS); i++) {
		const struct event_field *field = &own->fields[i];
		const struct event_field *same = tracepoint_field(other, text_of(field->name));

		if (!same || same - other->fields >= MAX_KEY_FIELDS)
			continue;
		if (!only_pointers || (field->kind == FIELD_POINTER && same->kind == FIELD_POINTER))
			bits |= UINT64_C(1) << i;
	}
	return bits;
}

static void join(struct tracepoints *tracepoints, size_t index, size_t partner, enum pair_role role,
		 const struct pair_words *words)
{
	struct tracepoint *own = &tracepoints->all[index];
	const struct tracepoint *other = &tracepoints->all[partner];

	own->role = role;
	own->partner = partner;
	own->may_end_elsewhere = words->may_end_elsewhere;
	own->has_pointer_key = shared_fields(own, other, true) != 0;
	own->key_fields = shared_fields(own, other, own->has_pointer_key);
}

/* Returns where @word is in @name, as its end or between underscores; or NULL. */
static const char *find_word(const char *name, const char *word)
{
	const size_t size = strlen(word);

	if (!size)
		return name + strlen(name);
	for (const char *at = strstr(name, word); at; at = strstr(at + 1, word))
		if (!at[size] || at[size] == '_')
			return at;
	return NULL;
}

static void try_words(struct tracepoints *tracepoints, const struct map *by_name, size_t index,
		      const struct pair_words *words)
{
	struct tracepoint *begin = &tracepoints->all[index];
	const char *word = find_word(strchr(begin->name, ':'), words->begin), *rest;
	size_t partner;
	char *name;

	if (!word)
		return;
	rest = word + strlen(words->begin);
	name = xasprintf("%.*s%s%s", (int)(word - begin->name), begin->name, words->end, rest);
	partner = map_find(by_name, text_hash(text_of(name), 0))->number;
	free(name);
	if (!partner-- || tracepoints->all[partner].role)
		return;
	join(tracepoints, index, partner, PAIR_BEGIN, words);
	join(tracepoints, partner, index, PAIR_END, words);
	begin->slice_name = xasprintf("%.*s%s", (int)(word - begin->name), begin->name, rest);
}

void tracepoints_pair(struct tracepoints *tracepoints)
{
	struct map by_name;

	map_init(&by_name);
	for (size_t i = 0; i < tracepoints->count; i++) {
		const struct tracepoint *each = &tracepoints->all[i];

		/* Nothing in a block event tells its request. The group "block" draws those. */
		if (!each->is_refused && !text_starts_with(text_of(each->name), "block:"))
			map_insert(&by_name, text_hash(text_of(each->name), 0))->number = i + 1;
	}
	for (size_t w = 0; w < ARRAY_SIZE(pair_words); w++)
		for (size_t i = 0; i < tracepoints->count; i++)
			if (!tracepoints->all[i].role && !tracepoints->all[i].is_refused)
				try_words(tracepoints, &by_name, i, &pair_words[w]);
	map_destroy(&by_name);
}

char *tracepoints_list(const struct tracepoints *tracepoints)
{
	const char *separator = "";
	char *list;
	size_t size;
	FILE *to = open_memstream(&list, &size);

	if (!to)
		out_of_memory();
	for (size_t i = 0; i < tracepoints->count; i++) {
		if (tracepoints->all[i].is_refused)
			continue;
		fprintf(to, "%s%s", separator, tracepoints->all[i].name);
		separator = ",";
	}
	if (fclose(to))
		out_of_memory();
	return list;
}
