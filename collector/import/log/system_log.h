/* SPDX-License-Identifier: MIT */
/* Writes a system's log as a trace, with an instant "log" for each message. */
#ifndef IMPORT_LOG_SYSTEM_LOG_H
#define IMPORT_LOG_SYSTEM_LOG_H

#include "import/import.h"
#include "import/log/messages.h"

/* Returns 0, or -1 after printing why. */
int system_log_convert(struct log_file *file, enum system_log_format format,
		       struct destination *destination);

#endif
