/* SPDX-License-Identifier: MIT */
/* Tells whether a file would outlast a reset. */
#ifndef SYSTEM_STORAGE_H
#define SYSTEM_STORAGE_H

#include <stdbool.h>

/* Returns whether a file made at @path is known to be kept in RAM. */
bool is_kept_in_ram(const char *path);

#endif
