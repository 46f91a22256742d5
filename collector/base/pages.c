// SPDX-License-Identifier: MIT
/* Each step is a system call of its own, so that the kernel can switch tasks between two. */
#include "base/pages.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A step is a whole number of pages, of any size that Linux has. */
#define STEP ((uintptr_t)128 << 10)
/* The kernel describes as many mappings as a read has room for. This is less than one. */
#define SMAPS_READ_SIZE 512
#define MAX_MAPPINGS 128
/* This is more than pages_exit() and the calls that it makes need. */
#define STACK_IN_USE ((uintptr_t)8 << 10)
/* See pages_count(). */
#define LONGEST_RUN (4 * STEP)

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

struct mapping {
	uintptr_t start, end;
	bool is_as_in_file; /* so its pages can be dropped without loss */
	bool is_stack; /* the main thread's */
};

static uintptr_t heap_start;
static bool keeps_steps_small, has_disabled_huge_pages;
static size_t run_size;

void pages_init(void)
{
	heap_start = (uintptr_t)sbrk(0);
}

void pages_keep_steps_small(void)
{
	keeps_steps_small = true;
	if (!prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L))
		has_disabled_huge_pages = !prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
#ifdef M_TRIM_THRESHOLD
	/* One small free() could give back megabytes. Large blocks are mappings, and still go back. */
	mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

void pages_restore(void)
{
	if (has_disabled_huge_pages)
		prctl(PR_SET_THP_DISABLE, 0L, 0L, 0L, 0L);
}

/*
 * Since Linux 6.7, a CPU doubles its batch of pages for as long as they are only taken, or only
 * freed. It ends by moving two thousand at once, with interrupts masked. Taking and freeing a
 * single page halves the batch in both directions.
 */
void pages_count(size_t size)
{
	void *page;

	run_size += size;
	if (!keeps_steps_small || run_size < LONGEST_RUN)
		return;
	run_size = 0;
	page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (page != MAP_FAILED)
		munmap(page, 1);
}

/* Gives back the whole pages between @start and @end. What was written to them is lost. */
static void discard(uintptr_t start, uintptr_t end)
{
	const uintptr_t page = (uintptr_t)getpagesize();

	end -= end % page;
	for (uintptr_t at = start + -start % page, size; at < end; at += size) {
		size = MIN(end - at, STEP);
		/* Before Linux 5.18 both fail on locked pages, which then go back all at once. */
		if (madvise((void *)at, size, MADV_DONTNEED))
			madvise((void *)at, size, MADV_DONTNEED_LOCKED);
		pages_count(size);
	}
}

void pages_free(void *memory)
{
	const size_t size = malloc_usable_size(memory);

	if (size > STEP)
		discard((uintptr_t)memory, (uintptr_t)memory + size);
	free(memory);
}

/* Takes a @line of smaps into @mapping. Returns whether that is now complete. */
static bool parse_line(const char *line, struct mapping *mapping)
{
	char *rest;
	const uintptr_t start = strtoul(line, &rest, 16);
	const bool is_swap = !strncmp(line, "Swap:", 5);

	/* A mapping begins with "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
	if (*rest == '-') {
		mapping->start = start;
		mapping->end = strtoul(rest + 1, &rest, 16);
		mapping->is_as_in_file = !strncmp(rest, " r-", 3) && strchr(rest, '/');
		mapping->is_stack = strstr(rest, " [stack]\n");
	} else if (is_swap || !strncmp(line, "Anonymous:", 10)) {
		/* These count the pages that were written, as by the dynamic linker. */
		if (strtoul(strchr(line, ':') + 1, NULL, 10))
			mapping->is_as_in_file = false;
	}
	return is_swap;
}

/* Fills in our first mappings, and returns how many. Without smaps there are none. */
static size_t list_mappings(struct mapping mappings[MAX_MAPPINGS])
{
	FILE *smaps = fopen("/proc/self/smaps", "re");
	char buffer[SMAPS_READ_SIZE], *line = NULL;
	size_t room = 0, count = 0;

	if (!smaps)
		return 0;
	setvbuf(smaps, buffer, _IOFBF, sizeof(buffer));
	while (count < MAX_MAPPINGS && getline(&line, &room, smaps) > 0)
		if (parse_line(line, &mappings[count]))
			count++;
	free(line);
	fclose(smaps);
	return count;
}

static void lock_mapping(const struct mapping *mapping)
{
	for (uintptr_t at = mapping->start, size; at < mapping->end; at += size) {
		size = MIN(mapping->end - at, STEP);
		if (mlock2((void *)at, size, MLOCK_ONFAULT))
			return;
	}
}

void pages_lock(void)
{
	struct mapping mappings[MAX_MAPPINGS] = { 0 };
	const size_t count = list_mappings(mappings);

	for (size_t i = 0; i < count; i++)
		lock_mapping(&mappings[i]);
	/*
	 * This skips what is locked already. Without MCL_FUTURE, RLIMIT_MEMLOCK cannot make a later
	 * allocation fail.
	 */
	if (mlockall(MCL_CURRENT | MCL_ONFAULT))
		munlockall();
}

/* Gives back the part of the stack that only earlier, deeper calls have used. */
static void discard_old_frames(const struct mapping *mappings, size_t count)
{
	const uintptr_t end = (uintptr_t)__builtin_frame_address(0) - STACK_IN_USE;

	for (size_t i = 0; i < count; i++)
		if (mappings[i].is_stack)
			discard(mappings[i].start, MIN(mappings[i].end, end));
}

void pages_exit(int status)
{
	/* A first call by name would run the dynamic linker, and so map every library again. */
	void (*const volatile leave)(int) = _exit;
	struct mapping mappings[MAX_MAPPINGS] = { 0 };
	const size_t count = list_mappings(mappings);

	if (heap_start)
		discard(heap_start, (uintptr_t)sbrk(0));
	discard_old_frames(mappings, count);
	/* The page cache keeps these, so the little code that is still to run comes back at once. */
	for (size_t i = 0; i < count; i++)
		if (mappings[i].is_as_in_file)
			discard(mappings[i].start, mappings[i].end);
	leave(status);
	__builtin_unreachable();
}
