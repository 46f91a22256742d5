// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "capture/control.h"
#include "cli/cli.h"
#include "model/syscalls.h"

static void print_json(const struct module_status *status)
{
	const char *separator = "";

	printf("{\n  \"running\": %s,\n", status->is_running ? "true" : "false");
	if (status->owner)
		printf("  \"pid\": %u,\n", status->owner);
	else
		printf("  \"pid\": null,\n");
	printf("  \"failed\": %s,\n", !status->is_running && status->failed ? "true" : "false");
	printf("  \"flight\": %s,\n", status->is_flight ? "true" : "false");
	printf("  \"fast_clock\": %s,\n", status->uses_counter ? "true" : "false");
	printf("  \"buffer_bytes\": %u,\n  \"events\": [", status->ring_size);
	for_each_event_type(type) {
		if (rs_events_has(&status->events, type)) {
			printf("%s\"%s\"", separator, event_table[type].name);
			separator = ", ";
		}
	}
	printf("],\n  \"cpus\": [");
	for (size_t i = 0; i < status->cpu_count; i++)
		printf("%s\n    {\"cpu\": %u, \"recorded\": %" PRIu64 ", \"lost\": %" PRIu64 "}",
		       i ? "," : "", status->cpus[i].cpu, (uint64_t)status->cpus[i].recorded,
		       (uint64_t)status->cpus[i].lost);
	printf("\n  ]\n}\n");
}

static void print_calls(const struct rs_calls *calls)
{
	const bool has_others = calls->is_chosen[RS_OTHER_CALLS];

	printf("System calls:%s", has_others ? " all but" : "");
	for (uint16_t call = 0; call < RS_OTHER_CALLS; call++)
		if (calls->is_chosen[call] != has_others)
			printf(" %s", syscall_name(call).text);
	printf("\n");
}

/* By group, where that says the same. */
static void print_events(const struct module_status *status)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set left = rs_events_andnot(status->events, events_in_group(GROUP_ALWAYS));

	printf("Events: %s", rs_events_empty(left) ? "only the names of threads" : "");
	for_each_event_type(type) {
		const struct rs_event_set group =
			rs_events_andnot(events_in_group(event_table[type].group), unavailable);
		const bool is_whole = rs_events_subset(group, status->events);

		if (!rs_events_has(&left, type))
			continue;
		left = rs_events_andnot(left, is_whole ? group : rs_events_of(type));
		printf("%s%s", is_whole ? event_table[type].group : event_table[type].name,
		       rs_events_empty(left) ? "" : ",");
	}
	printf("\n");
	if (rs_events_has(&status->events, RS_SYSCALL_ENTRY) &&
	    memchr(&status->calls, false, sizeof(status->calls)))
		print_calls(&status->calls);
}

static void print_text(const struct module_status *status)
{
	if (status->owner)
		printf("Process %u is recording%s.\n", status->owner,
		       status->is_flight ? " into memory, for 'ringside snapshot'" : "");
	else if (status->is_running)
		printf("The module is recording by itself, for the next 'ringside record' to adopt.\n");
	else
		printf("Nothing is being recorded.%s\n",
		       status->cpu_count ? " The last capture:" : "");
	if (!status->cpu_count)
		return;

	print_events(status);
	if (status->is_running)
		printf("Clock: %s\n", status->uses_counter ? "the CPU's counter" :
							     "the kernel's, which costs more");
	printf("Buffer: %s for each CPU\n\n", format_size(status->ring_size).text);
	printf("%4s %15s %15s\n", "CPU", "Recorded", "Lost");
	for (size_t i = 0; i < status->cpu_count; i++)
		printf("%4u %15s %15s\n", status->cpus[i].cpu,
		       format_count(status->cpus[i].recorded).text,
		       format_count(status->cpus[i].lost).text);
	if (!status->is_running)
		printf("\n%s%s", status->failed ? "It failed: " : "",
		       status->exit_report[0] ?
			       status->exit_report :
			       "its collector died before the file was finished.\n");
}

static int run_status(int argc, char **argv)
{
	struct module_status status;
	struct control *control;
	bool json = false;

	if (parse_plain_options(&status_command, argc, argv, &json))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		return EXIT_FAILURE;
	(json ? print_json : print_text)(&status);
	module_status_destroy(&status);
	control_close(control);
	return EXIT_SUCCESS;
}

const struct subcommand status_command = {
	.name = "status",
	.summary = "show who is recording, and each CPU's counts",
	.run = run_status,
	.help = "Usage: ringside status [--json]\n"
		"\n"
		"Shows the running capture, or else the last one: its events, and how many each CPU\n"
		"has recorded and lost.\n"
		"\n"
		"Example:\n"
		"  ringside status --json | jq '[.cpus[].lost] | add'\n",
};
