/* SPDX-License-Identifier: MIT */
/* The kinds of slice in a trace: how each is recognised, and what `print` calls its events. */
#ifndef MODEL_SLICE_KINDS_H
#define MODEL_SLICE_KINDS_H

#include "model/track_event.h"

/*
 * A new kind of slice is one row: its name, then the members of its struct slice_kind_info.
 * Kinds with no .categories or .names are recognised by slice_kind_of() or by analysis/slices.c.
 */
/* clang-format off */
#define SLICE_KIND_TABLE(X) \
	X(OTHER, "", "begin", "end", .instant = "instant") \
	X(IRQ, "irq", "irq_handler_entry", "irq_handler_exit") \
	X(SOFTIRQ, "irq", "softirq_entry", "softirq_exit") \
	X(BLOCK_REQUEST, "", "begin", "end", .instant = "instant") \
	X(ALLOC, "alloc", .names = { STR_KMALLOC, STR_CACHE_ALLOC, STR_PAGE_ALLOC, STR_VMALLOC }) \
	X(FREE, "alloc", .names = { STR_KFREE, STR_CACHE_FREE, STR_PAGE_FREE, STR_VFREE }) \
	X(SYSCALL, "syscall", "syscall_entry", "syscall_exit") \
	X(FAULT, "fault", "page_fault_begin", "page_fault_end", \
	  .names = { STR_PAGE_FAULT, STR_MINOR_FAULT, STR_MAJOR_FAULT }) \
	X(WORK, "workqueue", "workqueue_execute_start", "workqueue_execute_end", \
	  .categories = { STR_WORKQUEUE }) \
	X(HRTIMER, "timer", "hrtimer_expire_entry", "hrtimer_expire_exit", \
	  .categories = { STR_HRTIMER }) \
	X(TIMER, "timer", "timer_expire_entry", "timer_expire_exit", .categories = { STR_TIMER }) \
	X(TASKLET, "timer", "tasklet_entry", "tasklet_exit", .categories = { STR_TASKLET }) \
	X(IRQS_OFF, "timer", "irqs_off", "irqs_on", .names = { STR_IRQS_OFF }) \
	X(PREEMPT_OFF, "timer", "preempt_off", "preempt_on", .names = { STR_PREEMPT_OFF }) \
	X(QUEUE_WORK, "timer", .names = { STR_QUEUE_WORK }) \
	X(PRIORITY, "", .names = { STR_INHERITANCE, STR_PRIORITY, STR_THROTTLED }) \
	X(TRIGGER, "", "begin", "end", .instant = "instant", .categories = { STR_TRIGGER }) \
	X(RECLAIM, "kmem", "direct_reclaim_begin", "direct_reclaim_end", .names = { STR_RECLAIM }) \
	X(LOCK, "lock", "contention_begin", "contention_end", .names = { STR_LOCK_WAIT }) \
	X(PROBE, "probe", "call", "return", .categories = { STR_PROBE }) \
	X(MARKER, "marker", "begin", "end", .instant = "instant", \
	  .categories = { STR_MARKER, STR_USER }) \
	X(TRACEPOINT, "tracepoint", .categories = { STR_TRACEPOINT }) \
	X(NET, "net", .names = { STR_KFREE_SKB, STR_SET_STATE, STR_RETRANSMIT }) \
	X(LOG, "log", .categories = { STR_LOG }) \
	X(WAIT, "stacks", "", "wait") \
	X(GAP, "loss", "gap_begin", "gap_end", .names = { STR_EVENTS_LOST })

enum slice_kind {
#define X(kind, ...) SLICE_##kind,
	SLICE_KIND_TABLE(X)
#undef X
	SLICE_KINDS
};
/* clang-format on */

struct slice_kind_info {
	const char *group; /* as `print --events` takes it, or "" */

	/* The names of its events. Without them, each event goes by the slice's own name. */
	const char *begin;
	const char *end;
	const char *instant; /* NULL if an instant is named as a begin is */

	/* A slice is recognised by its category, or by its name if it has no category. */
	enum str_id categories[2];
	enum str_id names[4];
};

extern const struct slice_kind_info slice_kinds[SLICE_KINDS];

/* Returns the kind of the slice or instant that @te begins. */
enum slice_kind slice_kind_of(const struct track_event *te, bool is_on_thread_track);

/* Returns the name of an event of @type in a slice of @kind, or NULL if it has none. */
const char *slice_event_name(enum slice_kind kind, enum te_type type);

#endif
