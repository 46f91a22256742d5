/* SPDX-License-Identifier: MIT */
/* Turns events into a Perfetto trace, in memory that does not grow with their number. */
#ifndef PERFETTO_WRITER_H
#define PERFETTO_WRITER_H

#include <sys/utsname.h>

#include "event.h"
#include "uapi/control.h"

#define TRACE_FORMAT_VERSION 1

struct writer;

struct trace_info {
	uint64_t events; /* those that the source was asked for */
	uint32_t cpu_limit;
	uint64_t start_time;
	uint64_t start_realtime;
	struct utsname system;
	bool compress;

	/* Names the kernel function at an address, or leaves "". */
	void (*name_function)(void *context, uint64_t address, char *name, size_t room);
	void *context;
};

struct writer_totals {
	uint64_t bytes;
	int error; /* the errno of a failed write */
	uint64_t untracked_allocations;
};

struct writer *writer_new(int fd, const struct trace_info *info);
void writer_free(struct writer *writer);

void writer_add(struct writer *writer, const struct event *event);

/* Makes the file hold all so far. No event from before @time is still to come. */
void writer_flush(struct writer *writer, uint64_t time);

/* Marks the file as whole. The source has ended every CPU with RS_CPU_STOPPED. */
void writer_finish(struct writer *writer, uint64_t time, const struct rs_cpu_count *cpus,
		   size_t cpu_count);

struct writer_totals writer_totals(const struct writer *writer);

#endif
