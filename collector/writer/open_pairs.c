// SPDX-License-Identifier: MIT
#include "writer/open_pairs.h"

uint64_t pair_key(const struct tracepoint *tracepoint, struct text record)
{
	uint64_t key = 0;

	for (uint64_t bits = tracepoint->key_fields; bits; bits &= bits - 1) {
		const struct event_field *field = &tracepoint->fields[__builtin_ctzll(bits)];
		const uint64_t seed = text_hash(text_of(field->name), 0);
		struct text bytes;
		uint64_t number;
		bool is_cut;

		/* The two events may differ in the order and the sizes of their fields. */
		if (field_is_number(field) && field_is_present(field, record)) {
			number = field_number(field, record);
			bytes = (struct text){ (const char *)&number, sizeof(number) };
		} else {
			bytes = field_bytes(field, record, &is_cut);
		}
		if (field->kind == FIELD_STRING)
			bytes.size = strnlen(bytes.start, bytes.size);
		key += text_hash(bytes, seed);
	}
	return key;
}

void open_pairs_add(struct open_pairs *pairs, const struct open_pair *pair)
{
	if (!pairs->all)
		pairs->all = xcalloc(MAX_OPEN_PAIRS, sizeof(*pairs->all));
	pairs->all[pairs->count++] = *pair;
	pair->owner->open_count++;
}

/* Returns the slice's lane, which is free again. */
static uint64_t remove_at(struct open_pairs *pairs, size_t at)
{
	const struct open_pair pair = pairs->all[at];

	pairs->count--;
	memmove(&pairs->all[at], &pairs->all[at + 1], (pairs->count - at) * sizeof(pair));
	pair.owner->open_count--;
	lanes_give_back(&pair.owner->lanes, pair.lane);
	return pair.lane;
}

void open_pairs_make_room(struct open_pairs *pairs, struct tracks *tracks, uint64_t time,
			  size_t index, const struct open_pair *next)
{
	const bool must_search = next->owner->open_count || next->begin->may_end_elsewhere;

	for (size_t at = pairs->count; must_search && at--;) {
		const struct open_pair *open = &pairs->all[at];

		if (open->begin != next->begin || open->key != next->key)
			continue;
		/* One object is not begun twice at once, so the earlier end was not recorded. */
		if (!next->begin->has_pointer_key)
			pairs->has_equal_keys[index] = true;
		if (open->owner == next->owner)
			te_cut(tracks, time, remove_at(pairs, at));
	}
	if (pairs->count == MAX_OPEN_PAIRS)
		te_cut(tracks, time, remove_at(pairs, 0));
}

uint64_t open_pairs_take(struct open_pairs *pairs, size_t index, const struct open_pair *end)
{
	const struct tracepoint *begin = end->begin;
	const bool may_be_elsewhere = begin->may_end_elsewhere && begin->key_fields &&
				      !pairs->has_equal_keys[index];
	size_t elsewhere = SIZE_MAX, innermost = SIZE_MAX;

	for (size_t at = pairs->count; at--;) {
		const struct open_pair *open = &pairs->all[at];

		if (open->begin != begin)
			continue;
		if (open->owner == end->owner && open->key == end->key)
			return remove_at(pairs, at);
		if (open->key == end->key && may_be_elsewhere && elsewhere == SIZE_MAX)
			elsewhere = at;
		/* Without a pointer, a shared field may be one that changes, such as a status. */
		if (open->owner == end->owner && !begin->has_pointer_key && innermost == SIZE_MAX)
			innermost = at;
	}
	if (elsewhere != SIZE_MAX)
		return remove_at(pairs, elsewhere);
	if (innermost != SIZE_MAX)
		return remove_at(pairs, innermost);
	return 0;
}

void open_pairs_cut(struct open_pairs *pairs, struct tracks *tracks, uint64_t time,
		    const struct pair_owner *owner)
{
	for (size_t at = pairs->count; at--;)
		if (!owner || pairs->all[at].owner == owner)
			te_cut(tracks, time, remove_at(pairs, at));
}
