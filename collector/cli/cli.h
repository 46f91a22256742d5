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
	const char *summary; /* its line in `ringside --help` */
	const char *help;
	int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit status */
	bool exits_in_steps; /* by pages_exit(), since it is a part of recording */
};

extern const struct subcommand record_command, recover_command, stop_command, snapshot_command,
	status_command, list_command, doctor_command, mark_command, print_command, report_command,
	explain_command, symbolize_command, cut_command, merge_command, import_command, top_command,
	open_command, diff_command, check_command;

/* Every table of options must have this row. */
#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}

/*
 * Returns the next option as getopt_long() does, or -1 at the first operand. An option whose
 * value is a letter has that short form too. It exits after --help, and returns '?' after
 * explaining a mistake.
 */
int next_option(const struct subcommand *command, int argc, char **argv,
		const struct option *options);

#define MAX_OPERANDS 32

struct operands {
	char *words[MAX_OPERANDS];
	size_t count; /* of all that there were, which may be more than words[] holds */
};

/* Does the same, but lets options and operands come in any order, and gathers the @operands. */
int next_option_among(const struct subcommand *command, int argc, char **argv,
		      const struct option *options, struct operands *operands);

/* Returns 0 if there are from @least to @most operands, or else -1 after asking for @what. */
int check_operands(const struct subcommand *command, const struct operands *operands, size_t least,
		   size_t most, const char *what);

/* Returns 0 if next_option() has taken all the words, or else -1 after saying so. */
int check_no_operand(const struct subcommand *command, int argc, char **argv);

/* Returns whether both paths exist and lead to one inode. */
bool is_same_file(const char *a, const char *b);

#endif
