/* SPDX-License-Identifier: MIT */
/* The subcommands, and what they share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <stdlib.h>

#include "base/base.h"

#define EXIT_USAGE 2

/* Returns the exit status for @result, which is 0 or -1. */
static inline int exit_status_of(int result)
{
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

struct subcommand {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit status */
};

extern const struct subcommand record_command, stop_command, snapshot_command, status_command,
	list_command, doctor_command, mark_command, print_command, report_command,
	symbolize_command, cut_command, merge_command, import_command;

/*
 * getopt_long(), stopping at the first operand. It deals with --help, and
 * returns '?' after explaining a mistake. @options must include HELP_OPTION.
 */
#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}
int next_option(const struct subcommand *command, int argc, char **argv,
		const struct option *options);

#define MAX_OPERANDS 32

struct operands {
	char *words[MAX_OPERANDS];
	size_t count; /* of all that there were */
};

/* The same, but options and operands may come in any order. */
int next_option_among(const struct subcommand *command, int argc, char **argv,
		      const struct option *options, struct operands *operands);
int check_operands(const struct subcommand *command, const struct operands *operands, size_t least,
		   size_t most, const char *what);

bool is_same_file(const char *a, const char *b);

/* For a subcommand without operands whose only option, if @json is given, is --json. */
int parse_plain_options(const struct subcommand *command, int argc, char **argv, bool *json);

#endif
