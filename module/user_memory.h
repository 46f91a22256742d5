/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the current task's memory, in any context. It is the only way in which a probe may.
 *
 * Only ordinary memory is read: RAM that is resident, and that the task can read through the
 * cache. A device's registers and an uncached DMA buffer count as missing. No read faults a
 * page in, or marks it as accessed.
 */
#ifndef RS_USER_MEMORY_H
#define RS_USER_MEMORY_H

#include "compat/page_tables.h"

/* Copies up to @size bytes, as far as the first missing page. Returns how many that was. */
size_t rs_copy_user(void *to, unsigned long address, size_t size);

/*
 * Copies a string, and returns its size with the NUL. A longer one than @room is cut there, and
 * has no NUL. Returns 0 if the string runs into a missing page.
 */
size_t rs_copy_user_string(char *to, unsigned long address, size_t room);

/* Reads the word of @size bytes, 4 or 8, at @address into *@value. Returns false if it cannot. */
bool rs_peek_user(u64 *value, u64 address, unsigned int size);

/* For many small reads. It keeps the last page mapped, so that each page is looked up once. */
struct rs_user_reader {
	unsigned long base; /* that page's user address, or RS_NO_PAGE */
	unsigned long pfn;
	pte_t *ptep; /* its entry; NULL for a huge page, or where tables are not always mapped */
	pte_t pte; /* what that entry held */
	const void *contents;
	unsigned long irq_flags;
	bool is_stale; /* a page was taken from the task while it was being read */
};

#define RS_NO_PAGE ULONG_MAX

/* Masks interrupts, until rs_user_end(). */
static __always_inline void rs_user_begin(struct rs_user_reader *reader)
{
	reader->base = RS_NO_PAGE;
	reader->is_stale = false;
	/* This is not the raw form, because a fault would then mislead lockdep. */
	local_irq_save(reader->irq_flags);
	pagefault_disable();
}

/* Returns false if what was read must be thrown away, as it may not be the task's. */
bool rs_user_end(struct rs_user_reader *reader);

/* Moves @reader to the page of @address. Returns false if that is missing. */
bool rs_user_seek(struct rs_user_reader *reader, unsigned long address);

/*
 * Loads the @type at @from, in a reader's contents, into *@to. It jumps to @label if the kernel
 * does not map that page, as with memfd_secret().
 */
#define rs_user_load(to, from, type, label)                                      \
	do {                                                                     \
		if (!rs_cache_has_aliases())                                     \
			__get_kernel_nofault(to, from, type, label);             \
		else if (__get_user(*(to), (const type __force __user *)(from))) \
			goto label;                                              \
	} while (0)

/* Loads the word of @size bytes, 4 or 8, at @from in a reader's contents. */
static __always_inline bool rs_user_load_word(u64 *value, const void *from, unsigned int size)
{
	unsigned long word;
	u32 half;

	if (size == sizeof(word)) {
		rs_user_load(&word, from, unsigned long, missing);
		*value = word;
	} else {
		rs_user_load(&half, from, u32, missing);
		*value = half;
	}
	return true;
missing:
	return false;
}

/* As rs_peek_user(), for an aligned @address. */
static __always_inline bool rs_user_word(struct rs_user_reader *reader, u64 *value,
					 unsigned long address, unsigned int size)
{
	if (unlikely((address & PAGE_MASK) != reader->base) && !rs_user_seek(reader, address))
		return false;
	return rs_user_load_word(value, reader->contents + offset_in_page(address), size);
}

/* As rs_user_word(), for the two words at @address. @reader must be on some page. */
static __always_inline bool rs_user_pair(struct rs_user_reader *reader, u64 *first, u64 *second,
					 unsigned long address, unsigned int size)
{
	const unsigned long offset = address - reader->base;
	const void *from = reader->contents + offset;

	if (unlikely(offset > PAGE_SIZE - 2 * size))
		return rs_user_word(reader, first, address, size) &&
		       rs_user_word(reader, second, address + size, size);
	return rs_user_load_word(first, from, size) && rs_user_load_word(second, from + size, size);
}

#endif
