/* SPDX-License-Identifier: MIT */
/* Describes tracks, interns strings, and writes the slices, instants and counters on the tracks. */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "base/text.h"
#include "model/functions.h"
#include "model/track_event.h"
#include "model/tasks.h"
#include "perfetto/te_builder.h"

/* counter_sample() keeps one value in each 2^22 ns, or 4.2 ms. A shift saves a division. */
#define SAMPLE_PERIOD_SHIFT 22

/* The lists of InternedData: event names, annotations' names and values, and kernel symbols. */
enum interned_kind { INTERNED_NAME, INTERNED_KEY, INTERNED_VALUE, INTERNED_SYMBOL };

/* UNIT_COUNT and UNIT_BYTES have the values of Perfetto's CounterDescriptor.Unit. */
enum counter_unit { UNIT_NONE, UNIT_COUNT = 2, UNIT_BYTES, UNIT_BYTES_PER_SECOND };

/* The ids that one trace has given out. */
struct tracks {
	struct output *output;
	uint64_t last_uuid;
	uint32_t last_text_id; /* strings and callstacks share one series of ids */
	uint32_t last_frame_id; /* frames and mappings share another */
	uint32_t frequency; /* of CPU samples in Hz, or 0 */
	uint32_t generation; /* never 0; when it changes, every interned id is void */
	struct map texts; /* the interned strings, by their hash */
	bool has_waits; /* SEQUENCE_BACKDATED has been started */
};

/* Writes the packets that start the sequences. tracks_destroy() frees what this makes. */
void tracks_init(struct tracks *tracks, struct output *output, uint64_t time, uint32_t frequency);
void tracks_destroy(struct tracks *tracks);

