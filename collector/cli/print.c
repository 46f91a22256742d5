// SPDX-License-Identifier: MIT
/* ringside print: shows the events that reports/event_list.c lists, as text or as JSON Lines. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/json.h"
#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "reports/event_list.h"
#include "reports/kinds.h"
#include "reports/value_names.h"

#define THREAD_NAME_WIDTH 16
#define OPTION_LINES 256
/* How long a recording in a pipe gets to send its last events, after Ctrl-C. */
#define LAST_EVENTS_S 2

struct print_options {
	const char *path;
	struct scope scope;
	struct event_filter filter;
	struct live_options live;
	bool shows_lines;
	bool is_json;
};

static void put_argument_json(struct json *args, const struct annotation *annotation)
{
	json_put_key(args, annotation->name.text);
	switch (annotation->kind) {
	case VALUE_INT:
		json_put_int(args, NULL, annotation->number);
		break;
	case VALUE_UINT:
	case VALUE_HEX:
		json_put_uint(args, NULL, (uint64_t)annotation->number);
		break;
	case VALUE_BOOL:
		json_put_bool(args, NULL, annotation->number);
		break;
	case VALUE_DOUBLE:
		json_put_double(args, NULL, annotation->real);
		break;
	case VALUE_STRING:
		json_put_text(args, NULL, annotation->value.text);
		break;
	}
}

/* Adds KEY_name, if the number of the argument KEY has a name. */
static void put_meaning_json(struct json *args, const struct annotation *annotation,
			     const char *name)
{
	char key[32];

	if (!*name)
		return;
	snprintf(key, sizeof(key), "%.*s_name", (int)annotation->name.text.size,
		 annotation->name.text.start);
	json_put_string(args, key, name);
}

static void print_json(const struct listed_event *event, const struct trace_metadata *metadata)
{
	struct json out = json_output(stdout);
	struct json object = json_begin_object(&out, NULL, JSON_INLINE);
	struct json args;

	json_put_uint(&object, "ts", event->time);
	json_put_string(&object, "event", event->name);
	if (event->cpu != NO_CPU)
		json_put_int(&object, "cpu", event->cpu);
	if (event->thread) {
		json_put_uint(&object, "tid", event->thread->tid);
		json_put_uint(&object, "pid", event->thread->pid);
		json_put_string(&object, "thread", event->thread->name);
	}
	if (event->te.name.text.size)
		json_put_text(&object, "name", event->te.name.text);
	args = json_begin_object(&object, "args", JSON_INLINE);
	for (size_t i = 0; i < event->te.annotation_count; i++) {
		const struct annotation *annotation = &event->te.annotations[i];

		put_argument_json(&args, annotation);
		put_meaning_json(&args, annotation,
				 value_meaning_of(event, metadata, annotation).name);
	}
	json_end(&args);
	json_end(&object);
}

/* A string gets quotes if it is empty, or has a space or a quote. Within them, " and \ get a \. */
static void print_string(struct text text)
{
	size_t plain = 0;

	if (text.size && !memchr(text.start, ' ', text.size) &&
	    !memchr(text.start, '"', text.size)) {
		put_printable(stdout, text);
		return;
	}
	putchar('"');
	for (size_t i = 0; i < text.size; i++) {
		if (text.start[i] != '"' && text.start[i] != '\\')
			continue;
		put_printable(stdout, (struct text){ text.start + plain, i - plain });
		putchar('\\');
		plain = i;
	}
	put_printable(stdout, (struct text){ text.start + plain, text.size - plain });
	putchar('"');
}

static void print_argument(const struct annotation *annotation, const struct value_meaning *meaning)
{
	putchar(' ');
	put_printable(stdout, annotation->name.text);
	putchar('=');
	if (meaning->name[0]) {
		print_string(text_of(meaning->name));
		return;
	}
	switch (meaning->is_hex ? VALUE_HEX : annotation->kind) {
	case VALUE_HEX:
		printf("%#" PRIx64, (uint64_t)annotation->number);
		break;
	case VALUE_INT:
		printf("%" PRId64, annotation->number);
		break;
	case VALUE_UINT:
		printf("%" PRIu64, (uint64_t)annotation->number);
		break;
	case VALUE_BOOL:
		fputs(annotation->number ? "true" : "false", stdout);
		break;
	case VALUE_DOUBLE:
		printf("%.15g", annotation->real);
		break;
	case VALUE_STRING:
		print_string(annotation->value.text);
		break;
	}
}

/* Prints the columns for the name and the tid of @thread, which may be NULL. */
static void print_thread(const struct thread *thread)
{
	const char *name;
	size_t width;

	if (!thread) {
		printf("%*s %7s ", THREAD_NAME_WIDTH, "-", "");
		return;
	}
	name = thread_name(thread);
	width = display_width(name);
	printf("%*s", THREAD_NAME_WIDTH - (int)MIN(width, THREAD_NAME_WIDTH), "");
	put_printable(stdout, text_of(name));
	printf(" %-7u ", thread->tid);
}

