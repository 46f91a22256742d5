// SPDX-License-Identifier: MIT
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
	if (option == 'p')
		return take_pids(scope, text);
	if (option == OPTION_FROM && !strcmp(text, "0"))
		text = "0s";
	if (option == OPTION_FROM)
		return parse_time("--from", text, true, &scope->from);
	return option == OPTION_TO ? parse_time("--to", text, false, &scope->to) : -1;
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
	timeline->scope.from = scope->from ? metadata->start + scope->from : 0;
	timeline->scope.to = scope->to == UINT64_MAX ? UINT64_MAX : metadata->start + scope->to;
	return 0;
}
