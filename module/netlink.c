// SPDX-License-Identifier: GPL-2.0-only
/*
 * The control commands of uapi/control.h.
 *
 * None of them waits for user space: a handler holds a lock that every generic
 * netlink family needs in order to register.
 */
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "buffers.h"
#include "capture.h"
#include "netlink.h"
#include "probes.h"

static struct genl_family family;

static const struct nla_policy policy[RS_ATTRIBUTES] = {
	[RS_A_TOKEN] = { .type = NLA_U64 },
	[RS_A_ADDRESS] = { .type = NLA_U64 },
	[RS_A_SYMBOL] = { .type = NLA_NUL_STRING, .len = KSYM_NAME_LEN },
	[RS_A_FILE] = { .type = NLA_U32 },
	[RS_A_STACKS] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_stack_config)),
	[RS_A_EVENTS] = { .type = NLA_U64 },
	[RS_A_RING_SIZE] = { .type = NLA_U32 },
	[RS_A_CALLS] = NLA_POLICY_EXACT_LEN(sizeof(struct rs_calls)),
	[RS_A_PIDS] = { .type = NLA_BINARY, .len = RS_MAX_PIDS * sizeof(u32) },
	[RS_A_CHILDREN] = { .type = NLA_FLAG },
	[RS_A_FLIGHT] = { .type = NLA_FLAG },
	[RS_A_SNAPSHOTS] = { .type = NLA_U32 },
	[RS_A_FAILED] = { .type = NLA_FLAG },
	[RS_A_OUTCOME] = { .type = NLA_NUL_STRING, .len = RS_OUTCOME_SIZE - 1 },
};

static int check_request(struct sk_buff *request, struct genl_info *info, u32 required)
{
	unsigned int attribute;
	int err = rs_check_access(info->extack);

	if (err)
		return err;
	/* Whoever opened the socket too, lest a privileged program be lured to write. */
	if (!netlink_capable(request, CAP_SYS_ADMIN))
		return rs_refuse(info->extack, -EPERM, "CAP_SYS_ADMIN is needed");
	if (info->genlhdr->version != RS_LAYOUT_VERSION)
		return rs_refuse(info->extack, -EPROTO,
				 "the module has layout " __stringify(RS_LAYOUT_VERSION));
	for (attribute = 0; attribute < RS_ATTRIBUTES; attribute++)
		if (required & BIT(attribute) && !info->attrs[attribute])
			return rs_refuse(info->extack, -EINVAL, "a required attribute is missing");
	return 0;
}

/* Sends a reply of up to @size bytes, whose attributes @fill puts. */
static int reply(struct genl_info *info, size_t size,
		 int (*fill)(struct sk_buff *message, const void *data), const void *data)
{
	struct sk_buff *message = genlmsg_new(size, GFP_KERNEL);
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

static int fill_status(struct sk_buff *message, const void *data)
{
	const struct rs_capture_status *status = data;
	struct rs_cpu_count count;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (rs_buffers_count(cpu, &count) &&
		    nla_put(message, RS_A_CPU, sizeof(count), &count))
			return -EMSGSIZE;

	return nla_put_u64_64bit(message, RS_A_EVENTS, status->choice.events, RS_A_PAD) ||
	       nla_put(message, RS_A_CALLS, sizeof(status->choice.calls), &status->choice.calls) ||
	       (status->is_flight && nla_put_flag(message, RS_A_FLIGHT)) ||
	       nla_put_u32(message, RS_A_SNAPSHOTS, status->snapshots_asked) ||
	       (status->is_running && nla_put_flag(message, RS_A_RUNNING)) ||
	       (rs_clock_is_counter() && nla_put_flag(message, RS_A_COUNTER)) ||
	       nla_put_u32(message, RS_A_RING_SIZE, status->ring_size) ||
	       nla_put_u32(message, RS_A_RING_LIMIT, rs_buffers_size_limit()) ||
	       nla_put_u64_64bit(message, RS_A_MEMORY, (u64)si_mem_available() << PAGE_SHIFT,
				 RS_A_PAD) ||
	       nla_put_u32(message, RS_A_CPU_LIMIT, nr_cpu_ids) ||
	       nla_put_u64_64bit(message, RS_A_ABSENT, rs_probes_absent(), RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_UNFIT, rs_probes_mismatched(), RS_A_PAD) ||
	       nla_put_u64_64bit(message, RS_A_MISSED, status->missed_calls, RS_A_PAD) ||
	       nla_put_u32(message, RS_A_OWNER, status->owner) ||
	       (status->last.failed && nla_put_flag(message, RS_A_FAILED)) ||
	       nla_put_string(message, RS_A_OUTCOME, status->last.text);
}

static int do_status(struct sk_buff *request, struct genl_info *info)
{
	const size_t size = RS_ATTRIBUTES * nla_total_size_64bit(sizeof(u64)) + RS_OUTCOME_SIZE +
			    sizeof(struct rs_calls) +
			    nr_cpu_ids * nla_total_size(sizeof(struct rs_cpu_count));
	int err = check_request(request, info, 0);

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

static void read_order(struct rs_capture_config *order, struct nlattr **attributes)
{
	struct rs_watch_list *watched = &order->watched;
	unsigned int call;

	order->choice.events = nla_get_u64(attributes[RS_A_EVENTS]);
	order->ring_size = nla_get_u32(attributes[RS_A_RING_SIZE]);
	order->is_flight = nla_get_flag(attributes[RS_A_FLIGHT]);
	for (call = 0; call < RS_MAX_CALLS; call++)
		order->choice.calls.is_chosen[call] =
			!attributes[RS_A_CALLS] || ((u8 *)nla_data(attributes[RS_A_CALLS]))[call];

	watched->has_children = nla_get_flag(attributes[RS_A_CHILDREN]);
	if (attributes[RS_A_PIDS])
		watched->count = nla_memcpy(watched->pids, attributes[RS_A_PIDS],
					    sizeof(watched->pids)) /
				 sizeof(watched->pids[0]);
}

static int do_start(struct sk_buff *request, struct genl_info *info)
{
	struct rs_capture_config *order;
	u64 time;
	int err = check_request(request, info,
				BIT(RS_A_TOKEN) | BIT(RS_A_EVENTS) | BIT(RS_A_RING_SIZE));

	if (err)
		return err;
	order = kzalloc(sizeof(*order), GFP_KERNEL);
	if (!order)
		return -ENOMEM;
	read_order(order, info->attrs);
	err = rs_capture_start(nla_get_u64(info->attrs[RS_A_TOKEN]), order, &time, info->extack);
	kfree(order);
	return err ?: reply(info, 2 * nla_total_size_64bit(sizeof(time)), fill_times, &time);
}

static int do_stop(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info, 0) ?: rs_capture_stop(info->extack);
}

static int do_resume(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, 0);

	if (!err)
		rs_capture_resume();
	return err;
}

