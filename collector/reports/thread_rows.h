/* SPDX-License-Identifier: MIT */
/* Divides threads among the rows of a table: one in each, or with --by-name all of one name. */
#ifndef REPORTS_THREAD_ROWS_H
#define REPORTS_THREAD_ROWS_H

#include "analysis/timeline.h"
#include "base/table.h"

struct thread_row {
	const struct thread *const *threads;
	size_t count;
	uint64_t ids[2]; /* its tid and pid; or by name, how many threads and processes it has */
	struct formatted priority;
};

/* Calls @add for each row of the threads that @wants accepts, in a timeline that has been run. */
void for_each_thread_row(const struct timeline *timeline, bool by_name,
			 bool (*wants)(const struct thread *thread),
			 void (*add)(void *context, const struct thread_row *row), void *context);

/* The columns that identify a row's threads in either case, and the cells that fill them. */
/* clang-format off */
#define NAME_AND_PRIORITY { "thread", "name", AS_TEXT }, { "priority", "priority", AS_TEXT }
#define THREAD_COLUMNS { "tid", "tid", AS_ID }, { NULL, "pid", AS_ID }, NAME_AND_PRIORITY
#define BY_NAME_COLUMNS \
	{ "threads", "threads", AS_COUNT }, { NULL, "processes", AS_COUNT }, NAME_AND_PRIORITY
#define THREAD_CELLS(row) \
	NUMBER((row)->ids[0]), NUMBER((row)->ids[1]), TEXT(thread_name((row)->threads[0])), \
	TEXT((row)->priority.text)
/* clang-format on */

#endif
