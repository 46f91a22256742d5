// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "block": the life of each block request. Records identify a request by its
 * address, because one sector may be in several requests at once.
 *
 * Some disks, such as zram's and device-mapper's, take bios and make no requests of them. For
 * those alone, the bios are recorded.
 */
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/hash.h>

#include "../probes.h"

/*
 * Returns the place of @id in the cache of disks whose name has been recorded. That has no lock: a
 * collision or a race only records a name twice.
 */
static u32 *slot_of(struct rs_capture *capture, u32 id)
{
	return &capture->named_disks[id >> (32 - RS_DISK_SLOT_BITS)];
}

/* Records the name of @disk. If the ring refuses it, the disk's next request tries again. */
static noinline __cold void name_disk(struct rs_capture *capture, struct gendisk *disk, u32 id)
{
	struct rs_disk fields = { .id = id, .dev = disk_devt(disk) };

	strscpy_pad(fields.name, disk->disk_name, sizeof(fields.name));
	if (capture->box)
		rs_box_name_disk(capture->box, &fields);
	if (rs_record(capture, RS_DISK_NAME, &fields))
		WRITE_ONCE(*slot_of(capture, id), id);
}

/* The device number alone would not do: hidden disks have none, and numbers are reused. */
static __always_inline u32 id_of(struct gendisk *disk)
{
	return __hash_32((unsigned long)disk) ^ disk_devt(disk);
}

static __always_inline bool is_named(struct rs_capture *capture, u32 id)
{
	return likely(data_race(*slot_of(capture, id)) == id);
}

/* Returns the id of @disk, or 0 for NULL, and records the disk's name if it is new. */
static u32 identify_disk(struct rs_capture *capture, struct gendisk *disk)
{
	if (!disk)
		return 0;
	if (!is_named(capture, id_of(disk)))
		name_disk(capture, disk, id_of(disk));
	return id_of(disk);
}

/* Sets to->op and to->flags from the operation and the @flags of a request or a bio. */
static __always_inline void describe_op(struct rs_request *to, typeof(REQ_SYNC) flags)
{
	static const u8 ops[1 << REQ_OP_BITS] = {
		[(__force u8)REQ_OP_READ] = RS_OP_READ,
		[(__force u8) REQ_OP_WRITE] = RS_OP_WRITE,
		[(__force u8) REQ_OP_FLUSH] = RS_OP_FLUSH,
		[(__force u8) REQ_OP_DISCARD] = RS_OP_DISCARD,
		[(__force u8) REQ_OP_SECURE_ERASE] = RS_OP_SECURE_ERASE,
		[(__force u8) REQ_OP_WRITE_ZEROES] = RS_OP_WRITE_ZEROES,
	};

	to->op = ops[(__force u8)(flags & REQ_OP_MASK)];
	/* The other flags are rare, so one test spares most requests four. */
	if (unlikely(flags & (REQ_PREFLUSH | REQ_FUA | REQ_RAHEAD | REQ_META))) {
		/* Otherwise the compiler does a part of this before the test. */
		OPTIMIZER_HIDE_VAR(flags);
		to->flags = (flags & REQ_SYNC ? RS_REQ_SYNC : 0) |
			    (flags & REQ_PREFLUSH ? RS_REQ_PREFLUSH : 0) |
			    (flags & REQ_FUA ? RS_REQ_FUA : 0) |
			    (flags & REQ_RAHEAD ? RS_REQ_READAHEAD : 0) |
			    (flags & REQ_META ? RS_REQ_META : 0);
	} else {
		to->flags = flags & REQ_SYNC ? RS_REQ_SYNC : 0;
	}
}

static __always_inline void describe(struct rs_request *to, struct request *rq, u32 disk)
{
	to->id = (unsigned long)rq;
	to->sector = blk_rq_pos(rq);
	to->disk = disk;
	to->bytes = blk_rq_bytes(rq);
	describe_op(to, rq->cmd_flags);
}

/* Sets *@id to that of the disk of @rq. Returns false if it has none, or one that needs naming. */
static __always_inline bool has_named_disk(struct rs_capture *capture, struct request *rq, u32 *id)
{
	struct gendisk *disk = rs_request_disk(rq);

	if (unlikely(!disk))
		return false;
	*id = id_of(disk);
	return is_named(capture, *id);
}

static noinline void record_request_slowly(struct rs_capture *capture, struct request *rq,
					   enum rs_type type)
{
	struct rs_request fields;

	describe(&fields, rq, identify_disk(capture, rs_request_disk(rq)));
	rs_record_inline(capture, type, &fields);
}

static __always_inline void record_request(struct rs_capture *capture, enum rs_type type,
					   struct request *rq)
{
	struct rs_slot slot;
	u32 disk;

	if (!has_named_disk(capture, rq, &disk)) {
		record_request_slowly(capture, rq, type);
		return;
	}
	if (!rs_try_reserve(capture, &slot, type, 0, RS_IRQS_UNKNOWN)) {
		record_request_slowly(rs_slot_capture(&slot), rq, type);
		return;
	}
	describe(slot.fields, rq, disk);
	rs_commit(&slot);
}

