/* SPDX-License-Identifier: MIT */
/* What every file needs: errors, memory and a few macros. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
/* Keeps a rare call, and the registers that it needs saved, off its caller's usual path. */
#define COLD __attribute__((cold, noinline))
/* For the usual path of a frequent event. These are linked together, and fit a 32 KiB cache. */
#define HOT __attribute__((hot))
#define PRINTF_LIKE(format, first) __attribute__((__format__(printf, format, first)))

/* The unit of stat()'s st_blocks. Only glibc has a name for it. */
#define STAT_BLOCK_SIZE 512

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* These print a line to standard error. An error gives the cause, then the remedy. */
void pr_err(const char *format, ...) PRINTF_LIKE(1, 2);
void pr_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* While this is on, pr_err() prints a warning instead. It is for a step that may fail harmlessly. */
void soften_errors(bool is_on);

/* Prints an error and yields -1, as in: return fail("..."); */
#define fail(...) (pr_err(__VA_ARGS__), -1)

/* Returns the first message that pr_err() has printed since forget_errors(), or "". */
const char *first_error(void);
void forget_errors(void);

/* Prints an error and ends the program. The four allocators below call it, and so never fail. */
void out_of_memory(void) __attribute__((noreturn));

/* Returns @count zeroed elements of @size bytes. The caller frees them. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Grows @array from @old_count elements to @count, zeroes the new ones, and returns it. */
void *xreallocarray(void *array, size_t old_count, size_t count, size_t size)
	__attribute__((returns_nonnull));

/*
 * Returns @array, which holds @count elements, with room for one more. The capacity is not stored:
 * it doubles whenever @count is a power of two. So the array must grow by this function alone.
 */
void *make_room(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns the formatted string. The caller frees it. */
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Copies up to @size bytes of @from, which needs no NUL, into a string of at most @room bytes. */
void copy_text(char *to, size_t room, const char *from, size_t size);

/* Returns the part of @path that follows its last slash, or all of it if it has none. */
const char *base_name(const char *path);

/* Returns whether @name matches any of the shell @patterns, a list that ends with NULL. */
bool matches_any(const char *name, const char *const *patterns);

/* Returns -1, 0 or 1 as @a is less than, equal to or greater than @b. It is for qsort(). */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	if (a < b)
		return -1;
	if (a > b)
		return 1;
	return 0;
}

#endif
