/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A 64-bit count that one CPU raises, and that any other can read without interrupting it.
 *
 * Raising it is a plain increment of one word, which a reader cannot see torn. On a 32-bit CPU
 * that word wraps, so the writer also takes a checkpoint now and then. The count is the first
 * number from the checkpoint onwards that ends in the word's bits.
 */
#ifndef RS_COUNT_H
#define RS_COUNT_H

#include <linux/types.h>
#include <asm/barrier.h>

#define RS_CHECKPOINT_SHIFT 31

/* Counts start just short of 2^32, so that every capture tests the wrap. */
#define RS_COUNT_BIAS 0xffffff00ul

struct rs_count {
	unsigned long word;
	unsigned long checkpoint; /* an earlier count, shifted right by RS_CHECKPOINT_SHIFT */
};

#define RS_COUNT_ZERO                                                                     \
	{                                                                                 \
		.word = RS_COUNT_BIAS, .checkpoint = RS_COUNT_BIAS >> RS_CHECKPOINT_SHIFT \
	}

static __always_inline void rs_count_inc(struct rs_count *count)
{
	count->word++;
}

static inline u64 __rs_count_read(const struct rs_count *count)
{
	/* The word must be no older than the checkpoint. Pairs with rs_count_checkpoint(). */
	const u64 base = (u64)smp_load_acquire(&count->checkpoint) << RS_CHECKPOINT_SHIFT;

	return base + (READ_ONCE(count->word) - (unsigned long)base);
}

static inline u64 rs_count_read(const struct rs_count *count)
{
	return __rs_count_read(count) - RS_COUNT_BIAS;
}

/* The writer must call this well within every 2^RS_CHECKPOINT_SHIFT increments. */
static inline void rs_count_checkpoint(struct rs_count *count)
{
	if (BITS_PER_LONG == 64)
		return;
	/* Pairs with the acquire in __rs_count_read(). */
	smp_store_release(&count->checkpoint, __rs_count_read(count) >> RS_CHECKPOINT_SHIFT);
}

#endif
