/* SPDX-License-Identifier: MIT */
/* Reads the whole of a small file, or of a program's output, into memory. */
#ifndef BASE_CONTENTS_H
#define BASE_CONTENTS_H

#include "base/base.h"

/* The caller frees ->text, which ends with a NUL. On failure it is NULL, and errno is set. */
struct contents {
	char *text;
	size_t size;
};

/* Reads @fd to its end; or, if it is non-blocking, until it would block. */
struct contents contents_of_fd(int fd);

/* Reads a file. If @path ends in .gz, .xz or .zst, then gzip, xz or zstd decompresses it. */
struct contents contents_of_file(const char *path);

/*
 * Runs @argv, and returns its standard output and standard error together.
 * Sets *@succeeded if it exits with 0.
 */
struct contents contents_of_program(const char *const *argv, bool *succeeded);

#endif
