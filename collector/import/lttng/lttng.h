/* SPDX-License-Identifier: MIT */
/* From LTTng's events to ours. */
#ifndef IMPORT_LTTNG_LTTNG_H
#define IMPORT_LTTNG_LTTNG_H

#include "import/lttng/payload.h"
#include "writer/writer.h"
#include "base/map.h"

#define MAX_LTTNG_CPUS 1024

struct lttng_task {
	uint32_t tgid; /* 0 until it has been described */
	uint64_t birth;
	bool has_exited;
	bool is_working;
	char name[RS_COMM_SIZE];

	/* The call that it is in. */
	char call[40];
	char *opening; /* the path of the descriptor that it would return */
	struct map *files; /* in a process's first thread: paths, by descriptor + 1 */
};

struct lttng_cpu {
	struct rs_cpu_state state;
	uint64_t recorded;
	uint64_t lost;
	bool knows_current;
	uint32_t current;
	uint32_t irq_depth;
	bool in_softirq;
};

struct lttng {
	struct writer *writer;
	struct map tasks;
	struct map requests; /* our ids, by device and sector */
	uint64_t *free_requests;
	size_t free_request_count;
	struct map disks;
	struct map file_tables; /* pids, by the address that the state dump gives */
	struct lttng_cpu cpus[MAX_LTTNG_CPUS];
	unsigned int kernel_version; /* as 4014 for 4.14 */
	bool has_switches;
	bool has_waking;
	bool awaits_dump;

	/* The event in hand. */
	struct event event;
	bool knows_thread;
	const char *name;
	const char *traced_name; /* of the process whose buffers it is in, or "" */
	const bt_field *payload;
	const bt_field *contexts[2];
	struct note_texts texts;
	struct track_event te;
};

/* Returns false if the event has not been shown in full, and so must be an instant too. */
typedef bool converter(struct lttng *lttng, enum rs_type type);

struct conversion {
	const char *pattern;
	converter *convert;
	enum rs_type type;
};

/* Each ends with a row of zeros. */
extern const struct conversion task_conversions[], device_conversions[], call_conversions[];

static inline int64_t number_in(const struct lttng *lttng, const char *name)
{
	return payload_number(lttng->payload, name);
}

static inline const char *text_in(const struct lttng *lttng, const char *name)
{
	return payload_text(lttng->payload, name);
}

/* These return true. */
bool lttng_emit(struct lttng *lttng, enum rs_type type, const void *fields);
bool lttng_emit_text(struct lttng *lttng, enum rs_type type, const void *fields, const char *text);

/* Starts the remark, with the event's fields and contexts as its notes. */
struct track_event *lttng_track_event(struct lttng *lttng, enum te_type type, struct text name);

struct lttng_task *lttng_task(struct lttng *lttng, uint32_t tid);
void lttng_forget_task(struct lttng *lttng, uint32_t tid);
/* Takes what the contexts say of the current thread, or else what is known of the CPU. */
void lttng_find_thread(struct lttng *lttng, bool is_kernel, uint32_t traced_pid);
/* Returns false if the current thread is not known, or not yet its process. */
bool lttng_meet_thread(struct lttng *lttng);

void lttng_inherit_files(struct lttng *lttng, uint32_t parent, uint32_t child);
void lttng_close_files(struct lttng_task *task);

#endif
