// SPDX-License-Identifier: MIT
/* Finds the subcommand and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "system/affinity.h"
#include "uapi/version.h"

static const struct subcommand *const subcommands[] = {
	&record_command,    &stop_command,   &snapshot_command, &status_command, &recover_command,
	&top_command,	    &list_command,   &doctor_command,	&mark_command,	 &open_command,
	&print_command,	    &report_command, &explain_command,	&diff_command,	 &check_command,
	&symbolize_command, &cut_command,    &merge_command,	&import_command,
};

static void print_help(FILE *to)
{
	fputs("Usage: ringside SUBCOMMAND [OPTION...]\n\n"
	      "Records what a Linux system is doing, for https://ui.perfetto.dev\n\n",
	      to);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(to, "  %-10s %s\n", subcommands[i]->name, subcommands[i]->summary);
	fputs("\n"
	      "  --help     show this; each subcommand has its own\n"
	      "  --version  show the version\n"
	      "\n"
	      "Examples:\n"
	      "  ringside record -d 10s             the whole system, for ten seconds\n"
	      "  ringside record --user me -- make  while make runs, as the user me\n"
	      "  ringside record --background       until: ringside stop\n"
	      "  ringside report trace.pftrace      what it shows, without a browser\n"
	      "  ringside record --trigger timer:2ms  until a thread is 2 ms late, and then:\n"
	      "  ringside explain trace.0001.pftrace\n",
	      to);
}

/* Returns NULL after suggesting another name, if there is no such subcommand. */
static const struct subcommand *find_subcommand(const char *name)
{
	struct suggestion suggestion = suggestion_for(name);

	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(subcommands[i]->name, name))
			return subcommands[i];
		suggestion_consider(&suggestion, subcommands[i]->name);
	}
	if (suggestion.best)
		pr_err("unknown subcommand '%s'.\nDid you mean '%s'?", name, suggestion.best);
	else
		pr_err("unknown subcommand '%s'.\nSee: ringside --help", name);
	return NULL;
}

/* Shows the help of the subcommand @name, or ours if that is NULL. Returns the exit status. */
static int show_help(const char *name)
{
	const struct subcommand *subcommand;

	if (!name) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	subcommand = find_subcommand(name);
	if (!subcommand)
		return EXIT_USAGE;
	fputs(subcommand->help, stdout);
	return EXIT_SUCCESS;
}

/* Returns @status, unless what has been printed cannot be written. */
static int flush_output(int status)
{
	if (fflush(stdout) || ferror(stdout)) {
		pr_err("cannot write to standard output: %s.\nSend it somewhere else.",
		       strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}

static int dispatch(int argc, char **argv)
{
	const struct subcommand *subcommand;
	int status;

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("ringside " RS_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return show_help(argv[2]);

	subcommand = find_subcommand(argv[1]);
	if (!subcommand)
		return EXIT_USAGE;
	status = subcommand->run(argc - 1, argv + 1);
	if (subcommand->exits_in_steps)
		pages_exit(flush_output(status));
	return status;
}

/* If a standard descriptor were closed, the trace could get its number, and so our messages. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_RDONLY);
}

int main(int argc, char **argv)
{
	pages_init();
	occupy_standard_descriptors();
	affinity_leave_isolated();
	return flush_output(dispatch(argc, argv));
}
