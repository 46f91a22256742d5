// SPDX-License-Identifier: MIT
/* ringside diff: ranks what has changed between two runs, or two folders of them. */
#include "cli/cli.h"
#include "cli/diff_output.h"
#include "cli/diff_runs.h"
#include "cli/document.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "metrics/tree_difference.h"
#include "reports/kinds.h"

#define DEFAULT_TOP 20

enum { OPTION_TOP = 256, OPTION_ALL, OPTION_PER, OPTION_SVG, OPTION_KIND, OPTION_EXIT_CODE };
enum per { PER_SECOND, PER_RUN, PER_UNSAID };

struct request {
	struct scope scope;
	int per; /* an enum per */
	size_t top;
	bool shows_all;
	bool is_json;
	bool has_exit_code;
	const char *svg_path;
	int stack_kind;

	struct run_list runs;
	struct comparison comparison;
	bool has_named_thread; /* Some run has one that --pid names. */
};

static int take_option(struct request *request, int option, const char *text)
{
	static const char *const pers[] = { [PER_SECOND] = "second", [PER_RUN] = "run" };

	switch (option) {
	case OPTION_TOP:
		return parse_top(text, &request->top);
	case OPTION_ALL:
		request->shows_all = true;
		return 0;
	case OPTION_PER:
		request->per = parse_choice("value of --per", text_of(text), pers,
					    ARRAY_SIZE(pers));
		return MIN(request->per, 0);
	case OPTION_SVG:
		request->svg_path = text;
		return 0;
	case OPTION_KIND:
		request->stack_kind = parse_choice("kind of stack", text_of(text), stack_kind_names,
						   RS_STACK_KINDS);
		return MIN(request->stack_kind, 0);
	case OPTION_EXIT_CODE:
		request->has_exit_code = true;
		return 0;
	case OPTION_JSON:
		request->is_json = true;
		return 0;
	default:
		return scope_take_option(&request->scope, option, text);
	}
}

static bool svg_is_stdout(const struct request *request)
{
	return request->svg_path && !strcmp(request->svg_path, "-");
}

static int parse(struct request *request, struct operands *operands, int argc, char **argv)
{
	static const struct option known[] = {
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "per", required_argument, NULL, OPTION_PER },
		{ "svg", required_argument, NULL, OPTION_SVG },
		{ "kind", required_argument, NULL, OPTION_KIND },
		{ "exit-code", no_argument, NULL, OPTION_EXIT_CODE },
		SCOPE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	int option;

	while ((option = next_option_among(&diff_command, argc, argv, known, operands)) != -1)
		if (take_option(request, option, optarg))
			return -1;
	if (check_operands(&diff_command, operands, SIDES, SIDES, "two traces, or folders of them"))
		return -1;
	if (request->stack_kind != ANY_STACK_KIND && !request->svg_path)
		return fail(
			"--kind chooses the stacks of a flame graph, but there is none.\nAdd: --svg FILE");
	if (request->is_json && svg_is_stdout(request))
		return fail("--json and --svg - each take all of standard output.\nChoose one.");
	if (request->svg_path &&
	    (!strcmp(operands->words[0], "-") || !strcmp(operands->words[1], "-")))
		return fail(
			"--svg reads each trace twice, so none can be standard input.\nGive files.");
	return scope_check(&request->scope);
}

/* A thread of --pid may be new or gone, so a run need not have it. */
static int open_run(const struct request *request, struct timeline *timeline, size_t index)
{
	struct scope scope = request->scope;

	scope.may_lack_names = true;
	return scope_open(&scope, timeline, request->runs.paths[index]);
}

static int compare(struct request *request, const struct operands *operands)
{
	struct comparison *comparison = &request->comparison;
	int result = 0;

	for (enum side side = 0; side < SIDES; side++) {
		comparison->run_counts[side] = run_list_add(&request->runs, operands->words[side]);
		if (!comparison->run_counts[side])
			return -1;
	}
	for (size_t i = 0; i < request->runs.count; i++)
		if (check_spares_input("--svg", request->svg_path, request->runs.paths[i]))
			return -1;
	for (size_t i = 0; i < request->runs.count && !result; i++) {
		struct timeline timeline;

		result = open_run(request, &timeline, i);
		if (!result) {
			run_list_inspect(&request->runs, i, &timeline);
			comparison_add_run(comparison, &timeline);
			request->has_named_thread |= timeline.named.count != 0;
		}
		timeline_close(&timeline);
	}
	if (!result && request->scope.name_count && !request->has_named_thread)
		return fail(
			"no run has a thread '%s'.\nThey are shown by: ringside report threads TRACE",
			request->scope.names[0]);

	/* A command does a fixed amount of work, however long it takes. Anything else goes on and on. */
	comparison->is_per_second = request->per == PER_SECOND;
	if (request->per == PER_UNSAID)
		comparison->is_per_second = !request->runs.all_last_for_command ||
					    request->scope.to != UINT64_MAX;
	return result;
}

