// SPDX-License-Identifier: MIT
/* ringside top: runs a capture of its own, and shows what top/ makes of each period. */
#include <errno.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/top_screen.h"
#include "cli/values.h"
#include "record/record.h"
#include "record/viewer.h"

#define MIN_INTERVAL_NS (100 * NS_PER_MS)

enum { OPTION_SORT = 256, OPTION_BY_NAME, OPTION_TOP };

struct top {
	uint64_t interval;
	unsigned long frames_left; /* 0 for no limit */
	struct scope scope; /* Only its tasks are used. */
	struct frame_options options;
	struct screen screen;
	struct load load;
	bool has_begun;
};

static bool wants_thread(void *context, uint32_t pid, uint32_t tid, const char *name,
			 const char *process)
{
	const struct scope *scope = context;

	return scope_has_all_tasks(scope) || scope_lists_number(scope, pid, tid) ||
	       scope_match_name(scope, name) || scope_match_name(scope, process);
}

static void begin(void *context, uint64_t time, uint32_t cpu_limit)
{
	struct top *top = context;

	load_init(&top->load, time, cpu_limit);
	screen_open(&top->screen, time);
	top->has_begun = true;
}

static void take(void *context, const struct event *events, size_t count)
{
	struct top *top = context;

	for (size_t i = 0; i < count; i++)
		load_take(&top->load, &events[i]);
}

static bool end_period(void *context, uint64_t time)
{
	struct top *top = context;

	load_catch_up(&top->load, time);
	screen_show(&top->screen, &top->load, time, &top->options);
	load_begin_period(&top->load, time);
	/* A reader that has had enough, as head does, is no error. */
	if (ferror(stdout) && errno == EPIPE) {
		clearerr(stdout);
		return false;
	}
	return !ferror(stdout) && (!top->frames_left || --top->frames_left);
}

static bool wants_to_quit(void *context)
{
	struct top *top = context;

	for (char key; (key = screen_key(&top->screen));) {
		if (key == 'q')
			return true;
		if (key == 'n')
			top->options.by_name = !top->options.by_name;
		for (enum thread_order order = 0; order < THREAD_ORDERS; order++)
			if (key == thread_order_names[order][0])
				top->options.order = order;
	}
	return false;
}

static int take_option(struct top *top, int option, const char *text)
{
	int order;

	switch (option) {
	case 'i':
		if (parse_trace_time("--interval", text, false, &top->interval))
			return -1;
		if (top->interval < MIN_INTERVAL_NS)
			return fail("--interval %s is too short to read.\nGive at least 100ms.",
				    text);
		return 0;
	case 'n':
		top->frames_left = parse_count(text, strlen(text), INT32_MAX);
		if (!top->frames_left)
			return fail("--frames '%s' is not a number of frames.\nGive 1 or more.",
				    text);
		return 0;
	case OPTION_SORT:
		order = parse_choice("order", text_of(text), thread_order_names, THREAD_ORDERS);
		top->options.order = (enum thread_order)MAX(order, 0);
		return MIN(order, 0);
	case OPTION_BY_NAME:
		top->options.by_name = true;
		return 0;
	case OPTION_TOP:
		return parse_top(text, &top->screen.top);
	case OPTION_JSON:
		top->screen.is_json = true;
		return 0;
	default:
		return scope_take_option(&top->scope, option, text);
	}
}

static int run_top(int argc, char **argv)
{
	static const struct option known[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "frames", required_argument, NULL, 'n' },
		{ "pid", required_argument, NULL, 'p' },
		{ "sort", required_argument, NULL, OPTION_SORT },
		{ "by-name", no_argument, NULL, OPTION_BY_NAME },
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{ 0 },
	};
	struct top top = { .interval = NS_PER_S,
			   .options = { .wants = wants_thread, .context = &top.scope } };
	struct viewer viewer = { 0, &top, begin, take, end_period, wants_to_quit };
	struct record_options options = { .output = "-", .viewer = &viewer };
	struct child child = { 0 };
	int option, result;

	while ((option = next_option(&top_command, argc, argv, known)) != -1)
		if (take_option(&top, option, optarg))
			return EXIT_USAGE;
	if (check_no_operand(&top_command, argc, argv))
		return EXIT_USAGE;
	viewer.period = top.interval;
	/* These are default groups, so any that this kernel lacks is left out. */
	result = selection_parse(&options.selection, "-kmem,-marker,-log,-sched_migrate_task");
	if (!result)
		result = record(&options, &child);
	if (top.has_begun) {
		screen_close(&top.screen);
		load_destroy(&top.load);
	}
	return exit_status_of(result);
}

const struct subcommand top_command = {
	.name = "top",
	.summary = "watch CPUs, threads, interrupts and disks, live",
	.run = run_top,
	.help = "Usage: ringside top [OPTION...]\n"
		"\n"
		"Shows each second what ran, what waited and for how long, until q or Ctrl-C. It counts\n"
		"every switch, so it sees threads that live for a millisecond. It runs beside a capture.\n"
		"\n"
		"  -i, --interval TIME  between frames (1s)\n"
		"  -n, --frames N       end after this many\n"
		"  -p, --pid LIST       only these processes or threads: numbers, names or shell patterns\n"
		"      --sort ORDER     of threads: cpu, runnable, io or latency. Keys: c, r, i and l\n"
		"      --by-name        a row for all the threads of each name. Key: n\n"
		"      --top N          rows of each table (20, or what fits the terminal); 0 shows all\n"
		"      --json           an object a line for each frame, with all rows, in nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside top --sort latency\n"
		"  ringside top --json -i 10s >load.jsonl\n",
};