static void probe_start(void *capture, struct request *rq)
{
	record_request(capture, RS_BLOCK_START, rq);
}

static void probe_insert(void *capture, struct request *rq)
{
	record_request(capture, RS_BLOCK_INSERT, rq);
}

static void probe_merge(void *capture, struct request *rq)
{
	record_request_slowly(capture, rq, RS_BLOCK_MERGE);
}

static void probe_issue(void *capture, struct request *rq)
{
	record_request(capture, RS_BLOCK_ISSUE, rq);
}

static void probe_requeue(void *capture, struct request *rq)
{
	record_request_slowly(capture, rq, RS_BLOCK_REQUEUE);
}

static noinline void record_completion(struct rs_capture *capture, struct request *rq, int error,
				       unsigned int bytes)
{
	struct rs_completion fields = { .bytes = bytes, .error = error };

	describe(&fields.request, rq, identify_disk(capture, rs_request_disk(rq)));
	rs_record_inline(capture, RS_BLOCK_COMPLETE, &fields);
}

static __always_inline void record_success(struct rs_capture *capture, struct request *rq,
					   unsigned int bytes)
{
	struct rs_completion *fields;
	struct rs_slot slot;
	u32 disk;

	if (!has_named_disk(capture, rq, &disk)) {
		record_completion(capture, rq, 0, bytes);
		return;
	}
	if (!rs_try_reserve(capture, &slot, RS_BLOCK_COMPLETE, 0, RS_IRQS_UNKNOWN)) {
		record_completion(rs_slot_capture(&slot), rq, 0, bytes);
		return;
	}
	fields = slot.fields;
	describe(&fields->request, rq, disk);
	fields->bytes = bytes;
	fields->error = 0;
	rs_commit(&slot);
}

static noinline void record_failure(struct rs_capture *capture, struct request *rq,
				    blk_status_t status, unsigned int bytes)
{
	record_completion(capture, rq, blk_status_to_errno(status), bytes);
}

static void probe_complete(void *capture, struct request *rq, blk_status_t status,
			   unsigned int bytes)
{
	if (unlikely(status))
		record_failure(capture, rq, status, bytes);
	else
		record_success(capture, rq, bytes);
}

static struct rs_request describe_bio(struct rs_capture *capture, struct bio *bio)
{
	struct rs_request fields = {
		.id = (unsigned long)bio,
		.sector = bio->bi_iter.bi_sector,
		.disk = identify_disk(capture, rs_bio_disk(bio)),
		.bytes = bio->bi_iter.bi_size,
	};

	describe_op(&fields, bio->bi_opf);
	/* A bio asks for a flush by writing nothing. */
	if (bio->bi_opf & REQ_PREFLUSH && !fields.bytes) {
		fields.op = RS_OP_FLUSH;
		fields.flags &= ~RS_REQ_PREFLUSH;
	}
	return fields;
}

/* It is not inlined, so that a bio which will become a request costs only the test. */
static noinline void record_bio(struct rs_capture *capture, struct bio *bio)
{
	const struct rs_request fields = describe_bio(capture, bio);

	rs_record(capture, RS_BIO_QUEUE, &fields);
}

static void probe_bio_queue(void *capture, struct bio *bio)
{
	if (unlikely(!queue_is_mq(rs_bio_disk(bio)->queue)))
		record_bio(capture, bio);
}

static void probe_bio_complete(void *capture, struct request_queue *queue, struct bio *bio)
{
	struct rs_completion fields;

	if (queue_is_mq(queue))
		return;
	fields.request = describe_bio(capture, bio);
	fields.bytes = fields.request.bytes;
	fields.error = blk_status_to_errno(bio->bi_status);
	rs_record(capture, RS_BIO_COMPLETE, &fields);
}

/*
 * Most stacked drivers pass on a clone. One that passes on the queued bio itself, as md's RAID 0
 * does before Linux 5.14, never reports its completion.
 */
static void probe_bio_remap(void *capture, struct bio *bio, dev_t from_dev, sector_t from_sector)
{
	if (unlikely(bio_flagged(bio, BIO_TRACE_COMPLETION)))
		rs_record(capture, RS_BIO_REMAP, &(struct rs_request){ .id = (unsigned long)bio });
}

#include "../compat/block.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_BLOCK_START, block_io_start, probe_start),
	RS_PROBE(RS_BLOCK_INSERT, block_rq_insert, probe_insert),
	RS_PROBE(RS_BLOCK_MERGE, block_rq_merge, probe_merge),
	RS_PROBE(RS_BLOCK_ISSUE, block_rq_issue, probe_issue),
	RS_PROBE(RS_BLOCK_REQUEUE, block_rq_requeue, probe_requeue),
	RS_PROBE(RS_BLOCK_COMPLETE, block_rq_complete, probe_complete),
	RS_PROBE(RS_BIO_QUEUE, block_bio_queue, probe_bio_queue),
	RS_PROBE(RS_BIO_QUEUE, block_bio_remap, probe_bio_remap),
	RS_PROBE(RS_BIO_COMPLETE, block_bio_complete, probe_bio_complete),
	RS_OLDER_BLOCK_PROBES,
	RS_OLDER_BIO_PROBES,
};

const struct rs_group rs_block_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
