// SPDX-License-Identifier: MIT
/*
 * Imports trace-cmd's trace.dat, which libtracecmd reads. The first pass finds the events that are
 * used, since the writer must know those from its start, and the second one writes.
 */
#include "import/import.h"

#if WITH_TRACECMD
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <trace-cmd.h>

#include "base/units.h"
#include "formats/format.h"
#include "import/tracecmd/conversions.h"

#define MAX_BUFFERS 64
#define MAX_DAT_CPUS 1024
/* trace-cmd record --date moves the times to the epoch. No board has been up since 2001. */
#define MIN_DATE_NS (1000000000 * NS_PER_S)

struct dat_cpu {
	struct rs_cpu_count count;
	struct rs_cpu_state state;
};

struct importer {
	const char *path;
	struct tracecmd_input *buffers[MAX_BUFFERS]; /* the top one, and then its instances */
	int buffer_count;
	struct tep_handle *tep;

	struct tracepoints tracepoints;
	struct map numbers; /* 1 + an index in ->tracepoints, by 1 + the event's id */
	const struct conversion *conversions[RS_MAX_TRACEPOINTS];
	struct trace_info info;
	uint64_t end;
	uint64_t read, left_out, lost;

	struct converter converter;
	struct dat_cpu cpus[MAX_DAT_CPUS];
};

static int open_buffers(struct importer *importer)
{
	struct tracecmd_input *top = tracecmd_open(importer->path, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!top)
		return fail(
			"%s is damaged, or its version of trace.dat is unknown to libtracecmd.\n"
			"Check it with: trace-cmd report",
			importer->path);
	importer->buffers[importer->buffer_count++] = top;
	importer->tep = tracecmd_get_tep(top);
	if (tep_is_file_bigendian(importer->tep))
		return fail("%s is from a big-endian machine.\nRead it with: trace-cmd report",
			    importer->path);
	for (int i = 0; i < MIN(tracecmd_buffer_instances(top), MAX_BUFFERS - 1); i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(top, i);

		if (instance)
			importer->buffers[importer->buffer_count++] = instance;
	}
	return 0;
}

static void close_buffers(struct importer *importer)
{
	while (importer->buffer_count)
		tracecmd_close(importer->buffers[--importer->buffer_count]);
}

/* Returns the number of the record's event, after learning its format if it is new; or -1. */
static int number_of(struct importer *importer, struct tep_record *record, int cpu)
{
	struct tracepoint tracepoint;
	const struct tep_event *event;
	struct map_entry *entry;

	if (record->size < (int)RS_COMMON_FIELDS_SIZE || cpu < 0 || cpu >= MAX_DAT_CPUS)
		return -1;
	entry = map_insert(&importer->numbers, (uint64_t)tep_data_type(importer->tep, record) + 1);
	if (entry->number || importer->tracepoints.count == RS_MAX_TRACEPOINTS)
		return (int)entry->number - 1;
	event = tep_find_event_by_record(importer->tep, record);
	if (!event)
		return -1;
	format_describe(&tracepoint, event);
	importer->conversions[importer->tracepoints.count] = conversion_for(tracepoint.name);
	importer->converter.has_waking |= !strcmp(tracepoint.name, "sched:sched_waking");
	tracepoints_add(&importer->tracepoints, &tracepoint);
	entry->number = importer->tracepoints.count;
	return (int)entry->number - 1;
}

static int survey_record(struct tracecmd_input *buffer, struct tep_record *record, int cpu,
			 void *data)
{
	struct importer *importer = data;
	const int number = number_of(importer, record, cpu);
	struct trace_info *info = &importer->info;

	if (number < 0)
		return 0;
	if (importer->conversions[number])
		rs_events_add(&info->events, importer->conversions[number]->type);
	info->start_time = MIN(info->start_time, MAX(record->ts, 1));
	info->cpu_limit = MAX(info->cpu_limit, (uint32_t)cpu + 1);
	return 0;
}

