/* SPDX-License-Identifier: MIT */
/*
 * Parses the options of `record` for stacks and probes, into a struct stack_options that starts
 * as zeros. Each function returns 0, or -1 after saying why.
 */
#ifndef CLI_STACK_OPTIONS_H
#define CLI_STACK_OPTIONS_H

#include "record/options.h"

/* These take the values of --stacks, --frequency, --unwind and --probe. */
int stack_options_take_kinds(struct stack_options *options, const char *list);
int stack_options_take_frequency(struct stack_options *options, const char *text);
int stack_options_take_unwinding(struct stack_options *options, const char *text);
int stack_options_take_probe(struct stack_options *options, const char *text);

/* Checks that the options make sense together, and fills in the defaults. */
int stack_options_complete(struct stack_options *options);

#endif
