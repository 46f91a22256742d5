// SPDX-License-Identifier: MIT
/* Perfetto draws nothing for block events, so each one is written raw and as tracks. */
#include <stdio.h>
#include <stdlib.h>

#include "writer/groups.h"

/* Field numbers in proto/trace.proto. */
enum { REQUEST_DEV = 1, REQUEST_SECTOR, REQUEST_SECTORS, REQUEST_BYTES, REQUEST_RWBS };
#define COMPLETION_ERROR 7

#define SECTOR_SHIFT 9
#define THROUGHPUT_WINDOW_NS (10 * NS_PER_MS)

enum direction { READING, WRITING, DIRECTIONS };

struct disk_tracks {
	uint64_t group;
	struct lanes lanes;
	char lane_name[RS_DISK_NAME_SIZE + sizeof(" requests")];
	struct counter depth;
	struct counter throughput[DIRECTIONS];
	uint64_t window_start;
	uint64_t window_bytes[DIRECTIONS];
};

/* A request's flags, as the letters that follow the operation's in ftrace, and as words. */
struct flag_texts {
	bool is_known;
	uint8_t letter_count;
	uint8_t list_size;
	char letters[4];
	char list[24];
};

static const struct {
	enum str_id name;
	char letter;
} ops[RS_OPS] = {
	[RS_OP_OTHER] = { STR_OTHER, 'N' },
	[RS_OP_READ] = { STR_READ, 'R' },
	[RS_OP_WRITE] = { STR_WRITE, 'W' },
	[RS_OP_FLUSH] = { STR_FLUSH, 'F' },
	[RS_OP_DISCARD] = { STR_DISCARD, 'D' },
	[RS_OP_SECURE_ERASE] = { STR_SECURE_ERASE, 'E' },
	[RS_OP_WRITE_ZEROES] = { STR_WRITE_ZEROES, 'Z' },
};

static const struct {
	uint16_t flag;
	char letter;
	const char *name;
} flags[] = {
	{ RS_REQ_FUA, 'F', "fua" },
	{ RS_REQ_READAHEAD, 'A', "readahead" },
	{ RS_REQ_SYNC, 'S', "sync" },
	{ RS_REQ_META, 'M', "meta" },
};

static enum rs_block_op op_of(const struct rs_request *request)
{
	return request->op < RS_OPS ? request->op : RS_OP_OTHER;
}

static COLD void spell_flags(struct flag_texts *texts, uint16_t set)
{
	char *end = texts->list;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (!(set & flags[i].flag))
			continue;
		end = stpcpy(stpcpy(end, texts->letter_count ? "," : ""), flags[i].name);
		texts->letters[texts->letter_count++] = flags[i].letter;
	}
	texts->list_size = (uint8_t)(end - texts->list);
	texts->is_known = true;
}

static inline const struct flag_texts *flags_of(const struct rs_request *request)
{
	static struct flag_texts every_set[2 * RS_REQ_META];
	struct flag_texts *texts = &every_set[request->flags % ARRAY_SIZE(every_set)];

	if (unlikely(!texts->is_known))
		spell_flags(texts, request->flags);
	return texts;
}

/* Begins a raw event with what all kinds have. */
static ALWAYS_INLINE uint8_t *begin_raw(struct writer *writer, struct cpu *cpu,
					const struct event *event, const struct disk *disk,
					uint32_t kind, uint32_t bytes)
{
	const struct rs_request *request = event->fields;
	const struct flag_texts *texts = flags_of(request);
	uint8_t *to, *letters;

	tasks_get(&writer->tasks, event->tid);
	to = bundle_open_message(bundle_of(writer, cpu), event->time, event->tid, kind);
	to = wire_long_varint(wire_tag(to, REQUEST_DEV, WIRE_VARINT), disk->dev);
	to = wire_number(to, REQUEST_SECTOR, request->sector == UINT64_MAX ? 0 : request->sector);
	to = letters = wire_open(wire_number(to, REQUEST_SECTORS, bytes >> SECTOR_SHIFT),
				 REQUEST_RWBS);
	if (request->flags & RS_REQ_PREFLUSH)
		*to++ = 'F';
	*to++ = (uint8_t)ops[op_of(request)].letter;
	memcpy(to, texts->letters, sizeof(texts->letters));
	to += texts->letter_count;
	letters[-1] = (uint8_t)(to - letters);
	return to;
}

static ALWAYS_INLINE void write_raw_request(struct writer *writer, struct cpu *cpu,
					    const struct event *event, const struct disk *disk,
					    uint32_t kind)
{
	const struct rs_request *fields = event->fields;
	uint8_t *to = begin_raw(writer, cpu, event, disk, kind, fields->bytes);

	to = wire_wide(to, REQUEST_BYTES, fields->bytes);
	bundle_end_message(cpu->bundle, to);
}

