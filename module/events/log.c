// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "log", for the black box alone. A collector reads /dev/kmsg, which has more: this
 * tracepoint gives no level, and before Linux 6.4 it fires only as a console prints.
 */
#include "../probes.h"

#define MAX_MESSAGE 1024

static void probe_console(void *capture, const char *text, size_t size)
{
	rs_record_text(capture, RS_LOG, &(struct rs_log){ .level = RS_LOG_LEVEL_UNKNOWN }, text,
		       min_t(size_t, size, MAX_MESSAGE));
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_LOG, console, probe_console),
};

static int prepare(struct rs_capture *capture)
{
	int err;

	if (!capture->box || !rs_capture_has(capture, RS_LOG))
		return 0;
	err = rs_probes_attach_extra(capture, probes, ARRAY_SIZE(probes));
	capture->takes_log = !err;
	/* A kernel without printk has no such tracepoint, and no log to miss. */
	return err == -EOPNOTSUPP ? 0 : err;
}

static void release(struct rs_capture *capture)
{
	if (capture->takes_log)
		rs_probes_detach_extra(capture, probes, ARRAY_SIZE(probes));
}

const struct rs_group rs_log_group = { .prepare = prepare, .release = release };
