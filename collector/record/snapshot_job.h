/* SPDX-License-Identifier: MIT */
/* Writes a flight recorder's window to a file, either in this process or in a child. */
#ifndef RECORD_SNAPSHOT_JOB_H
#define RECORD_SNAPSHOT_JOB_H

#include "capture/window.h"
#include "record/recording.h"

/*
 * Writes the window up to @end, closes @file, and sets @totals. Returns 0, or -1 after saying
 * why.
 */
int write_window(struct recording *recording, struct flight *flight, uint64_t end,
		 struct output_file *file, struct writer_totals *totals);

/* A child that writes one snapshot. */
struct snapshot_job {
	pid_t pid; /* 0 unless it is running */
	int exit_report_fd; /* a pipe from the child */
	bool has_run_here; /* there could be no child, and it has yet to be reaped */
	bool failed; /* snapshot_job_reap() sets this and the report */
	char exit_report[RS_EXIT_REPORT_SIZE];
};

/*
 * Forks a child that writes the window up to @end. It has its own copy of the memory, so
 * recording goes on. If there can be no child, it does the writing before it returns. Returns 0 and
 * closes our copy of @file, or returns -1 after saying why.
 */
int snapshot_job_start(struct snapshot_job *job, struct recording *recording, struct flight *flight,
		       uint64_t end, struct output_file *file);

/* Returns true, once, when the child has ended. With @wait, it waits for that. */
bool snapshot_job_reap(struct snapshot_job *job, bool wait);

#endif
