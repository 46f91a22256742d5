/* SPDX-License-Identifier: MIT */
/*
 * Each C file here is one libFuzzer target, and states what must hold with assert().
 * seeds/make_seeds.py makes their first inputs, and scripts/test-units runs them.
 */
#ifndef FUZZ_H
#define FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"
#include "writer/opaque_id.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The linker puts this in place of the real one, so that every run has the same opaque ids. */
struct opaque_key __wrap_opaque_key_random(void);
struct opaque_key __wrap_opaque_key_random(void)
{
	return (struct opaque_key){ 0 };
}

/* Returns a copy of the input with a NUL after it. The caller frees it. */
static inline char *as_string(const uint8_t *data, size_t size)
{
	return memcpy(xcalloc(size + 1, 1), data, size);
}

/* The input as a file in memory, for code that opens a path. */
struct input_file {
	int fd;
	char path[32];
};

/* The caller closes the file's descriptor. */
static inline struct input_file as_file(const uint8_t *data, size_t size)
{
	struct input_file file = { .fd = memfd_create("input", MFD_CLOEXEC) };
	const ssize_t written = write(file.fd, data, size);

	assert(written == (ssize_t)size);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

/* Leaves getopt_long() as a new process has it. An optind of 0 makes it start over. */
static inline void reset_getopt(char **argv)
{
	optind = 0;
	getopt(1, argv, "+");
}

/* Returns a descriptor of /dev/null, which stays open. It suits struct destination's create(). */
static inline int open_sink(void *unused)
{
	static int fd = -1;

	if (fd < 0)
		fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	assert(fd >= 0);
	return fd;
}

#endif
