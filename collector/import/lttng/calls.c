// SPDX-License-Identifier: MIT
/*
 * System calls. LTTng gives their arguments by name, and only those that go in, so they keep those
 * names. It names no descriptors: each process's are followed from the state dump and from its calls.
 */
#if WITH_BABELTRACE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "import/lttng/lttng.h"
#include "model/syscalls.h"

#define MAX_DESCRIPTOR (1 << 20)

/* On every architecture that LTTng has. */
enum { FCNTL_DUP = 0, FCNTL_DUP_CLOEXEC = 1030 };

static struct map *files_of(struct lttng *lttng, uint32_t pid)
{
	struct lttng_task *process = lttng_task(lttng, pid);

	if (!process->files)
		map_init(process->files = xcalloc(1, sizeof(*process->files)));
	return process->files;
}

static const char *path_of(const struct map *files, int64_t fd)
{
	const char *path = (int32_t)fd >= 0 ? map_find(files, (uint64_t)(int32_t)fd + 1)->pointer :
					      NULL;

	return path ? path : "";
}

/* It takes the path, which may be NULL. */
static void set_file(struct map *files, int64_t fd, char *path)
{
	if (fd < 0 || fd >= MAX_DESCRIPTOR) {
		free(path);
		return;
	}
	free(map_find(files, (uint64_t)fd + 1)->pointer);
	map_remove(files, (uint64_t)fd + 1);
	if (path)
		map_insert(files, (uint64_t)fd + 1)->pointer = path;
}

void lttng_inherit_files(struct lttng *lttng, uint32_t parent, uint32_t child)
{
	const struct map *files = files_of(lttng, parent);

	map_for_each(files, entry)
		if (parent != child)
			set_file(files_of(lttng, child), (int64_t)entry->key - 1,
				 xasprintf("%s", (char *)entry->pointer));
}

void lttng_close_files(struct lttng_task *task)
{
	if (task->files)
		map_destroy_and_free(task->files);
	free(task->files);
	free(task->opening);
}

static bool convert_dumped_file(struct lttng *lttng, enum rs_type type)
{
	const uint64_t table = (uint64_t)number_in(lttng, "file_table_address");
	const uint32_t pid =
		(uint32_t)(table ? (int64_t)map_find(&lttng->file_tables, table)->number :
				   number_in(lttng, "pid"));

	if (pid)
		set_file(files_of(lttng, pid), number_in(lttng, "fd"),
			 xasprintf("%s", text_in(lttng, "filename")));
	return false;
}

/* LTTng goes by the kernel's functions, some of which are named otherwise than their calls. */
static void name_call(const struct lttng *lttng, char *name, size_t room)
{
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },	 { "newlstat", "lstat" }, { "newfstat", "fstat" },
		{ "newuname", "uname" }, { "umount", "umount2" }, { "mmap_pgoff", "mmap2" },
		{ "llseek", "_llseek" },
	};
	const char *entry = strstr(lttng->name, "syscall_entry_");
	const char *call = entry ? entry + strlen("syscall_entry_") :
				   strstr(lttng->name, "sys_") + strlen("sys_");

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		call = strcmp(call, renamed[i][0]) ? call : renamed[i][1];
	if (strcmp(call, "unknown") != 0)
		snprintf(name, room, "sys_%s", call);
	else
		snprintf(name, room, "sys_%u", (unsigned int)number_in(lttng, "id"));
}

static const char *first_present(const struct lttng *lttng, const char *const *names)
{
	while (*names && !payload_has(lttng->payload, *names))
		names++;
	return *names;
}

static struct text find_path(const struct lttng *lttng, const struct map *files, char *joined)
{
	static const char *const names[] = { "filename", "pathname", "path", "oldname", NULL };
	static const char *const folders[] = { "dfd", "dirfd", "olddfd", NULL };
	static const char *const descriptors[] = { "fd",    "fildes", "oldfd", "out_fd",
						   "fd_in", "epfd",   NULL };
	const char *name = first_present(lttng, names),
		   *fd = first_present(lttng, name ? folders : descriptors);

	return path_join(joined, text_of(fd ? path_of(files, number_in(lttng, fd)) : ""),
			 text_of(name ? text_in(lttng, name) : ""));
}

static char *path_opened(const struct lttng *lttng, const char *call, struct text path)
{
	static const char *const opening[] = { "sys_open",  "sys_openat", "sys_openat2",
					       "sys_creat", "sys_dup",	  "sys_dup[23]",
					       NULL };
	static const char *const connecting[] = { "sys_socket", "sys_accept", "sys_accept4", NULL };
	const int64_t command = number_in(lttng, "cmd");

	if (call[strlen("sys_")] && !strchr("ocdfsa", call[strlen("sys_")]))
		return NULL;
	if (matches_any(call, opening) || (!strncmp(call, "sys_fcntl", strlen("sys_fcntl")) &&
					   (command == FCNTL_DUP || command == FCNTL_DUP_CLOEXEC)))
		return xasprintf("%.*s", (int)path.size, path.start);
	return matches_any(call, connecting) ? xasprintf("socket:") : NULL;
}

static bool convert_entry(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);
	char joined[MAX_JOINED_PATH];
	struct track_event *te;
	struct text path;

	if (!lttng_meet_thread(lttng))
		return false;
	name_call(lttng, task->call, sizeof(task->call));
	path = find_path(lttng, files_of(lttng, task->tgid), joined);
	free(task->opening);
	task->opening = path_opened(lttng, task->call, path);

	te = lttng_track_event(lttng, TE_SLICE_BEGIN, text_of(task->call));
	if (path.size && !payload_has(lttng->payload, "path"))
		track_event_add(te, (struct annotation){ .name = static_string(STR_PATH),
							 .kind = VALUE_STRING,
							 .value.text = path });
	/* By this, a report tells a wait from a wake. */
	if (!strcmp(task->call, "sys_futex"))
		track_event_add_int(te, STR_ARG1, number_in(lttng, "op"));
	writer_add_track_event(lttng->writer, &lttng->event, PLACE_THREAD, te);
	if (!strcmp(task->call, "sys_close"))
		set_file(files_of(lttng, task->tgid), number_in(lttng, "fd"), NULL);
	return true;
}

static bool convert_exit(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);
	const int64_t result = number_in(lttng, "ret");
	const char *error = errno_name(result);
	struct track_event *te;

	if (!lttng_meet_thread(lttng))
		return false;
	if (task->opening)
		set_file(files_of(lttng, task->tgid), result, task->opening);
	task->opening = NULL;
	te = lttng_track_event(lttng, TE_SLICE_END, text_of(""));
	if (error)
		track_event_add(te, (struct annotation){ .name = static_string(STR_ERRNO),
							 .kind = VALUE_STRING,
							 .value.text = text_of(error) });
	return writer_add_track_event(lttng->writer, &lttng->event, PLACE_THREAD, te);
}

const struct conversion call_conversions[] = {
	{ "lttng_statedump_file_descriptor", convert_dumped_file, RS_TASK_FOUND },
	{ "*syscall_entry_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ "*syscall_exit_?*", convert_exit, RS_SYSCALL_EXIT },
	{ "*exit_syscall", convert_exit, RS_SYSCALL_EXIT },
	{ "sys_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ "compat_sys_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ 0 },
};
#endif
