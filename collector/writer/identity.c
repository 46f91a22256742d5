// SPDX-License-Identifier: MIT
/*
 * Gives Perfetto one thread for each lifetime of a tid, with its name and its
 * process. Four of its habits shape this file:
 *
 * - task_newtask makes a thread runnable, for ever if no switch follows;
 * - a name from a ProcessTree outranks all others, so it must be kept up to date;
 * - a process that is described again with another parent, or a dead one, is split in two;
 * - a process ends with its first thread, and any other thread that then runs belongs to none.
 */
#include "writer/identity.h"

#include <stdlib.h>

#include "perfetto/constants.h"
#include "writer/gaps.h"
#include "writer/hooks.h"
#include "writer/imported.h"
#include "writer/process_tree.h"

/* Frees what a task's private area points to. */
static void destroy_task(struct writer *writer, struct task *task)
{
	struct writer_task *own = writer_task_of(task);

	call_hooks(task_destroy, writer, task);
	callstacks_drop_task(task);
	free(own->slices);
	free(own->imported);
}

/* Cuts what the task has open, tells Perfetto that it is gone, and frees it. */
static void end_task(struct writer *writer, struct cpu *cpu, uint64_t time, struct task *task)
{
	uint8_t *to;

	gaps_end_task(writer, time, task);
	imported_cut_task(writer, time, task);
	call_hooks(task_free, writer, task, time);

	/* The event's pid is 0, because the task that happens to free another is of no interest. */
	to = bundle_begin_message(bundle_of(writer, cpu), time, 0, FTRACE_EVENT_SCHED_PROCESS_FREE);
	to = wire_task_name(to, SCHED_PROCESS_FREE_COMM, task);
	to = wire_number(to, SCHED_PROCESS_FREE_PID, task->tid);
	ftrace_end(cpu, to);

	destroy_task(writer, task);
	tasks_remove(&writer->tasks, task);
}

/* Returns the task that @event describes, which Perfetto may not know yet. */
static struct task *get_task(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *described = event->fields;
	struct task *task = tasks_find(&writer->tasks, described->tid);

	/* The kernel can give out a tid again before it frees the last task that had it. */
	if (task && task_is_other_than(task, described))
		end_task(writer, cpu, event->time - 1, task);
	task = tasks_get(&writer->tasks, described->tid);
	task->last_dump = writer->tasks.dump_count;
	return task;
}

/* Fills in a task of which only the tid was known, and describes it to Perfetto. */
static void introduce_task(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *described = event->fields;

	/* Perfetto will list the process too, though no event may ever show its first thread. */
	writer_mention_task(writer, described->tgid);
	tasks_describe(&writer->tasks, task, described);
	if (task->tid == task->tgid)
		describe_process(writer, event, task);
	describe_thread(writer, event, task);
}

/* Returns the task that @event describes, and first introduces it if Perfetto does not know it. */
static struct task *get_known_task(struct writer *writer, struct cpu *cpu,
				   const struct event *event)
{
	struct task *task = get_task(writer, cpu, event);

	if (!task->tgid)
		introduce_task(writer, event, task);
	return task;
}

/* Remembers which process owns a new address space, since RS_RSS names only the latter. */
static void update_mm(struct writer *writer, const struct rs_task *described)
{
	struct task *process = tasks_find(&writer->tasks, described->tgid);

	if (process && described->mm)
		tasks_set_mm(&writer->tasks, process, described->mm);
}

/* The event is an entry of a task dump, which comes at the start and after a loss. */
static void handle_task_found(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *described = event->fields;
	struct task *task = get_known_task(writer, cpu, event);

	/* The task may have been renamed in a gap, perhaps by an exec. */
	if (strncmp(task->name, described->comm, sizeof(task->name) - 1) != 0) {
		tasks_rename(&writer->tasks, task, described->comm);
		describe_thread(writer, event, task);
		if (task->tid == task->tgid)
			describe_program(writer, event, task);
	}
	update_mm(writer, described);
}

/* Perfetto learns a thread's name and process from this one event. */
static void write_newtask(struct writer *writer, struct cpu *cpu, const struct event *event,
			  struct task *task)
{
	const struct task *creator = tasks_get(&writer->tasks, event->tid);
	uint64_t clone_flags = 0;
	uint8_t *to;

	tasks_describe(&writer->tasks, task, event->fields);
	/* Perfetto takes the creator for the parent, whatever CLONE_PARENT says. */
	if (creator->tgid)
		task->parent = creator->tgid;
	if (task->tid != task->tgid)
		clone_flags = CLONE_THREAD_FLAG;

	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_TASK_NEWTASK);
	to = wire_number(to, TASK_NEWTASK_PID, task->tid);
	to = wire_task_name(to, TASK_NEWTASK_COMM, task);
	to = wire_number(to, TASK_NEWTASK_CLONE_FLAGS, clone_flags);
	ftrace_end(cpu, to);
}

/* Perfetto only lists this event, so the task needs a ProcessTree too. */
static void write_fork(struct writer *writer, struct cpu *cpu, const struct event *event,
		       struct task *task)
{
	uint8_t *to;

	introduce_task(writer, event, task);
	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SCHED_PROCESS_FORK);
	to = wire_number(to, SCHED_PROCESS_FORK_PARENT_PID, event->tid);
	to = wire_task_name(to, SCHED_PROCESS_FORK_CHILD_COMM, task);
	to = wire_number(to, SCHED_PROCESS_FORK_CHILD_PID, task->tid);
	ftrace_end(cpu, to);
}

