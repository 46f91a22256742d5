// SPDX-License-Identifier: MIT
#include "system/child.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/signals.h"

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user && *name && !name[strspn(name, "0123456789")] && strlen(name) < 10)
		user = getpwuid((uid_t)strtoul(name, NULL, 10));
	return user;
}

int child_prepare(struct child *child, char **command, const char *user, bool output_to_stderr)
{
	*child = (struct child){ .command = command, .output_to_stderr = output_to_stderr };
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

static int run(const struct child *child)
{
	int error;

	signals_restore();
	if (child->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (child->user && become(child->user))
		return EXIT_OUR_FAULT;

	execvp(child->command[0], child->command);
	error = errno;
	pr_err("cannot run '%s': %s.\n%s", child->command[0], strerror(error),
	       error == ENOENT ? "Check its spelling, and PATH." :
				 "Check that it is a program, and that it may be executed.");
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int child_start(struct child *child)
{
	const pid_t pid = fork();

	if (pid < 0)
		return fail("cannot start '%s': %s.\nFree some memory or end some processes.",
			    child->command[0], strerror(errno));
	if (!pid)
		_exit(run(child));
	child->pid = pid;
	signals_forward_to(pid);
	return 0;
}

bool child_reap(struct child *child, bool wait)
{
	siginfo_t info = { 0 };

	if (!child->pid)
		return true;
	/* Look first, so that no signal is forwarded to a pid that is free again. */
	if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) ||
	    !info.si_pid)
		return false;
	signals_forward_to(0);
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
	child->exit_status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
	return true;
}
