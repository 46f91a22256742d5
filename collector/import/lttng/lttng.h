/* SPDX-License-Identifier: MIT */
/*
 * Converts LTTng's events to ours, and gives them to the writer. A kernel event that we record too
 * has a converter, in tasks.c, devices.c or syscalls.c. Any other becomes a track event.
 */
#ifndef IMPORT_LTTNG_LTTNG_H
#define IMPORT_LTTNG_LTTNG_H

#include "base/map.h"
#include "import/lttng/payload.h"
#include "model/priority.h"
#include "model/softirqs.h"
#include "writer/writer.h"

#define MAX_LTTNG_CPUS 1024

/* A kernel's version as a number that can be compared. */
#define LINUX_VERSION(major, minor) (1000 * (major) + (minor))

/* What the recording has said of one thread. */
struct lttng_task {
	uint32_t tgid; /* 0 until the writer has been told of the thread */
	uint64_t birth; /* the time of its fork, or 0 if that was before the recording */
	bool has_exited;
	bool is_in_work_item;
	char name[RS_COMM_SIZE];

	char syscall[40]; /* the name of its last system call */
	char *opening; /* the path of the descriptor that this call will return, or NULL */
	struct map *files; /* only in a process's first thread: paths, by descriptor + 1 */
};

/* What the state dump is going to say of one thread. */
struct dumped_task {
	uint32_t pid;
	uint32_t ppid;
	char name[RS_COMM_SIZE];
};

struct lttng_cpu {
	struct rs_cpu_state state; /* as the writer last had it */
	uint64_t recorded;
	uint64_t lost;
	bool knows_current; /* it has had a sched_switch since its start or its last loss */
	uint32_t current;
	uint32_t irq_depth;
	bool in_softirq;
};

struct lttng {
	struct writer *writer; /* NULL until the first event */
	struct map tasks; /* struct lttng_task, by tid + 1 */
	struct map dumped; /* struct dumped_task, by tid */
	struct map requests; /* our ids of open block requests, by a hash of device and sector */
	uint64_t *free_request_ids;
	size_t free_request_count;
	struct map disks; /* has the key dev + 1 for each disk that the writer has been told of */
	struct map hrtimers; /* for import/hrtimers.h */
	struct map file_tables; /* pids, by the address of their files_struct in the state dump */
	struct lttng_cpu cpus[MAX_LTTNG_CPUS];

	unsigned int kernel_version; /* a LINUX_VERSION() */
	bool has_raw_wakeups; /* their priorities lack the offset that all others have */
	bool is_big_endian;
	bool has_switches; /* sched_switch was turned on */
	bool has_waking; /* sched_waking was */
	bool awaits_dump; /* the state dump has yet to come, and could not be read ahead */

	/* The event that is being converted. */
	struct event event;
	bool knows_thread; /* event.tid is right */
	const char *name;
	const char *procname; /* of the process whose per-process buffers hold it, or "" */
	const bt_field *payload;
	const bt_field *contexts[2]; /* the stream's and the event's; each may be NULL */
	struct annotation_buffer buffer;
	struct track_event te;
};

/*
 * Converts the current event to one of @type. Returns false if that did not show all of it, and
 * so it must be written as an instant too.
 */
typedef bool converter(struct lttng *lttng, enum rs_type type);

struct conversion {
	const char *pattern; /* for fnmatch(), against LTTng's name of the event */
	converter *convert;
	enum rs_type type;
};

/* The first row that matches counts. Each table ends with a row of zeros. */
extern const struct conversion task_conversions[], device_conversions[], syscall_conversions[];

/* These return a field of the current event, or 0 or "" if it has none. */

static inline int64_t field_s64(const struct lttng *lttng, const char *name)
{
	return payload_number(lttng->payload, name);
}

static inline uint32_t field_u32(const struct lttng *lttng, const char *name)
{
	return (uint32_t)field_s64(lttng, name);
}

static inline const char *field_text(const struct lttng *lttng, const char *name)
{
	return payload_text(lttng->payload, name);
}

static inline struct lttng_cpu *lttng_this_cpu(struct lttng *lttng)
{
	return &lttng->cpus[lttng->event.cpu];
}

/* Returns RS_IN_HARDIRQ, RS_IN_SOFTIRQ or 0. */
static inline uint8_t lttng_irq_context(const struct lttng_cpu *cpu)
{
	if (cpu->irq_depth)
		return RS_IN_HARDIRQ;
	if (cpu->in_softirq)
		return RS_IN_SOFTIRQ;
	return 0;
}

/* lttng.c */

/* @lttng must be zeroed. Its owner creates and frees the writer. */
void lttng_init(struct lttng *lttng);
void lttng_destroy(struct lttng *lttng);

/* Returns the conversion for the kernel event @name, or NULL. */
const struct conversion *lttng_find_conversion(const char *name);

/* These give the writer an event of the current thread and CPU. They always return true. */
bool lttng_emit(struct lttng *lttng, enum rs_type type, const void *fields);
bool lttng_emit_text(struct lttng *lttng, enum rs_type type, const void *fields, const char *text);

/* Tells the writer of the current CPU's state. A @dropped_below other than 0 begins a gap. */
void lttng_set_cpu_state(struct lttng *lttng, enum rs_cpu_status status, uint8_t dropped_below);

/* Returns lttng->te, set up with the current event's fields and contexts as its annotations. */
struct track_event *lttng_track_event(struct lttng *lttng, enum te_type type, struct text name);

/* tasks.c */

/* Returns the thread @tid, which is zeroed if it is new. It lasts until it is freed or forked. */
struct lttng_task *lttng_task(struct lttng *lttng, uint32_t tid);

/*
 * Sets event.tid and knows_thread, from the event's contexts and its CPU's last switch. @vpid is
 * that of the process whose per-process buffers hold the event, or 0.
 */
void lttng_find_thread(struct lttng *lttng, bool is_kernel, uint32_t vpid);

/*
 * Makes sure that the writer knows the current thread, so that it can have a track. Returns false
 * if the thread is unknown, or if the state dump has yet to say which process it belongs to.
 */
bool lttng_announce_thread(struct lttng *lttng);

/* syscalls.c */

/* Copies the paths of the process @parent's descriptors to the process @child. */
void lttng_inherit_files(struct lttng *lttng, uint32_t parent, uint32_t child);

/* Frees the paths that @task holds. */
void lttng_free_files(struct lttng_task *task);

#endif
