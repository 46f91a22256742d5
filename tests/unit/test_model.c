// SPDX-License-Identifier: MIT
/* Tests of the hash map, the table of allocations, and opaque ids. */
#include "unit.h"

#include "model/allocations.h"
#include "writer/opaque_id.h"

static void a_map_agrees_with_an_array(void **state)
{
	enum { KEYS = 700 };
	size_t expected[KEYS] = { 0 }, count = 0;
	uint64_t seed = 1;
	struct map map;

	map_init(&map);
	for (size_t step = 1; step < 100000; step++) {
		const uint32_t key = random_below(&seed, KEYS), other = random_below(&seed, KEYS);

		count -= expected[key] != 0;
		expected[key] = key && random_below(&seed, 2) ? step : 0;
		count += expected[key] != 0;
		if (expected[key])
			map_insert(&map, (uint64_t)key << 12)->number = step;
		else
			map_remove(&map, (uint64_t)key << 12);
		assert_int_equal(map_find(&map, (uint64_t)other << 12)->number, expected[other]);
		assert_int_equal(map.count, count);
	}
	map_destroy(&map);
}

static void outstanding_bytes_take_bounded_memory(void **state)
{
	struct allocations allocations;

	allocations_init(&allocations);
	for (uint64_t object = 1; object <= MAX_TRACKED_ALLOCATIONS + 5; object++)
		assert_int_equal(allocations_add(&allocations, POOL_SLAB, object * 64, 64),
				 object <= MAX_TRACKED_ALLOCATIONS);
	assert_int_equal(allocations.outstanding[POOL_SLAB],
			 64 * (uint64_t)MAX_TRACKED_ALLOCATIONS);

	/* An address that is allocated again was freed unseen, so its old size is dropped. */
	allocations_add(&allocations, POOL_SLAB, 64, 32);
	assert_int_equal(allocations_remove(&allocations, POOL_SLAB, 64), 32);
	assert_int_equal(allocations_remove(&allocations, POOL_SLAB, 64), 0);
	assert_int_equal(allocations_remove(&allocations, POOL_PAGES, 128), 0);
	assert_int_equal(allocations.outstanding[POOL_SLAB],
			 64 * (uint64_t)(MAX_TRACKED_ALLOCATIONS - 1));
	allocations_destroy(&allocations);
}

/* The hash is Python's hash(bytes(range(8))) with PYTHONHASHSEED=0, which is SipHash-1-3 too. */
static void opaque_ids_are_siphash(void **state)
{
	const struct opaque_key key = { 0 };

	assert_int_equal(opaque_id(&key, 0x0706050403020100), UINT64_C(0xead411e67ebe2eea) >> 15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(outstanding_bytes_take_bounded_memory),
		cmocka_unit_test(opaque_ids_are_siphash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