static void set_cpu_state(struct importer *importer, enum rs_cpu_status status,
			  uint8_t dropped_below)
{
	struct converter *converter = &importer->converter;
	struct dat_cpu *cpu = &importer->cpus[converter->event.cpu];

	cpu->state = (struct rs_cpu_state){ cpu->count.lost, status, dropped_below, DEFAULT_PRIO };
	converter->running[converter->event.cpu] = converter->event.tid;
	converter_emit(converter, RS_CPU_STATE, &cpu->state, text_of(""));
}

/* ftrace tells of a loss only at the next record, so its gap is drawn as a moment. */
static void take_loss(struct importer *importer, long long missed)
{
	struct dat_cpu *cpu = &importer->cpus[importer->converter.event.cpu];
	const uint64_t count = (uint64_t)MAX(missed, 1); /* It is -1 if ftrace did not count. */

	set_cpu_state(importer, RS_CPU_RECORDING, RS_TIER_IDENTITY);
	cpu->count.lost += count;
	importer->lost += count;
	set_cpu_state(importer, RS_CPU_RECORDING, 0);
}

static int write_record(struct tracecmd_input *buffer, struct tep_record *record, int cpu,
			void *data)
{
	struct importer *importer = data;
	struct converter *converter = &importer->converter;
	const int number = number_of(importer, record, cpu);
	const struct conversion *conversion;
	int flags;

	if (number < 0) {
		importer->left_out++;
		return 0;
	}
	converter->event.time = MAX(converter->event.time, record->ts);
	converter->event.cpu = (uint32_t)cpu;
	converter->event.tid = (uint32_t)tep_data_pid(importer->tep, record);
	if (!map_find(&converter->tasks, converter->event.tid)->key)
		converter_meet(
			converter, converter->event.tid,
			text_of(tep_data_comm_from_pid(importer->tep, (int)converter->event.tid)));
	if (importer->cpus[cpu].state.status == RS_CPU_UNSEEN)
		set_cpu_state(importer, RS_CPU_RECORDING, 0);
	if (record->missed_events)
		take_loss(importer, record->missed_events);

	flags = tep_data_flags(importer->tep, record);
	converter->irq_context = flags & RS_IN_HARDIRQ ? RS_IN_HARDIRQ : flags & RS_IN_SOFTIRQ;
	converter->tracepoint = &importer->tracepoints.all[number];
	converter->record =
		(struct text){ (const char *)record->data + RS_COMMON_FIELDS_SIZE,
			       MIN((size_t)record->size - RS_COMMON_FIELDS_SIZE, RS_MAX_TEXT) };
	conversion = importer->conversions[number];
	if (!conversion || !conversion->convert(converter, conversion->type))
		converter_emit(converter, RS_TRACEPOINT,
			       &(struct rs_tracepoint){ (uint16_t)number, converter->irq_context },
			       converter->record);
	importer->cpus[cpu].count.recorded++;
	importer->read++;
	return 0;
}

static void name_function(void *context, uint64_t address, char *name, size_t room)
{
	const struct importer *importer = context;
	const char *found = tep_find_function(importer->tep, address);

	copy_text(name, room, found ? found : "", SIZE_MAX);
}

static void finish_trace(struct importer *importer, struct destination *destination)
{
	struct converter *converter = &importer->converter;
	struct rs_cpu_count counts[MAX_DAT_CPUS];
	size_t count = 0;

	importer->end = converter->event.time;
	for (uint32_t cpu = 0; cpu < importer->info.cpu_limit; cpu++) {
		if (importer->cpus[cpu].state.status == RS_CPU_UNSEEN)
			continue;
		converter->event = (struct event){ .time = importer->end,
						   .cpu = cpu,
						   .tid = converter->running[cpu] };
		set_cpu_state(importer, RS_CPU_STOPPED, 0);
		counts[count] = importer->cpus[cpu].count;
		counts[count++].cpu = cpu;
	}
	writer_finish(converter->writer, importer->end, counts, count);
	destination->bytes = writer_totals(converter->writer).bytes;
	destination->error = writer_totals(converter->writer).error;
}

