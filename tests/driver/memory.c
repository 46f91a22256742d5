// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "gadget.h"

static void *leaks[16];
static int twin_calls;

static unsigned long longest_ns;
module_param(longest_ns, ulong, 0444);

/* Leaks @count MiB. It also frees as much again, and maps a page, neither of which is a leak. */
void gadget_leak(unsigned long count)
{
	struct page *page = alloc_page(GFP_KERNEL);

	gadget_free_leaks();
	for (size_t i = 0; i < min_t(size_t, count, ARRAY_SIZE(leaks)); i++) {
		leaks[i] = vzalloc(SZ_1M);
		vfree(vmalloc(SZ_1M));
	}
	if (!page)
		return;
	vunmap(vmap(&page, 1, VM_MAP, PAGE_KERNEL));
	__free_page(page);
}

void gadget_free_leaks(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(leaks); i++) {
		vfree(leaks[i]);
		leaks[i] = NULL;
	}
}

/* Finds the longest of @count calls. Interrupts are masked, so only a probe can lengthen one. */
void gadget_time_kmalloc(unsigned long count)
{
	longest_ns = 0;
	while (count--) {
		unsigned long flags;
		void *object;
		u64 start;

		/* The slab then has an object ready. */
		kfree(kmalloc(8, GFP_KERNEL));
		local_irq_save(flags);
		start = ktime_get_ns();
		object = kmalloc(8, GFP_ATOMIC);
		longest_ns = max_t(u64, longest_ns, ktime_get_ns() - start);
		local_irq_restore(flags);
		kfree(object);
		cond_resched();
	}
}

static noinline void gadget_twin(void)
{
	WRITE_ONCE(twin_calls, twin_calls + 2);
}

void gadget_call_other_twin(unsigned long count)
{
	while (count--)
		gadget_twin();
}
