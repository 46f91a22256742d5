// SPDX-License-Identifier: MIT
/* Parses --pid, --from and --to, and applies them to a trace. */
#include "cli/scope_options.h"

#include "base/units.h"
#include "cli/values.h"

static int take_pids(struct scope *scope, const char *list)
{
	struct text item = next_in_list(&list);

	do {
		const unsigned long pid = parse_count(item.start, item.size, INT32_MAX);

		if (!pid)
			return fail(
				"--pid '%.*s' is not a pid.\nThe numbers are shown by: ringside report threads TRACE",
				(int)item.size, item.start);
		if (scope->pid_count == RS_MAX_PIDS)
			return fail(
				"--pid takes at most %d pids.\nA process's stands for all its threads.",
				RS_MAX_PIDS);
		scope->pids[scope->pid_count++] = (uint32_t)pid;
		item = next_in_list(&list);
	} while (item.size);
	return 0;
}

int scope_take_option(struct scope *scope, int option, const char *text)
{
	switch (option) {
	case 'p':
		return take_pids(scope, text);
	case OPTION_FROM:
		/* Zero needs no unit. */
		if (!strcmp(text, "0"))
			text = "0s";
		return parse_time("--from", text, true, &scope->from);
	case OPTION_TO:
		return parse_time("--to", text, false, &scope->to);
	default:
		return -1;
	}
}

int scope_check(const struct scope *scope)
{
	if (scope->from >= scope->to)
		return fail("--from is not before --to.\nBoth count from the trace's start.");
	return 0;
}

int scope_open(const struct scope *scope, struct timeline *timeline, const char *path)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);

	if (timeline_open(timeline, path))
		return -1;
	if (scope->from > metadata->end - metadata->start)
		return fail(
			"--from %s is past the end of %s, which lasts %s.\nTimes count from the trace's start.",
			format_duration(scope->from).text, path,
			format_duration(metadata->end - metadata->start).text);
	timeline->scope = *scope;
	/* An open end stays open. Tasks are described before the first event, for one thing. */
	if (scope->from)
		timeline->scope.from += metadata->start;
	if (scope->to != UINT64_MAX)
		timeline->scope.to += metadata->start;
	return 0;
}
