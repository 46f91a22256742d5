/* SPDX-License-Identifier: MIT */
/*
 * One --probe, which is a kprobe or a uprobe on a function, from its text to the module.
 * A function that returns an int returns 0, or -1 after saying why.
 */
#ifndef CAPTURE_PROBE_H
#define CAPTURE_PROBE_H

#include "base/text.h"
#include "capture/control.h"
#include "code/sites.h"

#define MAX_FUNCTION_NAME 511

struct probe {
	const char *text; /* as it was typed; the next two point into it */
	struct text file; /* empty for the kernel */
	const char *function;
	bool may_be_notrace; /* a kprobe is safe even if the function tracer would not hook it */

	/* A uprobe has these from probe_locate() until probe_attach(). */
	int fd;
	struct sites sites;
};

/* Returns whether the function is in a program or a library, and not in the kernel. */
static inline bool probe_is_user(const struct probe *probe)
{
	return probe->file.size != 0;
}

/* Parses "kernel:FUNCTION" or "user:PATH:FUNCTION". @text must outlive @probe. */
int probe_parse(struct probe *probe, const char *text);

/* Opens a uprobe's file and finds the function in it. A kprobe needs nothing. */
int probe_locate(struct probe *probe);

/* Adds the probe to the capture that @token owns, and closes its file. */
int probe_attach(struct probe *probe, struct control *control, uint64_t token);

#endif