/* Describes a new track, and returns its uuid. A @parent of 0 puts it at the top level. */
uint64_t tracks_add(struct tracks *tracks, uint64_t time, uint64_t parent, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Each returns the uuid of a thread's or process's own track, and describes it the first time. */
uint64_t tracks_of_thread(struct tracks *tracks, uint64_t time, struct task *task);
uint64_t tracks_of_process(struct tracks *tracks, uint64_t time, struct task *process);

/* Writes a packet that gives @text the id @id in @list, which is an INTERNED_DATA_* number. */
void write_interned_string(struct output *output, uint64_t time, uint32_t list, uint32_t id,
			   const char *text);

/*
 * Returns the id of @text on SEQUENCE_RECORDED. The first time this writes a packet, so it must not
 * be called while a te_builder is open. That holds for every function here that takes a time.
 */
uint32_t tracks_intern(struct tracks *tracks, uint64_t time, enum interned_kind kind,
		       struct text text);

/* Does the same without hashing, for a frequent text whose id the caller keeps in @cached. */
static inline uint32_t tracks_intern_once(struct tracks *tracks, uint64_t time,
					  enum interned_kind kind, const char *text,
					  struct interned_id *cached)
{
	if (unlikely(cached->generation != tracks->generation)) {
		cached->id = tracks_intern(tracks, time, kind, text_of(text));
		cached->generation = tracks->generation;
	}
	return cached->id;
}

/* Returns the id of a function's name as an annotation's value. */
static inline uint32_t tracks_intern_function(struct tracks *tracks, uint64_t time,
					      struct function *function)
{
	return tracks_intern_once(tracks, time, INTERNED_VALUE, function->name,
				  &function->interned);
}

/*
 * Voids every interned id if they have become many, so that neither the writer nor a reader has to
 * keep all of a trace's strings. Returns whether it did.
 */
bool tracks_limit_texts(struct tracks *tracks, uint64_t time);

/*
 * Slices that overlap without nesting need a track each. Lanes are a pool of such tracks with one
 * name and parent, which Perfetto draws as one track. A zeroed pool is empty.
 */
struct lanes {
	uint64_t *free; /* the uuids of those with no open slice; it has room for all */
	size_t free_count;
	size_t count;
};

/* The slow path of lanes_take(). */
uint64_t lanes_add(struct lanes *lanes, struct tracks *tracks, uint64_t time, uint64_t parent,
		   struct text name) COLD;

/* The fast path of lanes_take(), for a pool that has a free lane. */
static inline uint64_t lanes_take_free(struct lanes *lanes)
{
	return lanes->free[--lanes->free_count];
}

/* Returns the uuid of a lane with no open slice, and describes a new one if need be. */
static inline uint64_t lanes_take(struct lanes *lanes, struct tracks *tracks, uint64_t time,
				  uint64_t parent, struct text name)
{
	if (unlikely(!lanes->free_count))
		return lanes_add(lanes, tracks, time, parent, name);
	return lanes_take_free(lanes);
}

/* Returns a lane to the pool once its slice has ended. */
static inline void lanes_give_back(struct lanes *lanes, uint64_t lane)
{
	lanes->free[lanes->free_count++] = lane;
}

/* Frees the pool's memory. */
void lanes_destroy(struct lanes *lanes);

/*
 * Opens a TrackEvent, for the caller to annotate and then pass to te_close(). @name is a static
 * string, an interned name, or STR_NONE.
 */
struct te_builder te_open(struct tracks *tracks, enum sequence sequence, uint64_t time,
			  uint64_t track, enum te_type type, uint32_t name);

/*
 * Begins a wait's slice, at a @time that is long past. It is named after @blocker, unless that is
 * NULL. Our own reader skips this packet, so the slice's end must follow and give its length as
 * STR_WAIT_NS.
 */
void te_begin_wait(struct tracks *tracks, uint64_t track, uint64_t time, const char *blocker);

/* Ends the track's innermost slice, on SEQUENCE_RECORDED. */
void te_end(struct tracks *tracks, uint64_t time, uint64_t track);

/* Does the same with the annotation "cut", which says that the slice's real end was not seen. */
void te_cut(struct tracks *tracks, uint64_t time, uint64_t track);

/* A counter's track, and what it needs to leave out values that say nothing new. */
struct counter {
	uint64_t track;
	enum sequence sequence;
	bool has_value;
	int64_t value; /* the last one written */
	uint64_t period_end; /* 0 if counter_sample() holds back no value */
	uint64_t pending_time;
	int64_t pending_value;
};

/* Describes a new counter's track, and returns the counter. It needs no freeing. */
struct counter counter_add(struct tracks *tracks, enum sequence sequence, uint64_t time,
			   uint64_t parent, enum counter_unit unit, const char *format, ...)
	PRINTF_LIKE(6, 7);

/* Writes a value, unless the counter has it already. */
void counter_set(struct tracks *tracks, struct counter *counter, uint64_t time, int64_t value);

/* A counter whose values are a few more bytes in other TrackEvents, on SEQUENCE_DERIVED. */
struct extra_counter {
	uint64_t track;
	WIRE_SNIPPET(16) start; /* the uuid's field, and the tag of the value's */
};

/* Makes one of a new @counter. */
struct extra_counter extra_counter_of(struct counter counter);

/* Adds a value to an open TrackEvent. */
static ALWAYS_INLINE void te_extra_counter(struct te_builder *builder,
					   const struct extra_counter *counter, uint32_t value)
{
	builder->next = wire_varint(wire_snippet(builder->next, &counter->start), value);
}

/* Writes the value that counter_sample() holds back, if there is one. */
void counter_flush(struct tracks *tracks, struct counter *counter);

/* The slow path of counter_sample(). */
void counter_start_period(struct tracks *tracks, struct counter *counter, uint64_t time,
			  int64_t value);

/* Returns whether counter_sample() would only replace the value that it holds back. */
static inline bool counter_is_pending_at(const struct counter *counter, uint64_t time)
{
	return likely(time < counter->period_end);
}

/*
 * Takes one of many values, in the order of their times, and keeps only the last in each period.
 * Call counter_flush() too.
 */
static inline void counter_sample(struct tracks *tracks, struct counter *counter, uint64_t time,
				  int64_t value)
{
	if (!counter_is_pending_at(counter, time)) {
		counter_start_period(tracks, counter, time, value);
		return;
	}
	counter->pending_time = time;
	counter->pending_value = value;
}

#endif
