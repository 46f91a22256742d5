// SPDX-License-Identifier: MIT
/* Holds the netlink socket, and runs one request at a time over it. */
#include "capture/netlink.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct control {
	struct nl_sock *socket;
	int family;

	/* These belong to the exchange in progress, or else the last one. */
	attribute_taker *take;
	void *result;
	bool is_answered;
	int error; /* an errno, or 0 */
	char reason[128]; /* the module's extended ack, or "" */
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

struct nl_msg *netlink_request(const struct control *control, enum rs_command command)
{
	struct nl_msg *request = nlmsg_alloc();

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0, 0,
				     command, RS_LAYOUT_VERSION))
		out_of_memory();
	return request;
}

int netlink_exchange(struct control *control, struct nl_msg *request, attribute_taker *take,
		     void *result)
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

const char *netlink_reason(const struct control *control)
{
	return control->reason;
}

/* Explains an errno with which the module turns a caller away, whatever it asked. */
static int fail_access(int error)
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

int netlink_explain(const struct control *control, int error, const char *action)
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
