// SPDX-License-Identifier: MIT
/* Joins a capture to a mode: starts both, runs the loop, and winds them down. */
#include "record/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pages.h"
#include "capture/kernel_probe.h"
#include "capture/leak_probes.h"
#include "capture/pmu.h"
#include "record/capture_config.h"
#include "record/loop.h"
#include "record/summary.h"
#include "record/supervisor.h"
#include "system/background.h"
#include "system/kernel_info.h"
#include "system/modprobe.h"
#include "system/notify.h"
#include "system/thread.h"

static const struct mode *choose_mode(const struct record_options *options)
{
	if (options->viewer)
		return &viewer_mode;
	if (options->flight_size)
		return &flight_mode;
	if (options->rotate_size)
		return &rotate_mode;
	return &stream_mode;
}

/* Lets the writer look up a kernel address through the module. */
static void name_function(void *control, uint64_t address, char *name, size_t room)
{
	control_symbol(control, address, name, room);
}

static struct probed_function describe_probe(const struct probe *probe)
{
	struct probed_function described = {
		.name = probe->function,
		.is_in_kernel = !probe_is_user(probe),
	};

	for (size_t i = 0; i < probe->place_count; i++) {
		const struct sites *sites = &probe->places[i].sites;

		described.is_inside |= sites->is_inside;
		described.lacks_arguments |= sites->is_inside || sites->has_other_convention;
		described.loops_to_entry |= sites->loops_to_entry;
	}
	return described;
}

/* Fills in what the trace's header says, except for the start times. */
static void describe_trace(struct recording *recording, const struct capture_config *config,
			   const struct module_status *status)
{
	const struct stack_options *stacks = &recording->options.stacks;
	struct trace_info *info = &recording->info;

	*info = (struct trace_info){
		.events = config->events,
		.cpu_limit = status->cpu_limit,
		.compress = recording->options.compress,
		.name_function = name_function,
		.context = recording->capture.control,
		.stack_kinds = config->stacks.kinds,
		.min_wait = stacks->min_wait,
		.binaries = &recording->capture.binaries,
		.has_policies = true,
		.pmu_count = recording->options.pmu_count,
	};
	memcpy(info->pmu, recording->options.pmu, sizeof(info->pmu));
	if (stack_options_have(stacks, RS_STACK_CPU))
		info->frequency = config->stacks.frequency;
	for (size_t i = 0; i < stacks->probe_count; i++)
		info->probes[i] = describe_probe(&stacks->probes[i]);
	uname(&info->system);
	kernel_boot_id(info->boot_id, sizeof(info->boot_id));
}

/*
 * Returns how long the system has been suspended since boot. CLOCK_MONOTONIC is read second, so
 * that the result is exactly 0 on a system that has never slept.
 */
static uint64_t time_suspended(void)
{
	const uint64_t boot = read_clock(CLOCK_BOOTTIME);
	const uint64_t monotonic = read_clock(CLOCK_MONOTONIC);

	return boot - MIN(monotonic, boot);
}

/* Puts the capture's start into @info, on each of the clocks. */
static void set_start_times(struct trace_info *info, const struct capture *capture)
{
	info->start_time = capture->start_time;
	info->start_realtime = capture_realtime_at_start(capture);
	info->start_monotonic = capture->start_time - time_suspended();
	info->start_log_time = capture_log_time_at_start(capture);
}

/* Adds the stacks and the function probes to a capture that is running. */
static int attach_stacks_and_probes(struct recording *recording,
				    const struct capture_config *config)
{
	struct stack_options *stacks = &recording->options.stacks;
	const struct capture *capture = &recording->capture;

	if (config->stacks.kinds &&
	    control_stacks(capture->control, capture->device.token, &config->stacks))
		return -1;
	for (size_t i = 0; i < stacks->probe_count; i++)
		if (probe_attach(&stacks->probes[i], (uint8_t)i, capture->control,
				 capture->device.token))
			return -1;
	return probes_check_patterns(stacks->probes, stacks->probe_count);
}

static int attach_tracepoints(struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	const uint64_t before = capture_now(capture);
	int result;

	if (!recording->tracepoints.count)
		return 0;
	result = tracepoints_attach(&recording->tracepoints, capture->control,
				    capture->device.token);
	recording->info.tracepoints = &recording->tracepoints;
	recording->info.tracepoint_names = tracepoints_list(&recording->tracepoints);
	/* Hundreds of them take seconds, and each is to have the whole --duration. */
	if (recording->options.duration)
		recording->options.duration += capture_now(capture) - before;
	return result;
}

