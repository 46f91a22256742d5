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
	uint64_t key; /* 0 if the entry is unused */
	WIRE_SNIPPET(32) message; /* dev, nr_sector and rwbs, for any block_* but block_bio_queue */
	WIRE_SNIPPET(8) bytes_field; /* for block_rq_insert and block_rq_issue */
	WIRE_SNIPPET(16) op; /* a slice's name, and its annotation "op" */
	WIRE_SNIPPET(48) bytes_and_flags; /* two more of its annotations */
	uint8_t unused[16]; /* With a size that is a power of two, an index is scaled by a shift. */
};

/* The annotations "thread", "tid" and "pid". */
struct submitter {
	uint32_t name_serial; /* 0 if the entry is unused */
	WIRE_SNIPPET(48) annotations;
	uint8_t unused[12];
};

/* Each disk has one of these caches. It starts as zeros. */
struct request_fields {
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

/* Writes dev, nr_sector and rwbs, which is the field @rwbs_field. Returns their end. */
uint8_t *request_put_fields(uint8_t *to, const struct disk *disk, const struct rs_request *request,
			    uint32_t bytes, uint32_t rwbs_field);

/* The slow paths of the two functions below. */
void request_shape_encode(struct request_shape *shape, const struct disk *disk,
			  const struct rs_request *request, uint32_t bytes);
void submitter_encode(struct submitter *submitter, const struct submission *submission);

/* Returns the shape of @bytes of @request. It lasts until the next call for the same disk. */
static ALWAYS_INLINE const struct request_shape *request_shape_of(struct request_fields *cache,
								  const struct disk *disk,
								  const struct rs_request *request,
								  uint32_t bytes)
{
	/* No request has every bit of its flags set, so the complement is not 0. */
	const uint64_t key = (uint64_t)bytes << 32 |
			     ~((uint32_t)request->flags << 16 | request->op);
	struct request_shape *shape =
		&cache->shapes[key * HASH_MULTIPLIER >> (64 - SHAPE_CACHE_BITS)];

	if (unlikely(shape->key != key)) {
		request_shape_encode(shape, disk, request, bytes);
		shape->key = key;
	}
	return shape;
}

/* Returns the annotations of @submission. They last until the next call for the same disk. */
static ALWAYS_INLINE const struct submitter *submitter_of(struct request_fields *cache,
							  const struct submission *submission)
{
	struct submitter *submitter =
		&cache->submitters[submission->name_serial % ARRAY_SIZE(cache->submitters)];

	if (unlikely(submitter->name_serial != submission->name_serial))
		submitter_encode(submitter, submission);
	return submitter;
}

#endif
