/* SPDX-License-Identifier: MIT */
/*
 * A file that is written beside its place, and vanishes unless it is put there. A process has one
 * at a time.
 */
#ifndef SYSTEM_DRAFT_H
#define SYSTEM_DRAFT_H

#include <sys/types.h>

/* Opens a draft for @path. Returns its descriptor, which the caller closes; or -1, with errno. */
int draft_open(const char *path, mode_t mode);

/* Gives the draft @fd the name @path, in place of any file there. Returns 0 or an errno. */
int draft_rename(int fd, const char *path);

/* Deletes the draft, unless it has been renamed. */
void draft_discard(void);

#endif
