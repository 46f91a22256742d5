/* SPDX-License-Identifier: MIT */
/*
 * Reads one CPU's ring as events, and doubts every byte. From a fault to the
 * next sound block it yields a gap, as the module does for a loss.
 */
#ifndef RING_DECODER_H
#define RING_DECODER_H

#include "event/event.h"
#include "uapi/ring.h"

/* Is given each block once it is complete and has been read. No record in it is after @end_time. */
struct block_keeper {
	void (*keep)(void *context, uint32_t cpu, const uint8_t *block, uint64_t end_time);
	void *context;
	bool skims; /* a complete block may yield only its identity, and an RS_BLOCK_END */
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

/* Moves to the next event, and may give the last one's memory back to the module. */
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

/* With their headers. One that has text, is no event or is unknown seems too large for a block. */
extern const uint16_t plain_record_sizes[RS_MAX_TYPES + 1]; /* the last is spare */

/*
 * Fills in the ordinary events that follow in this block, up to those at the time @last.
 * Returns where it stopped, which is @end if there may be more.
 */
static ALWAYS_INLINE struct event *decoder_run(struct decoder *decoder, struct event *first,
					       const struct event *end, uint64_t last)
{
	const uint8_t *record = decoder->next, *const limit = decoder->end -
							      (decoder->end - record) %
								      sizeof(uint32_t);
	const uint32_t cpu = decoder->event.cpu;
	uint64_t time = decoder->time;
	uint32_t tid = decoder->tid;
	struct event *event = first;

	last = MIN(last, decoder->time_limit);
	for (; event < end && record < limit; event++) {
		const uint32_t header = *(const uint32_t *)record;
		const enum rs_type type = RS_HEADER_TYPE(header);
		const uint8_t *next = record + plain_record_sizes[type];

		if (unlikely(next > limit) && (type == RS_CONTEXT || type == RS_CPU_STATE ||
					       !(next = decode_record(event, record, limit))))
			break;
		time += RS_HEADER_DELTA(header);
		if (unlikely(time > last)) {
			time -= RS_HEADER_DELTA(header);
			break;
		}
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
	decoder->time = time;
	decoder->tid = tid;
	decoder->decoded += (size_t)(event - first);
	return event;
}

/* Moves to the next event, if it is an ordinary one in the same block. */
static inline bool decoder_next_quickly(struct decoder *decoder)
{
	struct event *event = &decoder->event;

	return decoder_run(decoder, event, event + 1, UINT64_MAX) != event;
}

static inline bool decoder_skims(const struct decoder *decoder)
{
	return decoder->keeper && decoder->keeper->skims;
}

#endif
