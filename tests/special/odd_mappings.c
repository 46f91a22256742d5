// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/odd-mappings maps what the memory type alone, or the struct page alone, would take for
 * ordinary memory. At offset 0 it has a page of RAM, uncached, as a DMA buffer is. Any other
 * offset is a physical address, which it maps as cached, as a careless driver does.
 */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>

static int odd_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct page *page;
	int err;

	if (vma->vm_pgoff)
		return remap_pfn_range(vma, vma->vm_start, vma->vm_pgoff, PAGE_SIZE,
				       vma->vm_page_prot);
	page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	vma->vm_page_prot = pgprot_writecombine(vma->vm_page_prot);
	err = vm_insert_page(vma, vma->vm_start, page);
	put_page(page);
	return err;
}

static const struct file_operations operations = { .owner = THIS_MODULE, .mmap = odd_mmap };

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "odd-mappings",
	.fops = &operations,
};
module_misc_device(device);

MODULE_DESCRIPTION("Mappings that are not ordinary memory");
MODULE_LICENSE("GPL");
