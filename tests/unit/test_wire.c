// SPDX-License-Identifier: MIT
/* Tests of the hand-written protobuf encoders, against the plain one and the reader's decoder. */
#include "unit.h"

#include "reader/fields.h"

typedef uint8_t *encoder(uint8_t *to, uint64_t value);

struct way {
	encoder *encode;
	size_t least_size;
};

static void check(struct way way, uint64_t value)
{
	uint8_t plain[WIRE_MAX_VARINT], quick[WIRE_MAX_VARINT];
	const size_t size = (size_t)(wire_varint(plain, value) - plain);
	struct text rest = { (const char *)quick, (size_t)(way.encode(quick, value) - quick) };
	uint64_t decoded = ~value;

	assert_int_equal(rest.size, MAX(size, way.least_size));
	assert_true(take_varint(&rest, &decoded) && !rest.size);
	assert_int_equal(decoded, value);
}

static void every_way_to_write_a_number_reads_the_same(void **state)
{
	static const struct way ways[] = { { wire_long_varint, 1 },
					   { wire_wide_varint, 2 },
					   { wire_padded_varint, 4 } };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		for (unsigned int bits = 0; bits < 64; bits++) {
			check(ways[i], (UINT64_C(1) << bits) - 1);
			check(ways[i], UINT64_C(1) << bits);
			for (int round = 0; round < 200; round++)
				check(ways[i], random_next(&seed) >> bits);
		}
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
		cmocka_unit_test(every_way_to_write_a_number_reads_the_same),
		cmocka_unit_test(nested_messages_of_any_size_are_closed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
