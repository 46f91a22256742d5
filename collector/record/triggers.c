// SPDX-License-Identifier: MIT
/* Parses --trigger, whose form is KIND[:TIME][:NAME]. */
#include "record/triggers.h"

#include <strings.h>

#include "base/text.h"
#include "base/units.h"

#define EXAMPLES "wakeup:5ms, wakeup:5ms:THREAD, irq:1ms, block:100ms, oom or marker:NAME"

static const struct {
	const char *word;
	bool has_threshold;
	bool has_name;
	enum rs_type event; /* with the events that it needs, all that must be recorded */
} trigger_kinds[] = {
	[TRIGGER_WAKEUP] = { "wakeup", true, true, RS_WAKING },
	[TRIGGER_IRQ] = { "irq", true, false, RS_IRQ_ENTRY },
	[TRIGGER_BLOCK] = { "block", true, false, RS_BLOCK_ISSUE },
	[TRIGGER_OOM] = { "oom", false, false, RS_OOM_KILL },
	[TRIGGER_MARKER] = { "marker", false, true, RS_MARKER },
};

static int parse_threshold(struct trigger *trigger, struct text typed)
{
	char time[64];

	copy_text(time, sizeof(time), typed.start, typed.size);
	if (!parse_duration(time, &trigger->threshold) || !trigger->threshold)
		return fail("--trigger '%s' needs a time, with a unit.\nGive one as in %s:5ms.",
			    trigger->text, trigger_kinds[trigger->kind].word);
	return 0;
}

/* Returns the enum trigger_kind called @word, in any case of letters, or -1. */
static int find_kind(struct text word)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(trigger_kinds); kind++) {
		const char *known = trigger_kinds[kind].word;

		if (word.size == strlen(known) && !strncasecmp(word.start, known, word.size))
			return (int)kind;
	}
	return -1;
}

int trigger_parse(struct trigger *trigger, const char *text)
{
	struct text rest = text_of(text + strspn(text, " "));
	const int kind = find_kind(text_split(&rest, ':'));

	if (kind < 0 || strlen(text) > RS_MAX_MARKER)
		return fail("unknown --trigger '%.60s'.\nGive one such as " EXAMPLES ".", text);

	*trigger = (struct trigger){ .kind = kind, .text = text };
	if (trigger_kinds[kind].has_threshold && parse_threshold(trigger, text_split(&rest, ':')))
		return -1;
	if (rest.size && !trigger_kinds[kind].has_name)
		return fail("--trigger '%s' has too many parts.\nGive one such as " EXAMPLES ".",
			    text);
	if (rest.size)
		trigger->name = rest.start;
	return 0;
}

struct rs_event_set trigger_events(const struct trigger *trigger)
{
	return rs_events_with_needs(rs_events_of(trigger_kinds[trigger->kind].event));
}
