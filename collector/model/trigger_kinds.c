// SPDX-License-Identifier: MIT
#include "model/trigger_kinds.h"

#include <strings.h>

const char *const trigger_kind_names[TRIGGER_KINDS] = {
	[TRIGGER_WAKEUP] = "wakeup",	 [TRIGGER_TIMER] = "timer",
	[TRIGGER_RUNNABLE] = "runnable", [TRIGGER_BLOCKED] = "blocked",
	[TRIGGER_SYSCALL] = "syscall",	 [TRIGGER_SLICE] = "slice",
	[TRIGGER_IRQ] = "irq",		 [TRIGGER_SOFTIRQ] = "softirq",
	[TRIGGER_BLOCK] = "block",	 [TRIGGER_OOM] = "oom",
	[TRIGGER_MARKER] = "marker",	 [TRIGGER_EVENT] = "event",
	[TRIGGER_LOG] = "log",
};

enum trigger_kind trigger_kind_take(struct text *text)
{
	const struct text word = text_trim(text_split(text, ':'));

	for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++) {
		const char *known = trigger_kind_names[kind];

		if (word.size == strlen(known) && !strncasecmp(word.start, known, word.size))
			return kind;
	}
	return TRIGGER_KINDS;
}
