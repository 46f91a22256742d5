/* SPDX-License-Identifier: MIT */
/* The kinds of trigger. A snapshot has a trigger's text, and its first word tells the kind. */
#ifndef MODEL_TRIGGER_KINDS_H
#define MODEL_TRIGGER_KINDS_H

#include "base/text.h"

enum trigger_kind {
	/* These measure a time. */
	TRIGGER_WAKEUP,
	TRIGGER_TIMER,
	TRIGGER_RUNNABLE,
	TRIGGER_BLOCKED,
	TRIGGER_SYSCALL,
	TRIGGER_SLICE,
	TRIGGER_IRQ,
	TRIGGER_SOFTIRQ,
	TRIGGER_BLOCK,
	/* These do not. */
	TRIGGER_OOM,
	TRIGGER_MARKER,
	TRIGGER_EVENT,
	TRIGGER_LOG,
	TRIGGER_KINDS
};

extern const char *const trigger_kind_names[TRIGGER_KINDS];

static inline bool trigger_kind_has_time(enum trigger_kind kind)
{
	return kind < TRIGGER_OOM;
}

/* Takes the first word off a trigger's @text. Returns its kind, or TRIGGER_KINDS if it has none. */
enum trigger_kind trigger_kind_take(struct text *text);

#endif
