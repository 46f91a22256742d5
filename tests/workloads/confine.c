// SPDX-License-Identifier: MIT
/* Runs a command in a namespace, or without a capability. */
#include <linux/capability.h>
#include <linux/sched.h>

#include "workload.h"

static void in_pid_namespace(char **command)
{
	MUST(unshare(CLONE_NEWPID));
	run_and_exit(command);
}

/* The command is root in the new namespace, with every capability there. */
static void in_user_namespace(char **command)
{
	MUST(unshare(CLONE_NEWUSER));
	write_file("/proc/self/uid_map", "0 0 1");
	run_and_exit(command);
}

/* The command's CLOCK_BOOTTIME is a day ahead. Not every architecture has time namespaces. */
static void in_time_namespace(char **command)
{
	MUST(unshare(CLONE_NEWTIME));
	write_file("/proc/self/timens_offsets", "7 86400 0");
	run_and_exit(command);
}

static void without_sys_admin(char **command)
{
	MUST(prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN));
	run_and_exit(command);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "pid", COMMAND, in_pid_namespace },
		{ "user", COMMAND, in_user_namespace },
		{ "time", COMMAND, in_time_namespace },
		{ "no-sys-admin", COMMAND, without_sys_admin },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