static int do_report(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info, BIT(RS_A_TOKEN) | BIT(RS_A_OUTCOME));

	if (err)
		return err;
	return rs_capture_report(nla_get_u64(info->attrs[RS_A_TOKEN]),
				 nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_OUTCOME]), info->extack);
}

static int do_snapshot(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info, BIT(RS_A_TOKEN)) ?:
		       rs_capture_ask_snapshot(nla_get_u64(info->attrs[RS_A_TOKEN]), info->extack);
}

static int do_served(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info,
				BIT(RS_A_TOKEN) | BIT(RS_A_SNAPSHOTS) | BIT(RS_A_OUTCOME));

	if (err)
		return err;
	return rs_capture_served(nla_get_u64(info->attrs[RS_A_TOKEN]),
				 nla_get_u32(info->attrs[RS_A_SNAPSHOTS]),
				 nla_get_flag(info->attrs[RS_A_FAILED]),
				 nla_data(info->attrs[RS_A_OUTCOME]), info->extack);
}

static int do_stacks(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info, BIT(RS_A_TOKEN) | BIT(RS_A_STACKS)) ?:
		       rs_capture_add_stacks(nla_get_u64(info->attrs[RS_A_TOKEN]),
					     nla_data(info->attrs[RS_A_STACKS]), info->extack);
}

static int do_probe(struct sk_buff *request, struct genl_info *info)
{
	struct nlattr **attributes = info->attrs;
	struct rs_target target = { 0 };
	int err = check_request(request, info,
				BIT(RS_A_TOKEN) |
					BIT(attributes[RS_A_FILE] ? RS_A_ADDRESS : RS_A_SYMBOL));

	if (err)
		return err;
	if (attributes[RS_A_FILE]) {
		target.offset = nla_get_u64(attributes[RS_A_ADDRESS]);
		target.file = fget(nla_get_u32(attributes[RS_A_FILE]));
		if (!target.file)
			return rs_refuse(info->extack, -EBADF, "the file is not open");
	} else {
		target.symbol = nla_data(attributes[RS_A_SYMBOL]);
	}
	err = rs_capture_add_probe(nla_get_u64(attributes[RS_A_TOKEN]), &target, info->extack);
	if (target.file)
		fput(target.file);
	return err;
}

static int fill_symbol(struct sk_buff *message, const void *name)
{
	/* An address that has no name is printed as it is: keep that to ourselves. */
	return str_has_prefix(name, "0x") ? 0 : nla_put_string(message, RS_A_SYMBOL, name);
}

static int do_symbol(struct sk_buff *request, struct genl_info *info)
{
	char *name;
	int err = check_request(request, info, BIT(RS_A_ADDRESS));

	if (err)
		return err;
	name = kzalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	if (!name)
		return -ENOMEM;
	sprint_symbol_no_offset(name, nla_get_u64(info->attrs[RS_A_ADDRESS]));
	err = reply(info, nla_total_size(KSYM_SYMBOL_LEN), fill_symbol, name);
	kfree(name);
	return err;
}

/* No GENL_ADMIN_PERM: it asks for CAP_NET_ADMIN. check_request() is the gate. */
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
	return genl_register_family(&family);
}

void rs_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
