// SPDX-License-Identifier: MIT
/* ringside mark: writes one marker for a script. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "capture/device.h"
#include "cli/cli.h"
#include "model/markers.h"

#define MAX_NAME_SIZE 400

/*
 * Each run is a process of its own, so a marker cannot belong to a thread. These letters are the
 * lower-case forms, which belong to the user instead.
 */
static const struct form {
	const char *word;
	char letter;
	const char *ending; /* what follows the name; NULL if a value is to be given */
} forms[] = {
	{ "begin", 's', "|0" },
	{ "end", 'f', "|0" },
	{ "instant", 'i', "" },
	{ "counter", 'c', NULL },
};

/* Returns the form that the @count @words have, or NULL. */
static const struct form *find_form(int count, char **words)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const int wanted = forms[i].ending ? 2 : 3;

		if (count == wanted && !strcasecmp(words[0], forms[i].word))
			return &forms[i];
	}
	return NULL;
}

/* Returns the marker that @words ask for, which the caller frees, or NULL after saying why. */
static char *compose(int count, char **words)
{
	const struct form *form = find_form(count, words);
	struct marker marker;
	char *text;

	if (!form) {
		pr_err("mark takes begin NAME, end NAME, instant NAME or counter NAME VALUE.\n"
		       "Put a name that has spaces in quotes.");
		return NULL;
	}
	if (!words[1][0] || strlen(words[1]) > MAX_NAME_SIZE) {
		pr_err("that name is empty or too long.\nGive one of 1 to %d bytes.",
		       MAX_NAME_SIZE);
		return NULL;
	}

	if (form->ending) {
		text = xasprintf("%c||%s%s", form->letter, words[1], form->ending);
		if (marker_parse(&marker, text_of(text), false))
			return text;
		pr_err("'%s' is not a name.\nGive one such as 'loading'.", words[1]);
	} else {
		text = xasprintf("%c||%s|%s", form->letter, words[1], words[2]);
		if (marker_parse(&marker, text_of(text), false) && !strchr(words[2], '|'))
			return text;
		pr_err("'%s' is not a number.\nGive one such as 42, -7 or 0.25.", words[2]);
	}
	free(text);
	return NULL;
}

static int send_marker(const char *text)
{
	const int fd = open(MARKER_PATH, O_WRONLY | O_CLOEXEC);
	const char *remedy = "Load the module with: sudo modprobe ringside";
	int error = 0;

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		error = errno;
	if (fd >= 0)
		close(fd);
	if (!error)
		return 0;
	if (error == EACCES)
		remedy = "Run it as root, or join the group that owns the device.";
	return fail("cannot write " MARKER_PATH ": %s.\n%s", strerror(error), remedy);
}

static int run_mark(int argc, char **argv)
{
	static const struct option options[] = { HELP_OPTION, { 0 } };
	char *text;
	int result;

	if (next_option(&mark_command, argc, argv, options) != -1)
		return EXIT_USAGE;
	text = compose(argc - optind, argv + optind);
	if (!text)
		return EXIT_USAGE;
	result = send_marker(text);
	free(text);
	return exit_status_of(result);
}

const struct subcommand mark_command = {
	.name = "mark",
	.summary = "put a script's own slice, instant or counter in the trace",
	.run = run_mark,
	.help = "Usage: ringside mark begin NAME | end NAME | instant NAME | counter NAME VALUE\n"
		"\n"
		"Adds a marker to the trace, under \"Markers\". It does nothing if nothing is being\n"
		"recorded. A slice ends with the next 'end' of its name by the same user.\n"
		"\n"
		"Programs use <ringside/trace.h>, or write one of these to " MARKER_PATH ":\n"
		"  B|pid|NAME   E   I|pid|NAME   C|pid|NAME|VALUE   S|pid|NAME|ID   F|pid|NAME|ID\n"
		"  P|pid|NAME|FLOW   L|pid|NAME|FLOW\n"
		"\n"
		"Example:\n"
		"  ringside mark begin 'firmware update'; ./update; ringside mark end 'firmware update'\n",
};
