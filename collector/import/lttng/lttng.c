// SPDX-License-Identifier: MIT
/* The way from a CTF message to its converter, or else to an instant. */
#include "import/import.h"

#if WITH_BABELTRACE
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "import/lttng/ctf.h"
#include "import/lttng/lttng.h"

#define EVENTS_PER_LOOK 16384
#define PROGRESS_PERIOD_NS (200 * NS_PER_MS)
/* A state dump takes less, and may have been lost. */
#define DUMP_TAKES_NS (2 * NS_PER_S)

/* What to do with the events of one class. */
struct recipe {
	const struct conversion *conversion; /* may be NULL */
	bool is_kernel;
	uint32_t traced_pid;
	char traced_name[RS_COMM_SIZE];
	const char *full_name;
	enum te_type type;
	struct text name;
};

struct importer {
	struct lttng lttng;
	struct ctf ctf;
	struct destination *destination;
	struct trace_info info;
	struct map recipes;
	int64_t origin; /* of our clock, on the recording's */
	bool has_failed;
	uint64_t read, converted, user_events, instants, lost_events, lost_packets;
	uint64_t shown_at;
};

bool lttng_emit_text(struct lttng *lttng, enum rs_type type, const void *fields, const char *text)
{
	struct event *event = &lttng->event;

	event->type = type;
	event->fields = fields;
	event->text = text;
	event->text_size = (uint32_t)strnlen(text, RS_MAX_COMMAND_LINE);
	writer_add(lttng->writer, event);
	/* Perfetto orders by time alone, so no two get the same. */
	event->time += type != RS_TASK_FOUND;
	return true;
}

bool lttng_emit(struct lttng *lttng, enum rs_type type, const void *fields)
{
	return lttng_emit_text(lttng, type, fields, "");
}

struct track_event *lttng_track_event(struct lttng *lttng, enum te_type type, struct text name)
{
	static const char *const identity[] = { "tid", "vtid", "pid", "vpid", "procname", NULL };
	const bool is_qt = lttng->name[0] == 'q' && lttng->name[1] == 't';

	track_event_init(&lttng->te, type, name);
	lttng->texts.used = 0;
	payload_add_annotations(&lttng->te, &lttng->texts, lttng->payload,
				identity + ARRAY_SIZE(identity) - 1, is_qt);
	for (size_t i = 0; i < ARRAY_SIZE(lttng->contexts); i++)
		payload_add_annotations(&lttng->te, &lttng->texts, lttng->contexts[i], identity,
					false);
	return &lttng->te;
}

static const struct conversion *conversion_for(const char *name)
{
	static const struct conversion *const tables[] = { task_conversions, device_conversions,
							   call_conversions };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct conversion *each = tables[i]; each->pattern; each++)
			if (!fnmatch(each->pattern, name, 0))
				return each;
	return NULL;
}

/* The metadata names each event that was turned on, in quotes. A user's has a colon in its name. */
static void learn_events(struct importer *importer)
{
	struct text rest = text_of(importer->ctf.metadata);
	char name[128];

	while (text_split(&rest, '"'), rest.size) {
		const struct text quoted = text_split(&rest, '"');
		const struct conversion *conversion;

		copy_text(name, sizeof(name), quoted.start, quoted.size);
		conversion = strchr(name, ':') ? NULL : conversion_for(name);
		if (conversion)
			rs_events_add(&importer->info.events, conversion->type);
		else if (strchr(name, ':'))
			rs_events_add(&importer->info.events, RS_MARKER);
		importer->lttng.has_waking |= !strcmp(name, "sched_waking");
		importer->lttng.awaits_dump |= !strcmp(name, "lttng_statedump_process_state");
	}
}

static const bt_value *in_environment(const bt_trace *trace, const char *name)
{
	return bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
}

