// SPDX-License-Identifier: MIT
/*
 * A libbabeltrace2 sink that merges the streams by time, in a binary heap. The library's own muxer
 * would give up on all the streams at the first damage in one.
 */
#if WITH_BABELTRACE
#include <stdio.h>
#include <stdlib.h>

#include "import/lttng/ctf.h"

/* Returns the time of an event or of the start of a loss. Any other message gives NULL. */
static const bt_clock_snapshot *snapshot_of(const bt_message *message)
{
	const bt_stream_class *class;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		if (!bt_message_event_borrow_stream_class_default_clock_class_const(message))
			return NULL;
		return bt_message_event_borrow_default_clock_snapshot_const(message);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		class = bt_stream_borrow_class_const(
			bt_message_discarded_events_borrow_stream_const(message));
		if (!bt_stream_class_discarded_events_have_default_clock_snapshots(class))
			return NULL;
		return bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
			message);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		class = bt_stream_borrow_class_const(
			bt_message_discarded_packets_borrow_stream_const(message));
		if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(class))
			return NULL;
		return bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
			message);
	default:
		return NULL;
	}
}

static void end_stream(struct ctf_stream *stream)
{
	while (stream->next < stream->count)
		bt_message_put_ref(stream->messages[stream->next++]);
	bt_message_iterator_put_ref(stream->iterator);
	stream->iterator = NULL;
}

/* Gets the stream's next batch of messages. Returns false at its end, or at damage. */
static bool refill(struct ctf *ctf, struct ctf_stream *stream)
{
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR;

	if (stream->iterator)
		status = bt_message_iterator_next(stream->iterator, &stream->messages,
						  &stream->count);
	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		stream->next = 0;
		return true;
	}
	if (status < 0) {
		char *reason = ctf_take_error();

		if (!ctf->is_preview)
			pr_err("the stream %s is damaged: %s\nWhat comes before the damage is kept.",
			       stream->name, reason);
		ctf->is_damaged = true;
		free(reason);
	}
	stream->next = stream->count;
	end_stream(stream);
	return false;
}

/* Readies the stream's next message, and its time. Returns false if the stream has ended. */
static bool peek(struct ctf *ctf, struct ctf_stream *stream)
{
	const bt_clock_snapshot *snapshot;

	if (stream->next == stream->count && !refill(ctf, stream))
		return false;
	snapshot = snapshot_of(stream->messages[stream->next]);
	/* A time that overflows is ignored. */
	if (snapshot && bt_clock_snapshot_get_ns_from_origin(snapshot, &stream->time))
		bt_current_thread_clear_error();
	return true;
}

static void sift_down(struct ctf_stream **heap, size_t count, size_t at)
{
	struct ctf_stream *moving = heap[at];

	while (2 * at + 1 < count) {
		size_t child = 2 * at + 1;

		if (child + 1 < count && heap[child + 1]->time < heap[child]->time)
			child++;
		if (heap[child]->time >= moving->time)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = moving;
}

/* The sink's "consume" method. It reads all the streams to their ends in one call. */
static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *sink)
{
	struct ctf *ctf =
		bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
	struct ctf_stream **heap = xcalloc(ctf->stream_count, sizeof(struct ctf_stream *));
	bool wants_more = true;
	size_t count = 0;

	for (size_t i = 0; i < ctf->stream_count; i++) {
		struct ctf_stream *stream = &ctf->streams[i];

		if (bt_message_iterator_create_from_sink_component(
			    sink, bt_self_component_sink_borrow_input_port_by_index(sink, i),
			    &stream->iterator))
			stream->iterator = NULL;
		if (peek(ctf, stream))
			heap[count++] = stream;
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);

	while (count && wants_more) {
		struct ctf_stream *earliest = heap[0];
		const bt_message *message = earliest->messages[earliest->next++];

		wants_more = ctf->take(ctf->context, earliest, message);
		bt_message_put_ref(message);
		if (!peek(ctf, earliest))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	while (count)
		end_stream(heap[--count]);
	free((void *)heap);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

/* The sink's "initialize" method. It adds an input port for each stream. */
static bt_component_class_initialize_method_status initialize(
	bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
	const bt_value *parameters, void *data)
{
	const struct ctf *ctf = data;

	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), data);
	for (size_t i = 0; i < ctf->stream_count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "%zu", i);
		if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL))
			out_of_memory();
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

bt_component_class_sink *ctf_muxer_class(void)
{
	bt_component_class_sink *class = bt_component_class_sink_create("ringside", consume);

	if (!class || bt_component_class_sink_set_initialize_method(class, initialize))
		out_of_memory();
	return class;
}
#endif
