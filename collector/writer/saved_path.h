/* SPDX-License-Identifier: MIT */
/* A copy of a path, for a group that needs an event's text after that event. */
#ifndef WRITER_SAVED_PATH_H
#define WRITER_SAVED_PATH_H

#include "base/text.h"
#include "event/event.h"

struct saved_path {
	size_t size;
	char text[RS_MAX_PATH]; /* with no NUL at its end */
};

/* Copies as much of @path as fits. */
static inline void save_path(struct saved_path *saved, struct text path)
{
	saved->size = MIN(path.size, sizeof(saved->text));
	memcpy(saved->text, path.start, saved->size);
}

/* Returns a view of the copy. */
static inline struct text saved_path_text(const struct saved_path *saved)
{
	return (struct text){ saved->text, saved->size };
}

#endif
