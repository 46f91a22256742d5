/* SPDX-License-Identifier: MIT */
/* Follows a file's items as Perfetto does: what each thread and CPU is doing, and the slices. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "reader/reader.h"

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_READY, /* runnable */
	STATE_ASLEEP,
	STATE_IN_IO, /* any sleep that cannot be interrupted */
	STATE_ON_FUTEX,
	THREAD_STATES
};

#define MAX_THREAD_NAME 64

/* One lifetime of a tid. */
struct thread {
	uint32_t tid;
	uint32_t pid; /* 0 if it is not known */
	char name[MAX_THREAD_NAME];
	bool name_is_pinned;

	enum thread_state state;
	uint64_t since;
	bool was_woken; /* each tells how it became runnable */
	bool was_preempted;
	bool is_in_futex;
	uint16_t cpu;
	uint64_t clocks[THREAD_STATES]; /* until ->since, and whatever the scope */

	/* Within the scope. */
	uint64_t spent[THREAD_STATES];
	uint64_t voluntary;
	uint64_t forced;

	/* Of another recorder's file. */
	uint64_t call_start; /* 0 if it is in none */
	int64_t call_number;

	void *data; /* for the consumer; freed with the timeline */
};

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

struct open_irq {
	uint64_t start;
	int64_t number; /* -1 if it has none */
	char name[MAX_THREAD_NAME];
};

struct timeline_cpu {
	bool is_seen;
	struct thread *running; /* NULL until its first switch */
	int32_t prio;
	uint64_t since; /* 0 if that is not known */
	struct open_irq irqs[MAX_OPEN_IRQS];
	size_t irq_depth;
	struct open_irq softirq;
	uint64_t softirq_vector;
	uint64_t counts[CPU_COUNTS]; /* within the scope */
};

enum slice_kind {
	SLICE_OTHER,
	SLICE_IRQ,
	SLICE_SOFTIRQ,
	SLICE_REQUEST,
	SLICE_ALLOC,
	SLICE_FREE,
	SLICE_SYSCALL,
	SLICE_FAULT,
	SLICE_WORK,
	SLICE_RECLAIM,
	SLICE_LOCK,
	SLICE_PROBE,
	SLICE_MARKER,
	SLICE_WAIT,
	SLICE_GAP,
	SLICE_KINDS
};

enum slice_kind slice_kind_of(const struct track_event *beginning, const struct track *track);

/* A slice that has begun. */
struct open_mark {
	uint64_t start;
	enum slice_kind kind;
	bool is_in_flow;
	uint64_t flow; /* its own, or else the nearest one around it */
	bool is_derived;
	uint64_t clocks[THREAD_STATES];
	struct sequence_state *seq_state;
	char *event;
	size_t size;
	size_t room;
};

/* One that has ended, or an instant. */
struct slice {
	enum slice_kind kind;
	uint64_t start;
	uint64_t duration;
	struct thread *thread; /* NULL if it is no thread's */
	const struct track *track; /* NULL for an interrupt, and in another recorder's file */
	uint16_t cpu; /* of an interrupt */
	bool is_inside_flow; /* of a slice on its track */
	bool is_inside_own_flow;
	uint64_t spent[THREAD_STATES]; /* by its thread */
	struct track_event te; /* of its beginning and its end together */
};

/* Which part of a trace counts. */
struct scope {
	uint64_t from;
	uint64_t to;
	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
};

bool scope_has_task(const struct scope *scope, uint32_t pid, uint32_t tid);

/* Each is optional. They hear of what begins within the scope, once it has ended. */
struct observer {
	void (*state)(void *context, const struct thread *thread, uint64_t duration);
	void (*slice)(void *context, const struct slice *slice);
	void (*item)(void *context, const struct item *item, const struct thread *thread);
	void *context;
};

struct timeline {
	struct reader reader;
	struct scope scope;
	struct observer observer;
	struct timeline_cpu *cpus;
	uint32_t cpu_limit;
	struct map alive; /* by tid */
	struct thread **threads;
	size_t thread_count;
	struct thread idle;
	struct slice slice;
};

/* It fails after saying why. Close it either way. The scope starts out as all of the trace. */
int timeline_open(struct timeline *timeline, const char *path);
void timeline_close(struct timeline *timeline);

static inline const struct trace_metadata *timeline_metadata(const struct timeline *timeline)
{
	return reader_metadata(&timeline->reader);
}

/* Makes do with a nameless thread if nothing has described this tid yet. */
struct thread *timeline_thread(struct timeline *timeline, uint32_t tid);

/* Whose item it is, before it is taken; or NULL. */
struct thread *timeline_owner(struct timeline *timeline, const struct item *item);
void timeline_take(struct timeline *timeline, const struct item *item);

/* Takes every item, and then ends whatever is open. */
void timeline_run(struct timeline *timeline);

/* For the parts of the timeline. */
bool timeline_counts(const struct timeline *timeline, const struct thread *thread, uint64_t time);
uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end);

#endif