static void describe_trace(struct importer *importer, char *names)
{
	struct trace_info *info = &importer->info;

	if (info->start_time >= MIN_DATE_NS)
		info->start_realtime = info->start_time;
	else
		info->start_monotonic = info->start_time; /* libtracecmd does not tell the clock. */
	/* Perfetto decodes threads' states by the release. They have been the same since this one. */
	info->system = (struct utsname){ .sysname = "Linux", .release = "4.14" };
	info->tracepoints = &importer->tracepoints;
	info->tracepoint_names = names;
	info->name_function = name_function;
	info->context = importer;
}

static int write_trace(struct importer *importer, struct destination *destination)
{
	struct converter *converter = &importer->converter;
	const int fd = destination->create(destination->context);
	char *names;

	if (fd < 0)
		return -1;
	/* Those that are converted are not listed, and make no slices of their own. */
	for (size_t i = 0; i < importer->tracepoints.count; i++)
		importer->tracepoints.all[i].is_refused =
			importer->conversions[i] && importer->conversions[i]->type != RS_TRACEPOINT;
	tracepoints_pair(&importer->tracepoints);
	names = tracepoints_list(&importer->tracepoints);
	describe_trace(importer, names);
	importer->info.compress = destination->compress;
	converter->writer = writer_new(fd, &importer->info);
	converter->running = xcalloc(importer->info.cpu_limit, sizeof(*converter->running));
	converter->event.time = importer->info.start_time;
	tracecmd_iterate_events_multi(importer->buffers, importer->buffer_count, write_record,
				      importer);
	finish_trace(importer, destination);
	writer_free(converter->writer);
	free(converter->running);
	free(names);

	fprintf(stderr, "Read %s events of %zu kinds, over %s.\n",
		format_count(importer->read).text, importer->tracepoints.count,
		format_duration(importer->end - importer->info.start_time).text);
	if (importer->lost)
		fprintf(stderr, "ftrace had lost at least %s events. The trace marks where.\n",
			format_count(importer->lost).text);
	if (importer->left_out)
		pr_warn("%s events are left out: they have no format, or are past the first %d kinds.",
			format_count(importer->left_out).text, RS_MAX_TRACEPOINTS);
	return 0;
}

static int run_import(struct importer *importer, struct destination *destination)
{
	if (open_buffers(importer))
		return -1;
	tracecmd_iterate_events_multi(importer->buffers, importer->buffer_count, survey_record,
				      importer);
	if (!importer->tracepoints.count)
		return fail(
			"%s has no events.\nWhen recording, turn some on with 'trace-cmd record -e'.",
			importer->path);
	close_buffers(importer);
	if (open_buffers(importer))
		return -1;
	return write_trace(importer, destination);
}

int import_trace_dat(const char *path, struct destination *destination)
{
	struct importer *importer = xcalloc(1, sizeof(*importer));
	int result;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	importer->path = path;
	importer->info.start_time = UINT64_MAX;
	map_init(&importer->numbers);
	map_init(&importer->converter.tasks);
	map_init(&importer->converter.disks);
	map_init(&importer->converter.hrtimers);
	result = run_import(importer, destination);
	close_buffers(importer);
	map_destroy(&importer->numbers);
	map_destroy_and_free(&importer->converter.tasks);
	map_destroy(&importer->converter.disks);
	map_destroy_and_free(&importer->converter.hrtimers);
	tracepoints_destroy(&importer->tracepoints);
	free(importer);
	return result;
}
#else
#include "base/optional.h"

int import_trace_dat(const char *path, struct destination *destination)
{
	return check_is_built(LIBRARY_TRACECMD, "importing a trace.dat");
}
#endif
