/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the filter of a trace event. The kernel does not export its own. */
#ifndef RS_PREDICATES_H
#define RS_PREDICATES_H

#include "../uapi/tracepoints.h"

/* Returns whether the filter is safe to run: it ends, and its strings do. */
bool rs_predicates_are_valid(const struct rs_predicate *predicates, unsigned int count);

/* Returns whether the @size bytes of @record pass a valid filter. */
bool rs_predicates_pass(const struct rs_predicate *predicates, const void *record, u32 size);

#endif
