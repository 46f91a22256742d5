// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if vm_flags_set() exists. */
#include <linux/mm.h>

void test(struct vm_area_struct *vma);

void test(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_DONTCOPY);
}
