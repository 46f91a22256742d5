/* SPDX-License-Identifier: MIT */
/* The item: one timestamped record of a trace file. Everything that reads a trace takes items. */
#ifndef READER_ITEM_H
#define READER_ITEM_H

#include "perfetto/tracks.h"
#include "reader/sequence_state.h"

/* Perfetto's own limit. */
#define MAX_CPUS 1024

/* A track that the file has described. It lives as long as the reader. */
struct track {
	const char *name;
	struct track *parent; /* its outermost ancestor, or NULL */
	uint32_t pid; /* of the process that it or its parent belongs to, or 0 */
	uint32_t tid; /* of the thread that it or its parent belongs to, or 0 */
	bool is_thread; /* It is the thread's own track, and not a child of that. */
	bool is_process;
	bool is_counter;
	enum counter_unit unit;

	/* These belong to analysis/. */
	struct thread *thread;
	struct open_slice *open; /* a stack, the outermost first */
	size_t depth; /* of the open slices; those past MAX_SLICE_DEPTH are not in ->open */
	size_t room; /* how many elements of ->open have ever been used */
	bool has_total; /* It is a thread's hardware counter, and has had a value. */
	uint64_t total; /* the last one */

	/* This is for the timeline's user. timeline_close() frees it. */
	void *data;
};

/* Returns the parent of @track, or @track itself if it has none. */
static inline struct track *track_root(struct track *track)
{
	if (track->parent)
		return track->parent;
	return track;
}

enum item_kind {
	ITEM_SWITCH, /* sched_switch */
	ITEM_WAKING, /* sched_waking */
	ITEM_FTRACE, /* any other FtraceEvent */
	ITEM_TRACK_EVENT, /* a slice's begin or end, an instant, or a counter's value */
	ITEM_SAMPLE, /* a PerfSample */
	ITEM_PROCESS, /* a ProcessTree.Process */
	ITEM_THREAD, /* a ProcessTree.Thread */
	ITEM_MEMORY, /* a ProcessStats.Process */
};

/* The reader sorts many of these at once, so it is kept small. */
struct item {
	uint64_t time;
	uint32_t tid; /* of the current task, or of the one described; unset if ->is_compact */
	uint16_t cpu; /* of an ftrace event or a sample */
	uint8_t kind; /* an enum item_kind */
	uint8_t te_type : 3; /* of a track event: an enum te_type */
	uint8_t is_derived : 1; /* The writer computed this track event from other events. */
	uint8_t is_compact : 1; /* It comes from CompactSched, which omits the current task. */
	struct text body; /* its protobuf message; in a switch or a waking, the target's name */
	union {
		/* A switch or a waking. */
		struct {
			uint32_t target_tid; /* the thread that runs next, or is woken */
			int32_t prio; /* of the target */
			union {
				uint32_t prev_state; /* of a switch */
				uint32_t irq_context; /* of a waking: RS_IN_* */
			};
			uint32_t target_cpu; /* of a waking */
		};
		/* Any other kind. */
		struct {
			struct sequence_state *seq_state; /* resolves the interned ids in ->body */
			union {
				uint32_t ftrace_type; /* its field number in FtraceEvent */
				struct track *track; /* of a track event */
				struct callstack *stack; /* of a sample */
			};
		};
	};
};

/* Returns whether @item is an ftrace event of any kind, and so belongs to a CPU. */
static inline bool item_is_on_cpu(const struct item *item)
{
	return item->kind == ITEM_SWITCH || item->kind == ITEM_WAKING || item->kind == ITEM_FTRACE;
}

/* Returns whether @item is the ftrace event whose field number in FtraceEvent is @type. */
static inline bool item_is_ftrace(const struct item *item, uint32_t type)
{
	return item->kind == ITEM_FTRACE && item->ftrace_type == type;
}

/* Decodes a track event's item into @te, whose texts are valid as long as the item is. */
static inline void item_track_event(const struct item *item, struct track_event *te)
{
	track_event_init(te, item->te_type, text_of(""));
	sequence_state_decode(item->seq_state, item->body, te);
}

#endif
