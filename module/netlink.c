// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses the commands of uapi/control.h, and hands them to clients.c and capture.c.
 *
 * No command may wait for user space: its handler holds a lock that every generic netlink
 * family needs in order to register.
 */
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "blackbox/blackbox.h"
#include "buffers.h"
#include "clients.h"
#include "events/function.h"
#include "events/tracepoint.h"
#include "memory.h"
#include "netlink.h"
#include "probes.h"

static struct genl_family family;

/* The extended ack for a request with another version. Older kernels cannot format one. */
static char layout_message[32] __ro_after_init;

static const struct nla_policy policy[RS_ATTRIBUTES] = {
	[RS_A_TOKEN] = { .type = NLA_U64 },
	[RS_A_ADDRESS] = { .type = NLA_U64 },
	[RS_A_PROBE] = NLA_POLICY_MAX(NLA_U8, RS_MAX_PROBES - 1),
	[RS_A_SYMBOL] = { .type = NLA_NUL_STRING, .len = KSYM_NAME_LEN },
	[RS_A_NOTRACE] = { .type = NLA_FLAG },
	[RS_A_FILE] = { .type = NLA_U32 },
	[RS_A_SITES] = { .type = NLA_BINARY, .len = RS_MAX_SITES * sizeof(struct rs_site) },
	[RS_A_STATIC] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_static_site)),
	[RS_A_TRACEPOINT] = NLA_POLICY_MAX(NLA_U16, RS_MAX_TRACEPOINTS - 1),
	[RS_A_ID] = { .type = NLA_U32 },
	[RS_A_FILTER] = { .type = NLA_BINARY,
			  .len = RS_MAX_PREDICATES * sizeof(struct rs_predicate) },
	[RS_A_STACKS] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_stack_config)),
	[RS_A_EVENTS] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_event_set)),
	[RS_A_RING_SIZE] = { .type = NLA_U32 },
	[RS_A_CALLS] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_calls)),
	[RS_A_PIDS] = { .type = NLA_BINARY, .len = RS_MAX_PIDS * sizeof(u32) },
	[RS_A_CHILDREN] = { .type = NLA_FLAG },
	[RS_A_CAPTURE] = { .type = NLA_U32 },
	[RS_A_LABEL] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_capture_label)),
	[RS_A_SNAPSHOTS] = { .type = NLA_U32 },
	[RS_A_FAILED] = { .type = NLA_FLAG },
	[RS_A_EXIT_REPORT] = { .type = NLA_NUL_STRING, .len = RS_EXIT_REPORT_SIZE - 1 },
};

/* The list of attributes that a command cannot do without. */
#define REQUIRES(...) ((const enum rs_attribute[]){ __VA_ARGS__, RS_A_UNSPEC })

/* Checks the sender, its layout version and the @required attributes, which may be NULL. */
static int check_request(struct sk_buff *request, struct genl_info *info,
			 const enum rs_attribute *required)
{
	int err = rs_check_access(info->extack);

	if (err)
		return err;
	/*
	 * Whoever opened the socket must be privileged too. Otherwise a user could pass it to a
	 * setuid program as its standard output.
	 */
	if (!netlink_capable(request, CAP_SYS_ADMIN))
		return rs_refuse(info->extack, -EPERM, "CAP_SYS_ADMIN is needed");
	if (info->genlhdr->version != RS_LAYOUT_VERSION) {
		info->extack->_msg = layout_message;
		return -EPROTO;
	}
	for (; required && *required != RS_A_UNSPEC; required++)
		if (!info->attrs[*required])
			return rs_refuse(info->extack, -EINVAL, "a required attribute is missing");
	return 0;
}

/* Sends a reply of up to @size bytes. @fill puts the attributes, and returns 0 if they fit. */
static int reply(struct genl_info *info, size_t size,
		 int (*fill)(struct sk_buff *message, const void *data), const void *data)
{
	struct sk_buff *message = genlmsg_new(size, RS_GFP);
	void *header;

	if (!message)
		return -ENOMEM;
	header = genlmsg_put_reply(message, info, &family, 0, info->genlhdr->cmd);
	if (!header || fill(message, data)) {
		nlmsg_free(message);
		return -EMSGSIZE;
	}
	genlmsg_end(message, header);
	return genlmsg_reply(message, info);
}

static int put_events(struct sk_buff *message, enum rs_attribute type, struct rs_event_set events)
{
	return nla_put(message, type, sizeof(events), &events);
}

/* These two return 0 for an attribute that is missing. */
static u64 token_in(const struct genl_info *info)
{
	return info->attrs[RS_A_TOKEN] ? nla_get_u64(info->attrs[RS_A_TOKEN]) : 0;
}

