// SPDX-License-Identifier: MIT
#include "capture/capture.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"

/* Covers the skew between the probes' clock and ours. */
#define MERGE_SLACK_NS (NS_PER_MS / 10)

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
	mappings_close(&capture->mappings);
}

uint64_t capture_now(const struct capture *capture)
{
	return read_clock(CLOCK_BOOTTIME) + (uint64_t)capture->clock_offset;
}

int capture_start(struct capture *capture, const struct capture_config *config,
		  const struct module_status *status)
{
	const uint32_t cpu_limit = status->cpu_limit;
	struct start_times times;
	uint64_t before, after;

	if (config->follows_mappings &&
	    mappings_open(&capture->mappings, cpu_limit, config->stacks.copy_size))
		return -1;
	before = capture_now(capture);
	if (control_start(capture->control, capture->device.token, config, &times))
		return -1;
	/* Only in a time namespace is our clock not the kernel's. Err towards early. */
	after = capture_now(capture);
	if (times.now < before || times.now > after)
		capture->clock_offset = (int64_t)(times.now - after);
	capture->start_time = times.start;
	capture->owned_since = status->is_running ? times.now : times.start;

	capture->decoders = xcalloc(cpu_limit, sizeof(*capture->decoders));
	capture->states = xcalloc(cpu_limit, sizeof(*capture->states));
	merge_init(&capture->merge, cpu_limit, capture->start_time);
	if (device_map_cursors(&capture->device, cpu_limit, config->ring_size))
		return -1;
	mappings_list(&capture->mappings, capture->owned_since);
	/* A capture that began without us has its census in the rings. */
	if (status->is_running)
		return 0;
	return task_dump_take(&capture->task_dump, capture->device.fd, 0, capture->start_time);
}

static int begin_round(struct capture *capture, uint64_t horizon)
{
	struct device *device = &capture->device;

	capture->horizon = horizon;
	mappings_collect(&capture->mappings, capture_now(capture));
	merge_begin(&capture->merge, MIN(horizon, mappings_next_time(&capture->mappings)));
	for (uint32_t cpu = 0; cpu < device->cpu_limit; cpu++) {
		struct decoder *decoder = &capture->decoders[cpu];
		uint32_t head;

		if (!device->rings[cpu]) {
			if (!device_has_ring(device, cpu))
				continue;
			if (device_map_ring(device, cpu))
				return -1;
			decoder_init(decoder, cpu, device->rings[cpu], device->ring_size,
				     &device->tails[cpu]);
			decoder->keeper = &capture->keeper;
		}
		head = device_head(&device->heads[cpu]);
		decoder_refill(decoder, head, capture_now(capture) + NS_PER_S);
		merge_offer(&capture->merge, decoder);
	}
	return 0;
}

int capture_collect(struct capture *capture)
{
	return begin_round(capture, capture_now(capture) - MERGE_SLACK_NS);
}

int capture_stop(struct capture *capture)
{
	capture->stop_time = capture_now(capture);
	if (control_stop(capture->control) || control_status(capture->control, &capture->final))
		return -1;
	return begin_round(capture, UINT64_MAX);
}

uint64_t capture_catch_up(struct capture *capture)
{
	struct merge *merge = &capture->merge;

	if (!capture->stop_time)
		merge->time = MAX(merge->time, merge->horizon);
	return merge->time;
}

/* A gap ends with the CPU's next record, for which an idle CPU needs a nudge. */
static void end_stale_gaps(struct capture *capture)
{
	for (uint32_t cpu = 0; cpu < capture->device.cpu_limit; cpu++) {
		if (capture->states[cpu].dropped_below && !capture->decoders[cpu].is_damaged) {
			capture->has_failed |= control_resume(capture->control) != 0;
			return;
		}
	}
}

/* Whatever the ring said last, each CPU ends with its exact counts. */
static const struct event *close_next_cpu(struct capture *capture)
{
	struct rs_cpu_count *count = &capture->final.cpus[capture->cpus_closed++];
	const struct decoder *decoder = &capture->decoders[count->cpu];

	if (decoder->faults && capture->keeper.skims) {
		capture->has_failed = true;
		pr_err("CPU %u's ring was corrupt: %s.\n" CORRUPTION_REMEDY, count->cpu,
		       decoder->first_fault);
	} else if (decoder->faults) {
		const uint64_t skipped = count->recorded - MIN(decoder->decoded, count->recorded);

		count->recorded -= skipped;
		count->lost += skipped;
		capture->has_failed = true;
		pr_err("CPU %u's ring was corrupt: %s. The %s events that could not be read are "
		       "marked as lost, and the rest are kept.\n" CORRUPTION_REMEDY,
		       count->cpu, decoder->first_fault, format_count(skipped).text);
	}
	capture->merge.time = MAX(capture->merge.time, capture->stop_time);
	capture->closing_state = (struct rs_cpu_state){
		.lost = count->lost,
		.status = RS_CPU_STOPPED,
	};
	capture->closing_event = (struct event){
		.time = capture->merge.time,
		.cpu = count->cpu,
		.type = RS_CPU_STATE,
		.fields = &capture->closing_state,
	};
	return &capture->closing_event;
}

static const struct event *next_mapping(struct capture *capture)
{
	const struct event *event = mappings_next(&capture->mappings, capture->merge.time);

	capture->merge.time = event->time;
	merge_begin(&capture->merge, MIN(capture->horizon, mappings_next_time(&capture->mappings)));
	return event;
}

/* Finds out again what has been missed. */
static void take_state(struct capture *capture, const struct event *event)
{
	const struct rs_cpu_state *fields = event->fields;
	struct rs_cpu_state *last = &capture->states[event->cpu];
	const bool lost_identity = last->dropped_below > RS_TIER_IDENTITY &&
				   fields->dropped_below <= RS_TIER_IDENTITY;
	const bool came_online = fields->status == RS_CPU_RECORDING &&
				 last->status != RS_CPU_RECORDING &&
				 event->time > capture->owned_since;

	if (lost_identity &&
	    task_dump_take(&capture->task_dump, capture->device.fd, event->cpu, event->time))
		capture->has_failed = true;
	if ((came_online &&
	     mappings_revive(&capture->mappings, event->cpu, last->status == RS_CPU_OFFLINE)) ||
	    lost_identity)
		mappings_list(&capture->mappings, capture_now(capture));
	*last = *fields;
}

/* What comes when the merge has nothing to release. */
static const struct event *next_from_elsewhere(struct capture *capture)
{
	if (mappings_next_time(&capture->mappings) < capture->horizon)
		return next_mapping(capture);
	if (!capture->stop_time)
		end_stale_gaps(capture);
	return capture->cpus_closed < capture->final.cpu_count ? close_next_cpu(capture) : NULL;
}

size_t capture_take(struct capture *capture)
{
	struct event *const events = capture->batch;
	const struct event *single = NULL;
	size_t count = 0;

	if (!task_dump_is_empty(&capture->task_dump))
		single = task_dump_next(&capture->task_dump);
	if (!single)
		count = merge_take(&capture->merge, events, ARRAY_SIZE(capture->batch));
	if (!single && !count)
		single = next_from_elsewhere(capture);
	capture->is_from_a_ring = !single;
	if (single)
		events[count++] = *single;
	if (count && events[0].type == RS_CPU_STATE)
		take_state(capture, events);
	return count;
}
