// SPDX-License-Identifier: MIT
/* Runs an import: takes each CTF message, follows time and loss, and prints the summary. */
#include "import/import.h"

#if WITH_BABELTRACE
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "import/lttng/dump.h"
#include "import/lttng/metadata.h"

/* After so many events, the importer shows its progress and looks for a failed write. */
#define EVENTS_PER_CHECK 16384
#define PROGRESS_PERIOD_NS (200 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

struct importer {
	struct lttng lttng;
	struct ctf ctf;
	struct destination *destination;
	struct trace_info info;
	struct map classes; /* struct event_class, by the address of its bt_event_class */
	int64_t origin; /* the time from the epoch that is 0 in our trace */
	bool has_failed; /* the output could not be created */
	uint64_t shown_at; /* when the progress was last shown, or 0 */

	/* Totals for the summary. */
	uint64_t read;
	uint64_t converted;
	uint64_t other_kernel_events;
	uint64_t user_events;
	uint64_t lost_events;
	uint64_t lost_packets;
};

/* LTTng records no kernel symbols, so a function is named by its address. */
static void name_address(void *context, uint64_t address, char *name, size_t room)
{
	snprintf(name, room, "0x%" PRIx64, address);
}

/* Creates the output, for a trace that starts at @time. Returns false if that fails. */
static bool start_trace(struct importer *importer, const bt_stream *stream, int64_t time)
{
	struct trace_info *info = &importer->info;
	int fd;

	importer->origin = metadata_read_clock(info, stream, time);
	info->cpu_limit = MAX_LTTNG_CPUS;
	info->compress = importer->destination->compress;
	info->name_function = name_address;

	fd = importer->destination->create(importer->destination->context);
	if (fd < 0) {
		importer->has_failed = true;
		return false;
	}
	importer->lttng.writer = writer_new(fd, info);
	return true;
}

/* Takes the CPU and the time of @source's message. Returns false if there is no output. */
static bool move_to(struct importer *importer, const struct ctf_stream *source,
		    const bt_stream *stream)
{
	struct lttng *lttng = &importer->lttng;

	if (!lttng->writer && !start_trace(importer, stream, source->time))
		return false;
	lttng->event.cpu = source->cpu;
	if (source->time > importer->origin)
		lttng->event.time = MAX(lttng->event.time,
					(uint64_t)source->time - (uint64_t)importer->origin);
	if (lttng->event.time > importer->info.start_time + MAX_DUMP_NS)
		lttng->awaits_dump = false;
	if (lttng->cpus[source->cpu].state.status == RS_CPU_UNSEEN)
		lttng_set_cpu_state(lttng, RS_CPU_RECORDING, 0);
	return true;
}

/* Counts @count lost events. A loss of kernel events is also a gap, until that CPU's next one. */
static bool take_loss(struct importer *importer, const struct ctf_stream *source,
		      const bt_stream *stream, uint64_t count)
{
	struct lttng_cpu *cpu = &importer->lttng.cpus[source->cpu];
	uint8_t dropped_below = RS_TIER_IDENTITY;

	if (!move_to(importer, source, stream))
		return false;
	cpu->lost += count;
	if (!metadata_is_kernel(stream))
		dropped_below = cpu->state.dropped_below;
	lttng_set_cpu_state(&importer->lttng, RS_CPU_RECORDING, dropped_below);
	return true;
}

static const struct event_class *class_of(struct importer *importer, const bt_event *event)
{
	const bt_event_class *key = bt_event_borrow_class_const(event);
	struct event_class *class = map_get(&importer->classes, (uintptr_t)key, sizeof(*class));

	if (!class->full_name) {
		/* Without a reference it would end with its stream, and its address be reused. */
		bt_event_class_get_ref(key);
		metadata_read_class(class, event, importer->ctf.metadata);
	}
	return class;
}

/* Writes a kernel event that has no counterpart of ours, as an instant on its CPU's track. */
static void add_kernel_event(struct lttng *lttng, const struct event_class *class)
{
	struct track_event *te = lttng_track_event(lttng, class->type, class->name);

	te->category = STR_KERNEL;
	if (lttng->knows_thread)
		track_event_add_int(te, STR_CURRENT_TID, lttng->event.tid);
	writer_add_track_event(lttng->writer, &lttng->event, PLACE_KERNEL, te);
}

static void add_user_event(struct lttng *lttng, const struct event_class *class)
{
	struct track_event *te;

	lttng_announce_thread(lttng);
	te = lttng_track_event(lttng, class->type, class->name);
	te->category = STR_USER;
	writer_add_track_event(lttng->writer, &lttng->event, PLACE_USER, te);
}

static void show_progress(struct importer *importer)
{
	const uint64_t now = read_clock(CLOCK_MONOTONIC);

	if (now < importer->shown_at + PROGRESS_PERIOD_NS || !isatty(STDERR_FILENO))
		return;
	importer->shown_at = now;
	fprintf(stderr, CLEAR_LINE "Importing %s: %s events, %s of the recording. ",
		format_size(importer->ctf.bytes).text, format_count(importer->read).text,
		format_duration(importer->lttng.event.time - importer->info.start_time).text);
}

