/* SPDX-License-Identifier: MIT */
/*
 * Replays a trace's items as Perfetto's trace processor does. It follows the state of each thread
 * and CPU, pairs the begins and ends of slices, and tells an observer. It never prints.
 */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "analysis/scope.h"
#include "base/units.h"
#include "model/pmu.h"
#include "model/slice_kinds.h"
#include "reader/reader.h"

enum thread_state {
	STATE_UNKNOWN, /* before its first switch or wakeup, and after its death */
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEPING, /* This and the states below it are those of a blocked thread. */
	STATE_UNINTERRUPTIBLE, /* Reports call this I/O. */
	STATE_ON_FUTEX, /* sleeping inside a futex system call */
	THREAD_STATES
};

/* CPUs stop one by one at the end of a trace, so a shorter wait that is open there means nothing. */
#define MIN_UNFINISHED_NS (100 * NS_PER_MS)

/* Who woke a thread. A new thread's waker is the one that created it. */
struct waker {
	struct thread *thread; /* the current task, even in an interrupt; NULL if it is unknown */
	uint16_t cpu;
	uint8_t irq_context; /* RS_IN_HARDIRQ and RS_IN_SOFTIRQ; 0 if the task itself did it */
};

/* How far a softirq has got. */
struct softirq_progress {
	uint64_t vector;
	uint64_t first_start;
	uint64_t earlier_ns; /* how long it ran before it was last preempted */
};

/* One lifetime of a tid. It stays in memory until the timeline is closed. */
struct thread {
	uint32_t tid;
	uint32_t pid; /* 0 if it is not known */
	uint64_t birth; /* 0 if that was before the trace */
	char name[MAX_THREAD_NAME];
	bool name_is_pinned; /* A ProcessTree has named it, which outranks the names in events. */

	bool was_woken; /* It is runnable because of a wakeup, and ->waker is valid. */
	bool was_preempted; /* It is runnable because it was preempted in the kernel (R+). */
	bool was_woken_early; /* ->waker woke it while it was still on its CPU. */
	bool is_in_futex; /* It is inside a futex system call. */
	bool has_run; /* so the trace has told its ->policy, if it tells any */
	uint8_t policy; /* SCHED_*, as of the last switch to it */
	int16_t prio; /* as of that switch too */
	uint16_t cpu; /* where it last ran; or before that, where it was woken to run */
	enum thread_state state;
	uint64_t since; /* when it entered ->state */
	struct waker waker;
	uint64_t total_ns[THREAD_STATES]; /* in each state up to ->since, whatever the scope */

	/* These count only what is within the scope. */
	uint64_t state_ns[THREAD_STATES];
	uint64_t voluntary_switches;
	uint64_t involuntary_switches;
	uint64_t pmu[PMU_EVENTS];

	/* Another recorder's system calls are ftrace events. This is the one in progress. */
	uint64_t syscall_start; /* 0 if there is none */
	int64_t syscall_number;

	/* On PREEMPT_RT, a thread can leave its CPU in the middle of a softirq. */
	struct softirq_progress paused_softirq; /* Its ->first_start is 0 if there is none. */

	/* This is for the timeline's user. timeline_close() frees it. */
	void *data;
};

/* What is counted for each CPU. Time in interrupts is also a part of busy or idle time. */
enum cpu_count {
	CPU_BUSY_NS,
	CPU_IDLE_NS,
	CPU_IRQ_NS,
	CPU_SOFTIRQ_NS,
	CPU_SWITCHES,
	CPU_PREEMPTIONS,
	CPU_MIGRATIONS,
	CPU_IPIS,
	CPU_FAULTS,
	CPU_SYSCALLS,
	CPU_COUNTS
};

#define MAX_OPEN_IRQS 8
#define MAX_IRQ_NAME 64

/* An interrupt handler or a softirq that is running. */
struct open_irq {
	uint64_t start;
	int64_t number; /* -1 if it has none, as with an IPI or the local timer */
	char name[MAX_IRQ_NAME];
};

struct timeline_cpu {
	bool has_events;
	struct thread *running; /* NULL until its first switch */
	int32_t prio; /* of ->running */
	uint64_t since; /* when ->running got the CPU; 0 if that is not known */
	struct open_irq irqs[MAX_OPEN_IRQS]; /* a stack, since handlers can nest */
	size_t irq_depth;
	struct open_irq softirq; /* Its ->start is 0 if none is running. */
	struct softirq_progress softirq_progress;
	uint64_t counts[CPU_COUNTS]; /* within the scope */
};

/* A slice that has ended, or an instant. */
struct slice {
	enum slice_kind kind;
	uint64_t start;
	uint64_t duration; /* For a softirq, this leaves out any time for which it was preempted. */
	struct thread *thread; /* NULL if it belongs to no thread */
	const struct track *track; /* NULL if it was made from ftrace events */
	uint16_t cpu; /* of an interrupt */
	bool is_inside_flow; /* An enclosing slice on its track is part of a flow. */
	bool is_inside_own_flow; /* That flow is also this slice's. */
	uint64_t state_ns[THREAD_STATES]; /* how its thread spent the duration */
	struct track_event te; /* its begin, with the annotations of its end added; must be last */
};

