// SPDX-License-Identifier: MIT
/* Decodes the packets that describe a whole trace. perfetto/trace_info.c writes them. */
#include "reader/trace_metadata.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "reader/fields.h"
#include "reader/item.h"
#include "trace.numbers.h"

/* Copies a struct text into a char array, as a string. */
#define COPY(array, text) copy_text(array, sizeof(array), (text).start, (text).size)

void trace_metadata_init(struct trace_metadata *metadata)
{
	*metadata = (struct trace_metadata){ .counts = xcalloc(MAX_CPUS, sizeof(*metadata->counts)),
					     .start = UINT64_MAX };
}

void trace_metadata_destroy(struct trace_metadata *metadata)
{
	free(metadata->counts);
	free(metadata->info.tracepoint_names);
}

/* Adds the event called @name to those recorded. A name from a later version is ignored. */
static void add_event(struct trace_info *info, struct text name)
{
	for_each_event_type(type)
		if (text_is(name, event_table[type].name))
			rs_events_add(&info->events, type);
}

static void add_stack_kind(struct trace_info *info, struct text name)
{
	for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++)
		if (text_is(name, stack_kind_names[kind]))
			info->stack_kinds |= 1u << kind;
}

static void add_disks(struct trace_info *info, struct text message)
{
	for_each_field(field, message) {
		const struct fields disk = fields_of(field.bytes);

		if (field.number == RINGSIDE_DISKS)
			trace_info_add_disk(info, (uint32_t)disk.value[RINGSIDE_DISK_DEV],
					    disk.bytes[RINGSIDE_DISK_NAME]);
	}
}

/* Takes a Ringside message: the header's, which has a format version, or any later one. */
static void take_ringside(struct trace_metadata *metadata, struct text message)
{
	const struct fields fields = fields_of(message);

	add_disks(&metadata->info, message);
	for_each_field(field, message)
		if (field.number == RINGSIDE_FLUSH_TIME)
			metadata->flush_time = field.value;
	metadata->has_trailer = fields_have(&fields, RINGSIDE_IS_WHOLE);
	metadata->trailer.is_whole = fields.value[RINGSIDE_IS_WHOLE];
	metadata->trailer.skipped_markers = fields.value[RINGSIDE_SKIPPED_MARKERS];
	metadata->trailer.missed_returns = fields.value[RINGSIDE_MISSED_RETURNS];
	if (!fields_have(&fields, RINGSIDE_FORMAT_VERSION))
		return;
	metadata->is_ours = true;
	metadata->format_version = fields.value[RINGSIDE_FORMAT_VERSION];
	COPY(metadata->info.system.nodename, fields.bytes[RINGSIDE_HOST]);
	COPY(metadata->info.boot_id, fields.bytes[RINGSIDE_BOOT_ID]);
	for_each_field(field, message) {
		if (field.number == RINGSIDE_EVENTS)
			add_event(&metadata->info, field.bytes);
		else if (field.number == RINGSIDE_STACKS)
			add_stack_kind(&metadata->info, field.bytes);
		else if (field.number == RINGSIDE_START_LOG_TIME)
			metadata->info.start_log_time = field.value & INT64_MAX;
		else if (field.number == RINGSIDE_HAS_POLICIES)
			metadata->info.has_policies = field.value;
		else if (field.number == RINGSIDE_LASTS_FOR_COMMAND)
			metadata->info.lasts_for_command = field.value;
		else if (field.number == RINGSIDE_TRACEPOINTS && !metadata->info.tracepoint_names)
			metadata->info.tracepoint_names = xasprintf("%.*s", (int)field.bytes.size,
								    field.bytes.start);
	}
}

