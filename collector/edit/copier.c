// SPDX-License-Identifier: MIT
#include "edit/copier.h"

#include <limits.h>
#include <stdlib.h>

#include "perfetto/constants.h"
#include "perfetto/frames.h"
#include "reader/fields.h"

/* What the copier keeps for each task. */
struct copied_task {
	uint32_t source; /* of several traces, the serial of the one that has described it */
	bool name_is_pinned; /* a ProcessTree has named it, which outranks later renames */
};

static struct copied_task *state_of(struct task *task)
{
	return task_private(task);
}

#define ITEMS_PER_TIDY 16384
#define MAX_KERNEL_EVENT 320
#define MAX_DESCRIPTION ((size_t)8 << 10)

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

int copier_finish(struct copier *copier, struct trailer *closing, struct source *sources,
		  size_t count)
{
	map_for_each(&copier->moved, entry)
		named_slices_cut(entry->pointer, &copier->tracks, copier->time, 0);
	write_bundles(copier);
	for (size_t i = 0; i < count; i++)
		write_source_lines(&copier->tracks, copier->time,
				   &sources[i].timeline.reader.unpacker.stacks.store);
	closing->time = copier->time;
	write_trailer(&copier->output, copier->start_time, closing);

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

static uint32_t pid_in_copy(const struct source *source, uint64_t pid)
{
	return (uint32_t)pid ? (uint32_t)pid + source->pid_base : 0;
}

static struct task *task_of(struct copier *copier, const struct source *source, uint64_t tid)
{
	return tasks_get(&copier->tasks, pid_in_copy(source, tid));
}

static struct task *rename_task(struct copier *copier, struct task *task, struct text name)
{
	char bounded[RS_COMM_SIZE];

	copy_text(bounded, sizeof(bounded), name.start, name.size);
	if (task->tid && strcmp(bounded, task->name) != 0)
		tasks_rename(&copier->tasks, task, bounded);
	return task;
}

static struct copied_cpu *cpu_of(struct copier *copier, const struct source *source,
				 uint32_t number)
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

static void copy_sched(struct copier *copier, const struct source *source, const struct item *item)
{
	const struct task *subject = rename_task(copier, task_of(copier, source, item->subject),
						 item->body);
	const struct rs_waking waking = {
		.cpu = (uint16_t)(item->target_cpu + source->cpu_base),
		.prio_less_100 = (int8_t)((uint32_t)item->prio - 100),
		.irq_context = (uint8_t)item->state,
	};
	struct copied_cpu *cpu = cpu_of(copier, source, item->cpu);

	if (item->kind == ITEM_WAKING) {
		bundle_add_waking(cpu->bundle, copier->time, subject, &waking);
		return;
	}
	if (cpu->has_switched)
		bundle_add_switch(cpu->bundle, copier->time, subject,
				  &(struct rs_switch){ .next_prio = (int16_t)item->prio,
						       .prev_state = (uint16_t)item->state });
	else
		bundle_add_first_switch(cpu->bundle, copier->time, copier->tasks.idle, subject,
					item->prio);
	cpu->has_switched = true;
	cpu->running = subject->tid;
}

static bool ends_with(const char *name, const char *end)
{
	return strlen(name) >= strlen(end) && !strcmp(name + strlen(name) - strlen(end), end);
}

/* Which fields are pids and CPUs shows in their names in proto/trace.proto. */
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
	if (known->label != PROTOBUF_C_LABEL_REPEATED &&
	    (ends_with(known->name, "pid") || !strcmp(known->name, "tid") ||
	     !strcmp(known->name, "tgid")))
		value = pid_in_copy(source, value);
	else if (ends_with(known->name, "_cpu") || !strcmp(known->name, "cpu_id"))
		value += source->cpu_base;
	return wire_number(to, field->number, value);
}

/* In a list of one, inside a packet's field. */
static void write_entry(struct copier *copier, const struct source *source, uint32_t packet_field,
			uint32_t list_field, const ProtobufCMessageDescriptor *message,
			struct text entry)
{
	struct list_packet copy;
	uint8_t *to;

	if (entry.size > MAX_DESCRIPTION)
		return;
	copy = list_packet_begin(&copier->output, copier->time, packet_field, list_field,
				 4 * MAX_DESCRIPTION);
	to = copy.fields;
	for_each_field(field, entry)
		to = copy_field(source, message, &field, to);
	list_packet_end(&copier->output, &copy, to);
}

static void describe_thread(struct copier *copier, const struct task *task)
{
	uint8_t entry[64], *to = wire_string(wire_number(entry, PROCESS_TREE_THREAD_TID, task->tid),
					     PROCESS_TREE_THREAD_NAME, task->name);

	to = wire_number(to, PROCESS_TREE_THREAD_TGID, task->tgid);
	write_entry(copier, &(struct source){ 0 }, TRACE_PACKET_PROCESS_TREE, PROCESS_TREE_THREADS,
		    &pb__process_tree__thread__descriptor,
		    (struct text){ (const char *)entry, (size_t)(to - entry) });
}

