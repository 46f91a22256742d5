// SPDX-License-Identifier: MIT
#include "writer/process_tree.h"

/* An argument of one letter and its NUL take three bytes as a field. */
#define MAX_PROCESS_ENTRY (MAX_SMALL_ENTRY + (size_t)2 * RS_MAX_COMMAND_LINE)

/* It follows the name of a process whose command line could not be read. */
#define UNKNOWN_ARGUMENTS "[unknown]"

struct command_line {
	char text[RS_MAX_COMMAND_LINE + sizeof(RS_CUT_MARK)];
	char *args[RS_MAX_COMMAND_LINE / 2 + 1]; /* those that are not empty */
	size_t count; /* at least 1 */
};

static void split_command_line(struct command_line *line, const struct event *event,
			       struct task *task)
{
	const bool has_text = rs_format(event->type).has_text;
	const struct rs_program *program = event->fields;
	char *end = line->text;

	if (has_text && event->text_size) {
		end = mempcpy(end, event->text, MIN(event->text_size, RS_MAX_COMMAND_LINE));
		*end = '\0';
		if (program->is_cut)
			end = stpcpy(end, RS_CUT_MARK);
	} else if (has_text && program->is_cut) {
		end = stpcpy(end, task->name) + 1;
		end = stpcpy(end, UNKNOWN_ARGUMENTS);
	}
	line->count = 0;
	for (char *arg = line->text; arg < end; arg += strlen(arg) + 1)
		if (*arg)
			line->args[line->count++] = arg;
	/* A kernel thread or a zombie has no command line, and Perfetto would skip it. */
	if (!line->count)
		line->args[line->count++] = task->name;
}

/* Turns the NULs between the arguments into spaces, and returns the one string. */
static const char *join_command_line(struct command_line *line)
{
	for (char *at = line->args[0]; at < line->args[line->count - 1]; at++)
		if (!*at)
			*at = ' ';
	return line->args[0];
}

static bool is_in_pid_namespace(const struct rs_task *described)
{
	return described->ns_tid && described->ns_tid != described->tid;
}

void describe_process(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *described = event->fields;
	const struct list_packet packet =
		list_packet_begin(&writer->output, event->time, TRACE_PACKET_PROCESS_TREE,
				  PROCESS_TREE_PROCESSES, MAX_PROCESS_ENTRY);
	uint8_t *to = packet.fields;
	struct command_line line;

	split_command_line(&line, event, task);
	to = wire_number(to, PROCESS_TREE_PROCESS_PID, task->tid);
	to = wire_number(to, PROCESS_TREE_PROCESS_PPID, task->parent);
	for (size_t i = 0; i < line.count; i++)
		to = wire_string(to, PROCESS_TREE_PROCESS_CMDLINE, line.args[i]);
	to = wire_number(to, PROCESS_TREE_PROCESS_UID, (uint64_t)(int32_t)described->uid);
	if (is_in_pid_namespace(described))
		to = wire_number(to, PROCESS_TREE_PROCESS_NSPID, described->ns_tid);
	list_packet_end(&writer->output, &packet, to);
}

void describe_thread(struct writer *writer, const struct event *event, struct task *task)
{
	const struct rs_task *described = event->fields;
	const struct list_packet packet = list_packet_begin(&writer->output, event->time,
							    TRACE_PACKET_PROCESS_TREE,
							    PROCESS_TREE_THREADS, MAX_SMALL_ENTRY);
	uint8_t *to = packet.fields;

	to = wire_number(to, PROCESS_TREE_THREAD_TID, task->tid);
	to = wire_task_name(to, PROCESS_TREE_THREAD_NAME, task);
	to = wire_number(to, PROCESS_TREE_THREAD_TGID, task->tgid);
	if (is_in_pid_namespace(described) && task->tid != task->tgid)
		to = wire_number(to, PROCESS_TREE_THREAD_NSTID, described->ns_tid);
	list_packet_end(&writer->output, &packet, to);
	writer_task_of(task)->name_is_pinned = true;
}

void describe_program(struct writer *writer, const struct event *event, struct task *task)
{
	struct tracks *tracks = &writer->tracks;
	struct command_line line;
	struct te_builder builder;

	if (tasks_parent_is_alive(&writer->tasks, task)) {
		describe_process(writer, event, task);
		return;
	}
	/* Naming a dead parent would split the process in two, so an instant holds the command. */
	split_command_line(&line, event, task);
	builder = te_open(tracks, SEQUENCE_RECORDED, event->time,
			  tracks_of_thread(tracks, event->time, task), TE_INSTANT, STR_EXEC);
	te_string(&builder, STR_CMDLINE, join_command_line(&line));
	te_close(&builder);
}
