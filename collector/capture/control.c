// SPDX-License-Identifier: MIT
#include "capture/control.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct control {
	struct nl_sock *socket;
	int family;

	/* The exchange in progress. */
	void (*take)(const struct nlattr *attribute, void *result);
	void *result;
	bool is_answered;
	int error;
	char reason[128];
};

static int on_reply(struct nl_msg *message, void *argument)
{
	struct genlmsghdr *header = nlmsg_data(nlmsg_hdr(message));
	struct control *control = argument;
	struct nlattr *attribute;
	int left;

	nla_for_each_attr(attribute, genlmsg_attrdata(header, 0), genlmsg_attrlen(header, 0), left)
		if (control->take)
			control->take(attribute, control->result);
	return NL_OK;
}

static int on_ack(struct nl_msg *message, void *argument)
{
	((struct control *)argument)->is_answered = true;
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *peer, struct nlmsgerr *error, void *argument)
{
	const struct nlmsghdr *header = (struct nlmsghdr *)((char *)error - NLMSG_HDRLEN);
	struct control *control = argument;
	struct nlattr *reason = NULL;

	/* With NETLINK_CAP_ACK the attributes come straight after the error. */
	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		reason = nla_find((struct nlattr *)(error + 1),
				  nlmsg_datalen(header) - (int)sizeof(*error), NLMSGERR_ATTR_MSG);
	if (reason)
		nla_strlcpy(control->reason, reason, sizeof(control->reason));
	control->error = -error->error;
	control->is_answered = true;
	return NL_SKIP;
}

static int connect_to_module(struct control *control)
{
	struct nl_sock *socket = control->socket;
	const int on = 1;
	int error = genl_connect(socket);

	if (error)
		return fail("cannot open a generic netlink socket: %s.\n"
			    "The kernel needs CONFIG_NET.",
			    nl_geterror(error));
	control->family = genl_ctrl_resolve(socket, RS_FAMILY_NAME);
	if (control->family < 0)
		return fail("the ringside module is not loaded.\n"
			    "Load it with: sudo modprobe ringside (or: sudo insmod ringside.ko)");

	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	nl_socket_enable_msg_peek(socket);
	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, control);
	nl_socket_modify_cb(socket, NL_CB_ACK, NL_CB_CUSTOM, on_ack, control);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, control);
	return 0;
}

struct control *control_open(void)
{
	struct control *control = xcalloc(1, sizeof(*control));

	control->socket = nl_socket_alloc();
	if (!control->socket)
		out_of_memory();
	if (connect_to_module(control)) {
		control_close(control);
		return NULL;
	}
	return control;
}

void control_close(struct control *control)
{
	nl_socket_free(control->socket);
	free(control);
}

static struct nl_msg *new_request(const struct control *control, enum rs_command command)
{
	struct nl_msg *request = nlmsg_alloc();

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0, 0,
				     command, RS_LAYOUT_VERSION))
		out_of_memory();
	return request;
}

/* Sends and frees the request. Returns an errno, whose reason is in the control. */
static int exchange(struct control *control, struct nl_msg *request,
		    void (*take)(const struct nlattr *attribute, void *result), void *result)
{
	int status = nl_send_auto(control->socket, request);

	nlmsg_free(request);
	control->take = take;
	control->result = result;
	control->is_answered = false;
	control->error = 0;
	control->reason[0] = '\0';
	while (status >= 0 && !control->is_answered)
		status = nl_recvmsgs_default(control->socket);
	if (status >= 0)
		return control->error;
	copy_text(control->reason, sizeof(control->reason), nl_geterror(status), SIZE_MAX);
	return EIO;
}

int fail_access(int error)
{
	if (error == EXDEV)
		return fail(
			"this process is in a pid namespace of its own, so its pids are not "
			"the kernel's.\nRun ringside on the host, or in a container that shares "
			"the host's pids.");
	if (error == EACCES)
		return fail(
			"the kernel is locked down for confidentiality, which forbids tracing.\n"
			"Boot with lockdown=integrity, or without lockdown.");
	return fail("no permission: tracing needs CAP_SYS_ADMIN, outside any user namespace.\n"
		    "Run ringside as root, for example with sudo.");
}

static int explain(const struct control *control, int error, const char *action)
{
	const char *reason = control->reason[0] ? control->reason : strerror(error);

	switch (error) {
	case 0:
		return 0;
	case EPERM:
	case EACCES:
	case EXDEV:
		return fail_access(error);
	case EPROTO:
		return fail(
			"the module and this collector do not match: %s, and the collector %d.\n"
			"Build both from one source, then reload the module.",
			reason, RS_LAYOUT_VERSION);
	case ESRCH:
		return fail("nothing is being recorded.\nStart a capture with: ringside record");
	case ENOTTY:
		return fail(
			"the running capture is no flight recording, so it has no snapshots.\n"
			"End it with 'ringside stop', or start one with: ringside record --flight 16M");
	case ENOMEM:
	case E2BIG:
		return fail("cannot %s: %s.\nFree some memory, or give a smaller --buffer.", action,
			    reason);
	default:
		return fail("cannot %s: %s.\nThe kernel's log (dmesg) may say more.", action,
			    reason);
	}
}

