// SPDX-License-Identifier: GPL-2.0-only
/* Lays out a bank, and reads and writes its two headers. */
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "../uapi/syscalls.h"
#include "box.h"

#define MIN_RING_BLOCKS 4
#define DISK_NAME_BLOCKS 2
#define SYSCALL_NAME_BLOCKS 5
/* If functions are to be named, their names get one part in this many of the bank. */
#define FUNCTION_NAMES_SHARE 16
/* No name takes less, so a table with a slot for each this many bytes stays half empty. */
#define BYTES_PER_SLOT 12

static struct rs_box_header *header_of(const void *bank, size_t size, unsigned int copy)
{
	return (void *)bank + copy * (size - sizeof(struct rs_box_header));
}

bool rs_bank_is_held(const void *bank, size_t size, u32 *serial)
{
	bool is_held = false;

	for (unsigned int copy = 0; copy < 2; copy++) {
		const struct rs_box_header *header = header_of(bank, size, copy);

		if (!rs_box_header_is_sound(header))
			continue;
		*serial = header->serial;
		if (header->state == RS_BOX_FREE)
			return false;
		is_held = true;
	}
	return is_held;
}

void rs_bank_set_state(void *bank, size_t size, enum rs_box_state state)
{
	/* What the state speaks of must reach the memory first, and the state must follow it. */
	wmb();
	WRITE_ONCE(header_of(bank, size, 0)->state, state);
	WRITE_ONCE(header_of(bank, size, 1)->state, state);
	wmb();
}

static void list_types(struct rs_box_header *header, const struct rs_selection *selection)
{
	static const char *const names[RS_TYPES] = {
#define X(id, name, ...) [RS_##id] = #name,
		RS_EVENTS(X)
#undef X
	};

	for (unsigned int type = RS_BLOCK_END + 1; type < RS_TYPES; type++) {
		struct rs_box_type *listed = &header->types[type];

		listed->size = rs_format(type).size;
		listed->has_text = rs_format(type).has_text;
		listed->is_chosen = rs_events_has(&selection->events, type);
		strscpy(listed->name, names[type], sizeof(listed->name));
	}
}

static void fill_header(struct rs_box_header *header, const struct rs_box *box, u32 serial,
			const char *boot_id, const struct rs_selection *selection)
{
	const struct new_utsname *system = init_utsname();

	header->magic = RS_BOX_MAGIC;
	header->state = RS_BOX_FREE;
	header->version = RS_BOX_VERSION;
	header->serial = serial;
	header->seed = box->seed;
	header->bank_blocks = box->bank_blocks;
	header->name_blocks = box->name_blocks;
	header->ring_blocks = box->ring_blocks;
	header->ring_count = box->ring_count;
	strscpy(header->boot_id, boot_id, sizeof(header->boot_id));
	strscpy(header->host, system->nodename, sizeof(header->host));
	strscpy(header->release, system->release, sizeof(header->release));
	strscpy(header->kernel_version, system->version, sizeof(header->kernel_version));
	strscpy(header->machine, system->machine, sizeof(header->machine));
	list_types(header, selection);
	header->checksum = rs_box_checksum_of_rest(1, &header->checksum, header + 1);
}

/* This also keeps what an earlier boot recorded from being read along with this one's records. */
static void empty_bank(struct rs_box *box)
{
	for (u32 block = 0; block < box->bank_blocks; block++) {
		u32 *seals = rs_box_block(box, block);

		memset(seals, 0, RS_BLOCK_SIZE);
		if (block >= RS_BOX_NAMES_BLOCK + box->name_blocks)
			seals[0] = seals[1] = RS_BOX_EMPTY;
		cond_resched();
	}
}

static void name_syscalls(struct rs_box *box)
{
	unsigned int count;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	for (unsigned int row = 0; row < count; row++)
		rs_box_add_name(box, RS_BOX_SYSCALL, row, rs_syscall_name(&rows[row]));
}

static u32 blocks_for_names(u32 bank_blocks, const struct rs_selection *selection)
{
	const struct rs_event_set with_functions = rs_events_of(
		RS_KMALLOC, RS_KFREE, RS_CACHE_ALLOC, RS_CACHE_FREE, RS_VMALLOC, RS_WORK_START,
		RS_HRTIMER_ENTRY, RS_WHEEL_ENTRY, RS_TASKLET_ENTRY, RS_LOCK_BEGIN, RS_NET_DROP);
	u32 blocks = DISK_NAME_BLOCKS;

	if (rs_events_has(&selection->events, RS_SYSCALL_ENTRY))
		blocks += SYSCALL_NAME_BLOCKS;
	if (rs_events_intersect(selection->events, with_functions))
		blocks += bank_blocks / FUNCTION_NAMES_SHARE;
	return blocks;
}

static int lay_out(struct rs_box *box, const struct rs_selection *selection)
{
	u32 first_block;

	box->name_blocks = blocks_for_names(box->bank_blocks, selection);
	first_block = RS_BOX_NAMES_BLOCK + box->name_blocks;
	box->ring_blocks = (box->bank_blocks - RS_BOX_HEADER_BLOCKS - first_block) /
			   box->ring_count;
	if (box->ring_blocks < MIN_RING_BLOCKS)
		return -ENOSPC;
	for (u32 cpu = 0; cpu < box->ring_count; cpu++) {
		box->rings[cpu].box = box;
		box->rings[cpu].first_block = first_block + cpu * box->ring_blocks;
	}

	box->named_mask = roundup_pow_of_two(box->name_blocks * RS_BLOCK_SIZE / BYTES_PER_SLOT) - 1;
	box->named = rs_memory_alloc(sizeof(*box->named) * (box->named_mask + 1));
	if (!box->named)
		return -ENOMEM;
	return 0;
}

struct rs_box *rs_box_new(void *bank, size_t size, u32 serial, const char *boot_id,
			  const struct rs_selection *selection)
{
	const u32 ring_count = cpumask_last(cpu_present_mask) + 1;
	struct rs_box *box = rs_memory_alloc(struct_size(box, rings, ring_count));
	struct rs_box_header *header = rs_memory_alloc(sizeof(*header));
	int err = -ENOMEM;

	if (box && header) {
		box->bank = bank;
		box->bank_blocks = size / RS_BLOCK_SIZE;
		box->ring_count = ring_count;
		/* Early in a boot, the random numbers may be the same each time. */
		box->seed = get_random_u64() ^ ktime_get_real_ns() ^ serial;
		err = lay_out(box, selection);
	}
	if (err) {
		vfree(header);
		vfree(box);
		return ERR_PTR(err);
	}

	empty_bank(box);
	if (rs_events_has(&selection->events, RS_SYSCALL_ENTRY))
		name_syscalls(box);
	fill_header(header, box, serial, boot_id, selection);
	memcpy(header_of(bank, size, 0), header, sizeof(*header));
	memcpy(header_of(bank, size, 1), header, sizeof(*header));
	vfree(header);
	return box;
}

void rs_box_free(struct rs_box *box)
{
	vfree(box->named);
	vfree(box);
}

u64 rs_box_whole_since(const struct rs_box *box)
{
	u64 since = 0;

	for (const struct rs_box_ring *ring = box->rings; ring < box->rings + box->ring_count;
	     ring++) {
		const u32 oldest = (READ_ONCE(ring->block) + 1) % box->ring_blocks;
		const struct rs_block *block = rs_box_block(box, ring->first_block + oldest);

		if (READ_ONCE(ring->has_wrapped))
			since = max_t(u64, since, data_race(block->context.time));
	}
	return since;
}
