// SPDX-License-Identifier: MIT
/* ringside record: joins a capture to a mode, until something ends it. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "system/background.h"
#include "system/board.h"
#include "cli/cli.h"
#include "system/loader.h"
#include "system/notify.h"
#include "record/recording.h"
#include "system/signals.h"
#include "record/summary.h"

/* With the time that a flush takes, the file is then never a second behind. */
#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

/* Enough to keep up among hundreds of busy threads, and no match for a real-time one. */
#define NICENESS (-10)

static const struct mode *mode_of(const struct recording *recording)
{
	if (recording->options.flight_size)
		return &flight_mode;
	return recording->options.rotate_size ? &rotate_mode : &stream_mode;
}

static void name_function(void *control, uint64_t address, char *name, size_t room)
{
	control_symbol(control, address, name, room);
}

void add_census_rss(struct writer *writer, struct task_dump *task_dump)
{
	const struct event *event;

	while ((event = task_dump_next(task_dump)))
		if (event->type == RS_RSS)
			writer_add(writer, event);
}

static void describe(struct recording *recording, const struct capture_config *config,
		     const struct module_status *status)
{
	const struct stack_options *stacks = &recording->options.stacks;
	struct trace_info *info = &recording->info;

	*info = (struct trace_info){
		.events = config->events,
		.cpu_limit = status->cpu_limit,
		.compress = recording->options.compress,
		.name_function = name_function,
		.context = recording->capture.control,
		.stack_kinds = config->stacks.kinds,
		.frequency = config->stacks.kinds & 1u << RS_STACK_CPU ? config->stacks.frequency :
									 0,
		.min_wait = stacks->min_wait,
		.binaries = &recording->capture.mappings.binaries,
	};
	for (size_t i = 0; i < stacks->probe_count; i++)
		info->probes[i] = (struct probed_function){ stacks->probes[i].function,
							    !stacks->probes[i].file.size };
	uname(&info->system);
	kernel_boot_id(info->boot_id, sizeof(info->boot_id));
}

/* Exactly 0 on a system that has never slept, which two readings of the clocks would blur. */
static uint64_t time_suspended(void)
{
	const uint64_t boot = read_clock(CLOCK_BOOTTIME), monotonic = read_clock(CLOCK_MONOTONIC);

	return boot - MIN(monotonic, boot);
}

static int attach(struct recording *recording)
{
	struct stack_options *stacks = &recording->options.stacks;
	const struct capture *capture = &recording->capture;

	if (stacks->config.kinds &&
	    control_stacks(capture->control, capture->device.token, &stacks->config))
		return -1;
	for (size_t i = 0; i < stacks->probe_count; i++)
		if (probe_attach(&stacks->probes[i], capture->control, capture->device.token))
			return -1;
	return 0;
}

static int start(struct recording *recording, const struct capture_config *config,
		 const struct module_status *status)
{
	struct capture *capture = &recording->capture;
	struct trace_info *info = &recording->info;

	describe(recording, config, status);
	recording->snapshots_asked = status->snapshots_asked;
	if (mode_of(recording)->prepare(recording))
		return -1;
	recording->signal_fd = signals_catch();
	if (recording->signal_fd < 0 || capture_start(capture, config, status))
		return -1;
	/* What was recorded since the module was loaded is worth keeping all the same. */
	capture->has_failed = attach(recording);
	if (capture->has_failed && !status->is_running)
		return -1;

	info->start_time = capture->start_time;
	info->start_realtime = read_clock(CLOCK_REALTIME) -
			       (capture_now(capture) - info->start_time);
	info->start_monotonic = info->start_time - time_suspended();
	return mode_of(recording)->begin(recording);
}

static void update_progress(const struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	struct module_status status;

	if (control_status(capture->control, &status))
		return;
	show_progress(capture_now(capture) - capture->start_time, &status, recording->totals.bytes);
	module_status_destroy(&status);
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	struct module_status status;

	if (wants_snapshot) {
		if (control_status(recording->capture.control, &status))
			return -1;
		recording->snapshots_asked = status.snapshots_asked;
		module_status_destroy(&status);
	}
	if (capture_collect(&recording->capture) ||
	    mode_of(recording)->take_round(recording, flush, wants_snapshot))
		return -1;
	if (flush && recording->shows_progress)
		update_progress(recording);
	return 0;
}

