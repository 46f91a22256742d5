// SPDX-License-Identifier: MIT
/* The plain mode: writes every event to one file, as it comes. Its state is the writer. */
#include <sys/stat.h>
#include <unistd.h>

#include "record/recording.h"

static int prepare(struct recording *recording)
{
	struct output_file *file = &recording->file;
	struct stat status;

	if (output_file_prepare(file, recording->options.output))
		return -1;
	if (recording->options.sync_time && !file->path && !fstat(file->fd, &status) &&
	    !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		pr_warn("%s is no file, so --sync only flushes it.\n"
			"What outlasts a reset is up to the program that reads it.",
			file->name);
	return 0;
}

static int begin(struct recording *recording)
{
	const struct record_options *options = &recording->options;

	if (output_file_create(&recording->file))
		return -1;
	recording->info.is_live = lseek(recording->file.fd, 0, SEEK_CUR) < 0;
	recording->info.lasts_for_command = options->command && !options->duration;
	recording->state = writer_new(recording->file.fd, &recording->info);
	return 0;
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	struct capture *capture = &recording->capture;
	struct writer *writer = recording->state;

	for (size_t count; (count = capture_take(capture));)
		writer_add_all(writer, capture->batch, count);
	if (flush)
		writer_flush(writer, capture_catch_up(capture));
	recording->totals = writer_totals(writer);
	return recording->totals.error ? -1 : 0;
}

static int finish(struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	struct writer *writer = recording->state;
	/* If the capture could not be stopped, the file is flushed but not marked whole. */
	const bool has_final_counts = capture->final.cpu_count != 0;
	int error;

	take_round(recording, !has_final_counts, false);
	writer_add_missed(writer, capture->final.missed_calls);
	if (has_final_counts)
		writer_finish(writer, capture->merge.time, capture->final.cpus,
			      capture->final.cpu_count);
	recording->totals = writer_totals(writer);
	/* Even a trace that is cut short is worth keeping. */
	error = output_file_sync(&recording->file);
	if (!recording->totals.error)
		recording->totals.error = error;
	return output_file_close(&recording->file, recording->totals.error);
}

static void destroy(struct recording *recording)
{
	if (recording->state)
		writer_free(recording->state);
}

const struct mode stream_mode = { prepare, begin, take_round, finish, destroy, NULL };
