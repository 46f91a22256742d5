// SPDX-License-Identifier: MIT
/* Decodes a flight recorder's blocks, and merges in the events that only its journal has. */
#include "capture/window.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

struct window_cpu {
	struct decoder decoder;
	struct rs_cursor tail; /* the decoder needs one, and nobody reads it */
	const uint8_t **blocks; /* the oldest first */
	uint8_t *unkept; /* copies of the blocks that are still in the ring */
};

/* Lists the CPU's kept blocks, and then copies of those that follow them in its ring. */
static void open_cpu(struct window *window, uint32_t number)
{
	const struct flight *flight = window->flight;
	const struct decoder *live = &flight->capture->decoders[number];
	const uint32_t unread = MIN(live->head - live->block, live->ring_size);
	const size_t unkept = (unread + RS_BLOCK_SIZE - 1) / RS_BLOCK_SIZE;
	struct window_cpu *cpu = &window->cpus[number];
	size_t kept;

	cpu->blocks = xcalloc(flight->capacity + unkept + 1, sizeof(*cpu->blocks));
	cpu->unkept = xcalloc(unkept, RS_BLOCK_SIZE);
	kept = flight_list_blocks(flight, number, cpu->blocks);
	for (uint32_t i = 0; i < unkept; i++) {
		const uint32_t offset = (live->block + i * RS_BLOCK_SIZE) & (live->ring_size - 1);
		uint8_t *copy = cpu->unkept + (size_t)i * RS_BLOCK_SIZE;

		memcpy(copy, live->ring + offset, RS_BLOCK_SIZE);
		cpu->blocks[kept + i] = copy;
	}

	decoder_init_from_blocks(&cpu->decoder, number, cpu->blocks,
				 live->block - (uint32_t)kept * RS_BLOCK_SIZE, &cpu->tail);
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
		pages_free((void *)window->cpus[cpu].blocks);
		pages_free(window->cpus[cpu].unkept);
	}
	free(window->cpus);
	merge_destroy(&window->merge);
}

/* Returns the next entry whose event is in the window but in no block, or NULL. */
static const struct journal_entry *peek_journal(struct window *window)
{
	const struct journal_entry *entry = window->entry;

	while (entry && (entry->is_in_a_block || entry->event.type == RS_CPU_STATE))
		entry = entry->next;
	window->entry = entry;
	if (entry && entry->event.time > window->end)
		return NULL;
	return entry;
}

const struct event *window_next(struct window *window)
{
	const bool has_event = window->is_held || merge_take(&window->merge, &window->event, 1);
	const struct journal_entry *entry = peek_journal(window);

	if (entry && (!has_event || entry->event.time < window->event.time)) {
		window->is_held = has_event;
		window->entry = entry->next;
		return &entry->event;
	}
	window->is_held = false;
	return has_event ? &window->event : NULL;
}
