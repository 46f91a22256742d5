// SPDX-License-Identifier: MIT
#if WITH_BABELTRACE
#include "import/lttng/ctf.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"

#define MAX_DEPTH 16

static bool is_trace(const char *folder)
{
	char *path = xasprintf("%s/metadata", folder);
	struct stat status;
	const bool has_metadata = !stat(path, &status) && S_ISREG(status.st_mode);

	free(path);
	return has_metadata;
}

static void add_folder(struct ctf *ctf, const char *folder)
{
	ctf->folders = make_room((void *)ctf->folders, ctf->folder_count, sizeof(char *));
	ctf->folders[ctf->folder_count++] = xasprintf("%s", folder);
}

static void find_traces(struct ctf *ctf, const char *folder, unsigned int depth)
{
	const bool has_streams = is_trace(folder);
	struct dirent **entries;
	const int count = scandir(folder, &entries, NULL, alphasort);

	if (count < 0) {
		pr_err("cannot read %s: %s.\nLTTng's kernel traces are root's: try sudo.", folder,
		       strerror(errno));
		ctf->is_damaged = true;
		return;
	}
	if (has_streams)
		add_folder(ctf, folder);
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);
		struct stat status;

		if (entries[i]->d_name[0] != '.' && !stat(path, &status)) {
			if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH)
				find_traces(ctf, path, depth + 1);
			else if (has_streams)
				ctf->bytes += (uint64_t)status.st_size;
		}
		free(path);
		free(entries[i]);
	}
	free((void *)entries);
}

/* The first cause is the one that knows what was wrong. */
static char *take_reason(void)
{
	const bt_error *error = bt_current_thread_take_error();
	char *reason;

	if (!error || !bt_error_get_cause_count(error))
		return xasprintf("libbabeltrace2 gives no reason");
	reason = printable(text_first(
		text_of(bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))),
		200));
	bt_error_release(error);
	return reason;
}

static const bt_component_class_source *source_class(const struct ctf *ctf)
{
	return bt_plugin_borrow_source_component_class_by_name_const(ctf->plugin, "fs");
}

const bt_component_source *ctf_add_source(const struct ctf *ctf, bt_graph *graph,
					  const char *folder, char **reason)
{
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;

	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, folder))
		out_of_memory();
	*reason = NULL;
	if (bt_graph_add_source_component(graph, source_class(ctf), folder, parameters,
					  BT_LOGGING_LEVEL_NONE, &source))
		*reason = take_reason();
	bt_value_put_ref(parameters);
	return *reason ? NULL : source;
}

static void read_metadata(struct ctf *ctf, const char *folder)
{
	bt_value *parameters = bt_value_map_create();
	const bt_value *answer = NULL;
	bt_query_executor *query;
	char *before = ctf->metadata;

	if (!parameters || bt_value_map_insert_string_entry(parameters, "path", folder))
		out_of_memory();
	query = bt_query_executor_create(
		bt_component_class_source_as_component_class_const(source_class(ctf)),
		"metadata-info", parameters);
	if (query && !bt_query_executor_query(query, &answer)) {
		ctf->metadata = xasprintf(
			"%s%s", before,
			bt_value_string_get(bt_value_map_borrow_entry_value_const(answer, "text")));
		free(before);
	}
	bt_current_thread_clear_error();
	bt_value_put_ref(answer);
	bt_query_executor_put_ref(query);
	bt_value_put_ref(parameters);
}

int ctf_open(struct ctf *ctf, const char *path)
{
	char *parent = xasprintf("%s/..", path);
	struct rlimit files;

	*ctf = (struct ctf){ .metadata = xasprintf("%s", "") };
	find_traces(ctf, path, 0);
	/* It may be a trace's own index folder. */
	if (!ctf->folder_count && is_trace(parent))
		find_traces(ctf, parent, MAX_DEPTH);
	free(parent);
	if (!ctf->folder_count)
		return fail(
			"there is no CTF trace in %s: no folder in it has a file called metadata.\n"
			"Give the folder that 'lttng create' named.",
			path);
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &ctf->plugin))
		return fail("libbabeltrace2 has no ctf plugin here.\nInstall babeltrace2.");
	for (size_t i = 0; i < ctf->folder_count; i++)
		read_metadata(ctf, ctf->folders[i]);
	/* Every stream has a file open. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	return 0;
}

void ctf_close(struct ctf *ctf)
{
	for (size_t i = 0; i < ctf->stream_count; i++)
		free(ctf->streams[i].name);
	for (size_t i = 0; i < ctf->folder_count; i++)
		free(ctf->folders[i]);
	free((void *)ctf->folders);
	free(ctf->streams);
	free(ctf->metadata);
	bt_graph_put_ref(ctf->graph);
	bt_plugin_put_ref(ctf->plugin);
	ctf_remove_scratch(ctf);
}

static const bt_clock_snapshot *snapshot_of(const bt_message *message)
{
	const bt_stream_class *class;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return bt_message_event_borrow_stream_class_default_clock_class_const(message) ?
			       bt_message_event_borrow_default_clock_snapshot_const(message) :
			       NULL;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		class = bt_stream_borrow_class_const(
			bt_message_discarded_events_borrow_stream_const(message));
		return bt_stream_class_discarded_events_have_default_clock_snapshots(class) ?
			       bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
				       message) :
			       NULL;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		class = bt_stream_borrow_class_const(
			bt_message_discarded_packets_borrow_stream_const(message));
		return bt_stream_class_discarded_packets_have_default_clock_snapshots(class) ?
			       bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
				       message) :
			       NULL;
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

/* Returns false once the stream has ended. The others go on, whatever is wrong with this one. */
static bool look_ahead(struct ctf *ctf, struct ctf_stream *stream)
{
	const bt_clock_snapshot *snapshot;

	if (stream->next == stream->count) {
		const int status = stream->iterator ? bt_message_iterator_next(stream->iterator,
									       &stream->messages,
									       &stream->count) :
						      -1;

		if (status < 0) {
			char *reason = take_reason();

			pr_err("the stream %s is damaged: %s\nWhat comes before the damage is kept.",
			       stream->name, reason);
			ctf->is_damaged = true;
			free(reason);
		}
		stream->next = status ? stream->count : 0;
		if (status) {
			end_stream(stream);
			return false;
		}
	}
	snapshot = snapshot_of(stream->messages[stream->next]);
	if (snapshot && bt_clock_snapshot_get_ns_from_origin(snapshot, &stream->time))
		bt_current_thread_clear_error();
	return true;
}

