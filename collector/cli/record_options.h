/* SPDX-License-Identifier: MIT */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include <sys/types.h>

#include "capture/selection.h"
#include "cli/stack_options.h"
#include "record/triggers.h"

struct record_options {
	const char *output;
	struct selection selection;
	uint64_t duration; /* 0 for no limit */
	uint32_t ring_size; /* 0 for the default */
	bool compress;
	bool background;
	const char *user;
	char **command; /* NULL if there is none */

	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
	bool watches_command;

	/* Each is 0 if it is not wanted. */
	uint64_t flight_size;
	uint64_t rotate_size;
	unsigned long keep;
	uint64_t after;
	struct trigger triggers[MAX_TRIGGERS];
	size_t trigger_count;

	struct stack_options stacks;
};

/* Even if it fails, ->command tells whether one was given. */
int record_options_parse(struct record_options *options, int argc, char **argv);

/* Works out what to ask of the module, in the state that it is in. */
int record_options_capture_config(const struct record_options *options,
				  const struct module_status *status,
				  struct capture_config *config);

#endif
