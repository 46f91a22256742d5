// SPDX-License-Identifier: MIT
#include "explain/wording.h"

#include <stdlib.h>

#include "base/escape.h"
#include "model/priority.h"

/* Of a longer chain, the middle is left out. */
#define MAX_LINKS_SHOWN 6

struct formatted format_share(uint64_t ns, uint64_t total_ns)
{
	struct formatted result;

	if (total_ns < NS_PER_MS)
		snprintf(result.text, sizeof(result.text), "%.1f us", (double)ns / 1000);
	else if (total_ns < 10 * NS_PER_S)
		snprintf(result.text, sizeof(result.text), "%.1f ms", (double)ns / NS_PER_MS);
	else
		snprintf(result.text, sizeof(result.text), "%.1f s", (double)ns / NS_PER_S);
	return result;
}

static FILE *open_text(char **text)
{
	static size_t size;
	FILE *stream = open_memstream(text, &size);

	if (!stream)
		out_of_memory();
	return stream;
}

static void put_party(FILE *to, const struct party *party)
{
	const struct formatted priority = format_priority(party->prio, party->policy);

	put_printable(to, text_of(party->name));
	/* Most threads are of SCHED_OTHER at nice 0, and that goes without saying. */
	if (party->tid && (party->prio != DEFAULT_PRIO || party->policy > 0 || party->is_boosted))
		fprintf(to, " (%s%s)", priority.text, party->is_boosted ? ", boosted" : "");
}

static void put_who(FILE *to, const struct part *part)
{
	if (part->rival.name != part->who)
		put_printable(to, text_of(part->who));
	if (!part->rival.name || (!part->rival.tid && part->rival.name != part->who))
		return;
	if (part->rival.name != part->who)
		fputs(" in ", to);
	put_party(to, &part->rival);
}

static void put_phrase(FILE *to, const char *phrase, const struct part *part)
{
	for (; *phrase; phrase++) {
		if (*phrase == '%')
			put_who(to, part);
		else
			fputc(*phrase, to);
	}
}

static void put_chain(FILE *to, const struct part *part)
{
	for (size_t i = 0; i < part->chain_length; i++) {
		if (i == MAX_LINKS_SHOWN / 2 && part->chain_length > MAX_LINKS_SHOWN) {
			i = part->chain_length - MAX_LINKS_SHOWN / 2;
			fprintf(to, "then through %zu more, ", i - MAX_LINKS_SHOWN / 2);
		}
		fputs(i ? "which waited for " : "waited for ", to);
		put_party(to, &part->chain[i]);
		fputs(", ", to);
	}
}

char *part_phrase(const struct part *part)
{
	const struct reason_info *reason = &reasons[part->reason];
	char *text;
	FILE *to = open_text(&text);

	put_chain(to, part);
	if (part->chain_length && !reason->in_chain)
		fputs("which ", to);
	if (part->chain_length && reason->in_chain)
		put_phrase(to, reason->in_chain, part);
	else
		put_phrase(to, reason->phrase, part);
	if (fclose(to))
		out_of_memory();
	return text;
}

/* Writes what took its time, and in which thread. */
static void put_subject(FILE *to, const struct explanation *explanation)
{
	if (explanation->kind == DELAY_REQUEST)
		fputs("A request to ", to);
	put_printable(to, text_of(explanation->subject));
	if (!explanation->thread.name)
		return;
	if (explanation->kind == DELAY_HANDLER)
		fputs(", on top of ", to);
	else if (explanation->kind == DELAY_REQUEST)
		fputs(" by ", to);
	else
		fputs(" in ", to);
	put_party(to, &explanation->thread);
	if (explanation->kind == DELAY_HANDLER)
		fputc(',', to);
}

static void put_delay(FILE *to, const struct explanation *explanation)
{
	const struct formatted total = format_share(explanation->total_ns, explanation->total_ns);
	/* While events were lost, the thread may have run. */
	const bool is_certain = !explanation_has_loss(explanation);

	if (explanation->subject) {
		put_subject(to, explanation);
		fprintf(to, " took %s", total.text);
		return;
	}
	put_party(to, &explanation->thread);
	if (explanation->count) {
		fprintf(to, " %s %s", is_certain ? "lost" : "may have lost", total.text);
		return;
	}
	fputs(is_certain ? " was " : " may have been ", to);
	if (explanation->kind == DELAY_LATE)
		fprintf(to, "%s late", total.text);
	else if (explanation->kind == DELAY_PREEMPTED)
		fprintf(to, "kept from running for %s", total.text);
	else
		fprintf(to, "blocked for %s", total.text);
}

char *explanation_sentence(const struct explanation *explanation, uint64_t origin)
{
	const struct part *largest = explanation->parts;
	char *text;
	FILE *to = open_text(&text);

	put_delay(to, explanation);
	if (explanation->count)
		fprintf(to, " in %s %s%s", format_count(explanation->count).text,
			explanation->subject ? "slice" : "delay",
			explanation->count > 1 ? "s" : "");
	else
		fprintf(to, " at %.3f s",
			(double)(explanation->start - MIN(origin, explanation->start)) / NS_PER_S);
	if (explanation->cpu >= 0)
		fprintf(to, " on CPU %d", explanation->cpu);
	if (explanation->part_count) {
		fputs(": ", to);
		if (largest->ns <= explanation->total_ns / 2)
			fputs("several causes. The largest: ", to);
		put_phrase(to, reasons[largest->reason].verdict, largest);
	}
	fputc('.', to);
	if (fclose(to))
		out_of_memory();
	return text;
}
