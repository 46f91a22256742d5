/* SPDX-License-Identifier: MIT */
/* Reads a folder of CTF traces through libbabeltrace2, as one series of messages in time order. */
#ifndef IMPORT_LTTNG_CTF_H
#define IMPORT_LTTNG_CTF_H

#include <babeltrace2/babeltrace.h>

#include "base/text.h"

/* A CTF stream, which in LTTng holds one CPU's events of one channel. */
struct ctf_stream {
	char *name; /* the path of its first file, for messages */
	const bt_port_output *port;
	bt_message_iterator *iterator;
	bt_message_array_const messages; /* the batch that the iterator last gave */
	uint64_t count;
	uint64_t next; /* the index of the first message that has not been taken */
	/* Of that message, or the last that had a time. LTTng's are from the epoch. */
	int64_t time;
	uint32_t cpu; /* the consumer sets and uses this */
};

/* Borrows a message, and returns false to stop. */
typedef bool ctf_taker(void *context, struct ctf_stream *stream, const bt_message *message);

struct ctf {
	char **folders; /* one for each trace */
	size_t folder_count;
	uint64_t bytes; /* in all their files */
	char *metadata; /* the text of all the traces' metadata */
	bool is_damaged; /* a message has said where */
	bool is_preview; /* damage is left for the real run to report */

	ctf_taker *take;
	void *context;

	bt_graph *graph;
	const bt_plugin *plugin;
	struct ctf_stream *streams;
	size_t stream_count;
	char *scratch; /* the folder that ctf_salvage() works in, or NULL */
};

/* Finds the traces in and below @path. Returns 0, or -1 after printing why. Close it either way. */
int ctf_open(struct ctf *ctf, const char *path);
void ctf_close(struct ctf *ctf);

/* Gives every message to ctf->take(). Returns 0, even after damage; or -1 after printing why. */
int ctf_run(struct ctf *ctf);

/* Gives @take the messages of the undamaged traces, and leaves @ctf ready for ctf_run(). */
void ctf_preview(const struct ctf *ctf, ctf_taker *take, void *context);

/* The rest is shared by ctf.c, muxer.c and salvage.c. */

/* Takes libbabeltrace2's pending error, and returns its cause. The caller frees that. */
char *ctf_take_error(void);

/* Returns NULL if the library can open the trace in @folder, or else why not, for free(). */
char *ctf_try_to_open(const struct ctf *ctf, const char *folder);

/* Returns the class of a sink that merges the streams. Its method data must be the struct ctf. */
bt_component_class_sink *ctf_muxer_class(void);

/*
 * Prints what is damaged in the trace in @folder. Returns a folder with as much of the trace as can
 * be opened, or NULL. The caller frees the name, and ctf_remove_scratch() removes the folder.
 */
char *ctf_salvage(struct ctf *ctf, const char *folder);
void ctf_remove_scratch(struct ctf *ctf);

#endif
