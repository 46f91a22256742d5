/* SPDX-License-Identifier: MIT */
/* A stretch of a trace that is complete in itself. */
#ifndef EDIT_WINDOW_H
#define EDIT_WINDOW_H

#include "edit/copier.h"

/* Copies the timeline's scope, with all that was alive or open when it began. */
void copy_window(struct copier *copier, struct source *source);

#endif
