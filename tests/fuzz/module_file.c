// SPDX-License-Identifier: MIT
/* Any file as ringside.ko, and as a kernel's configuration. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "system/kernel_info.h"
#include "system/module_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("module", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd), *text = as_string(data, size);
	const ssize_t written = write(fd, data, size);
	struct module_file file;
	char *refusal;

	assert(written == (ssize_t)size);
	refusal = module_file_read(&file, path);
	assert(refusal || strlen(file.release) < sizeof(file.release));
	assert(!config_has(text, "NET") || strstr(text, "NET"));
	free(refusal);
	free(text);
	free(path);
	close(fd);
	return 0;
}
