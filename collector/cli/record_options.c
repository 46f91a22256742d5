// SPDX-License-Identifier: MIT
/* Parses the options of `ringside record`, and checks that they make sense together. */
#include "cli/record_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/optional.h"
#include "capture/flight.h"
#include "capture/processes.h"
#include "cli/cli.h"
#include "cli/stack_options.h"
#include "cli/values.h"
#include "model/pmu.h"

#define DEFAULT_FLIGHT_SIZE (UINT64_C(8) << 20)
#define MAX_FLIGHT_SIZE (UINT64_C(2047) << 20)
#define MIN_ROTATE_SIZE (UINT64_C(256) << 10)
#define MAX_ROTATE_SIZE (UINT64_C(1) << 40)
#define MIN_SYNC_TIME (10 * NS_PER_MS)
#define MAX_KEEP 100000
/* The value of options->after until --after is given, since 0 is a valid time. */
#define NO_AFTER UINT64_MAX

enum {
	OPTION_COMPRESS = 256,
	OPTION_NAME,
	OPTION_SYNC,
	OPTION_BACKGROUND,
	OPTION_USER,
	OPTION_FLIGHT,
	OPTION_TRIGGER,
	OPTION_AFTER,
	OPTION_RUN,
	OPTION_ROTATE,
	OPTION_KEEP,
	OPTION_STACKS,
	OPTION_UNWIND,
	OPTION_MIN_WAIT,
	OPTION_PROBE,
	OPTION_LEAKS,
	OPTION_FILTER,
	OPTION_COUNTER,
	OPTION_POLL,
	OPTION_PMU
};

/* Rounds the size up to a power of two. */
static int parse_ring_size(const char *text, uint32_t *size)
{
	uint64_t bytes;

	if (parse_bounded_size("--buffer", text, RS_MIN_RING_SIZE, RS_MAX_RING_SIZE, &bytes))
		return -1;
	*size = RS_MIN_RING_SIZE;
	while (*size < bytes)
		*size *= 2;
	return 0;
}

static int parse_sync_time(const char *text, uint64_t *ns)
{
	if (parse_time("--sync", text, true, ns))
		return -1;
	if (*ns < MIN_SYNC_TIME)
		return fail("--sync %s is shorter than a disk can keep to.\nGive at least 10ms.",
			    text);
	return 0;
}

static int add_pid(void *context, uint32_t pid)
{
	struct record_options *options = context;

	if (options->pid_count == RS_MAX_PIDS)
		return fail(
			"--pid takes at most %d pids.\nGive their parent's: children are followed.",
			RS_MAX_PIDS);
	options->pids[options->pid_count++] = pid;
	return 0;
}

static int add_named(void *context, const char *name)
{
	struct record_options *options = context;

	if (strcasecmp(name, "command") != 0)
		return processes_named(name, add_pid, options);
	options->watches_command = true;
	return 0;
}

/* A name that began with a digit could be taken for a pid. */
static int take_name(struct record_options *options, const char *name)
{
	size_t size = 0;

	while (isalnum((unsigned char)name[size]) || (name[size] && strchr("._-", name[size])))
		size++;
	if (!isalpha((unsigned char)name[0]) || name[size] || size >= RS_NAME_SIZE)
		return fail(
			"--name '%s' is not a capture's name.\n"
			"Give a letter, and then up to %d letters, digits, dots, dashes or underscores.",
			name, RS_NAME_SIZE - 2);
	options->name = name;
	return 0;
}

static int add_trigger(struct record_options *options, const char *text)
{
	struct trigger *trigger = &options->triggers[options->trigger_count];

	if (options->trigger_count == MAX_TRIGGERS)
		return fail(
			"there can be at most %d triggers.\nA name may be a pattern, as in 'marker:error*'.",
			MAX_TRIGGERS);
	if (trigger_parse(trigger, text))
		return -1;
	options->trigger_count++;
	if (trigger->type == RS_TRACEPOINT)
		return tracepoint_options_add_trigger(&options->tracepoints, trigger->name);
	return 0;
}

static int add_poll(struct record_options *options, const char *text)
{
	struct polled_file file;

	if (polled_file_parse(&file, text))
		return -1;
	for (size_t i = 0; i < options->poll_count; i++)
		if (text_equals(options->polls[i].name, file.name))
			return fail(
				"two files of --poll are called '%.*s'.\nGive each its own name.",
				(int)file.name.size, file.name.start);
	if (options->poll_count == MAX_POLLS)
		return fail("at most %d files can be polled.\nLeave some out.", MAX_POLLS);
	options->polls[options->poll_count++] = file;
	return 0;
}

