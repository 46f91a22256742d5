// SPDX-License-Identifier: MIT
/* The input is the arguments of `ringside record`, one on each line. Nothing is recorded. */
#include "cli/record_options.h"
#include "fuzz.h"
#include "uapi/ring.h"

#define MAX_ARGUMENTS 64

/* -h and --help end the process. The first may be among other letters, and the second shortened. */
static bool may_ask_for_help(const char *word)
{
	if (!strncmp(word, "--", 2))
		return word[2] == 'h';
	return word[0] == '-' && strchr(word, 'h');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_string(data, size), *rest = text;
	char *argv[MAX_ARGUMENTS + 1] = { (char *)"record" };
	struct record_options options;
	int argc = 1;

	while (rest && argc < MAX_ARGUMENTS) {
		char *word = strsep(&rest, "\n");

		if (!may_ask_for_help(word))
			argv[argc++] = word;
	}
	reset_getopt(argv);
	if (!record_options_parse(&options, argc, argv)) {
		assert(options.ring_size <= RS_MAX_RING_SIZE);
		assert(!(options.ring_size & (options.ring_size - 1)));
		assert(rs_events_equal(options.selection.events,
				       rs_events_with_needs(options.selection.events)));
		assert(!options.trigger_count || (options.flight_size && !options.rotate_size));
		/* The whole input stands for a polled file's contents. */
		for (size_t i = 0; i < options.poll_count; i++) {
			char *contents = as_string(data, size);

			find_reading(&(struct rs_reading){ 0 }, contents, options.polls[i].which);
			free(contents);
		}
	}
	free(text);
	return 0;
}
