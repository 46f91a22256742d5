// SPDX-License-Identifier: MIT
/* ringside import: decides whether its operand is an LTTng recording, a trace.dat or a log, and imports it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/known_formats.h"
#include "cli/output_trace.h"
#include "cli/values.h"
#include "import/import.h"
#include "system/path.h"

enum { OPTION_UNIT = 256, OPTION_ENCODING };

/* An importer calls this once it knows its input to be good. Returns a descriptor, or -1. */
static int create(void *context)
{
	struct output_trace *output = context;

	if (output_trace_create(output))
		return -1;
	return output->file.fd;
}

/* Sets @unit to the nanoseconds in the unit that @text names. */
static int take_unit(const char *text, uint64_t *unit)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };
	int place = parse_choice("unit", text_of(text), names, ARRAY_SIZE(names));

	if (place < 0)
		return -1;
	for (*unit = 1; place; place--)
		*unit *= 1000;
	return 0;
}

/*
 * Returns the folder of the LTTng recording that @path means, for the caller to free, or NULL if
 * it means a log. A file without an extension that lies beside a "metadata" is part of a recording.
 */
static char *folder_to_import(const char *path)
{
	char *folder, *metadata;
	struct stat status;
	bool has_metadata;

	if (stat(path, &status))
		return NULL;
	if (S_ISDIR(status.st_mode))
		return xasprintf("%s", path);
	if (strchr(file_name_of(path), '.'))
		return NULL;

	folder = folder_of(path);
	metadata = xasprintf("%s/metadata", folder);
	has_metadata = !access(metadata, F_OK);
	free(metadata);
	if (has_metadata)
		return folder;
	free(folder);
	return NULL;
}

/* Only a regular file is looked into, since what is read of a pipe is gone. */
static bool is_trace_dat(const char *path)
{
	char start[sizeof(TRACE_DAT_MAGIC)] = "";
	struct stat status;
	FILE *file;
	bool is_read;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	is_read = fread(start, sizeof(start) - 1, 1, file);
	fclose(file);
	return is_read && !strcmp(start, TRACE_DAT_MAGIC);
}

static int run_import(int argc, char **argv)
{
	static const struct option known[] = { { "unit", required_argument, NULL, OPTION_UNIT },
					       { "encoding", required_argument, NULL,
						 OPTION_ENCODING },
					       OUTPUT_TRACE_OPTIONS,
					       HELP_OPTION,
					       { 0 } };
	struct output_trace output = { .file.fd = -1 };
	struct destination destination = { .create = create, .context = &output };
	struct operands operands = { 0 };
	struct log_options log = { 0 };
	int option, result;
	char *folder;

	while ((option = next_option_among(&import_command, argc, argv, known, &operands)) != -1) {
		result = 0;
		if (option == OPTION_UNIT)
			result = take_unit(optarg, &log.unit);
		else if (option == OPTION_ENCODING)
			log.encoding = optarg;
		else
			result = output_trace_take_option(&output, option, optarg);
		if (result)
			return EXIT_USAGE;
	}
	if (check_operands(&import_command, &operands, 1, 1,
			   "an LTTng recording's folder, or a log") ||
	    output_trace_check(&output, &import_command, &operands))
		return EXIT_USAGE;
	if (is_same_file(operands.words[0], output.path)) {
		pr_err("the trace would take the place of %s.\nGive another --output.",
		       output.path);
		return EXIT_USAGE;
	}

	destination.compress = output.compress;
	folder = folder_to_import(operands.words[0]);
	if (folder)
		result = import_lttng(folder, &destination);
	else if (is_trace_dat(operands.words[0]))
		result = import_trace_dat(operands.words[0], &destination);
	else
		result = import_log(operands.words[0], &log, &destination);
	free(folder);
	output.is_flawed = result != 0;
	if (output.file.fd >= 0 &&
	    output_trace_close(&output, destination.error, destination.bytes))
		result = -1;
	return exit_status_of(result);
}

const struct subcommand import_command = {
	.name = "import",
	.summary = "make a trace of a recording by LTTng or trace-cmd, or of a log",
	.run = run_import,
	.help = "Usage: ringside import FOLDER|TRACE.DAT|LOG -o FILE\n"
		"\n"
		"A FOLDER is an LTTng recording, at any level. A LOG is the output of dmesg or of\n"
		"'journalctl -o json'; or else CSV or JSON Lines, with:\n"
		"\n"
		"  time       from the epoch, in s, ms, us or ns; or ISO 8601\n"
		"  name\n"
		"  duration   makes a slice, as in 250ms. A header may give the unit: duration_ms\n"
		"  end        makes a slice too, if the time's column is named start\n"
		"  track      where to draw it\n"
		"  value      without a duration, makes a counter\n"
		"  flow       an id that joins slices with arrows, also those of markers\n"
		"\n"
		"Only the first two are needed. Other columns become arguments.\n"
		"\n"
		"      --unit UNIT      of a log's durations that have none: ns, us, ms or s\n"
		"      --encoding NAME  of a log that is not UTF-8, such as windows-1251\n" OUTPUT_TRACE_HELP
		"\n"
		"Examples:\n"
		"  ringside import ~/lttng-traces/boot-20240201-134500 -o boot.pftrace\n"
		"  dmesg | ringside import - -o dmesg.pftrace\n"
		"  ringside import requests.csv -o requests.pftrace\n",
};
