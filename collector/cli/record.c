// SPDX-License-Identifier: MIT
/* ringside record: joins a capture to a writer, until something ends it. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/capture.h"
#include "cli/background.h"
#include "cli/child.h"
#include "cli/cli.h"
#include "cli/record_options.h"
#include "cli/signals.h"
#include "cli/summary.h"

/* With the time that a flush takes, the file is then never a second behind. */
#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

/* Enough to keep up among hundreds of busy threads, and no match for a real-time one. */
#define NICENESS (-10)

struct recording {
	struct record_options options;
	struct child child;
	struct output_file file;
	struct capture capture;
	struct writer *writer;
	int signal_fd;
	int parent_fd;
	bool shows_progress;
};

static void name_function(void *control, uint64_t address, char *name, size_t room)
{
	control_symbol(control, address, name, room);
}

static int start(struct recording *recording, const struct module_status *status)
{
	const struct record_options *options = &recording->options;
	struct capture *capture = &recording->capture;
	struct trace_info info = {
		.cpu_limit = status->cpu_limit,
		.compress = options->compress,
		.name_function = name_function,
		.context = capture->control,
	};
	uint32_t ring_size;

	if (status->owner)
		return fail_busy(status);
	if (selection_resolve(&options->selection, status, &info.events) ||
	    record_options_ring_size(options, status->ring_limit, &ring_size) ||
	    output_file_prepare(&recording->file, options->output))
		return -1;
	recording->signal_fd = signals_catch();
	if (recording->signal_fd < 0 ||
	    capture_start(capture, info.events, ring_size, status->cpu_limit) ||
	    output_file_create(&recording->file))
		return -1;

	info.start_time = capture->start_time;
	info.start_realtime = read_clock(CLOCK_REALTIME) - (capture_now(capture) - info.start_time);
	uname(&info.system);
	recording->writer = writer_new(recording->file.fd, &info);
	return 0;
}

static void write_round(struct recording *recording)
{
	const struct event *event;

	while ((event = capture_next(&recording->capture)))
		writer_add(recording->writer, event);
}

static int drain(struct recording *recording)
{
	if (capture_collect(&recording->capture))
		return -1;
	write_round(recording);
	return 0;
}

static void flush(struct recording *recording)
{
	struct capture *capture = &recording->capture;
	struct module_status status;

	writer_flush(recording->writer, capture_catch_up(capture));
	if (recording->shows_progress && !control_status(capture->control, &status)) {
		show_progress(capture_now(capture) - capture->start_time, &status,
			      writer_totals(recording->writer).bytes);
		module_status_destroy(&status);
	}
}

/* Sleeps until a ring fills or @until comes. Returns false if it is time to end. */
static bool await_work(struct recording *recording, uint64_t until)
{
	const uint64_t now = capture_now(&recording->capture), wait = until - MIN(now, until);
	const struct timespec timeout = { (time_t)(wait / NS_PER_S), (long)(wait % NS_PER_S) };
	struct pollfd fds[] = {
		{ .fd = recording->capture.device.fd, .events = POLLIN },
		{ .fd = recording->signal_fd, .events = POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
	if (fds[1].revents) {
		signals_acknowledge();
		if (recording->options.command && child_reap(&recording->child, false))
			return false;
	}
	return !(fds[0].revents & POLLHUP) && !signals_end_requested();
}

static int stream(struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	const uint64_t duration = recording->options.duration;
	const uint64_t end = duration ? capture->start_time + duration : UINT64_MAX;
	uint64_t next_flush = capture_now(capture) + FLUSH_PERIOD_NS;

	while (!writer_totals(recording->writer).error &&
	       await_work(recording, MIN(next_flush, end))) {
		const uint64_t now = capture_now(capture);

		if (now >= end)
			break;
		if (drain(recording))
			return -1;
		if (now >= next_flush) {
			flush(recording);
			next_flush = now + FLUSH_PERIOD_NS;
		}
	}
	return 0;
}

static int run(struct recording *recording)
{
	/* Find out now that the disk is full, and not after the command has begun. */
	if (drain(recording))
		return -1;
	flush(recording);
	if (writer_totals(recording->writer).error)
		return -1;

	if (recording->options.command && child_start(&recording->child))
		return -1;
	if (recording->options.background)
		background_detach(recording->parent_fd);
	errno = 0;
	if (getpriority(PRIO_PROCESS, 0) > NICENESS && !errno)
		setpriority(PRIO_PROCESS, 0, NICENESS);
	return stream(recording);
}

/* Completes the file, and leaves word with the module for `stop` and `status`. */
static int finish(struct recording *recording, int result)
{
	struct capture *capture = &recording->capture;
	struct writer_totals totals;
	char *summary, *outcome;

	if (capture_stop(capture)) {
		result = -1;
		flush(recording);
	} else {
		write_round(recording);
		writer_finish(recording->writer, capture->merge.time, capture->final.cpus,
			      capture->final.cpu_count);
	}
	if (recording->shows_progress)
		erase_progress();
	totals = writer_totals(recording->writer);
	if (output_file_close(&recording->file, totals.error) || capture->has_failed)
		result = -1;

	summary = summarize(&capture->final, capture->stop_time - capture->start_time,
			    &recording->file, &totals);
	fputs(summary, stderr);
	if (asprintf(&outcome, "%s%s%s", first_error(), result ? "\n" : "", summary) < 0)
		out_of_memory();
	control_report(capture->control, capture->device.token, result, outcome);
	free(outcome);
	free(summary);
	return result;
}

static int record_with(struct recording *recording, struct control *control,
		       const struct module_status *status)
{
	int result = capture_open(&recording->capture, control);

	if (!result)
		result = start(recording, status);
	if (!result) {
		result = finish(recording, run(recording));
		writer_free(recording->writer);
	} else if (recording->capture.start_time) {
		control_report(control, recording->capture.device.token, true, first_error());
	}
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
	if (options->background && (recording->parent_fd = background_fork()) < 0)
		return -1;
	recording->shows_progress = isatty(STDERR_FILENO) && !options->command &&
				    !options->background;

	control = open_module(&status);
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
		"  -e, --events LIST    groups or events from 'ringside list' (sched,irq,block,kmem).\n"
		"                       A leading + or - changes that default\n"
		"  -d, --duration TIME  stop after this long, as in 10s, 200ms or 2m\n"
		"  -b, --buffer SIZE    each CPU's ring, from 64k to 1G (4M)\n"
		"      --compress       make a smaller file, for more CPU time\n"
		"      --background     return once recording has begun\n"
		"      --user NAME      run COMMAND as this user\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside record -- make\n"
		"  ringside record -d 10s -e +alloc,-irq -o allocations.pftrace\n"
		"  ringside record --background; ./reproduce-the-stall; ringside stop\n"
		"  ssh root@board ringside record -d 5s --compress -o - >board.pftrace\n"
		"\n"
		"Exit status: 0 done, 1 failed, 2 wrong usage. With a COMMAND it is the command's,\n"
		"or 125 if ringside failed, 126 if COMMAND cannot be run, 127 if it is not found.\n",
};
