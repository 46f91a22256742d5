/* SPDX-License-Identifier: MIT */
/*
 * Reads LTTng's state dump ahead. It comes some time after the start, and only it says which
 * process a thread belongs to, which the thread's first event already needs.
 */
#ifndef IMPORT_LTTNG_DUMP_H
#define IMPORT_LTTNG_DUMP_H

#include "import/lttng/ctf.h"
#include "import/lttng/lttng.h"

/* A state dump that has been silent for this long must have been lost. */
#define MAX_DUMP_NS (2 * NS_PER_S)

/* Fills in lttng->dumped. It passes over damage in silence. */
void dump_read_ahead(struct lttng *lttng, const struct ctf *ctf);

#endif
