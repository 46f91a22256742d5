// SPDX-License-Identifier: MIT
/*
 * Page faults: an instant for a minor one, and a slice for a major one. A fault is written when it
 * ends, since only then is its kind known. One that never ends was refused or was spurious, and
 * getrusage() does not count it either.
 */
#include <stdlib.h>

#include "writer/group.h"
#include "writer/saved_path.h"

#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 65536

/* A fault that has begun and not yet ended. */
struct open_fault {
	uint64_t time; /* 0 if there is none */
	struct rs_fault fields;
	struct saved_path mapped_file;
};

struct fault_task {
	struct open_fault *fault; /* NULL until the thread's first fault */
};

/* Returns the thread's open fault, or NULL if the thread has no track to show a fault on. */
static struct open_fault *fault_of(struct writer *writer, uint64_t time, struct task *task)
{
	struct fault_task *state = task_state(writer, task, GROUP_FAULT);

	if (!state->fault && thread_track(writer, time, task))
		state->fault = xcalloc(1, sizeof(*state->fault));
	return state->fault;
}

/* Takes the mapped file from @event, whose address may be rounded down from the fault's. */
static void set_mapping(struct open_fault *fault, const struct event *event)
{
	const struct rs_fault *fields = event->fields;

	fault->fields.offset = fields->offset + fault->fields.address - fields->address;
	fault->fields.has_mapping = fields->has_mapping;
	save_path(&fault->mapped_file, (struct text){ event->text, event->text_size });
}

static void begin_fault(struct open_fault *fault, const struct event *event)
{
	const struct rs_fault *fields = event->fields;

	fault->time = event->time;
	fault->fields = *fields;
	set_mapping(fault, event);
}

static void handle_fault_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct open_fault *fault = fault_of(writer, event->time, task);

	if (fault)
		begin_fault(fault, event);
}

/* Writes an instant, or the begin of a slice, at the time when the fault began. */
static void write_fault(struct writer *writer, uint64_t track, const struct open_fault *fault,
			enum te_type type, enum str_id name)
{
	static const enum str_id accesses[RS_ACCESSES] = {
		[RS_ACCESS_READ] = STR_READ,
		[RS_ACCESS_WRITE] = STR_WRITE,
		[RS_ACCESS_EXECUTE] = STR_EXECUTE,
	};
	const struct rs_fault *fields = &fault->fields;
	struct te_builder builder;
	uint32_t path = 0;

	if (fault->mapped_file.size)
		path = tracks_intern(&writer->tracks, fault->time, INTERNED_VALUE,
				     saved_path_text(&fault->mapped_file));
	builder = te_open(&writer->tracks, SEQUENCE_RECORDED, fault->time, track, type, name);
	/* This is an integer because, in a browser, Perfetto keeps only 32 bits of a pointer. */
	te_int(&builder, STR_ADDRESS, (int64_t)fields->address);
	if (fields->access < RS_ACCESSES && accesses[fields->access])
		te_interned(&builder, STR_ACCESS, accesses[fields->access]);
	if (path) {
		te_interned(&builder, STR_PATH, path);
		te_int(&builder, STR_OFFSET, (int64_t)fields->offset);
	}
	if (!fields->has_mapping)
		te_flag(&builder, STR_MAPPING_UNKNOWN);
	te_close(&builder);
}

/*
 * Compares the addresses of a begin and an end. At the end, ARM's kernels may give only the page.
 */
static bool is_same_fault(uint64_t begun, uint64_t ended)
{
	return ended == begun || (ended % SMALLEST_PAGE == 0 && begun - ended < LARGEST_PAGE);
}

static void handle_fault_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_fault *fields = event->fields;
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct open_fault *fault = fault_of(writer, event->time, task);

	if (!fault)
		return;
	/* An end without its begin is a fault of no length. */
	if (!fault->time || !is_same_fault(fault->fields.address, fields->address))
		begin_fault(fault, event);
	else if (fields->has_mapping)
		set_mapping(fault, event);

	if (!fields->is_major) {
		write_fault(writer, task->track, fault, TE_INSTANT, STR_MINOR_FAULT);
	} else if (!writer_can_pair(writer, RS_TIER_BULK)) {
		write_fault(writer, task->track, fault, TE_INSTANT, STR_MAJOR_FAULT);
	} else {
		write_fault(writer, task->track, fault, TE_SLICE_BEGIN, STR_MAJOR_FAULT);
		te_end(&writer->tracks, event->time, task->track);
	}
	fault->time = 0;
}

static void fault_task_gap_begin(struct writer *writer, struct task *task, const struct gap *gap)
{
	struct fault_task *state = task_state(writer, task, GROUP_FAULT);

	if (state->fault && gap_affects(gap, RS_TIER_BULK))
		state->fault->time = 0;
}

static void fault_task_destroy(struct writer *writer, struct task *task)
{
	struct fault_task *state = task_state(writer, task, GROUP_FAULT);

	free(state->fault);
}

static const struct event_handler handlers[] = {
	{ RS_FAULT_BEGIN, handle_fault_begin },
	{ RS_FAULT_END, handle_fault_end },
	{ 0 },
};

const struct writer_group fault_group = {
	.handlers = handlers,
	.task_state_size = sizeof(struct fault_task),
	.task_gap_begin = fault_task_gap_begin,
	.task_destroy = fault_task_destroy,
};
