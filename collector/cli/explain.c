// SPDX-License-Identifier: MIT
/* ringside explain: says why a thread was delayed. explain/ does the work. */
#include <stdio.h>

#include "base/escape.h"
#include "cli/explain_output.h"
#include "cli/output_trace.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "edit/chain_tracks.h"

#define DEFAULT_TOP 5
#define MAX_TOP 1000

enum { OPTION_AT = 256, OPTION_SLICE, OPTION_ALL, OPTION_TOP, OPTION_AS_JSON };

/* What the command line asks for. */
struct request {
	const char *path;
	struct question question;
	bool has_at;
	uint64_t at; /* from the trace's start */
	bool is_json;
	struct output_trace output;
};

static int take_name(const char **name, const char *option, const char *text)
{
	if (*name || !*text)
		return fail("%s takes one name.\nIt may be a shell pattern, as in 'audio*'.",
			    option);
	*name = text;
	return 0;
}

static int take_option(struct request *request, int option, const char *text)
{
	struct question *question = &request->question;

	switch (option) {
	case 'p':
		return take_name(&question->thread, "--pid", text);
	case OPTION_SLICE:
		return take_name(&question->slice, "--slice", text);
	case OPTION_AT:
		request->has_at = true;
		return parse_trace_time("--at", text, true, &request->at);
	case OPTION_ALL:
		question->sums = true;
		return 0;
	case OPTION_TOP:
		question->top = parse_count(text, strlen(text), MAX_TOP);
		if (!question->top)
			return fail("--top '%s' is not a number of delays.\nGive from 1 to %d.",
				    text, MAX_TOP);
		return 0;
	case OPTION_AS_JSON:
		request->is_json = true;
		return 0;
	default:
		return output_trace_take_option(&request->output, option, text);
	}
}

static int check_output(const struct request *request, const struct operands *operands)
{
	if (!request->output.path && !request->output.compress)
		return 0;
	if (request->question.sums)
		return fail("--output draws single delays, and --all sums them.\nChoose one.");
	if (request->is_json && request->output.path && !strcmp(request->output.path, "-"))
		return fail("--json and --output - each take all of standard output.\nChoose one.");
	return output_trace_check(&request->output, &explain_command, operands);
}

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option known[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "at", required_argument, NULL, OPTION_AT },
		{ "slice", required_argument, NULL, OPTION_SLICE },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "json", no_argument, NULL, OPTION_AS_JSON },
		OUTPUT_TRACE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	struct question *question = &request->question;
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&explain_command, argc, argv, known, &operands)) != -1)
		if (take_option(request, option, optarg))
			return -1;
	if (check_operands(&explain_command, &operands, 1, 1, "a trace") ||
	    check_output(request, &operands))
		return -1;
	if (question->sums && request->has_at)
		return fail("--at is for one delay, and --all sums them.\nChoose one.");
	request->path = operands.words[0];
	question->wants_steps = request->output.path;
	if (question->top)
		return 0;
	question->top = DEFAULT_TOP;
	if (!question->sums && (question->thread || question->slice || request->has_at))
		question->top = 1;
	return 0;
}

/* Returns -1 if the question cannot be answered. A thread that was never delayed is an answer. */
static int say_why_empty(const struct request *request, const struct answer *answer)
{
	const struct question *question = &request->question;

	if (question->thread && !answer->has_thread)
		return fail("%s has no thread '%s'.\nThey are shown by: ringside report threads %s",
			    request->path, question->thread, request->path);
	if (question->slice)
		return fail(
			"%s has no such slice of a marker or a system call as '%s'.\n"
			"See what it has with 'ringside report events', or record with -e +syscall.",
			request->path, question->slice);
	if (!answer->past.has_switches)
		return fail("%s has no events of the scheduler.\nRecord with: -e +sched,+timer",
			    request->path);
	if (request->has_at && !question->thread)
		fputs("No thread was delayed at that time. For one that slept, name it with -p.\n",
		      stderr);
	else
		fprintf(stderr, "There was no delay%s.\n", request->has_at ? " at that time" : "");
	return 0;
}

