// SPDX-License-Identifier: MIT
/*
 * Block requests. Perfetto lists their ftrace events but draws nothing for them. So each disk also
 * gets tracks: a slice for each request, the queue depth, and the throughput in each direction.
 * On a disk that has no requests, each bio is drawn as one.
 */
#include <stdio.h>

#include "model/requests.h"
#include "writer/group.h"

#define SECTOR_SHIFT 9
#define THROUGHPUT_WINDOW_NS (10 * NS_PER_MS)
#define MAX_RATE 1e18 /* fits an int64_t */

enum direction { READING, WRITING, DIRECTIONS };

/* The group's part of a struct disk. */
struct disk_tracks {
	uint64_t parent; /* 0 until the tracks are described */
	struct lanes lanes;
	char lane_name[RS_DISK_NAME_SIZE + sizeof(" requests")];
	struct counter depth;
	struct counter throughput[DIRECTIONS];
	uint64_t window_start;
	uint64_t window_bytes[DIRECTIONS]; /* completed since window_start */
};

/* A set of RS_REQ_* flags, spelled in two ways. */
struct flag_texts {
	bool is_spelled;
	uint8_t letter_count;
	uint8_t list_size;
	char letters[4]; /* those that follow the operation's letter in ftrace's rwbs */
	char list[24]; /* their names, with commas */
};

struct block {
	struct requests requests;
	struct flag_texts flag_texts[2 * RS_REQ_META]; /* for each set, spelled when first seen */
};

static const struct {
	enum str_id name;
	char letter; /* in rwbs */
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
	char letter; /* in rwbs */
	const char *name;
} flags[] = {
	{ RS_REQ_FUA, 'F', "fua" },
	{ RS_REQ_READAHEAD, 'A', "readahead" },
	{ RS_REQ_SYNC, 'S', "sync" },
	{ RS_REQ_META, 'M', "meta" },
};

static inline struct requests *requests_of(const struct writer *writer)
{
	struct block *block = group_state(writer, GROUP_BLOCK);

	return &block->requests;
}

static inline struct disk *disk_of(struct writer *writer, const struct event *event)
{
	const struct rs_request *fields = event->fields;

	return requests_disk(requests_of(writer), fields->disk);
}

/* Returns the event's request, or NULL during a gap, when requests cannot be followed. */
static inline struct request *request_of(struct writer *writer, const struct event *event)
{
	if (!writer_can_pair(writer, RS_TIER_DEVICE))
		return NULL;
	return requests_get(requests_of(writer), event->fields);
}

static enum rs_block_op op_of(const struct rs_request *request)
{
	return request->op < RS_OPS ? request->op : RS_OP_OTHER;
}

/* A request with no position, such as a flush, has the sector -1. Like ftrace, we show 0. */
static uint64_t sector_of(const struct rs_request *request)
{
	return request->sector == UINT64_MAX ? 0 : request->sector;
}

static COLD void spell_flags(struct flag_texts *texts, uint16_t set)
{
	char *end = texts->list;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (!(set & flags[i].flag))
			continue;
		if (texts->letter_count)
			*end++ = ',';
		end = stpcpy(end, flags[i].name);
		texts->letters[texts->letter_count++] = flags[i].letter;
	}
	texts->list_size = (uint8_t)(end - texts->list);
	texts->is_spelled = true;
}

static inline const struct flag_texts *flags_of(const struct writer *writer,
						const struct rs_request *request)
{
	struct block *block = group_state(writer, GROUP_BLOCK);
	struct flag_texts *texts =
		&block->flag_texts[request->flags % ARRAY_SIZE(block->flag_texts)];

	if (unlikely(!texts->is_spelled))
		spell_flags(texts, request->flags);
	return texts;
}

/*
 * Begins an ftrace event of @kind, and writes dev, sector, nr_sector and rwbs. Those have the same
 * field numbers in nearly all of Perfetto's block_* messages. Returns where to write any other fields.
 */
static ALWAYS_INLINE uint8_t *begin_ftrace_event(struct writer *writer, struct cpu *cpu,
						 const struct event *event, const struct disk *disk,
						 uint32_t kind, uint32_t bytes)
{
	const struct rs_request *request = event->fields;
	const struct flag_texts *texts = flags_of(writer, request);
	uint8_t *to, *rwbs;

	writer_mention_task(writer, event->tid);
	to = bundle_begin_message_inline(bundle_of(writer, cpu), event->time, event->tid, kind);
	to = wire_long(to, BLOCK_RQ_ISSUE_DEV, disk->dev);
	to = wire_number(to, BLOCK_RQ_ISSUE_SECTOR, sector_of(request));
	to = wire_number(to, BLOCK_RQ_ISSUE_NR_SECTOR, bytes >> SECTOR_SHIFT);

	if (kind == FTRACE_EVENT_BLOCK_BIO_QUEUE)
		rwbs = wire_open(to, BLOCK_BIO_QUEUE_RWBS);
	else
		rwbs = wire_open(to, BLOCK_RQ_ISSUE_RWBS);
	to = rwbs;
	if (request->flags & RS_REQ_PREFLUSH)
		*to++ = 'F';
	*to++ = (uint8_t)ops[op_of(request)].letter;
	memcpy(to, texts->letters, sizeof(texts->letters));
	return wire_close_short(rwbs, to + texts->letter_count);
}

