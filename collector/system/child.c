// SPDX-License-Identifier: MIT
/* Starts the command, perhaps as another user, and collects its exit status. */
#include "system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pages.h"
#include "system/affinity.h"
#include "system/oom.h"
#include "system/signals.h"

/* Any number of this many digits fits in a uid_t. */
#define MAX_UID_DIGITS 9

/* Returns the user that has this name, or else this number, or NULL. */
static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	const size_t digits = strspn(name, "0123456789");

	if (!user && digits && digits <= MAX_UID_DIGITS && !name[digits])
		user = getpwuid((uid_t)strtoul(name, NULL, 10));
	return user;
}

int child_prepare(struct child *child, char **command, const char *user, bool output_to_stderr)
{
	*child = (struct child){
		.command = command,
		.output_to_stderr = output_to_stderr,
		.exec_fd = -1,
	};
	if (!user)
		return 0;
	child->user = find_user(user);
	if (!child->user)
		return fail("there is no user '%s'.\nGive --user a name or a uid from /etc/passwd.",
			    user);
	return 0;
}

static int become(const struct passwd *user)
{
	if (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) || setuid(user->pw_uid))
		return fail("cannot become %s: %s.\nRun ringside as root.", user->pw_name,
			    strerror(errno));
	setenv("HOME", user->pw_dir, true);
	setenv("USER", user->pw_name, true);
	setenv("LOGNAME", user->pw_name, true);
	return 0;
}

/* Runs in the new process. It returns, with an exit status, only if the command cannot be run. */
static int run(const struct child *child)
{
	int error;

	affinity_restore();
	oom_restore();
	pages_restore();
	if (child->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (child->user && become(child->user))
		return EXIT_OUR_FAULT;

	execvp(child->command[0], child->command);
	error = errno;
	if (error == ENOENT) {
		pr_err("cannot run '%s': %s.\nCheck its spelling, and PATH.", child->command[0],
		       strerror(error));
		return EXIT_NOT_FOUND;
	}
	pr_err("cannot run '%s': %s.\nCheck that it is a program, and that it may be executed.",
	       child->command[0], strerror(error));
	return EXIT_CANNOT_RUN;
}

/* Returns 0 if the @error is a signal that has asked for the end, or else -1 after saying why. */
static int explain_no_fork(struct child *child, int error)
{
	if (error != EINTR)
		return fail("cannot start '%s': %s.\nFree some memory or end some processes.",
			    child->command[0], strerror(error));
	child->exit_status = EXIT_SIGNALED + signals_end_requested();
	return 0;
}

int child_start(struct child *child)
{
	int ends[2] = { -1, -1 }, error;
	pid_t pid = -1;

	if (!pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		pid = signals_fork_command();
	error = errno;
	if (!pid) {
		const int status = run(child);

		/* An exec would have closed the pipe without a word. */
		dprintf(ends[1], "!");
		_exit(status);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return explain_no_fork(child, error);
	}
	child->exec_fd = ends[0];
	child->pid = pid;
	return 0;
}

bool child_exec_has_failed(struct child *child)
{
	ssize_t size = -1;
	char byte;

	if (child->exec_fd >= 0)
		size = read(child->exec_fd, &byte, 1);
	if (size >= 0) {
		child->exec_has_failed = size > 0;
		close(child->exec_fd);
		child->exec_fd = -1;
	}
	return child->exec_has_failed;
}

bool child_reap(struct child *child, bool wait)
{
	int options = WEXITED | WNOWAIT;
	siginfo_t info = { 0 };

	if (!child->pid)
		return true;
	if (!wait)
		options |= WNOHANG;
	/* Leave it a zombie at first, so that no signal is forwarded to a reused pid. */
	if (waitid(P_PID, (id_t)child->pid, &info, options) || !info.si_pid)
		return false;
	signals_forget_command();
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
	child->exit_status = info.si_status;
	if (info.si_code != CLD_EXITED)
		child->exit_status += EXIT_SIGNALED;
	return true;
}
