// SPDX-License-Identifier: GPL-2.0-only
/* Finds the black box's memory, and makes sure that it is nobody else's. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/ctype.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/of.h>
#include <linux/of_reserved_mem.h>
#include <linux/vmalloc.h>

#include "../memory.h"
#include "../uapi/blackbox.h"
#include "region.h"

#define COMPATIBLE "ringside,blackbox"

/* Returns whether a device's node points to the reserved memory @node. */
static bool __init is_referenced(const struct device_node *node)
{
	struct device_node *user;
	u32 phandle;

	for_each_node_with_property(user, "memory-region")
	{
		for (int i = 0; !of_property_read_u32_index(user, "memory-region", i, &phandle);
		     i++) {
			if (phandle == node->phandle) {
				of_node_put(user);
				return true;
			}
		}
	}
	return false;
}

/* Many drivers of reserved memory never claim it, so only the device tree tells that it is theirs. */
static bool __init is_for_a_driver(const struct device_node *node)
{
	if (of_get_property(node, "compatible", NULL) && !of_device_is_compatible(node, COMPATIBLE))
		return true;
	return is_referenced(node);
}

static int __init check_nodes(const struct rs_region *region)
{
	struct device_node *parent = of_find_node_by_path("/reserved-memory"), *node;
	int err = 0;

	if (!parent)
		return 0;
	for_each_available_child_of_node(parent, node)
	{
		const struct reserved_mem *reserved = of_reserved_mem_lookup(node);

		if (reserved && reserved->base < (u64)region->address + region->size &&
		    region->address < (u64)reserved->base + reserved->size &&
		    is_for_a_driver(node)) {
			pr_err("the black box would overlap %pOF, which is another driver's. Give it a node of its own\n",
			       node);
			err = -EBUSY;
		}
	}
	of_node_put(parent);
	return err;
}

static int __init find_node(const char *name, u64 *address, u64 *size)
{
	struct device_node *parent = of_find_node_by_path("/reserved-memory"), *node;
	const struct reserved_mem *reserved = NULL;

	if (parent) {
		for_each_available_child_of_node(
			parent, node) if (of_node_name_eq(node, name) ||
					  !strcmp(kbasename(node->full_name), name))
			reserved = of_reserved_mem_lookup(node);
		of_node_put(parent);
	}
	if (!reserved) {
		pr_err("the device tree has no node /reserved-memory/%s. Add one, or give blackbox=SIZE@ADDRESS\n",
		       name);
		return -ENODEV;
	}
	*address = reserved->base;
	*size = reserved->size;
	return 0;
}

static int __init parse(struct rs_region *region, const char *parameter)
{
	u64 address = 0, size;
	char *rest = "";

	region->is_reserved = true;
	if (isdigit(*parameter)) {
		size = memparse(parameter, &rest);
		region->is_reserved = *rest == '@' && isdigit(rest[1]);
		if (region->is_reserved)
			address = memparse(rest + 1, &rest);
	} else if (find_node(parameter, &address, &size)) {
		return -ENODEV;
	}
	if (*rest) {
		pr_err("blackbox must be SIZE@ADDRESS, the name of a reserved-memory node, or SIZE, as in 4M@0x8f000000\n");
		return -EINVAL;
	}
	if (size < RS_MIN_BOX_SIZE || size > RS_MAX_BOX_SIZE) {
		pr_err("the black box must have from %uk to %uM\n", RS_MIN_BOX_SIZE >> 10,
		       RS_MAX_BOX_SIZE >> 20);
		return -EINVAL;
	}
	if (!PAGE_ALIGNED(address) || address > PHYS_ADDR_MAX - (size - 1)) {
		pr_err("the black box's address must be a physical one, and a multiple of %luk\n",
		       PAGE_SIZE >> 10);
		return -EINVAL;
	}
	region->address = address;
	region->size = round_down(size, RS_BOX_BANKS * PAGE_SIZE);
	return 0;
}

static int __init map_reserved(struct rs_region *region)
{
	const phys_addr_t address = region->address;
	int err;

	if (region_intersects(address, region->size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT) {
		pr_err("the kernel uses the memory at %pa. Reserve it with a no-map node, with memmap= or with mem=\n",
		       &address);
		return -EBUSY;
	}
	err = check_nodes(region);
	if (err)
		return err;
	if (!request_mem_region(address, region->size, KBUILD_MODNAME)) {
		pr_err("a driver or the firmware has the memory at %pa. See /proc/iomem, and choose another range\n",
		       &address);
		return -EBUSY;
	}
	region->memory = memremap(address, region->size, MEMREMAP_WC);
	if (!region->memory) {
		pr_err("cannot map the memory at %pa. Check the address\n", &address);
		release_mem_region(address, region->size);
		return -ENOMEM;
	}
	return 0;
}

int __init rs_region_get(struct rs_region *region, const char *parameter)
{
	const int err = parse(region, parameter);

	if (err)
		return err;
	if (region->is_reserved)
		return map_reserved(region);

	if (region->size / num_online_cpus() <= rs_memory_ring_limit())
		region->memory = rs_memory_alloc(region->size);
	if (!region->memory) {
		pr_err("a black box of %zuk is more than the kernel can spare. Give a smaller one\n",
		       region->size >> 10);
		return -ENOMEM;
	}
	return 0;
}

void rs_region_put(struct rs_region *region)
{
	if (region->is_reserved) {
		memunmap(region->memory);
		release_mem_region(region->address, region->size);
	} else {
		vfree(region->memory);
	}
	region->memory = NULL;
}
