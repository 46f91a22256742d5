// SPDX-License-Identifier: MIT
/*
 * Gives Perfetto one thread for each lifetime of a tid, with its name and its
 * process. Four of its habits shape this file:
 *
 * - task_newtask makes a thread runnable, for ever if no switch follows;
 * - a name from a ProcessTree outranks all others, so it must be kept up to date;
 * - a process described again with another parent, or a dead one, is split in two;
 * - a process ends with its first thread, and any other that then runs belongs to none.
 */
#include <stdlib.h>

#include "perfetto/constants.h"
#include "writer/groups.h"

/* Field numbers in proto/trace.proto. */
enum { EXEC_PID = 2, EXEC_OLD_PID };
enum { FORK_PARENT_PID = 2, FORK_CHILD_COMM, FORK_CHILD_PID };

/* A word of one letter, and its NUL, become three bytes. */
#define MAX_PROCESS_ENTRY (MAX_SMALL_ENTRY + (size_t)2 * RS_MAX_COMMAND_LINE)

struct command_line {
	char text[RS_MAX_COMMAND_LINE + sizeof(RS_CUT_MARK)];
	char *static_strings[RS_MAX_COMMAND_LINE / 2 + 1];
	size_t count;
};

/* Kernel threads, zombies and events without text go by the task's name. */
static void split_command_line(struct command_line *line, const struct event *event,
			       struct task *task)
{
	const struct rs_program *fields = event->fields;
	const size_t size = rs_format(event->type).has_text ?
				    MIN(event->text_size, RS_MAX_COMMAND_LINE) :
				    0;
	char *end = line->text;

	line->count = 0;
	if (size)
		end = stpcpy(mempcpy(end, event->text, size), fields->is_cut ? RS_CUT_MARK : "");
	for (char *word = line->text; word < end; word += strlen(word) + 1)
		if (*word)
			line->static_strings[line->count++] = word;
	if (!line->count)
		line->static_strings[line->count++] = task->name;
}

static bool is_in_namespace(const struct rs_task *described)
{
	return described->ns_tid && described->ns_tid != described->tid;
}

static void write_process(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *fields = event->fields;
	struct list_packet entry = list_packet_begin(&writer->output, event->time,
						     TRACE_PACKET_PROCESS_TREE,
						     PROCESS_TREE_PROCESSES, MAX_PROCESS_ENTRY);
	uint8_t *to = wire_number(entry.fields, PROCESS_TREE_PROCESS_PID, task->tid);
	struct command_line line;

	to = wire_number(to, PROCESS_TREE_PROCESS_PPID, task->parent);
	split_command_line(&line, event, task);
	for (size_t i = 0; i < line.count; i++)
		to = wire_string(to, PROCESS_TREE_PROCESS_CMDLINE, line.static_strings[i]);
	to = wire_number(to, PROCESS_TREE_PROCESS_UID, (uint64_t)(int32_t)fields->uid);
	if (is_in_namespace(fields))
		to = wire_number(to, PROCESS_TREE_PROCESS_NSPID, fields->ns_tid);
	list_packet_end(&writer->output, &entry, to);
}

static void write_thread(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *fields = event->fields;
	struct list_packet entry = list_packet_begin(&writer->output, event->time,
						     TRACE_PACKET_PROCESS_TREE,
						     PROCESS_TREE_THREADS, MAX_SMALL_ENTRY);
	uint8_t *to = wire_number(entry.fields, PROCESS_TREE_THREAD_TID, task->tid);

	to = wire_number(wire_task_name(to, PROCESS_TREE_THREAD_NAME, task),
			 PROCESS_TREE_THREAD_TGID, task->tgid);
	if (is_in_namespace(fields) && task->tid != task->tgid)
		to = wire_number(to, PROCESS_TREE_THREAD_NSTID, fields->ns_tid);
	list_packet_end(&writer->output, &entry, to);
	task->name_is_pinned = true;
}

static void write_task_message(struct writer *writer, struct cpu *cpu, uint64_t time, uint32_t by,
			       uint32_t kind, const struct task *task)
{
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, time, by, kind);

	bundle_end_message(bundle, wire_number(wire_task_name(to, SCHED_PROCESS_FREE_COMM, task),
					       SCHED_PROCESS_FREE_PID, task->tid));
}

