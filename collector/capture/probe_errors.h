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

/* Returns whether @name is a copy of @function that the compiler has made for some callers. */
bool probe_is_clone(const char *name, const char *function);

/* Says that the probe misses the calls of @clone. */
void probe_warn_of_clone(const struct probe *probe, const char *clone);

/* Says that the module will probe no more functions, and returns -1. */
int probe_fail_too_many(const struct probe *probe);

#endif
