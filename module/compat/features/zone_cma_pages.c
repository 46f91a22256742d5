// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if the kernel has CMA, and a zone knows how much of it is CMA. */
#include <linux/mm.h>

unsigned long test(struct zone *zone);

unsigned long test(struct zone *zone)
{
	return zone->cma_pages;
}
