/* SPDX-License-Identifier: MIT */
/* What kernel and user probes share in saying why a function cannot be probed. */
#ifndef CAPTURE_PROBE_ERRORS_H
#define CAPTURE_PROBE_ERRORS_H

#include "capture/probe.h"

/*
 * Returns whether the symbol @name is @function under another name: a compiler's clone such as
 * NAME.isra.0, or a mangled C++ name, in which an identifier follows its length.
 */
bool probe_is_variant(const char *name, const char *function);

/* Says that @where lacks the function. @variant and @nearest are names to suggest, or NULL. */
int probe_fail_unknown(const struct probe *probe, const char *where, const char *variant,
		       const char *nearest);

/* Says that the kernel lacks @feature, which the configuration option @option gives. */
int probe_fail_unsupported(const struct probe *probe, const char *feature, const char *option);

#endif
