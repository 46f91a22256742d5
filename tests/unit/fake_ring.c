// SPDX-License-Identifier: MIT
/* Writes records, and opens a new block whenever one does not fit. */
#include "fake_ring.h"

#include <string.h>

void ring_init(struct ring *ring, uint32_t cpu, uint32_t position)
{
	*ring = (struct ring){ .data = xcalloc(RING_SIZE, 1), .head = position };
	decoder_init(&ring->decoder, cpu, ring->data, RING_SIZE, &ring->tail);
	ring->decoder.block = ring->tail.position = position;
}

static void put(struct ring *ring, const void *bytes, size_t size)
{
	memcpy(ring->data + ring->head % RING_SIZE, bytes, size);
	ring->head += (uint32_t)size;
}

static void put_word(struct ring *ring, uint32_t word)
{
	put(ring, &word, sizeof(word));
}

void ring_add_record(struct ring *ring, uint32_t delta, uint32_t text_size)
{
	static const char text[RS_MAX_TEXT] = "name";
	const uint32_t room = -ring->head % RS_BLOCK_SIZE;

	if (room < 2 * sizeof(uint32_t) + RS_TEXT_ROOM(text_size)) {
		const struct rs_block block = { ring->head + room,
						0,
						{ ring->time, RING_TID },
						{ .status = RS_CPU_RECORDING } };

		if (room)
			put_word(ring, RS_HEADER(RS_BLOCK_END, 0));
		ring->head = block.position;
		put(ring, &block, sizeof(block));
	}
	ring->time += delta;
	put_word(ring, RS_HEADER(RS_IRQ_ENTRY, delta));
	put_word(ring, ring->written++);
	put_word(ring, text_size);
	put(ring, text, RS_TEXT_ROOM(text_size) - sizeof(uint32_t));
}
