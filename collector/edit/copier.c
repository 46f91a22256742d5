// SPDX-License-Identifier: MIT
/* Copies ftrace events, samples and the descriptions of tasks. copy_tracks.c does track events. */
#include "edit/copier.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "perfetto/frames.h"
#include "reader/fields.h"

/* Bundles are written this often, so that a quiet CPU's events are not far out of order. */
#define ITEMS_PER_FLUSH 16384
/* Larger messages than these come only from a damaged file, and are dropped. */
#define MAX_FTRACE_EVENT 320
#define MAX_ENTRY ((size_t)8 << 10)

/* What the copier keeps for each task. */
struct copied_task {
	uint32_t source; /* the serial of the source that has described it */
	bool name_is_pinned; /* A ProcessTree has named it, which outranks later renames. */
};

static struct copied_task *state_of(struct task *task)
{
	return task_private(task);
}

void copier_init(struct copier *copier, int fd, const struct trace_info *info)
{
	*copier = (struct copier){
		.cpu_limit = info->cpu_limit,
		.cpus = xcalloc(info->cpu_limit, sizeof(*copier->cpus)),
		.start_time = info->start_time,
		.time = info->start_time,
	};
	tasks_init(&copier->tasks, sizeof(struct copied_task));
	map_init(&copier->shared_tracks);
	map_init(&copier->moved);
	output_init(&copier->output, fd);
	write_header(&copier->output, info);
	tracks_init(&copier->tracks, &copier->output, info->start_time, info->frequency);
}

static void write_bundles(struct copier *copier)
{
	for (uint32_t cpu = 0; cpu < copier->cpu_limit; cpu++)
		if (copier->cpus[cpu].bundle)
			bundle_write(copier->cpus[cpu].bundle, &copier->output);
}

int copier_finish(struct copier *copier, struct trailer trailer, struct source *sources,
		  size_t count)
{
	map_for_each(&copier->moved, entry)
		named_slices_cut(entry->pointer, &copier->tracks, copier->time, 0);
	write_bundles(copier);
	for (size_t i = 0; i < count; i++)
		write_source_lines(&copier->tracks, copier->time,
				   &sources[i].timeline.reader.unpacker.stacks.store);
	trailer.time = copier->time;
	write_trailer(&copier->output, copier->start_time, &trailer);

	for (uint32_t cpu = 0; cpu < copier->cpu_limit; cpu++)
		free(copier->cpus[cpu].bundle);
	free(copier->cpus);
	map_destroy_and_free(&copier->moved);
	map_destroy_and_free(&copier->shared_tracks);
	tasks_destroy(&copier->tasks);
	tracks_destroy(&copier->tracks);
	output_destroy(&copier->output);
	return copier->output.error;
}

static void rename_task(struct copier *copier, struct task *task, struct text name)
{
	char comm[RS_COMM_SIZE];

	copy_text(comm, sizeof(comm), name.start, name.size);
	if (task->tid && strcmp(comm, task->name) != 0)
		tasks_rename(&copier->tasks, task, comm);
}

struct copied_cpu *copier_cpu(struct copier *copier, const struct source *source, uint32_t number)
{
	struct copied_cpu *cpu;

	number = MIN(number + source->cpu_base, copier->cpu_limit - 1);
	cpu = &copier->cpus[number];
	if (!cpu->bundle)
		cpu->bundle = bundle_new(number);
	if (bundle_is_full(cpu->bundle))
		write_bundles(copier);
	return cpu;
}

static void copy_switch(struct copier *copier, const struct source *source, const struct item *item)
{
	const struct rs_switch fields = {
		.next_prio = (int16_t)item->prio,
		.prev_state = (uint16_t)item->prev_state,
	};
	struct task *next = copier_task(copier, source, item->target_tid);
	struct copied_cpu *cpu = copier_cpu(copier, source, item->cpu);

	rename_task(copier, next, item->body);
	if (cpu->has_switched)
		bundle_add_switch(cpu->bundle, copier->time, next, &fields);
	else
		bundle_add_first_switch(cpu->bundle, copier->time, copier->tasks.idle, next,
					item->prio);
	cpu->has_switched = true;
	cpu->running = next->tid;
}