static int start_capture(struct recording *recording, const struct capture_config *config,
			 const struct module_status *status)
{
	struct capture *capture = &recording->capture;

	if (capture_start(capture, config, status))
		return -1;
	recording->info.events = capture->events;
	if (attach_stacks_and_probes(recording, config) || attach_tracepoints(recording) ||
	    pmu_attach(recording->info.pmu, recording->info.pmu_count, capture->control,
		       capture->device.token)) {
		capture->has_failed = true;
		/* An adopted capture goes on: what it has recorded so far is worth keeping. */
		if (!status->is_running)
			return -1;
	}
	set_start_times(&recording->info, capture);
	return 0;
}

/* Holds messages back until the supervisor is armed, since printing one may block. */
static int start_supervised(struct recording *recording, const struct capture_config *config,
			    const struct module_status *status)
{
	static char messages[16 << 10];
	const struct capture *capture = &recording->capture;
	int result;

	setvbuf(stderr, messages, _IOFBF, sizeof(messages));
	result = start_capture(recording, config, status);
	recording->armed_time = capture_now(capture);
	if (capture->start_time)
		supervisor_arm(capture, recording->options.duration);
	fflush(stderr);
	setvbuf(stderr, NULL, _IONBF, 0);
	return result;
}

static int start(struct recording *recording, const struct capture_config *config,
		 const struct module_status *status)
{
	describe_trace(recording, config, status);
	recording->free_memory = status->free_memory;
	recording->memory_in_rings = (uint64_t)config->ring_size * status->cpu_limit;
	if (recording->mode->prepare(recording))
		return -1;
	recording->wakeup_fd = supervisor_start();
	if (recording->wakeup_fd < 0)
		return -1;
	if (recording->options.sync_time || recording->options.rotate_size) {
		recording->syncer = syncer_new(&recording->capture, recording->wakeup_fd);
		if (!recording->syncer)
			return -1;
	}
	if (start_supervised(recording, config, status))
		return -1;
	return recording->mode->begin(recording);
}

/* The trace of a command that could not be run is of no use, so it displaces no other. */
static bool is_worth_keeping(struct recording *recording)
{
	if (!child_exec_has_failed(recording->child))
		return true;
	return !recording->file.has_earlier && !recording->options.rotate_size;
}

static int run(struct recording *recording, bool is_adopted)
{
	int result;

	/* Find out at once that the disk is full, and not after the command has begun. */
	if (loop_flush(recording))
		return -1;
	if (!recording->options.command || is_adopted)
		recording_commit(recording);

	notify_ready();
	if (recording->options.command && child_start(recording->child))
		return -1;
	if (recording->options.background)
		background_detach(recording->parent_fd);
	/* The command has been forked, so it does not inherit this. */
	thread_raise_priority();
	result = loop_run(recording);
	if (is_worth_keeping(recording))
		recording_commit(recording);
	return result;
}

static void print_summary(struct recording *recording)
{
	if (recording->shows_progress)
		erase_progress();
	fputs(recording->summary, stderr);
	free(recording->summary);
	recording->summary = NULL;
}

/* Prints the summary, and leaves it with the module for `stop` and `status` to show. */
static void report_end(struct recording *recording, bool failed)
{
	const struct capture *capture = &recording->capture;
	const char *destination = recording->destination;
	uint64_t excess_lag = 0;
	char *exit_report;

	if (!destination)
		destination = recording->file.name;
	if (recording->syncer && syncer_worst_lag(recording->syncer) > recording->options.sync_time)
		excess_lag = syncer_worst_lag(recording->syncer);
	recording->summary = summarize(&capture->final, capture->stop_time - capture->start_time,
				       destination, &recording->totals, excess_lag);

	if (failed)
		exit_report = xasprintf("%s\n%s", first_error(), recording->summary);
	else
		exit_report = xasprintf("%s", recording->summary);
	control_report(capture->control, capture->device.token, failed, exit_report);
	free(exit_report);

	/* Otherwise it is printed last, so that a stopped terminal does not hold up the module. */
	if (stderr_is_ready())
		print_summary(recording);
}

/* Ends a recording that has failed before it had anything to keep. */
static int abandon(struct recording *recording, int result)
{
	const struct capture *capture = &recording->capture;
	const char *exit_report = "its command could not be run.\n";

	if (output_file_close(&recording->file, recording->totals.error))
		result = -1;
	if (result)
		exit_report = first_error();
	fputs("Nothing was recorded, and no file has changed.\n", stderr);
	control_report(capture->control, capture->device.token, true, exit_report);
	return result;
}

