// SPDX-License-Identifier: MIT
/* --flight: keeps the newest events in memory, and decides when to write them. */
#include <stdio.h>
#include <stdlib.h>

#include "system/numbered_files.h"
#include "record/snapshot_job.h"

/* Without --keep, a storm of triggers leaves this many of our own snapshots. */
#define DEFAULT_TRIGGERED_KEEP 10
/* A snapshot is itself a load, which must not set off the next. */
#define TRIGGER_REST_NS NS_PER_S
#define MAX_MARKS_PER_SNAPSHOT 100

struct recorder {
	struct recording *recording;
	struct flight flight;
	struct trigger_monitor monitor;
	struct numbered_files files;
	bool has_begun;
	bool writes_files;

	struct snapshot_job job;
	uint32_t requests_in_job; /* the module's count, when the job began */
	bool is_wanted;
	bool has_failed;
	unsigned long snapshots;

	uint64_t armed_at; /* UINT64_MAX while a trigger's snapshot is being written */
	uint64_t kept_when_fired;
	unsigned int marks;
};

static int prepare(struct recording *recording)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	const char *output = recording->options.output;

	recording->state = recorder;
	recorder->recording = recording;
	if (output_file_prepare(&recording->file, output))
		return -1;
	recorder->writes_files = recording->file.path;
	if (!recorder->writes_files && recording->options.trigger_count)
		return fail("a trigger writes numbered files, and %s is not a file.\n"
			    "Give --output a file's name.",
			    recording->file.name);
	return recorder->writes_files ? numbered_files_init(&recorder->files, output) : 0;
}

static void on_trigger(void *context, const struct event *event)
{
	struct recorder *recorder = context;
	struct recording *recording = recorder->recording;

	if (event->time < recorder->armed_at || recorder->marks == MAX_MARKS_PER_SNAPSHOT)
		return;
	flight_take(&recorder->flight, event, ORIGIN_SOURCE);
	if (recorder->marks++)
		return;
	recording->due = event->time + recording->options.after;
	recorder->kept_when_fired = recorder->flight.kept;
}

static int begin(struct recording *recording)
{
	const struct record_options *options = &recording->options;
	struct recorder *recorder = recording->state;

	flight_init(&recorder->flight, &recording->capture, (size_t)options->flight_size,
		    recording->info.events);
	recording->capture.keeper.skims = !options->trigger_count;
	trigger_monitor_init(&recorder->monitor, options->triggers, options->trigger_count,
			     recording->info.cpu_limit, on_trigger, recorder);
	recorder->has_begun = true;
	return 0;
}

static void tell_exit_report(struct recorder *recorder, bool failed, const char *exit_report)
{
	struct capture *capture = &recorder->recording->capture;

	recorder->has_failed |= failed;
	recorder->snapshots += !failed;
	if (recorder->armed_at == UINT64_MAX)
		recorder->armed_at = capture_now(capture) + TRIGGER_REST_NS;
	recorder->recording->is_busy = false;
	control_served(capture->control, capture->device.token, recorder->requests_in_job, failed,
		       exit_report);
}

/* Only a whole snapshot may take the place of an earlier one. */
static void prune_snapshots(struct recorder *recorder, bool failed)
{
	const struct record_options *options = &recorder->recording->options;
	struct numbered_files *files = &recorder->files;

	if (failed)
		numbered_files_discard_last(files);
	else if (options->keep)
		numbered_files_prune(files, options->keep, 0);
	else if (options->trigger_count)
		numbered_files_prune(files, DEFAULT_TRIGGERED_KEEP, files->first);
}

static void reap_job(struct recorder *recorder, bool wait)
{
	if (!snapshot_job_reap(&recorder->job, wait))
		return;
	prune_snapshots(recorder, recorder->job.failed);
	if (!recorder->job.failed)
		fputs(recorder->job.exit_report, stderr);
	tell_exit_report(recorder, recorder->job.failed, recorder->job.exit_report);
}