static void take_status(const struct nlattr *attribute, void *result)
{
	struct module_status *status = result;

	switch (nla_type(attribute)) {
	case RS_A_OWNER:
		status->owner = nla_get_u32(attribute);
		break;
	case RS_A_RUNNING:
		status->is_running = true;
		break;
	case RS_A_COUNTER:
		status->uses_counter = true;
		break;
	case RS_A_FLIGHT:
		status->is_flight = true;
		break;
	case RS_A_SNAPSHOTS:
		status->snapshots_asked = nla_get_u32(attribute);
		break;
	case RS_A_MEMORY:
		status->free_memory = nla_get_u64(attribute);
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

int control_status(struct control *control, struct module_status *status)
{
	int error;

	*status = (struct module_status){ 0 };
	error = exchange(control, new_request(control, RS_CMD_STATUS), take_status, status);
	return explain(control, error, "read the module's status");
}

struct control *open_module(struct module_status *status)
{
	struct control *control = control_open();

	if (control && control_status(control, status)) {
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

int fail_busy(const struct module_status *status)
{
	return fail("process %u is already recording, and there can be only one capture.\n"
		    "End it with: ringside stop",
		    status->owner);
}

static void take_times(const struct nlattr *attribute, void *result)
{
	struct start_times *times = result;

	if (nla_type(attribute) == RS_A_START_TIME)
		times->start = nla_get_u64(attribute);
	if (nla_type(attribute) == RS_A_TIME)
		times->now = nla_get_u64(attribute);
}

int control_start(struct control *control, uint64_t token, const struct capture_config *config,
		  struct start_times *times)
{
	struct nl_msg *request = new_request(control, RS_CMD_START);
	struct module_status status;
	int error;

	nla_put_u64(request, RS_A_TOKEN, token);
	nla_put(request, RS_A_EVENTS, sizeof(config->events), &config->events);
	nla_put(request, RS_A_CALLS, sizeof(config->calls), &config->calls);
	nla_put_u32(request, RS_A_RING_SIZE, config->ring_size);
	nla_put(request, RS_A_PIDS, (int)(config->pid_count * sizeof(config->pids[0])),
		config->pids);
	if (config->watches_children)
		nla_put_flag(request, RS_A_CHILDREN);
	if (config->is_flight)
		nla_put_flag(request, RS_A_FLIGHT);
	error = exchange(control, request, take_times, times);
	if (error != EBUSY)
		return explain(control, error, "start recording");

	if (control_status(control, &status))
		return -1;
	module_status_destroy(&status);
	return fail_busy(&status);
}

static struct nl_msg *new_request_with(const struct control *control, enum rs_command command,
				       uint64_t token)
{
	struct nl_msg *request = new_request(control, command);

	nla_put_u64(request, RS_A_TOKEN, token);
	return request;
}

int control_stacks(struct control *control, uint64_t token, const struct rs_stack_config *config)
{
	struct nl_msg *request = new_request_with(control, RS_CMD_STACKS, token);

	nla_put(request, RS_A_STACKS, sizeof(*config), config);
	return explain(control, exchange(control, request, NULL, NULL), "take stacks");
}

int control_probe_kernel(struct control *control, uint64_t token, const char *function)
{
	struct nl_msg *request = new_request_with(control, RS_CMD_PROBE, token);

	nla_put_string(request, RS_A_SYMBOL, function);
	return exchange(control, request, NULL, NULL);
}

int control_probe_file(struct control *control, uint64_t token, int fd, uint64_t offset)
{
	struct nl_msg *request = new_request_with(control, RS_CMD_PROBE, token);

	nla_put_u32(request, RS_A_FILE, (uint32_t)fd);
	nla_put_u64(request, RS_A_ADDRESS, offset);
	return exchange(control, request, NULL, NULL);
}

int control_stop(struct control *control)
{
	return explain(control, exchange(control, new_request(control, RS_CMD_STOP), NULL, NULL),
		       "stop recording");
}

int control_resume(struct control *control)
{
	return explain(control, exchange(control, new_request(control, RS_CMD_RESUME), NULL, NULL),
		       "resume after a loss");
}

static int send_exit_report(struct control *control, struct nl_msg *request, uint64_t token,
			    bool failed, const char *exit_report)
{
	char bounded[RS_EXIT_REPORT_SIZE];

	copy_text(bounded, sizeof(bounded), exit_report, SIZE_MAX);
	nla_put_u64(request, RS_A_TOKEN, token);
	nla_put_string(request, RS_A_EXIT_REPORT, bounded);
	if (failed)
		nla_put_flag(request, RS_A_FAILED);
	return explain(control, exchange(control, request, NULL, NULL), "report to the module");
}

int control_report(struct control *control, uint64_t token, bool failed, const char *exit_report)
{
	return send_exit_report(control, new_request(control, RS_CMD_REPORT), token, failed,
				exit_report);
}

int control_served(struct control *control, uint64_t token, uint32_t snapshots, bool failed,
		   const char *exit_report)
{
	struct nl_msg *request = new_request(control, RS_CMD_SERVED);

	nla_put_u32(request, RS_A_SNAPSHOTS, snapshots);
	return send_exit_report(control, request, token, failed, exit_report);
}

int control_snapshot(struct control *control, uint64_t token)
{
	struct nl_msg *request = new_request_with(control, RS_CMD_SNAPSHOT, token);

	return explain(control, exchange(control, request, NULL, NULL), "ask for a snapshot");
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
	struct nl_msg *request = new_request(control, RS_CMD_SYMBOL);

	name[0] = '\0';
	nla_put_u64(request, RS_A_ADDRESS, address);
	exchange(control, request, take_symbol, &(struct text_buffer){ name, room });
}
