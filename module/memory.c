// SPDX-License-Identifier: GPL-2.0-only
/* Allocates the module's large buffers, and limits the size of the rings. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "memory.h"
#include "uapi/ring.h"

/* The rings may take half of the memory that can be had without swapping. */
u32 rs_memory_ring_limit(void)
{
	unsigned long pages = si_mem_available() / 2 / num_online_cpus();

	pages = min_t(unsigned long, pages, RS_MAX_RING_SIZE >> PAGE_SHIFT);
	if (!pages)
		return 0;
	return rounddown_pow_of_two(pages) << PAGE_SHIFT;
}

void *rs_memory_alloc(size_t size)
{
	return vmalloc_user(size);
}
