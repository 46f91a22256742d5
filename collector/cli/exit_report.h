/* SPDX-License-Identifier: MIT */
#ifndef CLI_EXIT_REPORT_H
#define CLI_EXIT_REPORT_H

#include "capture/control.h"

/* Shows what the collector @owner said of the file that it last ended. Fails if that did. */
int show_exit_report(struct control *control, uint32_t owner);

#endif
