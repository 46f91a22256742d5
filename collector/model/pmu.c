// SPDX-License-Identifier: MIT
#include "model/pmu.h"

const char *const pmu_event_names[PMU_EVENTS] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

int pmu_event_find(const char *name)
{
	for (int event = 0; event < PMU_EVENTS; event++)
		if (!strcmp(pmu_event_names[event], name))
			return event;
	return -1;
}
