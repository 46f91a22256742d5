/* SPDX-License-Identifier: MIT */
/*
 * The files that have been mapped lately. They are kept so that a program that is run and then
 * deleted can still be read when its stacks arrive. Only errands call these functions.
 */
#ifndef SYMBOLS_KEPT_FILES_H
#define SYMBOLS_KEPT_FILES_H

#include "base/base.h"

/* Keeps the file of @fd under @key, from @time on. The oldest files make room for it. */
void kept_files_add(uint64_t key, int fd, uint64_t time);

/* Returns a new O_PATH descriptor of the file that is kept under @key, or -1. */
int kept_files_find(uint64_t key);

/* Lets go of the files that were added before @time. */
void kept_files_release(uint64_t time);

/* Returns a new descriptor of the file of @fd, opened with @flags; or -1 with errno set. */
int reopen(int fd, int flags);

#endif
