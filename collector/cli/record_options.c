// SPDX-License-Identifier: MIT
#include "cli/record_options.h"

#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "base/text.h"
#include "capture/flight.h"
#include "cli/cli.h"

#define MAX_DURATION_DAYS 3650
#define DEFAULT_FLIGHT_SIZE (UINT64_C(8) << 20)
#define MAX_FLIGHT_SIZE (UINT64_C(2047) << 20)
#define MIN_ROTATE_SIZE (UINT64_C(256) << 10)
#define MAX_ROTATE_SIZE (UINT64_C(1) << 40)
#define MAX_KEEP 100000
#define MAX_PID 4194304
#define NO_AFTER UINT64_MAX

enum {
	OPTION_COMPRESS = 256,
	OPTION_BACKGROUND,
	OPTION_USER,
	OPTION_FLIGHT,
	OPTION_TRIGGER,
	OPTION_AFTER,
	OPTION_ROTATE,
	OPTION_KEEP
};

static int parse_bounded_size(const char *option, const char *text, uint64_t least, uint64_t most,
			      uint64_t *bytes)
{
	if (!parse_size(text, bytes))
		return fail("%s '%s' is not a size.\nGive one such as 4M or 512k.", option, text);
	if (*bytes < least || *bytes > most)
		return fail("%s %s is out of range.\nGive from %s to %s.", option, text,
			    format_size(least).text, format_size(most).text);
	return 0;
}

static int parse_ring_size(const char *text, uint32_t *size)
{
	uint64_t bytes;

	if (parse_bounded_size("--buffer", text, RS_MIN_RING_SIZE, RS_MAX_RING_SIZE, &bytes))
		return -1;
	for (*size = RS_MIN_RING_SIZE; *size < bytes;)
		*size *= 2;
	return 0;
}

static int parse_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns)
{
	if (!parse_duration(text, ns))
		return fail(
			"%s '%s' is not a time with a unit.\nGive one such as 10s, 200ms or 2m.",
			option, text);
	if ((!*ns && !may_be_zero) || *ns > NS_PER_S * 86400 * MAX_DURATION_DAYS)
		return fail("%s %s is out of range.\nGive %sat most %d days, or leave it out.",
			    option, text, may_be_zero ? "" : "more than 0 and ", MAX_DURATION_DAYS);
	return 0;
}

/* Returns 0 unless all @size bytes are a number from 1 to @most. */
static unsigned long parse_count(const char *text, size_t size, unsigned long most)
{
	const unsigned long count = strspn(text, "0123456789") == size ? strtoul(text, NULL, 10) :
									 0;

	return count <= most ? count : 0;
}

static int parse_pids(struct record_options *options, const char *list)
{
	static const char separators[] = ", \t\r\n", word[] = "command";
	const char *at = list + strspn(list, separators);

	do {
		const size_t size = strcspn(at, separators);
		const unsigned long pid = parse_count(at, size, MAX_PID);

		if (size == strlen(word) && !strncasecmp(at, word, size))
			options->watches_command = true;
		else if (!pid)
			return fail(
				"--pid '%.*s' is not a pid.\nGive numbers, as from $(pidof NAME), or the word 'command'.",
				(int)size, at);
		else if (options->pid_count == RS_MAX_PIDS)
			return fail(
				"--pid takes at most %d pids.\nGive their parent's: children are followed.",
				RS_MAX_PIDS);
		else
			options->pids[options->pid_count++] = (uint32_t)pid;
		at += size;
		at += strspn(at, separators);
	} while (*at);
	return 0;
}

static int add_trigger(struct record_options *options, const char *text)
{
	if (options->trigger_count == MAX_TRIGGERS)
		return fail(
			"there can be at most %d triggers.\nA name may be a pattern, as in 'marker:error*'.",
			MAX_TRIGGERS);
	return trigger_parse(&options->triggers[options->trigger_count++], text);
}