/* Sleeps until there is work or @until comes. Returns false if it is time to end. */
static bool await_work(struct recording *recording, uint64_t until, bool *wants_snapshot)
{
	const uint64_t now = capture_now(&recording->capture), wait = until - MIN(now, until);
	const struct timespec timeout = { (time_t)(wait / NS_PER_S), (long)(wait % NS_PER_S) };
	struct pollfd fds[] = {
		{ .fd = recording->capture.device.fd,
		  .events = POLLIN | (recording->is_busy ? 0 : POLLPRI) },
		{ .fd = recording->signal_fd, .events = POLLIN },
		{ .fd = mappings_fd(&recording->capture.mappings), .events = POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
	*wants_snapshot = signals_take_snapshot_request() || fds[0].revents & POLLPRI;
	if (fds[1].revents) {
		signals_acknowledge();
		if (recording->options.command && child_reap(&recording->child, false))
			return false;
	}
	return !(fds[0].revents & POLLHUP) && !signals_end_requested();
}

static int take_rounds(struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	const uint64_t duration = recording->options.duration;
	const uint64_t end = duration ? capture->owned_since + duration : UINT64_MAX;
	uint64_t next_flush = capture_now(capture) + FLUSH_PERIOD_NS;
	bool wants_snapshot;

	/* A round leaves out the last moments, so come a little after what is due. */
	while (await_work(recording,
			  MIN(MIN(next_flush, end), recording->due && !recording->is_busy ?
							    recording->due + NS_PER_MS :
							    UINT64_MAX),
			  &wants_snapshot)) {
		const uint64_t now = capture_now(capture);

		if (now >= end)
			break;
		if (take_round(recording, now >= next_flush, wants_snapshot))
			return -1;
		if (now >= next_flush)
			next_flush = now + FLUSH_PERIOD_NS;
	}
	return 0;
}

static int run(struct recording *recording)
{
	/* Find out now that the disk is full, and not after the command has begun. */
	if (take_round(recording, true, false))
		return -1;

	notify_ready();
	if (recording->options.command && child_start(&recording->child))
		return -1;
	if (recording->options.background)
		background_detach(recording->parent_fd);
	errno = 0;
	if (getpriority(PRIO_PROCESS, 0) > NICENESS && !errno)
		setpriority(PRIO_PROCESS, 0, NICENESS);
	return take_rounds(recording);
}

/* Completes the file, and leaves word with the module for `stop` and `status`. */
static int finish(struct recording *recording, int result)
{
	struct capture *capture = &recording->capture;
	char *summary, *exit_report;

	if (capture_stop(capture))
		result = -1;
	if (recording->shows_progress)
		erase_progress();
	if (mode_of(recording)->finish(recording) || capture->has_failed)
		result = -1;

	/* The kernel counts these only at the end, so they belong to no part of a capture. */
	if (mode_of(recording) != &stream_mode)
		recording->totals.missed_returns += capture->final.missed_calls;
	summary = summarize(&capture->final, capture->stop_time - capture->start_time,
			    recording->destination ? recording->destination : recording->file.name,
			    &recording->totals);
	fputs(summary, stderr);
	exit_report = xasprintf("%s%s%s", result ? first_error() : "", result ? "\n" : "", summary);
	control_report(capture->control, capture->device.token, result, exit_report);
	free(exit_report);
	free(summary);
	return result;
}

static int record_with(struct recording *recording, struct control *control,
		       const struct module_status *status)
{
	struct capture_config config;
	int result;

	if (record_options_capture_config(&recording->options, status, &config) ||
	    capture_open(&recording->capture, control))
		return -1;
	result = start(recording, &config, status);
	if (!result)
		result = finish(recording, run(recording));
	else if (recording->capture.start_time)
		control_report(control, recording->capture.device.token, true, first_error());
	mode_of(recording)->destroy(recording);
	free(recording->destination);
	output_file_close(&recording->file, 0);
	capture_close(&recording->capture);
	return result;
}

static int record(struct recording *recording)
{
	const struct record_options *options = &recording->options;
	struct module_status status;
	struct control *control;
	int result;

	if (child_prepare(&recording->child, options->command, options->user,
			  !strcmp(options->output, "-")))
		return -1;
	for (size_t i = 0; i < options->stacks.probe_count; i++)
		if (probe_locate(&recording->options.stacks.probes[i]))
			return -1;
	if (options->background && (recording->parent_fd = background_fork()) < 0)
		return -1;
	recording->shows_progress = isatty(STDERR_FILENO) && !options->command &&
				    !options->background;

	control = load_module_if_needed() ? NULL : open_module(&status);
	if (!control)
		return -1;
	result = record_with(recording, control, &status);
	module_status_destroy(&status);
	control_close(control);
	return result;
}

static int run_record(int argc, char **argv)
{
	struct recording recording = { .file.fd = -1 };
	struct child *child = &recording.child;
	int result;

	if (record_options_parse(&recording.options, argc, argv))
		return recording.options.command ? EXIT_OUR_FAULT : EXIT_USAGE;
	result = record(&recording);
	if (!recording.options.command)
		return result ? EXIT_FAILURE : EXIT_SUCCESS;

	/* The end of a capture is no reason to kill someone's build, or their server. */
	if (!child_reap(child, false) && !signals_end_requested())
		fprintf(stderr, "Recording has ended. Waiting for '%s' to end too.\n",
			child->command[0]);
	child_reap(child, true);
	return result ? EXIT_OUR_FAULT : child->exit_status;
}

const struct subcommand record_command = {
	.name = "record",
	.summary = "record the whole system into a Perfetto trace",
	.run = run_record,
	.help = "Usage: ringside record [OPTION...] [-- COMMAND...]\n"
		"\n"
		"Records the whole system until Ctrl-C, --duration, 'ringside stop' or the end of\n"
		"COMMAND. Open the file at https://ui.perfetto.dev\n"
		"\n"
		"  -o, --output FILE    where to write (trace.pftrace); - is standard output.\n"
		"                       An earlier FILE is kept as FILE.old\n"
		"  -e, --events LIST    groups or events from 'ringside list', or calls such as sys_read.\n"
		"                       A leading + or - changes the default, " RS_DEFAULT_GROUPS
		"\n"
		"  -p, --pid LIST       limit syscall, fault, alloc, stacks and probes to these pids, or\n"
		"                       to 'command', and their children\n"
		"  -d, --duration TIME  stop after this long, as in 10s, 200ms or 2m\n"
		"  -b, --buffer SIZE    each CPU's ring, from 64k to 1G (4M)\n"
		"      --compress       make a smaller file, for more CPU time\n"
		"      --background     return once recording has begun\n"
		"      --user NAME      run COMMAND as this user\n"
		"      --stacks LIST    cpu, offcpu, waker, alloc, lock or probe\n"
		"  -F, --frequency HZ   of the cpu stacks on each CPU (99)\n"
		"      --unwind HOW     dwarf[:SIZE] copies the stack (8k); fp is cheaper, but needs\n"
		"                       frame pointers. The default is dwarf, if libdw is built in\n"
		"      --min-wait TIME  leave out the stacks of shorter waits (1ms)\n"
		"      --probe WHAT     a slice for each call of kernel:FUNCTION or user:PATH:FUNCTION\n"
		"      --flight SIZE    keep the newest SIZE in memory. Write it at the end, and to a\n"
		"                       numbered file on 'ringside snapshot', SIGUSR1 or a trigger\n"
		"      --trigger WHAT   wakeup:TIME[:THREAD], irq:TIME, block:TIME, oom or marker:NAME\n"
		"      --after TIME     from a trigger to its snapshot (1s)\n"
		"      --rotate SIZE    go on to the next numbered file at this size\n"
		"      --keep N         delete the oldest numbered files, and leave N\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside record -- make\n"
		"  ringside record -e +syscall,+fault -p command -- ./app\n"
		"  ringside record --stacks cpu,offcpu,waker -p command -- ./app\n"
		"  ringside record --probe user:libc:malloc --probe kernel:vfs_read -d 1s\n"
		"  ringside record --background; ./reproduce-the-stall; ringside stop\n"
		"  ringside record --flight 16M --trigger wakeup:5ms:audio --keep 3\n"
		"  ssh root@board ringside record -d 5s --compress -o - >board.pftrace\n"
		"\n"
		"Exit status: 0 done, 1 failed, 2 wrong usage. With a COMMAND it is the command's,\n"
		"or 125 if ringside failed, 126 if COMMAND cannot be run, 127 if it is not found.\n",
};
