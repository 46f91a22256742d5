// SPDX-License-Identifier: MIT
/* Perfetto's own sys_enter cannot carry a path, and names the calls of one ABI only. */
#include "writer/groups.h"

static const enum str_id path_words[RS_OPERANDS] = { STR_PATH, STR_PATH2 };

static uint32_t intern_path(struct writer *writer, uint64_t time, struct text folder,
			    struct text name)
{
	char joined[MAX_JOINED_PATH];
	const struct text path = path_join(joined, folder, name);

	return path.size ? tracks_intern(&writer->tracks, time, INTERNED_VALUE, path) : 0;
}

static ALWAYS_INLINE void mark_paths(struct te_builder *builder, const uint32_t paths[RS_OPERANDS])
{
	for (size_t i = 0; i < RS_OPERANDS; i++)
		if (paths[i])
			te_interned(builder, path_words[i], paths[i]);
}

static uint32_t intern_name(struct writer *writer, uint64_t time, uint16_t call)
{
	struct interned_id unkept = { 0 };
	struct interned_id *name = call < RS_MAX_CALLS ? &writer->call_names[call] : &unkept;

	if (name->generation != writer->tracks.generation) {
		name->id = tracks_intern(&writer->tracks, time, INTERNED_NAME,
					 text_of(syscall_name(call).text));
		name->generation = writer->tracks.generation;
	}
	return name->id;
}

void write_syscall_entry(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_syscall *fields = event->fields;
	struct activity *activity = activity_of(writer, event->time,
						tasks_get(&writer->tasks, event->tid));
	uint32_t paths[RS_OPERANDS] = { 0 };
	struct call_details details;
	struct te_builder builder;

	if (!activity)
		return;
	slice_stack_cut(writer, &activity->stack, event->time,
			slice_stack_find(&activity->stack, RS_SYSCALL_ENTRY, 0));

	syscall_details(&details, event);
	activity->unread = 0;
	activity->call = fields->call;
	for (size_t i = 0; i < details.operand_count; i++) {
		if (fields->unread & 1u << i) {
			activity->unread |= 1u << i;
			activity->late_names[i].size = 0;
			hold_text(&activity->folders[i], details.folders[i]);
		} else {
			paths[i] = intern_path(writer, event->time, details.folders[i],
					       details.names[i]);
		}
	}

	builder = slice_stack_begin(writer, &activity->stack, event, 0,
				    intern_name(writer, event->time, fields->call));
	for (size_t i = 0; i < details.arg_count; i++)
		te_int(&builder, STR_ARG0 + i, details.args[i]);
	mark_paths(&builder, paths);
	te_close(&builder);
}

void write_syscall_names(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct activity *activity = tasks_get(&writer->tasks, event->tid)->activity;
	struct text rest = { event->text, event->text_size };

	for (size_t i = 0; activity && i < RS_OPERANDS; i++)
		hold_text(&activity->late_names[i], text_split(&rest, '\0'));
}

/* @result is NULL for a call that does not return. An exit with no entry is left out. */
static void end_call(struct writer *writer, uint64_t time, struct activity *activity,
		     const int64_t *result)
{
	const int place = activity ? slice_stack_find(&activity->stack, RS_SYSCALL_ENTRY, 0) : -1;
	const char *error = result ? errno_name(*result) : NULL;
	uint32_t paths[RS_OPERANDS] = { 0 }, error_id = 0;
	struct te_builder builder;

	if (place < 0)
		return;
	for (size_t i = 0; i < RS_OPERANDS; i++)
		if (activity->unread & 1u << i && activity->late_names[i].size)
			paths[i] = intern_path(writer, time, held_text(&activity->folders[i]),
					       held_text(&activity->late_names[i]));
	if (error)
		error_id = tracks_intern(&writer->tracks, time, INTERNED_VALUE, text_of(error));

	builder = slice_stack_end(writer, &activity->stack, time, place);
	mark_paths(&builder, paths);
	if (result)
		te_int(&builder, STR_RET, *result);
	if (error)
		te_interned(&builder, STR_ERRNO, error_id);
	te_close(&builder);
}

void write_syscall_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_syscall_exit *fields = event->fields;
	const int64_t result = fields->result;

	end_call(writer, event->time, tasks_get(&writer->tasks, event->tid)->activity, &result);
}

void syscall_task_exits(struct writer *writer, uint64_t time, struct task *task)
{
	if (task->activity && syscall_never_returns(task->activity->call))
		end_call(writer, time, task->activity, NULL);
}

void syscall_tid_changes(struct writer *writer, uint64_t time, struct task *former)
{
	end_call(writer, time, former->activity, &(int64_t){ 0 });
}
