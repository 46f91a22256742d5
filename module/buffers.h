/* SPDX-License-Identifier: GPL-2.0-only */
/* The rings of a capture, as a set. ring.h writes to one of them. */
#ifndef RS_BUFFERS_H
#define RS_BUFFERS_H

#include "ring.h"
#include "wakeup.h"

/*
 * The captures whose rings may be written, for a source of records that has no probe of its own.
 * Either the RCU read lock or a hotplug callback may walk it.
 */
extern struct list_head rs_live_captures;

/*
 * Gives each online CPU a ring, starts the clock and makes @capture live. Returns 0 or a negative
 * errno. The rings refuse records until rs_buffers_open().
 */
int rs_buffers_create(struct rs_capture *capture);

/* Takes @capture off the live ones. They may go on writing to it for an RCU grace period. */
void rs_buffers_retire(struct rs_capture *capture);

/* Frees the rings. No probe may be running. rs_buffers_count() works afterwards too. */
void rs_buffers_destroy(struct rs_capture *capture);

/* Lets records in, and writes RS_CPU_RECORDING to the ring of each online CPU. */
void rs_buffers_open(struct rs_capture *capture);

/*
 * Ends the gap in each ring that has room again, without waiting for its next record. That takes
 * an interrupt, so a nohz_full CPU is left to end its own.
 */
void rs_buffers_resume(struct rs_capture *capture);

/* Keeps records out, and writes RS_CPU_STOPPED to the ring of each online CPU. */
void rs_buffers_close(struct rs_capture *capture);

/* Keeps each ring from starting another block. It is safe in any context, even in a panic. */
void rs_buffers_freeze(struct rs_capture *capture);

/* Returns the size of @area, an RS_AREA_*, or 0 if there is no such area. */
size_t rs_buffers_area_size(const struct rs_capture *capture, unsigned long area);

/* Maps @area over all of @vma. The caller has checked its size. */
int rs_buffers_map(const struct rs_capture *capture, unsigned long area,
		   struct vm_area_struct *vma);

/* Returns whether any ring is full enough to be worth draining. */
bool rs_buffers_want_reader(const struct rs_capture *capture);

/* Fills in @count without disturbing @cpu. Returns false if @cpu has taken no part. */
bool rs_buffers_count(const struct rs_capture *capture, unsigned int cpu,
		      struct rs_cpu_count *count);

#endif
