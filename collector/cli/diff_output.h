/* SPDX-License-Identifier: MIT */
/* The forms in which `diff` shows the @count @changes of a @comparison. */
#ifndef CLI_DIFF_OUTPUT_H
#define CLI_DIFF_OUTPUT_H

#include "metrics/comparison.h"

/* It shows at most @top of them. @left_out is how many large ones were taken for noise. */
void changes_print_text(const struct comparison *comparison, const struct change *changes,
			size_t count, size_t top, size_t left_out);
void changes_print_json(const struct comparison *comparison, const struct change *changes,
			size_t count);

#endif
