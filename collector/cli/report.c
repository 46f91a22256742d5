// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "reports/report.h"

#define DEFAULT_TOP 20

enum {
	OPTION_TOP = 256,
	OPTION_ARG,
	OPTION_KIND,
	OPTION_FOLDED,
	OPTION_SVG,
	OPTION_GROUP,
	OPTION_FOLD,
	OPTION_INCLUDE,
	OPTION_EXCLUDE
};

static const struct report_kind kinds[] = {
	{ "summary", NULL, NULL, report_summary },
	{ "cpus", RS_EVENT_LIST(RS_SWITCH), "-e +sched", report_cpus },
	{ "threads", RS_EVENT_LIST(RS_SWITCH), "-e +sched", report_threads },
	{ "oncpu", RS_EVENT_LIST(RS_SWITCH), "-e +sched", report_oncpu },
	{ "offcpu", RS_EVENT_LIST(RS_WAKING), "-e +sched", report_offcpu },
	{ "wakeup", RS_EVENT_LIST(RS_WAKING), "-e +sched", report_wakeup },
	{ "irq", RS_EVENT_LIST(RS_IRQ_ENTRY, RS_SOFTIRQ_ENTRY, RS_TIMER_ENTRY, RS_IPI_ENTRY),
	  "-e +irq", report_irq },
	{ "block", RS_EVENT_LIST(RS_BLOCK_ISSUE), "-e +block", report_block },
	{ "syscalls", RS_EVENT_LIST(RS_SYSCALL_ENTRY), "-e +syscall", report_syscalls },
	{ "memory", NULL, NULL, report_memory },
	{ "locks", RS_EVENT_LIST(RS_LOCK_BEGIN, RS_SYSCALL_ENTRY), "-e +lock --stacks offcpu",
	  report_locks },
	{ "probes", NULL, NULL, report_probes },
	{ "requests", RS_EVENT_LIST(RS_MARKER), "-e +marker", report_requests },
	{ "stacks", NULL, NULL, report_stacks },
};

struct request_for_report {
	struct report report;
	struct scope scope;
	const struct report_kind *kind;
	const char *kind_needed; /* by an option that was given */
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

static int take_argument(struct report *report, const char *text)
{
	static const char *const names[] = {
		"arg0", "arg1", "arg2", "arg3", "arg4", "arg5", "ret"
	};
	const int place = text[0] >= '0' && text[0] <= '5' && !text[1] ?
				  text[0] - '0' :
				  parse_choice("argument", text_of(text), names, ARRAY_SIZE(names));

	report->argument = place < 0 ? STR_NONE : static_string_find(text_of(names[place]));
	return place < 0 ? -1 : 0;
}

static int take_stack_option(struct report *report, int option, const char *text)
{
	const char *sign;

	switch (option) {
	case OPTION_KIND:
		report->stack_kind = parse_choice("kind of stack", text_of(text), stack_kind_names,
						  RS_STACK_KINDS);
		return report->stack_kind < 0 ? -1 : 0;
	case OPTION_FOLDED:
		report->is_folded = true;
		return 0;
	case OPTION_SVG:
		report->svg_path = text;
		return 0;
	case OPTION_GROUP:
		sign = strrchr(text, '=');
		if (!sign || sign == text || !sign[1])
			return fail(
				"--group '%s' is not PATTERN=NAME.\nGive one such as 'libc.so*=libc'.",
				text);
		return add_pattern(&report->groups, text);
	default:
		return add_pattern(option == OPTION_FOLD    ? &report->folds :
				   option == OPTION_INCLUDE ? &report->includes :
							      &report->excludes,
				   text);
	}
}

static int take_option(struct request_for_report *request, int option, const char *text)
{
	struct report *report = &request->report;

	if (option == OPTION_JSON) {
		report->page.is_json = true;
		return 0;
	}
	if (option == OPTION_TOP) {
		report->page.top = strcmp(text, "0") ? parse_count(text, strlen(text), INT32_MAX) :
						       SIZE_MAX;
		return report->page.top ?
			       0 :
			       fail("--top '%s' is not a number of rows.\nGive one, or 0 for all.",
				    text);
	}
	if (option < OPTION_ARG || option > OPTION_EXCLUDE)
		return scope_take_option(&request->scope, option, text);
	request->kind_needed = option == OPTION_ARG ? "probes" : "stacks";
	return option == OPTION_ARG ? take_argument(report, text) :
				      take_stack_option(report, option, text);
}

static int find_kind(const char *name, bool may_fail_quietly)
{
	const char *names[ARRAY_SIZE(kinds)];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		names[i] = kinds[i].name;
		if (!strcasecmp(name, names[i]))
			return (int)i;
	}
	return may_fail_quietly ? -1 :
				  parse_choice("report", text_of(name), names, ARRAY_SIZE(names));
}

