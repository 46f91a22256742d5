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
#define PRINTF_LIKE(format, first) __attribute__((__format__(printf, format, first)))

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Both print to standard error. An error gives the cause, then the remedy. */
void pr_err(const char *format, ...) PRINTF_LIKE(1, 2);
void pr_warn(const char *format, ...) PRINTF_LIKE(1, 2);
#define fail(...) (pr_err(__VA_ARGS__), -1)

/* The first error so far, or "". */
const char *first_error(void);
void forget_errors(void);

/* These end the program if memory runs out. New memory is zeroed. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *array, size_t old_count, size_t count, size_t size)
	__attribute__((returns_nonnull));
/* Returns the array, with room for one more than @count. It must only ever grow this way. */
void *make_room(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
void out_of_memory(void) __attribute__((noreturn));

/* Copies text that need not end in a NUL, and ends it with one. */
void copy_text(char *to, size_t room, const char *from, size_t size);

/* The patterns are the shell's, and end with NULL. */
bool matches_any(const char *name, const char *const *patterns);

#endif
