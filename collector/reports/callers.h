/* SPDX-License-Identifier: MIT */
/* Finds the function in a callstack that is to answer for a wait or an allocation. */
#ifndef REPORTS_CALLERS_H
#define REPORTS_CALLERS_H

#include "model/callstacks.h"

/* Returns the innermost function of @stack that is the program's own, and not its runtime's. */
struct frame_label own_caller(const struct callstack *stack, bool with_line);

/* Returns how many frames of @stack, from the outermost on, come before those of an allocator. */
size_t frames_before_allocator(const struct callstack *stack, bool is_for_pages);

#endif
