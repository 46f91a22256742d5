/* SPDX-License-Identifier: MIT */
/* Feeds events to the writer, and checks the packets that they cause. */
#ifndef WRITER_CASES_H
#define WRITER_CASES_H

#include "sample_tracepoints.h"
#include "symbols/binaries.h"
#include "writer/writer.h"

#define TEST_CPUS 2
#define MAX_CASE_STEPS 4

/* An event that happens on CPU 1, in task 5. */
struct step {
	enum rs_type type; /* 0 ends a list */
	const void *fields;
	const void *text;
	uint32_t text_size;
};

/* An event of type RS_@id whose fields are a struct rs_@kind. @data is a string or an array. */
#define STEP(id, kind, ...)                                              \
	{                                                                \
		RS_##id, &(const struct rs_##kind){ __VA_ARGS__ }, "", 0 \
	}
#define TEXT_STEP(id, data, kind, ...)                                                    \
	{                                                                                 \
		RS_##id, &(const struct rs_##kind){ __VA_ARGS__ }, data, sizeof(data) - 1 \
	}
#define ARRAY_STEP(id, data, kind, ...)                                               \
	{                                                                             \
		RS_##id, &(const struct rs_##kind){ __VA_ARGS__ }, data, sizeof(data) \
	}

/* The fields of a struct rs_task. */
#define TASK(tid_, tgid_, name) \
	.birth = (tid_), .tid = (tid_), .tgid = (tgid_), .parent = 0, .comm = name

/* The fields of a struct rs_request: a write of 4 KiB to the disk that every case has. */
#define REQUEST \
	.id = 1, .sector = 800, .disk = 9, .bytes = 4096, .op = RS_OP_WRITE, .flags = RS_REQ_SYNC

/* A stack of two kernel frames, which reads 'function_16 < function_32'. */
extern const uint64_t two_return_addresses[2];
#define KERNEL_STACK(kind_) \
	ARRAY_STEP(STACK, two_return_addresses, stack, .kind = (kind_), .kernel_count = 2)

/*
 * The test of one event. Every case starts with process 5, "sh", running on CPU 1; its second
 * thread 6, "worker"; and disk 9, "mmcblk0". The steps in @before follow at the times 1100, 1200
 * and so on, @event at 2000, and those in @after at 2100, 2200 and so on. Then the writer is
 * flushed.
 *
 * The packets from @event on must contain @expected, and must not if @event is left out. So a case
 * cannot pass with a handler that does nothing.
 */
struct writer_case {
	const char *name;
	struct step before[MAX_CASE_STEPS];
	struct step event;
	struct step after[MAX_CASE_STEPS];
	const char *expected; /* see assert_contains() */
};

/* Runs each case as a cmocka test of its own. Returns the number that failed. */
int run_writer_cases(const struct writer_case *cases, size_t count);

/* A trace that is being written to memory. Its time starts at 1000. */
struct test_trace {
	int fd;
	struct writer *writer;
	struct binaries binaries;
	struct tracepoints tracepoints;
};

/* Returns a trace of @events and of every kind of stack. test_trace_end() frees it. */
struct test_trace *test_trace_begin(struct rs_event_set events, bool compress);

/* Gives the writer the event that @step describes. */
void test_trace_add(struct test_trace *trace, uint64_t time, const struct step *step);

/* Finishes and frees the trace. Returns it as render_trace() does, for the caller to free. */
char *test_trace_end(struct test_trace *trace, uint64_t time);

/* Fails the test unless @text contains @pattern, in which " ... " stands for any text. */
void assert_contains(const char *text, const char *pattern);

#endif
