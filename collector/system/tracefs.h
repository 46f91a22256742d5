/* SPDX-License-Identifier: MIT */
/* Reads tracefs, whether or not it is mounted. Nothing in it is ever changed. */
#ifndef SYSTEM_TRACEFS_H
#define SYSTEM_TRACEFS_H

#include "base/contents.h"

/* Returns a descriptor of its root, for the caller to close; or -1 with errno set. */
int tracefs_open(void);

/* Reads the file whose path, within @tracefs, is given as for printf(). */
struct contents tracefs_read(int tracefs, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
