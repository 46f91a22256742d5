/* SPDX-License-Identifier: MIT */
/* Says how a recovered boot ended, and what each CPU was doing. */
#ifndef CLI_RECOVER_OUTPUT_H
#define CLI_RECOVER_OUTPUT_H

#include <stdio.h>

#include "blackbox/recovery.h"

void recovery_print_text(const struct recovery *recovery, FILE *to);

/* @file is the trace that has been written. */
void recovery_print_json(const struct recovery *recovery, const char *file, FILE *to);

#endif
