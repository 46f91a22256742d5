// SPDX-License-Identifier: GPL-2.0-only
/*
 * Logs each CPU's last records at a panic, for a box in ordinary memory, which the reset will lose.
 * The other CPUs have been stopped, perhaps in the middle of a record, so only what is sealed is read.
 */
#include <linux/interrupt.h>
#include <linux/math64.h>

#include "../uapi/syscalls.h"
#include "box.h"

#define RECORDS_SHOWN 25
#define MAX_TEXT_SHOWN 100

/* Reads one block. */
struct reader {
	const struct rs_block *block;
	const u32 *next;
	u64 sum;
	unsigned int index; /* of the next record; the header is 0 */
	unsigned int count; /* of the sealed records */

	/* The last record that was read. */
	u8 type;
	const void *fields;
	const char *text;
	u32 text_size;
	u64 time;
	u32 tid;
};

static void mix(struct reader *reader, const u32 *end)
{
	for (; reader->next < end; reader->next += 2) {
		u32 halves[2] = { reader->next[0], reader->next + 1 < end ? reader->next[1] : 0 };

		reader->sum = rs_box_mix(reader->sum, *(rs_u64 *)halves);
	}
	reader->next = end;
	reader->index++;
}

static bool read_record(struct reader *reader)
{
	const void *const limit = (void *)reader->block + RS_BLOCK_SIZE - sizeof(u32);
	const u32 header = *reader->next;
	const void *end;

	if (reader->index >= reader->count)
		return false;
	if (reader->type == RS_SWITCH)
		reader->tid = ((const struct rs_switch *)reader->fields)->next_tid;
	reader->type = RS_HEADER_TYPE(header);
	reader->fields = end = reader->next + 1;
	reader->text_size = 0;
	if (reader->type == RS_BOX_TASK)
		end += sizeof(struct rs_box_task);
	else if (reader->type == RS_BOX_CLOCKS)
		end += sizeof(struct rs_box_clocks);
	else if (reader->type != RS_BLOCK_END && reader->type < RS_TYPES)
		end += rs_format(reader->type).size;
	else
		return false;
	if (end <= limit && reader->type < RS_TYPES && rs_format(reader->type).has_text) {
		reader->text = end + sizeof(u32);
		reader->text_size = min(*(const u32 *)end, RS_BLOCK_SIZE);
		end += RS_TEXT_ROOM(reader->text_size);
	}
	if (end > limit)
		return false;

	reader->time += RS_HEADER_DELTA(header);
	if (reader->type == RS_CONTEXT) {
		reader->time = ((const struct rs_context *)reader->fields)->time;
		reader->tid = ((const struct rs_context *)reader->fields)->tid;
	}
	mix(reader, end);
	return true;
}

static struct reader open_block(const struct rs_box *box, u32 number)
{
	const struct rs_block *block = rs_box_block(box, number);
	const u32 *seals = (const u32 *)block;
	struct reader reader = {
		.block = block,
		.next = (const u32 *)&block->context,
		.sum = rs_box_seed(box->seed, number),
		.count = UINT_MAX,
		.time = block->context.time,
		.tid = block->context.tid,
	}, ahead;

	mix(&reader, (const u32 *)(block + 1));
	ahead = reader;
	reader.count = 0;
	while (read_record(&ahead))
		if (seals[0] == ahead.sum >> 32 || seals[1] == ahead.sum >> 32)
			reader.count = ahead.index;
	return reader;
}

static const char *name_of_task(const struct rs_box *box, u32 block, u32 tid)
{
	struct reader reader = open_block(box, block);
	const char *name = tid ? "?" : "swapper";

	while (read_record(&reader)) {
		const struct rs_task *task = reader.fields;

		if ((reader.type == RS_BOX_TASK || reader.type == RS_TASK_RENAME) &&
		    task->tid == tid)
			name = task->comm;
	}
	return name;
}

static void print_fields(const struct rs_box *box, u32 block, const struct reader *reader)
{
	const struct rs_syscall_exit *exit = reader->fields;
	const struct rs_request *request = reader->fields;
	const struct rs_syscall *call = reader->fields;
	/* A switch, a waking and an interrupt each begin with the number that matters. */
	const u32 number = *(const u32 *)reader->fields;
	unsigned int count;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	switch (reader->type) {
	case RS_SWITCH:
	case RS_WAKING:
		pr_cont(" %.16s/%u", name_of_task(box, block, number), number);
		break;
	case RS_SOFTIRQ_ENTRY:
	case RS_SOFTIRQ_EXIT:
	case RS_IRQ_EXIT:
		pr_cont(" %u", number);
		break;
	case RS_IRQ_ENTRY:
	case RS_IPI_ENTRY:
	case RS_MARKER:
	case RS_LOG:
		/* An application chooses a marker's bytes, and must not forge a line of the log. */
		pr_cont(" %*pEhp", (int)min_t(u32, reader->text_size, MAX_TEXT_SHOWN),
			reader->text);
		break;
	case RS_BLOCK_ISSUE:
	case RS_BLOCK_COMPLETE:
		pr_cont(" sector %llu, %u bytes", request->sector, request->bytes);
		break;
	case RS_SYSCALL_ENTRY:
		if (call->call < count)
			pr_cont(" sys_%s", rs_syscall_name(&rows[call->call]));
		break;
	case RS_SYSCALL_EXIT:
		pr_cont(" %lld", exit->result);
		break;
	}
}

static bool is_shown(const struct reader *reader)
{
	return reader->type < RS_TYPES && reader->type != RS_CONTEXT &&
	       reader->type != RS_CPU_STATE;
}

/* Prints the block's last @most records, if @now is not 0. Returns how many it has in all. */
static unsigned int print_block(const struct rs_box *box, u32 block, unsigned int most, u64 now)
{
	const struct rs_box_header *header = box->bank;
	struct reader reader = open_block(box, block);
	unsigned int count = 0, left;

	for (struct reader ahead = reader; read_record(&ahead);)
		count += is_shown(&ahead);
	for (left = count; now && read_record(&reader);) {
		const char *name;
		u32 ns;
		u64 s;

		if (!is_shown(&reader) || left-- > most)
			continue;
		s = div_u64_rem(now - min(now, reader.time), NSEC_PER_SEC, &ns);
		name = name_of_task(box, block, reader.tid);
		pr_emerg("  -%llu.%06lu %*pEhp/%u %s", s, ns / NSEC_PER_USEC,
			 (int)strnlen(name, RS_COMM_SIZE), name, reader.tid,
			 header->types[reader.type].name);
		print_fields(box, block, &reader);
		pr_cont("\n");
	}
	return count;
}

void rs_box_print(const struct rs_box *box, u64 now)
{
	for (u32 cpu = 0; cpu < box->ring_count; cpu++) {
		const struct rs_box_ring *ring = &box->rings[cpu];
		const u32 last = ring->first_block + ring->block;
		const u32 earlier = ring->first_block +
				    (ring->block + box->ring_blocks - 1) % box->ring_blocks;
		const unsigned int count = print_block(box, last, 0, 0);

		pr_emerg("ringside: the last events of CPU %u, in seconds before the crash:\n",
			 cpu);
		if (count < RECORDS_SHOWN)
			print_block(box, earlier, RECORDS_SHOWN - count, now);
		print_block(box, last, RECORDS_SHOWN, now);
	}
}
