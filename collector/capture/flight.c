// SPDX-License-Identifier: MIT
#include "capture/flight.h"

#include <stdlib.h>
#include <string.h>

struct flight_slot {
	uint32_t cpu;
	uint64_t end_time; /* no record in the block is later */
};

struct journal_entry {
	struct journal_entry *next;
	struct event event;
	bool is_in_a_block;
	size_t size;
	uint32_t data[];
};

struct window_cpu {
	struct decoder decoder;
	struct rs_cursor tail;
	const uint8_t **blocks;
	uint8_t *unkept; /* copies of the blocks that are still in the ring */
};

static uint8_t *block_at(const struct flight *flight, uint64_t number)
{
	return flight->blocks + (size_t)(number % flight->capacity) * RS_BLOCK_SIZE;
}

static struct flight_slot *slot_at(const struct flight *flight, uint64_t number)
{
	return &flight->slots[number % flight->capacity];
}

static uint64_t oldest_block(const struct flight *flight)
{
	return flight->kept - MIN(flight->kept, flight->capacity);
}

/* Frequencies change too often for the journal, so they are read from a block as it goes. */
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

static void keep_block(void *context, uint32_t cpu, const uint8_t *block, uint64_t end_time)
{
	struct flight *flight = context;
	struct flight_slot *slot = slot_at(flight, flight->kept);

	if (flight->has_frequencies && flight->kept >= flight->capacity)
		salvage_frequencies(flight, block_at(flight, flight->kept));
	flight->window_start = MAX(flight->window_start, slot->end_time);
	*slot = (struct flight_slot){ .cpu = cpu, .end_time = end_time };
	memcpy(block_at(flight, flight->kept++), block, RS_BLOCK_SIZE);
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
	free(flight->blocks);
	free(flight->slots);
}

void flight_take(struct flight *flight, const struct event *event, bool is_in_a_block)
{
	const struct rs_format format = rs_format(event->type);
	const size_t text_size = format.has_text ? event->text_size : 0;
	const size_t size = sizeof(struct journal_entry) + format.size + text_size;
	struct journal_entry *entry;

	if (!system_state_wants(event) && !capture_task_dump_follows(flight->capture, event))
		return;
	entry = xcalloc(1, size);
	entry->size = size;
	entry->is_in_a_block = is_in_a_block;
	entry->event = *event;
	/* The merge may have moved it, and will not when it reads the block again. */
	if (is_in_a_block)
		entry->event.time = MIN(event->time, flight->capture->decoders[event->cpu].time);
	entry->event.fields = memcpy(entry->data, event->fields, format.size);
	if (format.has_text)
		entry->event.text = memcpy((char *)entry->data + format.size, event->text,
					   text_size);
	*flight->journal_end = entry;
	flight->journal_end = &entry->next;
	flight->journal_size += size;
}

void flight_end_round(struct flight *flight)
{
	/* In a storm of births the journal would outgrow the blocks: shorten the window instead. */
	const size_t limit = flight->capacity * RS_BLOCK_SIZE / 2;

	while (flight->journal && (flight->journal->event.time <= flight->window_start ||
				   flight->journal_size > limit)) {
		const struct event *event = &flight->journal->event;

		flight->window_start = MAX(flight->window_start, event->time);
		if (event->type == RS_CPU_STATE)
			system_state_expect_task_dump(&flight->system, event->time);
		else
			system_state_take(&flight->system, event);
		drop_oldest_entry(flight);
	}
}

/* Lists the CPU's kept blocks, and then copies of those that follow them in its ring. */
static void open_cpu(struct window *window, uint32_t number)
{
	const struct flight *flight = window->flight;
	const struct decoder *live = &flight->capture->decoders[number];
	const uint32_t unread = MIN(live->head - live->block, live->ring_size);
	const size_t unkept = (unread + RS_BLOCK_SIZE - 1) / RS_BLOCK_SIZE;
	struct window_cpu *cpu = &window->cpus[number];
	size_t count = 0;

	cpu->blocks = xcalloc(flight->capacity + unkept + 1, sizeof(*cpu->blocks));
	cpu->unkept = xcalloc(unkept, RS_BLOCK_SIZE);
	for (uint64_t block = oldest_block(flight); block < flight->kept; block++)
		if (slot_at(flight, block)->cpu == number)
			cpu->blocks[count++] = block_at(flight, block);
	for (uint32_t i = 0; i < unkept; i++)
		cpu->blocks[count + i] = memcpy(cpu->unkept + (size_t)i * RS_BLOCK_SIZE,
						live->ring + ((live->block + i * RS_BLOCK_SIZE) &
							      (live->ring_size - 1)),
						RS_BLOCK_SIZE);

	decoder_init_from_blocks(&cpu->decoder, number, cpu->blocks,
				 live->block - (uint32_t)count * RS_BLOCK_SIZE, &cpu->tail);
	decoder_refill(&cpu->decoder, live->block + unread, live->time_limit);
	merge_offer(&window->merge, &cpu->decoder);
}

void window_open(struct window *window, struct flight *flight, uint64_t end)
{
	const struct device *device = &flight->capture->device;

	*window = (struct window){
		.flight = flight,
		.end = end,
		.cpus = xcalloc(device->cpu_limit, sizeof(*window->cpus)),
		.entry = flight->journal,
	};
	merge_init(&window->merge, device->cpu_limit, 0);
	merge_begin(&window->merge, end + 1);
	for (uint32_t cpu = 0; cpu < device->cpu_limit; cpu++)
		if (device->rings[cpu])
			open_cpu(window, cpu);
}

void window_close(struct window *window)
{
	for (uint32_t cpu = 0; cpu < window->flight->capture->device.cpu_limit; cpu++) {
		free((void *)window->cpus[cpu].blocks);
		free(window->cpus[cpu].unkept);
	}
	free(window->cpus);
	merge_destroy(&window->merge);
}

const struct event *window_next(struct window *window)
{
	const bool has_event = window->is_held || merge_take(&window->merge, &window->event, 1);
	const struct event *event = has_event ? &window->event : NULL;
	const struct journal_entry *entry = window->entry;

	while (entry && (entry->is_in_a_block || entry->event.type == RS_CPU_STATE))
		entry = entry->next;
	window->entry = entry;
	window->is_held = false;
	if (!entry || entry->event.time > window->end ||
	    (event && event->time <= entry->event.time))
		return event;

	window->is_held = has_event;
	window->entry = entry->next;
	return &entry->event;
}
