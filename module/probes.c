// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the tracepoints that this kernel has, and attaches the probes to them.
 */
#include <linux/tracepoint.h>

#include "probes.h"

/* The collector reads these from files, so they are never absent for want of a tracepoint. */
static const struct rs_group collectors_group = {
	.other_events = RS_EVENT_LIST(RS_LOG, RS_TEMPERATURE, RS_COOLING),
};

/*
 * Probes on one tracepoint run in this order. Identity is first, so that it sees the birth of every
 * task that the others see. The next two speak of a task before the switch that takes it away.
 */
static const struct rs_group *const groups[] = {
	&rs_identity_group,  &rs_masked_group, &rs_priority_group, &rs_sched_group,
	&rs_irq_group,
#ifdef CONFIG_BLOCK
	&rs_block_group,
#endif
	&rs_kmem_group,	     &rs_alloc_group,  &rs_syscall_group,  &rs_fault_group,
	&rs_workqueue_group, &rs_signal_group, &rs_power_group,	   &rs_lock_group,
	&rs_marker_group,    &rs_net_group,    &rs_timer_group,	   &rs_log_group,
	&collectors_group,
};

#define for_each_group(group) for (group = groups; group < groups + ARRAY_SIZE(groups); group++)

#define for_each_probe(group, probe) \
	for_each_group(group)        \
		for (probe = (*group)->probes; probe < (*group)->probes + (*group)->count; probe++)

static struct rs_event_set present, mismatched;

/* Points the probes that name @site at it, and notes which events that makes available. */
static void match(struct tracepoint *site, void *unused)
{
	const struct rs_group *const *group;
	struct rs_probe *probe;
	struct rs_event_set users = {}, served = {};

	for_each_probe(group, probe) {
		if (strcmp(probe->tracepoint, site->name))
			continue;
		rs_events_add(&users, probe->event);
		/* Use only the first row that fits: two prototypes can be the same type. */
		if (probe->function && !rs_events_has(&served, probe->event)) {
			rs_events_add(&served, probe->event);
			probe->site = site;
		}
	}
	present = rs_events_or(present, users);
	mismatched = rs_events_or(mismatched, rs_events_andnot(users, served));
}

/* Most tracepoints are not exported to modules, but all can be found by name. */
void rs_probes_find(void)
{
	const struct rs_group *const *group;

	for_each_group(group)
		present = rs_events_or(present, rs_events_from_list((*group)->other_events));
	for_each_kernel_tracepoint(match, NULL);
}

struct rs_event_set rs_probes_absent(void)
{
	/* A record without a summary is internal, and has no source of its own to miss. */
	static const bool has_source[RS_TYPES] = {
#define X(id, name, group, tier, fields, has_text, needs, summary) [RS_##id] = sizeof(summary) > 1,
		RS_EVENTS(X)
#undef X
	};
	struct rs_event_set absent = {};

	for (unsigned int type = 0; type < RS_TYPES; type++)
		if (has_source[type] && !rs_events_has(&present, type))
			rs_events_add(&absent, type);
	return absent;
}

struct rs_event_set rs_probes_mismatched(void)
{
	return mismatched;
}

struct rs_event_set rs_probes_unavailable(void)
{
	return rs_events_or(rs_probes_absent(), mismatched);
}

static bool is_chosen(const struct rs_capture *capture, const struct rs_probe *probe)
{
	return probe->site && rs_capture_has(capture, probe->event);
}

/* It counts the probes as it goes, so that rs_probes_detach() knows how far it got. */
int rs_probes_attach(struct rs_capture *capture)
{
	const struct rs_group *const *group;
	struct rs_probe *probe;
	int err;

	for_each_group(group) {
		if (!(*group)->prepare)
			continue;
		err = (*group)->prepare(capture);
		if (err)
			return err;
	}
	for_each_probe(group, probe) {
		if (!is_chosen(capture, probe))
			continue;
		err = tracepoint_probe_register(probe->site, probe->function, capture);
		if (err)
			return err;
		capture->probe_count++;
	}
	return 0;
}

void rs_probes_sample(struct rs_capture *capture)
{
	const struct rs_group *const *group;

	for_each_group(group)
		if ((*group)->sample)
			(*group)->sample(capture);
}

void rs_probes_detach(struct rs_capture *capture)
{
	const struct rs_group *const *group;
	struct rs_probe *probe;

	for_each_probe(group, probe) {
		if (!capture->probe_count || !is_chosen(capture, probe))
			continue;
		tracepoint_probe_unregister(probe->site, probe->function, capture);
		capture->probe_count--;
	}
	for_each_group(group)
		if ((*group)->release)
			(*group)->release(capture);
	tracepoint_synchronize_unregister();
	/*
	 * That may wait only for SRCU, while some call sites, and the marker device, rely on RCU.
	 */
	synchronize_rcu();
}

static void find_site(struct tracepoint *site, void *data)
{
	struct rs_probe *probe = data;

	if (!strcmp(probe->tracepoint, site->name))
		probe->site = site;
}

int rs_probes_attach_extra(struct rs_capture *capture, struct rs_probe *probes, unsigned int count)
{
	for (struct rs_probe *probe = probes; probe < probes + count; probe++) {
		if (!probe->function)
			continue;
		for_each_kernel_tracepoint(find_site, probe);
		if (probe->site)
			return tracepoint_probe_register(probe->site, probe->function, capture);
	}
	return -EOPNOTSUPP;
}

void rs_probes_detach_extra(struct rs_capture *capture, struct rs_probe *probes, unsigned int count)
{
	for (struct rs_probe *probe = probes; probe < probes + count; probe++)
		if (probe->site)
			tracepoint_probe_unregister(probe->site, probe->function, capture);
}
