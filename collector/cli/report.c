// SPDX-License-Identifier: MIT
/* ringside report: makes one of the reports in reports/, and shows it in the form asked for. */
#include <strings.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/document.h"
#include "cli/report_output.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "reports/kinds.h"

#define DEFAULT_TOP 20

enum {
	OPTION_TOP = 256,
	OPTION_ARG,
	OPTION_BY,
	OPTION_VALUE,
	OPTION_BY_NAME,
	OPTION_LINES,
	OPTION_KIND,
	OPTION_FOLDED,
	OPTION_SVG,
	OPTION_GROUP,
	OPTION_FOLD,
	OPTION_INCLUDE,
	OPTION_EXCLUDE
};

/* The options that only some reports take. */
static const struct {
	int option;
	const char *name;
	const char *kinds; /* with spaces between */
} special_options[] = {
	{ OPTION_ARG, "--arg", "probes" },
	{ 'e', "--events", "events" },
	{ OPTION_BY, "--by", "events" },
	{ OPTION_VALUE, "--value", "events" },
	{ OPTION_BY_NAME, "--by-name", "threads oncpu offcpu wakeup summary" },
	{ OPTION_LINES, "--lines", "stacks leaks memory locks probes events" },
	{ OPTION_KIND, "--kind", "stacks" },
	{ OPTION_FOLDED, "--folded", "stacks leaks" },
	{ OPTION_SVG, "--svg", "stacks leaks" },
	{ OPTION_GROUP, "--group", "stacks leaks" },
	{ OPTION_FOLD, "--fold", "stacks leaks" },
	{ OPTION_INCLUDE, "--include", "stacks leaks" },
	{ OPTION_EXCLUDE, "--exclude", "stacks leaks" },
};

/* What the command line asks for. */
struct request {
	const struct report_kind *kind;
	uint32_t given; /* a bit for each row of special_options[] */
	struct scope scope;
	struct report_options options;

	/* How to show the report. */
	size_t top;
	bool is_json;
	bool is_folded;
	const char *svg_path;
};

static int add_pattern(struct patterns *patterns, const char *text)
{
	if (patterns->count == MAX_PATTERNS)
		return fail(
			"an option can be given at most %d times.\nUse shell patterns, as in 'lib*.so*'.",
			MAX_PATTERNS);
	patterns->texts[patterns->count++] = text;
	return 0;
}

static int add_group(struct patterns *groups, const char *text)
{
	const char *equals = strrchr(text, '=');

	if (!equals || equals == text || !equals[1])
		return fail("--group '%s' is not PATTERN=NAME.\nGive one such as 'libc.so*=libc'.",
			    text);
	return add_pattern(groups, text);
}

/* Takes the value of --arg. A digit is short for the argument with that number. */
static int take_argument(struct report_options *options, const char *text)
{
	static const char *const names[] = {
		"arg0", "arg1", "arg2", "arg3", "arg4", "arg5", "ret"
	};
	int index;

	if (text[0] >= '0' && text[0] <= '5' && !text[1])
		index = text[0] - '0';
	else
		index = parse_choice("argument", text_of(text), names, ARRAY_SIZE(names));
	if (index < 0)
		return -1;
	options->argument = static_string_find(text_of(names[index]));
	return 0;
}

static int take_stack_kind(struct report_options *options, const char *text)
{
	options->stack_kind = parse_choice("kind of stack", text_of(text), stack_kind_names,
					   RS_STACK_KINDS);
	if (options->stack_kind < 0)
		return -1;
	return 0;
}

static int take_option(struct request *request, int option, const char *text)
{
	struct report_options *options = &request->options;

	for (size_t i = 0; i < ARRAY_SIZE(special_options); i++)
		if (special_options[i].option == option)
			request->given |= 1u << i;

	switch (option) {
	case OPTION_JSON:
		request->is_json = true;
		return 0;
	case OPTION_TOP:
		return parse_top(text, &request->top);
	case OPTION_BY_NAME:
		options->by_name = true;
		return 0;
	case OPTION_LINES:
		options->shows_lines = true;
		return 0;
	case OPTION_ARG:
		return take_argument(options, text);
	case 'e':
		return add_pattern(&options->events, text);
	case OPTION_BY:
		if (options->by)
			return fail("--by is given twice.\nGive one list, as in: --by %s,%s",
				    options->by, text);
		options->by = text;
		return 0;
	case OPTION_VALUE:
		options->value = text;
		return 0;
	case OPTION_KIND:
		return take_stack_kind(options, text);
	case OPTION_FOLDED:
		request->is_folded = true;
		return 0;
	case OPTION_SVG:
		request->svg_path = text;
		return 0;
	case OPTION_GROUP:
		return add_group(&options->groups, text);
	case OPTION_FOLD:
		return add_pattern(&options->folds, text);
	case OPTION_INCLUDE:
		return add_pattern(&options->includes, text);
	case OPTION_EXCLUDE:
		return add_pattern(&options->excludes, text);
	default:
		return scope_take_option(&request->scope, option, text);
	}
}

