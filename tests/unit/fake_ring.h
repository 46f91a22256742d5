/* SPDX-License-Identifier: MIT */
/* Stands in for the module: writes one CPU's ring as uapi/ring.h lays it out. */
#ifndef FAKE_RING_H
#define FAKE_RING_H

#include "ring/decoder.h"

#define RING_SIZE RS_MIN_RING_SIZE
/* The current task in every block. */
#define RING_TID 7

struct ring {
	uint8_t *data; /* the test frees it */
	uint64_t time; /* of the last record */
	uint32_t head;
	uint32_t written; /* how many records */
	struct rs_cursor tail;
	struct decoder decoder;
};

/* Makes an empty ring whose head and tail are at @position, and a decoder for it. */
void ring_init(struct ring *ring, uint32_t cpu, uint32_t position);

/* Adds an RS_IRQ_ENTRY, @delta ns after the last. The irq numbers count the records from 0. */
void ring_add_record(struct ring *ring, uint32_t delta, uint32_t text_size);

/* Returns the number of such a record. */
static inline uint32_t irq_number(const struct event *event)
{
	const struct rs_irq *irq = event->fields;

	return irq->number;
}

#endif