static int start_job(struct recorder *recorder, uint64_t end)
{
	struct recording *recording = recorder->recording;
	struct output_file file;

	if (!recorder->writes_files)
		return fail("a snapshot needs a numbered file, and the recording goes to %s.\n"
			    "End it with: ringside stop",
			    recording->file.name);
	if (numbered_files_create(&recorder->files, &file))
		return -1;
	if (!snapshot_job_start(&recorder->job, recording, &recorder->flight, end, &file))
		return 0;
	output_file_close(&file, 0);
	prune_snapshots(recorder, true);
	return -1;
}

/* If it fails the recording goes on: the next one may have more luck. */
static void start_snapshot(struct recorder *recorder, uint64_t end)
{
	struct recording *recording = recorder->recording;

	recorder->requests_in_job = recording->snapshots_asked;
	recorder->is_wanted = false;
	if (recorder->marks)
		recorder->armed_at = UINT64_MAX;
	recorder->marks = 0;
	recording->due = 0;
	recording->is_busy = true;

	forget_errors();
	flight_trim(&recorder->flight);
	if (start_job(recorder, end)) {
		char *exit_report = xasprintf("%s\n", first_error());

		tell_exit_report(recorder, true, exit_report);
		free(exit_report);
	}
}

/* Sooner than --after, if waiting would push out what led up to the trigger. */
static bool trigger_is_due(const struct recorder *recorder, uint64_t time)
{
	const struct flight *flight = &recorder->flight;

	return recorder->marks && !recorder->recording->is_busy &&
	       (time >= recorder->recording->due ||
		flight->kept - recorder->kept_when_fired >= flight->capacity / 2);
}

static void take_event(struct recorder *recorder, const struct event *event)
{
	flight_take(&recorder->flight, event, recorder->recording->capture.origin);
	if (!recorder->monitor.count)
		return;
	trigger_monitor_take(&recorder->monitor, event);
	if (unlikely(trigger_is_due(recorder, event->time)))
		start_snapshot(recorder, event->time);
}

static void take_events(struct recorder *recorder)
{
	struct capture *capture = &recorder->recording->capture;

	for (size_t count; (count = capture_take(capture));)
		for (size_t i = 0; i < count; i++)
			take_event(recorder, &capture->batch[i]);
	flight_trim(&recorder->flight);
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	struct recorder *recorder = recording->state;
	uint64_t time;

	reap_job(recorder, false);
	take_events(recorder);
	time = capture_catch_up(&recording->capture);
	if (flush && recorder->monitor.count && time >= recorder->armed_at)
		trigger_monitor_catch_up(&recorder->monitor, time);

	recorder->is_wanted |= wants_snapshot;
	if (!recording->is_busy && (recorder->is_wanted || trigger_is_due(recorder, time)))
		start_snapshot(recorder, time);
	return 0;
}

static int finish(struct recording *recording)
{
	struct recorder *recorder = recording->state;
	const struct capture *capture = &recording->capture;
	int result;

	take_events(recorder);
	reap_job(recorder, true);
	/* The next run would replace the last file, but never a snapshot. */
	if (recorder->marks || recorder->is_wanted) {
		start_snapshot(recorder, capture->merge.time);
		reap_job(recorder, true);
	}

	result = output_file_create(&recording->file);
	if (!result)
		result = write_window(recording, &recorder->flight, capture->merge.time,
				      &recording->file, &recording->totals);
	if (recorder->snapshots)
		recording->destination = xasprintf("%s, after %lu snapshot%s", recording->file.name,
						   recorder->snapshots,
						   recorder->snapshots > 1 ? "s" : "");
	if (recorder->has_failed && !result)
		return fail("a snapshot could not be written.\nSee the errors from that time.");
	return result;
}

static void destroy(struct recording *recording)
{
	struct recorder *recorder = recording->state;

	if (recorder->has_begun) {
		flight_destroy(&recorder->flight);
		trigger_monitor_destroy(&recorder->monitor);
	}
	numbered_files_destroy(&recorder->files);
	free(recorder);
}

const struct mode flight_mode = { prepare, begin, take_round, finish, destroy };