static void copy_waking(struct copier *copier, const struct source *source, const struct item *item)
{
	const struct rs_waking fields = {
		.cpu = (uint16_t)(item->target_cpu + source->cpu_base),
		.prio_less_100 = (int8_t)((uint32_t)item->prio - 100),
		.irq_context = (uint8_t)item->irq_context,
	};
	struct task *woken = copier_task(copier, source, item->target_tid);
	struct copied_cpu *cpu = copier_cpu(copier, source, item->cpu);

	rename_task(copier, woken, item->body);
	bundle_add_waking(cpu->bundle, copier->time, woken, &fields);
}

static bool ends_with(const char *name, const char *end)
{
	return strlen(name) >= strlen(end) && !strcmp(name + strlen(name) - strlen(end), end);
}

/* A field's name in proto/trace.proto tells whether it holds a pid or a CPU. */
static bool holds_pid(const ProtobufCFieldDescriptor *field)
{
	/* The repeated ones are pids inside namespaces, which stay as they are. */
	if (field->label == PROTOBUF_C_LABEL_REPEATED)
		return false;
	return ends_with(field->name, "pid") || !strcmp(field->name, "tid");
}

static bool holds_tgid(const ProtobufCMessageDescriptor *message,
		       const ProtobufCFieldDescriptor *field)
{
	if (message == &pb__process_tree__process__descriptor)
		return field->id == PROCESS_TREE_PROCESS_PID ||
		       field->id == PROCESS_TREE_PROCESS_PPID;
	return !strcmp(field->name, "tgid");
}

static bool holds_cpu(const ProtobufCFieldDescriptor *field)
{
	return ends_with(field->name, "_cpu") || !strcmp(field->name, "cpu_id");
}

/* Writes a @field of @message at @to, and returns where it stopped. Unknown fields are dropped. */
static uint8_t *copy_field(const struct source *source, const ProtobufCMessageDescriptor *message,
			   const struct field *field, uint8_t *to)
{
	const ProtobufCFieldDescriptor *known =
		protobuf_c_message_descriptor_get_field(message, field->number);
	uint64_t value = field->value;

	if (!known)
		return to;
	if (known->type == PROTOBUF_C_TYPE_STRING)
		return wire_bytes(to, field->number, field->bytes.start, field->bytes.size);
	if (holds_tgid(message, known))
		value = tgid_in_copy(source, value);
	else if (holds_pid(known))
		value = pid_in_copy(source, value);
	else if (holds_cpu(known))
		value += source->cpu_base;
	return wire_number(to, field->number, value);
}

/* Where the entry of an ITEM_PROCESS, an ITEM_THREAD or an ITEM_MEMORY goes in a packet. */
static const struct {
	uint32_t packet_field;
	uint32_t list_field;
	const ProtobufCMessageDescriptor *message;
} entry_places[] = {
	[ITEM_PROCESS] = { TRACE_PACKET_PROCESS_TREE, PROCESS_TREE_PROCESSES,
			   &pb__process_tree__process__descriptor },
	[ITEM_THREAD] = { TRACE_PACKET_PROCESS_TREE, PROCESS_TREE_THREADS,
			  &pb__process_tree__thread__descriptor },
	[ITEM_MEMORY] = { TRACE_PACKET_PROCESS_STATS, PROCESS_STATS_PROCESSES,
			  &pb__process_stats__process__descriptor },
};

/* Writes a packet whose list has the entry of @item alone. */
static void copy_entry(struct copier *copier, const struct source *source, const struct item *item)
{
	struct list_packet packet;
	uint8_t *to;

	if (item->body.size > MAX_ENTRY)
		return;
	/* A field can grow when its pid does. */
	packet = list_packet_begin(&copier->output, copier->time,
				   entry_places[item->kind].packet_field,
				   entry_places[item->kind].list_field, 4 * MAX_ENTRY);
	to = packet.fields;
	for_each_field(field, item->body)
		to = copy_field(source, entry_places[item->kind].message, &field, to);
	list_packet_end(&copier->output, &packet, to);
}

