// SPDX-License-Identifier: MIT
/* ringside stop: ends the capture, and waits for its collector. */
#include <stdio.h>
#include <stdlib.h>

#include "capture/device.h"
#include "cli/capture_choice.h"
#include "cli/exit_report.h"

static int stop(struct control *control, const struct rs_capture_label *capture)
{
	struct device device;
	int result;

	if (device_open(&device))
		return -1;
	result = control_stop(control, capture->id, device.token);
	/* The collector closes the device after its file, so then the file is complete. */
	if (!result) {
		await_exit_report(&device, 0, capture->owner,
				  "the file, now that recording has stopped");
		result = show_exit_report(control, &device, capture->owner);
	}
	device_close(&device);
	return result;
}

static int run_stop(int argc, char **argv)
{
	const struct rs_capture_label *capture;
	struct module_status status;
	struct control *control;
	const char *name = NULL;
	int result = -1;

	if (parse_capture_options(&stop_command, argc, argv, &name, NULL))
		return EXIT_USAGE;
	control = open_module(&status);
	if (!control)
		return EXIT_FAILURE;
	capture = choose_capture(&status, name, false);
	if (capture)
		result = stop(control, capture);
	/* In the background, a collector has no other way to tell why it ended. */
	if (!status.capture_count && status.failed && status.exit_report[0])
		fprintf(stderr, "The last capture failed: %s", status.exit_report);
	module_status_destroy(&status);
	control_close(control);
	return exit_status_of(result);
}

const struct subcommand stop_command = {
	.name = "stop",
	.summary = "end the capture, and wait until its file is complete",
	.run = run_stop,
	.exits_in_steps = true,
	.help = "Usage: ringside stop [--name NAME]\n"
		"\n"
		"Ends the running capture, waits until its file is complete, and shows its summary.\n"
		"Fails if nothing is being recorded, or if the file could not be finished.\n"
		"\n" NAME_HELP "\n"
		"Example:\n"
		"  ringside record --background; ./reproduce-the-stall; ringside stop\n",
};
