// SPDX-License-Identifier: MIT
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/map.h"
#include "perfetto/constants.h"
#include "perfetto/output.h"
#include "rendering.h"

struct renderer {
	FILE *to;
	struct map strings; /* by interned id */
	struct map track_names; /* by uuid */
	uint64_t clocks[SEQUENCES];
};

static void render_packets(struct renderer *renderer, const uint8_t *bytes, size_t size);
static void render_message(struct renderer *renderer, const ProtobufCMessage *message);

static void remember(struct map *map, uint64_t id, const char *text)
{
	struct map_entry *entry = map_insert(map, id);

	free(entry->pointer);
	entry->pointer = xasprintf("%s", text);
}

/* The writer numbers names, keys and values in one series, so one map holds them all. */
static void remember_strings(struct renderer *renderer, Pb__InternedString **strings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		remember(&renderer->strings, strings[i]->iid, strings[i]->str);
}

static void remember_names(struct renderer *renderer, const Pb__TracePacket *packet)
{
	const Pb__InternedData *interned = packet->interned_data;
	const Pb__TrackDescriptor *track = packet->track_descriptor;

	if (interned) {
		remember_strings(renderer, interned->event_names, interned->n_event_names);
		remember_strings(renderer, interned->debug_annotation_names,
				 interned->n_debug_annotation_names);
		remember_strings(renderer, interned->debug_annotation_string_values,
				 interned->n_debug_annotation_string_values);
	}
	if (track && track->name) {
		remember(&renderer->track_names, track->uuid, track->name);
	} else if (track) {
		char name[32];

		if (track->thread)
			snprintf(name, sizeof(name), "thread %d", track->thread->tid);
		else
			snprintf(name, sizeof(name), "process %d", track->process->pid);
		remember(&renderer->track_names, track->uuid, name);
	}
}

/* An id that no earlier packet has defined fails the test. */
static const char *text_of_id(const struct map *map, uint64_t id)
{
	const char *text = map_find(map, id)->pointer;

	assert_non_null(text);
	return text;
}

static void render_annotation(struct renderer *renderer, const Pb__DebugAnnotation *annotation)
{
	FILE *to = renderer->to;

	assert_int_equal(annotation->base.n_unknown_fields, 0);
	fprintf(to, "@%s=", text_of_id(&renderer->strings, annotation->name_iid));
	if (annotation->has_int_value)
		fprintf(to, "%" PRId64, annotation->int_value);
	if (annotation->has_uint_value)
		fprintf(to, "%" PRIu64 "u", annotation->uint_value);
	if (annotation->has_pointer_value)
		fprintf(to, "0x%" PRIx64, annotation->pointer_value);
	if (annotation->has_double_value)
		fprintf(to, "%f", annotation->double_value);
	if (annotation->has_bool_value)
		fputs(annotation->bool_value ? "true" : "false", to);
	if (annotation->string_value)
		fprintf(to, "\"%s\"", annotation->string_value);
	if (annotation->has_string_value_iid)
		fprintf(to, "'%s'", text_of_id(&renderer->strings, annotation->string_value_iid));
}

static void render_uint64(struct renderer *renderer, const char *field, uint64_t value)
{
	if (!strcmp(field, "name_iid") || !strcmp(field, "category_iids"))
		fprintf(renderer->to, "='%s'", text_of_id(&renderer->strings, value));
	else if (strstr(field, "_uuid"))
		fprintf(renderer->to, "='%s'", text_of_id(&renderer->track_names, value));
	else
		fprintf(renderer->to, "=%" PRIu64, value);
}