static void handle_task_new(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = get_task(writer, cpu, event);

	spaces_take(&writer->resolver.spaces, event);
	/* A task dump may have found the task, half made, just before this event. */
	if (!task->tgid) {
		/* Without switches, task_newtask would leave the thread runnable for ever. */
		if (writer_has(writer, RS_SWITCH))
			write_newtask(writer, cpu, event, task);
		else
			write_fork(writer, cpu, event, task);
		call_hooks(task_new, writer, cpu, task, event->time);
	}
	update_mm(writer, event->fields);
}

static void handle_task_rename(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *described = event->fields;
	struct task *task = get_known_task(writer, cpu, event);
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_TASK_RENAME);

	to = wire_number(to, TASK_RENAME_PID, task->tid);
	to = wire_task_name(to, TASK_RENAME_OLDCOMM, task);
	tasks_rename(&writer->tasks, task, described->comm);
	to = wire_task_name(to, TASK_RENAME_NEWCOMM, task);
	ftrace_end(cpu, to);
	if (writer_task_of(task)->name_is_pinned)
		describe_thread(writer, event, task);
}

static void handle_task_exec(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_program *program = event->fields;
	struct task *task = get_known_task(writer, cpu, event);
	uint8_t *to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SCHED_PROCESS_EXEC);
	struct task *former;

	to = wire_number(to, SCHED_PROCESS_EXEC_PID, task->tid);
	to = wire_number(to, SCHED_PROCESS_EXEC_OLD_PID, program->old_tid);
	ftrace_end(cpu, to);
	describe_program(writer, event, task);
	update_mm(writer, &program->task);
	call_hooks(task_exec, writer, task, event->time);

	/* If another thread than the first ran exec, it goes on under the first one's tid. */
	former = tasks_find(&writer->tasks, program->old_tid);
	if (former && former != task) {
		call_hooks(task_change_tid, writer, cpu, former, task, event->time);
		end_task(writer, cpu, event->time, former);
	}
}

static void handle_task_exit(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = get_known_task(writer, cpu, event);
	uint8_t *to;

	call_hooks(task_exit, writer, task, event->time);
	to = ftrace_begin(writer, cpu, event, FTRACE_EVENT_SCHED_PROCESS_EXIT);
	to = wire_task_name(to, SCHED_PROCESS_EXIT_COMM, task);
	to = wire_number(to, SCHED_PROCESS_EXIT_PID, task->tid);
	ftrace_end(cpu, to);
}

static struct freed_leader *freed_leader_of(struct writer *writer, uint32_t tgid)
{
	return &writer->freed_leaders[tgid % ARRAY_SIZE(writer->freed_leaders)];
}

/*
 * Introduces a task that appeared in events, but was reaped before the task dump. If its process's
 * first thread was freed before it, then that is introduced too, to name the process.
 */
static void introduce_freed_task(struct writer *writer, const struct event *event,
				 struct task *task)
{
	const struct rs_task *described = event->fields;
	const struct freed_leader *freed = freed_leader_of(writer, described->tgid);
	struct task *process = tasks_get(&writer->tasks, described->tgid);
	struct event just_before = *event;

	just_before.time--;
	/* A first thread that was freed before the task was born is an earlier process's. */
	if (process != task && !process->tgid && freed->task.tid == process->tid &&
	    freed->time > described->birth) {
		just_before.fields = &freed->task;
		introduce_task(writer, &just_before, process);
		writer_task_of(process)->awaits_threads = true;
	}
	just_before.fields = described;
	introduce_task(writer, &just_before, task);
}

static void handle_task_free(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_task *described = event->fields;
	struct task *task = tasks_find(&writer->tasks, described->tid);
	struct task *process;

	spaces_take(&writer->resolver.spaces, event);
	if (described->tid == described->tgid)
		*freed_leader_of(writer, described->tgid) =
			(struct freed_leader){ .task = *described, .time = event->time };
	if (!task || task_is_other_than(task, described))
		return;
	if (!task->tgid)
		introduce_freed_task(writer, event, task);

	/*
	 * A thread that is preempted as it exits can outlast the first, whose end must then wait.
	 */
	process = tasks_find(&writer->tasks, task->tgid);
	if (task == process)
		writer_task_of(process)->awaits_threads = true;
	else
		end_task(writer, cpu, event->time, task);
	if (process && writer_task_of(process)->awaits_threads &&
	    !tasks_has_other_threads(&writer->tasks, process))
		end_task(writer, cpu, event->time, process);
}

const struct event_handler identity_handlers[] = {
	{ RS_TASK_FOUND, handle_task_found },
	{ RS_TASK_NEW, handle_task_new },
	{ RS_TASK_RENAME, handle_task_rename },
	{ RS_TASK_EXEC, handle_task_exec },
	{ RS_TASK_EXIT, handle_task_exit },
	{ RS_TASK_FREE, handle_task_free },
	{ 0 },
};

void identity_flush(struct writer *writer, uint64_t time)
{
	const uint32_t settled_dump = writer->dumps_at_last_flush;
	struct task **dead;
	size_t count = 0;

	writer->dumps_at_last_flush = writer->tasks.dump_count;
	if (!settled_dump)
		return;
	/* Ending a task changes the map, so they are listed first. */
	dead = xcalloc(writer->tasks.by_tid.count, sizeof(struct task *));
	map_for_each(&writer->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		if (task->last_dump < settled_dump)
			dead[count++] = task;
	}
	while (count)
		end_task(writer, writer->cpus[0], time, dead[--count]);
	free(dead);
}

void identity_destroy(struct writer *writer)
{
	map_for_each(&writer->tasks.by_tid, entry)
		destroy_task(writer, entry->pointer);
	destroy_task(writer, writer->tasks.idle);
	tasks_destroy(&writer->tasks);
}
