/* SPDX-License-Identifier: MIT */
/* One thing that a trace file says, at one time. */
#ifndef READER_ITEM_H
#define READER_ITEM_H

#include "perfetto/tracks.h"
#include "reader/sequence_state.h"

/* Perfetto's own limit. */
#define MAX_CPUS 1024

struct track {
	const char *name;
	struct track *parent;
	uint32_t pid; /* its own, or else its parent's; and so for the tid */
	uint32_t tid;
	bool is_of_thread; /* itself */
	bool is_of_process;
	bool is_counter;
	enum counter_unit unit;

	/* For the timeline. */
	struct thread *thread;
	struct open_mark *open;
	size_t depth;
	size_t room;

	/* For its consumer, who frees it. */
	void *data;
};

enum item_kind {
	ITEM_SWITCH,
	ITEM_WAKING,
	ITEM_KERNEL, /* any other ftrace event */
	ITEM_MARK,
	ITEM_SAMPLE,
	ITEM_PROCESS,
	ITEM_THREAD,
	ITEM_MEMORY, /* of a process */
};

struct item {
	uint64_t time;
	uint32_t tid; /* of the current task, unless it is compact */
	uint16_t cpu;
	uint8_t kind;
	uint8_t mark_type : 3;
	uint8_t is_derived : 1;
	uint8_t is_compact : 1;
	struct text body; /* its message; in a switch or a waking, the subject's name */
	union {
		struct {
			uint32_t subject; /* who runs next, or is woken */
			int32_t prio;
			uint32_t state; /* of the one who leaves; or a waking's irq_context */
			uint32_t target_cpu;
		};
		struct {
			struct sequence_state *seq_state;
			union {
				uint32_t number; /* of the kind of ftrace event */
				struct track *track;
				struct callstack *stack;
			};
		};
	};
};

static inline void item_track_event(const struct item *item, struct track_event *te)
{
	track_event_init(te, item->mark_type, text_of(""));
	sequence_state_read(item->seq_state, item->body, te);
}

#endif
