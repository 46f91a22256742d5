// SPDX-License-Identifier: MIT
#include "base/known_formats.h"

#include <fnmatch.h>

#define OPEN_IN_PERFETTO "Open it at https://ui.perfetto.dev, which reads it as it is."

/* clang-format off */
static const struct known_format formats[] = {
	{ TRACE_DAT_MAGIC "*", "trace-cmd's trace.dat",
	  "Give its path to: ringside import trace.dat -o trace.pftrace" },
	{ "PERFILE2*", "perf's perf.data", OPEN_IN_PERFETTO " Or use: perf report" },
	{ "# tracer:*", "ftrace's text",
	  OPEN_IN_PERFETTO " For ringside, save the buffer with: trace-cmd extract" },
	{ "cpus=[0-9]*", "the text of 'trace-cmd report'", "Import its trace.dat instead." },
	{ "TRACE:\n*", "atrace's output", OPEN_IN_PERFETTO },
	{ "<!DOCTYPE html>*[Ss]ystem [Tt]race*", "a systrace page", OPEN_IN_PERFETTO },
	{ "{*\"traceEvents\"*", "a trace in Chrome's JSON", OPEN_IN_PERFETTO },
	{ "\\[*{*\"ph\"*", "a trace in Chrome's JSON", OPEN_IN_PERFETTO },
	{ "LPKSHHRH*", "a file of systemd's journal",
	  "Convert it with: journalctl --file FILE -o json >journal.json" },
	{ "__CURSOR=*", "the journal in its export format", "Save it with: journalctl -o json" },
	{ "-- *[Bb]egin*at *", "the journal as text", "Save it with: journalctl -o json" },
	{ "[A-Z][a-z][a-z] [ 0-9][0-9] [0-9][0-9]:[0-9][0-9]:[0-9][0-9] *",
	  "a log in syslog's form, which has no year and no fractions of a second",
	  "Save it with 'journalctl -o json' or with 'dmesg'." },
	{ "\\[[A-Z][a-z][a-z] [A-Z][a-z][a-z] [ 0-9][0-9] [0-9][0-9]:*",
	  "the output of 'dmesg -T', whose times are inexact", "Save it with plain 'dmesg'." },
	{ "*execve(\"*) = *", "strace's output",
	  "Ringside records system calls itself: ringside record -e +syscall -p command -- COMMAND" },
	{ "\xd4\xc3\xb2\xa1*", "a capture of packets", "Open it in Wireshark." },
	{ "\x4d\x3c\xb2\xa1*", "a capture of packets", "Open it in Wireshark." },
	{ "\x0a\x0d\x0d\x0a????\x4d\x3c\x2b\x1a*", "a capture of packets", "Open it in Wireshark." },
	{ "DLT\x01*", "a DLT log", "Export it as CSV with dlt-viewer, and import that." },
	{ "PK\x03\x04*", "a zip archive, or a spreadsheet", "Unpack it, or save it as CSV." },
	{ "\x1f\x8b*", "compressed with gzip", "Unpack it with gunzip." },
	{ "\xfd" "7zXZ*", "compressed with xz", "Unpack it with unxz." },
	{ "\x28\xb5\x2f\xfd*", "compressed with zstd", "Unpack it with unzstd." },
};
/* clang-format on */

const struct known_format *known_format_of(struct text start)
{
	char bytes[KNOWN_FORMAT_BYTES + 1] = "";

	for (size_t i = 0; i < MIN(start.size, KNOWN_FORMAT_BYTES); i++)
		bytes[i] = (char)(start.start[i] ? start.start[i] : ' ');
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!fnmatch(formats[i].pattern, bytes, 0))
			return &formats[i];
	return NULL;
}

int known_format_fail(const struct known_format *format, const char *name)
{
	return fail("%s is %s, which this command does not read.\n%s", name, format->what,
		    format->remedy);
}