/* Stops the capture and completes the file, even if @result says that the loop has failed. */
static int finish(struct recording *recording, int result)
{
	struct capture *capture = &recording->capture;

	if (capture_stop(capture))
		result = -1;
	if (recording->shows_progress && stderr_is_ready())
		erase_progress();
	if (!recording->is_committed)
		return abandon(recording, result);
	if (recording->mode->finish(recording) || capture->has_failed)
		result = -1;
	if (recording->syncer && syncer_check(recording->syncer, true))
		result = -1;

	/* The kernel counts these only at the end, so no segment's totals include them. */
	if (recording->mode != &stream_mode)
		recording->totals.missed_returns += capture->final.missed_calls;
	if (!recording->options.viewer)
		report_end(recording, result != 0);
	return result;
}

static int record_with_module(struct recording *recording, struct control *control,
			      const struct module_status *status)
{
	struct capture *capture = &recording->capture;
	struct capture_config config;
	int result;

	if (capture_config_choose(&config, &recording->options, status))
		return -1;
	if (capture_open(capture, control))
		return -1;

	result = start(recording, &config, status);
	if (!result)
		result = finish(recording, run(recording, status->is_running));
	else if (capture->start_time)
		control_report(control, capture->device.token, true, first_error());

	syncer_free(recording->syncer);
	recording->mode->destroy(recording);
	free(recording->destination);
	output_file_close(&recording->file, 0);
	supervisor_disarm();
	capture_close(capture);
	return result;
}

/* Does what needs no module: finds the user, the events and the functions, and forks if asked to. */
static int prepare_process(struct recording *recording)
{
	struct record_options *options = &recording->options;
	const bool writes_to_stdout = !strcmp(options->output, "-");
	struct programs programs = { .pids = options->pids, .pid_count = options->pid_count };

	if (options->command)
		programs.command = options->command[0];
	if (child_prepare(recording->child, options->command, options->user, writes_to_stdout))
		return -1;
	if (tracepoints_choose(&recording->tracepoints, &options->selection,
			       &options->tracepoints) ||
	    probes_expand(options->stacks.probes, &options->stacks.probe_count))
		return -1;
	if (options->stacks.follows_leaks &&
	    leak_probes_add(options->stacks.probes, &options->stacks.probe_count, &programs))
		return -1;
	for (size_t i = 0; i < options->stacks.probe_count; i++)
		if (probe_locate(&options->stacks.probes[i], &programs))
			return -1;
	if (kernel_probes_locate(options->stacks.probes, options->stacks.probe_count))
		return -1;
	if (options->background) {
		recording->parent_fd = background_fork();
		if (recording->parent_fd < 0)
			return -1;
	}
	recording->shows_progress = isatty(STDERR_FILENO) && !options->command &&
				    !options->background && !options->viewer;
	return 0;
}

/* Has @status describe the capture that the module began by itself, if that is ours to adopt. */
static int look_for_unowned(const struct recording *recording, struct control *control,
			    struct module_status *status)
{
	for (size_t i = 0; i < status->capture_count && !recording->options.viewer; i++) {
		const uint32_t id = status->captures[i].id;

		if (!status->captures[i].owner) {
			module_status_destroy(status);
			return control_status(control, id, status);
		}
	}
	return 0;
}

static int load_module_and_record(struct recording *recording)
{
	struct module_status status;
	struct control *control;
	int result;

	if (load_module_if_needed())
		return -1;
	control = open_module(&status);
	if (!control)
		return -1;
	result = look_for_unowned(recording, control, &status);
	if (!result)
		result = record_with_module(recording, control, &status);
	module_status_destroy(&status);
	control_close(control);
	if (recording->summary)
		print_summary(recording);
	return result;
}

int record(const struct record_options *options, struct child *child)
{
	struct recording recording = {
		.options = *options,
		.mode = choose_mode(options),
		.child = child,
		.file.fd = -1,
	};
	int result;

	pages_keep_steps_small();
	result = prepare_process(&recording);
	if (!result)
		result = load_module_and_record(&recording);
	snapshot_commands_reap(&recording.snapshot_commands, true);
	probes_destroy(recording.options.stacks.probes, recording.options.stacks.probe_count);
	tracepoints_destroy(&recording.tracepoints);
	free(recording.info.tracepoint_names);
	return result;
}
