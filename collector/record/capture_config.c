// SPDX-License-Identifier: MIT
/* Chooses the events and the size of the rings, and checks the options against the machine. */
#include "record/capture_config.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/units.h"
#include "system/affinity.h"
#include "system/path.h"
#include "uapi/ring.h"

#define DEFAULT_RING_SIZE (UINT32_C(4) << 20)
/* Each allocation comes with a stack, and one lost free looks like a leak. */
#define LEAKS_RING_SIZE (UINT32_C(16) << 20)
/* A viewer waits for no disk. */
#define VIEWER_RING_SIZE (UINT32_C(1) << 20)

/* Sets @size, which may not be over the module's @limit. */
static int choose_ring_size(const struct record_options *options, uint32_t limit, uint32_t *size)
{
	uint32_t usual = DEFAULT_RING_SIZE;

	if (options->stacks.follows_leaks)
		usual = LEAKS_RING_SIZE;
	else if (options->viewer)
		usual = VIEWER_RING_SIZE;
	*size = options->ring_size;
	/* Unless told otherwise, leave most of a small board's memory alone. */
	if (!*size)
		*size = MAX(MIN(usual, limit / 2), RS_MIN_RING_SIZE);
	if (limit < RS_MIN_RING_SIZE)
		return fail(
			"there is too little memory for even the smallest rings.\nFree some, and try again.");
	if (*size > limit)
		return fail("a --buffer of %s for each CPU would take over half the available "
			    "memory, or two thirds of a 32-bit kernel's vmalloc area.\n"
			    "The limit here is now %s.",
			    format_size(*size).text, format_size(limit).text);
	return 0;
}

/* Adds @events to @selection as if the user had named each one. */
static void require(struct selection *selection, struct rs_event_set events)
{
	selection->events = rs_events_or(selection->events, events);
	selection->named = rs_events_or(selection->named, events);
}

static bool has_any_of(struct rs_event_set events, const char *group)
{
	return rs_events_intersect(events, events_in_group(group));
}

/* Returns the events without which the chosen stacks cannot be taken. */
static struct rs_event_set events_for_stacks(const struct stack_options *stacks)
{
	struct rs_event_set events = { 0 };

	if (stacks->config.kinds & WAIT_STACK_KINDS)
		rs_events_add(&events, RS_WAKING);
	if (stack_options_have(stacks, RS_STACK_LOCK))
		rs_events_add(&events, RS_LOCK_BEGIN);
	return rs_events_with_needs(events);
}

/* Returns whether --stacks alloc was given, and @events has none of the group alloc. */
static bool lacks_allocations(const struct stack_options *stacks, struct rs_event_set events)
{
	return stack_options_have(stacks, RS_STACK_ALLOC) && !has_any_of(events, "alloc");
}

/* Returns whether there will be user addresses to name. */
static bool needs_mappings(const struct stack_options *stacks)
{
	for (size_t i = 0; i < stacks->probe_count; i++)
		if (probe_is_user(&stacks->probes[i]))
			return true;
	return stacks->config.kinds != 0;
}

/* Takes --events, and adds what the triggers and the stacks need. */
static int choose_events(const struct record_options *options, const struct module_status *status,
			 struct capture_config *config)
{
	struct selection selection = options->selection;
	const struct rs_event_set unwanted = rs_events_or(selection.removed,
							  module_status_unavailable(status));

	if (!selection.is_given)
		selection.events = default_events();
	selection.is_given = true;
	for (size_t i = 0; i < options->trigger_count; i++) {
		const struct trigger *trigger = &options->triggers[i];

		require(&selection, trigger_events(trigger));
		trigger_choose_calls(trigger, &selection.calls);
		selection.events = rs_events_or(
			selection.events, rs_events_andnot(trigger_evidence(trigger), unwanted));
	}
	/* The group is named as a whole, so whichever of its events the kernel has will do. */
	if (lacks_allocations(&options->stacks, selection.events)) {
		selection.events = rs_events_or(selection.events, events_in_group("alloc"));
		selection.named_groups = rs_events_or(selection.named_groups,
						      events_in_group("alloc"));
	}
	require(&selection, events_for_stacks(&options->stacks));
	if (options->pmu_count)
		require(&selection, rs_events_of(RS_SWITCH));
	config->calls = selection.calls;
	return selection_resolve(&selection, status, &config->events);
}