static int add_pmu_events(struct record_options *options, const char *list)
{
	struct text item = next_in_list(&list);

	do {
		const int event = parse_choice("hardware counter", item, pmu_event_names,
					       PMU_EVENTS);

		if (event < 0)
			return -1;
		item = next_in_list(&list);
		if (memchr(options->pmu, event, options->pmu_count))
			continue;
		if (options->pmu_count == RS_MAX_PMU_COUNTERS)
			return fail("--pmu takes at most %d counters.\nLeave some out.",
				    RS_MAX_PMU_COUNTERS);
		options->pmu[options->pmu_count++] = (uint8_t)event;
	} while (item.size);
	return 0;
}

/* Takes what next_option() has returned, and its optarg. Returns 0, or -1 after saying why. */
static int take_option(struct record_options *options, int option)
{
	switch (option) {
	case 'o':
		options->output = optarg;
		if (!*optarg)
			return fail("--output is empty.\nGive a file's name, or - for a pipe.");
		return 0;
	case 'e':
		return selection_parse(&options->selection, optarg);
	case 'd':
		return parse_time("--duration", optarg, false, &options->duration);
	case 'p':
		return parse_tasks(optarg, add_pid, add_named, options);
	case OPTION_FLIGHT:
		return parse_bounded_size("--flight", optarg, MIN_FLIGHT_SIZE, MAX_FLIGHT_SIZE,
					  &options->flight_size);
	case OPTION_TRIGGER:
		return add_trigger(options, optarg);
	case OPTION_AFTER:
		return parse_time("--after", optarg, true, &options->after);
	case OPTION_RUN:
		if (options->run)
			return fail(
				"--run is given twice.\nGive one command, as in: --run 'first; second'");
		options->run = optarg;
		return 0;
	case OPTION_ROTATE:
		return parse_bounded_size("--rotate", optarg, MIN_ROTATE_SIZE, MAX_ROTATE_SIZE,
					  &options->rotate_size);
	case OPTION_KEEP:
		options->keep = parse_count(optarg, strlen(optarg), MAX_KEEP);
		if (!options->keep)
			return fail("--keep '%s' is not a number of files.\nGive from 1 to %d.",
				    optarg, MAX_KEEP);
		return 0;
	case OPTION_STACKS:
		return stack_options_take_kinds(&options->stacks, optarg);
	case 'F':
		return stack_options_take_frequency(&options->stacks, optarg);
	case OPTION_UNWIND:
		return stack_options_take_unwinding(&options->stacks, optarg);
	case OPTION_MIN_WAIT:
		options->stacks.has_min_wait = true;
		return parse_time("--min-wait", optarg, true, &options->stacks.min_wait);
	case OPTION_PROBE:
		return stack_options_take_probe(&options->stacks, optarg);
	case OPTION_LEAKS:
		options->stacks.follows_leaks = true;
		return 0;
	case OPTION_FILTER:
		return tracepoint_options_add_filter(&options->tracepoints, optarg);
	case OPTION_COUNTER:
		return tracepoint_options_add_counter(&options->tracepoints, optarg);
	case OPTION_POLL:
		return add_poll(options, optarg);
	case OPTION_PMU:
		return add_pmu_events(options, optarg);
	case 'b':
		return parse_ring_size(optarg, &options->ring_size);
	case OPTION_COMPRESS:
		options->compress = true;
		return check_is_built(LIBRARY_ZLIB, "--compress");
	case OPTION_NAME:
		return take_name(options, optarg);
	case OPTION_SYNC:
		return parse_sync_time(optarg, &options->sync_time);
	case OPTION_BACKGROUND:
		options->background = true;
		return 0;
	case OPTION_USER:
		options->user = optarg;
		return 0;
	default:
		return -1;
	}
}

