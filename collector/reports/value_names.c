// SPDX-License-Identifier: MIT
#include "reports/value_names.h"

#include <stdio.h>

#include "analysis/slices.h"
#include "model/priority.h"
#include "model/syscalls.h"
#include "reports/syscall_arguments.h"

#define MINOR_BITS 20
/* A probe's argument has no type. One this large is more likely an address than a count. */
#define LIKELY_ADDRESS 0x10000000

/* A trace tells a thread's policy only when that thread runs. */
static int policy_of(const struct listed_event *event, const struct trace_metadata *metadata)
{
	const struct thread *target = event->target;

	if (track_event_has(&event->te, STR_POLICY))
		return (int)track_event_find(&event->te, STR_POLICY)->number;
	if (!metadata->info.has_policies || !target)
		return UNKNOWN_POLICY;
	if (target->has_run || !strcmp(event->name, event_table[RS_SWITCH].name))
		return target->policy;
	return UNKNOWN_POLICY;
}

static void name_disk(char *to, const struct trace_info *info, uint64_t dev)
{
	for (size_t i = 0; i < info->disk_count; i++) {
		if (info->disks[i].dev == dev && info->disks[i].name[0]) {
			copy_text(to, MAX_VALUE_NAME, info->disks[i].name,
				  sizeof(info->disks[i].name));
			return;
		}
	}
	snprintf(to, MAX_VALUE_NAME, "%u:%u", (unsigned int)(dev >> MINOR_BITS),
		 (unsigned int)(dev & ((1u << MINOR_BITS) - 1)));
}

/* Returns the name of a number that the kernel has a fixed one for, or NULL. */
static const char *constant_name(const char *event, struct text key, int64_t number)
{
	if (text_is(key, "vec"))
		return softirq_name((uint64_t)number);
	if (text_is(key, "error"))
		return errno_name((int32_t)number);
	if (text_is(key, "ret") && !strcmp(event, event_table[RS_IRQ_EXIT].name))
		return number ? "handled" : "unhandled";
	if (text_is(key, "state") && !strcmp(event, event_table[RS_IDLE].name) &&
	    (uint32_t)number == RS_IDLE_EXIT)
		return "exit";
	return NULL;
}

static bool is_hex_key(struct text key)
{
	return text_is(key, "address") || text_is(key, "object") || text_is(key, "lock") ||
	       text_is(key, "gfp_flags") || text_is(key, "work");
}

struct value_meaning value_meaning_of(const struct listed_event *event,
				      const struct trace_metadata *metadata,
				      const struct annotation *argument)
{
	const bool is_register = (argument->name.id >= STR_ARG0 && argument->name.id <= STR_ARG5) ||
				 argument->name.id == STR_RET;
	const struct text key = argument->name.text;
	const int64_t number = argument->number;
	struct value_meaning meaning;
	const char *name;

	meaning.is_hex = argument->kind == VALUE_HEX ||
			 (argument->kind == VALUE_UINT && event->te.category == STR_TRACEPOINT);
	meaning.name[0] = '\0';
	/* The arguments of these are named by others, and may mean anything. */
	if (argument->kind != VALUE_INT || event->te.category == STR_TRACEPOINT ||
	    event->te.category == STR_MARKER || event->te.category == STR_USER ||
	    event->te.category == STR_KERNEL)
		return meaning;

	name = constant_name(event->name, key, number);
	if (name)
		copy_text(meaning.name, sizeof(meaning.name), name, SIZE_MAX);
	else if (text_is(key, "prio") || text_is(key, "next_prio") || text_is(key, "oldprio"))
		copy_text(meaning.name, sizeof(meaning.name),
			  format_priority((int32_t)number, policy_of(event, metadata)).text,
			  SIZE_MAX);
	else if (text_is(key, "dev"))
		name_disk(meaning.name, &metadata->info, (uint64_t)number);
	else if (text_is(key, "sig"))
		name_constant(&meaning, CONSTANT_SIGNAL, number, RS_ABIS);
	else if (text_is(key, "clone_flags"))
		name_constant(&meaning, CONSTANT_CLONE, number, RS_ABIS);
	else if (is_register && text_starts_with(event->te.name.text, "sys_") &&
		 event->te.category != STR_PROBE)
		describe_syscall_argument(&meaning, event->te.name.text, argument,
					  abi_of_machine(metadata->info.system.machine));
	else if (is_register)
		meaning.is_hex = number >= LIKELY_ADDRESS || number < INT32_MIN;
	else
		meaning.is_hex = is_hex_key(key);
	return meaning;
}