/* Adds the stacks of one run to @tree. The first run makes the tree, and settles their kind. */
static int add_stacks(struct request *request, struct call_tree *tree, struct timeline *timeline,
		      size_t index)
{
	const struct comparison *comparison = &request->comparison;
	const struct trace_info *info = &timeline_metadata(timeline)->info;
	const enum side side = index < comparison->run_counts[SIDE_OLD] ? SIDE_OLD : SIDE_NEW;
	double scale = 1 / (double)comparison->run_counts[side];
	struct report_options options = { .path = request->runs.paths[index] };
	struct report report = { 0 };
	const struct call_tree *own;

	if (request->stack_kind == ANY_STACK_KIND && info->stack_kinds)
		request->stack_kind = __builtin_ctz(info->stack_kinds);
	options.stack_kind = request->stack_kind;
	if (report_stacks(&report, timeline, &options))
		return -1;
	own = &report.sections[0].tree;
	if (!index)
		call_tree_init(tree, own->title,
			       request->stack_kind == RS_STACK_CPU ? "ns" : own->unit);
	if (request->stack_kind == RS_STACK_CPU)
		scale *= NS_PER_S / (double)MAX(info->frequency, 1);
	if (comparison->is_per_second)
		scale *= comparison_duration(comparison, SIDE_NEW) /
			 (double)comparison->durations[index];
	tree_difference_add(tree, side, own, scale);
	report_destroy(&report);
	return 0;
}

static int draw(struct request *request)
{
	struct call_tree tree = { 0 };
	int result = 0;

	for (size_t i = 0; i < request->runs.count && !result; i++) {
		struct timeline timeline;

		result = open_run(request, &timeline, i);
		if (!result)
			result = add_stacks(request, &tree, &timeline, i);
		timeline_close(&timeline);
	}
	if (!result) {
		tree_difference_finish(&tree);
		result = write_svg(request->svg_path, &tree);
	}
	if (tree.root)
		call_tree_destroy(&tree);
	return result;
}

/* Returns how many changes raise an alarm. */
static size_t show(const struct request *request)
{
	const struct comparison *comparison = &request->comparison;
	size_t count, large = 0, alarms = 0;
	struct change *changes = comparison_rank(comparison, &count);

	for (size_t i = 0; i < count; i++) {
		large += changes[i].is_large;
		alarms += changes[i].stands_out;
	}
	if (!comparison_knows_noise(comparison))
		alarms = large;
	if (!request->shows_all)
		count = alarms;
	if (request->is_json)
		changes_print_json(comparison, changes, count);
	else if (!svg_is_stdout(request))
		changes_print_text(comparison, changes, count, request->top,
				   large - MIN(count, large));
	fflush(stdout);
	free(changes);
	return alarms;
}

static int run_diff(int argc, char **argv)
{
	struct request request = {
		.scope = WHOLE_SCOPE,
		.per = PER_UNSAID,
		.top = DEFAULT_TOP,
		.stack_kind = ANY_STACK_KIND,
	};
	struct operands operands = { 0 };
	size_t alarms = 0;
	int result;

	if (parse(&request, &operands, argc, argv))
		return EXIT_USAGE;
	comparison_init(&request.comparison);
	result = compare(&request, &operands);
	if (!result)
		alarms = show(&request);
	if (!result && request.svg_path)
		result = draw(&request);
	comparison_destroy(&request.comparison);
	run_list_destroy(&request.runs);
	return exit_status_of(result || (alarms && request.has_exit_code));
}

const struct subcommand diff_command = {
	.name = "diff",
	.summary = "rank what has changed between two runs",
	.run = run_diff,
	.help = "Usage: ringside diff [OPTION...] OLD NEW\n"
		"\n"
		"Ranks what has changed, by name, the most important first. OLD and NEW are each a TRACE,\n"
		"or a folder of several runs. With six runs or more, it leaves out what may be noise.\n"
		"\n"
		"      --per WHAT       compare totals and counts per second, or per run. The default is\n"
		"                       run if each trace is of 'record -- COMMAND', and otherwise second\n"
		"      --all            also show small changes, and those that may be noise (~)\n"
		"      --top N          show this many (20); 0 shows all\n"
		"      --exit-code      exit with 1 if there is a change to show\n"
		"      --svg FILE       draw a differential flame graph\n"
		"      --kind KIND      of its stacks: cpu, offcpu, waker, alloc, lock, probe or event\n" SCOPE_HELP
		"      --json           all rows, in nanoseconds and bytes\n"
		"  -h, --help           show this\n"
		"\n" METRICS_HELP "\n"
		"Examples:\n"
		"  ringside diff before.pftrace after.pftrace --svg change.svg\n"
		"  ringside diff runs-6.1/ runs-6.12/ --exit-code\n",
};