/* Returns false if the output has failed. */
static bool take_event(struct importer *importer, const struct ctf_stream *source,
		       const bt_event *event)
{
	const struct event_class *class = class_of(importer, event);
	struct lttng *lttng = &importer->lttng;

	if (!move_to(importer, source, bt_event_borrow_stream_const(event)))
		return false;
	if (class->is_kernel && lttng->cpus[source->cpu].state.dropped_below)
		lttng_set_cpu_state(lttng, RS_CPU_RECORDING, 0);
	lttng->cpus[source->cpu].recorded++;
	lttng->name = class->full_name;
	lttng->procname = class->procname;
	lttng->payload = bt_event_borrow_payload_field_const(event);
	lttng->contexts[0] = bt_event_borrow_common_context_field_const(event);
	lttng->contexts[1] = bt_event_borrow_specific_context_field_const(event);
	lttng_find_thread(lttng, class->is_kernel, class->vpid);

	if (!class->is_kernel) {
		add_user_event(lttng, class);
		importer->user_events++;
	} else if (class->conversion &&
		   class->conversion->convert(lttng, class->conversion->type)) {
		importer->converted++;
	} else {
		add_kernel_event(lttng, class);
		importer->other_kernel_events++;
	}

	importer->read++;
	if (importer->read % EVENTS_PER_CHECK)
		return true;
	show_progress(importer);
	return !writer_totals(lttng->writer).error;
}

static uint32_t cpu_of_packet(const bt_message *message)
{
	const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);

	return (uint32_t)payload_number(bt_packet_borrow_context_field_const(packet), "cpu_id") %
	       MAX_LTTNG_CPUS;
}

static bool take_message(void *context, struct ctf_stream *source, const bt_message *message)
{
	struct importer *importer = context;
	uint64_t count;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return take_event(importer, source, bt_message_event_borrow_event_const(message));
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		metadata_read_system(&importer->lttng, &importer->info,
				     bt_message_stream_beginning_borrow_stream_const(message));
		return true;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		source->cpu = cpu_of_packet(message);
		return true;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		if (!bt_message_discarded_events_get_count(message, &count))
			count = 1;
		importer->lost_events += count;
		return take_loss(importer, source,
				 bt_message_discarded_events_borrow_stream_const(message), count);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		if (!bt_message_discarded_packets_get_count(message, &count))
			count = 1;
		importer->lost_packets += count;
		/* Each packet counts as one lost event, since it had at least that. */
		return take_loss(importer, source,
				 bt_message_discarded_packets_borrow_stream_const(message), count);
	default:
		return true;
	}
}

/* Stops every CPU, and ends the trace at the time @end. */
static void finish_trace(struct importer *importer, uint64_t end)
{
	struct rs_cpu_count counts[MAX_LTTNG_CPUS];
	struct lttng *lttng = &importer->lttng;
	size_t count = 0;

	for (uint32_t cpu = 0; cpu < MAX_LTTNG_CPUS; cpu++) {
		if (lttng->cpus[cpu].state.status == RS_CPU_UNSEEN)
			continue;
		lttng->event.cpu = cpu;
		lttng->event.time = end;
		lttng_set_cpu_state(lttng, RS_CPU_STOPPED, 0);
		counts[count++] = (struct rs_cpu_count){ lttng->cpus[cpu].recorded,
							 lttng->cpus[cpu].lost, cpu };
	}
	if (importer->ctf.is_damaged)
		writer_set_truncated(lttng->writer);
	writer_finish(lttng->writer, end, counts, count);
	importer->destination->bytes = writer_totals(lttng->writer).bytes;
	importer->destination->error = writer_totals(lttng->writer).error;
	writer_free(lttng->writer);
}

static void print_summary(const struct importer *importer, uint64_t end)
{
	if (importer->shown_at)
		fputs(CLEAR_LINE, stderr);
	fprintf(stderr, "Read %s events from %zu streams, over %s.\n",
		format_count(importer->read).text, importer->ctf.stream_count,
		format_duration(end - importer->info.start_time).text);
	fprintf(stderr,
		"Wrote %s as the kernel's tracks, %s as other kernel events, and %s as user events.\n",
		format_count(importer->converted).text,
		format_count(importer->other_kernel_events).text,
		format_count(importer->user_events).text);
	if (importer->lost_events || importer->lost_packets)
		fprintf(stderr,
			"LTTng had discarded %s events, and %s packets are missing. The trace marks the gaps.\n",
			format_count(importer->lost_events).text,
			format_count(importer->lost_packets).text);
}

/* Returns 0, or -1 after printing why. */
static int run_import(struct importer *importer, const char *folder)
{
	struct ctf *ctf = &importer->ctf;
	bool has_trace;
	int result;

	if (ctf_open(ctf, folder))
		return -1;
	metadata_read_events(&importer->lttng, &importer->info, ctf->metadata);
	if (importer->lttng.awaits_dump)
		dump_read_ahead(&importer->lttng, ctf);
	if (importer->lttng.dumped.count)
		importer->lttng.awaits_dump = false;
	ctf->take = take_message;
	ctf->context = importer;
	result = ctf_run(ctf);

	has_trace = importer->lttng.writer != NULL;
	if (has_trace) {
		const uint64_t end = importer->lttng.event.time;

		finish_trace(importer, end);
		print_summary(importer, end);
	}
	if (result || importer->has_failed || ctf->is_damaged)
		return -1;
	if (!has_trace)
		return fail(
			"%s has no events.\nWhen recording, turn some on with 'lttng enable-event'.",
			folder);
	return 0;
}

int import_lttng(const char *folder, struct destination *destination)
{
	struct importer *importer = xcalloc(1, sizeof(*importer));
	int result;

	importer->destination = destination;
	map_init(&importer->classes);
	lttng_init(&importer->lttng);

	result = run_import(importer, folder);

	map_for_each(&importer->classes, entry)
		bt_event_class_put_ref((const bt_event_class *)(uintptr_t)entry->key);
	map_destroy_and_free(&importer->classes);
	lttng_destroy(&importer->lttng);
	ctf_close(&importer->ctf);
	free(importer);
	return result;
}
#else
#include "base/optional.h"

int import_lttng(const char *folder, struct destination *destination)
{
	return check_is_built(LIBRARY_BABELTRACE, "importing a folder");
}
#endif
