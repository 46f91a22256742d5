/* SPDX-License-Identifier: MIT */
/* Confines a process that is about to run a foreign library's code. */
#ifndef SYMBOLS_SANDBOX_H
#define SYMBOLS_SANDBOX_H

#include <stdbool.h>

/*
 * Leaves the process able to load libraries that everyone may read, and to write to @answer_fd.
 * Returns false if it could not, as on a kernel without CONFIG_SECCOMP_FILTER.
 */
bool sandbox_enter(int answer_fd);

#endif