/* Takes the events and the rings of a capture that the module began by itself. */
static int adopt(const struct record_options *options, const struct module_status *status,
		 struct capture_config *config)
{
	config->events = status->events;
	config->ring_size = status->ring_size;
	if (options->selection.is_given || options->ring_size)
		pr_warn("adopting the capture that began when the module was loaded, with its own events "
			"and buffer.\nTo choose others, first discard it with: ringside stop");
	for (size_t i = 0; i < options->trigger_count; i++)
		if (!rs_events_subset(trigger_events(&options->triggers[i]), status->events))
			return fail(
				"the capture that began with the module lacks the events for '%s'.\n"
				"First discard it with: ringside stop",
				options->triggers[i].text);
	if (!rs_events_subset(events_for_stacks(&options->stacks), status->events) ||
	    lacks_allocations(&options->stacks, status->events))
		return fail(
			"the capture that began with the module lacks the events for these --stacks.\n"
			"First discard it with: ringside stop");
	return 0;
}

/* Returns whether anything is recorded to which the pid filter applies. */
static bool pid_filter_matters(const struct record_options *options, struct rs_event_set events)
{
	return has_any_of(events, "syscall") || has_any_of(events, "fault") ||
	       has_any_of(events, "alloc") || options->stacks.config.kinds ||
	       options->stacks.probe_count ||
	       tracepoints_are_wanted(&options->selection, &options->tracepoints);
}

/* Without high-resolution timers, a timer can expire only at a tick. */
static void limit_frequency(struct rs_stack_config *stacks)
{
	struct timespec resolution;
	uint32_t ticks;

	if (clock_getres(CLOCK_MONOTONIC, &resolution) || resolution.tv_nsec <= 1)
		return;
	ticks = (uint32_t)((NS_PER_S + (uint64_t)resolution.tv_nsec / 2) /
			   (uint64_t)resolution.tv_nsec);
	if (stacks->frequency <= ticks)
		return;
	pr_warn("sampling at %u Hz, and not at %u: without high-resolution timers, there is at most one sample a tick.\n"
		"Build the kernel with CONFIG_HIGH_RES_TIMERS=y, and do not boot it with highres=off.",
		ticks, stacks->frequency);
	stacks->frequency = ticks;
}

/* Returns a hash of the file that @path names, which need not exist; or 0 if it is no file. */
static uint64_t identify_output(const char *path)
{
	struct stat status;
	char *folder;
	int result;

	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return 0;
	folder = folder_of(path);
	result = stat(folder, &status);
	free(folder);
	if (result)
		return 0;
	return text_hash(text_of(file_name_of(path)),
			 status.st_dev * HASH_MULTIPLIER ^ status.st_ino);
}

static struct rs_capture_label label_for(const struct record_options *options,
					 const struct module_status *status)
{
	struct rs_capture_label label = {
		.output = identify_output(options->output),
		.is_flight = options->flight_size != 0,
		.is_viewer = options->viewer != NULL,
	};

	if (status->is_running)
		label.id = status->label.id;
	if (options->name)
		copy_text(label.name, sizeof(label.name), options->name, SIZE_MAX);
	return label;
}

int capture_config_choose(struct capture_config *config, const struct record_options *options,
			  const struct module_status *status)
{
	*config = (struct capture_config){
		.label = label_for(options, status),
		.watches_children = options->watches_command,
		.pid_count = options->pid_count,
		.stacks = options->stacks.config,
		.follows_mappings = needs_mappings(&options->stacks),
		.polls = options->polls,
		.poll_count = options->poll_count,
	};
	memcpy(config->pids, options->pids, sizeof(config->pids));

	if (check_can_start(status, &config->label))
		return -1;
	for (size_t i = 0; i < options->pid_count; i++)
		if (kill((pid_t)options->pids[i], 0) && errno == ESRCH)
			return fail("there is no process %u.\nCheck --pid against ps.",
				    options->pids[i]);
	for (size_t i = 0; i < options->poll_count; i++)
		if (polled_file_check(&options->polls[i]))
			return -1;
	/* A child that writes a snapshot can come to hold a second copy of the whole memory. */
	if (options->flight_size > status->free_memory / 3)
		return fail("a --flight of %s would take over a third of the available memory.\n"
			    "The limit here is now %s.",
			    format_size(options->flight_size).text,
			    format_size(status->free_memory / 3).text);

	if (stack_options_have(&options->stacks, RS_STACK_CPU) && any_cpu_is_isolated() &&
	    !options->pid_count && !options->watches_command)
		pr_warn("--stacks cpu interrupts whatever runs on the isolated CPUs too.\n"
			"To spare them, choose the processes to sample with --pid.");

	if (stack_options_have(&options->stacks, RS_STACK_CPU))
		limit_frequency(&config->stacks);

	if (status->is_running)
		return adopt(options, status, config);
	if (choose_events(options, status, config))
		return -1;
	if ((options->pid_count || options->watches_command) &&
	    !pid_filter_matters(options, config->events))
		pr_warn("--pid limits only syscall, fault, alloc, stacks, probes and trace events, and none of them is on. Try: -e +syscall");
	return choose_ring_size(options, status->ring_limit, &config->ring_size);
}
