// SPDX-License-Identifier: MIT
/* The two passes over a trace file, which reader.h describes. */
#include "reader/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/known_formats.h"
#include "base/units.h"
#include "reader/fields.h"
#include "trace.numbers.h"

/* A batch ends with the packet that brings it to this many bytes. */
#define BATCH_SIZE ((size_t)64 << 10)
/* How far back hold_sequence_state() looks for a reference that the batch already has. */
#define RECENT_SEQUENCE_STATES 3
/* Past this, a live trace's earliest items wait no longer. */
#define MAX_HELD_BYTES ((size_t)32 << 20)

/* Consecutive packets of the file, and their items. */
struct batch {
	char *bytes; /* a copy of the packets, which the items point into */
	struct item *items; /* in the file's order */
	size_t count;
	struct sequence_state **seq_states; /* references that keep the items' states alive */
	size_t seq_state_count;
	size_t size; /* of ->bytes and ->items */
	size_t refcount; /* one for each unfinished run, and one while it is being unpacked */
};

/* Consecutive items of a batch that are already in time order. */
struct run {
	uint64_t time; /* of ->next */
	uint64_t serial; /* its place in the file, among all runs */
	const struct item *next;
	const struct item *end;
	struct batch *batch;
};

/* Another recorder does not list the events that it recorded, so they are told from its items. */
static void note_foreign_event(struct rs_event_set *events, const struct item *item)
{
	if (item->kind == ITEM_SWITCH)
		rs_events_add(events, RS_SWITCH);
	else if (item->kind == ITEM_WAKING)
		rs_events_add(events, RS_WAKING);
	else if (item_is_ftrace(item, FTRACE_EVENT_IRQ_HANDLER_ENTRY))
		rs_events_add(events, RS_IRQ_ENTRY);
	else if (item_is_ftrace(item, FTRACE_EVENT_SOFTIRQ_ENTRY))
		rs_events_add(events, RS_SOFTIRQ_ENTRY);
	else if (item_is_ftrace(item, FTRACE_EVENT_SYS_ENTER))
		rs_events_add(events, RS_SYSCALL_ENTRY);
}

static bool is_event(const struct item *item)
{
	return item->kind != ITEM_PROCESS && item->kind != ITEM_THREAD;
}

/* Takes an item of the first pass. */
static void scan_item(void *context, const struct item *item)
{
	struct reader *reader = context;
	struct trace_metadata *metadata = &reader->unpacker.metadata;
	uint64_t *earliest = &reader->earliest[reader->batch_count - 1];

	*earliest = MIN(*earliest, item->time);
	metadata->highest_pid = MAX(metadata->highest_pid, item->tid);
	if (!metadata->is_ours)
		note_foreign_event(&metadata->info.events, item);
	if (is_event(item)) {
		metadata->event_count++;
		metadata->start = MIN(metadata->start, item->time);
		metadata->end = MAX(metadata->end, item->time);
	} else if (!metadata->is_ours) {
		uint32_t pid = item->tid;

		if (item->kind == ITEM_THREAD)
			pid = (uint32_t)fields_of(item->body).value[PROCESS_TREE_THREAD_TGID];
		map_insert(&reader->pids, item->tid)->number = pid;
	}
}

/* Makes the first pass. It must divide the packets into the same batches as copy_packets(). */
static void scan_file(struct reader *reader)
{
	struct trace_metadata *metadata = &reader->unpacker.metadata;
	size_t filled = BATCH_SIZE;
	struct text packet;

	reader->unpacker.take = scan_item;
	reader->unpacker.context = reader;
	while (metadata->format_version <= TRACE_FORMAT_VERSION &&
	       packets_next(&reader->packets, &packet)) {
		if (filled >= BATCH_SIZE) {
			reader->earliest = make_room(reader->earliest, reader->batch_count,
						     sizeof(*reader->earliest));
			reader->earliest[reader->batch_count++] = UINT64_MAX;
			filled = 0;
		}
		/* An empty packet must count for something, or a batch could grow without end. */
		filled += packet.size + 1;
		unpack_packet(&reader->unpacker, packet);
	}
	for (size_t i = reader->batch_count; i > 1; i--)
		reader->earliest[i - 2] = MIN(reader->earliest[i - 2], reader->earliest[i - 1]);
	if (!metadata->event_count)
		metadata->start = metadata->end = metadata->info.start_time;
	reader->ending = reader->packets.ending;
	reader->packet_count = reader->packets.count;
}

bool reader_is_whole(const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);

	return reader->ending == ENDING_CLEAN && (!metadata->is_ours || metadata->trailer.is_whole);
}

static int fail_no_trace(const struct packets *packets)
{
	char start[KNOWN_FORMAT_BYTES];
	const ssize_t size = pread(packets->fd, start, sizeof(start), 0);
	const struct known_format *format =
		known_format_of((struct text){ start, (size_t)MAX(size, 0) });

	if (format)
		return known_format_fail(format, packets->name);
	return fail(
		"%s is not a Perfetto trace, or has no kernel events.\n"
		"Give a file from 'ringside record'. For LTTng's or a log, see: ringside import --help",
		packets->name);
}

