/* SPDX-License-Identifier: MIT */
/* One --probe, from its text to the module. Functions that fail have said why. */
#ifndef CAPTURE_PROBE_H
#define CAPTURE_PROBE_H

#include "base/text.h"
#include "capture/control.h"

struct probe {
	const char *text;
	struct text file; /* empty for the kernel */
	const char *function;

	/* From probe_locate() until probe_attach(). */
	int fd;
	uint64_t offset;
};

/* The text is only lent. */
int probe_parse(struct probe *probe, const char *text);
int probe_locate(struct probe *probe);
int probe_attach(struct probe *probe, struct control *control, uint64_t token);

#endif
