/* SPDX-License-Identifier: MIT */
/* What the user asked of `ringside record`, parsed and checked. Strings point into argv. */
#ifndef RECORD_OPTIONS_H
#define RECORD_OPTIONS_H

#include "capture/probe.h"
#include "capture/tracepoint_choice.h"
#include "record/triggers.h"

/* The kinds of stack that are taken at a wait, as bits of rs_stack_config.kinds. */
#define WAIT_STACK_KINDS (1u << RS_STACK_OFFCPU | 1u << RS_STACK_WAKER)

/* The options --stacks, --frequency, --unwind, --min-wait, --probe and --leaks. */
struct stack_options {
	struct rs_stack_config config;
	bool has_unwinding; /* --unwind was given */
	bool has_min_wait; /* --min-wait was given */
	uint64_t min_wait; /* in ns */
	bool follows_leaks; /* --leaks, which adds probes */
	struct probe probes[RS_MAX_PROBES];
	size_t probe_count;
};

struct viewer;

struct record_options {
	const char *output; /* a path, or "-" */
	const char *name; /* --name, or NULL */
	const struct viewer *viewer; /* if the events go to `top`, and not to a file; or NULL */
	struct selection selection; /* --events */
	uint64_t duration; /* in ns; 0 for no limit */
	uint32_t ring_size; /* --buffer, as a power of two; 0 for the default */
	uint64_t sync_time; /* the ns that a reset may lose; 0 for no limit */
	bool compress;
	bool background;
	const char *user; /* who runs the command; NULL for ourselves */
	char **command; /* NULL if there is none */

	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
	bool watches_command; /* --pid command */

	/* Each of these three is 0 if it is not wanted. */
	uint64_t flight_size;
	uint64_t rotate_size;
	unsigned long keep;

	struct trigger triggers[MAX_TRIGGERS];
	size_t trigger_count;
	uint64_t after; /* the ns from a trigger to its snapshot */
	const char *run; /* a command for the shell, after each snapshot; or NULL */

	struct stack_options stacks;
	struct tracepoint_options tracepoints;
	struct polled_file polls[MAX_POLLS];
	size_t poll_count;
	uint8_t pmu[RS_MAX_PMU_COUNTERS]; /* each is an enum pmu_event */
	size_t pmu_count;
};

/* Returns whether stacks of @kind are wanted. */
static inline bool stack_options_have(const struct stack_options *stacks, enum rs_stack_kind kind)
{
	return stacks->config.kinds & (1u << kind);
}

#endif
