// SPDX-License-Identifier: MIT
/* The input is a log for `ringside import`. */
#include "fuzz.h"
#include "import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct destination destination = { .create = open_sink };
	const struct input_file file = as_file(data, size);
	/* A third of the inputs get --unit ms. */
	const uint64_t unit = size % 3 ? 0 : NS_PER_MS;

	/* A log is written whole, or not at all. */
	if (import_log(file.path, unit, &destination))
		assert(!destination.bytes);
	else
		assert(destination.bytes);
	close(file.fd);
	return 0;
}
