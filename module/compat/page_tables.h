/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between architectures in reading page tables, and the pages that they map. */
#ifndef RS_COMPAT_PAGE_TABLES_H
#define RS_COMPAT_PAGE_TABLES_H

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#ifdef CONFIG_ARM
#include <asm/cachetype.h>
#endif

#include "detected.h"

#ifndef RS_HAVE_KMAP_LOCAL
#define kmap_local_page(page) kmap_atomic(page)
#define kunmap_local(address) kunmap_atomic(address)
#endif

/* Before Linux 5.15, 32-bit ARM has only the function. */
#ifndef __get_kernel_nofault
#define __get_kernel_nofault(to, from, type, label)                   \
	do {                                                          \
		if (copy_from_kernel_nofault(to, from, sizeof(type))) \
			goto label;                                   \
	} while (0)
#endif

/* RISC-V folds two levels at run time, in functions that it does not export. */
#if defined(CONFIG_RISCV) && CONFIG_PGTABLE_LEVELS == 5
#undef p4d_offset_lockless
#define p4d_offset_lockless(pgdp, pgd, address) \
	(pgtable_l5_enabled ? pgd_pgtable(pgd) + p4d_index(address) : (p4d_t *)&(pgd))
#undef pud_offset_lockless
#define pud_offset_lockless(p4dp, p4d, address) \
	(pgtable_l4_enabled ? p4d_pgtable(p4d) + pud_index(address) : (pud_t *)&(p4d))
#endif

/*
 * Whether masking interrupts keeps the current task's page tables from being freed. It holds
 * off RCU, and the IPI with which x86 flushes a TLB. ARM without LPAE and older RISC-V kernels
 * wait for neither.
 */
#define RS_MASKING_KEEPS_TABLES                               \
	(!IS_ENABLED(CONFIG_SMP) || IS_ENABLED(CONFIG_X86) || \
	 IS_ENABLED(CONFIG_MMU_GATHER_RCU_TABLE_FREE))

/*
 * Returns whether @pte lets user space read its page, through the cache. It may also be the
 * entry of a huge page, which has these bits in the same places.
 */
static __always_inline bool rs_pte_is_readable_and_cached(pte_t pte)
{
#if defined(CONFIG_X86)
	return pte_access_permitted(pte, false) && !(pte_flags(pte) & (_PAGE_PCD | _PAGE_PWT));
#elif defined(CONFIG_ARM64)
	const u64 type = pte_val(pte) & PTE_ATTRINDX_MASK;

	return pte_access_permitted(pte, false) &&
	       (type == PTE_ATTRINDX(MT_NORMAL) || type == PTE_ATTRINDX(MT_NORMAL_TAGGED));
#elif defined(CONFIG_ARM)
	return pte_valid(pte) && pte_val(pte) & L_PTE_USER &&
	       (pte_val(pte) & L_PTE_MT_MASK) == (pgprot_val(pgprot_user) & L_PTE_MT_MASK);
#elif defined(CONFIG_RISCV)
	const unsigned long readable = _PAGE_PRESENT | _PAGE_READ | _PAGE_USER;

#ifdef _PAGE_MTMASK
	const unsigned long type = pte_val(pte) & _PAGE_MTMASK;

	/* The type is 0 on a CPU that has no such bits. */
	if (type && (type == _PAGE_NOCACHE || type == _PAGE_IO))
		return false;
#endif
#ifdef _PAGE_NAPOT
	/* Such an entry gives only the first of the pages that it maps. */
	if (pte_val(pte) & _PAGE_NAPOT)
		return false;
#endif
	return (pte_val(pte) & readable) == readable;
#else
	return false;
#endif
}

/*
 * Returns whether the kernel's mapping of a page can miss what user space has written, as on
 * ARMv6. Such a machine has one CPU, so no mapping changes while its interrupts are masked.
 */
static __always_inline bool rs_cache_has_aliases(void)
{
#ifdef CONFIG_ARM
	return cache_is_vipt_aliasing();
#else
	return false;
#endif
}

#endif
