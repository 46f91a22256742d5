// SPDX-License-Identifier: MIT
#include "reader/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"

#define BATCH_SIZE ((size_t)64 << 10)

/* Some packets that follow each other in the file, and their items. */
struct batch {
	char *bytes;
	struct item *items;
	size_t count;
	struct sequence_state **dictionaries;
	size_t sequence_state_count;
	size_t runs_left;
};

/* Items of a batch that are in order already. */
struct run {
	uint64_t time; /* of its next */
	uint64_t serial;
	const struct item *next;
	const struct item *end;
	struct batch *batch;
};

static void survey_item(void *context, const struct item *item)
{
	struct reader *reader = context;
	struct trace_metadata *metadata = &reader->unpacker.metadata;
	uint64_t *earliest = &reader->earliest[reader->batch_count - 1];

	*earliest = MIN(*earliest, item->time);
	metadata->highest_pid = MAX(metadata->highest_pid, item->tid);
	if (item->kind != ITEM_PROCESS && item->kind != ITEM_THREAD) {
		metadata->items++;
		metadata->start = MIN(metadata->start, item->time);
		metadata->end = MAX(metadata->end, item->time);
	} else if (!metadata->is_ours) {
		map_insert(&reader->pids, item->tid)->number =
			item->kind == ITEM_THREAD ?
				(uint32_t)fields_of(item->body).value[PROCESS_TREE_THREAD_TGID] :
				item->tid;
	}
}

static void survey(struct reader *reader)
{
	struct trace_metadata *metadata = &reader->unpacker.metadata;
	size_t filled = BATCH_SIZE;
	struct text packet;

	reader->unpacker.take = survey_item;
	reader->unpacker.context = reader;
	while (metadata->format_version <= TRACE_FORMAT_VERSION &&
	       packets_next(&reader->packets, &packet)) {
		if (filled >= BATCH_SIZE) {
			reader->earliest = make_room(reader->earliest, reader->batch_count,
						     sizeof(*reader->earliest));
			reader->earliest[reader->batch_count++] = UINT64_MAX;
			filled = 0;
		}
		filled += packet.size + 1;
		unpack(&reader->unpacker, packet);
	}
	for (size_t i = reader->batch_count; i-- > 1;)
		reader->earliest[i - 1] = MIN(reader->earliest[i - 1], reader->earliest[i]);
	if (!metadata->items)
		metadata->start = metadata->end = metadata->info.start_time;
	reader->ending = reader->packets.ending;
	reader->packet_count = reader->packets.count;
}

bool reader_is_whole(const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);

	return reader->ending == ENDING_CLEAN && (!metadata->is_ours || metadata->closing.is_whole);
}

static int judge(const struct reader *reader)
{
	const struct trace_metadata *metadata = reader_metadata(reader);
	const struct formatted span = format_duration(metadata->end - metadata->start);
	const char *name = reader->packets.name;

	if (metadata->format_version > TRACE_FORMAT_VERSION)
		return fail("%s has format %" PRIu64
			    ", and this ringside knows those up to %d.\nUse a later ringside.",
			    name, metadata->format_version, TRACE_FORMAT_VERSION);
	if (reader->ending == ENDING_REFUSED)
		return -1;
	if (!reader->packets.position && reader->ending == ENDING_CLEAN)
		return fail("%s is empty.\nIts recording never began: see what that said.", name);
	if (!metadata->is_ours && !metadata->items && !metadata->info.start_time)
		return fail(
			"%s is not a Perfetto trace, or has no kernel events.\n"
			"Give a file from 'ringside record'. For LTTng's or a log, see: ringside import --help",
			name);
	if (reader->ending == ENDING_DAMAGED)
		pr_warn("%s is damaged near byte %s. Reading the %s before that.", name,
			format_count(reader->packets.position).text, span.text);
	else if (!reader_is_whole(reader))
		pr_warn("%s is cut short, or is still being written. Reading the %s that it has.",
			name, span.text);
	return 0;
}

static void add_item(void *context, const struct item *item)
{
	struct batch *batch = ((struct reader *)context)->filling;
	bool is_held = item->kind == ITEM_SWITCH || item->kind == ITEM_WAKING;

	batch->items = make_room(batch->items, batch->count, sizeof(*item));
	batch->items[batch->count++] = *item;
	for (size_t i = batch->sequence_state_count;
	     !is_held && i-- && i + 4 > batch->sequence_state_count;)
		is_held = batch->dictionaries[i] == item->seq_state;
	if (is_held)
		return;
	batch->dictionaries = make_room((void *)batch->dictionaries, batch->sequence_state_count,
					sizeof(struct sequence_state *));
	batch->dictionaries[batch->sequence_state_count++] = sequence_state_get(item->seq_state);
}

