/* SPDX-License-Identifier: MIT */
/* A live capture as a source of events. Functions that fail have said why. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/task_dump.h"
#include "capture/control.h"
#include "capture/device.h"
#include "capture/mappings.h"
#include "ring/merge.h"

struct capture {
	struct merge merge;
	struct event batch[128];
	bool is_from_a_ring; /* that batch */
	struct task_dump task_dump;
	struct control *control;
	struct device device;
	struct decoder *decoders; /* by CPU */
	struct rs_cpu_state *states; /* by CPU, as last yielded */
	struct mappings mappings;
	uint64_t horizon; /* of the round; the merge stops short of it at each mapping */
	struct block_keeper keeper;
	uint64_t start_time;
	uint64_t owned_since; /* later than the start, if it was adopted */
	int64_t clock_offset; /* from our CLOCK_BOOTTIME to the kernel's */
	bool has_failed;

	/* From capture_stop() on. */
	uint64_t stop_time;
	struct module_status final;
	size_t cpus_closed;
	struct rs_cpu_state closing_state;
	struct event closing_event;
};

/* The capture must be open, whether or not it then starts. */
int capture_open(struct capture *capture, struct control *control);
void capture_close(struct capture *capture);
/* It adopts the capture that the status shows, if there is one. */
int capture_start(struct capture *capture, const struct capture_config *config,
		  const struct module_status *status);

/* The time on the events' clock. */
uint64_t capture_now(const struct capture *capture);

/* Each begins a round: take its events until there are none. */
int capture_collect(struct capture *capture);
int capture_stop(struct capture *capture);

/* After a round: returns a time that no later event will be dated before. */
uint64_t capture_catch_up(struct capture *capture);

/* Whether the event just taken ended a loss of identity, so that the tasks come next. */
static inline bool capture_task_dump_follows(const struct capture *capture,
					     const struct event *event)
{
	return event->type == RS_CPU_STATE && !task_dump_is_empty(&capture->task_dump);
}

/* As merge_take(), into capture->batch. An event that is not from a ring comes alone too. */
size_t capture_take(struct capture *capture);

#endif
