// SPDX-License-Identifier: MIT
/*
 * A slice for each system call, with its arguments, paths and result. These are TrackEvents because
 * Perfetto's own sys_enter cannot carry a path, and names the calls of one ABI only.
 */
#include <stdlib.h>

#include "model/sockets.h"
#include "model/syscalls.h"
#include "writer/group.h"
#include "writer/saved_path.h"

struct syscall_names {
	struct interned_id of_call[RS_MAX_CALLS];
};

/*
 * The module cannot read a name whose page is not in memory as the call begins. It tries again at
 * the end, and sends RS_SYSCALL_NAMES. Such a path goes on the slice's end.
 */
struct late_paths {
	struct saved_path folders[RS_OPERANDS];
	struct saved_path names[RS_OPERANDS];
};

/* A thread's latest call. */
struct syscall_task {
	uint16_t call;
	uint8_t unread; /* a bit for each operand whose name is to come late */
	bool is_new; /* the thread was born during this trace */
	bool has_returned; /* from some call, so the next one began during this trace */
	bool has_socket; /* for the entry or the exit that comes next */
	struct rs_socket *socket; /* NULL until the thread has had one */
	struct late_paths *late; /* NULL until the thread has had such a name */
};

static const enum str_id path_keys[RS_OPERANDS] = { STR_PATH, STR_PATH2 };

/* Returns the interned id of @name within @folder, or 0 if both are empty. */
static uint32_t intern_path(struct writer *writer, uint64_t time, struct text folder,
			    struct text name)
{
	char joined[MAX_JOINED_PATH];
	const struct text path = path_join(joined, folder, name);

	if (!path.size)
		return 0;
	return tracks_intern(&writer->tracks, time, INTERNED_VALUE, path);
}

static ALWAYS_INLINE void annotate_paths(struct te_builder *builder,
					 const uint32_t paths[RS_OPERANDS])
{
	for (size_t i = 0; i < RS_OPERANDS; i++)
		if (paths[i])
			te_interned(builder, path_keys[i], paths[i]);
}

static NOINLINE uint32_t look_up_name(struct writer *writer, uint64_t time, uint16_t call)
{
	return tracks_intern(&writer->tracks, time, INTERNED_NAME,
			     text_of(syscall_name(call).text));
}

/* Returns the interned id of the call's name, which is cached for the calls that have a row. */
static ALWAYS_INLINE uint32_t intern_name(struct writer *writer, uint64_t time, uint16_t call)
{
	struct syscall_names *names = group_state(writer, GROUP_SYSCALL);
	struct interned_id *name;

	if (unlikely(call >= RS_MAX_CALLS))
		return look_up_name(writer, time, call);
	name = &names->of_call[call];
	if (unlikely(name->generation != writer->tracks.generation)) {
		name->id = look_up_name(writer, time, call);
		name->generation = writer->tracks.generation;
	}
	return name->id;
}

static COLD void expect_late_name(struct syscall_task *state, size_t operand, struct text folder)
{
	if (!state->late)
		state->late = xcalloc(1, sizeof(*state->late));
	state->unread |= 1u << operand;
	state->late->names[operand].size = 0;
	save_path(&state->late->folders[operand], folder);
}

static void handle_syscall_socket(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct syscall_task *state = task_state(writer, tasks_get(&writer->tasks, event->tid),
						GROUP_SYSCALL);

	if (!state->socket)
		state->socket = xcalloc(1, sizeof(*state->socket));
	memcpy(state->socket, event->fields, sizeof(*state->socket));
	state->has_socket = true;
}

/* Returns the interned id of the two ends of the thread's socket, and forgets that socket. */
static NOINLINE uint32_t take_peer(struct writer *writer, uint64_t time, struct syscall_task *state)
{
	state->has_socket = false;
	return tracks_intern(&writer->tracks, time, INTERNED_VALUE,
			     text_of(socket_text(state->socket).text));
}

/* Begins the slice of @event, whose fields start with a struct rs_syscall. */
static ALWAYS_INLINE void begin_call(struct writer *writer, const struct event *event,
				     bool is_skipped)
{
	const struct rs_syscall *fields = event->fields;
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct slice_stack *stack = slice_stack_peek(task);
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);
	uint32_t paths[RS_OPERANDS] = { 0 }, peer = 0;
	struct call_details details;
	struct te_builder builder;
	int earlier_call;

	if (unlikely(!stack))
		stack = slice_stack_of_thread(writer, event->time, task);
	if (!stack)
		return;
	/* System calls do not nest, so one that is still open has ended unseen. */
	earlier_call = slice_stack_find(stack, RS_SYSCALL_ENTRY, 0);
	if (earlier_call >= 0)
		slice_stack_cut(writer, stack, event->time, earlier_call);

	syscall_details(&details, event);
	state->unread = 0;
	state->call = fields->call;
	for (size_t i = 0; i < details.operand_count; i++) {
		if (fields->unread & 1u << i)
			expect_late_name(state, i, details.folders[i]);
		else
			paths[i] = intern_path(writer, event->time, details.folders[i],
					       details.names[i]);
	}
	if (unlikely(state->has_socket))
		peer = take_peer(writer, event->time, state);

	builder = slice_stack_begin_inline(writer, stack, event->time, RS_SYSCALL_ENTRY, 0,
					   intern_name(writer, event->time, fields->call));
	for (size_t i = 0; i < details.arg_count; i++)
		te_int(&builder, STR_ARG0 + i, details.args[i]);
	annotate_paths(&builder, paths);
	if (unlikely(peer))
		te_interned(&builder, STR_PEER, peer);
	if (is_skipped)
		te_flag(&builder, STR_SECCOMP);
	te_close_inline(&builder);
}

