// SPDX-License-Identifier: MIT
/*
 * Writes 64 KiB to standard output. Its argument is the size of each write.
 * The fault: the default size is only 16 bytes.
 */
#include <stdlib.h>
#include <unistd.h>

static char data[64 << 10];

int main(int argc, char **argv)
{
	size_t size = 16;

	if (argc > 1)
		size = strtoul(argv[1], NULL, 10);
	if (size == 0)
		return 0;

	for (size_t done = 0; done + size <= sizeof(data); done += size)
		if (write(STDOUT_FILENO, data + done, size) < 0)
			return 1;
	return 0;
}
