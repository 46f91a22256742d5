// SPDX-License-Identifier: MIT
#include "model/allocators.h"

/* Others, such as strdup() and reallocarray(), call one of these. */
const struct allocator allocators[] = {
	{ "malloc", ALLOCATES, 0 },
	{ "free", FREES, 0 },
	{ "calloc", ALLOCATES_ARRAY, 1 },
	{ "realloc", REALLOCATES, 1 },
	{ "posix_memalign", ALLOCATES_INTO, 2 },
	{ "aligned_alloc", ALLOCATES, 1 },
	{ "memalign", ALLOCATES, 1 },
	{ "valloc", ALLOCATES, 0 },
	{ "pvalloc", ALLOCATES, 0 },
	{ "mmap", MAPS, 1 },
	{ "mmap64", MAPS, 1 },
	{ "mremap", REMAPS, 2 },
	{ "munmap", UNMAPS, 1 },
	{ "_Znwm", ALLOCATES, 0 },
	{ "_Znam", ALLOCATES, 0 },
	{ "_ZnwmRKSt9nothrow_t", ALLOCATES, 0 },
	{ "_ZnamRKSt9nothrow_t", ALLOCATES, 0 },
	{ "_ZnwmSt11align_val_t", ALLOCATES, 0 },
	{ "_ZnamSt11align_val_t", ALLOCATES, 0 },
	{ "_ZnwmSt11align_val_tRKSt9nothrow_t", ALLOCATES, 0 },
	{ "_ZnamSt11align_val_tRKSt9nothrow_t", ALLOCATES, 0 },
	{ "_ZdlPv", FREES, 0 },
	{ "_ZdaPv", FREES, 0 },
	{ "_ZdlPvm", FREES, 0 },
	{ "_ZdaPvm", FREES, 0 },
	{ "_ZdlPvSt11align_val_t", FREES, 0 },
	{ "_ZdaPvSt11align_val_t", FREES, 0 },
	{ "_ZdlPvmSt11align_val_t", FREES, 0 },
	{ "_ZdaPvmSt11align_val_t", FREES, 0 },
	{ "_ZdlPvRKSt9nothrow_t", FREES, 0 },
	{ "_ZdaPvRKSt9nothrow_t", FREES, 0 },
	{ 0 },
};

const struct allocator *allocator_find(struct text name)
{
	for (const struct allocator *each = allocators; each->name; each++)
		if (text_is(name, each->name))
			return each;
	return NULL;
}
