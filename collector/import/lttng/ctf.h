/* SPDX-License-Identifier: MIT */
/* A folder of CTF traces as messages in time order, through libbabeltrace2. */
#ifndef IMPORT_LTTNG_CTF_H
#define IMPORT_LTTNG_CTF_H

#include <babeltrace2/babeltrace.h>

#include "base/text.h"

struct ctf_stream {
	char *name; /* the path of its first file */
	bt_message_iterator *iterator;
	bt_message_array_const messages;
	uint64_t count;
	uint64_t next;
	int64_t time; /* of the next message, or of the last that had one */

	/* For the consumer. */
	uint32_t cpu;
};

struct ctf {
	char **folders; /* one for each trace */
	size_t folder_count;
	uint64_t bytes;
	char *metadata; /* of all the traces, as text */
	bool is_damaged; /* and it has said where */

	/* Returns false to stop. The time is from the clock's origin, which for LTTng is the epoch. */
	bool (*take)(void *context, struct ctf_stream *stream, const bt_message *message);
	void *context;

	bt_graph *graph;
	const bt_plugin *plugin;
	struct ctf_stream *streams;
	size_t stream_count;
	char *scratch; /* a folder for what can be saved of damaged traces, or NULL */
};

/* Finds the traces at any depth. It fails after saying why. Close it either way. */
int ctf_open(struct ctf *ctf, const char *path);
int ctf_run(struct ctf *ctf);
void ctf_close(struct ctf *ctf);

/* For salvage.c: the trace in this folder as a new source of the graph, or NULL with the reason. */
const bt_component_source *ctf_add_source(const struct ctf *ctf, bt_graph *graph,
					  const char *folder, char **reason);

/* Returns a folder with as much of the trace as can be opened, or NULL. It says what is damaged. */
char *ctf_salvage(struct ctf *ctf, const char *folder);
void ctf_remove_scratch(struct ctf *ctf);

#endif
