/* SPDX-License-Identifier: MIT */
/* A collector leaves an exit report with the module whenever it ends a file. */
#ifndef CLI_EXIT_REPORT_H
#define CLI_EXIT_REPORT_H

#include "capture/control.h"
#include "capture/device.h"

/*
 * Waits until @device has one of the poll @events, or the capture has ended. If that takes long,
 * it says that the collector @owner has yet to finish @what.
 */
void await_exit_report(const struct device *device, short events, uint32_t owner, const char *what);

/* Prints the last report of the collector @owner. Returns 0, or -1 if that tells of a failure. */
int show_exit_report(struct control *control, const struct device *device, uint32_t owner);

#endif
