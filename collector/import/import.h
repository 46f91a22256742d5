/* SPDX-License-Identifier: MIT */
/* Other tools' recordings, into a trace. Functions that fail have said why. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "base/base.h"

/* Where the trace goes. It is made only once there is something to write. */
struct destination {
	bool compress;
	int (*create)(void *context); /* returns a descriptor, or -1 */
	void *context;
	uint64_t bytes;
	int error; /* the errno of a failed write */
};

/* They fail too if the input was damaged, once they have written what they could read. */
int import_lttng(const char *folder, struct destination *destination);

/* @unit is the nanoseconds in a number that has no unit of its own, or 0. */
int import_log(const char *path, uint64_t unit, struct destination *destination);

#endif
