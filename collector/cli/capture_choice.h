/* SPDX-License-Identifier: MIT */
/* How status, stop and snapshot tell which of the running captures is meant. */
#ifndef CLI_CAPTURE_CHOICE_H
#define CLI_CAPTURE_CHOICE_H

#include "capture/control.h"
#include "cli/cli.h"

#define NAME_HELP "      --name NAME      of one among several captures, or its collector's pid\n"

/* Takes --name, and --json unless @json is NULL. Returns 0, or -1 after saying why. */
int parse_capture_options(const struct subcommand *command, int argc, char **argv,
			  const char **name, bool *json);

/*
 * Returns the capture in @status that @name means. If that is NULL, it is the only one; or with
 * @wants_flight, the only flight recorder. Returns NULL after saying why there is none.
 */
const struct rs_capture_label *choose_capture(const struct module_status *status, const char *name,
					      bool wants_flight);

#endif
