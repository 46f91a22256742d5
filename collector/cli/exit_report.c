// SPDX-License-Identifier: MIT
/* Shows an exit report, for `stop` and `snapshot`. */
#include "cli/exit_report.h"

#include <stdio.h>

int show_exit_report(struct control *control, uint32_t owner)
{
	struct module_status status;

	if (control_status(control, &status))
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
