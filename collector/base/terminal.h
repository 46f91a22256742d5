/* SPDX-License-Identifier: MIT */
/* The size of the terminal on standard output. */
#ifndef BASE_TERMINAL_H
#define BASE_TERMINAL_H

#include "base/base.h"

/* What output is laid out for, if nothing tells the width. */
#define USUAL_WIDTH ((size_t)100)

/* Each is 0 if it is not known, as in a pipe or on a serial console. */
struct terminal_size {
	size_t columns;
	size_t lines;
};

/* COLUMNS and LINES in the environment outrank what the terminal says, as POSIX has it. */
struct terminal_size terminal_size(void);

#endif
