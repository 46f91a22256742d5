// SPDX-License-Identifier: MIT
#include "cli/explain_output.h"

#include <stdlib.h>

#include "base/escape.h"
#include "base/json.h"
#include "explain/wording.h"
#include "model/priority.h"

#define MAX_PARTS_SHOWN 8
#define MAX_FRAMES_SHOWN 16
/* These are shares of the whole delay, in percent. */
#define MIN_SHARE_SHOWN 0.5
#define MIN_SHARE_WITH_STACK 10
#define DETAIL_INDENT "                    "

static double share_of(const struct explanation *explanation, uint64_t ns)
{
	return 100 * (double)ns / (double)explanation->total_ns;
}

/* A function in a callstack, which may have been inlined. */
struct function_call {
	const char *function;
	const struct source_line *line; /* may be NULL */
};

/* Fills @calls, which has room for MAX_FRAMES, with the innermost first. Returns their number. */
static size_t list_calls(const struct callstack *stack, struct function_call *calls)
{
	size_t count = 0;

	for (size_t i = stack->count; i > 0; i--) {
		const struct frame *frame = stack->frames[i - 1];

		for (size_t level = frame_depth(frame); level > 0 && count < MAX_FRAMES; level--) {
			calls[count] = (struct function_call){ frame_function(frame, level - 1),
							       NULL };
			if (frame->line_count)
				calls[count].line = &frame->lines[frame->line_count - level];
			count++;
		}
	}
	return count;
}

static void print_stack(const struct callstack *stack)
{
	struct function_call calls[MAX_FRAMES];
	const size_t count = list_calls(stack, calls);
	size_t first = 0, end;

	/* Every sleep ends in the scheduler's functions, so those say nothing. */
	while (stack->blocker && first + 1 < count && strstr(calls[first].function, "schedule"))
		first++;
	end = MIN(count, first + MAX_FRAMES_SHOWN);
	for (size_t i = first; i < end; i++) {
		printf(DETAIL_INDENT "%s ", i == first ? "in" : "<");
		put_printable(stdout, text_of(calls[i].function));
		if (calls[i].line && calls[i].line->line) {
			fputs("  ", stdout);
			put_printable(stdout, text_of(calls[i].line->file));
			printf(":%u", calls[i].line->line);
		}
		putchar('\n');
	}
	if (end < count)
		printf(DETAIL_INDENT "< and %zu more\n", count - end);
}

static void print_share(const struct explanation *explanation, uint64_t ns)
{
	printf("%10s %4.0f%%  ", format_share(ns, explanation->total_ns).text,
	       share_of(explanation, ns));
}

static void print_part(const struct explanation *explanation, const struct part *part)
{
	const char *remedy = reasons[part->reason].remedy;
	char *phrase = part_phrase(part);

	print_share(explanation, part->ns);
	puts(phrase);
	free(phrase);
	if (part->stack && share_of(explanation, part->ns) >= MIN_SHARE_WITH_STACK)
		print_stack(part->stack);
	if (remedy && !part->stack)
		printf(DETAIL_INDENT "To see more, record with %s\n", remedy);
}

static bool shows_stack(const struct explanation *explanation, const struct callstack *stack)
{
	for (size_t i = 0; i < explanation->part_count; i++)
		if (explanation->parts[i].stack == stack)
			return true;
	return false;
}

static void print_explanation(const struct explanation *explanation, uint64_t origin)
{
	char *sentence = explanation_sentence(explanation, origin);
	uint64_t rest = explanation->total_ns;
	size_t shown = 0;

	puts(sentence);
	free(sentence);
	for (; shown < explanation->part_count; shown++) {
		const struct part *part = &explanation->parts[shown];

		if (shown + 1 < explanation->part_count &&
		    (shown == MAX_PARTS_SHOWN || share_of(explanation, part->ns) < MIN_SHARE_SHOWN))
			break;
		print_part(explanation, part);
		rest -= part->ns;
	}
	if (rest) {
		print_share(explanation, rest);
		printf("%zu smaller parts\n", explanation->part_count - shown);
	}
	if (explanation->stack && !shows_stack(explanation, explanation->stack)) {
		puts("  Its own longest sleep was");
		print_stack(explanation->stack);
	}
}