static inline struct disk *disk_of(struct writer *writer, const struct event *event)
{
	const struct rs_request *fields = event->fields;

	return requests_disk(&writer->requests, fields->disk);
}

static COLD struct disk_tracks *add_tracks(struct writer *writer, struct disk *disk, uint64_t time)
{
	static const char *const directions[DIRECTIONS] = { "read", "write" };
	struct disk_tracks *tracks = xcalloc(1, sizeof(*tracks));

	disk->tracks = tracks;
	tracks->group = tracks_add(&writer->tracks, time, 0, "Disk %s", disk->name);
	snprintf(tracks->lane_name, sizeof(tracks->lane_name), "%s requests", disk->name);
	tracks->depth = counter_add(&writer->tracks, SEQUENCE_DERIVED, time, tracks->group,
				    UNIT_COUNT, "%s depth", disk->name);
	for (enum direction way = 0; way < DIRECTIONS; way++)
		tracks->throughput[way] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
						      tracks->group, UNIT_BYTES_PER_SECOND,
						      "%s %s throughput", disk->name,
						      directions[way]);
	tracks->window_start = time;
	return tracks;
}

static inline struct disk_tracks *tracks_of(struct writer *writer, struct disk *disk, uint64_t time)
{
	return likely(disk->tracks) ? disk->tracks : add_tracks(writer, disk, time);
}

static inline void show_depth(struct writer *writer, struct disk *disk, uint64_t time)
{
	counter_set(&writer->tracks, &tracks_of(writer, disk, time)->depth, time, disk->depth);
}

/* Shows the window's bytes as a rate over @length, and starts the next after that. */
static void close_window(struct writer *writer, struct disk_tracks *tracks, uint64_t length)
{
	for (enum direction way = 0; way < DIRECTIONS; way++) {
		const double rate = (double)tracks->window_bytes[way] * NS_PER_S / (double)length;

		counter_set(&writer->tracks, &tracks->throughput[way], tracks->window_start,
			    (int64_t)MIN(rate, 1e18));
		tracks->window_bytes[way] = 0;
	}
	tracks->window_start += length;
}

static void advance_window(struct writer *writer, struct disk_tracks *tracks, uint64_t time)
{
	uint64_t idle;

	if (time < tracks->window_start + THROUGHPUT_WINDOW_NS)
		return;
	close_window(writer, tracks, THROUGHPUT_WINDOW_NS);
	idle = (time - tracks->window_start) / THROUGHPUT_WINDOW_NS * THROUGHPUT_WINDOW_NS;
	if (idle)
		close_window(writer, tracks, idle);
}

static void begin_slice(struct writer *writer, const struct event *event, struct request *request)
{
	const struct submission *submission = &request->submission;
	const struct rs_request *described = event->fields;
	struct disk_tracks *tracks = tracks_of(writer, request->disk, event->time);
	const enum str_id op = ops[op_of(described)].name;
	const struct flag_texts *texts = flags_of(described);
	struct te_builder builder;

	request->track = lanes_take(&tracks->lanes, &writer->tracks, event->time, tracks->group,
				    (struct text){ tracks->lane_name, sizeof(tracks->lane_name) });
	builder = te_open(&writer->output, SEQUENCE_DERIVED, event->time, request->track,
			  TE_SLICE_BEGIN, op);
	te_interned(&builder, STR_OP, op);
	te_int(&builder, STR_SECTOR,
	       described->sector == UINT64_MAX ? 0 : (int64_t)described->sector);
	te_int(&builder, STR_BYTES, described->bytes);
	if (texts->list_size)
		te_short_string(&builder, STR_FLAGS, texts->list, texts->list_size,
				sizeof(texts->list));
	te_short_string(&builder, STR_THREAD, submission->name, submission->name_size,
			sizeof(submission->name));
	te_int(&builder, STR_TID, submission->tid);
	te_int(&builder, STR_PID, submission->pid);
	te_int(&builder, STR_QUEUED_NS, (int64_t)(event->time - submission->time));
	te_counter(&builder, &tracks->depth, request->disk->depth);
	te_close(&builder);
}

/* Forgets the request, and ends its slice if it has one. */
static void end_request(struct writer *writer, struct request *request, uint64_t time, bool is_cut)
{
	struct disk *disk = request->disk;

	request_leave_driver(request);
	if (disk) {
		struct disk_tracks *tracks = disk->tracks;
		struct te_builder builder = te_open(&writer->output, SEQUENCE_DERIVED, time,
						    request->track, TE_SLICE_END, STR_NONE);

		if (request->requeues)
			te_int(&builder, STR_REQUEUES, request->requeues);
		if (request->error)
			te_int(&builder, STR_ERROR, request->error);
		if (is_cut)
			te_flag(&builder, STR_CUT);
		te_counter(&builder, &tracks->depth, disk->depth);
		te_close(&builder);
		lanes_give_back(&tracks->lanes, request->track);
	}
	*request = (struct request){ 0 };
}

