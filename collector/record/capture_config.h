/* SPDX-License-Identifier: MIT */
/* Turns the user's options into a capture that this module, on this machine, can give. */
#ifndef RECORD_CAPTURE_CONFIG_H
#define RECORD_CAPTURE_CONFIG_H

#include "record/options.h"

/* Fills in @config for a module whose state is @status. Returns 0, or -1 after saying why. */
int capture_config_choose(struct capture_config *config, const struct record_options *options,
			  const struct module_status *status);

#endif