static void show(const struct request *request, const struct answer *answer, uint64_t origin)
{
	if (request->output.path && !strcmp(request->output.path, "-"))
		return;
	if (answer->trigger && answer->count && !answer->explanations->trigger &&
	    !request->has_at) {
		char *trigger = printable(text_of(answer->trigger));

		fprintf(stderr, "The trigger %s measures no time, so these are the worst delays.\n",
			trigger);
		free(trigger);
	}
	if (request->is_json)
		answer_print_json(answer, origin);
	else
		answer_print_text(answer, origin);
	fflush(stdout);
}

static int write_chains(struct output_trace *output, struct source *source,
			struct chain_tracks *chains)
{
	const struct trace_metadata *metadata = timeline_metadata(&source->timeline);
	struct trailer trailer = metadata->trailer;
	struct copier copier;

	trailer.is_whole = reader_is_whole(&source->timeline.reader);
	timeline_rewind(&source->timeline);
	if (output_trace_begin_copy(output, &copier, &metadata->info))
		return -1;
	copy_with_chains(&copier, source, chains);
	return output_trace_end_copy(output, &copier, trailer, source, 1);
}

static int answer_request(struct request *request, struct source *source)
{
	const struct trace_metadata *metadata = timeline_metadata(&source->timeline);
	struct chain_tracks chains = { 0 };
	struct answer answer;
	int result = 0;

	if (check_within_trace("--at", request->at, NS_PER_MS, &source->timeline.reader))
		return -1;
	if (request->has_at)
		request->question.at = MAX(metadata->start + request->at, 1);
	if (request->output.path && check_is_ours(&source->timeline, &explain_command))
		return -1;

	explain(&answer, &source->timeline, &request->question);
	if (trace_metadata_has_loss(metadata))
		pr_warn("%s has gaps where events were lost, so it may not show every delay.",
			request->path);
	if (!answer.count)
		result = say_why_empty(request, &answer);
	if (!result)
		show(request, &answer, metadata->start);
	for (size_t i = 0; i < answer.count && request->output.path; i++)
		chain_tracks_add(&chains, &answer.explanations[i], metadata->start);
	answer_destroy(&answer);

	if (!result && request->output.path)
		result = write_chains(&request->output, source, &chains);
	chain_tracks_destroy(&chains);
	return result;
}

static int run_explain(int argc, char **argv)
{
	struct request request = { 0 };
	struct source source = { 0 };
	int result;

	if (parse(&request, argc, argv))
		return EXIT_USAGE;
	result = timeline_open(&source.timeline, request.path);
	if (!result)
		result = answer_request(&request, &source);
	timeline_close(&source.timeline);
	return exit_status_of(result);
}

const struct subcommand explain_command = {
	.name = "explain",
	.summary = "say why a thread was late, and what held it up",
	.run = run_explain,
	.help = "Usage: ringside explain [OPTION...] TRACE\n"
		"\n"
		"Follows a delay through wakers, interrupts, work items, sockets and disks, and splits\n"
		"it by its causes. Without options, it takes a snapshot's triggers, or else the worst\n"
		"delays in the trace. TRACE may be - for standard input.\n"
		"\n"
		"  -p, --pid THREAD     that thread's worst delay: give its name, its tid or its pid\n"
		"      --at TIME        the delay at that time from the trace's start, as in 1.204s\n"
		"      --slice NAME     the slowest marker, request or system call with that name\n"
		"      --all            sum the causes of all of each thread's delays\n"
		"      --top N          explain this many (5; or 1 with -p, --at or --slice)\n"
		"      --json           every part, in nanoseconds\n"
		"  -o, --output FILE    also copy the trace, with each chain as tracks for Perfetto\n"
		"      --compress       make that a smaller file\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside record --trigger timer:2ms:audio -o glitch.pftrace\n"
		"  ringside explain glitch.0001.pftrace\n"
		"  ringside explain -p audio --all trace.pftrace\n"
		"  ringside explain --slice fsync -o why.pftrace trace.pftrace\n",
};
