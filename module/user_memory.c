// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds a user page by walking the page tables without a lock, and reads it through the
 * kernel's own mapping of RAM.
 *
 * A read through the user's address would reach a device if another thread mapped one there
 * just after the walk. In the kernel's mapping, the worst that such a race can bring is a page
 * that has been freed. A second look, after the read, finds that out.
 *
 * get_user_pages_fast_only() will not do. It always fails on ARM without LPAE, it accepts an
 * uncached page, and putting a page may free it, which takes locks.
 */
#include <linux/sched.h>
#include <asm/word-at-a-time.h>

#include "user_memory.h"

#define NO_PFN ULONG_MAX

/* Returns the page frame of @address, given the @pte that maps the @size bytes around it. */
static __always_inline unsigned long pfn_in(pte_t pte, unsigned long size, unsigned long address)
{
	if (!rs_pte_is_readable_and_cached(pte))
		return NO_PFN;
	return round_down(pte_pfn(pte), size >> PAGE_SHIFT) + PHYS_PFN(address & (size - 1));
}

/*
 * Returns whether the @entry that led to a table still equals its @copy. If not, the table may
 * have been freed, and what has been read from it means nothing.
 */
static __always_inline bool still_holds(const void *entry, const void *copy)
{
	if (RS_MASKING_KEEPS_TABLES)
		return true;
	/* Read the table first. Pairs with the TLB flush between unlinking and freeing it. */
	smp_rmb();
	return READ_ONCE(*(const unsigned long *)entry) == *(const unsigned long *)copy;
}

/* The end of find_pfn(), from the @pmd that was read at @pmdp. */
static __always_inline unsigned long find_pfn_below(struct rs_user_reader *reader, pmd_t *pmdp,
						    pmd_t pmd, unsigned long address)
{
	pte_t pte;

	if (pmd_leaf(pmd))
		return pfn_in(__pte(pmd_val(pmd)), PMD_SIZE, address);
	if (!pmd_present(pmd) || pmd_bad(pmd))
		return NO_PFN;

	/* pte_offset_map() is not exported. */
	if (IS_ENABLED(CONFIG_HIGHPTE)) {
		pte_t *table = kmap_local_page(pmd_page(pmd));

		pte = READ_ONCE(table[pte_index(address)]);
		kunmap_local(table);
	} else {
		reader->ptep = pte_offset_kernel(&pmd, address);
		pte = READ_ONCE(*reader->ptep);
		reader->pte = pte;
	}
	if (!still_holds(pmdp, &pmd))
		return NO_PFN;
	return pfn_in(pte, PAGE_SIZE, address);
}

/*
 * Returns the page frame that is readable and cached at @address, or NO_PFN. If that comes from an
 * entry that can be read again, it sets reader->ptep and reader->pte.
 */
static unsigned long find_pfn(struct rs_user_reader *reader, unsigned long address)
{
	struct mm_struct *mm = current->mm;
#if CONFIG_PGTABLE_LEVELS == 2
	pmd_t *pmdp = pmd_off(mm, address);

	return find_pfn_below(reader, pmdp, READ_ONCE(*pmdp), address);
#else
	pgd_t *pgdp = pgd_offset(mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t *pmdp, pmd;

	if (pgd_none(pgd))
		return NO_PFN;

	/* A folded level points to our own copy of the pgd, so each step checks the real one. */
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!still_holds(pgdp, &pgd) || !p4d_present(p4d))
		return NO_PFN;

	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!still_holds(pgdp, &pgd) || !still_holds(p4dp, &p4d))
		return NO_PFN;
	if (pud_leaf(pud))
		return pfn_in(__pte(pud_val(pud)), PUD_SIZE, address);
	if (!pud_present(pud) || pud_bad(pud))
		return NO_PFN;

	pmdp = pmd_offset_lockless(pudp, pud, address);
	pmd = READ_ONCE(*pmdp);
	if (!still_holds(pgdp, &pgd) || !still_holds(pudp, &pud))
		return NO_PFN;
	return find_pfn_below(reader, pmdp, pmd, address);
#endif
}

/*
 * Returns the page of @pfn if it is RAM, or else NULL. A device can be mapped as cached, and can
 * have a struct page: a reserved one if it lies in a hole in RAM, or one in ZONE_DEVICE.
 */
static struct page *ram_page(unsigned long pfn)
{
	struct page *page;

	if (pfn == NO_PFN || !pfn_valid(pfn))
		return NULL;
	page = pfn_to_page(pfn);
	if (is_zone_device_page(page) || (PageReserved(page) && !is_zero_pfn(pfn)))
		return NULL;
	return page;
}

/* Returns whether the page of @reader is still mapped where it was found. */
static __always_inline bool is_still_mapped(struct rs_user_reader *reader)
{
	if (!IS_ENABLED(CONFIG_SMP))
		return true;
	/* An entry is cleared before its page is freed, so one that is unchanged spares a walk. */
	if (RS_MASKING_KEEPS_TABLES && reader->ptep &&
	    pte_same(READ_ONCE(*reader->ptep), reader->pte))
		return true;
	return find_pfn(reader, untagged_addr(reader->base)) == reader->pfn;
}

