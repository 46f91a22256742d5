/* SPDX-License-Identifier: MIT */
/*
 * A task dump is the module's list of the tasks that exist, as RS_TASK_FOUND, RS_RSS and
 * RS_TASK_BLOCKED events. A capture needs one at its start, and after any loss of events of the
 * identity tier.
 */
#ifndef CAPTURE_TASK_DUMP_H
#define CAPTURE_TASK_DUMP_H

#include "event/event.h"

struct task_dump {
	uint8_t *records; /* as the device gave them, by tid */
	size_t size;
	size_t *offsets; /* of the RS_TASK_FOUND records, the oldest task first */
	size_t count;
	size_t next; /* an index into offsets[] */
	const uint8_t *rest; /* what follows the last record that was given */
	struct event event;
};

/*
 * Reads a dump into @dump, which must be empty. Its events have @cpu and @time, and leave out
 * any task born after @time. Returns 0, or -1 after saying why.
 */
int task_dump_take(struct task_dump *dump, int device_fd, uint32_t cpu, uint64_t time);

/* Does the same without command lines, which is quicker. */
int task_dump_take_memory(struct task_dump *dump, int device_fd, uint64_t time);

/* Returns the next event, lent until the next call. At the end, empties @dump and returns NULL. */
const struct event *task_dump_next(struct task_dump *dump);

/* Empties a dump that has not been read to its end. */
void task_dump_destroy(struct task_dump *dump);

static inline bool task_dump_is_empty(const struct task_dump *dump)
{
	return !dump->records;
}

#endif
