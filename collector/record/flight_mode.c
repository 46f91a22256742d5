// SPDX-License-Identifier: MIT
/* --flight: keeps the newest events in memory, and decides when to write them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "record/snapshot_job.h"
#include "record/trigger_monitor.h"
#include "system/numbered_files.h"
#include "system/oom.h"
#include "system/storage.h"

/* Without --keep, a storm of triggers leaves this many of this run's snapshots. */
#define DEFAULT_TRIGGERED_KEEP 10
/* A snapshot is itself a load, which must not set off the next. So triggers rest after one. */
#define TRIGGER_REST_NS NS_PER_S
/* A snapshot shows no more RS_TRIGGER events than this. */
#define MAX_FIRINGS_PER_SNAPSHOT 100
/* The least that a recorder may take for threads, symbols and the writing of a snapshot. */
#define MIN_SPARE_MEMORY (UINT64_C(64) << 20)
/* The value of armed_at while a trigger's snapshot is being written. */
#define DISARMED UINT64_MAX

struct flight_recorder {
	struct recording *recording;
	struct flight flight;
	struct trigger_monitor monitor;
	struct numbered_files files;
	bool has_begun; /* the flight and the monitor have been set up */
	bool writes_files; /* the output is a regular file, so snapshots can lie beside it */

	struct snapshot_job job;
	uint32_t requests_in_job; /* the module's count of requests, when the job began */
	bool is_wanted; /* a request is waiting for a job */
	bool has_failed; /* a snapshot could not be written */
	unsigned long snapshots; /* how many have been written */

	uint64_t armed_at; /* triggers are ignored before this time */
	uint64_t kept_when_fired; /* flight.kept at the first of the firings */
	unsigned int firings; /* of triggers, since the last snapshot began */
	struct snapshot_reason next_reason, job_reason;
	char *job_file;
};

/* A recorder is often the largest process on a small board, and so the OOM killer's first. */
static void protect(const struct recording *recording)
{
	const uint64_t spare = MAX(recording->free_memory / 4, MIN_SPARE_MEMORY);
	/* A snapshot copies what is still in the rings. */
	const int error = oom_protect(2 * recording->options.flight_size +
				      recording->memory_in_rings + spare);

	if (error)
		pr_warn("cannot lower oom_score_adj: %s.\n"
			"The OOM killer may end this recorder. It needs /proc and CAP_SYS_RESOURCE.",
			strerror(error));
}

static int prepare(struct recording *recording)
{
	struct flight_recorder *recorder = xcalloc(1, sizeof(*recorder));
	const char *output = recording->options.output;

	recording->state = recorder;
	recorder->recording = recording;
	if (output_file_prepare(&recording->file, output))
		return -1;
	recorder->writes_files = recording->file.path != NULL;
	if (recorder->writes_files) {
		if (numbered_files_init(&recorder->files, output))
			return -1;
		if (is_kept_in_ram(output))
			pr_warn("snapshots go to a folder in RAM, and will be lost at a reset.\n"
				"To keep them, give an --output on storage.");
	} else if (recording->options.trigger_count) {
		return fail("a trigger writes numbered files, and %s is not a file.\n"
			    "Give --output a file's name.",
			    recording->file.name);
	}
	protect(recording);
	return 0;
}

static void keep_reason(struct flight_recorder *recorder, const struct event *event)
{
	struct snapshot_reason *reason = &recorder->next_reason;
	const struct rs_trigger *fields = event->fields;

	copy_text(reason->trigger, sizeof(reason->trigger), event->text, event->text_size);
	reason->pid = trigger_monitor_pid_of(&recorder->monitor, fields->tid);
	reason->tid = fields->tid;
	reason->latency = fields->latency;
}

/* Keeps an RS_TRIGGER for the snapshot. The first one decides when that is due. */
static void on_trigger(void *context, const struct event *event)
{
	struct flight_recorder *recorder = context;
	struct recording *recording = recorder->recording;

	if (event->time < recorder->armed_at || recorder->firings == MAX_FIRINGS_PER_SNAPSHOT)
		return;
	flight_take(&recorder->flight, event, ORIGIN_SOURCE);
	recorder->firings++;
	if (recorder->firings > 1)
		return;
	recording->due = event->time + recording->options.after;
	recorder->kept_when_fired = recorder->flight.kept;
	keep_reason(recorder, event);
}

static int begin(struct recording *recording)
{
	const struct record_options *options = &recording->options;
	struct flight_recorder *recorder = recording->state;

	flight_init(&recorder->flight, &recording->capture, (size_t)options->flight_size,
		    recording->info.events);
	/* Only triggers need to see every event as it comes. */
	recording->capture.keeper.skims = !options->trigger_count;
	trigger_monitor_init(&recorder->monitor, options->triggers, options->trigger_count,
			     recording->info.cpu_limit, on_trigger, recorder);
	trigger_monitor_set_tracepoints(&recorder->monitor, &recording->tracepoints);
	recorder->has_begun = true;
	/* Under pressure, rereading code would lose events. */
	pages_lock();
	return 0;
}

/* Counts a snapshot, rearms the triggers, and tells whoever asked for it how it went. */
static void end_snapshot(struct flight_recorder *recorder, bool failed, const char *exit_report)
{
	struct capture *capture = &recorder->recording->capture;

	if (failed)
		recorder->has_failed = true;
	else
		recorder->snapshots++;
	if (recorder->armed_at == DISARMED)
		recorder->armed_at = capture_now(capture) + TRIGGER_REST_NS;
	recorder->recording->is_busy = false;
	control_served(capture->control, capture->device.token, recorder->requests_in_job, failed,
		       exit_report);
}