/* Refuses a file that cannot be read, and warns of one that can be read only in part. */
static int check_file(const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);
	const struct formatted span = format_duration(metadata->end - metadata->start);
	const char *name = reader->packets.name;

	if (metadata->format_version > TRACE_FORMAT_VERSION)
		return fail("%s has format %" PRIu64
			    ", and this ringside knows those up to %d.\nUse a later ringside.",
			    name, metadata->format_version, TRACE_FORMAT_VERSION);
	if (!reader->ending)
		return 0;
	if (reader->ending == ENDING_REFUSED)
		return -1;
	if (!reader->packets.position && reader->ending == ENDING_CLEAN)
		return fail("%s is empty.\nIts recording never began: see what that said.", name);
	if (!metadata->is_ours && !metadata->event_count && !metadata->info.start_time)
		return fail_no_trace(&reader->packets);
	if (reader->ending == ENDING_DAMAGED)
		pr_warn("%s is damaged near byte %s. Reading the %s before that.", name,
			format_count(reader->packets.position).text, span.text);
	else if (!reader_is_whole(reader))
		pr_warn("%s is cut short, or is still being written. Reading the %s that it has.",
			name, span.text);
	return 0;
}

/* Keeps @seq_state alive as long as @batch. A second reference to it would do no harm. */
static void hold_sequence_state(struct batch *batch, struct sequence_state *seq_state)
{
	const size_t count = batch->seq_state_count;

	for (size_t back = 1; back <= MIN(count, RECENT_SEQUENCE_STATES); back++)
		if (batch->seq_states[count - back] == seq_state)
			return;
	batch->seq_states = make_room((void *)batch->seq_states, count,
				      sizeof(struct sequence_state *));
	batch->seq_states[batch->seq_state_count++] = sequence_state_get(seq_state);
}

/* Takes an item of the second pass. */
static void add_item(void *context, const struct item *item)
{
	const struct reader *reader = context;
	struct batch *batch = reader->filling;

	batch->items = make_room(batch->items, batch->count, sizeof(*item));
	batch->items[batch->count++] = *item;
	if (item->kind != ITEM_SWITCH && item->kind != ITEM_WAKING)
		hold_sequence_state(batch, item->seq_state);
}

void reader_rewind(struct reader *reader)
{
	packets_rewind(&reader->packets);
	unpacker_rewind(&reader->unpacker);
	reader->unpacker.take = add_item;
	reader->batches_read = 0;
}

/* Drops a reference to @batch, and frees it with the last. */
static void batch_put(struct reader *reader, struct batch *batch)
{
	batch->refcount--;
	if (batch->refcount)
		return;
	for (size_t i = 0; i < batch->seq_state_count; i++)
		sequence_state_put(batch->seq_states[i]);
	reader->held_bytes -= batch->size;
	free((void *)batch->seq_states);
	free(batch->items);
	free(batch->bytes);
	free(batch);
}

void reader_close(struct reader *reader)
{
	for (size_t i = 0; i < reader->run_count; i++)
		batch_put(reader, reader->runs[i].batch);
	free(reader->runs);
	free(reader->earliest);
	map_destroy(&reader->pids);
	unpacker_destroy(&reader->unpacker);
	packets_close(&reader->packets);
}

/* Orders runs by time. Items with equal times keep the order that they have in the file. */
static bool precedes(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

/* Adds the items from @first up to @end to the heap, as a run. */
static void add_run(struct reader *reader, const struct item *first, const struct item *end)
{
	const struct run run = {
		.time = first->time,
		.serial = reader->runs_made++,
		.next = first,
		.end = end,
		.batch = reader->filling,
	};
	size_t at = reader->run_count++;

	run.batch->refcount++;
	reader->runs = make_room(reader->runs, at, sizeof(run));
	for (; at && precedes(&run, &reader->runs[(at - 1) / 2]); at = (at - 1) / 2)
		reader->runs[at] = reader->runs[(at - 1) / 2];
	reader->runs[at] = run;
}

/*
 * Copies the next batch's packets into @batch, and returns them as a Trace message. They are
 * unpacked only afterwards, because the copy may move as it grows.
 */
static struct text copy_packets(struct reader *reader, struct batch *batch)
{
	size_t filled = 0, size = 0, room = 0;
	struct text packet;
	uint8_t *end;

	/* A file that is still being written may have grown since the first pass. */
	while (filled < BATCH_SIZE && reader->packets.count < reader->packet_count &&
	       packets_next(&reader->packets, &packet)) {
		if (room < size + packet.size + 2 * WIRE_MAX_VARINT) {
			room = size + packet.size + BATCH_SIZE + BATCH_SIZE / 8;
			/* Passing the new size twice leaves the new bytes unzeroed. */
			batch->bytes = xreallocarray(batch->bytes, room, room, 1);
		}
		end = wire_bytes((uint8_t *)batch->bytes + size, TRACE_PACKET, packet.start,
				 packet.size);
		size = (size_t)((char *)end - batch->bytes);
		filled += packet.size + 1;
		/* The next packet may be long in coming. */
		if (reader->is_live && !packets_has_unread(&reader->packets))
			break;
	}
	if (filled < BATCH_SIZE && reader->packets.count < reader->packet_count && !reader->is_live)
		reader->is_cut_off = true;
	batch->size = room;
	return (struct text){ batch->bytes, size };
}

/* Reads and unpacks the next batch, and adds its runs to the heap. */
static void read_batch(struct reader *reader)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	batch->refcount = 1;
	reader->filling = batch;
	reader->batches_read++;
	for_each_field(packet, copy_packets(reader, batch))
		unpack_packet(&reader->unpacker, packet.bytes);
	batch->size += batch->count * sizeof(*batch->items);
	reader->held_bytes += batch->size;
	for (size_t first = 0, end = 1; first < batch->count; end++) {
		if (end < batch->count && batch->items[end].time >= batch->items[end - 1].time)
			continue;
		add_run(reader, batch->items + first, batch->items + end);
		first = end;
	}
	batch_put(reader, batch);
}