int reader_open(struct reader *reader, const char *path)
{
	*reader = (struct reader){ 0 };
	unpacker_init(&reader->unpacker);
	map_init(&reader->pids);
	if (packets_open(&reader->packets, path))
		return -1;
	survey(reader);
	if (judge(reader))
		return -1;
	packets_rewind(&reader->packets);
	reader->unpacker.is_survey = false;
	reader->unpacker.latest = 0;
	reader->unpacker.take = add_item;
	return 0;
}

static void batch_put(struct batch *batch)
{
	if (--batch->runs_left)
		return;
	for (size_t i = 0; i < batch->sequence_state_count; i++)
		sequence_state_put(batch->dictionaries[i]);
	free((void *)batch->dictionaries);
	free(batch->items);
	free(batch->bytes);
	free(batch);
}

void reader_close(struct reader *reader)
{
	for (size_t i = 0; i < reader->run_count; i++)
		batch_put(reader->runs[i].batch);
	free(reader->runs);
	free(reader->earliest);
	map_destroy(&reader->pids);
	unpacker_destroy(&reader->unpacker);
	packets_close(&reader->packets);
}

/* Of two at one time, the one that comes first in the file. */
static bool precedes(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void add_run(struct reader *reader, const struct item *first, const struct item *end)
{
	const struct run run = { first->time, reader->runs_made++, first, end, reader->filling };
	size_t at = reader->run_count++;

	run.batch->runs_left++;
	reader->runs = make_room(reader->runs, at, sizeof(run));
	for (; at && precedes(&run, &reader->runs[(at - 1) / 2]); at = (at - 1) / 2)
		reader->runs[at] = reader->runs[(at - 1) / 2];
	reader->runs[at] = run;
}

/* Each packet is copied with its size before it, so that the bytes can move until all are there. */
static struct text gather_packets(struct reader *reader, struct batch *batch)
{
	size_t filled = 0, size = 0, room = 0;
	struct text packet;

	/* A file that is still being written has grown since the survey. */
	while (filled < BATCH_SIZE && reader->packets.count < reader->packet_count &&
	       packets_next(&reader->packets, &packet)) {
		if (room < size + packet.size + 2 * WIRE_MAX_VARINT) {
			room = size + packet.size + BATCH_SIZE + BATCH_SIZE / 8;
			batch->bytes = xreallocarray(batch->bytes, room, room, 1);
		}
		size = (size_t)((char *)wire_bytes((uint8_t *)batch->bytes + size, TRACE_PACKET,
						   packet.start, packet.size) -
				batch->bytes);
		filled += packet.size + 1;
	}
	return (struct text){ batch->bytes, size };
}

static void read_batch(struct reader *reader)
{
	struct batch *batch = reader->filling = xcalloc(1, sizeof(*batch));

	batch->runs_left = 1;
	reader->batches_read++;
	for_each_field(packet, gather_packets(reader, batch))
		unpack(&reader->unpacker, packet.bytes);
	for (size_t first = 0, end = 1; first < batch->count; end++) {
		if (end < batch->count && batch->items[end].time >= batch->items[end - 1].time)
			continue;
		add_run(reader, batch->items + first, batch->items + end);
		first = end;
	}
	batch_put(batch);
}

static void advance_top(struct reader *reader)
{
	struct run *runs = reader->runs, moving = runs[0];
	size_t at = 0, child;

	if (++moving.next < moving.end) {
		moving.time = moving.next->time;
	} else {
		batch_put(moving.batch);
		moving = runs[--reader->run_count];
	}
	while ((child = 2 * at + 1) < reader->run_count) {
		child += child + 1 < reader->run_count && precedes(&runs[child + 1], &runs[child]);
		if (!precedes(&runs[child], &moving))
			break;
		runs[at] = runs[child];
		at = child;
	}
	runs[at] = moving;
}

const struct item *reader_next(struct reader *reader)
{
	if (reader->top_is_spent)
		advance_top(reader);
	while (reader->batches_read < reader->batch_count &&
	       (!reader->run_count ||
		reader->runs[0].time > reader->earliest[reader->batches_read]))
		read_batch(reader);
	reader->top_is_spent = reader->run_count;
	return reader->run_count ? reader->runs[0].next : NULL;
}
