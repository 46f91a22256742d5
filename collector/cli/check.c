// SPDX-License-Identifier: MIT
/* ringside check: holds a trace to some limits, for CI. metrics/gate.c does the work. */
#include "cli/check_output.h"
#include "cli/cli.h"
#include "cli/document.h"
#include "cli/rules.h"
#include "cli/scope_options.h"

enum { OPTION_MAX = 256, OPTION_MIN, OPTION_BUDGET, OPTION_JUNIT };

struct request {
	const char *path;
	struct scope scope;
	struct gate gate;
	const char *junit_path;
	const char *budget_path; /* the last one */
	bool is_json;
};

static int take_option(struct request *request, int option, const char *text)
{
	switch (option) {
	case OPTION_MAX:
	case OPTION_MIN:
		return rule_parse(&request->gate, text, option == OPTION_MIN);
	case OPTION_BUDGET:
		request->budget_path = text;
		return budget_read(&request->gate, text);
	case OPTION_JUNIT:
		request->junit_path = text;
		return 0;
	case OPTION_JSON:
		request->is_json = true;
		return 0;
	default:
		return scope_take_option(&request->scope, option, text);
	}
}

static bool junit_is_stdout(const struct request *request)
{
	return request->junit_path && !strcmp(request->junit_path, "-");
}

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option known[] = {
		{ "max", required_argument, NULL, OPTION_MAX },
		{ "min", required_argument, NULL, OPTION_MIN },
		{ "budget", required_argument, NULL, OPTION_BUDGET },
		{ "junit", required_argument, NULL, OPTION_JUNIT },
		SCOPE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&check_command, argc, argv, known, &operands)) != -1)
		if (take_option(request, option, optarg))
			return -1;
	if (check_operands(&check_command, &operands, 1, 1, "a trace") ||
	    scope_check(&request->scope))
		return -1;
	request->path = operands.words[0];
	if (!request->gate.rule_count)
		return fail("check needs a rule.\nGive one, as in: --max 'wakeup.p99:audio=200us'");
	if (request->is_json && junit_is_stdout(request))
		return fail("--json and --junit - each take all of standard output.\nChoose one.");
	if (request->budget_path &&
	    check_spares_input("--junit", request->junit_path, request->budget_path))
		return -1;
	return check_spares_input("--junit", request->junit_path, request->path);
}

static void write_junit(void *context, FILE *to)
{
	const struct request *request = context;

	gate_write_junit(&request->gate, request->path, to);
}

/* Returns whether the gate has passed, and all that was asked for has been written. */
static bool run_gate(struct request *request)
{
	struct timeline timeline;
	const bool is_open = !scope_open(&request->scope, &timeline, request->path);
	const bool has_passed = is_open && gate_run(&request->gate, &timeline);

	timeline_close(&timeline);
	if (!is_open) {
		/* An earlier report must not be left to say that all is well. */
		request->gate.doubt = first_error();
		for (size_t i = 0; i < request->gate.rule_count; i++)
			request->gate.rules[i].failure = xasprintf("The trace could not be read.");
	}
	if (request->is_json)
		gate_print_json(&request->gate);
	else if (is_open && !junit_is_stdout(request))
		gate_print_text(&request->gate, request->path);
	fflush(stdout);
	if (request->junit_path && write_document(request->junit_path, write_junit, request))
		return false;
	return has_passed;
}

static int run_check(int argc, char **argv)
{
	struct request request = { .scope = WHOLE_SCOPE };
	int status = EXIT_USAGE;

	if (!parse(&request, argc, argv))
		status = run_gate(&request) ? EXIT_SUCCESS : EXIT_FAILURE;
	gate_destroy(&request.gate);
	return status;
}

const struct subcommand check_command = {
	.name = "check",
	.summary = "hold a trace to limits, and fail a build that breaks one",
	.run = run_check,
	.help = "Usage: ringside check [OPTION...] TRACE\n"
		"\n"
		"Prints each rule with its figure, and where the worst case is. A RULE is\n"
		"METRIC[:SUBJECT]=LIMIT. SUBJECT may be a shell pattern; without it, all count together.\n"
		"\n"
		"      --max RULE       the figure may be at most LIMIT\n"
		"      --min RULE       ... or must be at least that\n"
		"      --budget FILE    a rule on each line, with <= or >=. A # begins a comment\n"
		"      --junit FILE     also write the results as JUnit's XML\n" SCOPE_HELP
		"      --json           the results, in nanoseconds and bytes\n"
		"  -h, --help           show this\n"
		"\n" METRICS_HELP "\n"
		"Examples:\n"
		"  ringside check trace.pftrace --max 'wakeup.p99:audio=200us' --max 'slice.max:frame=16ms'\n"
		"  ringside check trace.pftrace --from 2s --budget budget.txt --junit report.xml\n"
		"\n"
		"Exit status: 0 passed, 2 wrong usage. It is 1 if a rule fails, or if the trace is cut short,\n"
		"has lost events or never saw a subject.\n",
};
