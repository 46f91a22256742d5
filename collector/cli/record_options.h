/* SPDX-License-Identifier: MIT */
/* Parses the command line of `ringside record`. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "record/options.h"

/*
 * Fills in @options. Returns 0, or -1 after saying why. Even then options->command tells
 * whether a command was given, on which the exit status depends.
 */
int record_options_parse(struct record_options *options, int argc, char **argv);

#endif