/* Checks the options against each other, and fills in the defaults that depend on others. */
static int check_together(struct record_options *options)
{
	if (options->user && !options->command)
		return fail("--user says who runs a command, but there is none.\n"
			    "Add one, as in: ringside record --user %s -- make",
			    options->user);
	if (options->watches_command && !options->command)
		return fail("--pid command follows a command, but there is none.\n"
			    "Add one, as in: ringside record -p command -- make");
	if (options->stacks.follows_leaks && !options->pid_count) {
		if (!options->command)
			return fail(
				"--leaks follows a program, but there is none.\n"
				"Give one, as in: ringside record --leaks -- ./app, or with --pid.");
		options->watches_command = true;
	}
	if (options->after != NO_AFTER && !options->trigger_count)
		return fail(
			"--after is the time from a trigger to its snapshot, but there is none.\n"
			"Add one, as in: --trigger wakeup:5ms");
	if (options->after == NO_AFTER)
		options->after = NS_PER_S;
	if (options->trigger_count && !options->flight_size)
		options->flight_size = DEFAULT_FLIGHT_SIZE;
	if (options->run && !options->flight_size)
		return fail("--run follows each snapshot, but there will be none.\n"
			    "Add --flight SIZE, or a trigger, as in: --trigger timer:5ms");
	for (size_t i = 0; i < options->trigger_count; i++)
		trigger_check(&options->triggers[i], options->duration);

	if (options->rotate_size && options->flight_size)
		return fail(
			"--rotate writes all the time, and a flight recorder only when asked.\nChoose one of them.");
	if (options->sync_time && options->flight_size)
		return fail(
			"--sync is for the open file, and a flight recorder has none.\n"
			"Leave it out, since each snapshot is synced, or use --rotate instead.");
	if (options->rotate_size && !strcmp(options->output, "-"))
		return fail(
			"--rotate writes numbered files, and not to standard output.\nGive --output a file's name.");
	if (options->keep && !options->rotate_size && !options->flight_size)
		return fail(
			"--keep limits numbered files, but there will be none.\nAdd --rotate SIZE or --flight SIZE.");
	if (stack_options_have(&options->stacks, RS_STACK_EVENT) &&
	    !tracepoints_are_wanted(&options->selection, &options->tracepoints))
		return fail(
			"--stacks event takes a stack at each SYSTEM:EVENT, but there is none.\n"
			"Add one from 'ringside list --all', as in: -e +kmem:kmalloc");
	return stack_options_complete(&options->stacks);
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "events", required_argument, NULL, 'e' },
		{ "duration", required_argument, NULL, 'd' },
		{ "buffer", required_argument, NULL, 'b' },
		{ "compress", no_argument, NULL, OPTION_COMPRESS },
		{ "name", required_argument, NULL, OPTION_NAME },
		{ "sync", required_argument, NULL, OPTION_SYNC },
		{ "background", no_argument, NULL, OPTION_BACKGROUND },
		{ "user", required_argument, NULL, OPTION_USER },
		{ "pid", required_argument, NULL, 'p' },
		{ "flight", required_argument, NULL, OPTION_FLIGHT },
		{ "trigger", required_argument, NULL, OPTION_TRIGGER },
		{ "after", required_argument, NULL, OPTION_AFTER },
		{ "run", required_argument, NULL, OPTION_RUN },
		{ "rotate", required_argument, NULL, OPTION_ROTATE },
		{ "keep", required_argument, NULL, OPTION_KEEP },
		{ "stacks", required_argument, NULL, OPTION_STACKS },
		{ "frequency", required_argument, NULL, 'F' },
		{ "unwind", required_argument, NULL, OPTION_UNWIND },
		{ "min-wait", required_argument, NULL, OPTION_MIN_WAIT },
		{ "probe", required_argument, NULL, OPTION_PROBE },
		{ "leaks", no_argument, NULL, OPTION_LEAKS },
		{ "filter", required_argument, NULL, OPTION_FILTER },
		{ "counter", required_argument, NULL, OPTION_COUNTER },
		{ "poll", required_argument, NULL, OPTION_POLL },
		{ "pmu", required_argument, NULL, OPTION_PMU },
		HELP_OPTION,
		{ 0 },
	};
	int option;

	*options = (struct record_options){ .output = "trace.pftrace", .after = NO_AFTER };
	/* The exit status of a mistake depends on whether there is a command, so look ahead. */
	for (int i = argc - 2; i > 0; i--)
		if (!strcmp(argv[i], "--"))
			options->command = &argv[i + 1];

	while ((option = next_option(&record_command, argc, argv, known)) != -1)
		if (take_option(options, option))
			return -1;
	options->command = NULL;
	if (optind < argc)
		options->command = &argv[optind];
	return check_together(options);
}
