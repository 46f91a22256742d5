/* SPDX-License-Identifier: MIT */
/* Tracks of our own, with their slices, instants and counters (TrackEvent). */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "base/text.h"
#include "model/functions.h"
#include "model/track_event.h"
#include "model/tasks.h"
#include "perfetto/te_builder.h"

#define SAMPLE_PERIOD_SHIFT 22 /* 4.2 ms, and no division */

enum interned_kind { INTERNED_NAME, INTERNED_KEY, INTERNED_VALUE, INTERNED_SYMBOL };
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
uint64_t tracks_of_process(struct tracks *tracks, uint64_t time, struct task *process);

/* Gives a text its id in one of the lists of interned data. */
void write_interned_string(struct output *output, uint64_t time, uint32_t list, uint32_t id,
			   const char *text);

/* Each returns an id for SEQUENCE_RECORDED. A function's is a value. */
uint32_t tracks_intern(struct tracks *tracks, uint64_t time, enum interned_kind kind,
		       struct text text);

/* For a text that comes often, and whose id can be kept beside it. */
static inline uint32_t tracks_intern_once(struct tracks *tracks, uint64_t time,
					  enum interned_kind kind, const char *text,
					  struct interned_id *kept)
{
	if (unlikely(kept->generation != tracks->generation))
		*kept = (struct interned_id){ tracks_intern(tracks, time, kind, text_of(text)),
					      tracks->generation };
	return kept->id;
}

static inline uint32_t tracks_intern_function(struct tracks *tracks, uint64_t time,
					      struct function *function)
{
	return tracks_intern_once(tracks, time, INTERNED_VALUE, function->name,
				  &function->interned);
}

/* Starts afresh if many texts have gathered, so that no one keeps them all. Says if it did. */
bool tracks_limit_texts(struct tracks *tracks, uint64_t time);

/* Slices that overlap need a track each. Perfetto draws those of one name as one. */
struct lanes {
	uint64_t *free;
	size_t free_count;
	size_t count;
};

uint64_t lanes_add(struct lanes *lanes, struct tracks *tracks, uint64_t time, uint64_t parent,
		   struct text name) COLD;

static inline uint64_t lanes_take(struct lanes *lanes, struct tracks *tracks, uint64_t time,
				  uint64_t parent, struct text name)
{
	return likely(lanes->free_count) ? lanes->free[--lanes->free_count] :
					   lanes_add(lanes, tracks, time, parent, name);
}

static inline void lanes_give_back(struct lanes *lanes, uint64_t lane)
{
	lanes->free[lanes->free_count++] = lane;
}

void lanes_destroy(struct lanes *lanes);

/* As te_open(), for an event that is not worth its size inline. */
struct te_builder te_begin(struct tracks *tracks, enum sequence sequence, uint64_t time,
			   uint64_t track, enum te_type type, uint32_t name);

/* It is named by the @blocker, if any. Its end must follow, and tell its length as STR_WAIT_NS. */
void te_begin_wait(struct tracks *tracks, uint64_t track, uint64_t time, const char *blocker);

/* These end a track's top slice, on SEQUENCE_RECORDED. */
void te_end(struct tracks *tracks, uint64_t time, uint64_t track);
void te_cut(struct tracks *tracks, uint64_t time, uint64_t track);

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

/* As counter_set(), in a few bytes at the end of a mark on SEQUENCE_DERIVED. */
static ALWAYS_INLINE void te_counter(struct te_builder *builder, struct counter *counter,
				     int64_t value)
{
	counter->has_value = true;
	counter->value = value;
	builder->next = wire_number(
		wire_number(builder->next, TRACK_EVENT_EXTRA_COUNTER_TRACK_UUIDS, counter->track),
		TRACK_EVENT_EXTRA_COUNTER_VALUES, (uint64_t)value);
}

void counter_flush(struct tracks *tracks, struct counter *counter);
void counter_sample_anew(struct tracks *tracks, struct counter *counter, uint64_t time,
			 int64_t value);

/* As counter_set(), but of values that come fast it keeps one every few milliseconds. */
static inline void counter_sample(struct tracks *tracks, struct counter *counter, uint64_t time,
				  int64_t value)
{
	if (unlikely((time ^ counter->pending_time) >> SAMPLE_PERIOD_SHIFT ||
		     !counter->pending_time)) {
		counter_sample_anew(tracks, counter, time, value);
		return;
	}
	counter->pending_time = time;
	counter->pending_value = value;
}

#endif
