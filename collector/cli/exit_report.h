/* SPDX-License-Identifier: MIT */
/* A collector leaves an exit report with the module whenever it ends a file. */
#ifndef CLI_EXIT_REPORT_H
#define CLI_EXIT_REPORT_H

#include "capture/control.h"

/* Prints the last report of the collector @owner. Returns 0, or -1 if that tells of a failure. */
int show_exit_report(struct control *control, uint32_t owner);

#endif
