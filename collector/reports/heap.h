/* SPDX-License-Identifier: MIT */
/* Pairs each allocation with its release, in the kernel and in each process, and keeps the rest. */
#ifndef REPORTS_HEAP_H
#define REPORTS_HEAP_H

#include "analysis/timeline.h"

/* Memory that has not been given back. */
struct held {
	void *site; /* from site_of() */
	uint64_t bytes;
	uint64_t time; /* when the allocator returned it */
};

/* An object's id is unique only within one space: these of the kernel's, or a process's. */
enum { SPACE_SLAB, SPACE_PAGES, SPACE_VMALLOC, KERNEL_SPACES };

struct heap {
	/* It is called for each allocation in the scope. If it returns NULL, that is not kept. */
	void *(*site_of)(void *context, const struct slice *slice, uint64_t bytes);
	void *context;

	struct heap_space *
		*spaces; /* the kernel's, and then those of all processes, dead ones too */
	size_t space_count;
	struct map by_pid; /* the spaces of the living */
	uint64_t unfollowed; /* calls of allocators whose results are not known */
};

/* The caller has set ->site_of and ->context, and zeroed the rest. */
void heap_init(struct heap *heap);
void heap_destroy(struct heap *heap);

/* Call these from the hooks any_slice and item of struct observer. */
void heap_take_slice(struct heap *heap, const struct slice *slice, bool is_in_scope);
void heap_take_item(struct heap *heap, const struct item *item);

/* Calls @visit with ->context for all that is held. What a process held as it ended counts too. */
void heap_for_each(const struct heap *heap, void (*visit)(void *context, const struct held *held));

/* Returns the name of the function that made the allocation @slice, using @label if need be. */
struct text allocation_site(const struct slice *slice, bool with_line, struct frame_label *label);

#endif
