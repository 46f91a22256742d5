// SPDX-License-Identifier: MIT
/* Runs a capture's rounds, and decides whose event comes next. */
#include "capture/capture.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/errand.h"
#include "base/units.h"
#include "ring/cursor.h"

/*
 * A round ends this long before the present, to cover the skew between the probes' clock and
 * ours.
 */
#define MERGE_SLACK_NS (NS_PER_MS / 10)
#define CLOCK_READINGS 3

#define CORRUPTION_REMEDY "Check dmesg and the board's memory, and report this if it happens again."

int capture_open(struct capture *capture, struct control *control)
{
	*capture = (struct capture){ .control = control };
	return device_open(&capture->device);
}

void capture_close(struct capture *capture)
{
	device_close(&capture->device);
	merge_destroy(&capture->merge);
	task_dump_destroy(&capture->task_dump);
	module_status_destroy(&capture->final);
	free(capture->decoders);
	free(capture->states);
	sources_close(&capture->sources);
}

uint64_t capture_now(const struct capture *capture)
{
	return read_clock(CLOCK_BOOTTIME) + (uint64_t)capture->clock_offset;
}

/* Starts the module, and learns the start time and the offset of the kernel's clock. */
static int start_module(struct capture *capture, const struct capture_config *config, bool adopts)
{
	const uint64_t before = capture_now(capture);
	struct started started;
	uint64_t after;

	if (control_start(capture->control, capture->device.token, config, &started))
		return -1;
	after = capture_now(capture);
	/*
	 * Our clock differs from the kernel's only in a time namespace. An offset measured from
	 * @after makes capture_now() a little early, so a round never ends in the future.
	 */
	if (started.now < before || started.now > after)
		capture->clock_offset = (int64_t)(started.now - after);
	capture->id = started.id;
	capture->start_time = started.start;
	capture->owned_since = adopts ? started.now : started.start;
	return 0;
}

int capture_start(struct capture *capture, const struct capture_config *config,
		  const struct module_status *status)
{
	const uint32_t cpu_limit = status->cpu_limit;
	const struct source_setup setup = {
		.config = config,
		.cpu_limit = cpu_limit,
		.binaries = &capture->binaries,
		.control = capture->control,
		.recorded = &capture->events,
		.adopts = status->is_running,
		.start_time = &capture->start_time,
		.clock_offset = &capture->clock_offset,
	};

	capture->events = config->events;
	if (sources_open(&capture->sources, all_sources, &setup))
		return -1;
	if (start_module(capture, config, status->is_running))
		return -1;

	capture->decoders = xcalloc(cpu_limit, sizeof(*capture->decoders));
	capture->states = xcalloc(cpu_limit, sizeof(*capture->states));
	merge_init(&capture->merge, cpu_limit, capture->start_time);
	if (device_map_cursors(&capture->device, cpu_limit, config->ring_size))
		return -1;
	sources_rescan(&capture->sources, capture->owned_since);
	/* A capture that began without a collector has its task dump in the rings. */
	if (status->is_running)
		return 0;
	return task_dump_take(&capture->task_dump, capture->device.fd, 0, capture->start_time);
}

/* No call reads both clocks at once, so this takes the closest of a few pairs of readings. */
uint64_t capture_realtime_at_start(const struct capture *capture)
{
	uint64_t closest = UINT64_MAX, result = 0;

	for (int i = 0; i < CLOCK_READINGS; i++) {
		const uint64_t before = capture_now(capture);
		const uint64_t realtime = read_clock(CLOCK_REALTIME);
		const uint64_t width = capture_now(capture) - before;

		if (width < closest) {
			closest = width;
			result = realtime - (before + width / 2 - capture->start_time);
		}
	}
	return result;
}

uint64_t capture_log_time_at_start(const struct capture *capture)
{
	struct rs_log_clock clock = { 0 };

	control_log_clock(capture->control, &clock);
	if (!clock.boottime)
		return 0;
	return clock.log_time - (clock.boottime - capture->start_time);
}

/* The sources go on after the module has stopped. What they say of that time is left out. */
static uint64_t next_source_time(const struct capture *capture)
{
	const uint64_t time = sources_next_time(&capture->sources);

	if (capture->stop_time && time > capture->stop_time)
		return UINT64_MAX;
	return time;
}

/* Lets the merge run to the round's horizon, or to the sources' next event if that is sooner. */
static void limit_merge(struct capture *capture)
{
	const uint64_t next_from_sources = next_source_time(capture);

	merge_begin(&capture->merge, MIN(capture->horizon, next_from_sources));
}

static int open_ring(struct capture *capture, uint32_t cpu)
{
	struct decoder *decoder = &capture->decoders[cpu];
	struct device *device = &capture->device;

	if (device_map_ring(device, cpu))
		return -1;
	decoder_init(decoder, cpu, device->rings[cpu], device->ring_size, &device->tails[cpu]);
	decoder->keeper = &capture->keeper;
	return 0;
}

static int begin_round(struct capture *capture, uint64_t horizon)
{
	const struct device *device = &capture->device;

	capture->horizon = horizon;
	sources_collect(&capture->sources, capture_now(capture));
	limit_merge(capture);
	for (uint32_t cpu = 0; cpu < device->cpu_limit; cpu++) {
		struct decoder *decoder = &capture->decoders[cpu];
		uint32_t head;

		if (!device->rings[cpu]) {
			if (!ring_exists(&device->heads[cpu]))
				continue;
			if (open_ring(capture, cpu))
				return -1;
		}
		/* The head is read before the clock, so no sound record is from the future. */
		head = ring_load_head(&device->heads[cpu]);
		decoder_refill(decoder, head, capture_now(capture) + NS_PER_S);
		merge_offer(&capture->merge, decoder);
	}
	return 0;
}