/* Of a machine's traces, the first to tell of a task knows best, unless this one has seen it change. */
static void copy_description(struct copier *copier, const struct source *source,
			     const struct item *item)
{
	const struct trace_metadata *metadata = timeline_metadata(&source->timeline);
	const bool is_news = rs_events_has(&metadata->info.events, RS_TASK_EXEC) &&
			     item->time > metadata->info.start_time;
	struct task *task = task_of(copier, source, item->tid);
	const struct fields fields = fields_of(item->body);

	if (task->tgid && state_of(task)->source != source->serial && !is_news)
		return;
	state_of(task)->source = source->serial;
	if (item->kind == ITEM_PROCESS) {
		task->tgid = task->tid;
		write_entry(copier, source, TRACE_PACKET_PROCESS_TREE, PROCESS_TREE_PROCESSES,
			    &pb__process_tree__process__descriptor, item->body);
		return;
	}
	task->tgid = pid_in_copy(source, fields.value[PROCESS_TREE_THREAD_TGID]);
	state_of(rename_task(copier, task, fields.bytes[PROCESS_TREE_THREAD_NAME]))
		->name_is_pinned = true;
	write_entry(copier, source, TRACE_PACKET_PROCESS_TREE, PROCESS_TREE_THREADS,
		    &pb__process_tree__thread__descriptor, item->body);
}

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