static const char *text_of_value(const bt_value *value)
{
	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static bool is_of_kernel(const bt_stream *stream)
{
	const bt_trace *trace = bt_stream_borrow_trace_const(stream);

	return !strcmp(text_of_value(in_environment(trace, "domain")), "kernel") ||
	       !strcmp(text_of_value(in_environment(trace, "tracer_name")), "lttng-modules");
}

static void learn_system(struct importer *importer, const bt_stream *stream)
{
	const bt_trace *trace = bt_stream_borrow_trace_const(stream);
	struct utsname *system = &importer->info.system;
	char *minor;

	if (!system->nodename[0])
		copy_text(system->nodename, sizeof(system->nodename),
			  text_of_value(in_environment(trace, "hostname")), SIZE_MAX);
	if (!is_of_kernel(stream))
		return;
	copy_text(system->version, sizeof(system->version),
		  text_of_value(in_environment(trace, "kernel_release")), SIZE_MAX);
	importer->lttng.kernel_version = 1000 * (unsigned int)strtoul(system->version, &minor, 10);
	importer->lttng.kernel_version += *minor ? (unsigned int)strtoul(minor + 1, &minor, 10) : 0;
	/* The states that we write are those of 4.14 on, and Perfetto reads them by this. */
	snprintf(system->release, sizeof(system->release),
		 importer->lttng.kernel_version >= 4014 && *minor == '.' ? "%.50s" :
									   "4.14.0 (%.50s)",
		 system->version);
}

static void name_address(void *context, uint64_t address, char *name, size_t room)
{
	snprintf(name, room, "0x%" PRIx64, address);
}

/* Our times are those of LTTng's monotonic clock, whose uuid is the boot's id. */
static bool begin(struct importer *importer, const bt_stream *stream, int64_t time)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	const uint8_t *uuid = clock ? bt_clock_class_get_uuid(clock) : NULL;
	struct trace_info *info = &importer->info;
	char *id = info->boot_id;
	int fd;

	if (!clock || bt_clock_class_cycles_to_ns_from_origin(clock, 0, &importer->origin) ||
	    importer->origin >= time)
		importer->origin = time - 1;
	for (size_t i = 0; uuid && i < 16; i++)
		id += snprintf(id, 4, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
			       uuid[i]);
	info->start_time = info->start_monotonic = (uint64_t)(time - importer->origin);
	info->start_realtime = (uint64_t)MAX(time, 0);
	info->cpu_limit = MAX_LTTNG_CPUS;
	info->compress = importer->destination->compress;
	info->name_function = name_address;
	copy_text(info->system.sysname, sizeof(info->system.sysname), "Linux", SIZE_MAX);

	fd = importer->destination->create(importer->destination->context);
	importer->has_failed = fd < 0;
	if (fd >= 0)
		importer->lttng.writer = writer_new(fd, info);
	return fd >= 0;
}

static void set_state(struct lttng *lttng, enum rs_cpu_status status, uint8_t dropped_below)
{
	struct lttng_cpu *cpu = &lttng->cpus[lttng->event.cpu];
	const uint64_t time = lttng->event.time;

	if (dropped_below) {
		cpu->current = cpu->irq_depth = 0;
		cpu->knows_current = cpu->in_softirq = false;
	}
	cpu->state = (struct rs_cpu_state){ dropped_below ? cpu->state.lost : cpu->lost, status,
					    dropped_below, 120 };
	lttng->event.tid = cpu->current;
	lttng_emit(lttng, RS_CPU_STATE, &cpu->state);
	lttng->event.time = time + (lttng->has_switches && !dropped_below);
}

/* Returns false if there is nowhere to write. */
static bool move_to(struct importer *importer, const struct ctf_stream *source,
		    const bt_stream *stream)
{
	struct lttng *lttng = &importer->lttng;

	if (!lttng->writer && !begin(importer, stream, source->time))
		return false;
	lttng->event.cpu = source->cpu;
	if (source->time > importer->origin)
		lttng->event.time = MAX(lttng->event.time,
					(uint64_t)source->time - (uint64_t)importer->origin);
	if (lttng->event.time > importer->info.start_time + DUMP_TAKES_NS)
		lttng->awaits_dump = false;
	if (!lttng->cpus[source->cpu].state.status)
		set_state(lttng, RS_CPU_RECORDING, 0);
	return true;
}

/* A gap in the kernel's events lasts until that CPU's next. A packet had one event at least. */
static bool take_loss(struct importer *importer, const struct ctf_stream *source,
		      const bt_stream *stream, uint64_t count)
{
	if (!move_to(importer, source, stream))
		return false;
	importer->lttng.cpus[source->cpu].lost += count;
	set_state(&importer->lttng, RS_CPU_RECORDING,
		  is_of_kernel(stream) ? RS_TIER_IDENTITY :
					 importer->lttng.cpus[source->cpu].state.dropped_below);
	return true;
}

