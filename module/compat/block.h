/* SPDX-License-Identifier: GPL-2.0-only */
/* Older prototypes of the probes in events/block.c. */

/* Before 5.11 and 5.10.137, these tracepoints passed the queue first. */
#define RS_DEFINE_WITH_QUEUE(probe)                                                \
	static void probe##_with_queue(void *capture, struct request_queue *queue, \
				       struct request *rq)                         \
	{                                                                          \
		probe(capture, rq);                                                \
	}
RS_DEFINE_WITH_QUEUE(probe_insert)
RS_DEFINE_WITH_QUEUE(probe_merge)
RS_DEFINE_WITH_QUEUE(probe_issue)
RS_DEFINE_WITH_QUEUE(probe_requeue)

/* Before 5.16. */
static void probe_complete_errno(void *capture, struct request *rq, int error, unsigned int bytes)
{
	if (unlikely(error))
		record_completion(capture, rq, error, bytes);
	else
		record_success(capture, rq, bytes);
}

#define RS_OLDER_BLOCK_PROBES                                                           \
	RS_PROBE(RS_BLOCK_INSERT, block_rq_insert, probe_insert_with_queue),            \
		RS_PROBE(RS_BLOCK_MERGE, block_rq_merge, probe_merge_with_queue),       \
		RS_PROBE(RS_BLOCK_ISSUE, block_rq_issue, probe_issue_with_queue),       \
		RS_PROBE(RS_BLOCK_REQUEUE, block_rq_requeue, probe_requeue_with_queue), \
		RS_PROBE(RS_BLOCK_COMPLETE, block_rq_complete, probe_complete_errno)

/* Before 5.11. */
static void probe_bio_queue_with_queue(void *capture, struct request_queue *queue, struct bio *bio)
{
	probe_bio_queue(capture, bio);
}

static void probe_bio_remap_with_queue(void *capture, struct request_queue *queue, struct bio *bio,
				       dev_t from_dev, sector_t from_sector)
{
	probe_bio_remap(capture, bio, from_dev, from_sector);
}

#define RS_OLDER_BIO_PROBES                                                  \
	RS_PROBE(RS_BIO_QUEUE, block_bio_queue, probe_bio_queue_with_queue), \
		RS_PROBE(RS_BIO_QUEUE, block_bio_remap, probe_bio_remap_with_queue)
