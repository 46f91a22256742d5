// SPDX-License-Identifier: MIT
/* ringside open: has the Perfetto UI fetch a trace from us, as Perfetto's open_trace_in_ui does. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/scope_options.h"
#include "cli/values.h"
#include "system/file_server.h"

#define UI_ORIGIN "https://ui.perfetto.dev"
/* The UI's content policy lets it fetch from no other port. */
#define UI_PORT 9001
/* --at shows this much on either side. */
#define ZOOM_NS (25 * NS_PER_MS)

enum { OPTION_AT = 256, OPTION_NO_BROWSER, OPTION_PORT };

struct request {
	const char *path;
	bool has_at;
	uint64_t at; /* from the trace's start */
	bool has_browser;
	struct file_server server;
};

static int take_option(struct request *request, int option, const char *text)
{
	switch (option) {
	case OPTION_AT:
		request->has_at = true;
		return parse_trace_time("--at", text, true, &request->at);
	case OPTION_NO_BROWSER:
		request->has_browser = false;
		return 0;
	case OPTION_PORT:
		request->server.port = (uint16_t)parse_count(text, strlen(text), UINT16_MAX);
		if (!request->server.port && strcmp(text, "0") != 0)
			return fail(
				"--port '%s' is not a port.\nGive from 1 to %d, or 0 for any free one.",
				text, UINT16_MAX);
		return 0;
	default:
		return -1;
	}
}

static int open_file(struct request *request)
{
	struct stat status;

	request->server.file = open(request->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (request->server.file < 0 || fstat(request->server.file, &status))
		return packets_fail_to_open(request->path);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return fail(
			"%s is empty, or is no plain file.\nGive a trace, such as trace.pftrace.",
			request->path);
	return 0;
}

/* Writes the part of the address that zooms to --at. The UI ignores one that leaves the trace. */
static int describe_zoom(const struct request *request, char *to, size_t room)
{
	struct reader reader;
	int result = reader_open(&reader, request->path);
	const struct trace_metadata *metadata = reader_metadata(&reader);

	if (!result)
		result = check_within_trace("--at", request->at, NS_PER_MS, &reader);
	if (!result)
		snprintf(to, room, "&visStart=%" PRIu64 "&visEnd=%" PRIu64,
			 metadata->start + request->at - MIN(ZOOM_NS, request->at),
			 MIN(metadata->start + request->at + ZOOM_NS, metadata->end));
	reader_close(&reader);
	return result;
}

/* Returns whether a browser has been started. It is left running. */
static bool start_browser(char *address)
{
	char *argv[] = { getenv("BROWSER"), address, NULL };
	pid_t child;

	if (!argv[0] || !argv[0][0]) {
		if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
			return false;
		argv[0] = (char *)"xdg-open";
	}
	errno = posix_spawnp(&child, argv[0], NULL, NULL, argv, environ);
	if (errno)
		pr_warn("cannot run %s: %s.", argv[0], strerror(errno));
	return !errno;
}

/* Over ssh, the third word of SSH_CONNECTION is the address by which this machine was reached. */
static void print_tunnel(uint16_t port)
{
	const char *connection = getenv("SSH_CONNECTION"), *user = getenv("SUDO_USER");
	char host[128];
	struct utsname system;

	if (!connection || sscanf(connection, "%*s %*s %127s", host) != 1) {
		uname(&system);
		copy_text(host, sizeof(host), system.nodename, sizeof(system.nodename));
	}
	if (!user)
		user = getenv("USER");
	printf("If the browser is on another machine, first run there:\n"
	       "  ssh -N -L %d:127.0.0.1:%u %s%s%s\n",
	       UI_PORT, port, user ? user : "", user ? "@" : "", host);
}

static int serve(struct request *request)
{
	struct file_server *server = &request->server;
	char zoom[80] = "", *address;

	if (open_file(request) || (request->has_at && describe_zoom(request, zoom, sizeof(zoom))) ||
	    file_server_listen(server, base_name(request->path)))
		return -1;
	address = xasprintf(UI_ORIGIN "/#!/?url=http://127.0.0.1:%d%s%s", UI_PORT, server->path,
			    zoom);
	printf("%s\n", address);
	fflush(stdout);
	if (!request->has_browser || server->port != UI_PORT || !start_browser(address))
		print_tunnel(server->port);
	free(address);
	fflush(stdout);
	fputs("Waiting for a browser to open that address. Ctrl-C gives up.\n", stderr);
	if (file_server_run(server))
		return -1;
	fprintf(stderr, "Sent %s.\n", request->path);
	return 0;
}

static int run_open(int argc, char **argv)
{
	static const struct option known[] = {
		{ "at", required_argument, NULL, OPTION_AT },
		{ "no-browser", no_argument, NULL, OPTION_NO_BROWSER },
		{ "port", required_argument, NULL, OPTION_PORT },
		HELP_OPTION,
		{ 0 },
	};
	struct request request = { .has_browser = true,
				   .server = { .origin = UI_ORIGIN, .port = UI_PORT } };
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&open_command, argc, argv, known, &operands)) != -1)
		if (take_option(&request, option, optarg))
			return EXIT_USAGE;
	if (check_operands(&open_command, &operands, 1, 1, "a trace"))
		return EXIT_USAGE;
	request.path = operands.words[0];
	return exit_status_of(serve(&request));
}

const struct subcommand open_command = {
	.name = "open",
	.summary = "open a trace in the Perfetto UI",
	.run = run_open,
	.help = "Usage: ringside open [OPTION...] TRACE\n"
		"\n"
		"Serves the one file on 127.0.0.1, starts $BROWSER or xdg-open, and ends once the UI has\n"
		"fetched it. The UI runs in the browser, so the trace is uploaded nowhere.\n"
		"\n"
		"      --at TIME        zoom to that time from the trace's start, as in 1.204\n"
		"      --no-browser     only print the address, and the ssh command for a board\n"
		"      --port N         listen there (9001); 0 is any free port. The UI can reach only\n"
		"                       9001, so another is for the far end of an ssh tunnel\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  ringside open trace.pftrace\n"
		"  ringside open --no-browser --at 1.204 glitch.0001.pftrace\n",
};
