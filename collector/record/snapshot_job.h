/* SPDX-License-Identifier: MIT */
/* Writes a flight recorder's window to a file: here and now, or in a child. */
#ifndef RECORD_SNAPSHOT_JOB_H
#define RECORD_SNAPSHOT_JOB_H

#include "capture/window.h"
#include "record/recording.h"

/* Closes the file. */
int write_window(struct recording *recording, struct flight *flight, uint64_t end,
		 struct output_file *file, struct writer_totals *totals);

struct snapshot_job {
	pid_t pid; /* 0 unless it is running */
	int exit_report_fd;
	bool failed;
	char exit_report[RS_EXIT_REPORT_SIZE];
};

/* The child has its own copy of the window, so recording goes on. It closes our file. */
int snapshot_job_start(struct snapshot_job *job, struct recording *recording, struct flight *flight,
		       uint64_t end, struct output_file *file);

/* Returns true, once, when it has ended. */
bool snapshot_job_reap(struct snapshot_job *job, bool wait);

#endif