/* Writes a ProcessTree with the current name of @task. */
static void describe_thread(struct copier *copier, const struct task *task)
{
	const struct list_packet packet = list_packet_begin(&copier->output, copier->time,
							    TRACE_PACKET_PROCESS_TREE,
							    PROCESS_TREE_THREADS, 4 * MAX_ENTRY);
	uint8_t *to = packet.fields;

	to = wire_number(to, PROCESS_TREE_THREAD_TID, task->tid);
	to = wire_string(to, PROCESS_TREE_THREAD_NAME, task->name);
	to = wire_number(to, PROCESS_TREE_THREAD_TGID, task->tgid);
	list_packet_end(&copier->output, &packet, to);
}

/*
 * Copies an ITEM_PROCESS or an ITEM_THREAD. Several traces of a machine may describe one task.
 * The first one wins, unless a later one has recorded a change to the task.
 */
static void copy_description(struct copier *copier, const struct source *source,
			     const struct item *item)
{
	const struct trace_info *info = &timeline_metadata(&source->timeline)->info;
	const bool is_change = rs_events_has(&info->events, RS_TASK_EXEC) &&
			       item->time > info->start_time;
	struct task *task = copier_task(copier, source, item->tid);

	if (task->tgid && state_of(task)->source != source->serial && !is_change)
		return;
	state_of(task)->source = source->serial;
	if (item->kind == ITEM_PROCESS) {
		task->tgid = tgid_in_copy(source, item->tid);
	} else {
		const struct fields fields = fields_of(item->body);

		task->tgid = tgid_in_copy(source, fields.value[PROCESS_TREE_THREAD_TGID]);
		rename_task(copier, task, fields.bytes[PROCESS_TREE_THREAD_NAME]);
		state_of(task)->name_is_pinned = true;
	}
	copy_entry(copier, source, item);
}

/* Frees @task. Its moved slices are cut just before now, while Perfetto still knows the thread. */
static void forget_task(struct copier *copier, struct task *task)
{
	struct named_slices *moved = map_find(&copier->moved, task->tid)->pointer;

	if (moved)
		named_slices_cut(moved, &copier->tracks, copier->time - 1, 0);
	free(moved);
	map_remove(&copier->moved, task->tid);
	if (task->tid)
		tasks_remove(&copier->tasks, task);
}

