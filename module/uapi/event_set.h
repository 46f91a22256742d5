/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A set of event types, for the module and the collector alike.
 *
 * A zeroed set is empty. The functions for one event take a pointer to the set.
 * Those for whole sets take and return values, so that calls can be nested.
 */
#ifndef RS_UAPI_EVENT_SET_H
#define RS_UAPI_EVENT_SET_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include "events.h"

#define RS_EVENT_SET_WORDS (RS_MAX_TYPES / 32)

/* The words have 32 bits, so that a 32-bit collector agrees with a 64-bit kernel. */
struct rs_event_set {
	__u32 words[RS_EVENT_SET_WORDS];
};

/* Returns whether @type is in @set. */
static inline bool rs_events_has(const struct rs_event_set *set, enum rs_type type)
{
	return set->words[type / 32] >> (type % 32) & 1;
}

/* Puts @type in @set. */
static inline void rs_events_add(struct rs_event_set *set, enum rs_type type)
{
	set->words[type / 32] |= 1u << (type % 32);
}

/* Takes @type out of @set. */
static inline void rs_events_remove(struct rs_event_set *set, enum rs_type type)
{
	set->words[type / 32] &= ~(1u << (type % 32));
}

/* A set cannot be built in a static initializer, so tables hold such a list of types. */
#define RS_EVENT_LIST(...) ((const enum rs_type[]){ __VA_ARGS__, RS_BLOCK_END })

/* Returns the set of the types in @list, which is an RS_EVENT_LIST() or NULL. */
static inline struct rs_event_set rs_events_from_list(const enum rs_type *list)
{
	struct rs_event_set set = { { 0 } };

	for (; list && *list != RS_BLOCK_END; list++)
		rs_events_add(&set, *list);
	return set;
}

/* Returns the set of its arguments, as in rs_events_of(RS_SWITCH, RS_WAKING). */
#define rs_events_of(...) rs_events_from_list(RS_EVENT_LIST(__VA_ARGS__))

/* Returns the empty set. */
static inline struct rs_event_set rs_events_none(void)
{
	return (struct rs_event_set){ { 0 } };
}

/* Returns the set of every enum rs_type. */
static inline struct rs_event_set rs_events_all(void)
{
	struct rs_event_set set = { { 0 } };

	for (unsigned int type = 0; type < RS_TYPES; type++)
		rs_events_add(&set, type);
	return set;
}

/* Returns the events that are in @a or in @b. */
static inline struct rs_event_set rs_events_or(struct rs_event_set a, struct rs_event_set b)
{
	for (unsigned int i = 0; i < RS_EVENT_SET_WORDS; i++)
		a.words[i] |= b.words[i];
	return a;
}

/* Returns the events that are in both @a and @b. */
static inline struct rs_event_set rs_events_and(struct rs_event_set a, struct rs_event_set b)
{
	for (unsigned int i = 0; i < RS_EVENT_SET_WORDS; i++)
		a.words[i] &= b.words[i];
	return a;
}

/* Returns the events that are in @a but not in @b. */
static inline struct rs_event_set rs_events_andnot(struct rs_event_set a, struct rs_event_set b)
{
	for (unsigned int i = 0; i < RS_EVENT_SET_WORDS; i++)
		a.words[i] &= ~b.words[i];
	return a;
}

/* Returns whether @set has no event. */
static inline bool rs_events_empty(struct rs_event_set set)
{
	for (unsigned int i = 0; i < RS_EVENT_SET_WORDS; i++)
		if (set.words[i])
			return false;
	return true;
}

/* Returns whether @a and @b have an event in common. */
static inline bool rs_events_intersect(struct rs_event_set a, struct rs_event_set b)
{
	return !rs_events_empty(rs_events_and(a, b));
}

/* Returns whether every event in @part is also in @whole. */
static inline bool rs_events_subset(struct rs_event_set part, struct rs_event_set whole)
{
	return rs_events_empty(rs_events_andnot(part, whole));
}

/* Returns whether @a and @b have the same events. */
static inline bool rs_events_equal(struct rs_event_set a, struct rs_event_set b)
{
	return rs_events_subset(a, b) && rs_events_subset(b, a);
}

/* Returns the "needs" column of @type's row in RS_EVENTS. */
static inline enum rs_type rs_needed_by(enum rs_type type)
{
	static const __u8 needs[RS_TYPES] = {
#define X(id, name, group, tier, fields, has_text, needed, ...) [RS_##id] = RS_##needed,
		RS_EVENTS(X)
#undef X
	};

	return needs[type];
}

/* Returns @events together with all that they need, directly or not. */
static inline struct rs_event_set rs_events_with_needs(struct rs_event_set events)
{
	for (unsigned int type = 0; type < RS_TYPES; type++) {
		enum rs_type needed = rs_needed_by(type);

		if (!rs_events_has(&events, type))
			continue;
		for (; !rs_events_has(&events, needed); needed = rs_needed_by(needed))
			rs_events_add(&events, needed);
	}
	return events;
}

/* Returns @events together with all that need one of them, directly or not. */
static inline struct rs_event_set rs_events_with_dependents(struct rs_event_set events)
{
	bool has_grown;

	do {
		has_grown = false;
		for (unsigned int type = 0; type < RS_TYPES; type++) {
			if (rs_events_has(&events, type) ||
			    !rs_events_has(&events, rs_needed_by(type)))
				continue;
			rs_events_add(&events, type);
			has_grown = true;
		}
	} while (has_grown);
	return events;
}

#endif
