// SPDX-License-Identifier: MIT
/* Looks slices up in the table of their kinds. */
#include "model/slice_kinds.h"

const struct slice_kind_info slice_kinds[SLICE_KINDS] = {
#define X(kind, ...) [SLICE_##kind] = { .group = __VA_ARGS__ },
	SLICE_KIND_TABLE(X)
#undef X
};

/* The table inverted, since every slice of a trace is looked up. The default is SLICE_OTHER. */
static uint8_t kind_by_category[STR_COUNT];
static uint8_t kind_by_name[STR_COUNT];
static bool is_indexed;

static COLD void build_index(void)
{
	for (enum slice_kind kind = 0; kind < SLICE_KINDS; kind++) {
		const struct slice_kind_info *info = &slice_kinds[kind];

		for (size_t i = 0; i < ARRAY_SIZE(info->categories) && info->categories[i]; i++)
			kind_by_category[info->categories[i]] = (uint8_t)kind;
		for (size_t i = 0; i < ARRAY_SIZE(info->names) && info->names[i]; i++)
			kind_by_name[info->names[i]] = (uint8_t)kind;
	}
	is_indexed = true;
}

enum slice_kind slice_kind_of(const struct track_event *te, bool is_on_thread_track)
{
	if (unlikely(!is_indexed))
		build_index();
	if (te->category)
		return kind_by_category[te->category];
	if (is_on_thread_track && text_starts_with(te->name.text, "sys_"))
		return SLICE_SYSCALL;
	if (track_event_has(te, STR_SECTOR))
		return SLICE_BLOCK_REQUEST;
	return kind_by_name[te->name.id];
}

const char *slice_event_name(enum slice_kind kind, enum te_type type)
{
	const struct slice_kind_info *info = &slice_kinds[kind];

	if (type == TE_SLICE_END)
		return info->end;
	if (type == TE_INSTANT && info->instant)
		return info->instant;
	return info->begin;
}
