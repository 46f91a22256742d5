// SPDX-License-Identifier: MIT
#include "ring/decoder.h"

#include "ring/cursor.h"

enum step { STEP_AGAIN, STEP_EVENT, STEP_DRY };

#define NOT_PLAIN (RS_BLOCK_SIZE + 1)

const uint16_t plain_record_sizes[RS_MAX_TYPES + 1] = { [RS_BLOCK_END] = NOT_PLAIN,
							[RS_TYPES... RS_MAX_TYPES] = NOT_PLAIN,
#define X(id, name, group, tier, fields, has_text, ...)                              \
	[RS_##id] = (has_text) || RS_##id == RS_CONTEXT || RS_##id == RS_CPU_STATE ? \
			    NOT_PLAIN :                                              \
			    sizeof(uint32_t) + sizeof(struct rs_##fields),
							RS_EVENTS(X)
#undef X
};

void decoder_init(struct decoder *decoder, uint32_t cpu, const uint8_t *ring, uint32_t ring_size,
		  struct rs_cursor *tail)
{
	*decoder = (struct decoder){
		.event.cpu = cpu,
		.next = ring,
		.end = ring,
		.ring = ring,
		.ring_size = ring_size,
		.tail = tail,
		.block = RS_FIRST_POSITION,
		.head = RS_FIRST_POSITION,
	};
}

void decoder_init_from_blocks(struct decoder *decoder, uint32_t cpu, const uint8_t *const *blocks,
			      uint32_t position, struct rs_cursor *tail)
{
	decoder_init(decoder, cpu, blocks[0], UINT32_MAX, tail);
	decoder->blocks = blocks;
	decoder->block = decoder->head = position;
	decoder->owes_state = true;
}

static const uint8_t *block_start(const struct decoder *decoder)
{
	if (decoder->blocks)
		return *decoder->blocks;
	return decoder->ring + (decoder->block & (decoder->ring_size - 1));
}

static uint32_t written_in_block(const struct decoder *decoder)
{
	return MIN(decoder->head - decoder->block, RS_BLOCK_SIZE);
}

void decoder_refill(struct decoder *decoder, uint32_t head, uint64_t time_limit)
{
	decoder->head = head;
	decoder->time_limit = time_limit;
	/* The module has lapped us, so look again at whose block this is. */
	if (head - decoder->block > decoder->ring_size) {
		decoder->is_inside = false;
		decoder->end = decoder->next;
	}
	if (decoder->is_inside && !decoder->is_damaged)
		decoder->end = block_start(decoder) + written_in_block(decoder);
}

static enum step yield_state(struct decoder *decoder)
{
	decoder->event.type = RS_CPU_STATE;
	decoder->event.time = decoder->time;
	decoder->event.tid = decoder->tid;
	decoder->event.fields = &decoder->state;
	return STEP_EVENT;
}

/* Gives up on the rest of this block. */
static enum step fault(struct decoder *decoder, const char *what)
{
	const bool was_damaged = decoder->is_damaged;

	if (!decoder->faults++)
		decoder->first_fault = what;
	decoder->is_damaged = true;
	decoder->end = decoder->next;
	decoder->state.status = RS_CPU_RECORDING;
	decoder->state.dropped_below = RS_TIERS;
	return was_damaged ? STEP_AGAIN : yield_state(decoder);
}

static bool is_sound_time(const struct decoder *decoder, uint64_t time)
{
	return time >= decoder->time && time <= decoder->time_limit;
}

static bool is_sound_state(const struct decoder *decoder, const struct rs_cpu_state *state)
{
	return state->status <= RS_CPU_STOPPED && state->dropped_below <= RS_TIERS &&
	       state->lost >= decoder->state.lost;
}

/* Returns whether it came to @last without meeting a record that concerns identity. */
static bool pass_over(struct decoder *decoder, const uint8_t *last)
{
	static const bool is_identity[RS_TYPES] = {
#define X(id, name, group, tier, ...) [RS_##id] = RS_TIER_##tier == RS_TIER_IDENTITY,
		RS_EVENTS(X)
#undef X
	};
	const uint8_t *record = decoder->next;
	uint64_t time = decoder->time;

	while (record <= last) {
		const uint32_t header = *(const uint32_t *)record;
		const enum rs_type type = RS_HEADER_TYPE(header);
		const uint8_t *next = record + plain_record_sizes[type];

		if ((next > decoder->end &&
		     !(next = decode_record(&decoder->event, record, decoder->end))) ||
		    is_identity[type])
			break;
		time += RS_HEADER_DELTA(header);
		if (type == RS_SWITCH)
			decoder->tid =
				((const struct rs_switch *)(record + sizeof(header)))->next_tid;
		record = next;
	}
	decoder->next = record;
	decoder->time = MIN(time, decoder->time_limit);
	return record > last;
}

/* The event holds the block back until the merge reaches its end, so blocks are kept in order. */
static enum step skim_block(struct decoder *decoder)
{
	const uint8_t *const start = block_start(decoder);
	const uint32_t position = decoder->block + RS_BLOCK_SIZE;
	const struct rs_block *following =
		(const struct rs_block *)(decoder->ring + (position & (decoder->ring_size - 1)));

	if (decoder->next == decoder->end ||
	    decoder->head - decoder->block < RS_BLOCK_SIZE + sizeof(*following) ||
	    !pass_over(decoder, start + MIN(((const struct rs_block *)start)->last_identity,
					    RS_BLOCK_SIZE - sizeof(uint32_t))) ||
	    following->position != position || !is_sound_time(decoder, following->context.time))
		return STEP_AGAIN;
	decoder->next = decoder->end;
	decoder->event.type = RS_BLOCK_END;
	decoder->event.time = decoder->time = following->context.time;
	return STEP_EVENT;
}

static enum step enter_block(struct decoder *decoder)
{
	const struct rs_block *block = (const struct rs_block *)block_start(decoder);

	if (written_in_block(decoder) < sizeof(*block))
		return STEP_DRY;
	decoder->is_inside = true;
	decoder->next = (const uint8_t *)(block + 1);
	decoder->end = block_start(decoder) + written_in_block(decoder);

	if (block->position != decoder->block)
		return fault(decoder, "a block that was overwritten before it was read");
	if (!is_sound_time(decoder, block->context.time) || !is_sound_state(decoder, &block->state))
		return fault(decoder, "an impossible block header");
	decoder->time = block->context.time;
	decoder->tid = block->context.tid;
	if (!decoder->is_damaged && !decoder->owes_state)
		return STEP_AGAIN;

	decoder->is_damaged = decoder->owes_state = false;
	decoder->state = block->state;
	return yield_state(decoder);
}

static enum step leave_block(struct decoder *decoder)
{
	if (written_in_block(decoder) < RS_BLOCK_SIZE)
		return STEP_DRY;
	if (decoder->keeper && decoder->keeper->keep)
		decoder->keeper->keep(decoder->keeper->context, decoder->event.cpu,
				      block_start(decoder), decoder->time);
	if (decoder->blocks)
		decoder->blocks++;
	decoder->block += RS_BLOCK_SIZE;
	decoder->is_inside = false;
	decoder->end = decoder->next;
	ring_store_tail(decoder->tail, decoder->block);
	return STEP_AGAIN;
}

/* Deals with whatever decoder_next_quickly() stopped at. */
static enum step step(struct decoder *decoder)
{
	struct event *event = &decoder->event;
	const struct rs_cpu_state *state;
	const struct rs_context *context;
	const uint8_t *next;
	uint32_t header;

	if (!decoder->is_inside)
		return enter_block(decoder);
	if (decoder->end - decoder->next < (ptrdiff_t)sizeof(header))
		return leave_block(decoder);

	header = *(const uint32_t *)decoder->next;
	/* The module publishes this mark only together with the next block. */
	if (header == RS_HEADER(RS_BLOCK_END, 0) && written_in_block(decoder) == RS_BLOCK_SIZE)
		return leave_block(decoder);
	next = decode_record(event, decoder->next, decoder->end);
	if (!next)
		return fault(decoder, "a record of unknown type or impossible size");

	context = event->fields;
	if (event->type == RS_CONTEXT && is_sound_time(decoder, context->time)) {
		decoder->time = context->time;
		decoder->tid = context->tid;
		decoder->next = next;
		return STEP_AGAIN;
	}
	state = event->fields;
	if (event->type == RS_CPU_STATE && is_sound_state(decoder, state) &&
	    is_sound_time(decoder, decoder->time + RS_HEADER_DELTA(header))) {
		decoder->time += RS_HEADER_DELTA(header);
		decoder->state = *state;
		decoder->next = next;
		return yield_state(decoder);
	}
	return fault(decoder, "a record with an impossible time or state");
}

bool decoder_next(struct decoder *decoder)
{
	for (;;) {
		enum step result = decoder_skims(decoder) ? skim_block(decoder) : STEP_AGAIN;

		if (result == STEP_EVENT || decoder_next_quickly(decoder))
			return true;
		result = step(decoder);
		if (result != STEP_AGAIN)
			return result == STEP_EVENT;
	}
}