/* Credited to no one, since whoever frees a task is a bystander. */
static void end_task(struct writer *writer, struct cpu *cpu, uint64_t time, struct task *task)
{
	thread_end(writer, time, task);
	sched_forget_task(writer, time, task);
	write_task_message(writer, cpu, time, 0, FTRACE_EVENT_SCHED_PROCESS_FREE, task);
	tasks_remove(&writer->tasks, task);
}

/* A tid can be given out again before the kernel frees its last holder. */
static struct task *current_holder(struct writer *writer, struct cpu *cpu,
				   const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_find(&writer->tasks, fields->tid);

	if (task && task_is_other_than(task, fields))
		end_task(writer, cpu, event->time - 1, task);
	task = tasks_get(&writer->tasks, fields->tid);
	task->census = writer->tasks.census;
	return task;
}

static void learn(struct writer *writer, struct task *task, const struct rs_task *described)
{
	struct task *process = tasks_find(&writer->tasks, described->tgid);

	if (process && process != task)
		process->has_had_threads = true;
	task->tgid = described->tgid;
	task->birth = described->birth;
	task->parent = described->parent;
	tasks_rename(&writer->tasks, task, described->comm);
}

static void introduce(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *fields = event->fields;

	learn(writer, task, fields);
	if (task->tid == task->tgid)
		write_process(writer, event, task);
	write_thread(writer, event, task);
}

/* Returns the task that the event describes, known to Perfetto. */
static struct task *meet(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = current_holder(writer, cpu, event);

	if (!task->tgid)
		introduce(writer, event, task);
	return task;
}

static void take_mm(struct writer *writer, const struct rs_task *described)
{
	struct task *process = tasks_find(&writer->tasks, described->tgid);

	if (process && described->mm)
		tasks_set_mm(&writer->tasks, process, described->mm);
}

static void change_name(struct writer *writer, struct cpu *cpu, const struct event *event,
			struct task *task)
{
	const struct rs_task *fields = event->fields;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_TASK_RENAME);

	to = wire_task_name(wire_number(to, TASK_RENAME_PID, task->tid), TASK_RENAME_OLDCOMM, task);
	tasks_rename(&writer->tasks, task, fields->comm);
	bundle_end_message(bundle, wire_task_name(to, TASK_RENAME_NEWCOMM, task));
	if (task->name_is_pinned)
		write_thread(writer, event, task);
}

/* Where the process cannot be described again, an instant holds the command line. */
static void write_program(struct writer *writer, const struct event *event, struct task *task)
{
	struct command_line line;
	struct te_builder builder;

	if (tasks_parent_is_alive(&writer->tasks, task)) {
		write_process(writer, event, task);
		return;
	}
	split_command_line(&line, event, task);
	for (size_t i = 1; i < line.count; i++)
		for (char *gap = line.static_strings[i] - 1; !*gap; gap--)
			*gap = ' ';
	builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, event->time,
			   tracks_of_thread(&writer->tracks, event->time, task), TE_INSTANT,
			   STR_EXEC);
	te_string(&builder, STR_CMDLINE, line.static_strings[0]);
	te_close(&builder);
}

void write_task_found(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = meet(writer, cpu, event);

	/* Renamed in a gap, perhaps by an exec. */
	if (strncmp(task->name, fields->comm, sizeof(task->name) - 1) != 0) {
		tasks_rename(&writer->tasks, task, fields->comm);
		write_thread(writer, event, task);
		if (task->tid == task->tgid)
			write_program(writer, event, task);
	}
	take_mm(writer, fields);
}

static void write_newtask(struct writer *writer, struct cpu *cpu, const struct event *event,
			  struct task *task)
{
	const struct rs_task *fields = event->fields;
	const struct task *creator = tasks_get(&writer->tasks, event->tid);
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_TASK_NEWTASK);

	learn(writer, task, fields);
	/* Perfetto takes the creator for the parent, whatever CLONE_PARENT says. */
	if (creator->tgid)
		task->parent = creator->tgid;
	sched_task_is_born(writer, cpu, event, task);
	to = wire_task_name(wire_number(to, TASK_NEWTASK_PID, task->tid), TASK_NEWTASK_COMM, task);
	bundle_end_message(bundle, wire_number(to, TASK_NEWTASK_CLONE_FLAGS,
					       task->tid == task->tgid ? 0 : CLONE_THREAD_FLAG));
}