/* Writes a block_rq_insert or a block_rq_issue, which have the same fields. */
static ALWAYS_INLINE void write_insert_or_issue(struct writer *writer, struct cpu *cpu,
						const struct event *event, const struct disk *disk,
						uint32_t kind)
{
	const struct rs_request *fields = event->fields;
	uint8_t *to = begin_ftrace_event(writer, cpu, event, disk, kind, fields->bytes);

	to = wire_wide(to, BLOCK_RQ_ISSUE_BYTES, fields->bytes);
	ftrace_end(cpu, to);
}

static COLD void describe_tracks(struct writer *writer, struct disk *disk, uint64_t time)
{
	static const char *const directions[DIRECTIONS] = { "read", "write" };
	struct disk_tracks *tracks = disk_private(disk);

	tracks->parent = tracks_add(&writer->tracks, time, 0, "Disk %s", disk->name);
	snprintf(tracks->lane_name, sizeof(tracks->lane_name), "%s requests", disk->name);
	tracks->depth = counter_add(&writer->tracks, SEQUENCE_DERIVED, time, tracks->parent,
				    UNIT_COUNT, "%s depth", disk->name);
	for (enum direction way = 0; way < DIRECTIONS; way++)
		tracks->throughput[way] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
						      tracks->parent, UNIT_BYTES_PER_SECOND,
						      "%s %s throughput", disk->name,
						      directions[way]);
	tracks->window_start = time;
}

/* Returns the disk's tracks, and describes them the first time. An unused disk thus has none. */
static inline struct disk_tracks *tracks_of(struct writer *writer, struct disk *disk, uint64_t time)
{
	struct disk_tracks *tracks = disk_private(disk);

	if (unlikely(!tracks->parent))
		describe_tracks(writer, disk, time);
	return tracks;
}

static inline void show_depth(struct writer *writer, struct disk *disk, uint64_t time)
{
	counter_set(&writer->tracks, &tracks_of(writer, disk, time)->depth, time, disk->depth);
}

/* Shows the window's bytes as a rate over @length, and starts the next window after that. */
static void close_window(struct writer *writer, struct disk_tracks *tracks, uint64_t length)
{
	for (enum direction way = 0; way < DIRECTIONS; way++) {
		const double rate = (double)tracks->window_bytes[way] * NS_PER_S / (double)length;

		counter_set(&writer->tracks, &tracks->throughput[way], tracks->window_start,
			    (int64_t)MIN(rate, MAX_RATE));
		tracks->window_bytes[way] = 0;
	}
	tracks->window_start += length;
}

/* Closes the windows that have ended by @time. A run of empty ones is closed as one. */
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

/* Adds a successful read or write to the disk's throughput. */
static void count_bytes(struct writer *writer, const struct event *event, struct disk *disk,
			uint32_t bytes)
{
	const struct rs_completion *completion = event->fields;
	const enum rs_block_op op = op_of(&completion->request);
	struct disk_tracks *tracks;

	if (completion->error || (op != RS_OP_READ && op != RS_OP_WRITE))
		return;
	tracks = tracks_of(writer, disk, event->time);
	if (unlikely(event->time >= tracks->window_start + THROUGHPUT_WINDOW_NS))
		advance_window(writer, tracks, event->time);
	if (op == RS_OP_READ)
		tracks->window_bytes[READING] += bytes;
	else
		tracks->window_bytes[WRITING] += bytes;
}

