// SPDX-License-Identifier: MIT
/* Error messages, and allocators that cannot fail. */
#include "base/base.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WARNING_PREFIX "ringside: warning: "

/* The text that first_error() returns. */
static char first_message[1024];
static bool errors_are_soft;

static void PRINTF_LIKE(2, 0) print(const char *prefix, const char *format, va_list arguments)
{
	fputs(prefix, stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
}

void pr_err(const char *format, ...)
{
	va_list arguments;

	if (!first_message[0] && !errors_are_soft) {
		va_start(arguments, format);
		vsnprintf(first_message, sizeof(first_message), format, arguments);
		va_end(arguments);
	}
	va_start(arguments, format);
	print(errors_are_soft ? WARNING_PREFIX : "ringside: ", format, arguments);
	va_end(arguments);
}

void soften_errors(bool is_on)
{
	errors_are_soft = is_on;
}

void pr_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(WARNING_PREFIX, format, arguments);
	va_end(arguments);
}

const char *first_error(void)
{
	return first_message;
}

void forget_errors(void)
{
	first_message[0] = '\0';
}

void out_of_memory(void)
{
	pr_err("out of memory.\nFree some, or record with a smaller --buffer or fewer --events.");
	exit(EXIT_FAILURE);
}

void *xcalloc(size_t count, size_t size)
{
	void *memory = calloc(MAX(count, 1), size);

	if (!memory)
		out_of_memory();
	return memory;
}

void *xreallocarray(void *array, size_t old_count, size_t count, size_t size)
{
	char *memory = reallocarray(array, count, size);

	if (!memory)
		out_of_memory();
	memset(memory + old_count * size, 0, (count - old_count) * size);
	return memory;
}

void *make_room(void *array, size_t count, size_t size)
{
	/* The array is full only when the count is 0 or a power of two. */
	if (count & (count - 1))
		return array;
	return xreallocarray(array, count, MAX(2 * count, 1), size);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;
	int size;

	va_start(arguments, format);
	size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0)
		out_of_memory();
	return text;
}

void copy_text(char *to, size_t room, const char *from, size_t size)
{
	size = strnlen(from, MIN(size, room - 1));
	memcpy(to, from, size);
	to[size] = '\0';
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return path;
	return slash + 1;
}

bool matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}