/* Unmaps the page of @reader, if it has one, and checks that the task still has that page. */
static __always_inline void leave_page(struct rs_user_reader *reader)
{
	if (reader->base == RS_NO_PAGE)
		return;
	if (!rs_cache_has_aliases())
		kunmap_local((void *)reader->contents);
	/* Read the page first. Pairs with the TLB flush between unmapping and freeing it. */
	smp_rmb();
	if (!is_still_mapped(reader))
		reader->is_stale = true;
	reader->base = RS_NO_PAGE;
}

bool rs_user_seek(struct rs_user_reader *reader, unsigned long address)
{
	const unsigned long base = address & PAGE_MASK, untagged = untagged_addr(base);
	struct page *page;

	leave_page(reader);
	if (!current->mm || untagged >= TASK_SIZE)
		return false;
	reader->ptep = NULL;
	reader->pfn = find_pfn(reader, untagged);
	page = ram_page(reader->pfn);
	if (!page)
		return false;

	reader->base = base;
	if (rs_cache_has_aliases())
		reader->contents = (const void *)base;
	else
		reader->contents = kmap_local_page(page);
	return true;
}

bool rs_user_end(struct rs_user_reader *reader)
{
	leave_page(reader);
	pagefault_enable();
	local_irq_restore(reader->irq_flags);
	return !reader->is_stale;
}

/* A word in a ring, where it may be aligned to only 32 bits. */
typedef unsigned long ring_word_t __aligned(sizeof(u32));

#define BULK_WORDS 8

/* Copies the whole words among @size aligned bytes. Returns how many bytes that was. */
static __always_inline size_t copy_in_bulk(ring_word_t *to, const unsigned long *from, size_t size)
{
	const size_t count = size / sizeof(long);
	const unsigned long *const bulk_end = from + round_down(count, BULK_WORDS);
	const unsigned long *const end = from + count;
	unsigned long word;

	for (; from < bulk_end; from += BULK_WORDS, to += BULK_WORDS) {
#pragma GCC unroll 8
		for (unsigned int i = 0; i < BULK_WORDS; i++) {
			rs_user_load(&word, &from[i], unsigned long, missing);
			to[i] = word;
		}
	}
	for (; from < end; from++, to++) {
		rs_user_load(&word, from, unsigned long, missing);
		*to = word;
	}
	return count * sizeof(long);
missing:
	return 0;
}

/*
 * Copies @size bytes of a reader's contents, but of a string none after its NUL. Returns how
 * many, or 0 at a fault.
 */
static __always_inline size_t copy_in_page(void *to, const void *from, size_t size, bool is_string)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	size_t done = 0;

	if (!is_string && IS_ALIGNED((unsigned long)to, sizeof(u32)) &&
	    IS_ALIGNED((unsigned long)from, sizeof(long)))
		done = copy_in_bulk(to, from, size);

	while (done < size) {
		const bool can_load_word = IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS) ||
					   IS_ALIGNED((unsigned long)from + done, sizeof(long));
		unsigned long word, zeros;
		u8 byte;

		if (can_load_word && size - done >= sizeof(word)) {
			rs_user_load(&word, from + done, unsigned long, missing);
			__builtin_memcpy(to + done, &word, sizeof(word));
			if (is_string && has_zero(word, &zeros, &constants)) {
				zeros = prep_zero_mask(word, zeros, &constants);
				return done + find_zero(create_zero_mask(zeros)) + 1;
			}
			done += sizeof(word);
		} else {
			rs_user_load(&byte, from + done, u8, missing);
			((u8 *)to)[done++] = byte;
			if (is_string && !byte)
				break;
		}
	}
	return done;
missing:
	return 0;
}

/* Copies up to @size bytes, as far as a missing page or a string's NUL. Returns how many. */
static __always_inline size_t copy(char *to, unsigned long address, size_t size, bool is_string)
{
	struct rs_user_reader reader;
	size_t done = 0;

	rs_user_begin(&reader);
	while (done < size && rs_user_seek(&reader, address + done)) {
		const size_t offset = offset_in_page(address + done);
		const size_t wanted = min_t(size_t, size - done, PAGE_SIZE - offset);
		const size_t got = copy_in_page(to + done, reader.contents + offset, wanted,
						is_string);

		done += got;
		if (!got || (is_string && !to[done - 1]))
			break;
	}
	if (!rs_user_end(&reader))
		return 0;
	return done;
}

size_t rs_copy_user(void *to, unsigned long address, size_t size)
{
	return copy(to, address, size, false);
}

size_t rs_copy_user_string(char *to, unsigned long address, size_t room)
{
	const size_t size = copy(to, address, room, true);

	if (size && size < room && to[size - 1])
		return 0;
	return size;
}

bool rs_peek_user(u64 *value, u64 address, unsigned int size)
{
	u32 half;

	if (size == sizeof(*value))
		return rs_copy_user(value, address, size) == size;
	if (rs_copy_user(&half, address, sizeof(half)) != sizeof(half))
		return false;
	*value = half;
	return true;
}
