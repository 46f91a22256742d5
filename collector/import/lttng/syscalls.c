// SPDX-License-Identifier: MIT
/*
 * Converts system calls to slices, whose arguments keep LTTng's names. LTTng does not record the
 * path behind a descriptor, so this follows each process's from the state dump and from its calls.
 */
#if WITH_BABELTRACE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "import/lttng/lttng.h"
#include "model/syscalls.h"

#define MAX_DESCRIPTOR (1 << 20)

/* F_DUPFD and F_DUPFD_CLOEXEC, which are the same on every architecture that LTTng has. */
enum { FCNTL_DUP = 0, FCNTL_DUP_CLOEXEC = 1030 };

static struct map *files_of(struct lttng *lttng, uint32_t pid)
{
	struct lttng_task *process = lttng_task(lttng, pid);

	if (!process->files) {
		process->files = xcalloc(1, sizeof(*process->files));
		map_init(process->files);
	}
	return process->files;
}

/* Returns the path of the descriptor @fd, or "". */
static const char *path_of(const struct map *files, int32_t fd)
{
	const char *path = NULL;

	if (fd >= 0)
		path = map_find(files, (uint64_t)fd + 1)->pointer;
	return path ? path : "";
}

/* Takes over @path as that of @fd. A NULL path closes the descriptor. */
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

	if (parent == child)
		return;
	map_for_each(files, entry)
		set_file(files_of(lttng, child), (int64_t)entry->key - 1,
			 xasprintf("%s", (char *)entry->pointer));
}

void lttng_free_files(struct lttng_task *task)
{
	if (task->files)
		map_destroy_and_free(task->files);
	free(task->files);
	free(task->opening);
}

static bool convert_dumped_file(struct lttng *lttng, enum rs_type type)
{
	const uint64_t table = (uint64_t)field_s64(lttng, "file_table_address");
	uint32_t pid;

	/* Newer versions of LTTng name the table of descriptors, and older ones the process. */
	if (table)
		pid = (uint32_t)map_find(&lttng->file_tables, table)->number;
	else
		pid = field_u32(lttng, "pid");
	if (pid)
		set_file(files_of(lttng, pid), field_s64(lttng, "fd"),
			 xasprintf("%s", field_text(lttng, "filename")));
	return false;
}

/* Writes "sys_NAME". LTTng uses the kernel's function names, of which a few are not the call's. */
static void name_syscall(const struct lttng *lttng, char *name, size_t room)
{
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },	 { "newlstat", "lstat" }, { "newfstat", "fstat" },
		{ "newuname", "uname" }, { "umount", "umount2" }, { "mmap_pgoff", "mmap2" },
		{ "llseek", "_llseek" },
	};
	const char *prefix = "syscall_entry_", *call;

	/* The patterns in syscall_conversions[] ensure that one of the two is there. */
	if (!strstr(lttng->name, prefix))
		prefix = "sys_";
	call = strstr(lttng->name, prefix) + strlen(prefix);
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(call, renamed[i][0]))
			call = renamed[i][1];
	if (strcmp(call, "unknown") != 0)
		snprintf(name, room, "sys_%s", call);
	else
		snprintf(name, room, "sys_%u", (unsigned int)field_s64(lttng, "id"));
}

/* Returns the first of the @names that is a field of the current event, or NULL. */
static const char *first_present(const struct lttng *lttng, const char *const *names)
{
	while (*names && !payload_has(lttng->payload, *names))
		names++;
	return *names;
}

/* Returns the path that the call works on, or "". The result may lie in @joined. */
static struct text find_path(const struct lttng *lttng, const struct map *files, char *joined)
{
	static const char *const names[] = { "filename", "pathname", "path", "oldname", NULL };
	static const char *const folders[] = { "dfd", "dirfd", "olddfd", NULL };
	static const char *const descriptors[] = { "fd",    "fildes", "oldfd", "out_fd",
						   "fd_in", "epfd",   NULL };
	const char *name_field = first_present(lttng, names), *fd_field;
	const char *base = "", *name = "";

	if (name_field) {
		name = field_text(lttng, name_field);
		fd_field = first_present(lttng, folders);
	} else {
		fd_field = first_present(lttng, descriptors);
	}
	if (fd_field)
		base = path_of(files, (int32_t)field_s64(lttng, fd_field));
	return path_join(joined, text_of(base), text_of(name));
}

/* If @call returns a descriptor, returns its path, for the caller to free. Otherwise NULL. */
static char *path_opened(const struct lttng *lttng, const char *call, struct text path)
{
	static const char *const opening[] = { "sys_open",  "sys_openat", "sys_openat2",
					       "sys_creat", "sys_dup",	  "sys_dup[23]",
					       NULL };
	static const char *const connecting[] = { "sys_socket", "sys_accept", "sys_accept4", NULL };
	const int64_t command = field_s64(lttng, "cmd");

	/* The first letter rules out most calls, without the cost of matching each pattern. */
	if (!strchr("ocdfsa", call[strlen("sys_")]))
		return NULL;
	if (matches_any(call, opening) || (!strncmp(call, "sys_fcntl", strlen("sys_fcntl")) &&
					   (command == FCNTL_DUP || command == FCNTL_DUP_CLOEXEC)))
		return xasprintf("%.*s", (int)path.size, path.start);
	if (matches_any(call, connecting))
		return xasprintf("socket:");
	return NULL;
}

static bool convert_entry(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);
	char joined[MAX_JOINED_PATH];
	struct track_event *te;
	struct text path;

	if (!lttng_announce_thread(lttng))
		return false;
	name_syscall(lttng, task->syscall, sizeof(task->syscall));
	path = find_path(lttng, files_of(lttng, task->tgid), joined);
	free(task->opening);
	task->opening = path_opened(lttng, task->syscall, path);

	te = lttng_track_event(lttng, TE_SLICE_BEGIN, text_of(task->syscall));
	if (path.size && !payload_has(lttng->payload, "path"))
		track_event_add(te, (struct annotation){ .name = static_string(STR_PATH),
							 .kind = VALUE_STRING,
							 .value.text = path });
	/* Reports look for the operation under our own name, to tell a wait from a wake. */
	if (!strcmp(task->syscall, "sys_futex"))
		track_event_add_int(te, STR_ARG1, field_s64(lttng, "op"));
	writer_add_track_event(lttng->writer, &lttng->event, PLACE_THREAD, te);
	if (!strcmp(task->syscall, "sys_close"))
		set_file(files_of(lttng, task->tgid), field_s64(lttng, "fd"), NULL);
	return true;
}

static bool convert_exit(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);
	const int64_t result = field_s64(lttng, "ret");
	const char *error = errno_name(result);
	struct track_event *te;

	if (!lttng_announce_thread(lttng))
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

const struct conversion syscall_conversions[] = {
	{ "lttng_statedump_file_descriptor", convert_dumped_file, RS_TASK_FOUND },
	{ "*syscall_entry_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ "*syscall_exit_?*", convert_exit, RS_SYSCALL_EXIT },
	{ "*exit_syscall", convert_exit, RS_SYSCALL_EXIT },
	{ "sys_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ "compat_sys_?*", convert_entry, RS_SYSCALL_ENTRY },
	{ 0 },
};
#endif
