// SPDX-License-Identifier: MIT
#include "capture/pmu.h"

#include <errno.h>

#include "capture/netlink.h"
#include "model/pmu.h"

static int fail_refused(const char *name, const struct control *control, int error)
{
	switch (error) {
	case ENOPKG:
		return fail(
			"cannot count '%s': this kernel was built without CONFIG_PERF_EVENTS.\nSet that, or leave out --pmu.",
			name);
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
	case EINVAL:
		return fail(
			"cannot count '%s': this machine has no PMU, or its PMU has no such counter.\n"
			"Leave it out of --pmu. A board's device tree needs a node for its PMU, and a virtual machine may have none.",
			name);
	case EBUSY:
		return fail(
			"cannot count '%s': no counter of the PMU is free.\n"
			"Give fewer to --pmu, or end perf, or run: sysctl kernel.nmi_watchdog=0",
			name);
	default:
		return netlink_explain(control, error, "add a hardware counter");
	}
}

int pmu_attach(const uint8_t *events, size_t count, struct control *control, uint64_t token)
{
	for (size_t i = 0; i < count; i++) {
		const int error = control_pmu(control, token, events[i]);

		if (error)
			return fail_refused(pmu_event_names[events[i]], control, error);
	}
	return 0;
}
