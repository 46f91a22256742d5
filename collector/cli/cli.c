// SPDX-License-Identifier: MIT
/* Parses options with getopt_long(), and explains mistakes better than it does. */
#include "cli/cli.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"

/* Says what is wrong with an @argument that getopt_long() has refused. */
static void explain_unknown(const struct subcommand *command, const char *argument,
			    const struct option *options)
{
	const size_t dashes = strspn(argument, "-");
	struct suggestion suggestion;
	char name[64];

	copy_text(name, sizeof(name), argument + dashes, strcspn(argument + dashes, "="));
	suggestion = suggestion_for(name);
	for (; options->name; options++)
		suggestion_consider(&suggestion, options->name);

	if (!suggestion.best)
		pr_err("unknown option '%s'.\nSee: ringside %s --help", argument, command->name);
	else if (!strcmp(suggestion.best, name) && dashes == 2)
		pr_err("--%s takes no value.\nSee: ringside %s --help", name, command->name);
	else
		pr_err("unknown option '%s'.\nDid you mean --%s?", argument, suggestion.best);
}

int next_option(const struct subcommand *command, int argc, char **argv,
		const struct option *options)
{
	/* "+" stops at the first operand, and ":" leaves the messages to us. */
	char letters[128] = "+:", *to = letters + strlen(letters);
	const char *argument = argv[optind];
	int option;

	for (const struct option *each = options; each->name; each++) {
		if (!isascii(each->val))
			continue;
		*to++ = (char)each->val;
		if (each->has_arg)
			*to++ = ':';
	}

	option = getopt_long(argc, argv, letters, options, NULL);
	if (option == 'h') {
		fputs(command->help, stdout);
		exit(EXIT_SUCCESS);
	}
	if (option == ':') {
		pr_err("%s needs a value.\nSee: ringside %s --help", argument, command->name);
		return '?';
	}
	if (option == '?')
		explain_unknown(command, argument, options);
	return option;
}

int next_option_among(const struct subcommand *command, int argc, char **argv,
		      const struct option *options, struct operands *operands)
{
	for (bool has_options = true; optind < argc; optind++) {
		char *word = argv[optind];

		if (has_options && !strcmp(word, "--")) {
			has_options = false;
			continue;
		}
		if (has_options && word[0] == '-' && word[1])
			return next_option(command, argc, argv, options);
		if (operands->count < MAX_OPERANDS)
			operands->words[operands->count] = word;
		operands->count++;
	}
	return -1;
}

int check_operands(const struct subcommand *command, const struct operands *operands, size_t least,
		   size_t most, const char *what)
{
	if (operands->count < least)
		return fail("%s needs %s.\nSee: ringside %s --help", command->name, what,
			    command->name);
	if (operands->count > most)
		return fail("%s takes at most %zu operand%s, and has %zu.\nSee: ringside %s --help",
			    command->name, most, most > 1 ? "s" : "", operands->count,
			    command->name);
	return 0;
}

int check_no_operand(const struct subcommand *command, int argc, char **argv)
{
	if (optind < argc)
		return fail("%s takes no '%s'.\nSee: ringside %s --help", command->name,
			    argv[optind], command->name);
	return 0;
}

bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}