static void render_field(struct renderer *renderer, const ProtobufCFieldDescriptor *field,
			 const void *values, size_t index)
{
	FILE *to = renderer->to;

	if (field->descriptor == &pb__debug_annotation__descriptor) {
		render_annotation(renderer, ((Pb__DebugAnnotation *const *)values)[index]);
		return;
	}
	fputs(field->name, to);
	switch (field->type) {
	case PROTOBUF_C_TYPE_INT32:
	case PROTOBUF_C_TYPE_BOOL:
		fprintf(to, "=%" PRId32, ((const int32_t *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_UINT32:
		fprintf(to, "=%" PRIu32, ((const uint32_t *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_INT64:
		fprintf(to, "=%" PRId64, ((const int64_t *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_DOUBLE:
		fprintf(to, "=%g", ((const double *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_STRING:
		fprintf(to, "='%s'", ((char *const *)values)[index]);
		break;
	case PROTOBUF_C_TYPE_BYTES:
		fprintf(to, "=(%zu bytes)", ((const ProtobufCBinaryData *)values)[index].len);
		break;
	case PROTOBUF_C_TYPE_MESSAGE:
		render_message(renderer, ((ProtobufCMessage *const *)values)[index]);
		break;
	default:
		render_uint64(renderer, field->name, ((const uint64_t *)values)[index]);
	}
}

/* Returns how many values @message has for @field. */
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

static void render_message(struct renderer *renderer, const ProtobufCMessage *message)
{
	const char *separator = "";

	assert_int_equal(message->n_unknown_fields, 0);
	fputc('{', renderer->to);
	for (unsigned int i = 0; i < message->descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
		const void *values = (const char *)message + field->offset;

		if (field->label == PROTOBUF_C_LABEL_REPEATED)
			values = *(void *const *)values;
		for (size_t at = 0; at < count_of((const char *)message, field); at++) {
			fputs(separator, renderer->to);
			render_field(renderer, field, values, at);
			separator = " ";
		}
	}
	fputc('}', renderer->to);
}

static void render_deflated(struct renderer *renderer, const ProtobufCBinaryData *deflated)
{
	uint8_t *inflated = xcalloc(OUTPUT_SIZE, 1);
	uLongf size = OUTPUT_SIZE;

	assert_int_equal(uncompress(inflated, &size, deflated->data, deflated->len), Z_OK);
	render_packets(renderer, inflated, size);
	free(inflated);
}

/* Makes the packet's timestamp one of BOOTTIME, whichever clock it was written by. */
static void resolve_time(struct renderer *renderer, Pb__TracePacket *packet)
{
	const Pb__ClockSnapshot *snapshot = packet->clock_snapshot;
	uint64_t *clock = &renderer->clocks[packet->trusted_packet_sequence_id];

	if (snapshot && snapshot->clocks[1]->clock_id == SEQUENCE_CLOCK)
		*clock = snapshot->clocks[1]->timestamp;
	if (*clock && packet->has_timestamp && !packet->has_timestamp_clock_id) {
		*clock += packet->timestamp;
		packet->timestamp = *clock;
	}
	packet->has_timestamp_clock_id = false;
}

static void render_packets(struct renderer *renderer, const uint8_t *bytes, size_t size)
{
	Pb__Trace *trace = pb__trace__unpack(NULL, size, bytes);

	assert_non_null(trace);
	assert_int_equal(trace->base.n_unknown_fields, 0);
	for (size_t i = 0; i < trace->n_packet; i++) {
		Pb__TracePacket *packet = trace->packet[i];

		resolve_time(renderer, packet);
		remember_names(renderer, packet);
		render_message(renderer, &packet->base);
		fputc('\n', renderer->to);
		if (packet->has_compressed_packets)
			render_deflated(renderer, &packet->compressed_packets);
	}
	pb__trace__free_unpacked(trace, NULL);
}

/* Returns the text of some whole packets, for the caller to free. */
static char *render_to_text(struct renderer *renderer, const uint8_t *bytes, size_t size)
{
	size_t length;
	char *text;

	renderer->to = open_memstream(&text, &length);
	assert_non_null(renderer->to);
	render_packets(renderer, bytes, size);
	fclose(renderer->to);
	return text;
}

char *render_trace(int fd, size_t start)
{
	const size_t size = (size_t)lseek(fd, 0, SEEK_END);
	uint8_t *bytes = xcalloc(size, 1);
	struct renderer renderer = { 0 };
	char *text;

	map_init(&renderer.strings);
	map_init(&renderer.track_names);
	assert_int_equal(pread(fd, bytes, size, 0), size);
	/* The earlier packets define names that the later ones use. */
	free(render_to_text(&renderer, bytes, start));
	text = render_to_text(&renderer, bytes + start, size - start);

	map_destroy_and_free(&renderer.strings);
	map_destroy_and_free(&renderer.track_names);
	free(bytes);
	return text;
}
