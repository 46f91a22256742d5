// SPDX-License-Identifier: MIT
/* The decoder and the merge, on sound rings and on corrupt ones. */
#include "unit.h"

#include <stdlib.h>

#include "fake_ring.h"
#include "ring/merge.h"

#define NO_LIMIT (UINT64_MAX / 2)

static uint8_t dropped_below(const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;

	return state->dropped_below;
}

static void records_survive_the_wrap_of_ring_and_index(void **state)
{
	uint64_t seed = 2;
	uint32_t read = 0;
	struct ring ring;

	ring_init(&ring, 0, 0u - 3 * RING_SIZE);
	while (ring.written < 20000) {
		for (uint32_t burst = random_below(&seed, 150); burst; burst--)
			ring_add_record(&ring, 10, random_below(&seed, 257));
		decoder_refill(&ring.decoder, ring.head, ring.time);
		while (decoder_next(&ring.decoder)) {
			assert_int_equal(irq_number(&ring.decoder.event), read++);
			assert_int_equal(ring.decoder.event.time, 10 * (uint64_t)read);
			assert_int_equal(ring.decoder.event.tid, RING_TID);
		}
		assert_int_equal(read, ring.written);
		assert_true(ring.head - ring.tail.position <= RS_BLOCK_SIZE);
	}
	assert_int_equal(ring.decoder.corruptions, 0);
	free(ring.data);
}

/* Writes records of 16 bytes, until the last of @count blocks has a few. */
static void fill_blocks(struct ring *ring, uint32_t count)
{
	while (ring->head < (count - 1) * RS_BLOCK_SIZE + 100)
		ring_add_record(ring, 10, 4);
}

static void a_corrupt_block_costs_only_its_own_rest(void **state)
{
	const uint32_t per_block = (RS_BLOCK_SIZE - sizeof(struct rs_block)) / 16;
	const struct event *event;
	struct ring ring;

	ring_init(&ring, 0, 0);
	fill_blocks(&ring, 3);
	/* Give the sixth record of the second block an unknown type. */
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
	assert_int_equal(ring.decoder.corruptions, 1);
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
		faults += ring.decoder.corruptions;
		free(ring.data);
	}
	assert_true(faults > 1000);
}

/* Checks the order and the numbers of the events before @horizon. Returns how many there were. */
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

/* One CPU stays silent throughout, and the others often commit an event a round late. */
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
				ring_add_record(ring, 1 + random_below(&seed, 200), 0);
		taken += take_round(&merge, rings, CPUS, horizon, next_serial);
		assert_true(written - taken < 200);
	}
	assert_int_equal(taken + take_round(&merge, rings, CPUS, UINT64_MAX, next_serial), written);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		free(rings[cpu].data);
	merge_destroy(&merge);
}

/* The merge dates a misplaced event later, so only the recorded times show that the order is true. */
static void the_merge_of_any_number_of_cpus_changes_no_time(void **state)
{
	enum { MOST_CPUS = 33, ROUND = 200 };
	uint64_t seed = 5;

	for (uint32_t cpus = 1; cpus <= MOST_CPUS; cpus++) {
		struct ring *rings = xcalloc(cpus, sizeof(*rings));
		struct event events[16] = { 0 };
		uint64_t written = 0, taken = 0;
		struct merge merge;
		uint32_t cpu = 0;

		merge_init(&merge, cpus, 0);
		for (uint32_t each = 0; each < cpus; each++)
			ring_init(&rings[each], each, 0);
		for (int round = 0; round < 10; round++) {
			/* An event every 10 ns, in bursts, and from only some CPUs in each round. */
			for (uint32_t busy = 1 + random_below(&seed, cpus), i = 0; i < ROUND; i++) {
				if (!random_below(&seed, 3))
					cpu = random_below(&seed, busy);
				written += 10;
				ring_add_record(&rings[cpu], (uint32_t)(written - rings[cpu].time),
						0);
			}
			merge_begin(&merge, written - 95);
			for (struct ring *ring = rings; ring < rings + cpus; ring++) {
				decoder_refill(&ring->decoder, ring->head, NO_LIMIT);
				merge_offer(&merge, &ring->decoder);
			}
			for (size_t got; (got = merge_take(&merge, events, ARRAY_SIZE(events)));)
				for (size_t i = 0; i < got; i++)
					assert_int_equal(events[i].time, taken += 10);
			assert_int_equal(taken, written - 100);
		}
		for (uint32_t each = 0; each < cpus; each++)
			free(rings[each].data);
		free(rings);
		merge_destroy(&merge);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_survive_the_wrap_of_ring_and_index),
		cmocka_unit_test(a_corrupt_block_costs_only_its_own_rest),
		cmocka_unit_test(any_damage_is_survived),
		cmocka_unit_test(the_merge_keeps_order_and_loses_nothing),
		cmocka_unit_test(the_merge_of_any_number_of_cpus_changes_no_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
