/* SPDX-License-Identifier: MIT */
/* Tracks of our own, with their slices, instants and counters (TrackEvent). */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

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
	X(CMDLINE, "cmdline")
/* clang-format on */

/* Also each word's interned id: as a name, as an argument's name, and as a value. */
enum word {
	WORD_NONE,
#define X(id, text) WORD_##id,
	WORDS(X)
#undef X
		WORD_COUNT
};

enum mark_type { MARK_BEGIN = 1, MARK_END, MARK_INSTANT, MARK_COUNTER };
enum counter_unit { UNIT_COUNT = 2, UNIT_BYTES, UNIT_BYTES_PER_SECOND };

struct tracks {
	struct output *output;
	uint64_t last_uuid;
	uint64_t last_text;
};

void tracks_init(struct tracks *tracks, struct output *output, uint64_t time);

/* Each returns the new track's uuid. A parent of 0 is the top level. */
uint64_t tracks_add(struct tracks *tracks, uint64_t time, uint64_t parent, const char *format, ...)
	PRINTF_LIKE(4, 5);
uint64_t tracks_of_thread(struct tracks *tracks, uint64_t time, struct task *task);

/* Returns an id for mark_interned(), on SEQUENCE_RECORDED. */
uint64_t tracks_intern(struct tracks *tracks, uint64_t time, const char *text);

/* A TrackEvent being written. Nothing else may be, until it is ended. */
struct mark {
	struct output *output;
	uint8_t *packet;
	uint8_t *event;
	uint8_t *next;
};

struct mark mark_begin(struct tracks *tracks, enum sequence sequence, uint64_t time, uint64_t track,
		       enum mark_type type, enum word name);
void mark_number(struct mark *mark, enum word name, int64_t value);
void mark_flag(struct mark *mark, enum word name);
void mark_text(struct mark *mark, enum word name, const char *text); /* one long one at most */
void mark_interned(struct mark *mark, enum word name, uint64_t text);
void mark_end(struct mark *mark);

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
