// SPDX-License-Identifier: MIT
/* Builds each of the module's commands, and parses its reply. */
#include "capture/control.h"

#include <errno.h>
#include <stdlib.h>

#include "capture/netlink.h"

/* Returns a request for netlink_exchange(), with the token of the device that it concerns. */
static struct nl_msg *request_with_token(const struct control *control, enum rs_command command,
					 uint64_t token)
{
	struct nl_msg *request = netlink_request(control, command);

	nla_put_u64(request, RS_A_TOKEN, token);
	return request;
}

/* Sends and frees a @request that has no reply. Returns 0, or -1 after saying why. */
static int send_command(struct control *control, struct nl_msg *request, const char *action)
{
	return netlink_explain(control, netlink_exchange(control, request, NULL, NULL), action);
}

static void take_status(const struct nlattr *attribute, void *result)
{
	struct module_status *status = result;

	switch (nla_type(attribute)) {
	case RS_A_LABEL:
		nla_memcpy(&status->label, attribute, sizeof(status->label));
		break;
	case RS_A_LISTED:
		if (status->capture_count < RS_MAX_CAPTURES)
			nla_memcpy(&status->captures[status->capture_count++], attribute,
				   sizeof(status->label));
		break;
	case RS_A_BLACK_BOX:
		nla_memcpy(&status->box, attribute, sizeof(status->box));
		break;
	case RS_A_RUNNING:
		status->is_running = true;
		break;
	case RS_A_COUNTER:
		status->uses_counter = true;
		break;
	case RS_A_WINDOW:
		status->window = nla_get_u64(attribute);
		break;
	case RS_A_SNAPSHOTS:
		status->snapshots_asked = nla_get_u32(attribute);
		break;
	case RS_A_MEMORY:
		status->free_memory = nla_get_u64(attribute);
		break;
	case RS_A_STOP_TIME:
		status->stop_time = nla_get_u64(attribute);
		break;
	case RS_A_MISSED:
		status->missed_calls = nla_get_u64(attribute);
		break;
	case RS_A_CALLS:
		nla_memcpy(&status->calls, attribute, sizeof(status->calls));
		break;
	case RS_A_EVENTS:
		nla_memcpy(&status->events, attribute, sizeof(status->events));
		break;
	case RS_A_ABSENT:
		nla_memcpy(&status->absent, attribute, sizeof(status->absent));
		break;
	case RS_A_MISMATCHED:
		nla_memcpy(&status->mismatched, attribute, sizeof(status->mismatched));
		break;
	case RS_A_RING_SIZE:
		status->ring_size = nla_get_u32(attribute);
		break;
	case RS_A_RING_LIMIT:
		status->ring_limit = nla_get_u32(attribute);
		break;
	case RS_A_CPU_LIMIT:
		status->cpu_limit = nla_get_u32(attribute);
		break;
	case RS_A_FAILED:
		status->failed = true;
		break;
	case RS_A_EXIT_REPORT:
		nla_strlcpy(status->exit_report, attribute, sizeof(status->exit_report));
		break;
	case RS_A_CPU:
		status->cpus = xreallocarray(status->cpus, status->cpu_count, status->cpu_count + 1,
					     sizeof(*status->cpus));
		nla_memcpy(&status->cpus[status->cpu_count++], attribute, sizeof(*status->cpus));
		break;
	default:
		break;
	}
}

static int ask_status(struct control *control, struct nl_msg *request, struct module_status *status)
{
	*status = (struct module_status){ 0 };
	return netlink_explain(control, netlink_exchange(control, request, take_status, status),
			       "read the module's status");
}

static struct nl_msg *request_about(const struct control *control, enum rs_command command,
				    uint32_t id, uint64_t token)
{
	struct nl_msg *request = request_with_token(control, command, token);

	nla_put_u32(request, RS_A_CAPTURE, id);
	return request;
}

int control_status(struct control *control, uint32_t id, struct module_status *status)
{
	return ask_status(control, request_about(control, RS_CMD_STATUS, id, 0), status);
}

int control_answer(struct control *control, uint64_t token, struct module_status *status)
{
	return ask_status(control, request_with_token(control, RS_CMD_STATUS, token), status);
}

