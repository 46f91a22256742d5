// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "reports/listing.h"

static int take_cpus(struct listing *listing, const char *list)
{
	struct text item = next_in_list(&list);

	do {
		char *end = (char *)item.start;
		unsigned long first = MAX_CPUS, last;

		if (item.size && strspn(item.start, "0123456789"))
			first = strtoul(item.start, &end, 10);
		last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
		if (end != item.start + item.size || first > last || last >= MAX_CPUS)
			return fail(
				"--cpu '%.*s' is not a CPU.\nGive numbers below %d, as in 0,2-3.",
				(int)item.size, item.start, MAX_CPUS);
		while (first <= last)
			listing->cpus[first++] = true;
		item = next_in_list(&list);
	} while (item.size);
	listing->has_cpus = true;
	return 0;
}

static void take_events(struct listing *listing, const char *list)
{
	for (struct text rest = text_of(list); rest.size;) {
		struct text item = text_trim(text_split(&rest, ','));

		if (!item.size)
			continue;
		listing->patterns = make_room((void *)listing->patterns, listing->pattern_count,
					      sizeof(char *));
		listing->patterns[listing->pattern_count++] = xasprintf("%.*s", (int)item.size,
									item.start);
	}
}

static int parse(struct listing *listing, struct scope *scope, struct operands *operands, int argc,
		 char **argv)
{
	static const struct option known[] = {
		{ "events", required_argument, NULL, 'e' },
		{ "cpu", required_argument, NULL, 'c' },
		SCOPE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	int option;

	while ((option = next_option_among(&print_command, argc, argv, known, operands)) != -1) {
		if (option == 'e')
			take_events(listing, optarg);
		else if (option == OPTION_JSON)
			listing->is_json = true;
		else if (option == 'c' ? take_cpus(listing, optarg) :
					 scope_take_option(scope, option, optarg))
			return -1;
	}
	return check_operands(&print_command, operands, 1, 1, "a trace") || scope_check(scope) ?
		       -1 :
		       0;
}

static int run_print(int argc, char **argv)
{
	struct operands operands = { 0 };
	struct scope scope = WHOLE_SCOPE;
	struct timeline timeline;
	struct listing listing = { .timeline = &timeline };
	int status = EXIT_USAGE;

	if (!parse(&listing, &scope, &operands, argc, argv)) {
		status = scope_open(&scope, &timeline, operands.words[0]) ? EXIT_FAILURE :
									    EXIT_SUCCESS;
		if (!status && !listing_print(&listing))
			pr_warn("no event matches. Without options, print shows what there is.");
		timeline_close(&timeline);
	}
	while (listing.pattern_count)
		free(listing.patterns[--listing.pattern_count]);
	free((void *)listing.patterns);
	return status;
}

const struct subcommand print_command = {
	.name = "print",
	.summary = "show a trace as text, an event a line",
	.run = run_print,
	.help = "Usage: ringside print [OPTION...] TRACE\n"
		"\n"
		"Prints each event in time order: seconds from the trace's start, CPU, thread, tid,\n"
		"event and fields. TRACE may be - for standard input.\n"
		"\n"
		"  -e, --events LIST    only these events, groups or names. They may be shell patterns,\n"
		"                       and a leading - leaves out\n"
		"  -c, --cpu LIST       only these CPUs, as in 0,2-3\n" SCOPE_HELP
		"      --json           an object a line, with the trace's own nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside print trace.pftrace --from 1.2s --to 1.21s\n"
		"  ringside print -e sys_openat,marker -p 412 trace.pftrace\n",
};
