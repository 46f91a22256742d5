/* SPDX-License-Identifier: MIT */
/* Converts other tools' recordings to a trace. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "base/base.h"

/* Where the trace goes. An importer creates it only once there is something to write. */
struct destination {
	bool compress;
	int (*create)(void *context); /* returns a descriptor, which stays the caller's; or -1 */
	void *context;

	/* The importer sets these. */
	uint64_t bytes;
	int error; /* the errno of a failed write, or 0 */
};

/*
 * Imports the CTF traces in and below @folder. Returns 0, or -1 after printing why. A damaged
 * recording also gives -1, but all that could be read of it has been written.
 */
int import_lttng(const char *folder, struct destination *destination);

/* Imports a trace.dat of trace-cmd's. Returns 0, or -1 after printing why. */
int import_trace_dat(const char *path, struct destination *destination);

struct log_options {
	uint64_t unit; /* the nanoseconds in a duration that has no unit of its own; or 0 */
	const char *encoding; /* as iconv names it; or NULL */
};

/*
 * Imports a table in CSV or JSON Lines, or the output of dmesg or journalctl; "-" is standard input.
 * Returns 0, or -1 after printing why.
 */
int import_log(const char *path, const struct log_options *options,
	       struct destination *destination);

#endif
