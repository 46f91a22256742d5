// SPDX-License-Identifier: MIT
#include "perfetto/trace_info.h"

#include "perfetto/constants.h"
#include "perfetto/packet.h"
#include "uapi/version.h"

/* Writes ringside's own packet, which says who wrote the file and what was asked for. */
static void write_format(struct output *output, const struct trace_info *info)
{
	Pb__Ringside ringside = PB__RINGSIDE__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;
	char *events[RS_TYPES], *stacks[RS_STACK_KINDS];

	SET_FIELD(&ringside, format_version, TRACE_FORMAT_VERSION);
	ringside.writer_version = (char *)RS_VERSION;
	ringside.host = (char *)info->system.nodename;
	ringside.boot_id = (char *)info->boot_id;
	ringside.tracepoints = info->tracepoint_names;
	if (info->start_log_time)
		SET_FIELD(&ringside, start_log_time, info->start_log_time);
	if (info->has_policies)
		SET_FIELD(&ringside, has_policies, true);
	if (info->is_live)
		SET_FIELD(&ringside, is_live, true);
	if (info->lasts_for_command)
		SET_FIELD(&ringside, lasts_for_command, true);
	ringside.events = events;
	ringside.stacks = stacks;
	for_each_event_type(type)
		if (rs_events_has(&info->events, type))
			events[ringside.n_events++] = (char *)event_table[type].name;
	for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++)
		if (info->stack_kinds & 1u << kind)
			stacks[ringside.n_stacks++] = (char *)stack_kind_names[kind];
	packet.ringside = &ringside;
	/* If files are joined, this ends the clock that the one before has left running. */
	SET_FIELD(&packet, sequence_flags, SEQ_INCREMENTAL_STATE_CLEARED);
	output_packet(output, SEQUENCE_RECORDED, info->start_time, &packet);
}

/* Writes each clock's reading at the start, so that a reader can convert between them. */
static void write_clocks(struct output *output, const struct trace_info *info)
{
	Pb__ClockSnapshot__Clock boot = PB__CLOCK_SNAPSHOT__CLOCK__INIT, real = boot,
				 monotonic = boot;
	Pb__ClockSnapshot__Clock *clocks[] = { &boot, &real, &monotonic };
	Pb__ClockSnapshot snapshot = PB__CLOCK_SNAPSHOT__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	boot.clock_id = BUILTIN_CLOCK_BOOTTIME;
	boot.timestamp = info->start_time;
	real.clock_id = BUILTIN_CLOCK_REALTIME;
	real.timestamp = info->start_realtime;
	monotonic.clock_id = BUILTIN_CLOCK_MONOTONIC;
	monotonic.timestamp = info->start_monotonic;
	snapshot.clocks = clocks;
	snapshot.n_clocks = ARRAY_SIZE(clocks);
	if (!info->start_monotonic)
		snapshot.n_clocks--;
	SET_FIELD(&snapshot, primary_trace_clock, BUILTIN_CLOCK_BOOTTIME);
	packet.clock_snapshot = &snapshot;
	output_packet(output, SEQUENCE_RECORDED, info->start_time, &packet);
}

/* Perfetto needs the kernel's release to decode the states of threads. */
static void write_system(struct output *output, const struct trace_info *info)
{
	Pb__Utsname names = PB__UTSNAME__INIT;
	Pb__SystemInfo system = PB__SYSTEM_INFO__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	names.sysname = (char *)info->system.sysname;
	names.version = (char *)info->system.version;
	names.release = (char *)info->system.release;
	names.machine = (char *)info->system.machine;
	system.utsname = &names;
	packet.system_info = &system;
	output_packet(output, SEQUENCE_RECORDED, info->start_time, &packet);
}

void trace_info_add_disk(struct trace_info *info, uint32_t dev, struct text name)
{
	struct rs_disk *disk = info->disks;

	while (disk < info->disks + info->disk_count && disk->dev != dev)
		disk++;
	if (disk < info->disks + info->disk_count) {
		if (!text_is(name, disk->name))
			disk->name[0] = '\0';
	} else if (info->disk_count < MAX_NAMED_DISKS) {
		info->disk_count++;
		disk->dev = dev;
		copy_text(disk->name, sizeof(disk->name), name.start, name.size);
	}
}

void write_disk_name(struct output *output, uint64_t time, const struct rs_disk *disk)
{
	Pb__Ringside__Disk named = PB__RINGSIDE__DISK__INIT, *list = &named;
	Pb__Ringside ringside = PB__RINGSIDE__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;
	char name[RS_DISK_NAME_SIZE];

	copy_text(name, sizeof(name), disk->name, sizeof(disk->name));
	named.dev = disk->dev;
	named.name = name;
	ringside.disks = &list;
	ringside.n_disks = 1;
	packet.ringside = &ringside;
	output_packet(output, SEQUENCE_RECORDED, time, &packet);
}

void write_flush_time(struct output *output, uint64_t time)
{
	Pb__Ringside ringside = PB__RINGSIDE__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	SET_FIELD(&ringside, flush_time, time);
	packet.ringside = &ringside;
	output_packet(output, SEQUENCE_RECORDED, time, &packet);
}

void write_header(struct output *output, const struct trace_info *info)
{
	write_format(output, info);
	output_compress(output, info->compress);
	write_clocks(output, info);
	write_system(output, info);
	for (size_t i = 0; i < info->disk_count; i++)
		write_disk_name(output, info->start_time, &info->disks[i]);
}

/* Writes one CPU's counts. Perfetto wants them at both ends, and shows the difference. */
static void write_counts(struct output *output, uint32_t phase, uint64_t time,
			 const struct rs_cpu_count *count)
{
	Pb__FtraceCpuStats cpu = PB__FTRACE_CPU_STATS__INIT, *list = &cpu;
	Pb__FtraceStats stats = PB__FTRACE_STATS__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	cpu.cpu = count->cpu;
	cpu.overrun = count->lost;
	cpu.read_events = count->recorded;
	stats.phase = phase;
	stats.cpu_stats = &list;
	stats.n_cpu_stats = 1;
	packet.ftrace_stats = &stats;
	output_packet(output, SEQUENCE_RECORDED, time, &packet);
}

void write_trailer(struct output *output, uint64_t start_time, const struct trailer *trailer)
{
	Pb__Ringside ringside = PB__RINGSIDE__INIT;
	Pb__TracePacket packet = PB__TRACE_PACKET__INIT;

	for (size_t i = 0; i < trailer->cpu_count; i++) {
		write_counts(output, PHASE_START_OF_TRACE, start_time,
			     &(struct rs_cpu_count){ .cpu = trailer->cpus[i].cpu });
		write_counts(output, PHASE_END_OF_TRACE, trailer->time, &trailer->cpus[i]);
	}

	output_compress(output, false);
	SET_FIELD(&ringside, is_whole, trailer->is_whole);
	SET_FIELD(&ringside, skipped_markers, trailer->skipped_markers);
	SET_FIELD(&ringside, missed_returns, trailer->missed_returns);
	packet.ringside = &ringside;
	output_packet(output, SEQUENCE_RECORDED, trailer->time, &packet);
	output_flush(output);
}
