// SPDX-License-Identifier: MIT
/* Keeps the newest ring blocks and the journal, each within its bound. */
#include "capture/flight.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

/* Describes one kept block. */
struct flight_slot {
	uint32_t cpu;
	uint64_t end_time; /* no record in the block is later */
};

/* Blocks are numbered in the order in which they were kept, from 0. */
static uint8_t *block_at(const struct flight *flight, uint64_t number)
{
	return flight->blocks + (size_t)(number % flight->capacity) * RS_BLOCK_SIZE;
}

static struct flight_slot *slot_at(const struct flight *flight, uint64_t number)
{
	return &flight->slots[number % flight->capacity];
}

size_t flight_list_blocks(const struct flight *flight, uint32_t cpu, const uint8_t **blocks)
{
	const uint64_t oldest = flight->kept - MIN(flight->kept, flight->capacity);
	size_t count = 0;

	for (uint64_t number = oldest; number < flight->kept; number++)
		if (slot_at(flight, number)->cpu == cpu)
			blocks[count++] = block_at(flight, number);
	return count;
}

/*
 * CPU frequencies change too often for the journal, so they are read from a block as it is
 * evicted.
 */
static void salvage_frequencies(struct flight *flight, const uint8_t *block)
{
	const uint32_t position = ((const struct rs_block *)block)->position;
	const uint8_t *const blocks[] = { block, NULL };
	struct decoder decoder;
	struct rs_cursor tail;

	decoder_init_from_blocks(&decoder, 0, blocks, position, &tail);
	decoder_refill(&decoder, position + RS_BLOCK_SIZE, UINT64_MAX);
	while (decoder_next(&decoder))
		if (decoder.event.type == RS_FREQUENCY)
			system_state_take_frequency(&flight->system, &decoder.event);
}

/* Copies a block that the decoder has finished with, in place of the oldest one. */
static void keep_block(void *context, uint32_t cpu, const uint8_t *block, uint64_t end_time)
{
	struct flight *flight = context;
	struct flight_slot *slot = slot_at(flight, flight->kept);

	if (flight->has_frequencies && flight->kept >= flight->capacity)
		salvage_frequencies(flight, block_at(flight, flight->kept));
	flight->window_start = MAX(flight->window_start, slot->end_time);
	*slot = (struct flight_slot){ .cpu = cpu, .end_time = end_time };
	memcpy(block_at(flight, flight->kept), block, RS_BLOCK_SIZE);
	if (flight->kept < flight->capacity)
		pages_count(RS_BLOCK_SIZE);
	flight->kept++;
}

void flight_init(struct flight *flight, struct capture *capture, size_t size,
		 struct rs_event_set events)
{
	*flight = (struct flight){
		.capture = capture,
		.capacity = size / RS_BLOCK_SIZE,
		.has_frequencies = rs_events_has(&events, RS_FREQUENCY),
		.window_start = capture->start_time,
		.journal_end = &flight->journal,
	};
	flight->blocks = xcalloc(flight->capacity, RS_BLOCK_SIZE);
	flight->slots = xcalloc(flight->capacity, sizeof(*flight->slots));
	system_state_init(&flight->system);
	capture->keeper.keep = keep_block;
	capture->keeper.context = flight;
}

static void drop_oldest_entry(struct flight *flight)
{
	struct journal_entry *entry = flight->journal;

	flight->journal = entry->next;
	if (!entry->next)
		flight->journal_end = &flight->journal;
	flight->journal_size -= entry->size;
	free(entry);
}

void flight_destroy(struct flight *flight)
{
	while (flight->journal)
		drop_oldest_entry(flight);
	system_state_destroy(&flight->system);
	pages_free(flight->blocks);
	pages_free(flight->slots);
}

/* Applies the oldest entry to the state and frees it. The window then starts no earlier. */
static void retire_oldest_entry(struct flight *flight)
{
	const struct event *event = &flight->journal->event;

	flight->window_start = MAX(flight->window_start, event->time);
	/* The only RS_CPU_STATE events in the journal are those that a task dump follows. */
	if (event->type == RS_CPU_STATE)
		system_state_expect_task_dump(&flight->system, event->time);
	else if (system_state_wants(event))
		system_state_take(&flight->system, event);
	drop_oldest_entry(flight);
}

/* Returns a copy of @event, with its fields and text, for the caller to free. */
static struct journal_entry *new_entry(const struct event *event)
{
	const struct rs_format format = rs_format(event->type);
	const size_t text_size = format.has_text ? event->text_size : 0;
	const size_t size = sizeof(struct journal_entry) + format.size + text_size;
	struct journal_entry *entry = xcalloc(1, size);

	entry->size = size;
	entry->event = *event;
	entry->event.fields = memcpy(entry->data, event->fields, format.size);
	if (format.has_text)
		entry->event.text = memcpy((char *)entry->data + format.size, event->text,
					   text_size);
	return entry;
}

void flight_add_to_journal(struct flight *flight, const struct event *event, bool is_in_a_block)
{
	const size_t limit = flight->capacity * RS_BLOCK_SIZE / 2;
	struct journal_entry *entry = new_entry(event);

	entry->is_in_a_block = is_in_a_block;
	/* The merge may have dated it later than its block does, which is what a window reads. */
	if (is_in_a_block)
		entry->event.time = MIN(event->time, flight->capture->decoders[event->cpu].time);
	*flight->journal_end = entry;
	flight->journal_end = &entry->next;
	flight->journal_size += entry->size;

	/* A storm of forks, or a busy source, shortens the window rather than take more memory. */
	while (flight->journal && flight->journal_size > limit)
		retire_oldest_entry(flight);
}

void flight_trim(struct flight *flight)
{
	while (flight->journal && flight->journal->event.time <= flight->window_start)
		retire_oldest_entry(flight);
}
