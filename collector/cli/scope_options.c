// SPDX-License-Identifier: MIT
/* Parses --pid, --cpu, --from and --to, and applies them to a trace. */
#include "cli/scope_options.h"

#include <stdlib.h>

#include "base/units.h"
#include "cli/values.h"

static int take_pid(void *context, uint32_t pid)
{
	struct scope *scope = context;

	if (scope->pid_count == RS_MAX_PIDS)
		return fail("--pid takes at most %d pids.\nA process's stands for all its threads.",
			    RS_MAX_PIDS);
	scope->pids[scope->pid_count++] = pid;
	return 0;
}

static int take_name(void *context, const char *name)
{
	struct scope *scope = context;

	if (scope->name_count == MAX_SCOPE_NAMES || strlen(name) >= MAX_THREAD_NAME)
		return fail("--pid takes at most %d names, of up to %d bytes.\n"
			    "Use shell patterns, as in 'worker*'.",
			    MAX_SCOPE_NAMES, MAX_THREAD_NAME - 1);
	copy_text(scope->names[scope->name_count++], MAX_THREAD_NAME, name, strlen(name));
	return 0;
}

/* Takes one item of a list of CPUs: a number, or a range such as 2-3. */
static int take_cpu_range(struct scope *scope, struct text item)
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
		scope->cpus[cpu] = true;
	return 0;
}

static int take_cpus(struct scope *scope, const char *list)
{
	struct text item = next_in_list(&list);

	scope->has_cpus = true;
	/* The first item is checked even if it is empty, so that an empty list is refused. */
	do {
		if (take_cpu_range(scope, item))
			return -1;
		item = next_in_list(&list);
	} while (item.size);
	return 0;
}

int scope_take_option(struct scope *scope, int option, const char *text)
{
	switch (option) {
	case 'p':
		return parse_tasks(text, take_pid, take_name, scope);
	case 'c':
		return take_cpus(scope, text);
	case OPTION_FROM:
		return parse_trace_time("--from", text, true, &scope->from);
	case OPTION_TO:
		return parse_trace_time("--to", text, false, &scope->to);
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

int check_within_trace(const char *option, uint64_t time, uint64_t margin,
		       const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);
	const uint64_t length = metadata->end - metadata->start;

	if (time > length + margin && !reader->is_live)
		return fail("%s %s is past the end of %s, which lasts %s.\n"
			    "Times count from the trace's start.",
			    option, format_duration(time).text, reader->packets.name,
			    format_duration(length).text);
	return 0;
}

int scope_apply(const struct scope *scope, struct timeline *timeline)
{
	const uint64_t start = timeline_metadata(timeline)->start;
	const char *unknown;

	if (check_within_trace("--from", scope->from, 0, &timeline->reader))
		return -1;
	timeline->scope = *scope;
	/* An open end stays open. Tasks are described before the first event, for one thing. */
	if (scope->from)
		timeline->scope.from += start;
	if (scope->to != UINT64_MAX)
		timeline->scope.to += start;
	unknown = scope_resolve_names(timeline);
	if (unknown && !scope->may_lack_names)
		return fail(
			"%s has no thread '%s'.\nThey are shown by: ringside report threads TRACE",
			timeline->reader.packets.name, unknown);
	return 0;
}

int scope_open(const struct scope *scope, struct timeline *timeline, const char *path)
{
	if (timeline_open(timeline, path))
		return -1;
	return scope_apply(scope, timeline);
}

void warn_unless_has_lines(const struct reader *reader)
{
	if (!callstacks_have_lines(&reader->unpacker.stacks.store))
		pr_warn("no stack in %s has source lines.\nAdd them with: ringside symbolize TRACE -o FILE",
			reader->packets.name);
}