struct control *open_module(struct module_status *status)
{
	struct control *control = control_open();

	if (control && control_status(control, 0, status)) {
		control_close(control);
		return NULL;
	}
	return control;
}

void module_status_destroy(struct module_status *status)
{
	free(status->cpus);
	status->cpus = NULL;
	status->cpu_count = 0;
}

struct rs_cpu_count module_status_total(const struct module_status *status)
{
	struct rs_cpu_count total = { 0 };

	for (size_t i = 0; i < status->cpu_count; i++) {
		total.recorded += status->cpus[i].recorded;
		total.lost += status->cpus[i].lost;
	}
	return total;
}

struct rs_event_set module_status_unavailable(const struct module_status *status)
{
	return rs_events_with_dependents(rs_events_or(status->absent, status->mismatched));
}

int check_can_start(const struct module_status *status, const struct rs_capture_label *label)
{
	for (size_t i = 0; i < status->capture_count; i++) {
		const struct rs_capture_label *other = &status->captures[i];

		if (label->output && label->output == other->output)
			return fail(
				"process %u is already recording to that file.\n"
				"Give another --output, or end that capture with: ringside stop --name %u",
				other->owner, other->owner);
		if (rs_labels_clash(label, other))
			return fail(
				"process %u is already recording as '%s'.\nGive another --name.",
				other->owner, label->name);
	}
	if (status->capture_count == RS_MAX_CAPTURES && !label->id)
		return fail("%d captures are running, and there can be no more.\n"
			    "See them with 'ringside status', and end one with 'ringside stop'.",
			    RS_MAX_CAPTURES);
	return 0;
}

static void take_started(const struct nlattr *attribute, void *result)
{
	struct started *started = result;

	if (nla_type(attribute) == RS_A_CAPTURE)
		started->id = nla_get_u32(attribute);
	if (nla_type(attribute) == RS_A_START_TIME)
		started->start = nla_get_u64(attribute);
	if (nla_type(attribute) == RS_A_TIME)
		started->now = nla_get_u64(attribute);
}

int control_start(struct control *control, uint64_t token, const struct capture_config *config,
		  struct started *started)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_START, token);
	struct module_status status;
	int error;

	nla_put(request, RS_A_LABEL, sizeof(config->label), &config->label);
	nla_put(request, RS_A_EVENTS, sizeof(config->events), &config->events);
	nla_put(request, RS_A_CALLS, sizeof(config->calls), &config->calls);
	nla_put_u32(request, RS_A_RING_SIZE, config->ring_size);
	nla_put(request, RS_A_PIDS, (int)(config->pid_count * sizeof(config->pids[0])),
		config->pids);
	if (config->watches_children)
		nla_put_flag(request, RS_A_CHILDREN);
	error = netlink_exchange(control, request, take_started, started);
	if (error != EBUSY)
		return netlink_explain(control, error, "start recording");

	/* Another collector has won a race with us. Ask which. */
	if (control_status(control, 0, &status))
		return -1;
	module_status_destroy(&status);
	if (check_can_start(&status, &config->label))
		return -1;
	return fail("another capture has started or ended at the same moment.\nTry again.");
}

int control_stacks(struct control *control, uint64_t token, const struct rs_stack_config *config)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_STACKS, token);

	nla_put(request, RS_A_STACKS, sizeof(*config), config);
	return send_command(control, request, "take stacks");
}

int control_probe_kernel(struct control *control, uint64_t token, uint8_t number,
			 const char *function, uint64_t address, bool may_be_notrace)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_PROBE, token);

	nla_put_u8(request, RS_A_PROBE, number);
	nla_put_string(request, RS_A_SYMBOL, function);
	if (address)
		nla_put_u64(request, RS_A_ADDRESS, address);
	if (may_be_notrace)
		nla_put_flag(request, RS_A_NOTRACE);
	return netlink_exchange(control, request, NULL, NULL);
}

