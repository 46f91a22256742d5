/* SPDX-License-Identifier: MIT */
/* All that a small file holds, or that a program prints. */
#ifndef BASE_CONTENTS_H
#define BASE_CONTENTS_H

#include "base/base.h"

/* The caller frees the text, which has a NUL after it. It is NULL, with errno set, on failure. */
struct contents {
	char *text;
	size_t size;
};

/* Up to the end, or to where a non-blocking descriptor would wait. */
struct contents contents_of_fd(int fd);

/* A name that ends in .gz, .xz or .zst is unpacked by the system's own program for it. */
struct contents contents_of_file(const char *path);

/* Its output and its errors together. */
struct contents contents_of_program(const char *const *argv, bool *succeeded);

#endif
