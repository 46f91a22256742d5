// SPDX-License-Identifier: MIT
/* The errand copies the lines that describe code, and its caller parses them. */
#include "capture/proc_maps.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/contents.h"
#include "base/text.h"

/* The columns that come before the path. */
enum { MAPS_RANGE, MAPS_PERMISSIONS, MAPS_OFFSET, MAPS_DEVICE, MAPS_INODE, MAPS_COLUMNS };

/* Looks for the x in "START-END rwxp ...". */
static bool is_code(const char *line)
{
	const char *space = strchr(line, ' ');

	return space && strlen(space) > 3 && space[3] == 'x';
}

/* Returns how many lines the thread @tid has in its maps, or -1 if they could not be copied. */
static long copy_from_thread(const char *threads, const char *tid, int output)
{
	char *line = NULL, *path = xasprintf("%s/%s/maps", threads, tid);
	FILE *maps = fopen(path, "re");
	size_t room = 0;
	long count = 0;
	ssize_t size;

	free(path);
	if (!maps)
		return 0;
	while (count >= 0 && (size = getline(&line, &room, maps)) > 0) {
		count++;
		if (is_code(line) && write(output, line, (size_t)size) != size)
			count = -1;
	}
	free(line);
	fclose(maps);
	return count;
}

/* A main thread that has exited has no maps any more, so this asks one thread after another. */
static bool copy_code_lines(const void *tgid, int output)
{
	const struct dirent *thread;
	char path[32];
	long count = 0;
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%u/task", *(const uint32_t *)tgid);
	threads = opendir(path);
	if (!threads)
		return false;
	while (!count && (thread = readdir(threads)))
		if (thread->d_name[0] != '.')
			count = copy_from_thread(path, thread->d_name, output);
	closedir(threads);
	return count > 0;
}

void proc_maps_fetch(struct errand *errand, uint32_t tgid)
{
	errand_run(errand, copy_code_lines, tgid, &tgid, sizeof(tgid));
}

static void parse_line(char *line, uint32_t tgid, maps_line_taker *take, void *context)
{
	struct rs_mapping mapping = { .tgid = tgid };
	char *columns[MAPS_COLUMNS], *path = line, *dash;

	for (size_t i = 0; i < MAPS_COLUMNS; i++)
		columns[i] = strsep(&path, " ");
	if (!path)
		return;
	mapping.start = strtoull(columns[MAPS_RANGE], &dash, 16);
	mapping.end = strtoull(dash + 1, NULL, 16);
	mapping.offset = strtoull(columns[MAPS_OFFSET], NULL, 16);
	mapping.file.inode = strtoull(columns[MAPS_INODE], NULL, 10);
	take(context, &mapping, path + strspn(path, " "),
	     text_hash(text_of(columns[MAPS_DEVICE]), 0));
}

void proc_maps_parse(const struct errand *errand, uint32_t tgid, maps_line_taker *take,
		     void *context)
{
	char *text, *rest;

	lseek(errand->output, 0, SEEK_SET);
	text = contents_of_fd(errand->output).text;
	for (rest = text; rest;)
		parse_line(strsep(&rest, "\n"), tgid, take, context);
	free(text);
}
