// SPDX-License-Identifier: MIT
/* Tests of the address spaces of processes, and of their bounds. */
#include "unit.h"

#include <stdio.h>

#include "model/spaces.h"

#define TGID 5
#define PAGE UINT64_C(4096)

/* Maps @count pages of the file "/@number" from the page @first on. */
static void map_file(struct spaces *spaces, uint32_t number, uint64_t first, uint64_t count,
		     bool is_elf)
{
	const struct rs_mapping mapping = { .start = first * PAGE,
					    .end = (first + count) * PAGE,
					    .file = { .inode = number, .size = is_elf },
					    .tgid = TGID };
	char path[16];

	snprintf(path, sizeof(path), "/%u", number);
	spaces_take(spaces, &(struct event){ .type = RS_MAPPING,
					     .fields = &mapping,
					     .text = path,
					     .text_size = (uint32_t)strlen(path) });
}

/* Returns the number of the file at @page, or 0. */
static uint64_t file_at(const struct spaces *spaces, uint64_t page)
{
	const struct mapping *mapping = space_find(spaces_of(spaces, TGID), page * PAGE);

	if (!mapping)
		return 0;
	return mapping->file->id.inode;
}

static void a_space_agrees_with_an_array(void **state)
{
	enum { PAGES = 60, LONGEST = 9 };
	struct {
		uint32_t file, offset;
	} expected[PAGES + LONGEST] = { 0 };
	struct spaces spaces;
	uint64_t seed = 1;

	spaces_init(&spaces);
	for (uint32_t number = 1; number < 2000; number++) {
		const uint32_t first = random_below(&seed, PAGES);
		const uint32_t count = 1 + random_below(&seed, LONGEST);

		map_file(&spaces, number, first, count, true);
		for (uint32_t i = 0; i < count; i++) {
			expected[first + i].file = number;
			expected[first + i].offset = i;
		}
		for (size_t page = 0; page < ARRAY_SIZE(expected); page++) {
			const struct mapping *found = space_find(spaces_of(&spaces, TGID),
								 page * PAGE);

			assert_int_equal(file_at(&spaces, page), expected[page].file);
			if (found)
				assert_int_equal(page * PAGE - found->start + found->offset,
						 expected[page].offset * PAGE);
		}
		assert_true(spaces.files.count <= spaces_of(&spaces, TGID)->count);
	}
	spaces_destroy(&spaces);
}

static void take(void *spaces, const struct event *event)
{
	spaces_take(spaces, event);
}

/* The storm goes on in a second segment, which knows the space only from a replay. */
static void a_storm_spares_programs_and_libraries(void **state)
{
	enum { LIBRARY = 1000000, PLUGIN, ROUND = 2 * MAX_MAPPINGS };
	struct spaces first, second;
	uint32_t number = 1;

	spaces_init(&first);
	spaces_init(&second);
	map_file(&first, LIBRARY, LIBRARY, 1, false);
	for (; number < ROUND; number++)
		map_file(&first, number, number, 1, false);
	map_file(&first, PLUGIN, PLUGIN, 1, true);
	spaces_replay(&first, 0, take, &second);
	for (; number < 2 * ROUND; number++)
		map_file(&second, number, number, 1, false);

	assert_int_equal(spaces_of(&second, TGID)->count, MAX_MAPPINGS);
	assert_int_equal(second.files.count, MAX_MAPPINGS);
	assert_int_equal(file_at(&second, LIBRARY), LIBRARY);
	assert_int_equal(file_at(&second, PLUGIN), PLUGIN);
	assert_int_equal(file_at(&second, number - 1), number - 1);
	assert_int_equal(file_at(&second, ROUND), 0);
	spaces_destroy(&first);
	spaces_destroy(&second);
}

static void a_file_goes_with_its_last_process(void **state)
{
	const struct rs_task parent = { .tid = TGID, .tgid = TGID };
	const struct rs_task child = { .tid = TGID + 1, .tgid = TGID + 1, .parent = TGID };
	struct spaces spaces;

	spaces_init(&spaces);
	map_file(&spaces, 1, 1, 1, true);
	spaces_take(&spaces, &(struct event){ .type = RS_TASK_NEW, .fields = &child });
	spaces_take(&spaces, &(struct event){ .type = RS_TASK_FREE, .fields = &parent });
	assert_string_equal(space_find(spaces_of(&spaces, child.tgid), PAGE)->file->path, "/1");
	spaces_take(&spaces, &(struct event){ .type = RS_TASK_FREE, .fields = &child });
	assert_int_equal(spaces.files.count, 0);
	spaces_destroy(&spaces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_space_agrees_with_an_array),
		cmocka_unit_test(a_storm_spares_programs_and_libraries),
		cmocka_unit_test(a_file_goes_with_its_last_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
