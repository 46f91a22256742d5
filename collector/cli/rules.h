/* SPDX-License-Identifier: MIT */
/* Parses the rules of `check`. Each function returns 0, or -1 after saying why. */
#ifndef CLI_RULES_H
#define CLI_RULES_H

#include "metrics/gate.h"

/* Adds METRIC[:SUBJECT]=LIMIT to @gate. With <= or >= in place of =, that outranks @is_minimum. */
int rule_parse(struct gate *gate, const char *text, bool is_minimum);

/* Adds a rule for each line of the file @path. */
int budget_read(struct gate *gate, const char *path);

#endif
