// SPDX-License-Identifier: MIT
/* A log of any bytes, after a header if its size is odd. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "import/import.h"

static int lend(void *fd)
{
	return *(int *)fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("log", 0);
	int sink = open("/dev/null", O_WRONLY);
	struct destination destination = { .create = lend, .context = &sink };
	char path[32];

	if (size % 2)
		dprintf(fd, "time,name,duration,value,flow,date,other\n");
	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert(import_log(path, 0, &destination) || destination.bytes);
	close(sink);
	close(fd);
	return 0;
}