static HOT void handle_syscall_entry(struct writer *writer, struct cpu *cpu,
				     const struct event *event)
{
	begin_call(writer, event, false);
}

/* Returns whether a call that has had no entry was refused, and did not begin before the trace. */
static bool was_refused(struct writer *writer, struct task *task, uint16_t call)
{
	const struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);
	const struct slice_stack *stack = slice_stack_peek(task);

	/* The module can forget that it has seen an entry. */
	if (stack && slice_stack_find(stack, RS_SYSCALL_ENTRY, 0) >= 0)
		return false;
	return state->has_returned || (state->is_new && !syscall_forks(call));
}

static void handle_call_skipped(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_skipped_call *fields = event->fields;
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct slice_stack *stack;
	struct te_builder builder;
	int index = -1;

	if (!was_refused(writer, task, fields->entry.call))
		return;
	begin_call(writer, event, true);

	/* A call that raises SIGSYS has no result, so its slice does not wait for its exit. */
	stack = slice_stack_peek(task);
	if (fields->is_trapped && stack)
		index = slice_stack_find(stack, RS_SYSCALL_ENTRY, 0);
	if (index < 0)
		return;
	builder = slice_stack_end(writer, stack, event->time + 1, index);
	te_interned(&builder, STR_SIGNAL, STR_SIGSYS);
	te_close(&builder);
}

static void handle_syscall_names(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);
	struct text rest = { event->text, event->text_size };

	if (!state->unread)
		return;
	for (size_t i = 0; i < RS_OPERANDS; i++)
		save_path(&state->late->names[i], text_split(&rest, '\0'));
}

/* Fills in @paths for the operands whose names have come late. */
static COLD void intern_late_paths(struct writer *writer, uint64_t time,
				   const struct syscall_task *state, uint32_t paths[RS_OPERANDS])
{
	const struct late_paths *late = state->late;

	for (size_t i = 0; i < RS_OPERANDS; i++)
		if ((state->unread & 1u << i) && late->names[i].size)
			paths[i] = intern_path(writer, time, saved_path_text(&late->folders[i]),
					       saved_path_text(&late->names[i]));
}

/* Ends the task's open call, if it has one. @result is NULL for a call that does not return. */
static HOT void end_call(struct writer *writer, uint64_t time, struct task *task,
			 const int64_t *result)
{
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);
	struct slice_stack *stack = slice_stack_peek(task);
	uint32_t paths[RS_OPERANDS] = { 0 }, error_id = 0, peer = 0;
	struct te_builder builder;
	const char *error = NULL;
	int index;

	if (unlikely(state->has_socket))
		peer = take_peer(writer, time, state);
	if (!stack)
		return;
	index = slice_stack_find(stack, RS_SYSCALL_ENTRY, 0);
	if (index < 0)
		return;
	if (state->unread)
		intern_late_paths(writer, time, state, paths);
	if (result && *result < 0)
		error = errno_name(*result);
	if (error && syscall_is_sigreturn(state->call))
		error = NULL;
	if (error)
		error_id = tracks_intern(&writer->tracks, time, INTERNED_VALUE, text_of(error));

	builder = slice_stack_end_inline(writer, stack, time, index);
	annotate_paths(&builder, paths);
	if (unlikely(peer))
		te_interned(&builder, STR_PEER, peer);
	if (result)
		te_int(&builder, STR_RET, *result);
	if (error)
		te_interned(&builder, STR_ERRNO, error_id);
	te_close_inline(&builder);
	if (unlikely(stack->is_replaced))
		slice_stack_cut(writer, stack, time, 0);
}

static HOT void handle_syscall_exit(struct writer *writer, struct cpu *cpu,
				    const struct event *event)
{
	const struct rs_syscall_exit *fields = event->fields;
	struct task *task = tasks_get(&writer->tasks, event->tid);
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);
	const int64_t result = fields->result;

	state->has_returned = true;
	end_call(writer, event->time, task, &result);
}

static void syscall_task_new(struct writer *writer, struct cpu *cpu, struct task *task,
			     uint64_t time)
{
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);

	state->is_new = true;
}

/* exit() and exit_group() have no exit event, and end with their task. */
static void syscall_task_exit(struct writer *writer, struct task *task, uint64_t time)
{
	const struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);

	if (syscall_never_returns(state->call))
		end_call(writer, time, task, NULL);
}

/* The execve() has succeeded, but its exit event will come under the other tid. */
static void syscall_task_change_tid(struct writer *writer, struct cpu *cpu, struct task *former,
				    struct task *task, uint64_t time)
{
	const int64_t success = 0;

	end_call(writer, time, former, &success);
}

/* The event that a socket was for may be lost. */
static void syscall_task_gap_begin(struct writer *writer, struct task *task, const struct gap *gap)
{
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);

	state->has_socket = false;
}

static void syscall_task_destroy(struct writer *writer, struct task *task)
{
	struct syscall_task *state = task_state(writer, task, GROUP_SYSCALL);

	free(state->late);
	free(state->socket);
}

static const struct event_handler handlers[] = {
	{ RS_SYSCALL_ENTRY, handle_syscall_entry }, { RS_CALL_SKIPPED, handle_call_skipped },
	{ RS_SYSCALL_NAMES, handle_syscall_names }, { RS_SYSCALL_SOCKET, handle_syscall_socket },
	{ RS_SYSCALL_EXIT, handle_syscall_exit },   { 0 },
};

const struct writer_group syscall_group = {
	.handlers = handlers,
	.state_size = sizeof(struct syscall_names),
	.task_state_size = sizeof(struct syscall_task),
	.task_gap_begin = syscall_task_gap_begin,
	.task_new = syscall_task_new,
	.task_change_tid = syscall_task_change_tid,
	.task_exit = syscall_task_exit,
	.task_destroy = syscall_task_destroy,
};
