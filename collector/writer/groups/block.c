// SPDX-License-Identifier: MIT
/*
 * Block requests. Perfetto lists their ftrace events but draws nothing for them. So each disk also
 * gets tracks: a slice for each request, the queue depth, and the throughput in each direction.
 * On a disk that has no requests, each bio is drawn as one.
 */
#include <stdio.h>

#include "writer/group.h"
#include "writer/request_fields.h"

#define THROUGHPUT_WINDOW_NS (10 * NS_PER_MS)
#define MAX_RATE 1e18 /* fits an int64_t */

/* These are in the order of their operations. */
enum direction { READING, WRITING, DIRECTIONS };
_Static_assert(RS_OP_READ + WRITING == RS_OP_WRITE, "a write must follow a read");

/* The group's part of a struct disk. */
struct disk_tracks {
	uint64_t parent; /* 0 until the tracks are described */
	struct lanes lanes;
	char lane_name[RS_DISK_NAME_SIZE + sizeof(" requests")];
	struct extra_counter depth;
	struct counter throughput[DIRECTIONS];
	uint64_t window_end; /* 0 until the tracks are described */
	uint64_t window_bytes[DIRECTIONS]; /* completed in this window */
	struct request_fields fields;
};

static inline struct requests *requests_of(const struct writer *writer)
{
	return group_state(writer, GROUP_BLOCK);
}

static void init_disk(struct disk *disk)
{
	struct disk_tracks *tracks = disk_private(disk);

	request_fields_reset(&tracks->fields);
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

static ALWAYS_INLINE const struct request_shape *shape_of(const struct rs_request *fields,
							  struct disk *disk, uint32_t bytes)
{
	struct disk_tracks *tracks = disk_private(disk);

	return request_shape_of(&tracks->fields, disk, fields, bytes);
}

/*
 * Writes an ftrace event of @kind. Its dev, sector, nr_sector and rwbs have the same field numbers in
 * all of Perfetto's block_* messages but block_bio_queue.
 */
static ALWAYS_INLINE void write_ftrace_event(struct writer *writer, struct cpu *cpu,
					     const struct event *event,
					     const struct request_shape *shape, uint64_t sector,
					     uint32_t kind)
{
	const struct rs_completion *completion = event->fields;
	struct bundle *bundle = bundle_for_message(writer, cpu);
	const struct bundle_message message = bundle_open(bundle, event->time, event->tid, kind);
	uint8_t *to = message.fields;

	if (kind == FTRACE_EVENT_BLOCK_RQ_INSERT || kind == FTRACE_EVENT_BLOCK_RQ_ISSUE)
		to = wire_snippet(to, &shape->message_with_bytes);
	else
		to = wire_snippet(to, &shape->message);
	to = wire_long(to, BLOCK_RQ_ISSUE_SECTOR, sector);
	if (kind == FTRACE_EVENT_BLOCK_RQ_COMPLETE)
		to = wire_number(to, BLOCK_RQ_COMPLETE_ERROR, (uint64_t)completion->error);
	if (kind == FTRACE_EVENT_BLOCK_BIO_COMPLETE)
		to = wire_number(to, BLOCK_BIO_COMPLETE_ERROR, (uint64_t)completion->error);
	bundle_close_short(bundle, message, to);
}

static COLD void describe_tracks(struct writer *writer, struct disk *disk, uint64_t time)
{
	static const char *const directions[DIRECTIONS] = { "read", "write" };
	struct disk_tracks *tracks = disk_private(disk);

	tracks->parent = tracks_add(&writer->tracks, time, 0, "Disk %s", disk->name);
	snprintf(tracks->lane_name, sizeof(tracks->lane_name), "%s requests", disk->name);
	tracks->depth = extra_counter_of(counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
						     tracks->parent, UNIT_COUNT, "%s depth",
						     disk->name));
	for (enum direction way = 0; way < DIRECTIONS; way++)
		tracks->throughput[way] = counter_add(&writer->tracks, SEQUENCE_DERIVED, time,
						      tracks->parent, UNIT_BYTES_PER_SECOND,
						      "%s %s throughput", disk->name,
						      directions[way]);
	tracks->window_end = time + THROUGHPUT_WINDOW_NS;
}

