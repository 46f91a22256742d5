/* SPDX-License-Identifier: MIT */
/* Makes a struct tracepoint from the kernel's format of an event, which libtraceevent parses. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include "model/tracepoints.h"

struct tep_event;

/*
 * Fills in @tracepoint from the @text of the file "format" of an event in @system. Returns false,
 * and prints nothing, if its fields cannot be read; @tracepoint then needs no destroying.
 */
bool format_parse(struct tracepoint *tracepoint, const char *system, struct text text);

/* Does the same for an @event that libtraceevent has parsed already. */
void format_describe(struct tracepoint *tracepoint, const struct tep_event *event);

/* Adds the strings in the @text of tracefs's printk_formats to tracepoints->strings. */
void format_add_strings(struct tracepoints *tracepoints, struct text text);

#endif
