/* SPDX-License-Identifier: MIT */
/*
 * The commands of uapi/control.h, as functions. Unless its comment says otherwise, one that
 * returns an int returns 0, or -1 after saying why. A @token is that of an open struct device.
 */
#ifndef CAPTURE_CONTROL_H
#define CAPTURE_CONTROL_H

#include "capture/polled_file.h"
#include "uapi/control.h"

/* A netlink connection to the module. */
struct control;

struct module_status {
	/* These describe the machine. */
	struct rs_event_set absent; /* events that have no tracepoint */
	struct rs_event_set mismatched; /* events whose tracepoint has an unknown prototype */
	uint32_t cpu_limit; /* CPU numbers are below this */
	uint32_t ring_limit; /* the largest ring that a capture could have */
	uint64_t free_memory; /* in bytes */
	bool uses_counter; /* times come straight from the CPU's counter */
	struct rs_capture_label captures[RS_MAX_CAPTURES]; /* those that run, the oldest first */
	size_t capture_count;
	struct rs_box_status box;

	/* These describe the capture that was asked about, or else the last one to end. */
	bool is_running;
	struct rs_capture_label label;
	uint64_t window; /* the ns that it holds, if it is a flight recording */
	uint32_t snapshots_asked;
	struct rs_event_set events;
	struct rs_calls calls;
	uint32_t ring_size;
	struct rs_cpu_count *cpus;
	size_t cpu_count;
	uint64_t stop_time; /* 0 until recording has stopped */
	uint64_t missed_calls; /* calls that a probe could not follow; known once stopped */

	/* These describe the last capture to end, or else answer a request. */
	bool failed;
	char exit_report[RS_EXIT_REPORT_SIZE]; /* what its collector said; "" if that died */
};

/* The capture to ask for. */
struct capture_config {
	struct rs_event_set events;
	struct rs_calls calls;
	uint32_t ring_size;
	struct rs_capture_label label; /* with an id only to adopt that capture */
	bool watches_children; /* the pid filter takes in our future descendants */
	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
	struct rs_stack_config stacks;
	bool follows_mappings; /* there will be user addresses to name */
	const struct polled_file *polls;
	size_t poll_count;
};

/* The times are on the kernel's CLOCK_BOOTTIME. They differ much only for an adopted capture. */
struct started {
	uint32_t id;
	uint64_t start;
	uint64_t now;
};

/* Returns a connection for control_close() to free, or NULL after saying why. */
struct control *control_open(void);
void control_close(struct control *control);

/* Fills in @status, which module_status_destroy() must then be given. @id may be 0. */
int control_status(struct control *control, uint32_t id, struct module_status *status);

/* Does the same, with the answer to what the device of @token has asked for. */
int control_answer(struct control *control, uint64_t token, struct module_status *status);

/* Does control_open(), and control_status() with no id. Returns NULL if either fails. */
struct control *open_module(struct module_status *status);

/* Frees status->cpus. The other members stay valid. */
void module_status_destroy(struct module_status *status);

/* Returns the sums of all CPUs' counts. */
struct rs_cpu_count module_status_total(const struct module_status *status);

/* Returns the events that are absent or mismatched, and those that need them. */
struct rs_event_set module_status_unavailable(const struct module_status *status);

/* Checks that a capture with @label can start beside those of @status. */
int check_can_start(const struct module_status *status, const struct rs_capture_label *label);

/* Starts a capture, or adopts one that has no owner, and fills in @started. */
int control_start(struct control *control, uint64_t token, const struct capture_config *config,
		  struct started *started);

/* Has the running capture take stacks. */
int control_stacks(struct control *control, uint64_t token, const struct rs_stack_config *config);

/*
 * These add a kprobe or a uprobe, whose records will carry @number. They return 0 or an errno, and
 * print nothing. @address may be 0 if only one function has the name. @static_site is only for a
 * site with the role RS_SITE_STATIC.
 */
int control_probe_kernel(struct control *control, uint64_t token, uint8_t number,
			 const char *function, uint64_t address, bool may_be_notrace);
int control_probe_file(struct control *control, uint64_t token, uint8_t number, int fd,
		       const struct rs_site *sites, size_t count,
		       const struct rs_static_site *static_site);

/* These add a trace event, or a hardware counter. They return 0 or an errno, and print nothing. */
int control_tracepoint(struct control *control, uint64_t token, uint16_t number, uint32_t id,
		       const struct rs_predicate *filter, size_t count);
int control_pmu(struct control *control, uint64_t token, uint32_t id);

/* Reads the clock of the kernel's log beside ours. If it cannot, @clock stays as it is. */
void control_log_clock(struct control *control, struct rs_log_clock *clock);

/*
 * Ends recording, whoever owns it. The owner can still read the rings. The device of @token, unless
 * that is 0, gets POLLHUP once the owner is done.
 */
int control_stop(struct control *control, uint32_t id, uint64_t token);

/* Does the same and prints nothing, since that could block. */
void control_stop_quietly(struct control *control, uint32_t id);

/* Lets the black box reuse the bank @serial. */
int control_release(struct control *control, uint32_t serial);

/* Ends the gap in each ring that has room again but whose CPU is silent. */
int control_resume(struct control *control, uint64_t token);

/* Leaves the owner's last words with the module, for `stop` and `status` to show. */
int control_report(struct control *control, uint64_t token, bool failed, const char *exit_report);

/* Asks the owner for a snapshot. The device of @token gets POLLPRI once that is done. */
int control_snapshot(struct control *control, uint32_t id, uint64_t token);

/* Tells the module that the first @snapshots requests have been served, and how the last went. */
int control_served(struct control *control, uint64_t token, uint32_t snapshots, bool failed,
		   const char *exit_report);

/* Puts the name of the kernel function at @address in @name, or "" if there is none. */
void control_symbol(struct control *control, uint64_t address, char *name, size_t room);

#endif
