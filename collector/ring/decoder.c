// SPDX-License-Identifier: MIT
/* The decoder's slow path: block boundaries, changes of state, skimming and corruption. */
#include "ring/decoder.h"

#include "ring/cursor.h"

/* The result of one step of the slow path. */
enum step {
	STEP_AGAIN, /* there is no event yet, so take another step */
	STEP_EVENT, /* decoder->event has been filled in */
	STEP_EMPTY, /* the decoder has reached the head */
};

#define NOT_PLAIN (RS_BLOCK_SIZE + 1)
#define IS_PLAIN(type, has_text) (!(has_text) && (type) != RS_CONTEXT && (type) != RS_CPU_STATE)

/* clang-format off */
const uint16_t plain_record_sizes[RS_MAX_TYPES + 1] = {
	[RS_BLOCK_END] = NOT_PLAIN,
#define X(id, name, group, tier, fields, has_text, ...) \
	[RS_##id] = IS_PLAIN(RS_##id, has_text) ? \
		sizeof(uint32_t) + sizeof(struct rs_##fields) : NOT_PLAIN,
	RS_EVENTS(X)
#undef X
	[RS_TYPES ... RS_MAX_TYPES] = NOT_PLAIN,
};

/* The same for skimming, in which a switch and the identity tier need a closer look too. */
static const uint16_t skipped_record_sizes[RS_MAX_TYPES + 1] = {
	[RS_BLOCK_END] = NOT_PLAIN,
#define X(id, name, group, tier, fields, has_text, ...) \
	[RS_##id] = IS_PLAIN(RS_##id, has_text) && RS_##id != RS_SWITCH && \
		RS_TIER_##tier != RS_TIER_IDENTITY ? \
		sizeof(uint32_t) + sizeof(struct rs_##fields) : NOT_PLAIN,
	RS_EVENTS(X)
#undef X
	[RS_TYPES ... RS_MAX_TYPES] = NOT_PLAIN,
};
/* clang-format on */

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

/* Returns how many bytes of the current block lie before the head. */
static uint32_t written_in_block(const struct decoder *decoder)
{
	return MIN(decoder->head - decoder->block, RS_BLOCK_SIZE);
}

void decoder_refill(struct decoder *decoder, uint32_t head, uint64_t time_limit)
{
	decoder->head = head;
	decoder->time_limit = time_limit;
	/* The module has lapped us, so the block's header must be checked again. */
	if (head - decoder->block > decoder->ring_size) {
		decoder->is_in_block = false;
		decoder->end = decoder->next;
	}
	if (decoder->is_in_block && !decoder->is_damaged)
		decoder->end = block_start(decoder) + written_in_block(decoder);
}

/* Makes an RS_CPU_STATE of decoder->state. */
static enum step yield_state(struct decoder *decoder)
{
	decoder->event.type = RS_CPU_STATE;
	decoder->event.time = decoder->time;
	decoder->event.tid = decoder->tid;
	decoder->event.fields = &decoder->state;
	return STEP_EVENT;
}

/* Gives up on the rest of this block, and opens a gap in all tiers unless one is open. */
static enum step skip_corruption(struct decoder *decoder, const char *what)
{
	const bool was_damaged = decoder->is_damaged;

	if (!decoder->corruptions)
		decoder->first_corruption = what;
	decoder->corruptions++;
	decoder->is_damaged = true;
	decoder->end = decoder->next;
	decoder->state.status = RS_CPU_RECORDING;
	decoder->state.dropped_below = RS_TIERS;
	if (was_damaged)
		return STEP_AGAIN;
	return yield_state(decoder);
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

/*
 * Skips the records up to and including the one at @last, and returns true. It stops early, and
 * returns false, at a record that is corrupt or of the identity tier.
 */
static bool skip_unless_identity(struct decoder *decoder, const uint8_t *last)
{
	const uint8_t *record = decoder->next;
	uint64_t time = decoder->time;

	while (record <= last) {
		const uint32_t header = *(const uint32_t *)record;
		const uint8_t *next = record + skipped_record_sizes[RS_HEADER_TYPE(header)];

		if (unlikely(next > decoder->end)) {
			struct event *event = &decoder->event;

			next = decode_record(event, record, decoder->end);
			if (!next || rs_format(event->type).tier == RS_TIER_IDENTITY)
				break;
			if (event->type == RS_SWITCH)
				decoder->tid = ((const struct rs_switch *)event->fields)->next_tid;
		}
		time += RS_HEADER_DELTA(header);
		record = next;
	}
	decoder->next = record;
	decoder->time = MIN(time, decoder->time_limit);
	return record > last;
}

/*
 * Skips the rest of a complete block, if that has no record of the identity tier. It yields an
 * RS_BLOCK_END with the time at which the following block begins. The block is not left until
 * the merge has released that event, so all CPUs' blocks reach the keeper in time order.
 */
static enum step skim_block(struct decoder *decoder)
{
	const uint8_t *const start = block_start(decoder);
	const struct rs_block *block = (const struct rs_block *)start;
	const uint32_t position = decoder->block + RS_BLOCK_SIZE;
	const struct rs_block *following =
		(const struct rs_block *)(decoder->ring + (position & (decoder->ring_size - 1)));
	uint32_t last_identity;

	if (decoder->next == decoder->end)
		return STEP_AGAIN;
	if (decoder->head - decoder->block < RS_BLOCK_SIZE + sizeof(*following))
		return STEP_AGAIN;
	last_identity = MIN(block->last_identity, RS_BLOCK_SIZE - sizeof(uint32_t));
	if (!skip_unless_identity(decoder, start + last_identity))
		return STEP_AGAIN;
	if (following->position != position || !is_sound_time(decoder, following->context.time))
		return STEP_AGAIN;
	decoder->next = decoder->end;
	decoder->event.type = RS_BLOCK_END;
	decoder->event.time = decoder->time = following->context.time;
	return STEP_EVENT;
}

/* Reads a block's header. A sound one ends any gap that corruption has opened. */
static enum step enter_block(struct decoder *decoder)
{
	const struct rs_block *block = (const struct rs_block *)block_start(decoder);

	if (written_in_block(decoder) < sizeof(*block))
		return STEP_EMPTY;
	decoder->is_in_block = true;
	decoder->next = (const uint8_t *)(block + 1);
	decoder->end = block_start(decoder) + written_in_block(decoder);

	if (block->position != decoder->block)
		return skip_corruption(decoder, "a block that was overwritten before it was read");
	if (!is_sound_time(decoder, block->context.time) || !is_sound_state(decoder, &block->state))
		return skip_corruption(decoder, "an impossible block header");
	decoder->time = block->context.time;
	decoder->tid = block->context.tid;
	if (!decoder->is_damaged && !decoder->owes_state)
		return STEP_AGAIN;

	decoder->is_damaged = decoder->owes_state = false;
	decoder->state = block->state;
	return yield_state(decoder);
}

/* If the block is complete, shows it to the keeper and gives it back to the module. */
static enum step leave_block(struct decoder *decoder)
{
	if (written_in_block(decoder) < RS_BLOCK_SIZE)
		return STEP_EMPTY;
	if (decoder->keeper && decoder->keeper->keep)
		decoder->keeper->keep(decoder->keeper->context, decoder->event.cpu,
				      block_start(decoder), decoder->time);
	if (decoder->blocks)
		decoder->blocks++;
	decoder->block += RS_BLOCK_SIZE;
	decoder->is_in_block = false;
	decoder->end = decoder->next;
	ring_store_tail(decoder->tail, decoder->block);
	return STEP_AGAIN;
}

/* Deals with whatever decoder_next_in_block() stopped at. */
static enum step step(struct decoder *decoder)
{
	struct event *event = &decoder->event;
	const struct rs_cpu_state *state;
	const struct rs_context *context;
	const uint8_t *next;
	uint32_t header;

	if (!decoder->is_in_block)
		return enter_block(decoder);
	if (decoder->end - decoder->next < (ptrdiff_t)sizeof(header))
		return leave_block(decoder);

	header = *(const uint32_t *)decoder->next;
	/* The module publishes an RS_BLOCK_END only with the next block. Any other is corrupt. */
	if (header == RS_HEADER(RS_BLOCK_END, 0) && written_in_block(decoder) == RS_BLOCK_SIZE)
		return leave_block(decoder);
	next = decode_record(event, decoder->next, decoder->end);
	if (!next)
		return skip_corruption(decoder, "a record of unknown type or impossible size");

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
	return skip_corruption(decoder, "a record with an impossible time or state");
}

HOT NOINLINE bool decoder_run_once(struct decoder *decoder)
{
	struct event *event = &decoder->event;

	return decoder_run(decoder, event, event + 1, UINT64_MAX) != event;
}

HOT bool decoder_next(struct decoder *decoder)
{
	for (;;) {
		enum step result;

		if (decoder_skims(decoder) && skim_block(decoder) == STEP_EVENT)
			return true;
		if (decoder_next_in_block(decoder))
			return true;
		result = step(decoder);
		if (result != STEP_AGAIN)
			return result == STEP_EVENT;
	}
}
