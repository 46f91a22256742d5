/* SPDX-License-Identifier: MIT */
/* Learns from an event's "print fmt" what its fields mean. */
#ifndef FORMATS_PRINT_FORMAT_H
#define FORMATS_PRINT_FORMAT_H

#include "formats/format.h"

/* Changes the kinds of the fields that @event prints as something other than their type says. */
void print_format_apply(struct tracepoint *tracepoint, const struct tep_event *event);

#endif