/* Begins the slice of a request that @event issues. The slice also carries the disk's new depth. */
static void begin_slice(struct writer *writer, const struct event *event, struct request *request)
{
	const struct submission *submission = &request->submission;
	const struct rs_request *fields = event->fields;
	struct disk_tracks *tracks = tracks_of(writer, request->disk, event->time);
	const enum str_id op = ops[op_of(fields)].name;
	const struct flag_texts *texts = flags_of(writer, fields);
	struct te_builder builder;

	request->track = lanes_take(&tracks->lanes, &writer->tracks, event->time, tracks->parent,
				    (struct text){ tracks->lane_name, sizeof(tracks->lane_name) });
	builder = te_open_inline(&writer->output, SEQUENCE_DERIVED, event->time, request->track,
				 TE_SLICE_BEGIN, op);
	te_interned(&builder, STR_OP, op);
	te_int(&builder, STR_SECTOR, (int64_t)sector_of(fields));
	te_int(&builder, STR_BYTES, fields->bytes);
	if (texts->list_size)
		te_short_string(&builder, STR_FLAGS, texts->list, texts->list_size,
				sizeof(texts->list));
	te_short_string(&builder, STR_THREAD, submission->name, submission->name_size,
			sizeof(submission->name));
	te_int(&builder, STR_TID, submission->tid);
	te_int(&builder, STR_PID, submission->pid);
	te_int(&builder, STR_QUEUED_NS, (int64_t)(event->time - submission->time));
	if (unlikely(event->type == RS_BIO_QUEUE) && request->disk->is_stacked)
		te_flag(&builder, STR_STACKED);
	te_extra_counter(&builder, &tracks->depth, request->disk->depth);
	te_close(&builder);
}

/* Forgets the request, and ends its slice if it has one. */
static void end_request(struct writer *writer, struct request *request, uint64_t time, bool is_cut)
{
	struct disk *disk = request->disk;

	if (disk) {
		struct disk_tracks *tracks = disk_private(disk);
		struct te_builder builder = te_open_inline(&writer->output, SEQUENCE_DERIVED, time,
							   request->track, TE_SLICE_END, STR_NONE);

		request_leave_driver(request);
		if (request->requeues)
			te_int(&builder, STR_REQUEUES, request->requeues);
		if (request->error)
			te_int(&builder, STR_ERROR, request->error);
		if (is_cut)
			te_flag(&builder, STR_CUT);
		te_extra_counter(&builder, &tracks->depth, disk->depth);
		te_close(&builder);
		lanes_give_back(&tracks->lanes, request->track);
	}
	*request = (struct request){ 0 };
}

static void handle_disk_name(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_disk *fields = event->fields;

	disk_describe(requests_disk(requests_of(writer), fields->id), fields);
	write_disk_name(&writer->output, event->time, fields);
}

static void handle_block_start(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request = request_of(writer, event);
	struct disk *disk;

	if (!request)
		return;
	/* The kernel is using the structure again, so its earlier request has ended. */
	end_request(writer, request, event->time, true);
	request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
	if (!(fields->flags & RS_REQ_PREFLUSH))
		return;
	disk = disk_of(writer, event);
	if (!disk->flush_wanted.time)
		disk->flush_wanted = request->submission;
}

static void handle_block_insert(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *request = request_of(writer, event);

	write_insert_or_issue(writer, cpu, event, disk_of(writer, event),
			      FTRACE_EVENT_BLOCK_RQ_INSERT);
	if (request)
		request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
}

/* A request that becomes part of another is never issued or completed itself. */
static void handle_block_merge(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *request = request_of(writer, event);

	if (request)
		end_request(writer, request, event->time, true);
}

static void handle_block_issue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct disk *disk = disk_of(writer, event);
	struct request *request = request_of(writer, event);

	write_insert_or_issue(writer, cpu, event, disk, FTRACE_EVENT_BLOCK_RQ_ISSUE);
	if (!request)
		return;
	/* Some commands end with no completion event. Only the reuse of the structure shows it. */
	if (request->is_in_driver || (request->disk && request->disk != disk))
		end_request(writer, request, event->time, true);

	request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
	request_issue(request, disk, fields);
	/* A request that was requeued keeps the slice of its first issue. */
	if (!request->track)
		begin_slice(writer, event, request);
	else
		show_depth(writer, disk, event->time);
}

static void handle_block_requeue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request = request_of(writer, event);
	uint8_t *to = begin_ftrace_event(writer, cpu, event, disk_of(writer, event),
					 FTRACE_EVENT_BLOCK_RQ_REQUEUE, fields->bytes);

	ftrace_end(cpu, to);
	if (!request)
		return;
	request_requeue(request);
	/* A driver can turn a request away before it is ever issued. It then has no disk yet. */
	if (request->disk)
		show_depth(writer, request->disk, event->time);
}

static void handle_block_complete(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	struct request *request = request_of(writer, event);
	struct disk *disk = disk_of(writer, event);
	uint8_t *to = begin_ftrace_event(writer, cpu, event, disk, FTRACE_EVENT_BLOCK_RQ_COMPLETE,
					 completion->bytes);

	to = wire_number(to, BLOCK_RQ_COMPLETE_ERROR, (uint64_t)completion->error);
	ftrace_end(cpu, to);
	count_bytes(writer, event, disk, completion->bytes);
	if (!request)
		return;
	if (completion->error)
		request->error = completion->error;
	/* A request can complete in parts. */
	if (completion->bytes >= completion->request.bytes)
		end_request(writer, request, event->time, false);
}

