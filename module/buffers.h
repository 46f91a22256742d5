/* SPDX-License-Identifier: GPL-2.0-only */
/* The rings of a capture, as a set. ring.h writes to one of them. */
#ifndef RS_BUFFERS_H
#define RS_BUFFERS_H

#include "ring.h"
#include "wakeup.h"

/*
 * Gives each online CPU a ring of @ring_size bytes, and starts the clock. Returns 0 or a
 * negative errno. The rings refuse records until rs_buffers_open().
 */
int rs_buffers_create(u32 ring_size);

/* Frees the rings. No probe may be running. rs_buffers_count() works afterwards too. */
void rs_buffers_destroy(void);

/* Lets records in, and writes RS_CPU_RECORDING to the ring of each online CPU. */
void rs_buffers_open(void);

/*
 * Ends the gap in each ring that has room again, without waiting for its next record. That takes
 * an interrupt, so a nohz_full CPU is left to end its own.
 */
void rs_buffers_resume(void);

/* Keeps records out, and writes RS_CPU_STOPPED to the ring of each online CPU. */
void rs_buffers_close(void);

/* Returns the memory of @area, an RS_AREA_*, and sets *@size. Returns NULL if it has none. */
void *rs_buffers_area(unsigned long area, size_t *size);

/* Returns whether any ring is full enough to be worth draining. */
bool rs_buffers_want_reader(void);

/*
 * Fills in @count for the running or the last capture, without disturbing @cpu. Returns false if
 * @cpu took no part.
 */
bool rs_buffers_count(unsigned int cpu, struct rs_cpu_count *count);

#endif