static void write_fork(struct writer *writer, struct cpu *cpu, const struct event *event,
		       struct task *task)
{
	struct bundle *bundle;
	uint8_t *to;

	introduce(writer, event, task);
	bundle = bundle_of(writer, cpu);
	to = bundle_begin_message(bundle, event->time, event->tid, FTRACE_EVENT_SCHED_PROCESS_FORK);
	to = wire_task_name(wire_number(to, FORK_PARENT_PID, event->tid), FORK_CHILD_COMM, task);
	bundle_end_message(bundle, wire_number(to, FORK_CHILD_PID, task->tid));
}

void write_task_new(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = current_holder(writer, cpu, event);

	spaces_take(&writer->resolver.spaces, event);
	/* The census may have found it, half made, just before this event. */
	if (!task->tgid)
		(writer_has(writer, RS_SWITCH) ? write_newtask : write_fork)(writer, cpu, event,
									     task);
	take_mm(writer, fields);
}

void write_task_rename(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	change_name(writer, cpu, event, meet(writer, cpu, event));
}

void write_task_exec(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_program *program = event->fields;
	const uint32_t old_tid = program->old_tid;
	struct task *task = meet(writer, cpu, event), *former;
	struct bundle *bundle = bundle_of(writer, cpu);
	uint8_t *to = bundle_begin_message(bundle, event->time, event->tid,
					   FTRACE_EVENT_SCHED_PROCESS_EXEC);

	bundle_end_message(bundle, wire_number(wire_number(to, EXEC_PID, task->tid), EXEC_OLD_PID,
					       old_tid));
	write_program(writer, event, task);
	take_mm(writer, &program->task);
	marker_interrupt_task(writer, event->time, task);

	former = old_tid == task->tid ? NULL : tasks_find(&writer->tasks, old_tid);
	if (former) {
		syscall_tid_changes(writer, event->time, former);
		sched_change_tid(writer, cpu, event);
		end_task(writer, cpu, event->time, former);
	}
}

void write_task_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = meet(writer, cpu, event);

	syscall_task_exits(writer, event->time, task);
	marker_interrupt_thread(writer, event->time, task);
	write_task_message(writer, cpu, event->time, event->tid, FTRACE_EVENT_SCHED_PROCESS_EXIT,
			   task);
}

void write_task_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *fields = event->fields;
	struct task *task = tasks_find(&writer->tasks, fields->tid), *process;

	spaces_take(&writer->resolver.spaces, event);
	if (!task || task_is_other_than(task, fields))
		return;
	/* It was reaped before the census, and yet was seen. Name it first. */
	if (!task->tgid) {
		struct event just_before = *event;

		just_before.time--;
		introduce(writer, &just_before, task);
	}
	/* A thread that is preempted as it exits can outlast its process's first. */
	process = tasks_find(&writer->tasks, task->tgid);
	if (task == process)
		process->awaits_threads = true;
	else
		end_task(writer, cpu, event->time, task);
	if (process && process->awaits_threads && !tasks_has_other_threads(&writer->tasks, process))
		end_task(writer, cpu, event->time, process);
}

/*
 * Ends the tasks that died in a gap. A census runs ahead of the events, so those
 * that it missed may yet appear: wait a flush, by when the events have caught up.
 */
void identity_flush(struct writer *writer, uint64_t time)
{
	const uint32_t settled = writer->census_at_last_flush;
	struct task **dead;
	size_t count = 0;

	writer->census_at_last_flush = writer->tasks.census;
	if (!settled)
		return;
	dead = xcalloc(writer->tasks.by_tid.count, sizeof(struct task *));
	map_for_each(&writer->tasks.by_tid, entry)
		if (((struct task *)entry->pointer)->census < settled)
			dead[count++] = entry->pointer;
	while (count)
		end_task(writer, &writer->cpus[0], time, dead[--count]);
	free(dead);
}
