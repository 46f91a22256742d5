/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_BUFFERS_H
#define RS_BUFFERS_H

#include <linux/wait.h>

#include "ring.h"

extern wait_queue_head_t rs_readers;

u32 rs_buffers_size_limit(void);
int rs_buffers_create(u32 ring_size);
void rs_buffers_destroy(void);

void rs_buffers_open(void);
void rs_buffers_resume(void);
void rs_buffers_close(void);

void *rs_buffers_area(unsigned long area, size_t *size);
bool rs_buffers_want_reader(void);
bool rs_buffers_count(unsigned int cpu, struct rs_cpu_count *count);

#endif