static void sift_down(struct ctf_stream **heap, size_t count, size_t at)
{
	struct ctf_stream *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
		if (heap[child]->time >= moving->time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

/* Not the library's own muxer, which would give up all streams at the first damage in one. */
static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *sink)
{
	struct ctf *ctf =
		bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
	struct ctf_stream **heap = xcalloc(ctf->stream_count, sizeof(struct ctf_stream *));
	size_t count = 0;

	for (size_t i = 0; i < ctf->stream_count; i++) {
		struct ctf_stream *stream = &ctf->streams[i];

		if (bt_message_iterator_create_from_sink_component(
			    sink, bt_self_component_sink_borrow_input_port_by_index(sink, i),
			    &stream->iterator))
			stream->iterator = NULL;
		if (look_ahead(ctf, stream))
			heap[count++] = stream;
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	for (bool goes_on = true; count && goes_on; sift_down(heap, count, 0)) {
		const bt_message *message = heap[0]->messages[heap[0]->next++];

		goes_on = ctf->take(ctf->context, heap[0], message);
		bt_message_put_ref(message);
		if (!look_ahead(ctf, heap[0]))
			heap[0] = heap[--count];
	}
	while (count)
		end_stream(heap[--count]);
	free((void *)heap);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static bt_component_class_initialize_method_status add_ports(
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

/* A failure spoils a graph, so each trace is first tried in one of its own. */
static const bt_component_source *add_trace(struct ctf *ctf, const char *folder)
{
	bt_graph *trial = bt_graph_create(0);
	const bt_component_source *source = NULL;
	char *reason, *usable;

	ctf_add_source(ctf, trial, folder, &reason);
	bt_graph_put_ref(trial);
	usable = reason ? ctf_salvage(ctf, folder) : xasprintf("%s", folder);
	ctf->is_damaged |= reason != NULL;
	free(reason);
	reason = NULL;
	if (usable)
		source = ctf_add_source(ctf, ctf->graph, usable, &reason);
	free(reason);
	free(usable);
	return source;
}

/* A port is called "TRACE | CLASS | STREAM", and the last is a file's path or a number. */
static char *name_stream(const char *folder, const bt_port_output *port)
{
	const char *name = bt_port_get_name(bt_port_output_as_port_const(port)),
		   *last = strrchr(name, '|');

	last = last ? last + 2 : name;
	if (strchr(last, '/'))
		return xasprintf("%s/%s", folder, strrchr(last, '/') + 1);
	return xasprintf("%s/*_%s", folder, last);
}

int ctf_run(struct ctf *ctf)
{
	bt_component_class_sink *class = bt_component_class_sink_create("ringside", consume);
	const bt_port_output **ports = NULL;
	const bt_component_sink *sink;
	int result = 0;

	ctf->graph = bt_graph_create(0);
	if (!class || !ctf->graph ||
	    bt_component_class_sink_set_initialize_method(class, add_ports))
		out_of_memory();
	for (size_t i = 0; i < ctf->folder_count; i++) {
		const bt_component_source *source = add_trace(ctf, ctf->folders[i]);

		for (uint64_t port = 0;
		     source && port < bt_component_source_get_output_port_count(source); port++) {
			ports = make_room((void *)ports, ctf->stream_count,
					  sizeof(const bt_port_output *));
			ctf->streams = make_room(ctf->streams, ctf->stream_count,
						 sizeof(*ctf->streams));
			ports[ctf->stream_count] =
				bt_component_source_borrow_output_port_by_index_const(source, port);
			ctf->streams[ctf->stream_count].name =
				name_stream(ctf->folders[i], ports[ctf->stream_count]);
			ctf->stream_count++;
		}
	}
	result = bt_graph_add_sink_component_with_initialize_method_data(
		ctf->graph, class, "ringside", NULL, ctf, BT_LOGGING_LEVEL_NONE, &sink);
	for (size_t i = 0; ports && i < ctf->stream_count && !result; i++)
		result = bt_graph_connect_ports(
			ctf->graph, ports[i],
			bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL);
	if (result || bt_graph_run(ctf->graph)) {
		char *reason = take_reason();

		result = fail("cannot read the trace: %s\nSee whether babeltrace2 can.", reason);
		free(reason);
	}
	bt_component_class_sink_put_ref(class);
	free((void *)ports);
	return result;
}
#endif
