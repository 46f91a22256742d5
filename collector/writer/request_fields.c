// SPDX-License-Identifier: MIT
#include "writer/request_fields.h"

#define SECTOR_SHIFT 9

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

void request_fields_reset(struct request_fields *cache)
{
	*cache = (struct request_fields){ .last_shape = cache->shapes,
					  .last_submitter = cache->submitters };
	for (size_t i = 0; i < ARRAY_SIZE(cache->shapes); i++)
		cache->shapes[i].kind = UINT32_MAX;
}

uint8_t *request_put_fields(uint8_t *to, const struct disk *disk, const struct rs_request *request,
			    uint32_t bytes, uint32_t rwbs_field)
{
	uint8_t *rwbs;

	to = wire_number(to, BLOCK_RQ_ISSUE_DEV, disk->dev);
	to = wire_number(to, BLOCK_RQ_ISSUE_NR_SECTOR, bytes >> SECTOR_SHIFT);
	to = rwbs = wire_open(to, rwbs_field);
	if (request->flags & RS_REQ_PREFLUSH)
		*to++ = 'F';
	*to++ = (uint8_t)ops[request_op(request)].letter;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (request->flags & flags[i].flag)
			*to++ = (uint8_t)flags[i].letter;
	return wire_close_short(rwbs, to);
}

static void annotate_flags(struct te_builder *builder, const struct rs_request *request)
{
	char list[sizeof("fua,readahead,sync,meta")], *end = list;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (!(request->flags & flags[i].flag))
			continue;
		if (end != list)
			*end++ = ',';
		end = stpcpy(end, flags[i].name);
	}
	if (end != list)
		te_string(builder, STR_FLAGS, list);
}

static COLD void encode_shape(struct request_shape *shape, const struct disk *disk,
			      const struct rs_request *request, uint32_t bytes)
{
	const enum str_id op = ops[request_op(request)].name;
	struct te_builder builder = { .next = shape->op.bytes };
	uint8_t *to;

	to = request_put_fields(shape->message.bytes, disk, request, bytes, BLOCK_RQ_ISSUE_RWBS);
	wire_snippet_end(&shape->message, to);
	to = mempcpy(shape->message_with_bytes.bytes, shape->message.bytes, shape->message.size);
	wire_snippet_end(&shape->message_with_bytes, wire_number(to, BLOCK_RQ_ISSUE_BYTES, bytes));

	te_name(&builder, op);
	te_interned(&builder, STR_OP, op);
	wire_snippet_end(&shape->op, builder.next);

	builder.next = shape->bytes_and_flags.bytes;
	te_int(&builder, STR_BYTES, bytes);
	annotate_flags(&builder, request);
	wire_snippet_end(&shape->bytes_and_flags, builder.next);
	shape->bytes = bytes;
	shape->kind = request_kind(request);
}

const struct request_shape *request_shape_find(struct request_fields *cache,
					       const struct disk *disk,
					       const struct rs_request *request, uint32_t bytes)
{
	const uint64_t key = (uint64_t)bytes << 32 | request_kind(request);
	struct request_shape *shape =
		&cache->shapes[key * HASH_MULTIPLIER >> (64 - SHAPE_CACHE_BITS)];

	if (shape->bytes != bytes || shape->kind != request_kind(request))
		encode_shape(shape, disk, request, bytes);
	cache->last_shape = shape;
	return shape;
}

static COLD void encode_submitter(struct submitter *submitter, const struct submission *submission)
{
	struct te_builder builder = { .next = submitter->annotations.bytes };

	te_string(&builder, STR_THREAD, submission->name);
	te_int(&builder, STR_TID, submission->tid);
	te_int(&builder, STR_PID, submission->pid);
	wire_snippet_end(&submitter->annotations, builder.next);
	submitter->name_serial = submission->name_serial;
}

const struct submitter *submitter_find(struct request_fields *cache,
				       const struct submission *submission)
{
	struct submitter *submitter =
		&cache->submitters[submission->name_serial % ARRAY_SIZE(cache->submitters)];

	if (submitter->name_serial != submission->name_serial)
		encode_submitter(submitter, submission);
	cache->last_submitter = submitter;
	return submitter;
}