/* Returns the string argument @name of @slice, or "" if it has none. */
static inline struct text slice_text(const struct slice *slice, enum str_id name)
{
	return track_event_find(&slice->te, name)->value.text;
}

/* Returns the integer argument @name of @slice, or 0 if it has none. */
static inline int64_t slice_number(const struct slice *slice, enum str_id name)
{
	return track_event_find(&slice->te, name)->number;
}

/* Returns the callstack in the argument @name of @slice, or NULL if it has none. */
static inline const struct callstack *slice_callstack(const struct slice *slice, enum str_id name)
{
	return track_event_find(&slice->te, name)->stack;
}

/* Returns the name of the disk of a SLICE_BLOCK_REQUEST. */
struct text disk_of(const struct slice *request);

/* Returns the name to show for @thread, which may be nameless or NULL. */
static inline const char *thread_name(const struct thread *thread)
{
	if (!thread)
		return "[interrupt]";
	if (!thread->name[0])
		return "[unknown]";
	return thread->name;
}

/* The callbacks of timeline_run(). Each is optional. */
struct observer {
	/* A state that began within the scope has ended. @thread still shows that state. */
	void (*state)(void *context, struct thread *thread, uint64_t duration);
	/* A track's slice is about to begin, whatever the scope. @te is @item, decoded. */
	void (*begin)(void *context, const struct item *item, const struct track_event *te,
		      enum slice_kind kind);
	/* A slice that began within the scope has ended. @slice is valid only during the call. */
	void (*slice)(void *context, const struct slice *slice);
	/* The same for any slice before the scope's end, since any task may free what one has got. */
	void (*any_slice)(void *context, const struct slice *slice, bool is_in_scope);
	/* An item in the scope's times is about to be taken. Its @owner is not filtered. */
	void (*item)(void *context, const struct item *item, const struct thread *owner);
	/* An item has been taken, whatever the scope. @owner is the one that it had before. */
	void (*taken)(void *context, const struct item *item, struct thread *owner);
	void *context;
};

struct timeline {
	struct reader reader;
	struct scope scope;
	struct map named; /* the threads that scope_resolve_names() has found */
	struct observer observer;
	struct timeline_cpu *cpus;
	uint32_t cpu_limit; /* the number of ->cpus */
	struct map alive; /* struct thread, by tid */
	struct thread **threads; /* all but the idle task, dead ones too, in order of appearance */
	size_t thread_count;
	struct thread idle; /* It stands for the idle tasks of all CPUs, and has no states. */
	uint32_t pmu_events; /* a bit for each enum pmu_event that some thread has had */
	struct slice slice; /* the one that is being built for the observer */
};

/*
 * Opens the trace at @path, with all of it as the scope. Returns 0, or -1 after the reader has
 * printed an error. Call timeline_close() either way.
 */
int timeline_open(struct timeline *timeline, const char *path);
void timeline_close(struct timeline *timeline);

/* As timeline_open(), but with reader_open_live(). */
int timeline_open_live(struct timeline *timeline, const char *path,
		       const struct live_options *live);

/* Returns the trace's metadata, which is complete once timeline_open() has succeeded. */
static inline const struct trace_metadata *timeline_metadata(const struct timeline *timeline)
{
	return reader_metadata(&timeline->reader);
}

/* Replays the whole trace, once, and then ends whatever is still open. @observer may be NULL. */
void timeline_run(struct timeline *timeline, const struct observer *observer);

/* After timeline_run(), forgets all threads and tracks, so that it can be called again. */
void timeline_rewind(struct timeline *timeline);

/* Replays one item, for a caller that reads them from ->reader itself. */
void timeline_take(struct timeline *timeline, const struct item *item);

/* Returns the thread that @item happened in, or NULL. Call it before timeline_take(). */
struct thread *timeline_owner(struct timeline *timeline, const struct item *item);

/* Returns whether the CPU @number is in the scope, and has had an event. */
static inline bool timeline_shows_cpu(const struct timeline *timeline, uint32_t number)
{
	return timeline->cpus[number].has_events && scope_has_cpu(&timeline->scope, number);
}

/* Returns the living thread @tid, first adding a nameless one if there is none. Never NULL. */
struct thread *timeline_thread(struct timeline *timeline, uint32_t tid);

/* Returns text such as "FIFO 80", for the priority with which @thread last ran; or "". */
struct formatted thread_priority(const struct timeline *timeline, const struct thread *thread);

/* Returns whether the scope has @thread. Any list of tasks excludes a NULL one. */
static inline bool timeline_has_thread(const struct timeline *timeline, const struct thread *thread)
{
	return scope_has_all_tasks(&timeline->scope) || scope_lists_thread(timeline, thread);
}

/* Returns whether the scope has both @time and @thread, on whichever CPU. */
static inline bool timeline_in_scope(const struct timeline *timeline, const struct thread *thread,
				     uint64_t time)
{
	return scope_has_time(&timeline->scope, time) && timeline_has_thread(timeline, thread);
}

/* Returns how many of the nanoseconds from @start to @end are within the scope. */
uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end);

/* Returns how many nanoseconds of the trace are within the scope. */
uint64_t timeline_duration(const struct timeline *timeline);

#endif