static void take_clock_snapshot(struct trace_info *info, struct text message)
{
	uint64_t boottime = info->start_time;

	for_each_field(field, message) {
		const struct fields clock = fields_of(field.bytes);
		const uint64_t id = clock.value[CLOCK_SNAPSHOT_CLOCK_CLOCK_ID];
		const uint64_t time = clock.value[CLOCK_SNAPSHOT_CLOCK_TIMESTAMP] & INT64_MAX;

		/* This snapshot only starts a sequence's clock, which can happen at any time. */
		if (id == SEQUENCE_CLOCK)
			return;
		if (id == BUILTIN_CLOCK_BOOTTIME)
			boottime = time;
		else if (id == BUILTIN_CLOCK_REALTIME)
			info->start_realtime = time;
		else if (id == BUILTIN_CLOCK_MONOTONIC)
			info->start_monotonic = time;
	}
	info->start_time = boottime;
}

static void take_system_info(struct utsname *system, struct text message)
{
	const struct fields names = fields_of(fields_of(message).bytes[SYSTEM_INFO_UTSNAME]);

	if (!names.present)
		return;
	COPY(system->sysname, names.bytes[UTSNAME_SYSNAME]);
	COPY(system->version, names.bytes[UTSNAME_VERSION]);
	COPY(system->release, names.bytes[UTSNAME_RELEASE]);
	COPY(system->machine, names.bytes[UTSNAME_MACHINE]);
}

/* A file has FtraceStats at its start and at its end. Its own counts are the difference. */
static void take_ftrace_stats(struct trace_metadata *metadata, struct text message)
{
	const bool is_end = fields_of(message).value[FTRACE_STATS_PHASE] == PHASE_END_OF_TRACE;
	struct trailer *trailer = &metadata->trailer;

	for_each_field(field, message) {
		const struct fields stats = fields_of(field.bytes);
		const uint64_t cpu = stats.value[FTRACE_CPU_STATS_CPU];
		struct rs_cpu_count count = {
			.cpu = (uint32_t)cpu,
			.recorded = stats.value[FTRACE_CPU_STATS_READ_EVENTS],
			.lost = stats.value[FTRACE_CPU_STATS_OVERRUN],
		};

		if (field.number != FTRACE_STATS_CPU_STATS || cpu >= MAX_CPUS)
			continue;
		if (is_end) {
			count.recorded -= metadata->counts[cpu].recorded;
			count.lost -= metadata->counts[cpu].lost;
			trailer->cpu_count = MAX(trailer->cpu_count, count.cpu + 1);
		}
		metadata->counts[cpu] = count;
		trailer->cpus = metadata->counts;
	}
}

/* Finds the sampling frequency in a TracePacketDefaults message. */
static void take_packet_defaults(struct trace_info *info, struct text message)
{
	for_each_field(field, message) {
		struct text timebase;

		if (field.number != TRACE_PACKET_DEFAULTS_PERF_SAMPLE_DEFAULTS)
			continue;
		timebase = fields_of(field.bytes).bytes[PERF_SAMPLE_DEFAULTS_TIMEBASE];
		info->frequency =
			(uint32_t)fields_of(timebase).value[PERF_EVENTS_TIMEBASE_FREQUENCY];
	}
}

void trace_metadata_take(struct trace_metadata *metadata, uint32_t number, struct text message)
{
	switch (number) {
	case TRACE_PACKET_RINGSIDE:
		take_ringside(metadata, message);
		break;
	case TRACE_PACKET_CLOCK_SNAPSHOT:
		if (!metadata->info.start_realtime)
			take_clock_snapshot(&metadata->info, message);
		break;
	case TRACE_PACKET_SYSTEM_INFO:
		take_system_info(&metadata->info.system, message);
		break;
	case TRACE_PACKET_FTRACE_STATS:
		take_ftrace_stats(metadata, message);
		break;
	case TRACE_PACKET_TRACE_PACKET_DEFAULTS:
		take_packet_defaults(&metadata->info, message);
		break;
	default:
		break;
	}
}

uint64_t trace_metadata_lost(const struct trace_metadata *metadata)
{
	uint64_t lost = 0;

	for (size_t cpu = 0; cpu < metadata->trailer.cpu_count; cpu++)
		lost += metadata->counts[cpu].lost;
	return lost;
}

bool trace_metadata_has_loss(const struct trace_metadata *metadata)
{
	return trace_metadata_lost(metadata) || metadata->has_gaps;
}
