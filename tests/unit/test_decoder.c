// SPDX-License-Identifier: MIT
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "ring/merge.h"

#define RING_SIZE RS_MIN_RING_SIZE
#define NO_LIMIT (UINT64_MAX / 2)

/* A writer that follows uapi/ring.h, and numbers its records from 0. */
struct ring {
	uint8_t *data;
	uint64_t time;
	uint32_t head;
	uint32_t written;
	struct rs_cursor tail;
	struct decoder decoder;
};

static uint32_t irq_number(const struct event *event)
{
	const struct rs_irq *irq = event->fields;

	return irq->number;
}

static uint8_t dropped_below(const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;

	return state->dropped_below;
}

static void ring_init(struct ring *ring, uint32_t cpu, uint32_t position)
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

static void add_record(struct ring *ring, uint32_t delta, uint32_t text_size)
{
	static const char text[RS_MAX_TEXT] = "name";
	const uint32_t room = -ring->head % RS_BLOCK_SIZE;

	if (room < 2 * sizeof(uint32_t) + RS_TEXT_ROOM(text_size)) {
		const struct rs_block block = {
			ring->head + room, 0, { ring->time, 7 }, { .status = RS_CPU_RECORDING }
		};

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

static void records_survive_the_wrap_of_ring_and_index(void **state)
{
	uint64_t seed = 2;
	uint32_t read = 0;
	struct ring ring;

	ring_init(&ring, 0, 0u - 3 * RING_SIZE);
	while (ring.written < 20000) {
		for (uint32_t burst = random_below(&seed, 150); burst; burst--)
			add_record(&ring, 10, random_below(&seed, 257));
		decoder_refill(&ring.decoder, ring.head, ring.time);
		while (decoder_next(&ring.decoder)) {
			assert_int_equal(irq_number(&ring.decoder.event), read++);
			assert_int_equal(ring.decoder.event.time, 10 * (uint64_t)read);
			assert_int_equal(ring.decoder.event.tid, 7);
		}
		assert_int_equal(read, ring.written);
		assert_true(ring.head - ring.tail.position <= RS_BLOCK_SIZE);
	}
	assert_int_equal(ring.decoder.faults, 0);
	free(ring.data);
}

static void fill_blocks(struct ring *ring, uint32_t count)
{
	while (ring->head < (count - 1) * RS_BLOCK_SIZE + 100)
		add_record(ring, 10, 4);
}

static void a_corrupt_block_costs_only_its_own_rest(void **state)
{
	const uint32_t per_block = (RS_BLOCK_SIZE - sizeof(struct rs_block)) / 16;
	const struct event *event;
	struct ring ring;

	ring_init(&ring, 0, 0);
	fill_blocks(&ring, 3);
	ring.data[RS_BLOCK_SIZE + sizeof(struct rs_block) + (size_t)5 * 16] = 0xee;
	decoder_refill(&ring.decoder, ring.head, ring.time);
	event = &ring.decoder.event;

	for (uint32_t serial = 0; serial < per_block + 5; serial++)
		assert_true(decoder_next(&ring.decoder) && irq_number(event) == serial);
	assert_true(decoder_next(&ring.decoder) && event->type == RS_CPU_STATE);
	assert_int_equal(dropped_below(event), RS_TIERS);
	assert_true(decoder_next(&ring.decoder) && event->type == RS_CPU_STATE);
	assert_int_equal(dropped_below(event), 0);
	for (uint32_t serial = 2 * per_block; serial < ring.written; serial++)
		assert_true(decoder_next(&ring.decoder) && irq_number(event) == serial);
	assert_false(decoder_next(&ring.decoder));
	assert_int_equal(ring.decoder.faults, 1);
	free(ring.data);
}

static void any_damage_is_survived(void **state)
{
	uint64_t seed = 3, faults = 0;

	for (int round = 0; round < 2000; round++) {
		uint64_t last_time = 0;
		struct ring ring;

		ring_init(&ring, 0, 0);
		fill_blocks(&ring, 4);
		for (uint32_t hits = 1 + random_below(&seed, 8); hits; hits--)
			ring.data[random_below(&seed, ring.head)] = (uint8_t)random_next(&seed);
		decoder_refill(&ring.decoder, ring.head, ring.time + 1000);
		while (decoder_next(&ring.decoder)) {
			assert_in_range(ring.decoder.event.time, last_time, ring.time + 1000);
			assert_in_range(ring.decoder.event.type, RS_CPU_STATE, RS_TYPES - 1);
			last_time = ring.decoder.event.time;
		}
		assert_int_equal(ring.tail.position, 3 * RS_BLOCK_SIZE);
		faults += ring.decoder.faults;
		free(ring.data);
	}
	assert_true(faults > 1000);
}

static size_t take_round(struct merge *merge, struct ring *rings, size_t count, uint64_t horizon,
			 uint32_t *next_serial)
{
	uint64_t last_time = merge->time;
	struct event events[40] = { 0 };
	size_t taken = 0;

	merge_begin(merge, horizon);
	for (size_t cpu = 0; cpu < count; cpu++) {
		decoder_refill(&rings[cpu].decoder, rings[cpu].head, NO_LIMIT);
		merge_offer(merge, &rings[cpu].decoder);
	}
	/* Batches of every size, from one up. */
	for (size_t got; (got = merge_take(merge, events, 1 + horizon / 1000 % ARRAY_SIZE(events)));
	     taken += got) {
		for (const struct event *event = events; event < events + got; event++) {
			assert_in_range(event->time, last_time + 1, horizon - 1);
			assert_int_equal(irq_number(event), next_serial[event->cpu]++);
			last_time = event->time;
		}
	}
	return taken;
}

/* One CPU stays silent throughout, and the slower ones are often stragglers. */
static void the_merge_keeps_order_and_loses_nothing(void **state)
{
	enum { CPUS = 7 };
	uint32_t next_serial[CPUS] = { 0 };
	size_t written = 0, taken = 0;
	struct ring rings[CPUS];
	struct merge merge;
	uint64_t seed = 4;

	merge_init(&merge, CPUS, 0);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		ring_init(&rings[cpu], cpu, 0);
	for (uint64_t horizon = 1000; horizon < 500000; horizon += 1000) {
		for (struct ring *ring = rings + 1; ring < rings + CPUS; ring++)
			for (; ring->time + 500 < horizon + random_below(&seed, 1000); written++)
				add_record(ring, 1 + random_below(&seed, 200), 0);
		taken += take_round(&merge, rings, CPUS, horizon, next_serial);
		assert_true(written - taken < 200);
	}
	assert_int_equal(taken + take_round(&merge, rings, CPUS, UINT64_MAX, next_serial), written);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		free(rings[cpu].data);
	merge_destroy(&merge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_survive_the_wrap_of_ring_and_index),
		cmocka_unit_test(a_corrupt_block_costs_only_its_own_rest),
		cmocka_unit_test(any_damage_is_survived),
		cmocka_unit_test(the_merge_keeps_order_and_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