int control_probe_file(struct control *control, uint64_t token, uint8_t number, int fd,
		       const struct rs_site *sites, size_t count,
		       const struct rs_static_site *static_site)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_PROBE, token);

	nla_put_u8(request, RS_A_PROBE, number);
	nla_put_u32(request, RS_A_FILE, (uint32_t)fd);
	nla_put(request, RS_A_SITES, (int)(count * sizeof(*sites)), sites);
	if (sites->roles & RS_SITE_STATIC)
		nla_put(request, RS_A_STATIC, sizeof(*static_site), static_site);
	return netlink_exchange(control, request, NULL, NULL);
}

int control_tracepoint(struct control *control, uint64_t token, uint16_t number, uint32_t id,
		       const struct rs_predicate *filter, size_t count)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_TRACEPOINT, token);

	nla_put_u16(request, RS_A_TRACEPOINT, number);
	nla_put_u32(request, RS_A_ID, id);
	if (count)
		nla_put(request, RS_A_FILTER, (int)(count * sizeof(*filter)), filter);
	return netlink_exchange(control, request, NULL, NULL);
}

int control_pmu(struct control *control, uint64_t token, uint32_t id)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_PMU, token);

	nla_put_u32(request, RS_A_ID, id);
	return netlink_exchange(control, request, NULL, NULL);
}

static void take_log_clock(const struct nlattr *attribute, void *clock)
{
	if (nla_type(attribute) == RS_A_LOG_CLOCK)
		nla_memcpy(clock, attribute, sizeof(struct rs_log_clock));
}

void control_log_clock(struct control *control, struct rs_log_clock *clock)
{
	netlink_exchange(control, netlink_request(control, RS_CMD_LOG_CLOCK), take_log_clock,
			 clock);
}

int control_stop(struct control *control, uint32_t id, uint64_t token)
{
	return send_command(control, request_about(control, RS_CMD_STOP, id, token),
			    "stop recording");
}

void control_stop_quietly(struct control *control, uint32_t id)
{
	netlink_exchange(control, request_about(control, RS_CMD_STOP, id, 0), NULL, NULL);
}

int control_release(struct control *control, uint32_t serial)
{
	struct nl_msg *request = netlink_request(control, RS_CMD_RELEASE);

	nla_put_u32(request, RS_A_ID, serial);
	return send_command(control, request, "let the black box go on");
}

int control_resume(struct control *control, uint64_t token)
{
	return send_command(control, request_with_token(control, RS_CMD_RESUME, token),
			    "resume after a loss");
}

/* Completes and sends an RS_CMD_REPORT or an RS_CMD_SERVED. Too long a report is cut. */
static int send_exit_report(struct control *control, struct nl_msg *request, bool failed,
			    const char *exit_report)
{
	char bounded[RS_EXIT_REPORT_SIZE];

	copy_text(bounded, sizeof(bounded), exit_report, SIZE_MAX);
	nla_put_string(request, RS_A_EXIT_REPORT, bounded);
	if (failed)
		nla_put_flag(request, RS_A_FAILED);
	return send_command(control, request, "report to the module");
}

int control_report(struct control *control, uint64_t token, bool failed, const char *exit_report)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_REPORT, token);

	return send_exit_report(control, request, failed, exit_report);
}

int control_served(struct control *control, uint64_t token, uint32_t snapshots, bool failed,
		   const char *exit_report)
{
	struct nl_msg *request = request_with_token(control, RS_CMD_SERVED, token);

	nla_put_u32(request, RS_A_SNAPSHOTS, snapshots);
	return send_exit_report(control, request, failed, exit_report);
}

int control_snapshot(struct control *control, uint32_t id, uint64_t token)
{
	struct nl_msg *request = request_about(control, RS_CMD_SNAPSHOT, id, token);

	return send_command(control, request, "ask for a snapshot");
}

struct text_buffer {
	char *text;
	size_t room;
};

static void take_symbol(const struct nlattr *attribute, void *result)
{
	const struct text_buffer *name = result;

	if (nla_type(attribute) == RS_A_SYMBOL)
		nla_strlcpy(name->text, attribute, name->room);
}

void control_symbol(struct control *control, uint64_t address, char *name, size_t room)
{
	struct nl_msg *request = netlink_request(control, RS_CMD_SYMBOL);

	name[0] = '\0';
	nla_put_u64(request, RS_A_ADDRESS, address);
	netlink_exchange(control, request, take_symbol, &(struct text_buffer){ name, room });
}