static bool is_kind_name(const char *word)
{
	for (size_t i = 0; i < REPORT_KINDS; i++)
		if (!strcasecmp(word, report_kinds[i].name))
			return true;
	return false;
}

static int take_kind(struct request *request, const char *name)
{
	const char *names[REPORT_KINDS];
	int index;

	for (size_t i = 0; i < REPORT_KINDS; i++)
		names[i] = report_kinds[i].name;
	index = parse_choice("report", text_of(name), names, REPORT_KINDS);
	if (index < 0)
		return -1;
	request->kind = &report_kinds[index];
	return 0;
}

static bool has_word(const char *list, const char *word)
{
	for (struct text rest = text_of(list); rest.size;)
		if (text_is(text_split(&rest, ' '), word))
			return true;
	return false;
}

/* Checks that the options suit the kind of report, and each other. */
static int check_request(const struct request *request)
{
	const bool svg_is_stdout = request->svg_path && !strcmp(request->svg_path, "-");
	const char *path = request->options.path;

	for (size_t i = 0; i < ARRAY_SIZE(special_options); i++) {
		const char *kinds = special_options[i].kinds;

		if (request->given & 1u << i && !has_word(kinds, request->kind->name))
			return fail("%s is only for another report.\nTry: ringside report %.*s %s",
				    special_options[i].name, (int)strcspn(kinds, " "), kinds, path);
	}
	if ((request->is_folded && request->is_json) ||
	    (svg_is_stdout && (request->is_folded || request->is_json)))
		return fail(
			"--folded, --json and --svg - each take all of standard output.\nChoose one.");
	return check_spares_input("--svg", request->svg_path, path);
}

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option known[] = {
		SCOPE_OPTIONS,
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "by-name", no_argument, NULL, OPTION_BY_NAME },
		{ "lines", no_argument, NULL, OPTION_LINES },
		{ "arg", required_argument, NULL, OPTION_ARG },
		{ "events", required_argument, NULL, 'e' },
		{ "by", required_argument, NULL, OPTION_BY },
		{ "value", required_argument, NULL, OPTION_VALUE },
		{ "kind", required_argument, NULL, OPTION_KIND },
		{ "folded", no_argument, NULL, OPTION_FOLDED },
		{ "svg", required_argument, NULL, OPTION_SVG },
		{ "group", required_argument, NULL, OPTION_GROUP },
		{ "fold", required_argument, NULL, OPTION_FOLD },
		{ "include", required_argument, NULL, OPTION_INCLUDE },
		{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
		HELP_OPTION,
		{ 0 },
	};
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&report_command, argc, argv, known, &operands)) != -1)
		if (take_option(request, option, optarg))
			return -1;
	/* In `report threads`, the trace is what is missing, unless a file has that name. */
	if (operands.count == 1 && is_kind_name(operands.words[0]) &&
	    access(operands.words[0], F_OK))
		operands.count = 0;
	if (check_operands(&report_command, &operands, 1, 2, "a trace") ||
	    scope_check(&request->scope))
		return -1;
	if (operands.count == 2 && take_kind(request, operands.words[0]))
		return -1;
	request->options.path = operands.words[operands.count - 1];
	return check_request(request);
}

/* Shows @report as @request asks. Times on a terminal count from @origin. */
static int show(const struct request *request, struct report *report, uint64_t origin)
{
	/* Each report that takes --svg or --folded ends with a tree. */
	struct call_tree *tree = &report->sections[report->count - 1].tree;
	bool is_empty = false;
	int result = 0;

	if (request->svg_path)
		result = write_svg(request->svg_path, tree);
	if (request->is_folded)
		print_folded_stacks(tree);

	if (request->is_json)
		report_print_json(report);
	else if (request->svg_path || request->is_folded)
		is_empty = !tree->root->total;
	else
		is_empty = !report_print_text(report, request->top, origin);
	if (is_empty && !result)
		fprintf(stderr, "Nothing of that kind happened in this part of the trace.\n");
	return result;
}

