/* SPDX-License-Identifier: MIT */
/*
 * Reads one CPU's ring as events, and doubts every byte. From a fault to the
 * next sound block it yields a gap, as the module does for a loss.
 */
#ifndef CAPTURE_DECODER_H
#define CAPTURE_DECODER_H

#include "event.h"
#include "uapi/ring.h"

/* Is given each block once it is complete and has been read. No record in it is after @end_time. */
struct block_keeper {
	void (*keep)(void *context, uint32_t cpu, const uint8_t *block, uint64_t end_time);
	void *context;
	bool skims; /* a complete block without identity yields only an RS_BLOCK_END */
};

struct decoder {
	struct event event; /* the last one decoded */
	const uint8_t *next;
	const uint8_t *end; /* of what can be read in this block */
	uint64_t time;
	uint32_t tid;
	uint64_t time_limit;
	uint64_t decoded; /* events that the module counted as recorded */

	const uint8_t *ring;
	uint32_t ring_size;
	const uint8_t *const *blocks; /* instead of the ring: this block, and those after it */
	const struct block_keeper *keeper; /* may be NULL */
	struct rs_cursor *tail;
	uint32_t block; /* the position of the block that is being read */
	uint32_t head;
	bool is_inside; /* that block's header has been read */

	struct rs_cpu_state state; /* the last one yielded */
	bool is_damaged;
	bool owes_state;
	uint64_t faults;
	const char *first_fault;
};

void decoder_init(struct decoder *decoder, uint32_t cpu, const uint8_t *ring, uint32_t ring_size,
		  struct rs_cursor *tail);

/* Reads copies of a ring's blocks, from @position. It first yields the CPU's state there. */
void decoder_init_from_blocks(struct decoder *decoder, uint32_t cpu, const uint8_t *const *blocks,
			      uint32_t position, struct rs_cursor *tail);

/* Lets it read up to @head. A record from after @time_limit is a fault. */
void decoder_refill(struct decoder *decoder, uint32_t head, uint64_t time_limit);

bool decoder_next_slowly(struct decoder *decoder);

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

/* Moves to the next event, if it is an ordinary one in the same block. */
static inline bool decoder_next_quickly(struct decoder *decoder)
{
	struct event *event = &decoder->event;
	const uint8_t *next = decode_record(event, decoder->next, decoder->end);
	uint64_t time;

	if (unlikely(!next || event->type == RS_CONTEXT || event->type == RS_CPU_STATE))
		return false;
	time = decoder->time + RS_HEADER_DELTA(*(const uint32_t *)decoder->next);
	if (unlikely(time > decoder->time_limit))
		return false;

	event->time = decoder->time = time;
	event->tid = decoder->tid;
	if (event->type == RS_SWITCH)
		decoder->tid = event->switched->next_tid;
	decoder->next = next;
	decoder->decoded++;
	return true;
}

/* Moves to the next event, and may give the last one's memory back to the module. */
static inline bool decoder_next(struct decoder *decoder)
{
	return decoder_next_quickly(decoder) || decoder_next_slowly(decoder);
}

#endif