static u32 capture_in(const struct genl_info *info)
{
	return info->attrs[RS_A_CAPTURE] ? nla_get_u32(info->attrs[RS_A_CAPTURE]) : 0;
}

static int put_session(struct sk_buff *message, const struct rs_session *session)
{
	struct rs_capture *capture = session->capture;
	const struct rs_selection *selection = &capture->selection;
	struct rs_cpu_count count;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (rs_buffers_count(capture, cpu, &count) &&
		    nla_put(message, RS_A_CPU, sizeof(count), &count))
			return -EMSGSIZE;

	return nla_put(message, RS_A_LABEL, sizeof(session->label), &session->label) ||
	       put_events(message, RS_A_EVENTS, selection->events) ||
	       nla_put(message, RS_A_CALLS, sizeof(selection->calls), &selection->calls) ||
	       nla_put_u32(message, RS_A_SNAPSHOTS, session->snapshots_asked) ||
	       nla_put_u32(message, RS_A_RING_SIZE, capture->ring_size) ||
	       nla_put_u64_64bit(message, RS_A_WINDOW, rs_capture_window(capture), RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_STOP_TIME, rs_capture_stop_time(capture),
				 RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_MISSED, atomic_long_read(&capture->missed_calls),
				 RS_A_PAD);
}

static int put_sessions(struct sk_buff *message, const struct rs_status *status)
{
	const struct rs_exit_report *report = status->report;
	const struct rs_session *session;

	list_for_each_entry(session, status->sessions, link)
		if (nla_put(message, RS_A_LISTED, sizeof(session->label), &session->label))
			return -EMSGSIZE;

	return (status->chosen && put_session(message, status->chosen)) ||
	       (status->is_running && nla_put_flag(message, RS_A_RUNNING)) ||
	       (report && report->failed && nla_put_flag(message, RS_A_FAILED)) ||
	       (report && nla_put_string(message, RS_A_EXIT_REPORT, report->text));
}

static int fill_status(struct sk_buff *message, const void *info)
{
	struct rs_box_status box;
	struct rs_status status;
	int err;

	rs_sessions_lock_status(&status, capture_in(info), token_in(info));
	err = put_sessions(message, &status);
	rs_sessions_unlock_status();

	rs_blackbox_status(&box);
	return err || nla_put(message, RS_A_BLACK_BOX, sizeof(box), &box) ||
	       (rs_clock_is_counter() && nla_put_flag(message, RS_A_COUNTER)) ||
	       nla_put_u32(message, RS_A_RING_LIMIT, rs_memory_ring_limit()) ||
	       nla_put_u64_64bit(message, RS_A_MEMORY, (u64)si_mem_available() << PAGE_SHIFT,
				 RS_A_PAD) ||
	       nla_put_u32(message, RS_A_CPU_LIMIT, nr_cpu_ids) ||
	       put_events(message, RS_A_ABSENT, rs_probes_absent()) ||
	       put_events(message, RS_A_MISMATCHED, rs_probes_mismatched());
}

static int do_status(struct sk_buff *request, struct genl_info *info)
{
	const size_t size = RS_ATTRIBUTES * nla_total_size_64bit(sizeof(u64)) +
			    RS_EXIT_REPORT_SIZE + sizeof(struct rs_calls) +
			    3 * sizeof(struct rs_event_set) + sizeof(struct rs_box_status) +
			    (RS_MAX_CAPTURES + 1) *
				    nla_total_size(sizeof(struct rs_capture_label)) +
			    nr_cpu_ids * nla_total_size(sizeof(struct rs_cpu_count));
	int err = check_request(request, info, NULL);

	if (err)
		return err;
	return reply(info, size, fill_status, info);
}

/* The attributes of RS_CMD_START, and what it answers. They are too large for the stack. */
struct start {
	struct rs_capture_config config;
	struct rs_watch_list watched;
	struct rs_capture_label label;
	u64 time;
};

static int fill_start(struct sk_buff *message, const void *data)
{
	const struct start *start = data;

	return nla_put_u32(message, RS_A_CAPTURE, start->label.id) ||
	       nla_put_u64_64bit(message, RS_A_START_TIME, start->time, RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_TIME, ktime_get_boot_fast_ns(), RS_A_PAD);
}