static void follow_tasks(struct copier *copier, const struct source *source,
			 const struct item *item, const struct fields *fields)
{
	struct task *task;

	if (item->number == FTRACE_EVENT_SCHED_PROCESS_FREE) {
		forget_task(copier, task_of(copier, source, fields->value[SCHED_PROCESS_FREE_PID]));
	} else if (item->number == FTRACE_EVENT_TASK_NEWTASK &&
		   (uint32_t)fields->value[TASK_NEWTASK_PID]) {
		forget_task(copier, task_of(copier, source, fields->value[TASK_NEWTASK_PID]));
		task = rename_task(copier, task_of(copier, source, fields->value[TASK_NEWTASK_PID]),
				   fields->bytes[TASK_NEWTASK_COMM]);
		task->tgid = fields->value[TASK_NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG ?
				     task_of(copier, source, item->tid)->tgid :
				     task->tid;
		state_of(task)->source = source->serial;
	} else if (item->number == FTRACE_EVENT_TASK_RENAME) {
		task = rename_task(copier, task_of(copier, source, fields->value[TASK_RENAME_PID]),
				   fields->bytes[TASK_RENAME_NEWCOMM]);
		if (state_of(task)->name_is_pinned)
			describe_thread(copier, task);
	}
}

static void copy_kernel(struct copier *copier, const struct source *source, const struct item *item)
{
	const ProtobufCFieldDescriptor *event = protobuf_c_message_descriptor_get_field(
		&pb__ftrace_event__descriptor, item->number);
	struct fields fields = fields_of(item->body);
	struct bundle *bundle;
	uint8_t *to;

	if (!event || !event->descriptor || item->body.size > MAX_KERNEL_EVENT)
		return;
	if (item->number == FTRACE_EVENT_SCHED_BLOCKED_REASON)
		fields.value[SCHED_BLOCKED_REASON_CALLER] = tracks_intern(
			&copier->tracks, copier->time, INTERNED_SYMBOL,
			text_first(sequence_state_string(item->seq_state,
							 INTERNED_DATA_KERNEL_SYMBOLS,
							 fields.value[SCHED_BLOCKED_REASON_CALLER])
					   .text,
				   MAX_FRAME_NAME));
	bundle = cpu_of(copier, source, item->cpu)->bundle;
	to = bundle_begin_message(bundle, copier->time, pid_in_copy(source, item->tid),
				  item->number);
	for (uint32_t number = 1; number < SMALL_FIELDS; number++)
		if (fields_have(&fields, number))
			to = copy_field(source, event->descriptor,
					&(struct field){ .number = number,
							 .value = fields.value[number],
							 .bytes = fields.bytes[number] },
					to);
	bundle_end_message(bundle, to);
	follow_tasks(copier, source, item, &fields);
}

struct copied_track *copied_track(struct track *track)
{
	if (!track->data)
		track->data = xcalloc(1, sizeof(struct copied_track));
	return track->data;
}

static uint64_t add_track(struct copier *copier, const struct source *source,
			  const struct track *track, uint64_t parent)
{
	const char *label = source->label && !track->pid ? source->label : "";
	struct tracks *tracks = &copier->tracks;

	if (track->is_counter)
		return counter_add(tracks, SEQUENCE_RECORDED, copier->time, parent, track->unit,
				   "%s%s%s", label, *label ? ": " : "", track->name)
			.track;
	return tracks_add(tracks, copier->time, parent, "%s%s%s", label, *label ? ": " : "",
			  track->name);
}

/* One machine's traces share their groups and counters. Lanes of one name must stay apart. */
static uint64_t uuid_of(struct copier *copier, const struct source *source, struct track *track,
			bool is_parent)
{
	struct copied_track *copied = copied_track(track);
	struct task *task;
	uint64_t parent, *shared = &copied->uuid;

	if (copied->uuid)
		return copied->uuid;
	if (track->is_of_thread || track->is_of_process) {
		task = task_of(copier, source, track->is_of_thread ? track->tid : track->pid);
		if (!task->tgid && task->tid)
			task->tgid = pid_in_copy(source, track->pid);
		copied->uuid = (track->is_of_thread ? tracks_of_thread : tracks_of_process)(
			&copier->tracks, copier->time, task);
		return copied->uuid;
	}
	parent = track->parent ? uuid_of(copier, source, track->parent, true) : 0;
	if (is_parent || track->is_counter)
		shared = map_get(
			&copier->shared_tracks,
			text_hash(text_of(track->name),
				  (parent << 32 | source->pid_base) * 2 + track->is_counter),
			sizeof(*shared));
	if (!*shared)
		*shared = add_track(copier, source, track, parent);
	copied->uuid = *shared;
	return copied->uuid;
}

/* Returns false unless the event knew only its CPU, and the copy knows who was running there. */
static bool move_to_thread(struct copier *copier, const struct source *source,
			   const struct track *track, struct track_event *te)
{
	const unsigned long cpu = text_starts_with(text_of(track->name), CPU_EVENTS_TRACK) ?
					  strtoul(track->name + strlen(CPU_EVENTS_TRACK), NULL,
						  10) +
						  source->cpu_base :
					  ULONG_MAX;
	struct task *task = cpu < copier->cpu_limit && source->joins_kernel ?
				    tasks_get(&copier->tasks, copier->cpus[cpu].running) :
				    NULL;
	struct named_slices *spans;

	if (cpu >= copier->cpu_limit || !source->joins_kernel)
		return false;
	/* Such an end was made up when the events of several threads were paired on one track. */
	if (te->type == TE_SLICE_END && !te->name.text.size)
		return true;
	if (track_event_has(te, STR_UNPAIRED_END)) {
		te->type = TE_SLICE_END;
		te->annotation_count--;
	}
	spans = map_get(&copier->moved, task->tgid ? task->tid : (uint64_t)(cpu + 1) << 32,
			sizeof(*spans));
	if (!spans->track && task->tgid)
		spans->track = tracks_add(&copier->tracks, copier->time,
					  tracks_of_thread(&copier->tracks, copier->time, task),
					  "%s events", task->name);
	else if (!spans->track)
		spans->track = uuid_of(copier, source, (struct track *)track, false);
	named_slices_add(spans, &copier->tracks, copier->time, te);
	return true;
}

void copier_take_track_event(struct copier *copier, struct source *source, uint64_t time,
			     struct track *track, bool is_derived, struct track_event *te)
{
	copier->time = time + (uint64_t)source->shift;
	for (struct annotation *annotation = te->annotations;
	     annotation < te->annotations + te->annotation_count; annotation++)
		if (te->category != STR_MARKER && annotation->kind == VALUE_INT &&
		    (annotation->name.id == STR_TID || annotation->name.id == STR_PID ||
		     annotation->name.id == STR_WAKER_TID ||
		     annotation->name.id == STR_CURRENT_TID))
			annotation->number = pid_in_copy(source, (uint64_t)annotation->number);
	if (te->name.id == STR_EVENTS_LOST && !te->category)
		cpu_of(copier, source, 0)->bundle->follows_loss = true;
	if (!move_to_thread(copier, source, track, te))
		write_track_event(&copier->tracks,
				  is_derived ? SEQUENCE_DERIVED : SEQUENCE_RECORDED, copier->time,
				  uuid_of(copier, source, track, false), te);
}

static void copy_sample(struct copier *copier, const struct source *source, const struct item *item)
{
	const struct fields fields = fields_of(item->body);

	write_sample(&copier->tracks, copier->time,
		     &(struct sample){ item->cpu + source->cpu_base,
				       pid_in_copy(source, fields.value[PERF_SAMPLE_PID]),
				       pid_in_copy(source, item->tid),
				       fields.value[PERF_SAMPLE_TIMEBASE_COUNT], item->stack });
}

void copier_take(struct copier *copier, struct source *source, const struct item *item)
{
	struct track_event te;

	copier->time = item->time + (uint64_t)source->shift;
	if (!copier->until_tidy--) {
		copier->until_tidy = ITEMS_PER_TIDY;
		write_bundles(copier);
		tracks_limit_texts(&copier->tracks, copier->time);
	}
	switch (item->kind) {
	case ITEM_SWITCH:
	case ITEM_WAKING:
		copy_sched(copier, source, item);
		break;
	case ITEM_KERNEL:
		copy_kernel(copier, source, item);
		break;
	case ITEM_MARK:
		item_track_event(item, &te);
		copier_take_track_event(copier, source, item->time, item->track, item->is_derived,
					&te);
		break;
	case ITEM_SAMPLE:
		copy_sample(copier, source, item);
		break;
	case ITEM_MEMORY:
		write_entry(copier, source, TRACE_PACKET_PROCESS_STATS, PROCESS_STATS_PROCESSES,
			    &pb__process_stats__process__descriptor, item->body);
		break;
	default:
		copy_description(copier, source, item);
	}
}
