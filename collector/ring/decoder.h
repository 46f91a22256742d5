/* SPDX-License-Identifier: MIT */
/*
 * Reads one CPU's ring as events, and trusts no byte of it. uapi/ring.h has the layout. From a
 * corrupt record to the next sound block it yields a gap, as the module does for a loss.
 */
#ifndef RING_DECODER_H
#define RING_DECODER_H

#include "event/event.h"
#include "uapi/ring.h"

/* Lets the flight recorder copy blocks before they go back to the module. */
struct block_keeper {
	/* Is lent each complete block once it has been read. No record in it is after @end_time. */
	void (*keep)(void *context, uint32_t cpu, const uint8_t *block, uint64_t end_time);
	void *context;
	/*
	 * The keeper needs no events but those of the identity tier. The decoder may then skim a
	 * complete block: it yields one RS_BLOCK_END in place of the other events.
	 */
	bool skims;
};

struct decoder {
	struct event event; /* the last one decoded */
	const uint8_t *next; /* the next record */
	const uint8_t *end; /* of what can be read in this block */
	uint64_t time; /* of the last record */
	uint32_t tid; /* the CPU's current task */
	uint64_t time_limit; /* a later record is corrupt */
	uint64_t decoded; /* how many events, of the kinds that the module counts as recorded */

	const uint8_t *ring;
	uint32_t ring_size;
	const uint8_t *const *blocks; /* instead of the ring: this block, and those after it */
	const struct block_keeper *keeper; /* may be NULL */
	struct rs_cursor *tail;
	uint32_t block; /* the position of the block that is being read */
	uint32_t head; /* as of the last decoder_refill() */
	bool is_in_block; /* that block's header has been read */

	struct rs_cpu_state state; /* the last one yielded */
	bool is_damaged; /* a gap is open, because of corruption */
	bool owes_state; /* the state in the next block's header must be yielded */
	uint64_t corruptions; /* how many have been met */
	const char *first_corruption; /* what was found, for a message */
};

/* Prepares to read a new @ring. The decoder moves @tail as it finishes each block. */
void decoder_init(struct decoder *decoder, uint32_t cpu, const uint8_t *ring, uint32_t ring_size,
		  struct rs_cursor *tail);

/*
 * Prepares to read copies of a ring's blocks, of which the first lay at @position. The first
 * event is the CPU's state there.
 */
void decoder_init_from_blocks(struct decoder *decoder, uint32_t cpu, const uint8_t *const *blocks,
			      uint32_t position, struct rs_cursor *tail);

/* Lets the decoder read up to @head. A record from after @time_limit counts as corrupt. */
void decoder_refill(struct decoder *decoder, uint32_t head, uint64_t time_limit);

/*
 * Puts the next event in decoder->event, or returns false if there is none before the head. It
 * may give the last event's memory back to the module.
 */
bool decoder_next(struct decoder *decoder);

/*
 * Fills in the event's type, fields and text from a record that must end by
 * @end. Returns where it does end, or NULL if there is no such record.
 */
static inline const uint8_t *decode_record(struct event *event, const uint8_t *record,
					   const uint8_t *end)
{
	struct rs_format format;
	const uint8_t *next;

	if (end - record < (ptrdiff_t)sizeof(uint32_t))
		return NULL;
	event->type = RS_HEADER_TYPE(*(const uint32_t *)record);
	if (event->type == RS_BLOCK_END || event->type >= RS_TYPES)
		return NULL;
	format = rs_format(event->type);
	if ((size_t)(end - record) < sizeof(uint32_t) + format.size)
		return NULL;
	event->fields = record + sizeof(uint32_t);
	next = record + sizeof(uint32_t) + format.size;
	if (!format.has_text)
		return next;

	if (next == end)
		return NULL;
	event->text_size = *(const uint32_t *)next;
	event->text = (const char *)next + sizeof(uint32_t);
	if (event->text_size > RS_MAX_TEXT || (size_t)(end - next) < RS_TEXT_ROOM(event->text_size))
		return NULL;
	return next + RS_TEXT_ROOM(event->text_size);
}

/*
 * The size of each type's record, with its header. A type that has text, changes the decoder's
 * state or is unknown has a size larger than a block. So one comparison with the block's end
 * sends all of those to the slow path. A spare entry at the end keeps the initializer's range of
 * unknown types from being empty.
 */
extern const uint16_t plain_record_sizes[RS_MAX_TYPES + 1];

/*
 * The hot loop. Fills in the events from @first to @end, and returns where it stopped. It also
 * stops after the time @last, at the block's end, and at any record that needs decoder_next().
 * It never gives memory back to the module, so all the events stay valid together.
 */
static ALWAYS_INLINE struct event *decoder_run(struct decoder *decoder, struct event *first,
					       const struct event *end, uint64_t last)
{
	const uint8_t *record = decoder->next;
	const uint8_t *const limit = decoder->end;
	const uint32_t cpu = decoder->event.cpu;
	uint64_t time = decoder->time;
	uint32_t tid = decoder->tid;
	struct event *event = first;

	if (record + sizeof(uint32_t) > limit)
		return first;
	last = MIN(last, decoder->time_limit);
	for (; event < end; event++) {
		const uint32_t header = *(const uint32_t *)record;
		const enum rs_type type = RS_HEADER_TYPE(header);
		const uint8_t *next = record + plain_record_sizes[type];

		/* A record that leaves no room for another's header ends the loop. */
		if (unlikely(next > limit - sizeof(header))) {
			if (type == RS_CONTEXT || type == RS_CPU_STATE)
				break;
			next = decode_record(event, record, limit);
			if (!next)
				break;
			if (next > limit - sizeof(header))
				end = event;
		}
		time += RS_HEADER_DELTA(header);
		if (unlikely(time > last))
			break;
		event->time = time;
		event->tid = tid;
		event->cpu = cpu;
		event->type = type;
		event->fields = record + sizeof(header);
		if (type == RS_SWITCH)
			tid = ((const struct rs_switch *)event->fields)->next_tid;
		record = next;
	}
	decoder->next = record;
	if (event != first)
		decoder->time = event[-1].time;
	decoder->tid = tid;
	decoder->decoded += (size_t)(event - first);
	return event;
}

/* The slow path of decoder_next_in_block(), which is decoder_run() for one event. */
bool decoder_run_once(struct decoder *decoder);

/*
 * Moves to the next event and returns true, if decoder_run() can decode it. When CPUs take turns
 * this is the hot path, and a plain record is not worth the setting up of that loop.
 */
static ALWAYS_INLINE bool decoder_next_in_block(struct decoder *decoder)
{
	const uint8_t *record = decoder->next;
	struct event *event = &decoder->event;
	const uint8_t *next;
	uint32_t header;
	uint64_t time;

	if (unlikely(record + sizeof(header) > decoder->end))
		return false;
	header = *(const uint32_t *)record;
	next = record + plain_record_sizes[RS_HEADER_TYPE(header)];
	time = decoder->time + RS_HEADER_DELTA(header);
	if (unlikely(next > decoder->end || time > decoder->time_limit))
		return decoder_run_once(decoder);

	event->time = decoder->time = time;
	event->tid = decoder->tid;
	event->type = RS_HEADER_TYPE(header);
	event->fields = record + sizeof(header);
	if (event->type == RS_SWITCH)
		decoder->tid = ((const struct rs_switch *)event->fields)->next_tid;
	decoder->next = next;
	decoder->decoded++;
	return true;
}

static inline bool decoder_skims(const struct decoder *decoder)
{
	return decoder->keeper && decoder->keeper->skims;
}

#endif
