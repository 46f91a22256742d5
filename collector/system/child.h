/* SPDX-License-Identifier: MIT */
/* The COMMAND that is run while recording. Functions that fail have said why. */
#ifndef SYSTEM_CHILD_H
#define SYSTEM_CHILD_H

#include <pwd.h>
#include <sys/types.h>

#include "base/base.h"

/* As timeout(1) has them. */
#define EXIT_OUR_FAULT 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child {
	char **command;
	const struct passwd *user; /* NULL to stay who we are */
	bool output_to_stderr;
	pid_t pid; /* 0 unless it is running */
	int exit_status;
};

int child_prepare(struct child *child, char **command, const char *user, bool output_to_stderr);
int child_start(struct child *child);

/* Returns whether it has ended, and then ->exit_status is its own. */
bool child_reap(struct child *child, bool wait);

#endif
