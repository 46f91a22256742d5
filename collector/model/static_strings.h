/* SPDX-License-Identifier: MIT */
/* The strings that every trace interns in its first packets, so that their ids are constants. */
#ifndef MODEL_STATIC_STRINGS_H
#define MODEL_STATIC_STRINGS_H

#include "base/text.h"

/*
 * X(ID, text): names of slices, categories, and the names and values of annotations. The texts are
 * public, so never change one. Add new ones at the end. Code counts on ARG0 to ARG5 being in a row.
 */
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
	X(UNPAIRED_END, "unpaired_end") \
	X(UNINTERRUPTIBLE, "uninterruptible") \
	X(TAIL_CALL, "tail_call") \
	X(STACKED, "stacked") \
	X(SECCOMP, "seccomp") \
	X(SIGNAL, "signal") \
	X(SIGSYS, "SIGSYS") \
	X(VMALLOC, "vmalloc") \
	X(VFREE, "vfree") \
	X(TRACEPOINT, "tracepoint") \
	X(BEGAN_BY, "began_by") \
	X(ENDED_BY, "ended_by") \
	X(END_STACK, "end.stack") \
	X(LOG, "log") \
	X(MESSAGE, "message") \
	X(LEVEL, "level") \
	X(SOURCE, "source") \
	X(UNIT, "unit") \
	X(PEER, "peer") \
	X(KFREE_SKB, "kfree_skb") \
	X(SET_STATE, "inet_sock_set_state") \
	X(RETRANSMIT, "tcp_retransmit_skb") \
	X(REASON, "reason") \
	X(LOCATION, "location") \
	X(PROTOCOL, "protocol") \
	X(OLD_STATE, "oldstate") \
	X(NEW_STATE, "newstate") \
	X(STATE, "state") \
	X(HRTIMER, "hrtimer") \
	X(TIMER, "timer") \
	X(TASKLET, "tasklet") \
	X(LATE_NS, "late_ns") \
	X(INEXACT, "inexact") \
	X(IRQS_OFF, "irqs off") \
	X(PREEMPT_OFF, "preempt off") \
	X(QUEUE_WORK, "workqueue_queue_work") \
	X(FUNCTION, "function") \
	X(WORK, "work") \
	X(INHERITANCE, "sched_pi_setprio") \
	X(PRIORITY, "sched_priority") \
	X(THROTTLED, "sched_throttled") \
	X(OLD_PRIO, "oldprio") \
	X(PRIO, "prio") \
	X(POLICY, "policy") \
	X(DONOR_TID, "donor_tid") \
	X(DELAY, "delay") \
	X(EXPLAIN, "explain")
/* clang-format on */

/* STR_ID is the string's interned id in every list: as a name, a category, a key and a value. */
enum str_id {
	STR_NONE,
#define X(id, text) STR_##id,
	STATIC_STRINGS(X)
#undef X
		STR_COUNT
};

/* The cached id of any other string. It is valid while @generation is that of the trace's ids. */
struct interned_id {
	uint32_t id;
	uint32_t generation;
};

/* The texts, by id. STR_NONE's is empty. */
extern const char *const static_strings[STR_COUNT];

/* Returns the id of @text, or STR_NONE if it is not a static string. */
enum str_id static_string_find(struct text text);

#endif
