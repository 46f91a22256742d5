// SPDX-License-Identifier: MIT
#include "model/priority.h"

#include <sched.h>
#include <stdio.h>

/* A thread that has inherited a real-time priority keeps its own policy. */
static const char *realtime_policy_name(int policy)
{
	if (policy == SCHED_FIFO)
		return "FIFO";
	if (policy == SCHED_RR)
		return "RR";
	return "RT";
}

static const char *fair_policy_name(int policy)
{
	static const char *const names[] = {
		[SCHED_OTHER] = "OTHER", [SCHED_BATCH] = "BATCH", [SCHED_IDLE] = "IDLE", [7] = "EXT"
	};

	if ((size_t)policy >= ARRAY_SIZE(names))
		return NULL;
	return names[policy];
}

struct formatted format_priority(int prio, int policy)
{
	const char *fair = fair_policy_name(policy);
	struct formatted result = { "" };
	const size_t room = sizeof(result.text);

	if (prio >= MAX_PRIO)
		return result;
	if (prio < 0)
		snprintf(result.text, room, "DEADLINE");
	else if (prio < MAX_RT_PRIO)
		snprintf(result.text, room, "%s %d", realtime_policy_name(policy),
			 MAX_RT_PRIO - 1 - prio);
	else if (!fair)
		snprintf(result.text, room, "nice %d", prio - DEFAULT_PRIO);
	else if (prio != DEFAULT_PRIO)
		snprintf(result.text, room, "%s nice %d", fair, prio - DEFAULT_PRIO);
	else
		snprintf(result.text, room, "%s", fair);
	return result;
}
