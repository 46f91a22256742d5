/* SPDX-License-Identifier: MIT */
/*
 * A service for groups: the encoded fields of block requests. A disk sees few combinations of size,
 * operation and flags, from few threads, so each is encoded once and then copied.
 */
#ifndef WRITER_REQUEST_FIELDS_H
#define WRITER_REQUEST_FIELDS_H

#include "model/requests.h"
#include "perfetto/te_builder.h"

#define SHAPE_CACHE_BITS 4

/* What all requests of one size, operation and flags share, on one disk. */
struct request_shape {
	uint32_t bytes;
	uint32_t kind; /* see request_kind(); UINT32_MAX if the entry is unused */
	WIRE_SNIPPET(32) message; /* dev, nr_sector and rwbs, for any block_* but block_bio_queue */
	WIRE_SNIPPET(32) message_with_bytes; /* for block_rq_insert and block_rq_issue */
	WIRE_SNIPPET(16) op; /* a slice's name, and its annotation "op" */
	WIRE_SNIPPET(48) bytes_and_flags; /* two more of its annotations */
};

/* The annotations "thread", "tid" and "pid". */
struct submitter {
	uint32_t name_serial; /* 0 if the entry is unused */
	WIRE_SNIPPET(48) annotations;
};

/* Each disk has one of these caches. */
struct request_fields {
	/* Requests come in runs, so these two are tried before the arrays. */
	const struct request_shape *last_shape;
	const struct submitter *last_submitter;
	struct request_shape shapes[1 << SHAPE_CACHE_BITS];
	struct submitter submitters[16];
};

static inline enum rs_block_op request_op(const struct rs_request *request)
{
	return request->op < RS_OPS ? request->op : RS_OP_OTHER;
}

/* A request with no position, such as a flush, has the sector -1. Like ftrace, we show 0. */
static inline uint64_t request_sector(const struct rs_request *request)
{
	return unlikely(request->sector == UINT64_MAX) ? 0 : request->sector;
}

/* Empties the cache. It must be called before any other use, and when the disk's number changes. */
void request_fields_reset(struct request_fields *cache);

/* Writes dev, nr_sector and rwbs, which is the field @rwbs_field. Returns their end. */
uint8_t *request_put_fields(uint8_t *to, const struct disk *disk, const struct rs_request *request,
			    uint32_t bytes, uint32_t rwbs_field);

/* The slow paths of the two functions below. */
const struct request_shape *request_shape_find(struct request_fields *cache,
					       const struct disk *disk,
					       const struct rs_request *request, uint32_t bytes);
const struct submitter *submitter_find(struct request_fields *cache,
				       const struct submission *submission);

/* Returns the operation and the flags as one number. */
static inline uint32_t request_kind(const struct rs_request *request)
{
	return (uint32_t)request->flags << 16 | request->op;
}

/* Returns the shape of @bytes of @request. It lasts until the next call for the same disk. */
static ALWAYS_INLINE const struct request_shape *request_shape_of(struct request_fields *cache,
								  const struct disk *disk,
								  const struct rs_request *request,
								  uint32_t bytes)
{
	const struct request_shape *last = cache->last_shape;

	if (likely(last->bytes == bytes && last->kind == request_kind(request)))
		return last;
	return request_shape_find(cache, disk, request, bytes);
}

/* Returns the annotations of @submission. They last until the next call for the same disk. */
static ALWAYS_INLINE const struct submitter *submitter_of(struct request_fields *cache,
							  const struct submission *submission)
{
	const struct submitter *last = cache->last_submitter;

	if (likely(last->name_serial == submission->name_serial))
		return last;
	return submitter_find(cache, submission);
}

#endif
