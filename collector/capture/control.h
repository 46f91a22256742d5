/* SPDX-License-Identifier: MIT */
/* The collector's side of uapi/control.h. Functions that fail have said why. */
#ifndef CAPTURE_CONTROL_H
#define CAPTURE_CONTROL_H

#include "base/base.h"
#include "uapi/control.h"

struct control;

struct module_status {
	bool is_running;
	bool uses_counter;
	bool is_flight;
	uint32_t owner; /* 0 if there is none */
	uint32_t snapshots_asked;
	struct rs_event_set events;
	struct rs_calls calls;
	uint64_t free_memory;
	struct rs_event_set absent;
	struct rs_event_set mismatched;
	uint32_t ring_size;
	uint32_t ring_limit;
	uint32_t cpu_limit;
	struct rs_cpu_count *cpus;
	size_t cpu_count;
	uint64_t missed_calls;
	bool failed;
	char exit_report[RS_EXIT_REPORT_SIZE];
};

/* The capture to ask for. */
struct capture_config {
	struct rs_event_set events;
	struct rs_calls calls;
	uint32_t ring_size;
	bool is_flight;
	bool watches_children;
	uint32_t pids[RS_MAX_PIDS];
	size_t pid_count;
	struct rs_stack_config stacks;
	bool follows_mappings;
};

struct start_times {
	uint64_t start;
	uint64_t now;
};

struct control *control_open(void);
void control_close(struct control *control);

/* Explains an errno with which the module turned the caller away. */
int fail_access(int error);

struct control *open_module(struct module_status *status);
int control_status(struct control *control, struct module_status *status);
void module_status_destroy(struct module_status *status);
struct rs_cpu_count module_status_total(const struct module_status *status);
/* Returns the events that are absent or mismatched, and those that need them. */
struct rs_event_set module_status_unavailable(const struct module_status *status);
int fail_busy(const struct module_status *status);

int control_start(struct control *control, uint64_t token, const struct capture_config *config,
		  struct start_times *times);
int control_stacks(struct control *control, uint64_t token, const struct rs_stack_config *config);
/* These two say nothing, and return an errno. */
int control_probe_kernel(struct control *control, uint64_t token, const char *function);
int control_probe_file(struct control *control, uint64_t token, int fd, uint64_t offset);
int control_stop(struct control *control);
int control_resume(struct control *control);
int control_report(struct control *control, uint64_t token, bool failed, const char *exit_report);
int control_snapshot(struct control *control, uint64_t token);
int control_served(struct control *control, uint64_t token, uint32_t snapshots, bool failed,
		   const char *exit_report);

/* Leaves "" if no function lies at the address. */
void control_symbol(struct control *control, uint64_t address, char *name, size_t room);

#endif