static void follow_newtask(struct copier *copier, const struct source *source,
			   const struct item *item, const struct fields *fields)
{
	const uint32_t tid = (uint32_t)fields->value[TASK_NEWTASK_PID];
	struct task *task;

	if (!tid)
		return;
	/* The trace may have missed the end of the last task with this tid. */
	forget_task(copier, copier_task(copier, source, tid));
	task = copier_task(copier, source, tid);
	rename_task(copier, task, fields->bytes[TASK_NEWTASK_COMM]);
	if (fields->value[TASK_NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG)
		task->tgid = copier_task(copier, source, item->tid)->tgid;
	else
		task->tgid = task->tid;
	state_of(task)->source = source->serial;
}

/* Keeps the copier's tasks in step with the ftrace event @item, which has these @fields. */
static void follow_tasks(struct copier *copier, const struct source *source,
			 const struct item *item, const struct fields *fields)
{
	struct task *task;

	switch (item->ftrace_type) {
	case FTRACE_EVENT_TASK_NEWTASK:
		follow_newtask(copier, source, item, fields);
		break;
	case FTRACE_EVENT_TASK_RENAME:
		task = copier_task(copier, source, fields->value[TASK_RENAME_PID]);
		rename_task(copier, task, fields->bytes[TASK_RENAME_NEWCOMM]);
		if (state_of(task)->name_is_pinned)
			describe_thread(copier, task);
		break;
	case FTRACE_EVENT_SCHED_PROCESS_FREE:
		task = copier_task(copier, source, fields->value[SCHED_PROCESS_FREE_PID]);
		forget_task(copier, task);
		break;
	default:
		break;
	}
}

/* Returns the id in the copy of the kernel symbol that has the id @iid in @item. */
static uint32_t copy_symbol(struct copier *copier, const struct item *item, uint64_t iid)
{
	const struct interned_string symbol =
		sequence_state_string(item->seq_state, INTERNED_DATA_KERNEL_SYMBOLS, iid);

	return tracks_intern(&copier->tracks, copier->time, INTERNED_SYMBOL,
			     text_first(symbol.text, MAX_FRAME_NAME));
}

static void copy_ftrace(struct copier *copier, const struct source *source, const struct item *item)
{
	const ProtobufCFieldDescriptor *event = protobuf_c_message_descriptor_get_field(
		&pb__ftrace_event__descriptor, item->ftrace_type);
	struct fields fields = fields_of(item->body);
	struct bundle *bundle;
	uint8_t *to;

	if (!event || !event->descriptor || item->body.size > MAX_FTRACE_EVENT)
		return;
	if (item->ftrace_type == FTRACE_EVENT_SCHED_BLOCKED_REASON)
		fields.value[SCHED_BLOCKED_REASON_CALLER] =
			copy_symbol(copier, item, fields.value[SCHED_BLOCKED_REASON_CALLER]);

	bundle = copier_cpu(copier, source, item->cpu)->bundle;
	to = bundle_begin_message(bundle, copier->time, pid_in_copy(source, item->tid),
				  item->ftrace_type);
	/* Each field is written once, however often the source repeats it. That bounds the size. */
	for (uint32_t number = 1; number < SMALL_FIELDS; number++) {
		const struct field field = {
			.number = number,
			.value = fields.value[number],
			.bytes = fields.bytes[number],
		};

		if (fields_have(&fields, number))
			to = copy_field(source, event->descriptor, &field, to);
	}
	bundle_end_message(bundle, to);
	follow_tasks(copier, source, item, &fields);
}

static void copy_sample(struct copier *copier, const struct source *source, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const struct sample sample = {
		item->cpu + source->cpu_base,
		pid_in_copy(source, fields.value[PERF_SAMPLE_PID]),
		pid_in_copy(source, item->tid),
		item->stack,
		fields.value[PERF_SAMPLE_TIMEBASE_COUNT],
	};

	write_sample(&copier->tracks, copier->time, &sample);
}

void copier_take(struct copier *copier, struct source *source, const struct item *item)
{
	struct track_event te;

	copier->time = item->time + (uint64_t)source->shift;
	if (copier->items_until_flush) {
		copier->items_until_flush--;
	} else {
		copier->items_until_flush = ITEMS_PER_FLUSH;
		write_bundles(copier);
		tracks_limit_texts(&copier->tracks, copier->time);
	}

	switch ((enum item_kind)item->kind) {
	case ITEM_SWITCH:
		copy_switch(copier, source, item);
		break;
	case ITEM_WAKING:
		copy_waking(copier, source, item);
		break;
	case ITEM_FTRACE:
		copy_ftrace(copier, source, item);
		break;
	case ITEM_TRACK_EVENT:
		item_track_event(item, &te);
		copier_take_track_event(copier, source, item->time, item->track, item->is_derived,
					&te);
		break;
	case ITEM_SAMPLE:
		copy_sample(copier, source, item);
		break;
	case ITEM_PROCESS:
	case ITEM_THREAD:
		copy_description(copier, source, item);
		break;
	case ITEM_MEMORY:
		copy_entry(copier, source, item);
		break;
	}
}

/* Returns the index of the source whose @next item is the earliest, or @count if all have ended. */
static size_t earliest_source(const struct source *sources, const struct item *const *next,
			      size_t count)
{
	uint64_t earliest = UINT64_MAX;
	size_t found = count;

	for (size_t i = 0; i < count; i++) {
		if (next[i] && next[i]->time + (uint64_t)sources[i].shift < earliest) {
			earliest = next[i]->time + (uint64_t)sources[i].shift;
			found = i;
		}
	}
	return found;
}

void copy_all(struct copier *copier, struct source *sources, size_t count)
{
	const struct item **next = xcalloc(count, sizeof(struct item *));
	size_t i;

	for (i = 0; i < count; i++)
		next[i] = reader_next(&sources[i].timeline.reader);
	while ((i = earliest_source(sources, next, count)) < count) {
		copier_take(copier, &sources[i], next[i]);
		next[i] = reader_next(&sources[i].timeline.reader);
	}
	free((void *)next);
}