/* Returns the disk's tracks, and describes them the first time. An unused disk thus has none. */
static inline struct disk_tracks *tracks_of(struct writer *writer, struct disk *disk, uint64_t time)
{
	struct disk_tracks *tracks = disk_private(disk);

	if (unlikely(!tracks->parent))
		describe_tracks(writer, disk, time);
	return tracks;
}

/* Writes a depth that has changed without a slice's begin or end. */
static COLD void show_depth(struct writer *writer, struct disk *disk, uint64_t time)
{
	struct counter depth = { .track = tracks_of(writer, disk, time)->depth.track,
				 .sequence = SEQUENCE_DERIVED };

	counter_set(&writer->tracks, &depth, time, disk->depth);
}

static uint64_t window_start(const struct disk_tracks *tracks)
{
	return tracks->window_end - THROUGHPUT_WINDOW_NS;
}

/* Shows the window's bytes as a rate over @length, and starts the next window after that. */
static void close_window(struct writer *writer, struct disk_tracks *tracks, uint64_t length)
{
	for (enum direction way = 0; way < DIRECTIONS; way++) {
		const double rate = (double)tracks->window_bytes[way] * NS_PER_S / (double)length;

		counter_set(&writer->tracks, &tracks->throughput[way], window_start(tracks),
			    (int64_t)MIN(rate, MAX_RATE));
		tracks->window_bytes[way] = 0;
	}
	tracks->window_end += length;
}

/* Closes the windows that have ended by @time. A run of empty ones is closed as one. */
static void advance_window(struct writer *writer, struct disk_tracks *tracks, uint64_t time)
{
	uint64_t idle;

	if (time < tracks->window_end)
		return;
	close_window(writer, tracks, THROUGHPUT_WINDOW_NS);
	idle = (time - window_start(tracks)) / THROUGHPUT_WINDOW_NS * THROUGHPUT_WINDOW_NS;
	if (idle)
		close_window(writer, tracks, idle);
}

/* Adds a successful read or write to the disk's throughput. */
static ALWAYS_INLINE void count_bytes(struct writer *writer, const struct event *event,
				      struct disk *disk, uint32_t bytes)
{
	const struct rs_completion *completion = event->fields;
	const unsigned int way = completion->request.op - (unsigned int)RS_OP_READ;
	struct disk_tracks *tracks = disk_private(disk);

	if (completion->error || way >= DIRECTIONS)
		return;
	if (unlikely(event->time >= tracks->window_end))
		advance_window(writer, tracks_of(writer, disk, event->time), event->time);
	tracks->window_bytes[way] += bytes;
}

static COLD uint64_t add_lane(struct writer *writer, struct disk *disk, uint64_t time)
{
	struct disk_tracks *tracks = tracks_of(writer, disk, time);

	return lanes_add(&tracks->lanes, &writer->tracks, time, tracks->parent,
			 text_of(tracks->lane_name));
}

/* Begins the slice of a request that @event issues. The slice also carries the disk's new depth. */
static ALWAYS_INLINE void begin_slice(struct writer *writer, const struct event *event,
				      struct disk *disk, struct request *request,
				      const struct request_shape *shape, uint64_t sector,
				      bool is_stacked)
{
	struct disk_tracks *tracks = disk_private(disk);
	const struct submitter *submitter = submitter_of(&tracks->fields, &request->submission);
	struct te_builder builder;

	/* A disk that has a free lane has its tracks too. */
	if (likely(tracks->lanes.free_count))
		request->track = lanes_take_free(&tracks->lanes);
	else
		request->track = add_lane(writer, disk, event->time);
	builder = te_open_inline(&writer->output, SEQUENCE_DERIVED, event->time, request->track,
				 TE_SLICE_BEGIN, STR_NONE);
	te_snippet(&builder, &shape->op);
	te_long(&builder, STR_SECTOR, sector);
	te_snippet(&builder, &shape->bytes_and_flags);
	te_snippet(&builder, &submitter->annotations);
	te_int(&builder, STR_QUEUED_NS, (int64_t)(event->time - request->submission.time));
	if (is_stacked)
		te_flag(&builder, STR_STACKED);
	te_extra_counter(&builder, &tracks->depth, disk->depth);
	te_close_inline(&builder);
}

