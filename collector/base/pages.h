/* SPDX-License-Identifier: MIT */
/*
 * Has the kernel handle our memory a few pages at a time. One that does not preempt itself clears,
 * locks or frees 512 pages without a pause, and a real-time thread has to wait for all of that.
 */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include "base/base.h"

/* Notes where the heap starts. It comes before the first allocation. */
void pages_init(void);

/* From now on we get no huge pages, and the heap does not shrink by itself. */
void pages_keep_steps_small(void);

/* Undoes what an exec would inherit of that. It is for a child. */
void pages_restore(void);

/* Tells that @size bytes of new memory, or of the page cache, have been filled. */
void pages_count(size_t size);

/* As free(), for memory that may be large. */
void pages_free(void *memory);

/* Keeps each page that is mapped now in memory, once it has been used. It locks all or none. */
void pages_lock(void);

/*
 * As _exit(), but it first gives back most of our memory. It is for the main thread, and no other
 * may still use the heap.
 */
_Noreturn void pages_exit(int status);

#endif
