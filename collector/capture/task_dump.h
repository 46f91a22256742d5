/* SPDX-License-Identifier: MIT */
/* The tasks that already exist, as events: at the start, and after identity was lost. */
#ifndef CAPTURE_TASK_DUMP_H
#define CAPTURE_TASK_DUMP_H

#include "event/event.h"

struct task_dump {
	uint8_t *records;
	size_t size;
	size_t *order; /* offsets of the tasks, the oldest first */
	size_t count;
	size_t next;
	const uint8_t *rest; /* of the records of the last task yielded */
	struct event event;
};

/* Asks the module. The events are dated @time, and leave out anyone born since. */
int task_dump_take(struct task_dump *task_dump, int device_fd, uint32_t cpu, uint64_t time);
/* The same without command lines, and so without waiting for a process that is stuck. */
int task_dump_take_memory(struct task_dump *task_dump, int device_fd, uint64_t time);

/* After the last event it returns NULL, and is empty again. */
const struct event *task_dump_next(struct task_dump *task_dump);
void task_dump_destroy(struct task_dump *task_dump);

static inline bool task_dump_is_empty(const struct task_dump *task_dump)
{
	return !task_dump->records;
}

#endif
