// SPDX-License-Identifier: MIT
#include "cli/record_options.h"

#include <string.h>

#include "base/units.h"
#include "cli/cli.h"
#include "uapi/ring.h"

#define DEFAULT_RING_SIZE (UINT32_C(4) << 20)
#define MAX_DURATION_DAYS 3650

enum { OPTION_COMPRESS = 256, OPTION_BACKGROUND, OPTION_USER };

static int parse_ring_size(const char *text, uint32_t *size)
{
	uint64_t bytes;

	if (!parse_size(text, &bytes))
		return fail("--buffer '%s' is not a size.\nGive one such as 4M or 512k.", text);
	if (bytes < RS_MIN_RING_SIZE || bytes > RS_MAX_RING_SIZE)
		return fail("--buffer %s is out of range.\nGive from %s to %s for each CPU.", text,
			    format_size(RS_MIN_RING_SIZE).text, format_size(RS_MAX_RING_SIZE).text);
	for (*size = RS_MIN_RING_SIZE; *size < bytes;)
		*size *= 2;
	return 0;
}

static int parse_limit(const char *text, uint64_t *ns)
{
	if (!parse_duration(text, ns))
		return fail("--duration '%s' is not a time with a unit.\n"
			    "Give one such as 10s, 200ms or 2m.",
			    text);
	if (!*ns || *ns > NS_PER_S * 86400 * MAX_DURATION_DAYS)
		return fail("--duration %s is out of range.\n"
			    "Give more than 0 and at most %d days, or leave it out for no limit.",
			    text, MAX_DURATION_DAYS);
	return 0;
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
		return parse_limit(optarg, &options->duration);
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
		HELP_OPTION,
		{ 0 },
	};
	int option;

	*options = (struct record_options){ .output = "trace.pftrace" };
	for (int i = argc - 2; i > 0; i--)
		if (!strcmp(argv[i], "--"))
			options->command = &argv[i + 1];

	while ((option = next_option(&record_command, argc, argv, known)) != -1)
		if (take_option(options, option))
			return -1;
	options->command = optind < argc ? &argv[optind] : NULL;
	if (options->user && !options->command)
		return fail("--user says who runs a command, but there is none.\n"
			    "Add one, as in: ringside record --user %s -- make",
			    options->user);
	return 0;
}

int record_options_ring_size(const struct record_options *options, uint32_t limit, uint32_t *size)
{
	/* Unless told otherwise, leave most of a small board's memory alone. */
	*size = options->ring_size ? options->ring_size :
				     MAX(MIN(DEFAULT_RING_SIZE, limit / 2), RS_MIN_RING_SIZE);
	if (limit < RS_MIN_RING_SIZE)
		return fail("there is too little memory for even the smallest rings.\n"
			    "Free some, and try again.");
	if (*size > limit)
		return fail("a --buffer of %s for each CPU would take over half the available "
			    "memory.\nThe limit here is now %s.",
			    format_size(*size).text, format_size(limit).text);
	return 0;
}
