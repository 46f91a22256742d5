/* SPDX-License-Identifier: MIT */
/* The options of `record` for stacks and probes. Functions that fail have said why. */
#ifndef CLI_STACK_OPTIONS_H
#define CLI_STACK_OPTIONS_H

#include "capture/probe.h"

/* It starts out as zeros. */
struct stack_options {
	struct rs_stack_config config;
	bool has_unwinding;
	bool has_min_wait;
	uint64_t min_wait;
	struct probe probes[RS_MAX_PROBES];
	size_t probe_count;
};

int stack_options_take_kinds(struct stack_options *options, const char *list);
int stack_options_take_frequency(struct stack_options *options, const char *text);
int stack_options_take_unwinding(struct stack_options *options, const char *text);
int stack_options_take_probe(struct stack_options *options, const char *text);

/* Checks them together, and fills in the defaults. */
int stack_options_complete(struct stack_options *options);

/* Those that the stacks cannot do without. */
struct rs_event_set stack_options_events(const struct stack_options *options);
bool stack_options_need_mappings(const struct stack_options *options);

#endif
