/* SPDX-License-Identifier: MIT */
/* Puts an explanation into words. Each function returns printable text, for the caller to free. */
#ifndef EXPLAIN_WORDING_H
#define EXPLAIN_WORDING_H

#include "base/units.h"
#include "explain/explanation.h"

/* Returns the one sentence that says it all. Its time counts from @origin. */
char *explanation_sentence(const struct explanation *explanation, uint64_t origin);

/* Returns what happened in @part, as in "waited for logger (FIFO 10), running". */
char *part_phrase(const struct part *part);

/* Returns @ns in the unit that suits @total_ns, as in "20.5 ms". It needs no freeing. */
struct formatted format_share(uint64_t ns, uint64_t total_ns);

#endif