static void handle_bio_queue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct disk *disk = disk_of(writer, event);
	struct request *bio = request_of(writer, event);

	ftrace_end(cpu, begin_ftrace_event(writer, cpu, event, disk, FTRACE_EVENT_BLOCK_BIO_QUEUE,
					   fields->bytes));
	if (!bio)
		return;
	end_request(writer, bio, event->time, true);
	request_submit(bio, event->time, tasks_get(&writer->tasks, event->tid));
	request_issue(bio, disk, fields);
	bio->bio_bytes = fields->bytes;
	begin_slice(writer, event, bio);
}

static void handle_bio_complete(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	struct request *bio = requests_find(requests_of(writer), &completion->request);
	uint8_t *to = begin_ftrace_event(writer, cpu, event, disk_of(writer, event),
					 FTRACE_EVENT_BLOCK_BIO_COMPLETE, completion->bytes);

	to = wire_number(to, BLOCK_BIO_COMPLETE_ERROR, (uint64_t)completion->error);
	ftrace_end(cpu, to);
	/* A piece that was split off a bio completes too, but was never queued. */
	if (!bio)
		return;
	if (bio->disk)
		count_bytes(writer, event, bio->disk, bio->bio_bytes);
	bio->error = completion->error;
	end_request(writer, bio, event->time, false);
	requests_remove(requests_of(writer), &completion->request);
}

/* The bio itself goes on to another disk, and its completion will not be reported. */
static void handle_bio_remap(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *bio = requests_find(requests_of(writer), event->fields);

	if (!bio)
		return;
	end_request(writer, bio, event->time, true);
	requests_remove(requests_of(writer), event->fields);
}

/* Any CPU can complete a request, so a gap on one cuts them all, and closes each window early. */
static void block_gap_begin(struct writer *writer, const struct gap *gap)
{
	struct requests *requests = requests_of(writer);

	if (!gap_affects(gap, RS_TIER_DEVICE))
		return;
	map_for_each(&requests->by_id, entry)
		end_request(writer, entry->pointer, gap->time, true);
	map_for_each(&requests->disks, entry) {
		struct disk *disk = entry->pointer;
		struct disk_tracks *tracks = disk_private(disk);

		disk->flush_wanted.time = 0;
		if (!tracks->parent)
			continue;
		advance_window(writer, tracks, gap->time);
		if (gap->time > tracks->window_start)
			close_window(writer, tracks, gap->time - tracks->window_start);
	}
}

/* A suspend's length is no part of a request's. */
static void block_cpu_gap_begin(struct writer *writer, struct cpu *cpu, const struct gap *gap)
{
	if (gap->cause == GAP_SUSPEND)
		block_gap_begin(writer, gap);
}

static void block_flush(struct writer *writer, uint64_t time)
{
	map_for_each(&requests_of(writer)->disks, entry) {
		struct disk_tracks *tracks = disk_private(entry->pointer);

		if (tracks->parent)
			advance_window(writer, tracks, time);
	}
}

static void block_init(struct writer *writer)
{
	requests_init(requests_of(writer), sizeof(struct disk_tracks));
}

static void block_destroy(struct writer *writer)
{
	map_for_each(&requests_of(writer)->disks, entry) {
		struct disk_tracks *tracks = disk_private(entry->pointer);

		lanes_destroy(&tracks->lanes);
	}
	requests_destroy(requests_of(writer));
}

static const struct event_handler handlers[] = {
	{ RS_DISK_NAME, handle_disk_name },
	{ RS_BLOCK_START, handle_block_start },
	{ RS_BLOCK_INSERT, handle_block_insert },
	{ RS_BLOCK_MERGE, handle_block_merge },
	{ RS_BLOCK_ISSUE, handle_block_issue },
	{ RS_BLOCK_REQUEUE, handle_block_requeue },
	{ RS_BLOCK_COMPLETE, handle_block_complete },
	{ RS_BIO_QUEUE, handle_bio_queue },
	{ RS_BIO_COMPLETE, handle_bio_complete },
	{ RS_BIO_REMAP, handle_bio_remap },
	{ 0 },
};

const struct writer_group block_group = {
	.handlers = handlers,
	.state_size = sizeof(struct block),
	.init = block_init,
	.destroy = block_destroy,
	.flush = block_flush,
	.cpu_gap_begin = block_cpu_gap_begin,
	.gap_begin = block_gap_begin,
};
