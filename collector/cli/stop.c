// SPDX-License-Identifier: MIT
/* ringside stop: ends the capture, and waits for its collector. */
#include <stdio.h>
#include <stdlib.h>

#include "capture/device.h"
#include "cli/cli.h"
#include "cli/exit_report.h"

static int stop(struct control *control, uint32_t owner)
{
	struct device device;
	int result;

	if (device_open(&device))
		return -1;
	result = control_stop(control);
	/* The collector closes the device after its file, so then the file is complete. */
	if (!result)
		await_exit_report(&device, 0, owner, "the file, now that recording has stopped");
	device_close(&device);
	if (result)
		return -1;
	return show_exit_report(control, owner);
}

static int run_stop(int argc, char **argv)
{
	struct module_status status;
	struct control *control;
	int result;

	if (parse_plain_options(&stop_command, argc, argv, NULL))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		return EXIT_FAILURE;
	result = stop(control, status.owner);
	/* In the background, a collector has no other way to tell why it ended. */
	if (!status.is_running && status.failed && status.exit_report[0])
		fprintf(stderr, "The last capture failed: %s", status.exit_report);
	module_status_destroy(&status);
	control_close(control);
	return exit_status_of(result);
}

const struct subcommand stop_command = {
	.name = "stop",
	.summary = "end the capture, and wait until its file is complete",
	.run = run_stop,
	.help = "Usage: ringside stop\n"
		"\n"
		"Ends the running capture, waits until its file is complete, and shows its summary.\n"
		"Fails if nothing is being recorded, or if the file could not be finished.\n"
		"\n"
		"Example:\n"
		"  ringside record --background; ./reproduce-the-stall; ringside stop\n",
};
