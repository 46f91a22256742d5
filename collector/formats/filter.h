/* SPDX-License-Identifier: MIT */
/* Compiles a filter, such as "len > 64 && seq != 0", to the predicates that the module runs. */
#ifndef FORMATS_FILTER_H
#define FORMATS_FILTER_H

#include "model/tracepoints.h"

#define MAX_FILTER_DEPTH 16

/* Gives @tracepoint the filter @text. Returns 0, or -1 after saying why. */
int filter_compile(struct tracepoint *tracepoint, const char *text);

#endif
