/* SPDX-License-Identifier: MIT */
/* Reads a system's log, as dmesg or `journalctl -o json` prints it. */
#ifndef IMPORT_LOG_MESSAGES_H
#define IMPORT_LOG_MESSAGES_H

#include "import/log/log_file.h"
#include "perfetto/log_events.h"

enum system_log_format { NO_SYSTEM_LOG, DMESG_LOG, JOURNAL_LOG, UNREADABLE_LOG };

/* One message. Its texts last until the next is read. */
struct log_message {
	uint64_t realtime; /* 0 if the log does not give it */
	bool has_boot_time;
	uint64_t
		boot_time; /* CLOCK_MONOTONIC in the journal, and the kernel's own clock in dmesg */
	char boot_id[40]; /* or "" */
	const char *source; /* the program, or "kernel" */
	struct track_event te;
};

/* Tells from the first lines what the log is, and then rewinds it. An unreadable one has had an error. */
enum system_log_format system_log_format_of(struct log_file *file);

/*
 * Reads the next message. @message must hold the last one, or zeros at the log's start. Returns 1,
 * 0 at the end, or -1 after printing why.
 */
int log_message_next(struct log_file *file, enum system_log_format format,
		     struct log_message *message);

#endif
