// SPDX-License-Identifier: MIT
/* Awaits and shows an exit report, for `stop` and `snapshot`. */
#include "cli/exit_report.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#define PATIENCE_MS 3000

void await_exit_report(const struct device *device, short events, uint32_t owner, const char *what)
{
	struct pollfd done = { .fd = device->fd, .events = events };

	if (poll(&done, 1, PATIENCE_MS) > 0)
		return;
	fprintf(stderr, "Waiting for process %u to finish %s. Its output may be stalled.\n", owner,
		what);
	while (poll(&done, 1, -1) < 0 && errno == EINTR)
		;
}

int show_exit_report(struct control *control, const struct device *device, uint32_t owner)
{
	struct module_status status;

	if (control_answer(control, device->token, &status))
		return -1;
	module_status_destroy(&status);

	if (!status.failed) {
		fputs(status.exit_report, stderr);
		return 0;
	}
	if (!status.exit_report[0])
		return fail("process %u died before it finished the file.\n"
			    "What it wrote until then still opens.",
			    owner);
	fprintf(stderr, "ringside: %s", status.exit_report);
	return -1;
}
