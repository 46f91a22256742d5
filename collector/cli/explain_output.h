/* SPDX-License-Identifier: MIT */
/* Prints the answer of `ringside explain` to standard output. */
#ifndef CLI_EXPLAIN_OUTPUT_H
#define CLI_EXPLAIN_OUTPUT_H

#include "explain/explain.h"

/* Times count from @origin. */
void answer_print_text(const struct answer *answer, uint64_t origin);
void answer_print_json(const struct answer *answer, uint64_t origin);

#endif
