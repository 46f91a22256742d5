// SPDX-License-Identifier: MIT
/* ringside snapshot: asks the flight recorder for a snapshot, through the module. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/device.h"
#include "cli/capture_choice.h"
#include "cli/exit_report.h"

/* Asks for a snapshot, and waits until it has been written or has failed. */
static int ask(struct control *control, const struct rs_capture_label *capture)
{
	struct device device;
	int result;

	if (device_open(&device))
		return -1;
	result = control_snapshot(control, capture->id, device.token);
	if (!result) {
		await_exit_report(&device, POLLPRI, capture->owner, "the snapshot");
		result = show_exit_report(control, &device, capture->owner);
	}
	device_close(&device);
	return result;
}

static int run_snapshot(int argc, char **argv)
{
	const struct rs_capture_label *capture;
	struct module_status status;
	struct control *control;
	const char *name = NULL;
	int result = -1;

	if (parse_capture_options(&snapshot_command, argc, argv, &name, NULL))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		return EXIT_FAILURE;
	module_status_destroy(&status);
	capture = choose_capture(&status, name, true);
	if (capture)
		result = ask(control, capture);
	control_close(control);
	return exit_status_of(result);
}

const struct subcommand snapshot_command = {
	.name = "snapshot",
	.summary = "have the flight recorder write what it holds",
	.run = run_snapshot,
	.exits_in_steps = true,
	.help = "Usage: ringside snapshot [--name NAME]\n"
		"\n"
		"Has the running flight recorder write its window to the next numbered file, and\n"
		"waits until that is complete. Recording goes on.\n"
		"\n" NAME_HELP "\n"
		"Example:\n"
		"  ringside record --flight 16M --background; sleep 3600; ringside snapshot\n",
};