int capture_collect_at(struct capture *capture, uint64_t time)
{
	return begin_round(capture, time - MERGE_SLACK_NS);
}

int capture_collect(struct capture *capture)
{
	return capture_collect_at(capture, capture_now(capture));
}

int capture_stop(struct capture *capture)
{
	capture->stop_time = capture_now(capture);
	if (control_stop(capture->control, capture->id, 0) ||
	    control_status(capture->control, capture->id, &capture->final))
		return -1;
	/* If our output was stalled, recording may have stopped long ago. */
	capture->stop_time = capture->final.stop_time;
	errands_wait_longer();
	return begin_round(capture, UINT64_MAX);
}

uint64_t capture_catch_up(struct capture *capture)
{
	struct merge *merge = &capture->merge;

	if (!capture->stop_time)
		merge->time = MAX(merge->time, merge->horizon);
	return merge->time;
}

/* A gap ends with its CPU's next record. An idle CPU writes none, so ask the module to. */
static void end_stale_gaps(struct capture *capture)
{
	for (uint32_t cpu = 0; cpu < capture->device.cpu_limit; cpu++) {
		if (capture->states[cpu].dropped_below && !capture->decoders[cpu].is_damaged) {
			if (control_resume(capture->control, capture->device.token))
				capture->has_failed = true;
			return;
		}
	}
}

/* Says that a CPU's ring was corrupt, and moves the events that were skipped to @count's lost. */
static void report_corruption(struct capture *capture, struct rs_cpu_count *count)
{
	const struct decoder *decoder = &capture->decoders[count->cpu];
	uint64_t skipped;

	capture->has_failed = true;
	/* A decoder that skims does not count the events. */
	if (capture->keeper.skims) {
		pr_err("CPU %u's ring was corrupt: %s.\n" CORRUPTION_REMEDY, count->cpu,
		       decoder->first_corruption);
		return;
	}
	skipped = count->recorded - MIN(decoder->decoded, count->recorded);
	count->recorded -= skipped;
	count->lost += skipped;
	pr_err("CPU %u's ring was corrupt: %s. The %s events that could not be read are "
	       "marked as lost, and the rest are kept.\n" CORRUPTION_REMEDY,
	       count->cpu, decoder->first_corruption, format_count(skipped).text);
}

/* Makes the next CPU's last event, which has its exact loss whatever its ring said last. */
static void close_next_cpu(struct capture *capture, struct event *event)
{
	struct rs_cpu_count *count = &capture->final.cpus[capture->cpus_closed++];

	if (capture->decoders[count->cpu].corruptions)
		report_corruption(capture, count);
	capture->merge.time = MAX(capture->merge.time, capture->stop_time);
	capture->closing_state = (struct rs_cpu_state){
		.lost = count->lost,
		.status = RS_CPU_STOPPED,
	};
	*event = (struct event){
		.time = capture->merge.time,
		.cpu = count->cpu,
		.type = RS_CPU_STATE,
		.fields = &capture->closing_state,
	};
}

/* Follows an RS_CPU_STATE. After a loss or a hotplug, finds out again what has been missed. */
static void follow_cpu_state(struct capture *capture, const struct event *event)
{
	const struct rs_cpu_state *state = event->fields;
	struct rs_cpu_state *last = &capture->states[event->cpu];
	const bool lost_identity = last->dropped_below > RS_TIER_IDENTITY &&
				   state->dropped_below <= RS_TIER_IDENTITY;
	const bool came_online = state->status == RS_CPU_RECORDING &&
				 last->status != RS_CPU_RECORDING &&
				 event->time > capture->owned_since;
	bool needs_rescan = false;

	if (lost_identity &&
	    task_dump_take(&capture->task_dump, capture->device.fd, event->cpu, event->time))
		capture->has_failed = true;
	if (came_online)
		needs_rescan = sources_cpu_online(&capture->sources, event->cpu,
						  last->status == RS_CPU_OFFLINE);
	if (needs_rescan || lost_identity)
		sources_rescan(&capture->sources, capture_now(capture));
	*last = *state;
}

/* Takes an event for when the merge has none to give. Returns false at the round's end. */
static NOINLINE bool take_outside_rings(struct capture *capture, struct event *event)
{
	if (next_source_time(capture) < capture->horizon) {
		sources_take(&capture->sources, capture->merge.time, event);
		capture->origin = ORIGIN_SOURCE;
		capture->merge.time = event->time;
		limit_merge(capture);
		return true;
	}
	if (!capture->stop_time)
		end_stale_gaps(capture);
	if (capture->cpus_closed == capture->final.cpu_count)
		return false;
	close_next_cpu(capture, event);
	capture->origin = ORIGIN_MODULE;
	return true;
}

size_t capture_take(struct capture *capture)
{
	struct event *const events = capture->batch;
	size_t count;

	if (unlikely(!task_dump_is_empty(&capture->task_dump))) {
		const struct event *task = task_dump_next(&capture->task_dump);

		if (task) {
			events[0] = *task;
			capture->origin = ORIGIN_MODULE;
			return 1;
		}
	}

	capture->origin = ORIGIN_RING;
	count = merge_take(&capture->merge, events, ARRAY_SIZE(capture->batch));
	if (!count) {
		if (!take_outside_rings(capture, events))
			return 0;
		count = 1;
	}
	if (events[0].type == RS_CPU_STATE)
		follow_cpu_state(capture, events);
	return count;
}
