// SPDX-License-Identifier: MIT
/* The input is a log for `ringside import`. */
#include "fuzz.h"
#include "import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct destination destination = { .create = open_sink };
	const struct input_file file = as_file(data, size);
	struct log_options options = { 0 };

	if (size % 3 == 0)
		options.unit = NS_PER_MS;
	if (size % 11 == 0)
		options.encoding = "GB18030";

	/* A log is written whole, or not at all. */
	if (import_log(file.path, &options, &destination))
		assert(!destination.bytes);
	else
		assert(destination.bytes);
	close(file.fd);
	return 0;
}