static int parse(struct request_for_report *request, int argc, char **argv)
{
	static const struct option known[] = {
		SCOPE_OPTIONS,
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "arg", required_argument, NULL, OPTION_ARG },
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
	struct report *report = &request->report;
	struct operands operands = { 0 };
	int option, kind;

	while ((option = next_option_among(&report_command, argc, argv, known, &operands)) != -1)
		if (take_option(request, option, optarg))
			return -1;
	if (operands.count == 1 && find_kind(operands.words[0], true) >= 0 &&
	    access(operands.words[0], F_OK))
		operands.count = 0;
	if (check_operands(&report_command, &operands, 1, 2, "a trace") ||
	    scope_check(&request->scope))
		return -1;
	kind = operands.count == 2 ? find_kind(operands.words[0], false) : 0;
	if (kind < 0)
		return -1;
	request->kind = &kinds[kind];
	report->path = operands.words[operands.count - 1];

	if (request->kind_needed && strcmp(request->kind_needed, request->kind->name) != 0)
		return fail(
			"one of these options is only for another report.\nTry: ringside report %s %s",
			request->kind_needed, report->path);
	if (report->is_folded + report->page.is_json +
		    (report->svg_path && !strcmp(report->svg_path, "-")) >
	    1)
		return fail(
			"--folded, --json and --svg - each take all of standard output.\nChoose one.");
	if (report->svg_path && is_same_file(report->svg_path, report->path))
		return fail(
			"--svg %s would overwrite the trace.\nGive it a name such as flame.svg.",
			report->svg_path);
	return 0;
}

static int make_report(struct request_for_report *request)
{
	const struct report_kind *kind = request->kind;
	struct report *report = &request->report;
	const struct trace_metadata *metadata = timeline_metadata(&report->timeline);

	if (scope_open(&request->scope, &report->timeline, report->path))
		return -1;
	if (metadata->is_ours && kind->events &&
	    !rs_events_intersect(metadata->info.events, rs_events_from_list(kind->events)) &&
	    !(kind->run == report_locks && metadata->info.stack_kinds & 1u << RS_STACK_OFFCPU))
		return fail("%s has none of the events for this report.\nRecord with: %s",
			    report->path, kind->option);
	if (kind != kinds && (trace_metadata_lost(metadata) || metadata->has_gaps))
		pr_warn("%s has gaps where events were lost, so figures may be too low.",
			report->path);
	report->page.origin = metadata->start;
	if (kind->run(report))
		return -1;
	page_end(&report->page);
	return 0;
}

static int run_report(int argc, char **argv)
{
	struct request_for_report request = { .report = { .page.top = DEFAULT_TOP,
							  .stack_kind = -1 } };
	int result;

	request.scope = WHOLE_SCOPE;
	if (parse(&request, argc, argv))
		return EXIT_USAGE;
	result = make_report(&request);
	timeline_close(&request.report.timeline);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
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
		"  locks      waits for kernel locks and futexes, by caller\n"
		"  probes     probed calls, by caller\n"
		"  requests   where each marked request spent its time, the slowest first\n"
		"  stacks     a call tree, folded stacks or a flame graph\n"
		"\n" SCOPE_HELP "      --top N          rows of each table (20); 0 shows all\n"
		"      --json           all rows, in nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"For probes:\n"
		"      --arg WHICH      count arg0 to arg5, or ret, instead of the duration\n"
		"\n"
		"For stacks. A PATTERN is the shell's, and matches a function, a file or a thread:\n"
		"      --kind KIND      cpu, offcpu, waker, alloc, lock or probe\n"
		"      --folded         a line for each stack, for flamegraph.pl or speedscope\n"
		"      --svg FILE       draw a flame graph\n"
		"      --group PATTERN=NAME  merge frames into one\n"
		"      --fold PATTERN   charge frames to their caller\n"
		"      --include PATTERN  only stacks that have such a frame\n"
		"      --exclude PATTERN  no stack that has one\n"
		"\n"
		"Examples:\n"
		"  ringside report trace.pftrace\n"
		"  ringside report threads -p 412 --from 2s --to 3s trace.pftrace\n"
		"  ringside report stacks --kind offcpu --group 'libc.so*=libc' --svg waits.svg trace.pftrace\n",
};
