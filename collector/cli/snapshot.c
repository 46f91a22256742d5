// SPDX-License-Identifier: MIT
/* ringside snapshot: asks the flight recorder for a snapshot, through the module. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/device.h"
#include "cli/cli.h"
#include "cli/exit_report.h"

/* Asks for a snapshot, and waits until it has been written or has failed. */
static int ask(struct control *control, uint32_t owner)
{
	struct device device;
	int result;

	if (device_open(&device))
		return -1;
	result = control_snapshot(control, device.token);
	if (!result)
		await_exit_report(&device, POLLPRI, owner, "the snapshot");
	device_close(&device);
	return result;
}

static int run_snapshot(int argc, char **argv)
{
	struct module_status status;
	struct control *control;
	int result;

	if (parse_plain_options(&snapshot_command, argc, argv, NULL))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		return EXIT_FAILURE;
	module_status_destroy(&status);
	result = ask(control, status.owner);
	if (!result)
		result = show_exit_report(control, status.owner);
	control_close(control);
	return exit_status_of(result);
}

const struct subcommand snapshot_command = {
	.name = "snapshot",
	.summary = "have the flight recorder write what it holds",
	.run = run_snapshot,
	.help = "Usage: ringside snapshot\n"
		"\n"
		"Has the running flight recorder write its window to the next numbered file, and\n"
		"waits until that is complete. Recording goes on.\n"
		"\n"
		"Example:\n"
		"  ringside record --flight 16M --background; sleep 3600; ringside snapshot\n",
};
