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

/* One of the functions that a probe's name stands for. Static functions can share a name. */
struct probe_place {
	/* A kprobe has these. */
	uint64_t address; /* 0 if the name alone will do */
	bool may_be_notrace; /* it is safe even if the function tracer would not hook it */

	/* A uprobe has these. */
	int fd;
	struct sites sites;
	struct rs_static_site static_site; /* if the probe ->is_static */
};

struct probe {
	const char *text; /* the next two point into it; the probe owns it, unless it was typed */
	struct text file; /* empty for the kernel */
	const char *function; /* or PROVIDER:NAME */
	const char *pattern; /* that has made it, or NULL; its failure is then no error */
	bool is_static; /* the program has it built in (USDT) */
	bool is_skipped; /* it has failed, and was made by a pattern */
	bool is_for_leaks; /* --leaks has made it */

	/* These last from the probe's locating until it is attached. */
	struct probe_place *places;
	size_t place_count;
};

/* The programs that the user has said are to be recorded. */
struct programs {
	const char *command; /* NULL if there is none */
	const uint32_t *pids;
	size_t pid_count;
};

/* Returns whether the function is in a program or a library, and not in the kernel. */
static inline bool probe_is_user(const struct probe *probe)
{
	return probe->file.size != 0;
}

/* Parses kernel:FUNCTION, user:PATH:FUNCTION or usdt:PATH:PROVIDER:NAME. @probe borrows @text. */
int probe_parse(struct probe *probe, const char *text);

/* Frees what @probe owns. */
void probe_destroy(struct probe *probe);

/* Returns a new, zeroed place of the probe. */
struct probe_place *probe_add_place(struct probe *probe);

/*
 * These enclose a step that may fail with @result. For a probe from a pattern, they turn its error
 * into a warning, and skip the probe from then on. Returns the result that is left.
 */
void probe_begin_step(const struct probe *probe);
int probe_end_step(struct probe *probe, int result);

/* Opens a uprobe's file and finds the function in it. A kprobe needs nothing. */
int probe_locate(struct probe *probe, const struct programs *programs);

/* Adds the probe to the capture that @token owns, as @number. It closes and frees the places. */
int probe_attach(struct probe *probe, uint8_t number, struct control *control, uint64_t token);

#endif
