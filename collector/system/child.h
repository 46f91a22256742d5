/* SPDX-License-Identifier: MIT */
/* Runs the COMMAND of `ringside record -- COMMAND`. */
#ifndef SYSTEM_CHILD_H
#define SYSTEM_CHILD_H

#include <pwd.h>
#include <sys/types.h>

#include "base/base.h"

/* These exit statuses mean what they do for timeout(1). */
#define EXIT_OUR_FAULT 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALED 128 /* plus the signal's number */

struct child {
	char **command; /* an argv */
	const struct passwd *user; /* NULL to stay who we are */
	bool output_to_stderr; /* the trace has taken standard output */
	int exec_fd; /* becomes readable once the command is, or cannot be, executed; or -1 */
	bool exec_has_failed;
	pid_t pid; /* 0 unless it is running */
	int exit_status; /* as a shell gives it: 128 plus the signal, if one killed it */
};

/* Fills in @child, and looks up @user, which may be NULL. Returns 0, or -1 after saying why. */
int child_prepare(struct child *child, char **command, const char *user, bool output_to_stderr);

/*
 * Forks and runs the command, unless a signal has asked for the end: then it counts as killed by
 * that. Returns 0, or -1 after saying why it cannot fork.
 */
int child_start(struct child *child);

/* Returns whether the command is known not to have been executed. It does not wait to know. */
bool child_exec_has_failed(struct child *child);

/* Returns true once the child has ended, or if it never began. With @wait, it waits for that. */
bool child_reap(struct child *child, bool wait);

#endif
