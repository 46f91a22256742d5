/* SPDX-License-Identifier: MIT */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include <sys/types.h>

#include "cli/selection.h"

struct record_options {
	const char *output;
	struct selection selection;
	uint64_t duration; /* 0 for no limit */
	uint32_t ring_size; /* 0 for the default */
	bool compress;
	bool background;
	const char *user;
	char **command; /* NULL if there is none */
};

/* Even if it fails, ->command tells whether one was given. */
int record_options_parse(struct record_options *options, int argc, char **argv);

/* The size to ask for, given the most that the module would now allow. */
int record_options_ring_size(const struct record_options *options, uint32_t limit, uint32_t *size);

#endif
