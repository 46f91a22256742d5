/* SPDX-License-Identifier: MIT */
/* A frame is what `top` shows for one period, as tables. */
#ifndef TOP_FRAME_H
#define TOP_FRAME_H

#include "top/load.h"

enum { FRAME_CPUS, FRAME_THREADS, FRAME_IRQS, FRAME_DISKS, FRAME_TABLES };

/* The column by which threads are sorted. */
enum thread_order { BY_CPU, BY_RUNNABLE, BY_IO, BY_LATENCY, THREAD_ORDERS };

extern const char *const thread_order_names[THREAD_ORDERS];

struct frame_options {
	enum thread_order order;
	bool by_name;
	/* Returns whether to show a thread. @process is the name of its first thread, or "". */
	bool (*wants)(void *context, uint32_t pid, uint32_t tid, const char *name,
		      const char *process);
	void *context;
};

/* Fills @tables from @load, which has caught up with @time. The caller destroys each. */
void frame_make(struct table tables[FRAME_TABLES], const struct load *load, uint64_t time,
		const struct frame_options *options);

#endif
