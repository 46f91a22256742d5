/* SPDX-License-Identifier: MIT */
/* The forms in which `check` shows a gate that has been run. */
#ifndef CLI_CHECK_OUTPUT_H
#define CLI_CHECK_OUTPUT_H

#include <stdio.h>

#include "metrics/gate.h"

void gate_print_text(const struct gate *gate, const char *path);
void gate_print_json(const struct gate *gate);

/* Writes JUnit's XML, with a test case for the trace @path itself and one for each rule. */
void gate_write_junit(const struct gate *gate, const char *path, FILE *to);

#endif
