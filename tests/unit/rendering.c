// SPDX-License-Identifier: MIT
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "perfetto/output.h"
#include "rendering.h"

static void render_bytes(FILE *to, const uint8_t *bytes, size_t size);
static void render_message(FILE *to, const ProtobufCMessage *message);

static void render_deflated(FILE *to, const ProtobufCBinaryData *deflated)
{
	uint8_t *inflated = xcalloc(OUTPUT_SIZE, 1);
	uLongf size = OUTPUT_SIZE;

	assert_int_equal(uncompress(inflated, &size, deflated->data, deflated->len), Z_OK);
	render_bytes(to, inflated, size);
	free(inflated);
}

static void render_value(FILE *to, ProtobufCType type, const void *values, size_t index)
{
	switch (type) {
	case PROTOBUF_C_TYPE_INT32:
	case PROTOBUF_C_TYPE_BOOL:
		fprintf(to, "=%" PRId32, ((const int32_t *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_UINT32:
		fprintf(to, "=%" PRIu32, ((const uint32_t *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_DOUBLE:
		fprintf(to, "=%g", ((const double *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_STRING:
		fprintf(to, "='%s'", ((char *const *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_BYTES:
		/* The only others are build ids, and these traces have none. */
		if (((const ProtobufCBinaryData *)values)->len)
			render_deflated(to, values);
		break;
	case PROTOBUF_C_TYPE_MESSAGE:
		render_message(to, ((ProtobufCMessage *const *)values)[index]);
		break;
	default:
		fprintf(to, "=%" PRId64, ((const int64_t *)values)[index]);
	}
}

static size_t count_of(const char *message, const ProtobufCFieldDescriptor *field)
{
	if (field->label == PROTOBUF_C_LABEL_REPEATED)
		return *(const size_t *)(message + field->quantifier_offset);
	if (field->label == PROTOBUF_C_LABEL_REQUIRED)
		return 1;
	if (field->quantifier_offset)
		return (size_t) * (const protobuf_c_boolean *)(message + field->quantifier_offset);
	return *(void *const *)(message + field->offset) != NULL;
}

static void render_message(FILE *to, const ProtobufCMessage *message)
{
	const char *separator = "";

	assert_int_equal(message->n_unknown_fields, 0);
	fputc('{', to);
	for (unsigned int i = 0; i < message->descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
		const void *values = (const char *)message + field->offset;

		if (field->label == PROTOBUF_C_LABEL_REPEATED)
			values = *(void *const *)values;
		for (size_t at = 0; at < count_of((const char *)message, field); at++) {
			fprintf(to, "%s%s", separator, field->name);
			render_value(to, field->type, values, at);
			separator = " ";
		}
	}
	fputc('}', to);
}

static void render_bytes(FILE *to, const uint8_t *bytes, size_t size)
{
	Pb__Trace *trace = pb__trace__unpack(NULL, size, bytes);

	assert_non_null(trace);
	render_message(to, &trace->base);
	pb__trace__free_unpacked(trace, NULL);
}

char *render_trace(int fd)
{
	const size_t size = (size_t)lseek(fd, 0, SEEK_END);
	uint8_t *bytes = xcalloc(size, 1);
	size_t length;
	char *text;
	FILE *to = open_memstream(&text, &length);

	assert_int_equal(pread(fd, bytes, size, 0), size);
	render_bytes(to, bytes, size);
	fclose(to);
	free(bytes);
	return text;
}
