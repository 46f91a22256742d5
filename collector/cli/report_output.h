/* SPDX-License-Identifier: MIT */
/* The forms in which a report is shown. Each may sort the report's trees and histograms. */
#ifndef CLI_REPORT_OUTPUT_H
#define CLI_REPORT_OUTPUT_H

#include <stdio.h>

#include "base/units.h"
#include "reports/report.h"

#define ALL_ROWS SIZE_MAX

/*
 * Prints @report for a terminal, with at most @top rows in a table, and times counted from
 * @origin. Returns false if it had nothing to print.
 */
bool report_print_text(struct report *report, size_t top, uint64_t origin);

/* Prints all of @report as JSON. */
void report_print_json(struct report *report);

/* Prints a line for each stack in @tree, in the format of flamegraph.pl. */
void print_folded_stacks(struct call_tree *tree);

/* Draws @tree as a flame graph. The caller checks @svg for errors. */
void write_flame_graph(struct call_tree *tree, FILE *svg);

/* These return a weight in @tree, and its unit, for people: nanoseconds become milliseconds. */
struct formatted format_weight(const struct call_tree *tree, uint64_t weight);
const char *weight_unit(const struct call_tree *tree);

#endif
