/* SPDX-License-Identifier: MIT */
/* Runs the COMMAND of --run after each snapshot, while the recording goes on. */
#ifndef RECORD_SNAPSHOT_COMMAND_H
#define RECORD_SNAPSHOT_COMMAND_H

#include <sys/types.h>

#include "uapi/events.h"
#include "base/base.h"

/* A command that hangs must not fill the board with copies of itself. */
#define MAX_SNAPSHOT_COMMANDS 4

/* The first trigger that fired for a snapshot. All zeros if it was asked for instead. */
struct snapshot_reason {
	char trigger[RS_MAX_MARKER + 1];
	uint32_t pid; /* 0 if the trigger concerns no thread, as is ->tid */
	uint32_t tid;
	uint64_t latency;
};

/* All zeros is a valid start. */
struct snapshot_commands {
	pid_t pids[MAX_SNAPSHOT_COMMANDS]; /* each is 0 unless it is running */
};

/* Starts @command in a shell, or else warns. It does not wait. */
void snapshot_commands_start(struct snapshot_commands *commands, const char *command,
			     const char *file, const struct snapshot_reason *reason);

/* Collects the commands that have ended, and warns of those that failed. It may @wait for all. */
void snapshot_commands_reap(struct snapshot_commands *commands, bool wait);

#endif
