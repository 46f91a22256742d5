// SPDX-License-Identifier: MIT
/*
 * Leaks by every allocator, as C or as C++. It logs "FUNCTION BYTES OBJECTS" for what each of its
 * functions still holds. With ALLOCATOR, it is instead a library that replaces the allocator.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __cplusplus
#include <new>
#define SITE extern "C" __attribute__((noipa))
#else
#define SITE __attribute__((noipa))
#endif

#ifdef ALLOCATOR
static char arena[64 << 20] __attribute__((aligned(4096)));
static size_t used;

static inline __attribute__((always_inline)) void *take(size_t size)
{
	return arena + __atomic_fetch_add(&used, (size + 4096) / 4096 * 4096, __ATOMIC_RELAXED);
}

SITE void *malloc(size_t size) noexcept
{
	return take(size);
}
SITE void *calloc(size_t count, size_t size) noexcept
{
	return take(count * size);
}
SITE void free(void *) noexcept
{
}
SITE void *realloc(void *old, size_t size) noexcept
{
	return old ? memmove(take(size), old, size) : take(size);
}
__attribute__((noipa)) void *operator new(size_t size)
{
	return take(size);
}
__attribute__((noipa)) void operator delete(void *) noexcept
{
}
__attribute__((noipa)) void operator delete(void *, size_t) noexcept
{
}
#else

#define ROUNDS 5
#define PAGE 65536 /* a whole number of pages, on any machine */

static struct {
	const char *function;
	size_t bytes, objects;
} held[32];
static void *volatile sink;

static void note(const char *function, void *object, size_t bytes)
{
	size_t i = 0;

	if (!object || object == MAP_FAILED)
		abort();
	while (held[i].function && held[i].function != function)
		i++;
	held[i].function = function;
	held[i].bytes += bytes;
	held[i].objects++;
	sink = object;
}

#define LEAK(name, bytes, ...)                        \
	SITE void name(void)                          \
	{                                             \
		note(__func__, (__VA_ARGS__), bytes); \
	}

static inline __attribute__((always_inline)) void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SITE void *checked_malloc(size_t size)
{
	sink = malloc(size);
	return sink;
}

LEAK(leak_malloc, 100, malloc(100))
LEAK(leak_huge, 1 << 20, malloc(1 << 20))
LEAK(leak_wrapped, 3000, checked_malloc(3000))
LEAK(leak_calloc, 77, calloc(7, 11))
LEAK(leak_realloc, 9000, realloc(checked_malloc(10), 9000))
LEAK(leak_realloc_null, 33, (sink = NULL, realloc(sink, 33)))
LEAK(leak_strdup, 6, strdup((const char *)(sink = (void *)"hello")))
LEAK(leak_aligned_alloc, 512, aligned_alloc(256, 512))
LEAK(leak_memalign, 600, memalign(128, 600))
LEAK(leak_valloc, 700, valloc(700))
LEAK(leak_mmap, 5000, map(5000))
LEAK(leak_mremap, 4 * PAGE, mremap(map(PAGE), PAGE, 4 * PAGE, MREMAP_MAYMOVE))

SITE void leak_posix_memalign(void)
{
	void *object = NULL;

	/* The first call fails, since 3 is no alignment. */
	if (posix_memalign(&object, 3, 50) && !posix_memalign(&object, 64, 8192))
		note(__func__, object, 8192);
}

SITE void leak_ends(void)
{
	char *pages = (char *)map(4 * PAGE);

	munmap(pages + PAGE, 2 * PAGE);
	note(__func__, pages, PAGE);
	note(__func__, pages + 3 * PAGE, PAGE);
}

#ifdef __cplusplus
struct picture {
	char pixels[4000];
};

struct alignas(256) line {
	char bytes[256];
};

LEAK(leak_new, 4000, new picture)
LEAK(leak_new_array, 12000, new picture[3])
LEAK(leak_new_nothrow, 4000, new (std::nothrow) picture)
LEAK(leak_new_aligned, 256, new line)
#endif

static void *free_elsewhere(void *object)
{
	free(object);
	return NULL;
}

SITE void tidy(void)
{
	free(checked_malloc(90000));
	free(checked_malloc(2 << 20));
#ifndef HAS_ALLOCATOR
	sink = malloc((size_t)-4096 / 2);
#endif
	sink = map(3 * PAGE);
	munmap(sink, 3 * PAGE);
#ifdef __cplusplus
	sink = new picture;
	delete (picture *)sink;
#endif
}

SITE void *tidy_later(void)
{
	sink = malloc(4444);
	return sink;
}

int main(void)
{
	void (*const sites[])(void) = {
		leak_malloc,	  leak_huge,	       leak_wrapped,
		leak_calloc,	  leak_realloc,	       leak_realloc_null,
		leak_strdup,	  leak_aligned_alloc,  leak_memalign,
		leak_valloc,	  leak_posix_memalign, leak_mmap,
		leak_mremap,	  leak_ends,	       tidy,
#ifdef __cplusplus
		leak_new,	  leak_new_array,      leak_new_nothrow,
		leak_new_aligned,
#endif
	};
	pthread_t thread;

	/* In glibc before 2.34, the result of the first one cannot be seen. */
	sink = aligned_alloc(64, 64);
	free(sink);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < sizeof(sites) / sizeof(*sites); i++)
			sites[i]();
		usleep(10000);
	}
	pthread_create(&thread, NULL, free_elsewhere, tidy_later());
	pthread_join(thread, NULL);
	for (size_t i = 0; held[i].function; i++)
		printf("%s %zu %zu\n", held[i].function, held[i].bytes, held[i].objects);
	return 0;
}
#endif
