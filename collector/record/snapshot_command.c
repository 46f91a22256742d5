// SPDX-License-Identifier: MIT
#include "record/snapshot_command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pages.h"
#include "system/affinity.h"
#include "system/child.h"
#include "system/oom.h"
#include "system/signals.h"

/* A missing number is "" and never 0, since `kill 0` would signal the caller's whole group. */
static void set_number(const char *name, uint64_t number)
{
	char text[24] = "";

	if (number)
		snprintf(text, sizeof(text), "%" PRIu64, number);
	setenv(name, text, true);
}

/* Runs in the new process. Names come from the traced programs, so none is put in the command. */
static int run(const char *command, const char *file, const struct snapshot_reason *reason)
{
	signals_restore();
	affinity_restore();
	oom_restore();
	pages_restore();
	setpriority(PRIO_PROCESS, 0, 0);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);

	setenv("RINGSIDE_FILE", file, true);
	setenv("RINGSIDE_TRIGGER", reason->trigger, true);
	set_number("RINGSIDE_PID", reason->pid);
	set_number("RINGSIDE_TID", reason->tid);
	set_number("RINGSIDE_LATENCY_NS", reason->latency);
	execl("/bin/sh", "sh", "-c", command, NULL);
	pr_err("cannot run /bin/sh for --run: %s.\nInstall a shell there.", strerror(errno));
	return EXIT_NOT_FOUND;
}

void snapshot_commands_start(struct snapshot_commands *commands, const char *command,
			     const char *file, const struct snapshot_reason *reason)
{
	for (size_t i = 0; i < MAX_SNAPSHOT_COMMANDS; i++) {
		pid_t pid;

		if (commands->pids[i])
			continue;
		pid = fork();
		if (!pid)
			_exit(run(command, file, reason));
		if (pid < 0)
			pr_warn("cannot start --run for %s: %s.", file, strerror(errno));
		else
			commands->pids[i] = pid;
		return;
	}
	pr_warn("not starting --run for %s: it is still running for %d earlier snapshots.", file,
		MAX_SNAPSHOT_COMMANDS);
}

void snapshot_commands_reap(struct snapshot_commands *commands, bool wait)
{
	for (size_t i = 0; i < MAX_SNAPSHOT_COMMANDS; i++) {
		const pid_t pid = commands->pids[i];
		int status;

		if (!pid || waitpid(pid, &status, wait ? 0 : WNOHANG) != pid)
			continue;
		commands->pids[i] = 0;
		if (WIFSIGNALED(status))
			pr_warn("the command of --run was ended by signal %d.", WTERMSIG(status));
		else if (WEXITSTATUS(status))
			pr_warn("the command of --run failed, with status %d.",
				WEXITSTATUS(status));
	}
}
