// SPDX-License-Identifier: GPL-2.0-only
/*
 * insmod ringside.ko events=LIST buffer=SIZE starts a capture that a collector can adopt
 * later. Both values are written as for `ringside record`. blackbox= starts the black box.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "blackbox/blackbox.h"
#include "clients.h"
#include "memory.h"
#include "parameters.h"
#include "probes.h"
#include "tasks.h"

static char *events, *buffer, *blackbox, *blackbox_events;

module_param(events, charp, 0444);
MODULE_PARM_DESC(events, "Record these from now on, as in sched,irq or +syscall or default");
module_param(buffer, charp, 0444);
MODULE_PARM_DESC(buffer, "The size of each CPU's ring for that capture (4M)");
module_param(blackbox, charp, 0444);
MODULE_PARM_DESC(blackbox, "Keep the last events in SIZE@ADDRESS, a reserved-memory node, or SIZE");
module_param(blackbox_events, charp, 0444);
MODULE_PARM_DESC(blackbox_events, "What the black box records, written as for events (default)");

/* Returns the event or the group called @word. The set is empty if there is none. */
static struct rs_event_set __init events_named(const char *word)
{
	static const struct {
		char name[28], group[12];
	} table[RS_TYPES] __initconst = {
#define X(id, name, group, ...) [RS_##id] = { #name, #group },
		RS_EVENTS(X)
#undef X
	};
	unsigned int type;
	struct rs_event_set found = {};

	for (type = RS_BLOCK_END + 1; type < RS_TYPES; type++)
		if (!strcasecmp(table[type].name, word) || !strcasecmp(table[type].group, word))
			rs_events_add(&found, type);
	return found;
}

static struct rs_event_set __init default_events(void)
{
	char list[] = RS_DEFAULT_GROUPS, *rest = list;
	struct rs_event_set found = {};

	while (rest)
		found = rs_events_or(found, events_named(strsep(&rest, ",")));
	return found;
}

/* Returns @chosen without @unwanted, and without the events that need those. */
static struct rs_event_set __init without(struct rs_event_set chosen, struct rs_event_set unwanted)
{
	return rs_events_andnot(chosen, rs_events_with_dependents(unwanted));
}

/* If @word is sys_NAME for a known system call, returns its byte in @calls. Otherwise NULL. */
static u8 *__init call_named(struct rs_calls *calls, const char *word)
{
	unsigned int count, row;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	if (strncasecmp(word, "sys_", 4))
		return NULL;
	for (row = 0; row < count; row++)
		if (!strcasecmp(rs_syscall_name(&rows[row]), word + 4))
			return &calls->is_chosen[row];
	return NULL;
}

/* Adds the event, group or system call @word to @selection, or removes it. */
static int __init apply(struct rs_selection *selection, const char *word, bool is_wanted)
{
	const bool is_default = !strcasecmp(word, "default");
	struct rs_event_set named = is_default ? default_events() : events_named(word);
	u8 *call = call_named(&selection->calls, word);

	if (call) {
		*call = is_wanted;
		if (!is_wanted)
			return 0;
		named = rs_events_of(RS_SYSCALL_ENTRY);
	} else if (rs_events_empty(named)) {
		pr_err("unknown event '%s'. The events are shown by: ringside list\n", word);
		return -EINVAL;
	} else if (rs_events_has(&named, RS_SYSCALL_ENTRY) ||
		   rs_events_has(&named, RS_SYSCALL_EXIT)) {
		memset(&selection->calls, is_wanted, sizeof(selection->calls));
	}

	if (is_wanted)
		selection->events = rs_events_with_needs(rs_events_or(selection->events, named));
	else
		selection->events = without(selection->events, named);
	return 0;
}

static int __init parse_events(struct rs_selection *selection, const char *list)
{
	char *copy = kstrdup(list, RS_GFP), *rest = copy;
	bool is_first = true;
	int err = 0;

	if (!copy)
		return -ENOMEM;
	while (rest && !err) {
		const char *word = strsep(&rest, ", \t\n");
		const bool has_sign = *word == '+' || *word == '-';

		if (!*word)
			continue;
		/* A list that starts with a sign changes the default, and any other replaces it. */
		if (is_first && has_sign)
			selection->events = default_events();
		is_first = false;
		err = apply(selection, has_sign ? word + 1 : word, *word != '-');
	}
	kfree(copy);
	/*
	 * Events that this kernel lacks are left out silently: an error could fail a board's boot.
	 */
	selection->events = without(rs_events_or(selection->events, events_named("always")),
				    rs_probes_unavailable());
	return err;
}

/* Sets *@size from the parameter "buffer", or to a default that suits the free memory. */
static int __init parse_buffer(u32 *size)
{
	const u32 limit = rs_memory_ring_limit();
	unsigned long long bytes = clamp_t(u32, limit / 2, RS_MIN_RING_SIZE, SZ_4M);
	char *unit = "";

	if (buffer)
		bytes = memparse(buffer, &unit);
	if ((*unit && strcasecmp(unit, "B") && strcasecmp(unit, "iB")) ||
	    bytes < RS_MIN_RING_SIZE) {
		pr_err("buffer must be a size from %uk to %uk, such as 4M\n",
		       RS_MIN_RING_SIZE >> 10, limit >> 10);
		return -EINVAL;
	}
	if (bytes > limit) {
		pr_err("a buffer of %lluk for each CPU is more than the kernel can spare. The limit is now %uk\n",
		       bytes >> 10, limit >> 10);
		return -ENOMEM;
	}
	*size = roundup_pow_of_two(bytes);
	return 0;
}

static int __init start_capture(void)
{
	static struct rs_capture_config config __initdata;
	struct netlink_ext_ack refusal = {};
	struct rs_capture *capture;
	int err = parse_events(&config.selection, events);

	if (!err)
		err = parse_buffer(&config.ring_size);
	if (err)
		return err;
	capture = rs_session_start_unowned(&config, &refusal);
	if (IS_ERR(capture)) {
		pr_err("cannot start recording: %s\n", refusal._msg);
		return PTR_ERR(capture);
	}
	rs_tasks_record(capture);
	return 0;
}

static int __init start_black_box(void)
{
	static struct rs_selection selection __initdata;
	const int err = parse_events(&selection, blackbox_events ?: "default");

	if (err)
		return err;
	return rs_blackbox_init(blackbox, &selection);
}

int __init rs_start_from_parameters(void)
{
	struct netlink_ext_ack refusal = {};
	int err = 0;

	if (!events && buffer) {
		pr_err("buffer is for a capture that starts now. Add events=default\n");
		return -EINVAL;
	}
	if (!blackbox && blackbox_events) {
		pr_err("blackbox_events is for a black box. Add blackbox=SIZE@ADDRESS\n");
		return -EINVAL;
	}
	if ((events || blackbox) && rs_check_lockdown(&refusal)) {
		pr_err("cannot start recording: %s\n", refusal._msg);
		return -EACCES;
	}
	if (blackbox)
		err = start_black_box();
	if (events && !err)
		err = start_capture();
	return err;
}