/* Fills in a zeroed @start. */
static void read_start(struct start *start, struct nlattr **attributes)
{
	struct rs_capture_config *config = &start->config;
	struct rs_watch_list *watched = &start->watched;
	const struct rs_calls *calls = NULL;
	unsigned int call;

	nla_memcpy(&config->selection.events, attributes[RS_A_EVENTS],
		   sizeof(config->selection.events));
	config->ring_size = nla_get_u32(attributes[RS_A_RING_SIZE]);
	if (attributes[RS_A_LABEL])
		nla_memcpy(&start->label, attributes[RS_A_LABEL], sizeof(start->label));
	start->label.name[RS_NAME_SIZE - 1] = '\0';
	if (attributes[RS_A_CALLS])
		calls = nla_data(attributes[RS_A_CALLS]);
	for (call = 0; call < RS_MAX_CALLS; call++)
		config->selection.calls.is_chosen[call] = !calls || calls->is_chosen[call];

	config->watched = watched;
	watched->has_children = nla_get_flag(attributes[RS_A_CHILDREN]);
	if (attributes[RS_A_PIDS])
		watched->count = nla_memcpy(watched->pids, attributes[RS_A_PIDS],
					    sizeof(watched->pids)) /
				 sizeof(watched->pids[0]);
}

static int do_start(struct sk_buff *request, struct genl_info *info)
{
	struct start *start;
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_EVENTS, RS_A_RING_SIZE));

	if (err)
		return err;
	start = kzalloc(sizeof(*start), RS_GFP);
	if (!start)
		return -ENOMEM;
	read_start(start, info->attrs);
	err = rs_session_start(token_in(info), &start->config, &start->label, &start->time,
			       info->extack);
	if (!err)
		err = reply(info, 3 * nla_total_size_64bit(sizeof(u64)), fill_start, start);
	kfree(start);
	return err;
}

static int do_stop(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_CAPTURE));

	if (err)
		return err;
	return rs_session_stop(capture_in(info), token_in(info), info->extack);
}

static int do_resume(struct sk_buff *request, struct genl_info *info)
{
	struct rs_capture *capture;
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN));

	if (err)
		return err;
	capture = rs_session_get_capture(token_in(info), info->extack);
	if (IS_ERR(capture))
		return PTR_ERR(capture);
	rs_capture_resume(capture);
	rs_capture_put(capture);
	return 0;
}

static int do_report(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_EXIT_REPORT));

	if (err)
		return err;
	return rs_session_report(token_in(info), nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_EXIT_REPORT]), info->extack);
}

static int do_snapshot(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_CAPTURE, RS_A_TOKEN));

	if (err)
		return err;
	return rs_session_ask_snapshot(capture_in(info), token_in(info), info->extack);
}

static int do_served(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info,
				REQUIRES(RS_A_TOKEN, RS_A_SNAPSHOTS, RS_A_EXIT_REPORT));

	if (err)
		return err;
	return rs_session_served(token_in(info), nla_get_u32(info->attrs[RS_A_SNAPSHOTS]),
				 nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_EXIT_REPORT]), info->extack);
}

static int add_to_own_capture(struct genl_info *info, struct rs_addition addition)
{
	struct rs_capture *capture = rs_session_get_capture(token_in(info), info->extack);
	int err;

	if (IS_ERR(capture))
		return PTR_ERR(capture);
	err = rs_capture_add(capture, &addition, info->extack);
	rs_capture_put(capture);
	return err;
}

static int do_stacks(struct sk_buff *request, struct genl_info *info)
{
	const struct rs_stack_config *config;
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_STACKS));

	if (err)
		return err;
	config = nla_data(info->attrs[RS_A_STACKS]);
	if (config->kinds >> RS_STACK_KINDS || config->copy_size > RS_MAX_STACK_COPY ||
	    !config->frequency || config->frequency > RS_MAX_FREQUENCY)
		return rs_refuse(info->extack, -EINVAL,
				 "a stack's kind, size or frequency is out of range");
	return add_to_own_capture(info, (struct rs_addition){ .stacks = config });
}

static int do_probe(struct sk_buff *request, struct genl_info *info)
{
	struct nlattr **attributes = info->attrs;
	const enum rs_attribute place = attributes[RS_A_FILE] ? RS_A_SITES : RS_A_SYMBOL;
	struct rs_function_target target = { 0 };
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_PROBE, place));

	if (err)
		return err;
	target.number = nla_get_u8(attributes[RS_A_PROBE]);
	if (attributes[RS_A_FILE]) {
		target.sites = nla_data(attributes[RS_A_SITES]);
		target.site_count = nla_len(attributes[RS_A_SITES]) / sizeof(struct rs_site);
		if (attributes[RS_A_STATIC])
			target.static_site = nla_data(attributes[RS_A_STATIC]);
		target.extack = info->extack;
		target.file = fget(nla_get_u32(attributes[RS_A_FILE]));
		if (!target.file)
			return rs_refuse(info->extack, -EBADF, "the file is not open");
	} else {
		target.symbol = nla_data(attributes[RS_A_SYMBOL]);
		if (attributes[RS_A_ADDRESS])
			target.address = nla_get_u64(attributes[RS_A_ADDRESS]);
		target.may_be_notrace = nla_get_flag(attributes[RS_A_NOTRACE]);
	}
	err = add_to_own_capture(info, (struct rs_addition){ .function = &target });
	if (target.file)
		fput(target.file);
	return err;
}