/* Deletes the new file if it @failed, or else the oldest: only a whole snapshot replaces one. */
static void prune_snapshots(struct flight_recorder *recorder, bool failed)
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

static void reap_job(struct flight_recorder *recorder, bool wait)
{
	struct recording *recording = recorder->recording;

	snapshot_commands_reap(&recording->snapshot_commands, false);
	if (!snapshot_job_reap(&recorder->job, wait))
		return;
	prune_snapshots(recorder, recorder->job.failed);
	if (!recorder->job.failed)
		fputs(recorder->job.exit_report, stderr);
	if (!recorder->job.failed && recording->options.run)
		snapshot_commands_start(&recording->snapshot_commands, recording->options.run,
					recorder->job_file, &recorder->job_reason);
	end_snapshot(recorder, recorder->job.failed, recorder->job.exit_report);
}

/* Starts a child that writes the window up to @end to the next numbered file. */
static int start_job(struct flight_recorder *recorder, uint64_t end)
{
	struct recording *recording = recorder->recording;
	struct output_file file;

	if (!recorder->writes_files)
		return fail("a snapshot needs a numbered file, and the recording goes to %s.\n"
			    "End it with: ringside stop",
			    recording->file.name);
	if (numbered_files_create(&recorder->files, &file))
		return -1;
	free(recorder->job_file);
	recorder->job_file = xasprintf("%s", file.name);
	if (!snapshot_job_start(&recorder->job, recording, &recorder->flight, end, &file))
		return 0;
	output_file_close(&file, 0);
	prune_snapshots(recorder, true);
	return -1;
}

/* If the snapshot fails the recording goes on: the next one may have more luck. */
static void start_snapshot(struct flight_recorder *recorder, uint64_t end)
{
	struct recording *recording = recorder->recording;

	recorder->requests_in_job = recording->snapshots_asked;
	recorder->is_wanted = false;
	if (recorder->firings)
		recorder->armed_at = DISARMED;
	recorder->firings = 0;
	recorder->job_reason = recorder->next_reason;
	recorder->next_reason = (struct snapshot_reason){ 0 };
	recording->due = 0;
	recording->is_busy = true;

	forget_errors();
	flight_trim(&recorder->flight);
	if (start_job(recorder, end)) {
		char *exit_report = xasprintf("%s\n", first_error());

		end_snapshot(recorder, true, exit_report);
		free(exit_report);
	}
	reap_job(recorder, false);
}

/* Returns whether a trigger's snapshot should begin at @time. */
static bool trigger_is_due(const struct flight_recorder *recorder, uint64_t time)
{
	const struct flight *flight = &recorder->flight;

	if (!recorder->firings || recorder->recording->is_busy)
		return false;
	/* Do not wait for --after if that would evict what led up to the trigger. */
	return time >= recorder->recording->due ||
	       flight->kept - recorder->kept_when_fired >= flight->capacity / 2;
}

static void take_event(struct flight_recorder *recorder, const struct event *event)
{
	flight_take(&recorder->flight, event, recorder->recording->capture.origin);
	if (!recorder->monitor.count)
		return;
	trigger_monitor_take(&recorder->monitor, event);
	if (unlikely(trigger_is_due(recorder, event->time)))
		start_snapshot(recorder, event->time);
}

static void take_events(struct flight_recorder *recorder)
{
	struct capture *capture = &recorder->recording->capture;

	for (size_t count; (count = capture_take(capture));)
		for (size_t i = 0; i < count; i++)
			take_event(recorder, &capture->batch[i]);
	flight_trim(&recorder->flight);
	/* This is how `ringside status` learns how much we hold. */
	capture->device.tails->forgotten_ms =
		(uint32_t)((recorder->flight.window_start - capture->start_time) / NS_PER_MS);
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	struct flight_recorder *recorder = recording->state;
	uint64_t time;

	reap_job(recorder, false);
	take_events(recorder);
	time = capture_catch_up(&recording->capture);
	if (flush && recorder->monitor.count && time >= recorder->armed_at)
		trigger_monitor_catch_up(&recorder->monitor, time);

	if (wants_snapshot)
		recorder->is_wanted = true;
	if (!recording->is_busy && (recorder->is_wanted || trigger_is_due(recorder, time)))
		start_snapshot(recorder, time);
	return 0;
}

static int finish(struct recording *recording)
{
	struct flight_recorder *recorder = recording->state;
	const struct capture *capture = &recording->capture;
	int result;

	take_events(recorder);
	reap_job(recorder, true);
	/* A pending snapshot gets its own file, because the next run replaces the final one. */
	if (recorder->firings || recorder->is_wanted) {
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
	struct flight_recorder *recorder = recording->state;

	if (recorder->has_begun) {
		flight_destroy(&recorder->flight);
		trigger_monitor_destroy(&recorder->monitor);
	}
	numbered_files_destroy(&recorder->files);
	free(recorder->job_file);
	free(recorder);
}

/* A trigger must see each event soon, and a stack needs its files opened before they are deleted. */
static bool can_sleep(const struct recording *recording)
{
	const struct record_options *options = &recording->options;

	return !recording->is_busy && !options->trigger_count && !options->run &&
	       !options->stacks.config.kinds && !options->stacks.probe_count;
}

const struct mode flight_mode = { prepare, begin, take_round, finish, destroy, can_sleep };
