// SPDX-License-Identifier: MIT
/*
 * The input is a bank of the black box, without its second header. Its checksums are put right, so
 * that a mutation reaches the parsers; but not those of a block that ends in an odd byte.
 */
#include "blackbox/recovery.h"
#include "cli/recover_output.h"
#include "fuzz.h"

#define MAX_BLOCKS 32

static bool is_to_be_sealed(const uint8_t *block)
{
	return !(block[RS_BLOCK_SIZE - 1] & 1);
}

/* Returns the size of the record at @at, or 0 if it is of no known type. */
static size_t size_of_record(const struct rs_box_header *header, const uint32_t *at, size_t room)
{
	const unsigned int type = RS_HEADER_TYPE(*at);
	size_t size = sizeof(*at);

	if (type == RS_BLOCK_END)
		return size;
	if (type == RS_BOX_TASK)
		return size + sizeof(struct rs_box_task);
	if (type == RS_BOX_CLOCKS)
		return size + sizeof(struct rs_box_clocks);
	if (type >= RS_BOX_TYPES || header->types[type].size % sizeof(*at))
		return 0;
	size += header->types[type].size;
	if (header->types[type].has_text && size < room)
		size += RS_TEXT_ROOM(MIN(at[size / sizeof(*at)], RS_BLOCK_SIZE));
	return size;
}

static void seal_block(const struct rs_box_header *header, uint8_t *block, uint32_t number)
{
	uint64_t sum = rs_box_seed(header->seed, number);
	size_t at = sizeof(uint64_t), size = sizeof(struct rs_block) - at;
	bool is_last = false;

	for (size_t index = 0; size && at + size < RS_BLOCK_SIZE; index++) {
		for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
			uint64_t word = 0;

			memcpy(&word, block + at + done, MIN(sizeof(word), size - done));
			sum = rs_box_mix(sum, word);
		}
		((uint32_t *)block)[index % 2] = sum >> 32;
		at += size;
		if (is_last)
			return;
		is_last = RS_HEADER_TYPE(*(uint32_t *)(block + at)) == RS_BLOCK_END;
		size = size_of_record(header, (uint32_t *)(block + at), RS_BLOCK_SIZE - at);
	}
}

static void seal_names(const struct rs_box_header *header, uint8_t *at, const uint8_t *end)
{
	while (at + sizeof(struct rs_box_name) < end) {
		struct rs_box_name *name = (struct rs_box_name *)at;

		if (name->size < sizeof(*name) || name->size % 8 || name->size > end - at)
			return;
		at += name->size;
		name->checksum = rs_box_checksum_of_rest(header->seed, &name->checksum, at);
	}
}

static void seal_bank(uint8_t *bytes, uint32_t blocks)
{
	struct rs_box_header *header = (struct rs_box_header *)bytes;
	struct rs_box_crash *crash = (void *)(bytes + (size_t)RS_BOX_CRASH_BLOCK * RS_BLOCK_SIZE);
	const uint32_t first = MIN(RS_BOX_NAMES_BLOCK + (uint64_t)header->name_blocks, blocks);

	header->bank_blocks = blocks;
	header->checksum = rs_box_checksum_of_rest(1, &header->checksum, header + 1);
	if (is_to_be_sealed((uint8_t *)crash))
		crash->checksum = rs_box_checksum_of_rest(header->seed, &crash->checksum,
							  crash + 1);
	seal_names(header, (uint8_t *)(crash + 1), bytes + (size_t)first * RS_BLOCK_SIZE);
	for (uint32_t number = first; number < blocks; number++)
		if (is_to_be_sealed(bytes + (size_t)number * RS_BLOCK_SIZE))
			seal_block(header, bytes + (size_t)number * RS_BLOCK_SIZE, number);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint32_t given = MIN(size / RS_BLOCK_SIZE, MAX_BLOCKS);
	const uint32_t blocks = MAX(given, RS_BOX_NAMES_BLOCK) + RS_BOX_HEADER_BLOCKS;
	uint8_t *bytes = memcpy(xcalloc(blocks, RS_BLOCK_SIZE), data,
				(size_t)given * RS_BLOCK_SIZE);
	struct recovery recovery;
	struct bank bank;

	seal_bank(bytes, blocks);
	if (bank_open(&bank, bytes, (size_t)blocks * RS_BLOCK_SIZE, "the input") == BANK_IS_HELD) {
		recovery_init(&recovery, &bank);
		assert(recovery.start <= recovery.whole_since &&
		       recovery.whole_since <= recovery.end);
		assert(!recovery_write(&recovery, open_sink(NULL), false).error);
		recovery_print_text(&recovery, stdout);
		recovery_print_json(&recovery, "crash", stdout);
		recovery_destroy(&recovery);
		bank_close(&bank);
	}
	free(bytes);
	return 0;
}
