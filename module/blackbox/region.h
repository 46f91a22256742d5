/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that the parameter "blackbox" names. */
#ifndef RS_BLACKBOX_REGION_H
#define RS_BLACKBOX_REGION_H

#include <linux/types.h>

struct rs_region {
	void *memory;
	size_t size;
	phys_addr_t address;
	bool is_reserved; /* or else it is ordinary memory, which a reset loses */
};

/* Claims and maps SIZE, SIZE@ADDRESS or NAME. Returns 0, or a negative errno after logging why. */
int rs_region_get(struct rs_region *region, const char *parameter);
void rs_region_put(struct rs_region *region);

#endif
