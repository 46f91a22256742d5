/* SPDX-License-Identifier: MIT */
/*
 * The kernel's trace events, as far as their formats describe them: where each field lies in a
 * record, and how it is to be shown. formats/ makes these from the kernel's text.
 */
#ifndef MODEL_TRACEPOINTS_H
#define MODEL_TRACEPOINTS_H

#include "base/map.h"
#include "base/text.h"
#include "uapi/tracepoints.h"

/* An event keeps this many fields, which leaves a TrackEvent room for our own annotations. */
#define MAX_EVENT_FIELDS 120
#define MAX_TRACEPOINT_NAME 128 /* as SYSTEM:EVENT, with its NUL */
#define MAX_FIELD_COUNTERS 32
/* One --counter draws at most this many values of its key. */
#define MAX_COUNTER_KEYS 256
/* At the end of a slice, this precedes the name of a field that the begin has too. */
#define END_PREFIX "end."

enum field_kind {
	/* These hold one number. */
	FIELD_NUMBER,
	FIELD_HEX, /* the kernel prints it so */
	FIELD_POINTER,
	FIELD_FUNCTION, /* a pointer to code */
	FIELD_STRING_POINTER,
	FIELD_SYMBOL, /* an enum */
	FIELD_FLAGS,
	/* These are arrays. */
	FIELD_STRING,
	FIELD_BYTES,
	FIELD_ARRAY,
	FIELD_BITMASK,
	FIELD_IPV4,
	FIELD_IPV6,
	FIELD_MAC,
	FIELD_SOCKADDR,
};

/* The name of a value of an enum, or of one or more flags. */
struct value_name {
	uint64_t value;
	char *name;
};

struct event_field {
	char *name;
	char *type; /* as C has it */
	enum field_kind kind;
	enum rs_field_place place;
	uint16_t offset; /* in the kernel's whole record */
	uint16_t size;
	uint8_t element_size; /* of an array */
	bool is_signed;
	bool runs_to_end; /* of the record, so ->size is only a limit */
	/* A value with all of these bits set is taken for an address in the kernel. It may be 0. */
	uint64_t address_bits;
	const struct event_field *length; /* how many elements of an array are in use, or NULL */

	struct value_name *names;
	size_t name_count;
	char separator[4]; /* between flags */
	char *no_flags; /* what the kernel prints if none is set, or NULL */
};

enum pair_role { PAIR_NONE, PAIR_BEGIN, PAIR_END };

struct tracepoint {
	char *name; /* SYSTEM:EVENT */
	uint32_t id; /* the kernel's */
	struct event_field *fields;
	size_t field_count;

	/* tracepoints_pair() sets these. */
	enum pair_role role;
	size_t partner; /* the index of the pair's other event */
	char *slice_name; /* of a begin */
	bool may_end_elsewhere; /* than in the thread or the interrupt that began it */
	bool has_pointer_key;
	uint64_t key_fields; /* a bit for each field by which an end finds its begin */

	/* These are for a capture. */
	bool is_named; /* the user has asked for this very event, and not for a pattern */
	bool is_refused; /* by the kernel, so it is not being recorded */
	struct rs_predicate *filter;
	size_t predicate_count;
};

/* A field that is to be drawn as a counter. */
struct field_counter {
	size_t tracepoint; /* an index */
	const struct event_field *value;
	const struct event_field *key; /* there is a counter for each of its values; or NULL */
};

/* All zeros is an empty list. An event's index in it is the number in its RS_TRACEPOINT records. */
struct tracepoints {
	struct tracepoint *all;
	size_t count;
	struct field_counter counters[MAX_FIELD_COUNTERS];
	size_t counter_count;
	struct map strings; /* the kernel's constant strings, by their address; may be zeros */
};

void tracepoint_destroy(struct tracepoint *tracepoint);
void tracepoints_destroy(struct tracepoints *tracepoints);

/* Appends a copy of @tracepoint, and takes over what that points to. Returns the copy. */
struct tracepoint *tracepoints_add(struct tracepoints *tracepoints,
				   const struct tracepoint *tracepoint);

/* Finds the events that begin and end a slice, by their names. Call it once all have been added. */
void tracepoints_pair(struct tracepoints *tracepoints);

/* Returns the names of those that are not refused, with commas, for the caller to free. */
char *tracepoints_list(const struct tracepoints *tracepoints);

/* Returns the field called @name, or NULL. */
const struct event_field *tracepoint_field(const struct tracepoint *tracepoint, struct text name);

/* Says that the event has no field @name, and lists those that it has. Returns -1. */
int tracepoint_fail_no_field(const struct tracepoint *tracepoint, struct text name);

static inline bool field_is_number(const struct event_field *field)
{
	return field->kind < FIELD_STRING;
}

#endif