static const struct recipe *recipe_for(struct importer *importer, const bt_event *event)
{
	static const char *const suffixes[] = { "_entry", "_exit", "_begin", "_end" };
	const bt_event_class *class = bt_event_borrow_class_const(event);
	struct recipe *recipe = map_get(&importer->recipes, (uintptr_t) class, sizeof(*recipe));
	const char *name = bt_event_class_get_name(class);
	const bt_trace *trace;
	const bt_value *pid;

	if (recipe->type)
		return recipe;
	/* It must outlive its stream, or another could get its address. */
	bt_event_class_get_ref(class);
	trace = bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event));
	pid = in_environment(trace, "vpid");
	recipe->is_kernel = is_of_kernel(bt_event_borrow_stream_const(event));
	recipe->conversion = recipe->is_kernel && name ? conversion_for(name) : NULL;
	recipe->traced_pid = pid && bt_value_is_signed_integer(pid) ?
				     (uint32_t)bt_value_integer_signed_get(pid) :
				     0;
	copy_text(recipe->traced_name, sizeof(recipe->traced_name),
		  text_of_value(in_environment(trace, "procname")), SIZE_MAX);
	recipe->full_name = name ? name : "event";
	recipe->name = text_of(recipe->full_name);
	recipe->type = TE_INSTANT;
	for (size_t i = 0;
	     !recipe->is_kernel && recipe->type == TE_INSTANT && i < ARRAY_SIZE(suffixes); i++) {
		const size_t size = recipe->name.size - MIN(strlen(suffixes[i]), recipe->name.size);
		char *other = xasprintf("\"%.*s%s\"", (int)size, recipe->full_name,
					suffixes[i ^ 1]);

		/* Without its other half in the recording, it is no pair's. */
		if (size && !strcmp(recipe->full_name + size, suffixes[i]) &&
		    strstr(importer->ctf.metadata, other)) {
			recipe->name.size = size;
			recipe->type = i % 2 ? TE_SLICE_END : TE_SLICE_BEGIN;
		}
		free(other);
	}
	return recipe;
}

static void add_unconverted(struct importer *importer, const struct recipe *recipe)
{
	struct lttng *lttng = &importer->lttng;
	struct track_event *te;

	if (!recipe->is_kernel)
		lttng_meet_thread(lttng);
	te = lttng_track_event(lttng, recipe->type, recipe->name);
	te->category = recipe->is_kernel ? STR_KERNEL : STR_USER;
	if (recipe->is_kernel && lttng->knows_thread)
		track_event_add_int(te, STR_CURRENT_TID, lttng->event.tid);
	writer_add_track_event(lttng->writer, &lttng->event,
			       recipe->is_kernel ? PLACE_KERNEL : PLACE_USER, te);
	importer->instants += recipe->is_kernel;
	importer->user_events += !recipe->is_kernel;
}

static void show_progress(struct importer *importer)
{
	const uint64_t now = read_clock(CLOCK_MONOTONIC);

	if (now < importer->shown_at + PROGRESS_PERIOD_NS || !isatty(STDERR_FILENO))
		return;
	importer->shown_at = now;
	fprintf(stderr, "\r\033[KImporting %s: %s events, %s of the recording. ",
		format_size(importer->ctf.bytes).text, format_count(importer->read).text,
		format_duration(importer->lttng.event.time - importer->info.start_time).text);
}

static bool take_event(struct importer *importer, const struct ctf_stream *source,
		       const bt_event *event)
{
	const struct recipe *recipe = recipe_for(importer, event);
	struct lttng *lttng = &importer->lttng;

	if (!move_to(importer, source, bt_event_borrow_stream_const(event)))
		return false;
	if (recipe->is_kernel && lttng->cpus[source->cpu].state.dropped_below)
		set_state(lttng, RS_CPU_RECORDING, 0);
	lttng->cpus[source->cpu].recorded++;
	lttng->name = recipe->full_name;
	lttng->traced_name = recipe->traced_name;
	lttng->payload = bt_event_borrow_payload_field_const(event);
	lttng->contexts[0] = bt_event_borrow_common_context_field_const(event);
	lttng->contexts[1] = bt_event_borrow_specific_context_field_const(event);
	lttng_find_thread(lttng, recipe->is_kernel, recipe->traced_pid);
	if (recipe->conversion && recipe->conversion->convert(lttng, recipe->conversion->type))
		importer->converted++;
	else
		add_unconverted(importer, recipe);

	if (++importer->read % EVENTS_PER_LOOK)
		return true;
	show_progress(importer);
	return !writer_totals(lttng->writer).error;
}

