/* SPDX-License-Identifier: MIT */
/* Follows what each CPU is in the middle of, to say what it was doing at its last event. */
#ifndef BLACKBOX_ACTIVITY_H
#define BLACKBOX_ACTIVITY_H

#include "blackbox/cursor.h"

enum cpu_ending { CPU_UNSEEN, CPU_RUNNING, CPU_IDLE, CPU_OFFLINE, CPU_UNKNOWN };

#define MAX_INSIDE 4

struct last_activity {
	enum cpu_ending ending;
	uint64_t time; /* of its last event */

	/* These are for CPU_RUNNING. */
	uint32_t tid, pid;
	char name[RS_COMM_SIZE];
	int prio, policy;
	char *inside[MAX_INSIDE]; /* printable, the outermost first, as in "sys_read on /dev/tty" */
	size_t depth;
};

struct activity {
	const struct bank *bank;
	struct map threads; /* by tid */
	struct activity_cpu *cpus;
};

void activity_init(struct activity *activity, const struct bank *bank);
void activity_destroy(struct activity *activity);

/* Takes the record of @cursor. All CPUs' records must come in the order of their times. */
void activity_take(struct activity *activity, const struct box_cursor *cursor);

/* Fills in @last, which last_activity_destroy() must then be given. */
void activity_of(struct activity *activity, uint32_t cpu, struct last_activity *last);
void last_activity_destroy(struct last_activity *last);

#endif