static NOINLINE uint8_t *annotate_trouble(uint8_t *to, const struct request *request, bool is_cut)
{
	struct te_builder builder = { .next = to };

	if (request->requeues)
		te_int(&builder, STR_REQUEUES, request->requeues);
	if (request->error)
		te_int(&builder, STR_ERROR, request->error);
	if (is_cut)
		te_flag(&builder, STR_CUT);
	return builder.next;
}

/* Forgets the request, and ends its slice if it has one. */
static ALWAYS_INLINE void end_request(struct writer *writer, struct request *request, uint64_t time,
				      bool is_cut)
{
	struct disk *disk = request->disk;

	if (disk) {
		struct disk_tracks *tracks = disk_private(disk);
		struct te_builder builder = te_open_inline(&writer->output, SEQUENCE_DERIVED, time,
							   request->track, TE_SLICE_END, STR_NONE);

		request_leave_driver(request);
		if (unlikely(is_cut || request->requeues || request->error))
			builder.next = annotate_trouble(builder.next, request, is_cut);
		te_extra_counter(&builder, &tracks->depth, disk->depth);
		te_close_inline(&builder);
		lanes_give_back(&tracks->lanes, request->track);
	}
	request_forget(request);
}

static NOINLINE void cut_request(struct writer *writer, struct request *request, uint64_t time)
{
	end_request(writer, request, time, true);
}

static void handle_disk_name(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_disk *fields = event->fields;
	struct disk *disk = requests_disk(requests_of(writer), fields->id);

	disk_describe(disk, fields);
	/* The encoded fields hold the disk's number. */
	init_disk(disk);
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
	if (unlikely(request->disk))
		cut_request(writer, request, event->time);
	request_forget(request);
	request_submit(request, event->time, tasks_get(&writer->tasks, event->tid));
	if (!(fields->flags & RS_REQ_PREFLUSH))
		return;
	disk = disk_of(writer, event);
	if (!disk->flush_wanted.time)
		disk->flush_wanted = request->submission;
}

static void handle_block_insert(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	const struct task *task = tasks_get(&writer->tasks, event->tid);
	struct request *request = request_of(writer, event);

	write_ftrace_event(writer, cpu, event,
			   shape_of(event->fields, disk_of(writer, event), fields->bytes),
			   request_sector(event->fields), FTRACE_EVENT_BLOCK_RQ_INSERT);
	if (request)
		request_submit(request, event->time, task);
}

/* A request that becomes part of another is never issued or completed itself. */
static void handle_block_merge(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct request *request = request_of(writer, event);

	if (request)
		cut_request(writer, request, event->time);
}

static ALWAYS_INLINE void add_issue(struct writer *writer, struct cpu *cpu,
				    const struct event *event, uint64_t sector)
{
	const struct rs_request *fields = event->fields;
	struct disk *disk = disk_of(writer, event);
	const struct request_shape *shape = shape_of(event->fields, disk, fields->bytes);
	const struct task *task = tasks_get(&writer->tasks, event->tid);
	struct request *request;

	write_ftrace_event(writer, cpu, event, shape, sector, FTRACE_EVENT_BLOCK_RQ_ISSUE);
	request = request_of(writer, event);
	if (!request)
		return;
	/* Some commands end with no completion event. Only the reuse of the structure shows it. */
	if (unlikely(request->disk) && (request->is_in_driver || request->disk != disk))
		cut_request(writer, request, event->time);

	request_submit(request, event->time, task);
	request_issue(request, disk, fields);
	/* A request that was requeued keeps the slice of its first issue. */
	if (likely(!request->track))
		begin_slice(writer, event, disk, request, shape, sector, false);
	else
		show_depth(writer, disk, event->time);
}

static NOINLINE void add_distant_issue(struct writer *writer, struct cpu *cpu,
				       const struct event *event)
{
	add_issue(writer, cpu, event, request_sector(event->fields));
}

