/* SPDX-License-Identifier: MIT */
/*
 * The process that reads polled files. A read may take long or never end, so each file has a thread
 * of its own. Threads of the collector would not do: it could not end while one of them was stuck.
 */
#ifndef CAPTURE_POLLER_H
#define CAPTURE_POLLER_H

#include "capture/control.h"

#define THERMAL_ZONES "/sys/class/thermal/thermal_zone*"
#define COOLING_DEVICES "/sys/class/thermal/cooling_device*"

/* What the poller writes to its pipe. */
struct poll_result {
	uint64_t time; /* CLOCK_BOOTTIME, as the read ended */
	enum rs_type type; /* RS_POLL, RS_TEMPERATURE or RS_COOLING */
	int error; /* an errno, or 0. It is ENOMSG if the file has no such number. */
	struct rs_reading reading;
	char name[MAX_POLL_NAME + 4];
};

/* Runs in a new child of @parent, and polls what @config asks for until it is killed. */
void poller_run(const struct capture_config *config, int pipe, int parent)
	__attribute__((noreturn));

#endif
