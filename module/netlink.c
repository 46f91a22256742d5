// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses the commands of uapi/control.h, and hands them to capture.c.
 *
 * No command may wait for user space: its handler holds a lock that every generic netlink
 * family needs in order to register.
 */
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "buffers.h"
#include "capture.h"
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
	[RS_A_FLIGHT] = { .type = NLA_FLAG },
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

static int fill_status(struct sk_buff *message, const void *data)
{
	const struct rs_capture_status *status = data;
	struct rs_cpu_count count;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (rs_buffers_count(cpu, &count) &&
		    nla_put(message, RS_A_CPU, sizeof(count), &count))
			return -EMSGSIZE;

	return put_events(message, RS_A_EVENTS, status->selection.events) ||
	       nla_put(message, RS_A_CALLS, sizeof(status->selection.calls),
		       &status->selection.calls) ||
	       (status->is_flight && nla_put_flag(message, RS_A_FLIGHT)) ||
	       nla_put_u32(message, RS_A_SNAPSHOTS, status->snapshots_asked) ||
	       (status->is_running && nla_put_flag(message, RS_A_RUNNING)) ||
	       (rs_clock_is_counter() && nla_put_flag(message, RS_A_COUNTER)) ||
	       nla_put_u32(message, RS_A_RING_SIZE, status->ring_size) ||
	       nla_put_u32(message, RS_A_RING_LIMIT, rs_memory_ring_limit()) ||
	       nla_put_u64_64bit(message, RS_A_MEMORY, (u64)si_mem_available() << PAGE_SHIFT,
				 RS_A_PAD) ||
	       nla_put_u32(message, RS_A_CPU_LIMIT, nr_cpu_ids) ||
	       put_events(message, RS_A_ABSENT, rs_probes_absent()) ||
	       put_events(message, RS_A_MISMATCHED, rs_probes_mismatched()) ||
	       nla_put_u64_64bit(message, RS_A_MISSED, status->missed_calls, RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_STOP_TIME, status->stop_time, RS_A_PAD) ||
	       nla_put_u32(message, RS_A_OWNER, status->owner) ||
	       (status->last.failed && nla_put_flag(message, RS_A_FAILED)) ||
	       nla_put_string(message, RS_A_EXIT_REPORT, status->last.text);
}

static int do_status(struct sk_buff *request, struct genl_info *info)
{
	const size_t size = RS_ATTRIBUTES * nla_total_size_64bit(sizeof(u64)) +
			    RS_EXIT_REPORT_SIZE + sizeof(struct rs_calls) +
			    3 * sizeof(struct rs_event_set) +
			    nr_cpu_ids * nla_total_size(sizeof(struct rs_cpu_count));
	int err = check_request(request, info, NULL);

	if (err)
		return err;
	err = reply(info, size, fill_status, rs_capture_lock_status());
	rs_capture_unlock_status();
	return err;
}

static int fill_times(struct sk_buff *message, const void *start_time)
{
	return nla_put_u64_64bit(message, RS_A_START_TIME, *(const u64 *)start_time, RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_TIME, ktime_get_boot_fast_ns(), RS_A_PAD);
}

/* Fills in a zeroed @config from the attributes of RS_CMD_START. */
static void read_config(struct rs_capture_config *config, struct nlattr **attributes)
{
	struct rs_watch_list *watched = &config->watched;
	const struct rs_calls *calls = NULL;
	unsigned int call;

	nla_memcpy(&config->selection.events, attributes[RS_A_EVENTS],
		   sizeof(config->selection.events));
	config->ring_size = nla_get_u32(attributes[RS_A_RING_SIZE]);
	config->is_flight = nla_get_flag(attributes[RS_A_FLIGHT]);
	if (attributes[RS_A_CALLS])
		calls = nla_data(attributes[RS_A_CALLS]);
	for (call = 0; call < RS_MAX_CALLS; call++)
		config->selection.calls.is_chosen[call] = !calls || calls->is_chosen[call];

	watched->has_children = nla_get_flag(attributes[RS_A_CHILDREN]);
	if (attributes[RS_A_PIDS])
		watched->count = nla_memcpy(watched->pids, attributes[RS_A_PIDS],
					    sizeof(watched->pids)) /
				 sizeof(watched->pids[0]);
}

static int do_start(struct sk_buff *request, struct genl_info *info)
{
	struct rs_capture_config *config;
	u64 time;
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_EVENTS, RS_A_RING_SIZE));

	if (err)
		return err;
	config = kzalloc(sizeof(*config), RS_GFP);
	if (!config)
		return -ENOMEM;
	read_config(config, info->attrs);
	err = rs_capture_start(nla_get_u64(info->attrs[RS_A_TOKEN]), config, &time, info->extack);
	kfree(config);
	if (err)
		return err;
	return reply(info, 2 * nla_total_size_64bit(sizeof(time)), fill_times, &time);
}

static int do_stop(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, NULL);

	if (err)
		return err;
	return rs_capture_stop(info->extack);
}

static int do_resume(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, NULL);

	if (!err)
		rs_capture_resume();
	return err;
}

static int do_report(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_EXIT_REPORT));

	if (err)
		return err;
	return rs_capture_report(nla_get_u64(info->attrs[RS_A_TOKEN]),
				 nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_EXIT_REPORT]), info->extack);
}

static int do_snapshot(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN));

	if (err)
		return err;
	return rs_capture_ask_snapshot(nla_get_u64(info->attrs[RS_A_TOKEN]), info->extack);
}

static int do_served(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info,
				REQUIRES(RS_A_TOKEN, RS_A_SNAPSHOTS, RS_A_EXIT_REPORT));

	if (err)
		return err;
	return rs_capture_served(nla_get_u64(info->attrs[RS_A_TOKEN]),
				 nla_get_u32(info->attrs[RS_A_SNAPSHOTS]),
				 nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_EXIT_REPORT]), info->extack);
}

static int do_stacks(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_STACKS));

	if (err)
		return err;
	return rs_capture_add_stacks(nla_get_u64(info->attrs[RS_A_TOKEN]),
				     nla_data(info->attrs[RS_A_STACKS]), info->extack);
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
	err = rs_capture_add_probe(nla_get_u64(attributes[RS_A_TOKEN]), &target, info->extack);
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
	return rs_capture_add_tracepoint(nla_get_u64(attributes[RS_A_TOKEN]), &target,
					 info->extack);
}

static int do_pmu(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, REQUIRES(RS_A_TOKEN, RS_A_ID));

	if (err)
		return err;
	return rs_capture_add_pmu(nla_get_u64(info->attrs[RS_A_TOKEN]),
				  nla_get_u32(info->attrs[RS_A_ID]), info->extack);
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