static bool take_message(void *context, struct ctf_stream *source, const bt_message *message)
{
	struct importer *importer = context;
	uint64_t count = 1;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return take_event(importer, source, bt_message_event_borrow_event_const(message));
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		learn_system(importer, bt_message_stream_beginning_borrow_stream_const(message));
		return true;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		source->cpu =
			(uint32_t)payload_number(
				bt_packet_borrow_context_field_const(
					bt_message_packet_beginning_borrow_packet_const(message)),
				"cpu_id") %
			MAX_LTTNG_CPUS;
		return true;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		count = bt_message_discarded_events_get_count(message, &count) ? count : 1;
		importer->lost_events += count;
		return take_loss(importer, source,
				 bt_message_discarded_events_borrow_stream_const(message), count);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		count = bt_message_discarded_packets_get_count(message, &count) ? count : 1;
		importer->lost_packets += count;
		return take_loss(importer, source,
				 bt_message_discarded_packets_borrow_stream_const(message), count);
	default:
		return true;
	}
}

static void finish(struct importer *importer)
{
	struct rs_cpu_count counts[MAX_LTTNG_CPUS];
	struct lttng *lttng = &importer->lttng;
	const uint64_t end = lttng->event.time;
	size_t count = 0;

	for (uint32_t cpu = 0; cpu < MAX_LTTNG_CPUS; cpu++) {
		if (!lttng->cpus[cpu].state.status)
			continue;
		lttng->event.cpu = cpu;
		lttng->event.time = end;
		set_state(lttng, RS_CPU_STOPPED, 0);
		counts[count++] = (struct rs_cpu_count){ lttng->cpus[cpu].recorded,
							 lttng->cpus[cpu].lost, cpu };
	}
	if (importer->ctf.is_damaged)
		writer_set_truncated(lttng->writer);
	writer_finish(lttng->writer, end, counts, count);
	importer->destination->bytes = writer_totals(lttng->writer).bytes;
	importer->destination->error = writer_totals(lttng->writer).error;
	writer_free(lttng->writer);

	fprintf(stderr, "%sRead %s events from %zu streams, over %s.\n",
		importer->shown_at ? "\r\033[K" : "", format_count(importer->read).text,
		importer->ctf.stream_count, format_duration(end - importer->info.start_time).text);
	fprintf(stderr,
		"Wrote %s as the kernel's tracks, %s as other kernel events, and %s as user events.\n",
		format_count(importer->converted).text, format_count(importer->instants).text,
		format_count(importer->user_events).text);
	if (importer->lost_events || importer->lost_packets)
		fprintf(stderr,
			"LTTng had discarded %s events, and %s packets are missing. The trace marks the gaps.\n",
			format_count(importer->lost_events).text,
			format_count(importer->lost_packets).text);
}

static void destroy(struct importer *importer)
{
	struct lttng *lttng = &importer->lttng;

	map_for_each(&importer->recipes, entry)
		bt_event_class_put_ref((const bt_event_class *)(uintptr_t)entry->key);
	map_destroy_and_free(&importer->recipes);
	map_for_each(&lttng->tasks, entry)
		lttng_close_files(entry->pointer);
	map_destroy_and_free(&lttng->tasks);
	map_destroy(&lttng->requests);
	map_destroy(&lttng->disks);
	map_destroy(&lttng->file_tables);
	free(lttng->free_requests);
	ctf_close(&importer->ctf);
	free(importer);
}

int import_lttng(const char *folder, struct destination *destination)
{
	struct importer *importer = xcalloc(1, sizeof(*importer));
	int result = ctf_open(&importer->ctf, folder);

	importer->destination = destination;
	map_init(&importer->recipes);
	map_init(&importer->lttng.tasks);
	map_init(&importer->lttng.requests);
	map_init(&importer->lttng.disks);
	map_init(&importer->lttng.file_tables);
	if (!result) {
		learn_events(importer);
		importer->lttng.has_switches = rs_events_has(&importer->info.events, RS_SWITCH);
		importer->ctf.take = take_message;
		importer->ctf.context = importer;
		result = ctf_run(&importer->ctf);
	}
	if (importer->lttng.writer)
		finish(importer);
	else if (!result && !importer->has_failed && !importer->ctf.is_damaged)
		result = fail(
			"%s has no events.\nWhen recording, turn some on with 'lttng enable-event'.",
			folder);
	result = result || importer->has_failed || importer->ctf.is_damaged ? -1 : 0;
	destroy(importer);
	return result;
}
#else
#include "base/optional.h"

int import_lttng(const char *folder, struct destination *destination)
{
	return check_is_built(LIBRARY_BABELTRACE, "importing a folder");
}
#endif
