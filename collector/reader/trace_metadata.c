// SPDX-License-Identifier: MIT
#include "reader/trace_metadata.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"
#include "reader/item.h"

/* Field numbers in proto/trace.proto. */
enum {
	OWN_VERSION = 1,
	OWN_EVENT = 3,
	OWN_IS_WHOLE,
	OWN_SKIPPED,
	OWN_STACKS,
	OWN_HOST,
	OWN_BOOT_ID,
	OWN_MISSED
};
enum { CLOCK_NUMBER = 1, CLOCK_TIME };
enum { NAME_SYSTEM = 1, NAME_VERSION, NAME_RELEASE, NAME_MACHINE };
enum { STATS_PHASE = 1, STATS_CPU };
enum { COUNT_CPU = 1, COUNT_LOST = 3, COUNT_RECORDED = 9 };
enum { DEFAULTS_SAMPLES = 12, SAMPLES_TIMEBASE = 1, TIMEBASE_FREQUENCY = 2 };

#define COPY(array, text) copy_text(array, sizeof(array), (text).start, (text).size)

void trace_metadata_init(struct trace_metadata *metadata)
{
	*metadata = (struct trace_metadata){ .counts = xcalloc(MAX_CPUS, sizeof(*metadata->counts)),
					     .start = UINT64_MAX };
}

void trace_metadata_destroy(struct trace_metadata *metadata)
{
	free(metadata->counts);
}

static void take_own(struct trace_metadata *metadata, struct text message)
{
	const struct fields fields = fields_of(message);

	metadata->closing.is_whole = fields.value[OWN_IS_WHOLE];
	metadata->closing.skipped_markers = fields.value[OWN_SKIPPED];
	metadata->closing.missed_returns = fields.value[OWN_MISSED];
	if (!fields_have(&fields, OWN_VERSION))
		return;
	metadata->is_ours = true;
	metadata->format_version = fields.value[OWN_VERSION];
	COPY(metadata->info.system.nodename, fields.bytes[OWN_HOST]);
	COPY(metadata->info.boot_id, fields.bytes[OWN_BOOT_ID]);
	for_each_field(field, message) {
		for_each_event_type(type)
			if (field.number == OWN_EVENT &&
			    text_is(field.bytes, event_table[type].name))
				rs_events_add(&metadata->info.events, type);
		for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++)
			if (field.number == OWN_STACKS &&
			    text_is(field.bytes, stack_kind_names[kind]))
				metadata->info.stack_kinds |= 1u << kind;
	}
}

static void take_clocks(struct trace_info *info, struct text message)
{
	for_each_field(field, message) {
		const struct fields clock = fields_of(field.bytes);
		const uint64_t time = clock.value[CLOCK_TIME] & INT64_MAX;

		if (clock.value[CLOCK_NUMBER] == BUILTIN_CLOCK_BOOTTIME)
			info->start_time = time;
		if (clock.value[CLOCK_NUMBER] == BUILTIN_CLOCK_REALTIME)
			info->start_realtime = time;
		if (clock.value[CLOCK_NUMBER] == BUILTIN_CLOCK_MONOTONIC)
			info->start_monotonic = time;
	}
}

static void take_system(struct utsname *system, struct text message)
{
	const struct fields names = fields_of(fields_of(message).bytes[1]);

	if (!names.present)
		return;
	COPY(system->sysname, names.bytes[NAME_SYSTEM]);
	COPY(system->version, names.bytes[NAME_VERSION]);
	COPY(system->release, names.bytes[NAME_RELEASE]);
	COPY(system->machine, names.bytes[NAME_MACHINE]);
}

static void take_counts(struct trace_metadata *metadata, struct text message)
{
	const uint64_t phase = fields_of(message).value[STATS_PHASE];

	for_each_field(field, message) {
		const struct fields fields = fields_of(field.bytes);
		struct rs_cpu_count *count;

		if (field.number != STATS_CPU || fields.value[COUNT_CPU] >= MAX_CPUS)
			continue;
		count = &metadata->counts[fields.value[COUNT_CPU]];
		*count = (struct rs_cpu_count){
			.cpu = (uint32_t)fields.value[COUNT_CPU],
			.recorded = fields.value[COUNT_RECORDED] -
				    (phase == PHASE_END_OF_TRACE ? count->recorded : 0),
			.lost = fields.value[COUNT_LOST] -
				(phase == PHASE_END_OF_TRACE ? count->lost : 0),
		};
		metadata->closing.cpus = metadata->counts;
		if (phase == PHASE_END_OF_TRACE)
			metadata->closing.cpu_count = MAX(metadata->closing.cpu_count,
							  count->cpu + 1);
	}
}

void trace_metadata_take(struct trace_metadata *metadata, uint32_t number, struct text message)
{
	switch (number) {
	case TRACE_PACKET_RINGSIDE:
		take_own(metadata, message);
		break;
	case TRACE_PACKET_CLOCK_SNAPSHOT:
		if (!metadata->info.start_realtime)
			take_clocks(&metadata->info, message);
		break;
	case TRACE_PACKET_SYSTEM_INFO:
		take_system(&metadata->info.system, message);
		break;
	case TRACE_PACKET_FTRACE_STATS:
		take_counts(metadata, message);
		break;
	case TRACE_PACKET_TRACE_PACKET_DEFAULTS:
		for_each_field(field, message)
			if (field.number == DEFAULTS_SAMPLES)
				metadata->info.frequency =
					(uint32_t)fields_of(
						fields_of(field.bytes).bytes[SAMPLES_TIMEBASE])
						.value[TIMEBASE_FREQUENCY];
		break;
	default:
		break;
	}
}

uint64_t trace_metadata_lost(const struct trace_metadata *metadata)
{
	uint64_t lost = 0;

	for (size_t cpu = 0; cpu < metadata->closing.cpu_count; cpu++)
		lost += metadata->counts[cpu].lost;
	return lost;
}
