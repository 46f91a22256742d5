// SPDX-License-Identifier: MIT
/* ringside status: shows the running capture, or else the last one. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/units.h"
#include "capture/control.h"
#include "cli/cli.h"
#include "model/syscalls.h"

static void print_json(const struct module_status *status)
{
	struct json out = json_output(stdout);
	struct json object = json_begin_object(&out, NULL, JSON_OUTER);
	struct json list;

	json_put_bool(&object, "running", status->is_running);
	json_put_bool(&object, "recording", status->is_running && !status->stop_time);
	if (status->owner)
		json_put_uint(&object, "pid", status->owner);
	else
		json_put_null(&object, "pid");
	json_put_bool(&object, "failed", !status->is_running && status->failed);
	json_put_bool(&object, "flight", status->is_flight);
	json_put_bool(&object, "fast_clock", status->uses_counter);
	json_put_uint(&object, "buffer_bytes", status->ring_size);

	list = json_begin_array(&object, "events", JSON_INLINE);
	for_each_event_type(type)
		if (rs_events_has(&status->events, type))
			json_put_string(&list, NULL, event_table[type].name);
	json_end(&list);

	list = json_begin_array(&object, "cpus", JSON_SPREAD_ROWS);
	for (size_t i = 0; i < status->cpu_count; i++) {
		struct json row = json_begin_object(&list, NULL, JSON_INLINE);

		json_put_uint(&row, "cpu", status->cpus[i].cpu);
		json_put_uint(&row, "recorded", status->cpus[i].recorded);
		json_put_uint(&row, "lost", status->cpus[i].lost);
		json_end(&row);
	}
	json_end(&list);
	json_end(&object);
}

/* Lists the chosen system calls. If the choice began from all of them, lists those left out. */
static void print_calls(const struct rs_calls *calls)
{
	const bool has_others = calls->is_chosen[RS_OTHER_CALLS];

	printf("System calls:%s", has_others ? " all but" : "");
	for (uint16_t call = 0; call < RS_OTHER_CALLS; call++)
		if (calls->is_chosen[call] != has_others)
			printf(" %s", syscall_name(call).text);
	printf("\n");
}

/* Names a whole group where it can, and otherwise single events. */
static void print_events(const struct module_status *status)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set left = rs_events_andnot(status->events, events_in_group(GROUP_ALWAYS));

	printf("Events: ");
	if (rs_events_empty(left))
		printf("only the names of threads");
	for_each_event_type(type) {
		const struct rs_event_set group =
			rs_events_andnot(events_in_group(event_table[type].group), unavailable);

		if (!rs_events_has(&left, type))
			continue;
		if (rs_events_subset(group, status->events)) {
			fputs(event_table[type].group, stdout);
			left = rs_events_andnot(left, group);
		} else {
			fputs(event_table[type].name, stdout);
			rs_events_remove(&left, type);
		}
		if (!rs_events_empty(left))
			putchar(',');
	}
	printf("\n");
	/* System calls are listed only if some are left out. */
	if (rs_events_has(&status->events, RS_SYSCALL_ENTRY) &&
	    memchr(&status->calls, false, sizeof(status->calls)))
		print_calls(&status->calls);
}

static void print_owner(const struct module_status *status)
{
	if (status->owner && status->stop_time)
		printf("Recording has stopped, and process %u is finishing the file.\n",
		       status->owner);
	else if (status->owner && status->is_flight)
		printf("Process %u is recording into memory, for 'ringside snapshot'.\n",
		       status->owner);
	else if (status->owner)
		printf("Process %u is recording.\n", status->owner);
	else if (status->is_running)
		printf("The module is recording by itself, for the next 'ringside record' to adopt.\n");
	else if (status->cpu_count)
		printf("Nothing is being recorded. The last capture:\n");
	else
		printf("Nothing is being recorded.\n");
}

static void print_exit_report(const struct module_status *status)
{
	putchar('\n');
	if (status->failed)
		printf("It failed: ");
	if (status->exit_report[0])
		fputs(status->exit_report, stdout);
	else
		printf("its collector died before the file was finished.\n");
}

static void print_text(const struct module_status *status)
{
	print_owner(status);
	if (!status->cpu_count)
		return;

	print_events(status);
	if (status->is_running && status->uses_counter)
		printf("Clock: the CPU's counter\n");
	else if (status->is_running)
		printf("Clock: the kernel's, which costs more\n");
	printf("Buffer: %s for each CPU\n\n", format_size(status->ring_size).text);
	printf("%4s %15s %15s\n", "CPU", "Recorded", "Lost");
	for (size_t i = 0; i < status->cpu_count; i++)
		printf("%4u %15s %15s\n", status->cpus[i].cpu,
		       format_count(status->cpus[i].recorded).text,
		       format_count(status->cpus[i].lost).text);
	if (!status->is_running)
		print_exit_report(status);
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
	if (json)
		print_json(&status);
	else
		print_text(&status);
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