/* Moves the heap's top run on by one item, or drops it if that was its last, and sifts down. */
static void advance_top(struct reader *reader)
{
	struct run *runs = reader->runs, moving = runs[0];
	size_t at = 0;

	moving.next++;
	if (moving.next < moving.end) {
		moving.time = moving.next->time;
	} else {
		batch_put(reader, moving.batch);
		moving = runs[--reader->run_count];
	}
	for (size_t child = 1; child < reader->run_count; child = 2 * at + 1) {
		if (child + 1 < reader->run_count && precedes(&runs[child + 1], &runs[child]))
			child++;
		if (!precedes(&runs[child], &moving))
			break;
		runs[at] = runs[child];
		at = child;
	}
	runs[at] = moving;
}

/* Returns whether the next item may be in a batch that is still unread. */
static bool needs_batch(const struct reader *reader)
{
	if (reader->batches_read >= reader->batch_count)
		return false;
	return !reader->run_count || reader->runs[0].time > reader->earliest[reader->batches_read];
}

static bool needs_live_batch(const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);

	if (reader->ending)
		return false;
	if (!reader->run_count)
		return true;
	if (reader->held_bytes >= MAX_HELD_BYTES)
		return false;
	/* The first event is needed for the trace's start. */
	return reader->runs[0].time > metadata->flush_time || !metadata->event_count;
}

static void add_live_item(void *context, const struct item *item)
{
	struct reader *reader = context;
	struct trace_metadata *metadata = &reader->unpacker.metadata;

	if (is_event(item)) {
		metadata->event_count++;
		metadata->end = MAX(metadata->end, item->time);
		/* Once an item has been shown, times must go on counting from the same start. */
		if (!reader->top_is_returned)
			metadata->start = MIN(metadata->start, item->time);
	}
	add_item(reader, item);
}

/* Reads until the earliest item is certain to be the next. Returns what check_file() does. */
static int read_live(struct reader *reader)
{
	struct trace_metadata *metadata = &reader->unpacker.metadata;
	const bool had_ended = reader->ending;

	while (metadata->format_version <= TRACE_FORMAT_VERSION && needs_live_batch(reader)) {
		read_batch(reader);
		reader->ending = reader->packets.ending;
		if (metadata->has_trailer && !reader->ending)
			reader->ending = ENDING_CLEAN;
	}
	if (!metadata->event_count)
		metadata->start = metadata->end = metadata->info.start_time;
	if (had_ended || (!reader->ending && reader->top_is_returned))
		return 0;
	return check_file(reader);
}

int reader_open_live(struct reader *reader, const char *path, const struct live_options *live)
{
	*reader = (struct reader){ 0 };
	unpacker_init(&reader->unpacker);
	map_init(&reader->pids);
	if (packets_open(&reader->packets, path, live))
		return -1;
	if (reader->packets.live) {
		reader->is_live = true;
		reader->packet_count = UINT64_MAX;
		reader->unpacker.is_first_pass = false;
		reader->unpacker.is_only_pass = true;
		reader->unpacker.take = add_live_item;
		reader->unpacker.context = reader;
		reader->unpacker.metadata.info.cpu_limit = MAX_CPUS;
		return read_live(reader);
	}
	scan_file(reader);
	if (check_file(reader))
		return -1;
	reader_rewind(reader);
	return 0;
}

int reader_open(struct reader *reader, const char *path)
{
	return reader_open_live(reader, path, NULL);
}

const struct item *reader_next(struct reader *reader)
{
	if (reader->top_is_returned)
		advance_top(reader);
	if (unlikely(reader->is_live))
		read_live(reader);
	while (needs_batch(reader))
		read_batch(reader);
	reader->top_is_returned = reader->run_count > 0;
	if (!reader->run_count)
		return NULL;
	return reader->runs[0].next;
}
