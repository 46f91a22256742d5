/* SPDX-License-Identifier: MIT */
/* A message of a system's log as a TrackEvent, whether it was recorded or imported. */
#ifndef PERFETTO_LOG_EVENTS_H
#define PERFETTO_LOG_EVENTS_H

#include "model/track_event.h"

#define NO_LOG_LEVEL (-1)
#define LOG_LEVELS 8

/* As dmesg has them. */
static const char *const log_levels[LOG_LEVELS] = { "emerg", "alert",  "crit", "err",
						    "warn",  "notice", "info", "debug" };

/* Makes @te an instant "log", which borrows @message. @level is syslog's, or NO_LOG_LEVEL. */
static inline void log_event_init(struct track_event *te, struct text message, int level)
{
	track_event_init(te, TE_INSTANT, text_of(""));
	te->name = static_string(STR_LOG);
	te->category = STR_LOG;
	track_event_add_text(te, STR_MESSAGE, message);
	if (level != NO_LOG_LEVEL)
		track_event_add_text(te, STR_LEVEL, text_of(log_levels[level % LOG_LEVELS]));
}

#endif