static void print_text(const struct listed_event *event, const struct trace_metadata *metadata)
{
	const uint64_t ns = event->time - MIN(metadata->start, event->time);

	printf("%4" PRIu64 ".%09" PRIu64 " ", ns / NS_PER_S, ns % NS_PER_S);
	if (event->cpu == NO_CPU)
		fputs("[  -] ", stdout);
	else
		printf("[%3d] ", event->cpu);
	print_thread(event->thread);
	put_printable(stdout, text_of(event->name));
	if (event->te.name.text.size) {
		putchar(' ');
		put_printable(stdout, event->te.name.text);
	}
	for (size_t i = 0; i < event->te.annotation_count; i++) {
		const struct annotation *annotation = &event->te.annotations[i];
		const struct value_meaning meaning = value_meaning_of(event, metadata, annotation);

		print_argument(annotation, &meaning);
	}
	putchar('\n');
}

static int print_events(struct timeline *timeline, struct print_options *options)
{
	struct event_list list = { .timeline = timeline, .filter = &options->filter };
	const struct listed_event *event = event_list_next(&list);
	const bool is_empty = !event;

	/* After a write error, such as a closed pipe, there is no use in reading on. */
	for (; event && !ferror(stdout); event = event_list_next(&list)) {
		if (options->is_json)
			print_json(event, timeline_metadata(timeline));
		else
			print_text(event, timeline_metadata(timeline));
	}
	if (ferror(stdout))
		return 0;
	if (event_filter_explain(&options->filter, timeline_metadata(timeline)))
		return -1;
	if (options->shows_lines)
		warn_unless_has_lines(&timeline->reader);
	if (is_empty)
		pr_warn("no event matches. Without options, print shows what there is.");
	return 0;
}

static int take_option(struct print_options *options, int option, const char *text)
{
	switch (option) {
	case 'e':
		event_filter_add_list(&options->filter, text);
		return 0;
	case 'f':
		options->live.follows = true;
		return 0;
	case OPTION_LINES:
		options->shows_lines = true;
		return 0;
	case OPTION_JSON:
		options->is_json = true;
		return 0;
	default:
		return scope_take_option(&options->scope, option, text);
	}
}

static int parse(struct print_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "events", required_argument, NULL, 'e' },
		{ "follow", no_argument, NULL, 'f' },
		{ "lines", no_argument, NULL, OPTION_LINES },
		SCOPE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&print_command, argc, argv, known, &operands)) != -1)
		if (take_option(options, option, optarg))
			return -1;
	if (check_operands(&print_command, &operands, 1, 1, "a trace"))
		return -1;
	if (options->live.follows && options->shows_lines)
		return fail(
			"a file that is being recorded has no lines yet.\nLeave out --follow or --lines.");
	options->path = operands.words[0];
	return scope_check(&options->scope);
}

static void end_now(int number)
{
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
}

/* Ctrl-C reaches the recording too. If we went first, that would end with a broken pipe. */
static void end_soon(int number)
{
	signal(SIGINT, SIG_DFL);
	signal(SIGALRM, end_now);
	alarm(LAST_EVENTS_S);
}

static int open_trace(struct timeline *timeline, const struct print_options *options)
{
	if (timeline_open_live(timeline, options->path, &options->live))
		return -1;
	reader_set_shows_lines(&timeline->reader, options->shows_lines);
	if (timeline->reader.is_live) {
		/* With a write for each line, a recording of system calls would feed on itself. */
		setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
		if (!options->live.follows && signal(SIGINT, end_soon) == SIG_IGN)
			signal(SIGINT, SIG_IGN);
	}
	return scope_apply(&options->scope, timeline);
}

/* Returns the exit status. */
static int open_and_print(struct print_options *options)
{
	struct timeline timeline;
	int status = exit_status_of(open_trace(&timeline, options));

	if (!status && print_events(&timeline, options))
		status = EXIT_USAGE;
	timeline_close(&timeline);
	return status;
}

static int run_print(int argc, char **argv)
{
	struct print_options options = { .scope = WHOLE_SCOPE, .live.output = stdout };
	int status = EXIT_USAGE;

	if (!parse(&options, argc, argv))
		status = open_and_print(&options);
	event_filter_destroy(&options.filter);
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
		"                       and a leading - leaves out\n" SCOPE_HELP
		"  -f, --follow         print a file as it is recorded, until the recording ends\n"
		"      --lines          show files and lines in stacks, after 'ringside symbolize'\n"
		"      --json           an object a line, with the trace's own nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside print trace.pftrace --from 1.2s --to 1.21s\n"
		"  ringside print -e sys_openat,marker -p server trace.pftrace\n"
		"  ringside record -e marker,log -o - | ringside print -\n",
};
