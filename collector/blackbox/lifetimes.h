/* SPDX-License-Identifier: MIT */
/* The tasks that a bank names, as the task dump that it never had. */
#ifndef BLACKBOX_LIFETIMES_H
#define BLACKBOX_LIFETIMES_H

#include "base/map.h"
#include "event/event.h"

struct lifetimes {
	uint64_t start; /* of the trace */
	struct map all; /* struct lifetime, by tid and birth */
	struct map processes; /* the pids among them */
	struct lifetime **by_age;
	size_t count;
	size_t next; /* the first that has not been given */
};

void lifetimes_init(struct lifetimes *lifetimes, uint64_t start);
void lifetimes_destroy(struct lifetimes *lifetimes);

/* Takes a description of @task from @time, in any order. @is_birth says that it is an RS_TASK_NEW. */
void lifetimes_add(struct lifetimes *lifetimes, const struct rs_task *task, uint64_t time,
		   bool is_birth);

/* Call this after the last lifetimes_add(). */
void lifetimes_sort(struct lifetimes *lifetimes);

/* Returns the next task that was born by @time, and whose birth the trace lacks; or NULL. */
const struct rs_task *lifetimes_next(struct lifetimes *lifetimes, uint64_t time);

#endif
