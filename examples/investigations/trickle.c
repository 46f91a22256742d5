// SPDX-License-Identifier: MIT
/* Writes 64 KiB to standard output, so many bytes at a time. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char data[64 << 10];
	const size_t step = argc > 1 ? strtoul(argv[1], NULL, 10) : 16;

	for (size_t done = 0; step && done + step <= sizeof(data); done += step)
		if (write(STDOUT_FILENO, data + done, step) < 0)
			return 1;
	return 0;
}
