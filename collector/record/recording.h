/* SPDX-License-Identifier: MIT */
/* The state of one recording, and the interface of the modes that decide where its events go. */
#ifndef RECORD_RECORDING_H
#define RECORD_RECORDING_H

#include "capture/capture.h"
#include "record/options.h"
#include "record/snapshot_command.h"
#include "record/syncer.h"
#include "system/child.h"
#include "system/output_file.h"
#include "writer/writer.h"

struct recording {
	struct record_options options;
	const struct mode *mode;
	struct child *child; /* runs options.command */
	struct capture capture;
	struct tracepoints tracepoints;
	struct trace_info info;
	struct output_file file;
	struct syncer *syncer; /* NULL without --sync or --rotate */
	int wakeup_fd; /* from supervisor_start() */
	int parent_fd; /* from background_fork() */
	uint64_t free_memory; /* in bytes, before the capture started */
	uint64_t memory_in_rings; /* with a ring for each possible CPU */
	uint64_t armed_time; /* when the supervisor was armed */
	bool shows_progress;
	bool is_committed; /* see recording_commit() */
	uint32_t snapshots_asked; /* the module's count of requests, before the last round began */
	char *summary; /* NULL unless it has yet to be printed */

	/* The mode sets the rest. */
	void *state; /* private to the mode */
	uint64_t due; /* the time by which the mode wants a round, or 0 */
	bool is_done; /* the mode wants no more rounds */
	bool is_busy; /* the mode is writing a snapshot, and cannot begin another */
	struct snapshot_commands snapshot_commands;
	struct writer_totals totals; /* of all that has been written */
	char *destination; /* what the summary names, if not just the file; record() frees it */
};

/* A mode takes the capture's events and writes them. Its hooks return 0, or -1 on failure. */
struct mode {
	/* Runs before the capture starts. It checks what it can, and changes no file. */
	int (*prepare)(struct recording *recording);
	/* Runs once the capture has started, before its first round. */
	int (*begin)(struct recording *recording);
	/* Takes all events of a round. With @flush, a file that is being written must hold them. */
	int (*take_round)(struct recording *recording, bool flush, bool wants_snapshot);
	/* Takes capture_stop()'s round, completes the file, and reports write errors. */
	int (*finish)(struct recording *recording);
	/* Frees the state. It runs whenever prepare() has, whatever has failed. */
	void (*destroy)(struct recording *recording);
	/* Optional. Returns whether it needs no round until a ring fills or someone asks. */
	bool (*can_sleep)(const struct recording *recording);
};

/*
 * Lets the recording take the place of earlier files. If it ends before this, it has recorded
 * nothing: the mode's finish() is left out, and every file is as it was.
 */
static inline void recording_commit(struct recording *recording)
{
	recording->is_committed = true;
	output_file_commit(&recording->file);
}

/* Call this before a later file is begun: many boards learn the date only some time after boot. */
static inline void recording_follow_wall_clock(struct recording *recording)
{
	recording->info.start_realtime = capture_realtime_at_start(&recording->capture);
	recording->info.start_log_time = capture_log_time_at_start(&recording->capture);
}

extern const struct mode stream_mode, rotate_mode, flight_mode, viewer_mode;

#endif
