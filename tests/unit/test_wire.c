// SPDX-License-Identifier: MIT
/* Tests of the hand-written protobuf encoders, against the plain one and the reader's decoder. */
#include "unit.h"

#include "reader/fields.h"

typedef uint8_t *encoder(uint8_t *to, uint64_t value);

static void check(encoder *encode, uint64_t value)
{
	uint8_t plain[WIRE_MAX_VARINT], quick[WIRE_MAX_VARINT];
	const size_t size = (size_t)(wire_varint(plain, value) - plain);
	struct text rest = { (const char *)quick, (size_t)(encode(quick, value) - quick) };
	uint64_t decoded = ~value;

	assert_int_equal(rest.size, size);
	assert_memory_equal(quick, plain, size);
	assert_true(take_varint(&rest, &decoded) && !rest.size);
	assert_int_equal(decoded, value);
}

static void every_way_to_write_a_number_gives_the_same_bytes(void **state)
{
	static encoder *const encoders[] = { wire_wide_varint, wire_long_varint };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(encoders); i++) {
		for (unsigned int bits = 0; bits < 64; bits++) {
			check(encoders[i], (UINT64_C(1) << bits) - 1);
			check(encoders[i], UINT64_C(1) << bits);
			for (int round = 0; round < 200; round++)
				check(encoders[i], random_next(&seed) >> bits);
		}
	}
}

static void a_time_reads_the_same_whichever_came_before(void **state)
{
	struct time_cache cache = { 0 };
	uint64_t seed = 1, time = 0;

	for (int round = 0; round < 20000; round++) {
		const uint64_t step = random_next(&seed) >> random_next(&seed) % 64;
		uint8_t bytes[13];
		const uint8_t *end = wire_time(bytes, 1, time, &cache);
		struct field field = { .rest = { (const char *)bytes, (size_t)(end - bytes) } };

		assert_true(field_next(&field) && !field.rest.size);
		assert_int_equal(field.value, time);
		/* Most steps are forwards, and some times start again from near 0. */
		time = round % 5 ? time + step : step;
	}
}

/* Returns whether all of @message is well-formed fields. Nested messages are not checked. */
static bool message_is_sound(struct text message)
{
	struct field field = { .rest = message };

	while (field_next(&field))
		;
	return !field.rest.size;
}

static void nested_messages_of_any_size_are_closed(void **state)
{
	static const char filling[300] = "text";

	for (size_t size = 0; size < sizeof(filling); size++) {
		uint8_t bytes[sizeof(filling) + 16];
		uint8_t *outer = wire_open(bytes, 1),
			*inner = wire_open(wire_number(outer, 3, 7), 2);
		uint8_t *end = wire_close_both(outer, inner, wire_bytes(inner, 4, filling, size));
		const struct text whole = { (const char *)bytes, (size_t)(end - bytes) };
		const struct fields fields = fields_of(fields_of(whole).bytes[1]);

		assert_true(message_is_sound(whole));
		assert_int_equal(fields.value[3], 7);
		assert_true(text_equals(fields_of(fields.bytes[2]).bytes[4],
					(struct text){ filling, size }));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_to_write_a_number_gives_the_same_bytes),
		cmocka_unit_test(a_time_reads_the_same_whichever_came_before),
		cmocka_unit_test(nested_messages_of_any_size_are_closed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