void answer_print_text(const struct answer *answer, uint64_t origin)
{
	for (size_t i = 0; i < answer->count; i++) {
		if (i)
			putchar('\n');
		print_explanation(&answer->explanations[i], origin);
	}
}

static void put_stack(struct json *parent, const struct callstack *stack)
{
	struct function_call calls[MAX_FRAMES];
	struct json array;
	size_t count;

	if (!stack)
		return;
	count = list_calls(stack, calls);
	array = json_begin_array(parent, "stack", JSON_INLINE);
	for (size_t i = 0; i < count; i++) {
		struct json object = json_begin_object(&array, NULL, JSON_INLINE);

		json_put_string(&object, "function", calls[i].function);
		if (calls[i].line && calls[i].line->line) {
			json_put_string(&object, "file", calls[i].line->file);
			json_put_uint(&object, "line", calls[i].line->line);
		}
		json_end(&object);
	}
	json_end(&array);
}

static void put_party(struct json *object, const struct party *party)
{
	json_put_string(object, "name", party->name);
	json_put_uint(object, "tid", party->tid);
	json_put_uint(object, "pid", party->pid);
	if (party->tid)
		json_put_string(object, "priority",
				format_priority(party->prio, party->policy).text);
}

static void put_part(struct json *parts, const struct part *part)
{
	const struct reason_info *reason = &reasons[part->reason];
	struct json object = json_begin_object(parts, NULL, JSON_INLINE), chain;
	char *phrase = part_phrase(part);

	json_put_string(&object, "cause", cause_names[reason->cause]);
	json_put_string(&object, "who", part->who);
	json_put_uint(&object, "ns", part->ns);
	json_put_string(&object, "text", phrase);
	free(phrase);
	if (reason->remedy)
		json_put_string(&object, "record_with", reason->remedy);
	chain = json_begin_array(&object, "chain", JSON_INLINE);
	for (size_t i = 0; i < part->chain_length; i++) {
		struct json link = json_begin_object(&chain, NULL, JSON_INLINE);

		put_party(&link, &part->chain[i]);
		json_end(&link);
	}
	json_end(&chain);
	put_stack(&object, part->stack);
	json_end(&object);
}

static void put_explanation(struct json *array, const struct explanation *explanation,
			    uint64_t origin)
{
	struct json object = json_begin_object(array, NULL, JSON_INLINE), parts;
	char *sentence = explanation_sentence(explanation, origin);
	struct party thread = explanation->thread;

	thread.name = explanation_name(explanation);
	put_party(&object, &thread);
	json_put_uint(&object, "ts", explanation->start);
	json_put_uint(&object, "total_ns", explanation->total_ns);
	json_put_uint(&object, "count", MAX(explanation->count, 1));
	if (explanation->cpu >= 0)
		json_put_int(&object, "cpu", explanation->cpu);
	if (explanation->kind == DELAY_SLICE)
		json_put_string(&object, "slice", explanation->subject);
	if (explanation->trigger)
		json_put_string(&object, "trigger", explanation->trigger);
	json_put_string(&object, "text", sentence);
	free(sentence);
	put_stack(&object, explanation->stack);
	parts = json_begin_array(&object, "parts", JSON_HANGING);
	for (size_t i = 0; i < explanation->part_count; i++)
		put_part(&parts, &explanation->parts[i]);
	json_end(&parts);
	json_end(&object);
}

void answer_print_json(const struct answer *answer, uint64_t origin)
{
	struct json out = json_output(stdout);
	struct json array = json_begin_array(&out, NULL, JSON_OUTER);

	for (size_t i = 0; i < answer->count; i++)
		put_explanation(&array, &answer->explanations[i], origin);
	json_end(&array);
}