static HOT void handle_block_issue(struct writer *writer, struct cpu *cpu,
				   const struct event *event)
{
	const struct rs_request *fields = event->fields;

	/* The sector is written twice. If the compiler knows its length, it encodes it once. */
	if (likely(fields->sector < WIRE_WORD_LIMIT))
		add_issue(writer, cpu, event, fields->sector);
	else
		add_distant_issue(writer, cpu, event);
}

static void handle_block_requeue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request = request_of(writer, event);
	bool was_in_driver;

	writer_mention_task(writer, event->tid);
	write_ftrace_event(writer, cpu, event,
			   shape_of(event->fields, disk_of(writer, event), fields->bytes),
			   request_sector(event->fields), FTRACE_EVENT_BLOCK_RQ_REQUEUE);
	if (!request)
		return;
	/* A driver can turn a request away before it is ever issued. It is then in no depth. */
	was_in_driver = request->is_in_driver;
	request_requeue(request);
	if (was_in_driver)
		show_depth(writer, request->disk, event->time);
}

static HOT void handle_block_complete(struct writer *writer, struct cpu *cpu,
				      const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	struct disk *disk = disk_of(writer, event);
	const struct request_shape *shape;
	struct request *request;

	writer_mention_task(writer, event->tid);
	shape = shape_of(&completion->request, disk, completion->bytes);
	write_ftrace_event(writer, cpu, event, shape, request_sector(&completion->request),
			   FTRACE_EVENT_BLOCK_RQ_COMPLETE);
	count_bytes(writer, event, disk, completion->bytes);
	request = request_of(writer, event);
	if (!request)
		return;
	if (unlikely(completion->error))
		request->error = completion->error;
	/* A request can complete in parts. */
	if (completion->bytes >= completion->request.bytes)
		end_request(writer, request, event->time, false);
}

static void handle_bio_queue(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	const struct task *task = tasks_get(&writer->tasks, event->tid);
	struct disk *disk = disk_of(writer, event);
	struct request *bio = request_of(writer, event);
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_BLOCK_BIO_QUEUE);

	to = request_put_fields(to, disk, fields, fields->bytes, BLOCK_BIO_QUEUE_RWBS);
	ftrace_end(cpu, wire_long(to, BLOCK_RQ_ISSUE_SECTOR, request_sector(fields)));
	if (!bio)
		return;
	cut_request(writer, bio, event->time);
	request_submit(bio, event->time, task);
	request_issue(bio, disk, fields);
	bio->bio_bytes = fields->bytes;
	begin_slice(writer, event, disk, bio, shape_of(fields, disk, fields->bytes),
		    request_sector(fields), disk->is_stacked);
}

static void handle_bio_complete(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	struct request *bio = requests_find(requests_of(writer), &completion->request);

	writer_mention_task(writer, event->tid);
	write_ftrace_event(writer, cpu, event,
			   shape_of(event->fields, disk_of(writer, event), completion->bytes),
			   request_sector(event->fields), FTRACE_EVENT_BLOCK_BIO_COMPLETE);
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
	cut_request(writer, bio, event->time);
	requests_remove(requests_of(writer), event->fields);
}

/* Any CPU can complete a request, so a gap on one cuts them all, and closes each window early. */
static void block_gap_begin(struct writer *writer, const struct gap *gap)
{
	struct requests *requests = requests_of(writer);

	if (!gap_affects(gap, RS_TIER_DEVICE))
		return;
	map_for_each(&requests->by_id, entry)
		cut_request(writer, entry->pointer, gap->time);
	map_for_each(&requests->disks, entry) {
		struct disk *disk = entry->pointer;
		struct disk_tracks *tracks = disk_private(disk);

		disk->flush_wanted.time = 0;
		if (!tracks->parent)
			continue;
		advance_window(writer, tracks, gap->time);
		if (gap->time > window_start(tracks))
			close_window(writer, tracks, gap->time - window_start(tracks));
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
	requests_init(requests_of(writer), sizeof(struct disk_tracks), init_disk);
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
	.state_size = sizeof(struct requests),
	.init = block_init,
	.destroy = block_destroy,
	.flush = block_flush,
	.cpu_gap_begin = block_cpu_gap_begin,
	.gap_begin = block_gap_begin,
};
