// SPDX-License-Identifier: MIT
/* ringside record: its help and its exit status. record/ does the work. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/record_options.h"
#include "record/record.h"
#include "system/signals.h"

/* The end of a capture is no reason to kill someone's build, or their server. */
static void await_command(struct child *child)
{
	if (!child_reap(child, false) && !signals_end_requested())
		fprintf(stderr, "Recording has ended. Waiting for '%s' to end too.\n",
			child->command[0]);
	child_reap(child, true);
}

static int run_record(int argc, char **argv)
{
	struct record_options options;
	struct child child = { 0 };
	int result;

	if (record_options_parse(&options, argc, argv))
		return options.command ? EXIT_OUR_FAULT : EXIT_USAGE;
	result = record(&options, &child);
	if (!options.command)
		return exit_status_of(result);

	await_command(&child);
	if (result)
		return EXIT_OUR_FAULT;
	return child.exit_status;
}

const struct subcommand record_command = {
	.name = "record",
	.summary = "record the whole system into a Perfetto trace",
	.run = run_record,
	.exits_in_steps = true,
	.help = "Usage: ringside record [OPTION...] [-- COMMAND...]\n"
		"\n"
		"Records the whole system until Ctrl-C, --duration, 'ringside stop' or the end of\n"
		"COMMAND. Open the file at https://ui.perfetto.dev\n"
		"\n"
		"  -o, --output FILE    where to write (trace.pftrace); - is standard output.\n"
		"                       An earlier FILE is kept as FILE.old\n"
		"  -e, --events LIST    groups or events from 'ringside list', calls such as sys_read,\n"
		"                       or SYSTEM:EVENT from 'ringside list --all', as in 'i2c:*'.\n"
		"                       A leading + or - changes the default, " RS_DEFAULT_GROUPS
		"\n"
		"      --filter 'EVENT: TEST'  record a SYSTEM:EVENT only if its fields pass the test\n"
		"      --counter EVENT.FIELD[:KEY]  draw that field, once for each value of KEY\n"
		"      --poll NAME=FILE[@PERIOD]  draw the number in a file of /sys or /proc (100ms)\n"
		"      --pmu LIST       count cycles, instructions, cache-misses and so on, by thread\n"
		"  -p, --pid LIST       limit syscall, fault, alloc, SYSTEM:EVENT, stacks and probes to\n"
		"                       these pids or names, or to 'command', and their children\n"
		"  -d, --duration TIME  stop after this long, as in 10s, 200ms or 2m\n"
		"  -b, --buffer SIZE    each CPU's ring, from 64k to 1G (4M)\n"
		"      --compress       make a smaller file, for more CPU time\n"
		"      --sync TIME      sync the open file, so that a reset loses at most this much\n"
		"      --background     return once recording has begun\n"
		"      --name NAME      for status, stop and snapshot, when several captures run\n"
		"      --user NAME      run COMMAND as this user\n"
		"      --stacks LIST    cpu, offcpu, waker, alloc, lock, probe or event\n"
		"  -F, --frequency HZ   of the cpu stacks on each CPU (99)\n"
		"      --unwind HOW     dwarf[:SIZE] copies the stack (8k); fp is cheaper, but needs\n"
		"                       frame pointers. The default is dwarf, if libdw is built in\n"
		"      --min-wait TIME  leave out the stacks of shorter waits (1ms)\n"
		"      --probe WHAT     a slice for each call of kernel:FUNCTION or user:PATH:FUNCTION,\n"
		"                       or usdt:PATH:PROVIDER:NAME. A name may be a shell pattern\n"
		"      --leaks          follow the allocators of COMMAND or --pid, for 'report leaks'\n"
		"      --flight SIZE    keep the newest SIZE in memory. Write it at the end, and to a\n"
		"                       numbered file on 'ringside snapshot', SIGUSR1 or a trigger\n"
		"      --trigger WHAT   KIND:TIME[:NAME], where KIND is timer, wakeup, runnable, blocked,\n"
		"                       syscall, slice or softirq. Or irq:TIME, block:TIME, oom,\n"
		"                       marker:NAME, log:PATTERN or 'event:EVENT[: TEST]'\n"
		"      --after TIME     from a trigger to its snapshot (1s)\n"
		"      --run COMMAND    after each snapshot. The shell gets $RINGSIDE_FILE,\n"
		"                       $RINGSIDE_TRIGGER, $RINGSIDE_PID and $RINGSIDE_TID\n"
		"      --rotate SIZE    go on to the next numbered file at this size\n"
		"      --keep N         delete the oldest numbered files, and leave N\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside record --user me -- make\n"
		"  ringside record -e +syscall,+fault -p command -- ./app\n"
		"  ringside record --stacks cpu,offcpu,waker -p command -- ./app\n"
		"  ringside record --probe user:libc:malloc --probe kernel:vfs_read -d 1s\n"
		"  ringside record -e '+i2c:*' --filter 'i2c:i2c_result: ret < 0' --stacks event\n"
		"  ringside record --leaks -- ./app\n"
		"  ringside record --background; ./reproduce-the-stall; ringside stop\n"
		"  ringside record --flight 16M --trigger timer:5ms:audio --keep 3\n"
		"  ssh root@board ringside record -d 5s --compress -o - >board.pftrace\n"
		"\n"
		"Exit status: 0 done, 1 failed, 2 wrong usage. With a COMMAND it is the command's,\n"
		"or 125 if ringside failed, 126 if COMMAND cannot be run, 127 if it is not found.\n",
};
