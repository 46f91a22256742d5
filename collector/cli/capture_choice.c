// SPDX-License-Identifier: MIT
#include "cli/capture_choice.h"

#include <stdio.h>

#include "cli/values.h"

int parse_capture_options(const struct subcommand *command, int argc, char **argv,
			  const char **name, bool *json)
{
	enum { OPTION_NAME = 256, OPTION_JSON };
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "name", required_argument, NULL, OPTION_NAME },
		HELP_OPTION,
		{ 0 },
	};
	int option;

	while ((option = next_option(command, argc, argv, json ? known : &known[1])) != -1) {
		if (option == OPTION_NAME)
			*name = optarg;
		else if (option == OPTION_JSON && json)
			*json = true;
		else
			return -1;
	}
	return check_no_operand(command, argc, argv);
}

/* Prints @cause, and the names that could be given. Returns NULL. */
static const struct rs_capture_label *refuse(const struct module_status *status, const char *cause)
{
	char list[RS_MAX_CAPTURES * (RS_NAME_SIZE + 2)] = "", *end = list;

	for (size_t i = 0; i < status->capture_count; i++) {
		const struct rs_capture_label *label = &status->captures[i];

		if (end != list)
			end = stpcpy(end, ", ");
		if (label->name[0])
			end = stpcpy(end, label->name);
		else
			end += sprintf(end, "%u", label->owner);
	}
	pr_err("%s.\nGive --name one of: %s", cause, list);
	return NULL;
}

static bool is_called(const struct rs_capture_label *label, const char *name)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%u", label->owner);
	return !strcmp(name, pid) || (*name && !strcmp(name, label->name));
}

/* Returns how well @label suits someone who has given no name. 0 is not at all. */
static int fitness(const struct rs_capture_label *label, bool wants_flight)
{
	if (label->is_viewer)
		return 0;
	return wants_flight && label->is_flight ? 2 : 1;
}

const struct rs_capture_label *choose_capture(const struct module_status *status, const char *name,
					      bool wants_flight)
{
	const struct rs_capture_label *best = NULL;
	int best_fitness = 0, ties = 0;

	for (size_t i = 0; i < status->capture_count; i++) {
		const struct rs_capture_label *label = &status->captures[i];
		const int own = name ? is_called(label, name) : fitness(label, wants_flight);

		if (own > best_fitness) {
			best = label;
			best_fitness = own;
			ties = 0;
		} else if (own && own == best_fitness) {
			ties++;
		}
	}
	if (ties)
		return refuse(status, "several captures are running");
	if (!best && name && status->capture_count)
		return refuse(status, "no running capture has that name");
	if (!best)
		pr_err("nothing is being recorded%s.\nStart a capture with: ringside record",
		       status->box.is_recording ? " but the black box" : "");
	return best;
}