static int do_tracepoint(struct sk_buff *request, struct genl_info *info)
{
	struct nlattr **attributes = info->attrs;
	struct rs_tracepoint_target target = { 0 };
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_TRACEPOINT, RS_A_ID));

	if (err)
		return err;
	target.number = nla_get_u16(attributes[RS_A_TRACEPOINT]);
	target.id = nla_get_u32(attributes[RS_A_ID]);
	if (attributes[RS_A_FILTER]) {
		target.predicates = nla_data(attributes[RS_A_FILTER]);
		target.predicate_count = nla_len(attributes[RS_A_FILTER]) /
					 sizeof(struct rs_predicate);
	}
	return add_to_own_capture(info, (struct rs_addition){ .tracepoint = &target });
}

static int do_pmu(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_ID));

	if (err)
		return err;
	return add_to_own_capture(info,
				  (struct rs_addition){ .pmu_id = nla_data(info->attrs[RS_A_ID]) });
}

static int do_release(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_ID));

	if (err)
		return err;
	return rs_blackbox_release(nla_get_u32(info->attrs[RS_A_ID]), info->extack);
}

static int fill_log_clock(struct sk_buff *message, const void *unused)
{
	struct rs_log_clock clock = { 0 };

	rs_clock_read_log(&clock);
	return nla_put(message, RS_A_LOG_CLOCK, sizeof(clock), &clock);
}

static int do_log_clock(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, NULL);

	if (err)
		return err;
	return reply(info, nla_total_size(sizeof(struct rs_log_clock)), fill_log_clock, NULL);
}

static int fill_symbol(struct sk_buff *message, const void *name)
{
	/* sprint_symbol() gives an unknown address in hex. It must not end up in the trace. */
	if (str_has_prefix(name, "0x"))
		return 0;
	return nla_put_string(message, RS_A_SYMBOL, name);
}

static int do_symbol(struct sk_buff *request, struct genl_info *info)
{
	char *name;
	int err = check_request(request, info, REQUIRES(RS_A_ADDRESS));

	if (err)
		return err;
	name = kzalloc(KSYM_SYMBOL_LEN, RS_GFP);
	if (!name)
		return -ENOMEM;
	sprint_symbol_no_offset(name, nla_get_u64(info->attrs[RS_A_ADDRESS]));
	err = reply(info, nla_total_size(KSYM_SYMBOL_LEN), fill_symbol, name);
	kfree(name);
	return err;
}

/* These lack GENL_ADMIN_PERM, which asks for CAP_NET_ADMIN. Each calls check_request() instead. */
static const struct genl_small_ops commands[] = {
	{ .cmd = RS_CMD_STATUS, .doit = do_status },
	{ .cmd = RS_CMD_START, .doit = do_start },
	{ .cmd = RS_CMD_STOP, .doit = do_stop },
	{ .cmd = RS_CMD_RESUME, .doit = do_resume },
	{ .cmd = RS_CMD_REPORT, .doit = do_report },
	{ .cmd = RS_CMD_SYMBOL, .doit = do_symbol },
	{ .cmd = RS_CMD_SNAPSHOT, .doit = do_snapshot },
	{ .cmd = RS_CMD_SERVED, .doit = do_served },
	{ .cmd = RS_CMD_STACKS, .doit = do_stacks },
	{ .cmd = RS_CMD_PROBE, .doit = do_probe },
	{ .cmd = RS_CMD_TRACEPOINT, .doit = do_tracepoint },
	{ .cmd = RS_CMD_PMU, .doit = do_pmu },
	{ .cmd = RS_CMD_LOG_CLOCK, .doit = do_log_clock },
	{ .cmd = RS_CMD_RELEASE, .doit = do_release },
};

static struct genl_family family __ro_after_init = {
	.name = RS_FAMILY_NAME,
	.version = RS_LAYOUT_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.maxattr = RS_ATTRIBUTES - 1,
	.policy = policy,
	.small_ops = commands,
	.n_small_ops = ARRAY_SIZE(commands),
};

int __init rs_netlink_register(void)
{
	snprintf(layout_message, sizeof(layout_message), "the module has layout %d",
		 RS_LAYOUT_VERSION);
	return genl_register_family(&family);
}

void rs_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
