// SPDX-License-Identifier: MIT
#include "reports/callers.h"

struct frame_label own_caller(const struct callstack *stack, bool with_line)
{
	static const char *const runtime_files[] = { "*/libc[.-]*", "*/libpthread*", "*/libstdc++*",
						     "*/libc++*",   "*/ld-*",	     KERNEL_IMAGE,
						     NULL };
	/* These find a runtime that was inlined, or linked statically. */
	static const char *const runtime_functions[] = { "__*",	  "*pthread_*", "*futex*", "lll_*",
							 "sem_*", "std::*",	"_ZNSt*",  NULL };

	for (size_t i = stack->count; i > 0; i--) {
		const struct frame *frame = stack->frames[i - 1];

		if (matches_any(frame->image->path, runtime_files))
			continue;
		for (size_t level = frame_depth(frame); level > 0; level--)
			if (!matches_any(frame_function(frame, level - 1), runtime_functions))
				return frame_label(frame, level - 1, with_line);
	}
	return (struct frame_label){ FRAME_UNKNOWN };
}

size_t frames_before_allocator(const struct callstack *stack, bool is_for_pages)
{
	static const char *const of_pages[] = { "*alloc_pages*",    "*alloc_frozen_pages*",
						"*folio_alloc*",    "*alloc_folio*",
						"*get_free_pages*", NULL };
	static const char *const of_objects[] = {
		"operator new*",       "_Zn[wa][mj]*",	   "reallocarray",	"k[mz]alloc*",
		"kv[mz]alloc*",	       "v[mz]alloc*",	   "kmem_cache_alloc*", "_*[kv]malloc*",
		"_*kmem_cache_alloc*", "alloc_vmap_area*", "_*get_vm_area*",	NULL
	};
	size_t count = stack->count;

	/* In user space, the innermost frame is the probed function. */
	if (!frame_is_kernel(stack->frames[count - 1]))
		count--;
	while (count &&
	       matches_any(stack->frames[count - 1]->name, is_for_pages ? of_pages : of_objects))
		count--;
	return count;
}
