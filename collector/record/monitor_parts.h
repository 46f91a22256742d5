/* SPDX-License-Identifier: MIT */
/* What the files of the trigger monitor share. Each time here is 0 if no such wait is going on. */
#ifndef RECORD_MONITOR_PARTS_H
#define RECORD_MONITOR_PARTS_H

#include "record/trigger_monitor.h"

/* A timer that counts in ticks has no time at which it is due. */
#define DUE_UNKNOWN UINT64_MAX

/* A thread's way from one CPU to the next. */
struct monitored_wait {
	uint64_t blocked_at;
	uint64_t due; /* of the timer that woke it */
	uint64_t woken_at;
	uint64_t runnable_at;
	bool is_uninterruptible;
	bool is_running;
	bool was_woken_early; /* a waking has come since it began to run */
};

struct monitored_call {
	uint64_t start;
	uint64_t asleep_ns; /* in a sleep that a signal could end */
	uint64_t on_timer_ns; /* the part of that which a timer did end */
	uint16_t call;
};

struct marked_slice {
	uint64_t start;
	const struct trigger *trigger; /* the strictest that names it; or NULL */
	uint32_t tid;
};

struct monitored_task {
	struct monitored_wait wait;
	uint64_t last_waking;
	uint64_t running_timer; /* when the timer whose function it runs in a softirq was due */
	struct monitored_call call;
	struct marked_slice *slices; /* a stack, of MAX_MARKER_DEPTH; NULL until the first */
	uint32_t slice_depth;
	uint32_t paused_softirq; /* 1 + the vector in which it was preempted, or 0 */
};

struct monitored_cpu {
	uint8_t dropped_below; /* as in its last RS_CPU_STATE */
	uint64_t irq_since; /* when the outermost handler began */
	uint32_t irq_depth;
	uint32_t softirq; /* the vector */
	uint64_t softirq_since;
	uint64_t hard_timer, idle_timer; /* as ->running_timer, in a handler and in the idle task */
};

/* Something that may fire a trigger. */
struct finding {
	enum trigger_kind kind;
	uint64_t since; /* It has lasted from then until the event that shows it. */
	uint64_t chosen_ns; /* how much of that does not count, for a trigger without a name */
	uint64_t chosen_ns_if_named;
	const struct task *task; /* may be NULL */
	const char *name; /* of a marker, a call or a softirq; or NULL */
};

static inline struct monitored_task *monitored(struct task *task)
{
	return task_private(task);
}

static inline bool monitor_watches(const struct trigger_monitor *monitor, enum trigger_kind kind)
{
	return monitor->kinds & (1u << kind);
}

/* trigger_monitor.c */

/* Returns whether the name of @trigger, if it has one, fits @finding. */
bool trigger_names(const struct trigger *trigger, const struct finding *finding);

/* Fires @trigger at the event @at, for what the thread @tid has waited for @since then. */
void monitor_fire(struct trigger_monitor *monitor, const struct trigger *trigger,
		  const struct event *at, uint64_t since, uint32_t tid);

/* Fires the first trigger that @finding meets, if it has a start. Returns whether one fired. */
bool monitor_check(struct trigger_monitor *monitor, const struct event *at,
		   const struct finding *finding);

/* Returns whether a wait that began at @since has lasted so long by @now that it may never end. */
bool monitor_is_stuck(uint64_t since, const struct event *now);

/*
 * Each of the other files watches some events, and has these three functions. The first ignores
 * any other event. The second forgets the waits that events below the tier @limit would end.
 */

/* monitor_threads.c: wakeups, timers and system calls. */
void monitor_take_thread_event(struct trigger_monitor *monitor, const struct event *event);
void monitor_forget_threads(struct trigger_monitor *monitor, unsigned int limit);
void monitor_catch_up_threads(struct trigger_monitor *monitor, const struct event *now);

/* monitor_devices.c: interrupts, softirqs and block requests. */
void monitor_take_device_event(struct trigger_monitor *monitor, const struct event *event);
void monitor_forget_devices(struct trigger_monitor *monitor, unsigned int limit);
void monitor_catch_up_devices(struct trigger_monitor *monitor, const struct event *now);

/* monitor_markers.c: markers and their slices. */
void monitor_take_marker(struct trigger_monitor *monitor, const struct event *event);
void monitor_forget_markers(struct trigger_monitor *monitor, unsigned int limit);
void monitor_catch_up_markers(struct trigger_monitor *monitor, const struct event *now);

#endif
