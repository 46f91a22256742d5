// SPDX-License-Identifier: MIT
/*
 * The input is a byte that chooses one of the commands below, and then the trace that it reads.
 * SEPARATOR and another trace may follow, for merge. Otherwise the trace is merged with itself.
 */
#include <fcntl.h>
#include <sys/sendfile.h>

#include "cli/cli.h"
#include "fuzz.h"

#define MAX_ARGUMENTS 16
#define SEPARATOR "<other trace>"

/* TRACE and OTHER stand for the files, and PIPE for the first. The byte's top bit adds --json. */
static const struct {
	const struct subcommand *subcommand;
	const char *arguments;
} commands[] = {
	{ &print_command, "TRACE" },
	{ &print_command, "TRACE -e block,sys_*,marker,-irq -c 0 -p 100,167 --from 1us" },
	{ &print_command, "TRACE -e default,lock,block_io_start,nothing_like_it,acme:*,acme:fame" },
	{ &print_command, "PIPE --follow -p app" },
	{ &report_command, "TRACE" },
	{ &report_command, "cpus TRACE" },
	{ &report_command, "threads TRACE -p 100,167 --from 20us --to 200ms" },
	{ &report_command, "oncpu TRACE" },
	{ &report_command, "offcpu TRACE" },
	{ &report_command, "wakeup TRACE" },
	{ &report_command, "irq TRACE --top 1 -c 0" },
	{ &report_command, "block TRACE" },
	{ &report_command, "syscalls TRACE" },
	{ &report_command, "memory TRACE" },
	{ &report_command, "locks TRACE" },
	{ &report_command, "probes TRACE" },
	{ &report_command, "probes TRACE --arg ret" },
	{ &report_command, "requests TRACE" },
	{ &report_command, "stacks TRACE --group lib*=lib --fold sched* --include * --exclude x" },
	{ &report_command, "stacks TRACE --kind offcpu --folded" },
	{ &report_command, "stacks TRACE --kind alloc" },
	{ &report_command, "stacks TRACE --kind waker" },
	{ &report_command, "stacks TRACE --svg -" },
	{ &report_command, "events TRACE" },
	{ &report_command, "events TRACE --by state,thread --value rssi" },
	{ &report_command, "events TRACE -e acme --by sq" },
	{ &report_command, "leaks TRACE --lines" },
	{ &report_command, "wakeup TRACE --by-name -p *e* -c 0" },
	{ &diff_command, "TRACE OTHER --all" },
	{ &diff_command, "TRACE OTHER --svg -" },
	{ &check_command,
	  "TRACE --max timer.p99=1us --min syscall.max:read=1s --max leak.total=0" },
	{ &explain_command, "TRACE --top 100" },
	{ &explain_command, "TRACE -p app --all" },
	{ &explain_command, "TRACE -p 100 --top 100 -o -" },
	{ &explain_command, "TRACE --slice * --top 100" },
	{ &explain_command, "TRACE --at 0.0001" },
	{ &cut_command, "TRACE --from 20us --to 150us -o -" },
	{ &cut_command, "TRACE --from 100ms --to 300ms --compress -o -" },
	{ &merge_command, "TRACE OTHER --offset 5us -o -" },
};

/* Returns the reading end of a pipe that has as much of the file @path as fits. */
static int as_pipe(const char *path)
{
	const int file = open(path, O_RDONLY);
	int ends[2];

	assert(!pipe2(ends, O_NONBLOCK));
	sendfile(ends[1], file, NULL, INT32_MAX);
	close(ends[1]);
	close(file);
	return ends[0];
}

static void run(const struct subcommand *subcommand, const char *arguments, char *trace,
		char *other, bool json)
{
	char *argv[MAX_ARGUMENTS] = { (char *)subcommand->name };
	char *text = xasprintf("%s", arguments), *rest = text;
	const int piped = as_pipe(trace);
	char *pipe_path = xasprintf("/proc/self/fd/%d", piped);
	int argc = 1, status;

	while (rest) {
		char *word = strsep(&rest, " ");

		if (!strcmp(word, "TRACE"))
			word = trace;
		else if (!strcmp(word, "OTHER"))
			word = other;
		else if (!strcmp(word, "PIPE"))
			word = pipe_path;
		argv[argc++] = word;
	}
	if (json)
		argv[argc++] = (char *)"--json";
	reset_getopt(argv);
	status = subcommand->run(argc, argv);
	/* Wrong usage would mean that the row above never reaches the trace. */
	assert(status != EXIT_USAGE || json);
	close(piped);
	free(pipe_path);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size, *separator;
	struct input_file trace, other;
	size_t choice;

	if (!size)
		return 0;
	choice = data[0] & 0x7f;
	if (choice >= ARRAY_SIZE(commands))
		return 0;
	separator = memmem(data + 1, size - 1, SEPARATOR, strlen(SEPARATOR));
	if (separator) {
		const uint8_t *second = separator + strlen(SEPARATOR);

		trace = as_file(data + 1, (size_t)(separator - data - 1));
		other = as_file(second, (size_t)(end - second));
	} else {
		trace = as_file(data + 1, size - 1);
		other = as_file(data + 1, size - 1);
	}
	run(commands[choice].subcommand, commands[choice].arguments, trace.path, other.path,
	    data[0] & 0x80);
	close(trace.fd);
	close(other.fd);
	return 0;
}
