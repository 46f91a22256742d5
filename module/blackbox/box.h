/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One bank of the black box, as it is being written. uapi/blackbox.h has its layout.
 *
 * A reset throws away what is in the caches, so reserved memory is mapped write-combined. Reading
 * that is slow, and atomic operations may not work on it. So a probe builds its record in an
 * ordinary ring of one block, as for any capture, and the record is then copied to the bank.
 */
#ifndef RS_BLACKBOX_BOX_H
#define RS_BLACKBOX_BOX_H

#include <linux/sched.h>

#include "../capture.h"
#include "../uapi/blackbox.h"

#define RS_NAMED_TASKS 64

/* One CPU's place in the bank. Only whoever writes that CPU's ring changes it. */
struct rs_box_ring {
	long distance; /* from the ring's one block to the bank's block that is being written */
	u64 sum;
	unsigned long next_seal; /* the address of one of that block's two */
	u32 named[RS_NAMED_TASKS]; /* a cache of the tasks that this block has named */
	struct rs_box *box;
	u32 first_block; /* of the CPU's ring, from the bank's start */
	u32 block; /* the one being written, from the first */
	bool has_wrapped;
} ____cacheline_aligned;

struct rs_box {
	void *bank;
	u32 bank_blocks, name_blocks, ring_blocks, ring_count;
	u64 seed;
	atomic_t names_used; /* in bytes */
	unsigned long *named; /* a hash table of the keys that have a name */
	unsigned long named_mask; /* its size, less one */
	struct rs_box_ring rings[];
};

static inline void *rs_box_block(const struct rs_box *box, u32 block)
{
	return box->bank + (size_t)block * RS_BLOCK_SIZE;
}

/* box.c */

/* Lays out and empties @bank, for @selection. Returns an ERR_PTR(-ENOSPC) if it is too small. */
struct rs_box *rs_box_new(void *bank, size_t size, u32 serial, const char *boot_id,
			  const struct rs_selection *selection);
void rs_box_free(struct rs_box *box);

/* Returns whether @bank holds something that is yet to be saved, and sets its *@serial. */
bool rs_bank_is_held(const void *bank, size_t size, u32 *serial);

/* It is safe in any context. */
void rs_bank_set_state(void *bank, size_t size, enum rs_box_state state);

/* Returns the time since which no CPU's records have been overwritten; 0 if none ever have. */
u64 rs_box_whole_since(const struct rs_box *box);

/* names.c. Any CPU may call these, in any context. Once the bank is full of names they do nothing. */

void rs_box_add_name(struct rs_box *box, enum rs_box_name_kind kind, u64 key, const char *text);
void rs_box_name_function(struct rs_box *box, unsigned long address);
void rs_box_name_disk(struct rs_box *box, const struct rs_disk *disk);

/* Has the functions of a module that is going named anew, since another may get its addresses. */
void rs_box_forget_module(struct rs_box *box, const struct module *module);

/* Returns whether @key is in the first slot that a search tries. If so, it has a name. */
static __always_inline bool rs_box_is_at_home(const struct rs_box *box, unsigned long key)
{
	return READ_ONCE(box->named[key & box->named_mask]) == key;
}

/* For a probe whose record has the address of a function. */
static __always_inline void rs_mention_function(struct rs_capture *capture, unsigned long address)
{
	if (unlikely(capture->box))
		rs_box_name_function(capture->box, address);
}

/* The same for return addresses. The collector looks each up one byte back. */
static __always_inline void rs_mention_callers(struct rs_capture *capture,
					       const unsigned long *callers, unsigned int count)
{
	for (unsigned int i = 0; unlikely(capture->box) && i < count; i++)
		rs_box_name_function(capture->box, callers[i] - 1);
}

/* print.c */

/* Logs the last records of each CPU, with their times before @now. It is for a panic. */
void rs_box_print(const struct rs_box *box, u64 now);

#endif
