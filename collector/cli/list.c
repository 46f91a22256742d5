// SPDX-License-Identifier: MIT
/* ringside list: shows the events by group, and which of them this kernel lacks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "capture/selection.h"
#include "cli/cli.h"
#include "cli/list_all.h"

static bool is_default(enum rs_type type)
{
	const struct rs_event_set events = rs_events_or(default_events(),
							events_in_group(GROUP_ALWAYS));

	return rs_events_has(&events, type);
}

/* Here and below, @status is NULL if the module could not be asked. */
static const char *reason_for(const struct module_status *status, enum rs_type type)
{
	if (!status)
		return NULL;
	return why_unavailable(status, type);
}

static void print_json(const struct module_status *status)
{
	struct json out = json_output(stdout);
	struct json list = json_begin_array(&out, NULL, JSON_OUTER);

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const char *reason = reason_for(status, type);
		struct json row = json_begin_object(&list, NULL, JSON_INLINE);

		json_put_string(&row, "name", info->name);
		json_put_string(&row, "group", info->group);
		json_put_string(&row, "summary", info->summary);
		json_put_bool(&row, "default", is_default(type));
		if (status)
			json_put_bool(&row, "available", !reason);
		else
			json_put_null(&row, "available");
		json_put_string(&row, "reason", reason);
		json_end(&row);
	}
	json_end(&list);
}

/* Prints the heading of the group to which @type belongs. */
static void print_heading(enum rs_type type)
{
	const char *group = event_table[type].group;

	if (!strcmp(group, GROUP_ALWAYS))
		printf("%s (in every trace)\n", group);
	else if (is_default(type))
		printf("%s (on by default)\n", group);
	else
		printf("%s\n", group);
}

/* Prints the events of the group whose first event is @first. */
static void print_group(const struct module_status *status, enum rs_type first)
{
	const struct rs_event_set group = events_in_group(event_table[first].group);

	print_heading(first);
	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const char *reason;

		if (!rs_events_has(&group, type))
			continue;
		reason = reason_for(status, type);
		if (reason)
			printf("  %-24s unavailable: %s\n", info->name, reason);
		else
			printf("  %-24s %s\n", info->name, info->summary);
	}
}

static void print_text(const struct module_status *status)
{
	struct rs_event_set printed = { 0 };

	for_each_event_type(type) {
		if (rs_events_has(&printed, type))
			continue;
		if (!rs_events_empty(printed))
			putchar('\n');
		print_group(status, type);
		printed = rs_events_or(printed, events_in_group(event_table[type].group));
	}
}

static void print_list(const struct module_status *status, bool json)
{
	if (json)
		print_json(status);
	else
		print_text(status);
}

static void list_groups(bool json)
{
	struct module_status status;
	struct control *control = open_module(&status);

	if (!control) {
		pr_warn("so this list cannot tell which events this kernel has.");
		print_list(NULL, json);
		return;
	}
	print_list(&status, json);
	module_status_destroy(&status);
	control_close(control);
}

static int run_list(int argc, char **argv)
{
	enum { OPTION_JSON = 256 };
	static const struct option known[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{ 0 },
	};
	struct operands operands = { 0 };
	bool json = false, all = false;
	int option;

	while ((option = next_option_among(&list_command, argc, argv, known, &operands)) != -1) {
		if (option == OPTION_JSON)
			json = true;
		else if (option == 'a')
			all = true;
		else
			return EXIT_USAGE;
	}
	if (operands.count && !all) {
		pr_err("list takes no '%s'.\nTo search the kernel's trace events, add --all.",
		       operands.words[0]);
		return EXIT_USAGE;
	}
	if (check_operands(&list_command, &operands, 0, 1, "one pattern"))
		return EXIT_USAGE;
	if (all)
		return exit_status_of(list_trace_events(operands.words[0], json));
	list_groups(json);
	return EXIT_SUCCESS;
}

const struct subcommand list_command = {
	.name = "list",
	.summary = "show the events and their groups",
	.run = run_list,
	.help = "Usage: ringside list [--all [PATTERN]] [--json]\n"
		"\n"
		"Shows the groups and events that 'ringside record --events' takes, and the reason\n"
		"for any that this kernel cannot give.\n"
		"\n"
		"  -a, --all            show the kernel's own trace events instead, as SYSTEM:EVENT.\n"
		"                       With a word or a shell PATTERN, show those and their fields\n"
		"      --json           print the list as JSON\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside list --all i2c\n"
		"  ringside list --json | jq -r '.[] | select(.available | not) | .name'\n",
};