static int take_option(struct record_options *options, int option)
{
	switch (option) {
	case 'o':
		options->output = optarg;
		return *optarg ? 0 :
				 fail("--output is empty.\nGive a file's name, or - for a pipe.");
	case 'e':
		return selection_parse(&options->selection, optarg);
	case 'd':
		return parse_time("--duration", optarg, false, &options->duration);
	case 'p':
		return parse_pids(options, optarg);
	case OPTION_FLIGHT:
		return parse_bounded_size("--flight", optarg, MIN_FLIGHT_SIZE, MAX_FLIGHT_SIZE,
					  &options->flight_size);
	case OPTION_TRIGGER:
		return add_trigger(options, optarg);
	case OPTION_AFTER:
		return parse_time("--after", optarg, true, &options->after);
	case OPTION_ROTATE:
		return parse_bounded_size("--rotate", optarg, MIN_ROTATE_SIZE, MAX_ROTATE_SIZE,
					  &options->rotate_size);
	case OPTION_KEEP:
		options->keep = parse_count(optarg, strlen(optarg), MAX_KEEP);
		return options->keep ?
			       0 :
			       fail("--keep '%s' is not a number of files.\nGive from 1 to %d.",
				    optarg, MAX_KEEP);
	case 'b':
		return parse_ring_size(optarg, &options->ring_size);
	case OPTION_COMPRESS:
		options->compress = true;
		return 0;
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

static int check_together(struct record_options *options)
{
	if (options->user && !options->command)
		return fail("--user says who runs a command, but there is none.\n"
			    "Add one, as in: ringside record --user %s -- make",
			    options->user);
	if (options->watches_command && !options->command)
		return fail("--pid command follows a command, but there is none.\n"
			    "Add one, as in: ringside record -p command -- make");
	if (options->after != NO_AFTER && !options->trigger_count)
		return fail(
			"--after is the time from a trigger to its snapshot, but there is none.\n"
			"Add one, as in: --trigger wakeup:5ms");
	if (options->after == NO_AFTER)
		options->after = NS_PER_S;
	if (options->trigger_count && !options->flight_size)
		options->flight_size = DEFAULT_FLIGHT_SIZE;

	if (options->rotate_size && options->flight_size)
		return fail(
			"--rotate writes all the time, and a flight recorder only when asked.\nChoose one of them.");
	if (options->rotate_size && !strcmp(options->output, "-"))
		return fail(
			"--rotate writes numbered files, and not to standard output.\nGive --output a file's name.");
	if (options->keep && !options->rotate_size && !options->flight_size)
		return fail(
			"--keep limits numbered files, but there will be none.\nAdd --rotate SIZE or --flight SIZE.");
	return 0;
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "events", required_argument, NULL, 'e' },
		{ "duration", required_argument, NULL, 'd' },
		{ "buffer", required_argument, NULL, 'b' },
		{ "compress", no_argument, NULL, OPTION_COMPRESS },
		{ "background", no_argument, NULL, OPTION_BACKGROUND },
		{ "user", required_argument, NULL, OPTION_USER },
		{ "pid", required_argument, NULL, 'p' },
		{ "flight", required_argument, NULL, OPTION_FLIGHT },
		{ "trigger", required_argument, NULL, OPTION_TRIGGER },
		{ "after", required_argument, NULL, OPTION_AFTER },
		{ "rotate", required_argument, NULL, OPTION_ROTATE },
		{ "keep", required_argument, NULL, OPTION_KEEP },
		HELP_OPTION,
		{ 0 },
	};
	int option;

	*options = (struct record_options){ .output = "trace.pftrace", .after = NO_AFTER };
	for (int i = argc - 2; i > 0; i--)
		if (!strcmp(argv[i], "--"))
			options->command = &argv[i + 1];

	while ((option = next_option(&record_command, argc, argv, known)) != -1)
		if (take_option(options, option))
			return -1;
	options->command = optind < argc ? &argv[optind] : NULL;
	return check_together(options);
}
