// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if kmap_local_page() exists. */
#include <linux/highmem.h>

void *test(struct page *page);

void *test(struct page *page)
{
	return kmap_local_page(page);
}
