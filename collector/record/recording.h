/* SPDX-License-Identifier: MIT */
/* What `record` shares with its modes. Functions that fail have said why. */
#ifndef RECORD_RECORDING_H
#define RECORD_RECORDING_H

#include "capture/capture.h"
#include "system/child.h"
#include "system/output_file.h"
#include "cli/record_options.h"
#include "writer/writer.h"

struct recording {
	struct record_options options;
	struct child child;
	struct capture capture;
	struct trace_info info;
	struct output_file file;
	int signal_fd;
	int parent_fd;
	bool shows_progress;
	uint32_t snapshots_asked; /* the module's count, before the last round began */

	/* The mode keeps these. */
	void *state;
	uint64_t due; /* when it wants a round at the latest, or 0 */
	bool is_busy; /* it cannot begin a snapshot now */
	struct writer_totals totals;
	char *destination; /* for the summary, if it is not just the file */
};

/* What becomes of the events. */
struct mode {
	/* Before the capture: checks what it can, and changes nothing. */
	int (*prepare)(struct recording *recording);
	int (*begin)(struct recording *recording);
	/* Each takes the events of a round. With @flush, the file must then hold them. */
	int (*take_round)(struct recording *recording, bool flush, bool wants_snapshot);
	int (*finish)(struct recording *recording);
	/* Whatever has happened, once prepare() has been called. */
	void (*destroy)(struct recording *recording);
};

extern const struct mode stream_mode, rotate_mode, flight_mode;

/* Gives the writer each process's memory, as a census has found it. */
void add_census_rss(struct writer *writer, struct task_dump *task_dump);

#endif
