// SPDX-License-Identifier: MIT
/* Finds the traces, and builds the graph that connects their streams to the muxer. */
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

#define MAX_DEPTH 16 /* of the folders that are searched */
#define MAX_REASON_SIZE 200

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

/* Adds each trace in and below @folder, and counts the bytes in its files. */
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

char *ctf_take_error(void)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *message = "libbabeltrace2 gives no reason";
	char *reason;

	/* The first cause is the innermost. The others only say who passed it on. */
	if (error && bt_error_get_cause_count(error))
		message = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
	reason = printable(text_first(text_of(message), MAX_REASON_SIZE));
	if (error)
		bt_error_release(error);
	return reason;
}

static const bt_component_class_source *source_class(const struct ctf *ctf)
{
	return bt_plugin_borrow_source_component_class_by_name_const(ctf->plugin, "fs");
}

/* Adds the trace in @folder to @graph. Returns its source; or NULL, with an error pending. */
static const bt_component_source *add_source(const struct ctf *ctf, bt_graph *graph,
					     const char *folder)
{
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;

	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, folder))
		out_of_memory();
	if (bt_graph_add_source_component(graph, source_class(ctf), folder, parameters,
					  BT_LOGGING_LEVEL_NONE, &source))
		source = NULL;
	bt_value_put_ref(parameters);
	return source;
}

/* A source that fails spoils its whole graph, so this uses a graph of its own. */
char *ctf_try_to_open(const struct ctf *ctf, const char *folder)
{
	bt_graph *graph = bt_graph_create(0);
	char *reason = NULL;

	if (!add_source(ctf, graph, folder))
		reason = ctf_take_error();
	bt_graph_put_ref(graph);
	return reason;
}

/* Appends the text of the trace's metadata to ctf->metadata. Damage is reported later. */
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
	/* @path may be the index folder inside a trace. */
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
	/* Each stream keeps a file open, and a recording can have thousands. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	return 0;
}

static void free_graph(struct ctf *ctf)
{
	for (size_t i = 0; i < ctf->stream_count; i++)
		free(ctf->streams[i].name);
	free(ctf->streams);
	bt_graph_put_ref(ctf->graph);
}

void ctf_close(struct ctf *ctf)
{
	free_graph(ctf);
	for (size_t i = 0; i < ctf->folder_count; i++)
		free(ctf->folders[i]);
	free((void *)ctf->folders);
	free(ctf->metadata);
	bt_plugin_put_ref(ctf->plugin);
	ctf_remove_scratch(ctf);
}

/* Adds the trace in @folder, or what can be saved of it. Returns its source, or NULL. */
static const bt_component_source *add_trace(struct ctf *ctf, const char *folder)
{
	char *reason = ctf_try_to_open(ctf, folder), *salvaged = NULL;
	const bt_component_source *source;

	if (reason) {
		free(reason);
		ctf->is_damaged = true;
		if (!ctf->is_preview)
			salvaged = ctf_salvage(ctf, folder);
		if (!salvaged)
			return NULL;
		folder = salvaged;
	}
	source = add_source(ctf, ctf->graph, folder);
	bt_current_thread_clear_error();
	free(salvaged);
	return source;
}

/* Returns the path of the stream's file, or a pattern for it. The caller frees it. */
static char *name_stream(const char *folder, const bt_port_output *port)
{
	/* A port is called "TRACE | CLASS | STREAM", and STREAM is a file's path or a number. */
	const char *stream = bt_port_get_name(bt_port_output_as_port_const(port));

	if (strchr(stream, '|'))
		stream = strrchr(stream, '|') + strlen("| ");
	if (strchr(stream, '/'))
		return xasprintf("%s/%s", folder, strrchr(stream, '/') + 1);
	return xasprintf("%s/*_%s", folder, stream);
}

/* Adds a stream for each output port of the trace in @folder. */
static void add_streams(struct ctf *ctf, const char *folder)
{
	const bt_component_source *source = add_trace(ctf, folder);

	for (uint64_t i = 0; source && i < bt_component_source_get_output_port_count(source); i++) {
		struct ctf_stream *stream;

		ctf->streams = make_room(ctf->streams, ctf->stream_count, sizeof(*stream));
		stream = &ctf->streams[ctf->stream_count++];
		stream->port = bt_component_source_borrow_output_port_by_index_const(source, i);
		stream->name = name_stream(folder, stream->port);
	}
}

/* Adds the muxer, and connects each stream to it. Returns false with an error pending. */
static bool add_muxer(struct ctf *ctf, const bt_component_class_sink *class)
{
	const bt_component_sink *sink;

	if (bt_graph_add_sink_component_with_initialize_method_data(
		    ctf->graph, class, "ringside", NULL, ctf, BT_LOGGING_LEVEL_NONE, &sink))
		return false;
	for (size_t i = 0; i < ctf->stream_count; i++)
		if (bt_graph_connect_ports(
			    ctf->graph, ctf->streams[i].port,
			    bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL))
			return false;
	return true;
}

int ctf_run(struct ctf *ctf)
{
	bt_component_class_sink *class = ctf_muxer_class();
	int result = 0;

	ctf->graph = bt_graph_create(0);
	if (!ctf->graph)
		out_of_memory();
	for (size_t i = 0; i < ctf->folder_count; i++)
		add_streams(ctf, ctf->folders[i]);
	if (!add_muxer(ctf, class) || bt_graph_run(ctf->graph)) {
		char *reason = ctf_take_error();

		if (!ctf->is_preview)
			result = fail("cannot read the trace: %s\nSee whether babeltrace2 can.",
				      reason);
		free(reason);
	}
	bt_component_class_sink_put_ref(class);
	return result;
}

void ctf_preview(const struct ctf *ctf, ctf_taker *take, void *context)
{
	struct ctf preview = *ctf;

	preview.is_preview = true;
	preview.take = take;
	preview.context = context;
	ctf_run(&preview);
	free_graph(&preview);
}
#endif
