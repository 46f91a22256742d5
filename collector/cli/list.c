// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "capture/selection.h"

static bool is_default(enum rs_type type)
{
	const struct rs_event_set events = rs_events_or(default_events(),
							events_in_group(GROUP_ALWAYS));

	return rs_events_has(&events, type);
}

/* Every string is one of our own, with nothing in it to escape. */
static void print_json(const struct module_status *status)
{
	const char *separator = "[";

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const char *reason = status ? why_unavailable(status, type) : NULL;
		const char *available = reason ? "false" : "true";

		printf("%s\n  {\"name\": \"%s\", \"group\": \"%s\", \"summary\": \"%s\", "
		       "\"default\": %s, \"available\": %s, ",
		       separator, info->name, info->group, info->summary,
		       is_default(type) ? "true" : "false", status ? available : "null");
		if (reason)
			printf("\"reason\": \"%s\"}", reason);
		else
			printf("\"reason\": null}");
		separator = ",";
	}
	printf("\n]\n");
}

static void print_text(const struct module_status *status)
{
	const char *group = NULL;

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const char *reason = status ? why_unavailable(status, type) : NULL;

		if (!group || strcmp(group, info->group) != 0) {
			const char *note = is_default(type) ? " (on by default)" : "";

			printf("%s%s%s\n", group ? "\n" : "", info->group,
			       strcmp(info->group, GROUP_ALWAYS) ? note : " (in every trace)");
			group = info->group;
		}
		printf("  %-24s %s%s\n", info->name, reason ? "unavailable: " : "",
		       reason ? reason : info->summary);
	}
}

static int run_list(int argc, char **argv)
{
	struct module_status status;
	struct control *control;
	bool json = false;

	if (parse_plain_options(&list_command, argc, argv, &json))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		pr_warn("so this list cannot tell which events this kernel has.");
	(json ? print_json : print_text)(control ? &status : NULL);
	if (control) {
		module_status_destroy(&status);
		control_close(control);
	}
	return EXIT_SUCCESS;
}

const struct subcommand list_command = {
	.name = "list",
	.summary = "show the events and their groups",
	.run = run_list,
	.help = "Usage: ringside list [--json]\n"
		"\n"
		"Shows the groups and events that 'ringside record --events' takes, and the reason\n"
		"for any that this kernel cannot give.\n"
		"\n"
		"Example:\n"
		"  ringside list --json | jq -r '.[] | select(.available | not) | .name'\n",
};
