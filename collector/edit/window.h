/* SPDX-License-Identifier: MIT */
/* Copies a window of time from a trace, so that it stands alone as a trace of its own. */
#ifndef EDIT_WINDOW_H
#define EDIT_WINDOW_H

#include "edit/copier.h"

/*
 * Copies the times in the scope of @source, which is open and unread. The copy begins with the
 * threads, counters and slices that were alive then, and ends whatever is open at its end.
 */
void copy_window(struct copier *copier, struct source *source);

#endif
