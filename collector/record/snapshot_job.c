// SPDX-License-Identifier: MIT
/* Turns a window into a segment, and runs the child that does so during a recording. */
#include "record/snapshot_job.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/errand.h"
#include "base/pages.h"
#include "base/units.h"
#include "record/segment.h"

/* What must be read from the device before the fork, because a child gives the device up. */
struct snapshot_input {
	struct window window;
	struct task_dump task_dump;
};

static int gather_input(struct snapshot_input *input, struct recording *recording,
			struct flight *flight, uint64_t end)
{
	if (task_dump_take_memory(&input->task_dump, recording->capture.device.fd, end))
		return -1;
	recording_follow_wall_clock(recording);
	window_open(&input->window, flight, end);
	return 0;
}

static uint64_t window_start(const struct window *window)
{
	return MIN(window->flight->window_start, window->end);
}

/* Follows the events from before the window. Returns the first one in it, or NULL. */
static const struct event *skip_to_start(struct window *window, struct segment_cpus *cpus)
{
	const uint64_t start = window_start(window);
	const struct event *event;

	while ((event = window_next(window)) && event->time <= start) {
		segment_cpus_take(cpus, event);
		if (event->type == RS_FREQUENCY)
			system_state_take_frequency(&window->flight->system, event);
	}
	return event;
}

/* Writes and frees @input, and closes @file. Returns 0, or -1 after saying why. */
static int write_snapshot(struct snapshot_input *input, const struct trace_info *info,
			  struct output_file *file, struct writer_totals *totals)
{
	struct window *window = &input->window;
	const uint64_t start = window_start(window);
	uint64_t flushed = start;
	struct segment_cpus cpus;
	const struct event *event;
	struct writer *writer;

	segment_cpus_init(&cpus, info->cpu_limit);
	event = skip_to_start(window, &cpus);
	writer = segment_begin(file->fd, info, start, &window->flight->system, &cpus);
	for (; event; event = window_next(window)) {
		/* Flush as a live capture does, to keep the packets in order and memory flat. */
		if (event->time - flushed > NS_PER_S) {
			flushed = event->time;
			writer_flush(writer, flushed);
		}
		segment_cpus_take(&cpus, event);
		writer_add(writer, event);
	}
	segment_add_rss(writer, &input->task_dump);
	*totals = segment_end(writer, window->end, &cpus);
	segment_cpus_destroy(&cpus);
	window_close(window);

	/* Whatever set off the snapshot may be followed by a reset. */
	if (!totals->error)
		totals->error = output_file_sync(file);
	/* A part of the window is better than nothing, but not than an earlier trace. */
	if (totals->error && file->has_earlier)
		totals->bytes = 0;
	if (totals->bytes)
		output_file_commit(file);
	return output_file_close(file, totals->error);
}

int write_window(struct recording *recording, struct flight *flight, uint64_t end,
		 struct output_file *file, struct writer_totals *totals)
{
	struct snapshot_input input;

	if (gather_input(&input, recording, flight, end))
		return -1;
	return write_snapshot(&input, &recording->info, file, totals);
}

/* Writes the snapshot, and says in @job how that went. */
static void run_job(struct snapshot_job *job, struct snapshot_input *input,
		    const struct trace_info *info, struct output_file *file)
{
	const uint64_t span = input->window.end - window_start(&input->window);
	struct writer_totals totals;

	job->failed = !info->context || write_snapshot(input, info, file, &totals);
	if (job->failed)
		snprintf(job->exit_report, sizeof(job->exit_report), "%s\n", first_error());
	else
		snprintf(job->exit_report, sizeof(job->exit_report),
			 "Wrote the last %s to %s (%s).\n", format_duration(span).text, file->name,
			 format_size(totals.bytes).text);
}

/* Runs the job, and writes its report to @exit_report_fd. Returns the exit status. */
static int run_child(struct snapshot_input *input, struct recording *recording,
		     struct output_file *file, int exit_report_fd)
{
	struct flight *flight = input->window.flight;
	struct trace_info info = recording->info;
	struct snapshot_job job;

	/* If the collector is killed, the capture must still end. */
	close(recording->capture.device.fd);
	setpriority(PRIO_PROCESS, 0, 0);
	errands_wait_longer();
	forget_errors();

	/* The parent goes on using its netlink socket, so kernel symbols need another. */
	info.context = control_open();
	run_job(&job, input, &info, file);
	dprintf(exit_report_fd, "%s", job.exit_report);
	/* Each block that the parent has overwritten since the fork is ours alone. */
	pages_free(flight->blocks);
	return job.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int snapshot_job_start(struct snapshot_job *job, struct recording *recording, struct flight *flight,
		       uint64_t end, struct output_file *file)
{
	struct snapshot_input input;
	int ends[2] = { -1, -1 };
	pid_t pid = -1;

	if (gather_input(&input, recording, flight, end))
		return -1;
	if (!pipe2(ends, O_CLOEXEC))
		pid = fork();
	if (!pid)
		pages_exit(run_child(&input, recording, file, ends[1]));
	close(ends[1]);

	/* A board that has no room for one more process is just what a snapshot should show. */
	if (pid < 0) {
		close(ends[0]);
		*job = (struct snapshot_job){ .has_run_here = true };
		run_job(job, &input, &recording->info, file);
		return 0;
	}
	window_close(&input.window);
	task_dump_destroy(&input.task_dump);
	*job = (struct snapshot_job){ .pid = pid, .exit_report_fd = ends[0] };
	return output_file_close(file, 0);
}

bool snapshot_job_reap(struct snapshot_job *job, bool wait)
{
	int status;

	if (job->has_run_here) {
		job->has_run_here = false;
		return true;
	}
	if (!job->pid || waitpid(job->pid, &status, wait ? 0 : WNOHANG) != job->pid)
		return false;
	job->pid = 0;
	job->failed = status != 0;
	if (read(job->exit_report_fd, job->exit_report, sizeof(job->exit_report) - 1) <= 0)
		copy_text(job->exit_report, sizeof(job->exit_report),
			  "the process that was writing the snapshot died.\n"
			  "If memory is short, give a smaller --flight.\n",
			  SIZE_MAX);
	close(job->exit_report_fd);
	return true;
}
