// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/cli.h"
#include "model/markers.h"
#include "uapi/ring.h"

#define MARKER_PATH "/dev/" RS_DEVICE_NAME "-marker"
#define MAX_NAME_SIZE 400

/* Each run is a process of its own, so these are the forms that a user's processes share. */
static const struct form {
	const char *word;
	char letter;
	const char *ending; /* NULL if a value is to be given */
} forms[] = {
	{ "begin", 's', "|0" },
	{ "end", 'f', "|0" },
	{ "instant", 'i', "" },
	{ "counter", 'c', NULL },
};

/* Returns NULL after saying why not. */
static char *compose(int count, char **words)
{
	const struct form *form = NULL;
	struct marker marker;
	char *text;

	for (size_t i = 0; count && i < ARRAY_SIZE(forms); i++)
		if (!strcasecmp(words[0], forms[i].word))
			form = &forms[i];
	if (!form || count != (form->ending ? 2 : 3)) {
		pr_err("mark takes begin NAME, end NAME, instant NAME or counter NAME VALUE.\n"
		       "Put a name that has spaces in quotes.");
		return NULL;
	}
	if (!words[1][0] || strlen(words[1]) > MAX_NAME_SIZE) {
		pr_err("that name is empty or too long.\nGive one of 1 to %d bytes.",
		       MAX_NAME_SIZE);
		return NULL;
	}

	text = xasprintf("%c||%s%s%s", form->letter, words[1], form->ending ? form->ending : "|",
			 form->ending ? "" : words[2]);
	if (marker_parse(&marker, text_of(text), false) && (form->ending || !strchr(words[2], '|')))
		return text;
	pr_err("'%s' is not a %s.\nGive one such as %s.", words[count - 1],
	       form->ending ? "name" : "number", form->ending ? "'loading'" : "42, -7 or 0.25");
	free(text);
	return NULL;
}

static int send_marker(const char *text)
{
	const int fd = open(MARKER_PATH, O_WRONLY | O_CLOEXEC);
	int error = 0;

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		error = errno;
	if (fd >= 0)
		close(fd);
	if (!error)
		return 0;
	return fail("cannot write " MARKER_PATH ": %s.\n%s", strerror(error),
		    error == EACCES ? "Run it as root, or join the group that owns the device." :
				      "Load the module with: sudo modprobe ringside");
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
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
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
