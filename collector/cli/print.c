// SPDX-License-Identifier: MIT
/* ringside print: shows the events that reports/event_list.c lists, as text or as JSON Lines. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/json.h"
#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "reports/event_list.h"
#include "reports/kinds.h"
#include "reports/value_names.h"

#define THREAD_NAME_WIDTH 16

struct print_options {
	const char *path;
	struct scope scope;
	struct event_filter filter;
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
	const uint64_t ns = event->time - metadata->start;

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
	if (is_empty)
		pr_warn("no event matches. Without options, print shows what there is.");
	return 0;
}

/* Takes one item of a list of CPUs: a number, or a range such as 2-3. */
static int take_cpu_range(struct event_filter *filter, struct text item)
{
	unsigned long first = MAX_CPUS, last;
	char *end = (char *)item.start;

	if (item.size && strspn(item.start, "0123456789"))
		first = strtoul(item.start, &end, 10);
	last = first;
	if (*end == '-')
		last = strtoul(end + 1, &end, 10);
	if (end != item.start + item.size || first > last || last >= MAX_CPUS)
		return fail("--cpu '%.*s' is not a CPU.\nGive numbers below %d, as in 0,2-3.",
			    (int)item.size, item.start, MAX_CPUS);
	for (unsigned long cpu = first; cpu <= last; cpu++)
		filter->cpus[cpu] = true;
	return 0;
}

static int take_cpus(struct event_filter *filter, const char *list)
{
	struct text item = next_in_list(&list);

	filter->has_cpus = true;
	/* The first item is checked even if it is empty, so that an empty list is refused. */
	do {
		if (take_cpu_range(filter, item))
			return -1;
		item = next_in_list(&list);
	} while (item.size);
	return 0;
}

static int take_option(struct print_options *options, int option, const char *text)
{
	switch (option) {
	case 'e':
		event_filter_add_list(&options->filter, text);
		return 0;
	case 'c':
		return take_cpus(&options->filter, text);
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
		{ "cpu", required_argument, NULL, 'c' },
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
	options->path = operands.words[0];
	return scope_check(&options->scope);
}

/* Returns the exit status. */
static int open_and_print(struct print_options *options)
{
	struct timeline timeline;
	int status = exit_status_of(scope_open(&options->scope, &timeline, options->path));

	if (!status && print_events(&timeline, options))
		status = EXIT_USAGE;
	timeline_close(&timeline);
	return status;
}

static int run_print(int argc, char **argv)
{
	struct print_options options = { .scope = WHOLE_SCOPE };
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
		"                       and a leading - leaves out\n"
		"  -c, --cpu LIST       only these CPUs, as in 0,2-3\n" SCOPE_HELP
		"      --json           an object a line, with the trace's own nanoseconds\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside print trace.pftrace --from 1.2s --to 1.21s\n"
		"  ringside print -e sys_openat,marker -p 412 trace.pftrace\n",
};