static int run_report(int argc, char **argv)
{
	struct request request = {
		.kind = &report_kinds[0],
		.scope = WHOLE_SCOPE,
		.options.stack_kind = ANY_STACK_KIND,
		.top = DEFAULT_TOP,
	};
	struct report report = { 0 };
	struct timeline timeline;
	uint64_t origin;
	int result;

	if (parse(&request, argc, argv))
		return EXIT_USAGE;
	result = scope_open(&request.scope, &timeline, request.options.path);
	reader_set_shows_lines(&timeline.reader, request.options.shows_lines);
	if (!result)
		result = report_make(&report, request.kind, &timeline, &request.options);
	if (!result && request.options.shows_lines)
		warn_unless_has_lines(&timeline.reader);
	origin = timeline_metadata(&timeline)->start;
	timeline_close(&timeline);

	if (!result)
		result = show(&request, &report, origin);
	report_destroy(&report);
	return exit_status_of(result);
}

const struct subcommand report_command = {
	.name = "report",
	.summary = "answer questions about a trace: tables, histograms, flame graphs",
	.run = run_report,
	.help = "Usage: ringside report [KIND] [OPTION...] TRACE\n"
		"\n"
		"Without a KIND, one screen: how far to trust the trace, where the time went, and\n"
		"the worst latencies. TRACE may be - for standard input.\n"
		"\n"
		"  cpus       each CPU's busy, interrupt and idle time, and its counts\n"
		"  threads    each thread's time running, runnable, asleep, in I/O and on a futex\n"
		"  oncpu      how long threads stay on a CPU\n"
		"  offcpu     how long they sleep\n"
		"  wakeup     how long they wait for a CPU once woken\n"
		"  irq        interrupts and softirqs\n"
		"  block      disk requests\n"
		"  syscalls   system calls, by name and by file\n"
		"  memory     bytes outstanding by call site, and each process's RSS\n"
		"  leaks      bytes still held at the end, by stack, with their age\n"
		"  locks      waits for kernel locks and futexes, by caller\n"
		"  probes     probed calls, by caller\n"
		"  requests   where each marked request spent its time, the slowest first\n"
		"  stacks     a call tree, folded stacks or a flame graph\n"
		"  events     how many there are of each event, and what their fields add up to\n"
		"\n" SCOPE_HELP "      --top N          rows of each table (20); 0 shows all\n"
		"      --by-name        a row for all the threads of each name\n"
		"      --lines          show files and lines in stacks, after 'ringside symbolize'\n"
		"      --json           all rows, in nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"For events. A FIELD is one that print shows, or thread, tid, pid, cpu or duration:\n"
		"  -e, --events LIST    only these, as for print\n"
		"      --by FIELD,...   a row for each value\n"
		"      --value FIELD    its sum, percentiles and histogram\n"
		"\n"
		"For probes:\n"
		"      --arg WHICH      count arg0 to arg5, or ret, instead of the duration\n"
		"\n"
		"For stacks and leaks. A PATTERN is the shell's, and matches a function, a file or a thread:\n"
		"      --kind KIND      of stacks: cpu, offcpu, waker, alloc, lock, probe or event\n"
		"      --folded         a line for each stack, for flamegraph.pl or speedscope\n"
		"      --svg FILE       draw a flame graph. An earlier FILE is kept as FILE.old\n"
		"      --group PATTERN=NAME  merge frames into one\n"
		"      --fold PATTERN   charge frames to their caller\n"
		"      --include PATTERN  only stacks that have such a frame\n"
		"      --exclude PATTERN  no stack that has one\n"
		"\n"
		"Examples:\n"
		"  ringside report trace.pftrace\n"
		"  ringside report threads -p server --from 2 --to 3 trace.pftrace\n"
		"  ringside report events -e i2c:i2c_write --by addr --value len trace.pftrace\n"
		"  ringside report stacks --kind offcpu --group 'libc.so*=libc' --svg waits.svg trace.pftrace\n",
};
