// SPDX-License-Identifier: MIT
/* --rotate: writes numbered segments, each of which begins just where the last one ended. */
#include <stdlib.h>

#include "record/recording.h"
#include "record/segment.h"
#include "system/numbered_files.h"

/* A file's size is checked this often: it overshoots by little, and the checks cost nothing. */
#define EVENTS_PER_CHECK 256

struct rotation {
	struct numbered_files files;
	struct system_state system;
	struct segment_cpus cpus;
	struct writer *writer; /* of the current file; NULL if that could not be opened */
	struct writer_totals finished; /* of the earlier files */
	uint64_t time; /* of the last event written */
	uint64_t header_size; /* the bytes in which this file restates the system's state */
	unsigned long kept; /* what prune() has left since this file was opened, or 0 */
	size_t unchecked; /* events since the size was last checked */
};

static int prepare(struct recording *recording)
{
	struct rotation *rotation = xcalloc(1, sizeof(*rotation));

	recording->state = rotation;
	system_state_init(&rotation->system);
	segment_cpus_init(&rotation->cpus, recording->info.cpu_limit);
	return numbered_files_init(&rotation->files, recording->options.output);
}

/* Deletes the oldest files, but the last one that is on the disk only once another is there too. */
static void prune(struct recording *recording)
{
	struct rotation *rotation = recording->state;
	unsigned long keep = recording->options.keep, unsynced;

	/* A recording that may yet come to nothing deletes nothing. */
	if (!keep || rotation->kept == keep || !recording->is_committed)
		return;
	unsynced = syncer_unsynced_files(recording->syncer);
	/* Those lie between that file and the open one. */
	if (unsynced)
		keep = MAX(keep, unsynced + 2);
	if (keep != rotation->kept)
		numbered_files_prune(&rotation->files, keep, 0);
	rotation->kept = keep;
}

static int open_segment(struct recording *recording)
{
	struct rotation *rotation = recording->state;
	struct numbered_files *files = &rotation->files;

	if (numbered_files_create(files, &recording->file))
		return -1;
	rotation->kept = 0;
	prune(recording);
	free(recording->destination);
	recording->destination = NULL;
	if (files->last != files->first)
		recording->destination = xasprintf("%lu files, the last of them %s",
						   files->last - files->first + 1, files->name);
	recording_follow_wall_clock(recording);
	rotation->writer = segment_begin(recording->file.fd, &recording->info, rotation->time,
					 &rotation->system, &rotation->cpus);
	return 0;
}

static int close_segment(struct recording *recording)
{
	struct rotation *rotation = recording->state;

	rotation->finished = writer_totals_add(
		rotation->finished, segment_end(rotation->writer, rotation->time, &rotation->cpus));
	rotation->writer = NULL;
	recording->totals = rotation->finished;
	syncer_add_finished(recording->syncer, &recording->file);
	return output_file_close(&recording->file, rotation->finished.error);
}

static int begin(struct recording *recording)
{
	struct rotation *rotation = recording->state;

	rotation->time = recording->capture.start_time;
	return open_segment(recording);
}

/* Ends the current file, and begins the next with each process's present memory sizes. */
static int rotate(struct recording *recording)
{
	struct rotation *rotation = recording->state;
	struct task_dump task_dump;

	if (close_segment(recording) || open_segment(recording))
		return -1;
	if (task_dump_take_memory(&task_dump, recording->capture.device.fd, rotation->time))
		return -1;
	segment_add_rss(rotation->writer, &task_dump);
	rotation->header_size = writer_size(rotation->writer);
	return 0;
}

/* However many tasks a file must restate first, it gets half of @limit in events too. */
static bool is_full(struct rotation *rotation, uint64_t limit)
{
	if (rotation->unchecked < EVENTS_PER_CHECK)
		return false;
	rotation->unchecked = 0;
	return writer_size(rotation->writer) >= MAX(limit, rotation->header_size + limit / 2);
}

/* Keeps the state that the next file must open with. */
static void follow(struct rotation *rotation, const struct capture *capture,
		   const struct event *event)
{
	segment_cpus_take(&rotation->cpus, event);
	if (system_state_wants(event))
		system_state_take(&rotation->system, event);
	else if (event->type == RS_FREQUENCY)
		system_state_take_frequency(&rotation->system, event);
	else if (capture_task_dump_follows(capture, event))
		system_state_expect_task_dump(&rotation->system, event->time);
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	struct rotation *rotation = recording->state;
	struct capture *capture = &recording->capture;
	const struct event *events = capture->batch;

	prune(recording);
	for (size_t count; (count = capture_take(capture));) {
		/* Events of one time, such as those of a task dump, stay in one file. */
		if (events[0].time > rotation->time &&
		    is_full(rotation, recording->options.rotate_size)) {
			if (rotate(recording))
				return -1;
		}
		rotation->time = events[count - 1].time;
		rotation->unchecked += count;
		for (size_t i = 0; i < count; i++)
			follow(rotation, capture, &events[i]);
		writer_add_all(rotation->writer, events, count);
	}
	if (flush) {
		rotation->time = capture_catch_up(capture);
		writer_flush(rotation->writer, rotation->time);
	}
	recording->totals = writer_totals_add(rotation->finished, writer_totals(rotation->writer));
	return recording->totals.error ? -1 : 0;
}

static int finish(struct recording *recording)
{
	const struct rotation *rotation = recording->state;

	if (rotation->writer)
		take_round(recording, false, false);
	/* That round may have failed to open another file. */
	if (!rotation->writer)
		return -1;
	if (close_segment(recording) || syncer_check(recording->syncer, true))
		return -1;
	prune(recording);
	return 0;
}

static void destroy(struct recording *recording)
{
	struct rotation *rotation = recording->state;

	/* A file is still open only if the recording was never committed. */
	if (rotation->writer) {
		writer_free(rotation->writer);
		numbered_files_discard_last(&rotation->files);
	}
	numbered_files_destroy(&rotation->files);
	system_state_destroy(&rotation->system);
	segment_cpus_destroy(&rotation->cpus);
	free(rotation);
}

const struct mode rotate_mode = { prepare, begin, take_round, finish, destroy, NULL };
