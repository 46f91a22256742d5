/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What RS_CMD_TRACEPOINT can ask for: any trace event of the kernel's, and a filter on it. */
#ifndef RS_UAPI_TRACEPOINTS_H
#define RS_UAPI_TRACEPOINTS_H

#include "events.h"

#define RS_MAX_TRACEPOINTS 1024
#define RS_MAX_PREDICATES 32
#define RS_MAX_PATTERN 64 /* with its NUL */

/* A trace event's record begins with its type, flags and pid. The ring leaves those out. */
#define RS_COMMON_FIELDS_SIZE 8u

/* Where a field's value lies. */
enum rs_field_place {
	RS_FIELD_FIXED, /* in the field itself */
	RS_FIELD_DATA_LOC, /* the field has its size in the high half, and its offset in the low */
	RS_FIELD_REL_LOC, /* likewise, but that offset counts from the field's end */
};

enum rs_comparison {
	RS_IS_EQUAL,
	RS_IS_LESS,
	RS_IS_GREATER,
	RS_HAS_ANY_BIT,
	/* The rest are for strings. */
	RS_IS_STRING,
	RS_MATCHES_PATTERN,
	RS_COMPARISONS
};

/* A filter's outcomes. Any other target is the index of a later predicate. */
#define RS_FILTER_PASSES 0xfe
#define RS_FILTER_FAILS 0xff

/* One comparison of a field with a constant. A filter is a list of these, run from the first. */
struct rs_predicate {
	rs_u64 number;
	__u16 offset; /* of the field, in the kernel's whole record */
	__u16 size;
	__u8 place; /* enum rs_field_place */
	__u8 is_signed;
	__u8 comparison; /* enum rs_comparison */
	__u8 unused;
	__u8 if_true;
	__u8 if_false;
	char string[RS_MAX_PATTERN + 2];
};

#endif
