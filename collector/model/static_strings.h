/* SPDX-License-Identifier: MIT */
#ifndef MODEL_STATIC_STRINGS_H
#define MODEL_STATIC_STRINGS_H

#include "base/text.h"

/* The names of slices and of arguments. They are public: add, but never change. */
/* clang-format off */
#define STATIC_STRINGS(X) \
	X(OP, "op") \
	X(SECTOR, "sector") \
	X(BYTES, "bytes") \
	X(FLAGS, "flags") \
	X(THREAD, "thread") \
	X(TID, "tid") \
	X(PID, "pid") \
	X(QUEUED_NS, "queued_ns") \
	X(REQUEUES, "requeues") \
	X(ERROR, "error") \
	X(CUT, "cut") \
	X(OTHER, "other") \
	X(READ, "read") \
	X(WRITE, "write") \
	X(FLUSH, "flush") \
	X(DISCARD, "discard") \
	X(SECURE_ERASE, "secure_erase") \
	X(WRITE_ZEROES, "write_zeroes") \
	X(KMALLOC, "kmalloc") \
	X(KFREE, "kfree") \
	X(CACHE_ALLOC, "kmem_cache_alloc") \
	X(CACHE_FREE, "kmem_cache_free") \
	X(PAGE_ALLOC, "mm_page_alloc") \
	X(PAGE_FREE, "mm_page_free") \
	X(CALL_SITE, "call_site") \
	X(OBJECT, "object") \
	X(EVENTS_LOST, "events lost") \
	X(LOST, "lost") \
	X(GROUPS, "groups") \
	X(OFFLINE, "offline") \
	X(EXEC, "exec") \
	X(CMDLINE, "cmdline") \
	X(PATH, "path") \
	X(PATH2, "path2") \
	X(ARG0, "arg0") \
	X(ARG1, "arg1") \
	X(ARG2, "arg2") \
	X(ARG3, "arg3") \
	X(ARG4, "arg4") \
	X(ARG5, "arg5") \
	X(RET, "ret") \
	X(ERRNO, "errno") \
	X(MINOR_FAULT, "minor fault") \
	X(MAJOR_FAULT, "major fault") \
	X(ADDRESS, "address") \
	X(ACCESS, "access") \
	X(EXECUTE, "execute") \
	X(OFFSET, "offset") \
	X(MAPPING_UNKNOWN, "mapping_unknown") \
	X(WORKQUEUE, "workqueue") \
	X(LOCK_WAIT, "lock wait") \
	X(KIND, "kind") \
	X(CALLER, "caller") \
	X(LOCK, "lock") \
	X(MUTEX, "mutex") \
	X(RWSEM, "rwsem") \
	X(PERCPU_RWSEM, "percpu_rwsem") \
	X(RWLOCK, "rwlock") \
	X(RT_MUTEX, "rt_mutex") \
	X(SPINLOCK, "spinlock") \
	X(SEMAPHORE, "semaphore") \
	X(MARKER, "marker") \
	X(ID, "id") \
	X(FLOW, "flow") \
	X(RECLAIM, "direct reclaim") \
	X(ORDER, "order") \
	X(GFP_FLAGS, "gfp_flags") \
	X(RECLAIMED, "pages_reclaimed") \
	X(SUSPENDED, "suspended") \
	X(TRIGGER, "trigger") \
	X(LATENCY_NS, "latency_ns") \
	X(CPU, "cpu") \
	X(STACK, "stack") \
	X(WAIT, "wait") \
	X(WAIT_NS, "wait_ns") \
	X(WAKER, "waker") \
	X(WAKER_TID, "waker_tid") \
	X(WAKER_STACK, "waker_stack") \
	X(INTERRUPT, "interrupt") \
	X(PROBE, "probe") \
	X(PAGE_FAULT, "page fault") \
	X(KERNEL, "kernel") \
	X(CURRENT_TID, "current_tid") \
	X(USER, "user") \
	X(UNPAIRED_END, "unpaired_end")
/* clang-format on */

/* Also each word's interned id: as a name, a category, an argument's name and a value. */
enum str_id {
	STR_NONE,
#define X(id, text) STR_##id,
	STATIC_STRINGS(X)
#undef X
		STR_COUNT
};

/* For a consumer that gives ids to other texts, and now and then starts afresh. */
struct interned_id {
	uint32_t id;
	uint32_t generation;
};

extern const char *const static_strings[STR_COUNT];

/* Returns STR_NONE if the text is no word. */
enum str_id static_string_find(struct text text);

#endif
