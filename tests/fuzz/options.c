// SPDX-License-Identifier: MIT
/* A command line, a NUL after each word: sizes, times, events, pids and triggers. */
#include <getopt.h>

#include "cli/record_options.h"
#include "fuzz.h"
#include "uapi/ring.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "-e",	  "-d",	       "-b",	   "-p",
					     "--trigger", "--flight",  "--rotate", "--after",
					     "--keep",	  "--stacks",  "-F",	   "--unwind",
					     "--probe",	  "--min-wait" };
	char *text = as_string(data, size), *argv[64] = { (char *)"record" };
	struct record_options options;
	int argc = 1;

	/* A word's first byte chooses its option. */
	for (char *word = text; word < text + size && *word && argc < 60;
	     word += strlen(word) + 1) {
		argv[argc++] = (char *)names[(uint8_t)*word % ARRAY_SIZE(names)];
		argv[argc++] = word + 1;
	}
	optind = 0;
	if (!record_options_parse(&options, argc, argv)) {
		assert(options.ring_size <= RS_MAX_RING_SIZE);
		assert(!(options.ring_size & (options.ring_size - 1)));
		assert(rs_events_equal(options.selection.events,
				       rs_events_with_needs(options.selection.events)));
		assert(!options.trigger_count || (options.flight_size && !options.rotate_size));
	}
	free(text);
	return 0;
}
