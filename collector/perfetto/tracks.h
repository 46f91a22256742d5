/* SPDX-License-Identifier: MIT */
/* Tracks of our own, with their slices, instants and counters (TrackEvent). */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "base/text.h"
#include "model/functions.h"
#include "model/tasks.h"
#include "perfetto/output.h"

/* The names of slices and of arguments. They are public: add, but never change. */
/* clang-format off */
#define WORDS(X) \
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
	X(PROBE, "probe")
/* clang-format on */

/* Also each word's interned id: as a name, a category, an argument's name and a value. */
enum word {
	WORD_NONE,
#define X(id, text) WORD_##id,
	WORDS(X)
#undef X
		WORD_COUNT
};

enum mark_type { MARK_BEGIN = 1, MARK_END, MARK_INSTANT, MARK_COUNTER };
enum interned_kind { INTERNED_NAME, INTERNED_VALUE, INTERNED_SYMBOL };
enum counter_unit { UNIT_NONE, UNIT_COUNT = 2, UNIT_BYTES, UNIT_BYTES_PER_SECOND };

struct tracks {
	struct output *output;
	uint64_t last_uuid;
	uint32_t last_text;
	uint32_t last_frame;
	uint32_t frequency; /* of samples, or 0 */
	uint32_t generation; /* never 0; when it changes, every interned id is void */
	struct map texts;
	bool has_waits;
};

void tracks_init(struct tracks *tracks, struct output *output, uint64_t time, uint32_t frequency);
void tracks_destroy(struct tracks *tracks);

/* Each returns the new track's uuid. A parent of 0 is the top level. */
uint64_t tracks_add(struct tracks *tracks, uint64_t time, uint64_t parent, const char *format, ...)
	PRINTF_LIKE(4, 5);
uint64_t tracks_of_thread(struct tracks *tracks, uint64_t time, struct task *task);
uint64_t tracks_of_process(struct tracks *tracks, uint64_t time, const struct task *process);

/* Each returns an id for SEQUENCE_RECORDED. A function's is a value. */
uint32_t tracks_intern(struct tracks *tracks, uint64_t time, enum interned_kind kind,
		       struct text text);
uint32_t tracks_intern_function(struct tracks *tracks, uint64_t time, struct function *function);

/* Starts afresh if many texts have gathered, so that no one keeps them all. Says if it did. */
bool tracks_limit_texts(struct tracks *tracks, uint64_t time);

/* Slices that overlap need a track each. Perfetto draws those of one name as one. */
struct lanes {
	uint64_t *free;
	size_t free_count;
	size_t count;
};

uint64_t lanes_take(struct lanes *lanes, struct tracks *tracks, uint64_t time, uint64_t parent,
		    struct text name);
void lanes_give_back(struct lanes *lanes, uint64_t lane);
void lanes_destroy(struct lanes *lanes);

/* A TrackEvent being written. Nothing else may be, until it is ended. */
struct mark {
	struct output *output;
	uint8_t *packet;
	uint8_t *event;
	uint8_t *next;
};

struct mark mark_begin(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       enum mark_type type, uint32_t name);
void mark_category(struct mark *mark, enum word category);
void mark_flow(struct mark *mark, uint64_t id, bool is_last);
void mark_count(struct mark *mark, int64_t value);
void mark_real(struct mark *mark, double value);
void mark_number(struct mark *mark, enum word name, int64_t value);
void mark_flag(struct mark *mark, enum word name);
void mark_text(struct mark *mark, enum word name, const char *text); /* one long one at most */
void mark_interned(struct mark *mark, enum word name, uint64_t text);
void mark_end(struct mark *mark);

/* Writes a whole wait but for the rest of its end. It is named by the @blocker, or is just a wait. */
struct mark mark_end_of_wait(struct tracks *tracks, uint64_t track, uint64_t start, uint64_t end,
			     const char *blocker);

/* These end a track's top slice, on SEQUENCE_RECORDED. */
void mark_close(struct tracks *tracks, uint64_t time, uint64_t track);
void mark_cut(struct tracks *tracks, uint64_t time, uint64_t track);

struct counter {
	uint64_t track;
	enum sequence sequence;
	bool has_value;
	int64_t value; /* the last one written */
	uint64_t pending_time; /* 0 if no value is held back */
	int64_t pending_value;
};

struct counter counter_add(struct tracks *tracks, enum sequence sequence, uint64_t time,
			   uint64_t parent, enum counter_unit unit, const char *format, ...)
	PRINTF_LIKE(6, 7);
void counter_set(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value);

/* As counter_set(), but of values that come fast it keeps one every few milliseconds. */
void counter_sample(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value);
void counter_flush(struct tracks *tracks, struct counter *counter);

#endif
