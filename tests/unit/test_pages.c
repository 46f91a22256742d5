// SPDX-License-Identifier: MIT
/* Tests that giving pages back in steps spares their neighbours. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pages.h"

static void freeing_spares_the_blocks_on_either_side(void **state)
{
	const size_t size = 300001;
	char *blocks[3];

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = memset(xcalloc(size, 1), 1, size);
	pages_free(blocks[1]);
	pages_free(NULL);
	assert_null(memchr(blocks[0], 0, size));
	assert_null(memchr(blocks[2], 0, size));
	pages_free(blocks[0]);
	pages_free(blocks[2]);
}

static void the_exit_keeps_its_status(void **state)
{
	const pid_t child = fork();
	int status;

	if (!child)
		pages_exit(7);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	assert_int_equal(WEXITSTATUS(status), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(freeing_spares_the_blocks_on_either_side),
		cmocka_unit_test(the_exit_keeps_its_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
