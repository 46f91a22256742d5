/* SPDX-License-Identifier: MIT */
/*
 * A live capture: the module's rings, its task dumps and the other sources, as one stream of
 * events in time order. The stream comes in rounds. capture_collect() begins one, and
 * capture_take() gives its events until there are none.
 *
 * A function that returns an int returns 0, or -1 after saying why.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/control.h"
#include "capture/device.h"
#include "capture/source.h"
#include "capture/task_dump.h"
#include "ring/merge.h"
#include "symbols/binaries.h"

/* Where an event comes from, which tells the flight recorder how to keep it. */
enum event_origin {
	ORIGIN_RING,
	ORIGIN_SOURCE, /* one of source.h's, or a trigger */
	ORIGIN_MODULE, /* a task dump, or a CPU's final counts */
};

struct capture {
	struct merge merge;
	struct event batch[128]; /* filled by capture_take() */
	enum event_origin origin; /* of that batch */
	struct task_dump task_dump; /* its events go before all others */
	struct control *control;
	uint32_t id; /* the module's */
	struct device device;
	struct decoder *decoders; /* by CPU */
	struct rs_cpu_state *states; /* by CPU, as last taken */
	struct sources sources;
	struct binaries binaries; /* zeros, unless the source of mappings is open */
	uint64_t horizon; /* the round has the events from before this time */
	struct block_keeper keeper; /* set by the flight recorder */
	struct rs_event_set events; /* those that are being recorded */
	uint64_t start_time;
	uint64_t owned_since; /* later than the start, if the capture was adopted */
	int64_t clock_offset; /* from our CLOCK_BOOTTIME to the kernel's */
	bool has_failed; /* an error has been printed, but the capture goes on */

	/* These are set from capture_stop() on. */
	uint64_t stop_time;
	struct module_status final;
	size_t cpus_closed; /* how many of final.cpus have had their last event */
	struct rs_cpu_state closing_state; /* the fields of that event */
};

/* Opens the device. If that succeeds, call capture_close() whether or not the capture starts. */
int capture_open(struct capture *capture, struct control *control);
void capture_close(struct capture *capture);

/* Starts recording, or adopts the capture that @status shows to be running without an owner. */
int capture_start(struct capture *capture, const struct capture_config *config,
		  const struct module_status *status);

/* Returns the present time on the events' clock. */
uint64_t capture_now(const struct capture *capture);

/* Returns the wall-clock time at which the capture started, by the clock as it is set now. */
uint64_t capture_realtime_at_start(const struct capture *capture);

/* Does the same for the clock of the kernel's log. Returns 0 if that cannot be read. */
uint64_t capture_log_time_at_start(const struct capture *capture);

/* Begins a round, which has the events up to a moment ago. */
int capture_collect(struct capture *capture);

/* Does the same as if it were still @time, which must not be before the last round. */
int capture_collect_at(struct capture *capture, uint64_t time);

/* Stops recording and begins the last round, which ends each CPU with RS_CPU_STOPPED. */
int capture_stop(struct capture *capture);

/*
 * Puts the round's next events in capture->batch. Returns how many, or 0 at the round's end.
 * Batches are as merge_take() gives them, and an event from outside the rings comes alone.
 */
size_t capture_take(struct capture *capture);

/* Call this only between rounds. Returns a time that no later event will be dated before. */
uint64_t capture_catch_up(struct capture *capture);

/* Returns whether @event, just taken, ends a loss of identity, so that a task dump comes next. */
static inline bool capture_task_dump_follows(const struct capture *capture,
					     const struct event *event)
{
	return event->type == RS_CPU_STATE && !task_dump_is_empty(&capture->task_dump);
}

#endif