/* Returns NULL while any CPU may be hiding the other half of a pair. */
static inline struct request *request_of(struct writer *writer, const struct event *event)
{
	const struct rs_request *fields = event->fields;

	return writer->gaps[RS_TIER_DEVICE] ? NULL : requests_get(&writer->requests, fields);
}

void write_disk_name(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_disk *fields = event->fields;
	struct disk *disk = requests_disk(&writer->requests, fields->id);

	copy_text(disk->name, sizeof(disk->name), fields->name, sizeof(fields->name));
	disk->dev = fields->dev;
}

void write_block_start(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request = request_of(writer, event);
	struct disk *disk;

	if (!request)
		return;
	end_request(writer, request, event->time, true);
	request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
	if (!(fields->flags & RS_REQ_PREFLUSH))
		return;
	disk = disk_of(writer, event);
	if (!disk->flush_wanted.time)
		disk->flush_wanted = request->submission;
}

void write_block_insert(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *request = request_of(writer, event);

	write_raw_request(writer, cpu, event, disk_of(writer, event), FTRACE_EVENT_BLOCK_RQ_INSERT);
	if (request)
		request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
}

void write_block_merge(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *request = request_of(writer, event);

	if (request)
		end_request(writer, request, event->time, true);
}

void write_block_issue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct disk *disk = disk_of(writer, event);
	struct request *request = request_of(writer, event);

	write_raw_request(writer, cpu, event, disk, FTRACE_EVENT_BLOCK_RQ_ISSUE);
	if (!request)
		return;
	/* Some commands end with no completion event. The structure's reuse shows it. */
	if (request->is_in_driver || (request->disk && request->disk != disk))
		end_request(writer, request, event->time, true);

	request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
	request_issue(request, disk, fields);
	/* After a requeue the first slice goes on. */
	if (!request->track)
		begin_slice(writer, event, request);
	else
		show_depth(writer, disk, event->time);
}

void write_block_requeue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request = request_of(writer, event);
	uint8_t *to = begin_raw(writer, cpu, event, disk_of(writer, event),
				FTRACE_EVENT_BLOCK_RQ_REQUEUE, fields->bytes);

	bundle_end_message(cpu->bundle, to);
	/* A driver can turn a request away before it is ever issued. */
	if (request)
		request_requeue(request);
	if (request && request->disk)
		show_depth(writer, request->disk, event->time);
}

static void count_bytes(struct writer *writer, const struct event *event, struct disk *disk)
{
	const struct rs_request *request = event->fields;
	const struct rs_completion *completion = event->fields;
	const enum rs_block_op op = op_of(request);
	struct disk_tracks *tracks;

	if (completion->error || (op != RS_OP_READ && op != RS_OP_WRITE))
		return;
	tracks = tracks_of(writer, disk, event->time);
	if (unlikely(event->time >= tracks->window_start + THROUGHPUT_WINDOW_NS))
		advance_window(writer, tracks, event->time);
	tracks->window_bytes[op == RS_OP_READ ? READING : WRITING] += completion->bytes;
}

void write_block_complete(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	struct request *request = request_of(writer, event);
	struct disk *disk = disk_of(writer, event);
	uint8_t *to = begin_raw(writer, cpu, event, disk, FTRACE_EVENT_BLOCK_RQ_COMPLETE,
				completion->bytes);

	bundle_end_message(cpu->bundle,
			   wire_number(to, COMPLETION_ERROR, (uint64_t)completion->error));
	count_bytes(writer, event, disk);
	if (!request)
		return;
	if (completion->error)
		request->error = completion->error;
	if (completion->bytes >= completion->request.bytes)
		end_request(writer, request, event->time, false);
}

void block_interrupt(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	map_for_each(&writer->requests.by_id, entry)
		end_request(writer, entry->pointer, event->time, true);
	map_for_each(&writer->requests.disks, entry) {
		struct disk *disk = entry->pointer;
		struct disk_tracks *tracks = disk->tracks;

		disk->flush_wanted.time = 0;
		if (!tracks)
			continue;
		advance_window(writer, tracks, event->time);
		if (event->time > tracks->window_start)
			close_window(writer, tracks, event->time - tracks->window_start);
	}
}

void block_flush(struct writer *writer, uint64_t time)
{
	map_for_each(&writer->requests.disks, entry) {
		const struct disk *disk = entry->pointer;

		if (disk->tracks)
			advance_window(writer, disk->tracks, time);
	}
}

void block_destroy(struct writer *writer)
{
	map_for_each(&writer->requests.disks, entry) {
		struct disk_tracks *tracks = ((struct disk *)entry->pointer)->tracks;

		if (tracks)
			lanes_destroy(&tracks->lanes);
		free(tracks);
	}
}
