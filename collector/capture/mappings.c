// SPDX-License-Identifier: MIT
/*
 * The source of RS_MAPPING events, which say where processes map their code. No tracepoint tells
 * of that, so new mappings come from perf's side-band records, and older ones from /proc.
 *
 * An event with an empty range clears its process's mappings. With a tgid of 0 it clears all.
 */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "capture/perf_ring.h"
#include "capture/source.h"
#include "symbols/binaries.h"

/* The kernel adds this to the path of a file that has been unlinked. */
#define DELETED " (deleted)"

struct dated_mapping {
	uint64_t time;
	struct rs_mapping mapping;
};

struct mappings {
	struct binaries *binaries;
	/* Wakes the collector at any record, so that a short-lived file is opened in time. */
	int epoll_fd;
	uint32_t cpu_limit;
	struct perf_ring *rings; /* by CPU */

	struct dated_mapping *queue; /* in time order */
	size_t count;
	size_t next; /* the entries before this one have been taken */
	struct rs_mapping current; /* the fields of the last event taken */
};

/* Opens @cpu's ring and adds it to the epoll set. Returns 0 or an errno. */
static int watch_cpu(struct mappings *mappings, uint32_t cpu)
{
	struct perf_ring *ring = &mappings->rings[cpu];
	struct epoll_event readable = { .events = EPOLLIN };
	const int error = perf_ring_open(ring, cpu);

	if (ring->page)
		epoll_ctl(mappings->epoll_fd, EPOLL_CTL_ADD, ring->fd, &readable);
	return error;
}

static int fail_to_watch(int error)
{
	const char *remedy = "Check that perf_event_open() is allowed, and that memory is free.";

	if (error == ENOSYS)
		remedy = "Build the kernel with CONFIG_PERF_EVENTS=y.";
	return fail("cannot follow what processes map, for their stacks: %s.\n%s", strerror(error),
		    remedy);
}

static bool mappings_are_wanted(const struct capture_config *config)
{
	return config->follows_mappings;
}

static int mappings_open(void *state, const struct source_setup *setup)
{
	struct mappings *mappings = state;

	mappings->binaries = setup->binaries;
	mappings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	mappings->cpu_limit = setup->cpu_limit;
	mappings->rings = xcalloc(setup->cpu_limit, sizeof(*mappings->rings));
	binaries_init(mappings->binaries, setup->config->stacks.copy_size != 0);

	for (uint32_t cpu = 0; cpu < setup->cpu_limit; cpu++) {
		const int error = watch_cpu(mappings, cpu);

		if (error)
			return fail_to_watch(error);
	}
	if (access("/proc/self/maps", R_OK))
		pr_warn("without /proc, processes that are already running get no names in their stacks.");
	return 0;
}

static void mappings_close(void *state)
{
	struct mappings *mappings = state;

	for (uint32_t cpu = 0; cpu < mappings->cpu_limit; cpu++)
		perf_ring_close(&mappings->rings[cpu]);
	close(mappings->epoll_fd);
	binaries_destroy(mappings->binaries);
	free(mappings->rings);
	free(mappings->queue);
}

/* Inserts @mapping after all that are not newer. It nearly always belongs at the end. */
static void enqueue(struct mappings *mappings, uint64_t time, const struct rs_mapping *mapping)
{
	size_t at = mappings->count++;

	mappings->queue = make_room(mappings->queue, at, sizeof(*mappings->queue));
	for (; at > mappings->next && mappings->queue[at - 1].time > time; at--)
		mappings->queue[at] = mappings->queue[at - 1];
	mappings->queue[at] = (struct dated_mapping){ time, *mapping };
}

static void strip_deleted(char *path)
{
	const size_t size = strlen(path);

	if (size > strlen(DELETED) && !strcmp(path + size - strlen(DELETED), DELETED))
		path[size - strlen(DELETED)] = '\0';
}

/* Returns false for code that has no ELF image, such as perf's "//anon". */
static bool names_binary(const char *path)
{
	return (path[0] == '/' && path[1] != '/') || !strcmp(path, VDSO_PATH);
}

/* The columns of /proc/PID/maps that come before the path. */
enum { MAPS_RANGE, MAPS_PERMISSIONS, MAPS_OFFSET, MAPS_DEVICE, MAPS_INODE, MAPS_COLUMNS };

/*
 * Queues a line of /proc/@tgid/maps, if it is code. Most processes map the same few files, so
 * @seen remembers each file's number as a binary, plus 1.
 */
static void take_maps_line(struct mappings *mappings, uint32_t tgid, char *line, uint64_t time,
			   struct map *seen)
{
	struct rs_mapping mapping = { .tgid = tgid };
	char *columns[MAPS_COLUMNS], *path = line, *dash;
	struct map_entry *entry;
	uint64_t key;

	for (size_t i = 0; i < MAPS_COLUMNS; i++)
		columns[i] = strsep(&path, " ");
	if (!path || !strchr(columns[MAPS_PERMISSIONS], 'x'))
		return;
	path += strspn(path, " ");
	path[strcspn(path, "\n")] = '\0';
	strip_deleted(path);
	if (!names_binary(path))
		return;
	mapping.start = strtoull(columns[MAPS_RANGE], &dash, 16);
	mapping.end = strtoull(dash + 1, NULL, 16);
	mapping.offset = strtoull(columns[MAPS_OFFSET], NULL, 16);

	key = text_hash(text_of(columns[MAPS_DEVICE]), 0);
	key = text_hash(text_of(columns[MAPS_INODE]), key);
	key = text_hash(text_of(path), key);
	entry = map_insert(seen, key);
	if (!entry->number) {
		const uint64_t inode = strtoull(columns[MAPS_INODE], NULL, 10);
		const struct build_id unknown = { 0 };

		entry->number = 1 +
				binaries_add(mappings->binaries, &mapping, path, unknown, inode);
	}
	mapping.binary = (uint32_t)entry->number - 1;
	enqueue(mappings, time, &mapping);
}

static void scan_process(struct mappings *mappings, uint32_t tgid, uint64_t time, struct map *seen)
{
	char *line = NULL, path[64];
	size_t room = 0;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%u/maps", tgid);
	maps = fopen(path, "re");
	if (!maps)
		return;
	while (getline(&line, &room, maps) > 0)
		take_maps_line(mappings, tgid, line, time, seen);
	free(line);
	fclose(maps);
}

/* Replaces all known mappings with those that /proc shows. */
static void mappings_rescan(void *state, uint64_t time)
{
	const struct rs_mapping clear_all = { 0 };
	DIR *processes = opendir("/proc");
	struct mappings *mappings = state;
	const struct dirent *process;
	struct map seen;

	if (!processes)
		return;
	map_init(&seen);
	enqueue(mappings, time, &clear_all);
	while ((process = readdir(processes))) {
		const uint32_t tgid = (uint32_t)strtoul(process->d_name, NULL, 10);

		if (tgid)
			scan_process(mappings, tgid, time, &seen);
	}
	map_destroy(&seen);
	closedir(processes);
}

static void take_mmap2(struct mappings *mappings, union perf_record *record, uint64_t time)
{
	struct rs_mapping mapping = {
		.start = record->mmap2.start,
		.end = record->mmap2.start + record->mmap2.size,
		.offset = record->mmap2.offset,
		.tgid = record->mmap2.tgid,
	};
	char *path = record->mmap2.path;
	struct build_id build_id = { 0 };
	uint64_t inode = 0;

	strip_deleted(path);
	if (!names_binary(path))
		return;
	if (record->header.misc & PERF_RECORD_HAS_BUILD_ID) {
		const struct text bytes = { record->mmap2.build_id.bytes,
					    sizeof(record->mmap2.build_id.bytes) };

		build_id = build_id_of(text_first(bytes, record->mmap2.build_id.size));
	} else {
		inode = record->mmap2.file.inode;
	}
	mapping.binary = binaries_add(mappings->binaries, &mapping, path, build_id, inode);
	enqueue(mappings, time, &mapping);
}

static void take_perf_record(void *mappings, union perf_record *record, uint64_t time)
{
	const struct perf_event_header *header = &record->header;

	if (header->type == PERF_RECORD_MMAP2) {
		take_mmap2(mappings, record, time);
	} else if (header->type == PERF_RECORD_COMM &&
		   (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		const struct rs_mapping clear_process = { .tgid = record->mmap2.tgid };

		enqueue(mappings, time, &clear_process);
	}
}

static void mappings_collect(void *state, uint64_t now)
{
	struct mappings *mappings = state;
	bool has_lost = false;

	/* Drop the entries that have been taken. */
	if (mappings->next) {
		mappings->count -= mappings->next;
		memmove(mappings->queue, mappings->queue + mappings->next,
			mappings->count * sizeof(*mappings->queue));
		mappings->next = 0;
	}
	binaries_expire(mappings->binaries, now);
	for (uint32_t cpu = 0; cpu < mappings->cpu_limit; cpu++)
		if (!perf_ring_drain(&mappings->rings[cpu], take_perf_record, mappings))
			has_lost = true;
	if (has_lost)
		mappings_rescan(mappings, now);
}

/* A perf event dies with its CPU. Until a new one is open, that CPU's mappings are missed. */
static bool mappings_cpu_online(void *state, uint32_t cpu, bool was_offline)
{
	struct mappings *mappings = state;

	if (mappings->rings[cpu].page && !was_offline)
		return false;
	perf_ring_close(&mappings->rings[cpu]);
	return watch_cpu(mappings, cpu) == 0;
}

static int mappings_fd(const void *state)
{
	const struct mappings *mappings = state;

	return mappings->epoll_fd;
}

static uint64_t mappings_next_time(const void *state)
{
	const struct mappings *mappings = state;

	if (mappings->next == mappings->count)
		return UINT64_MAX;
	return mappings->queue[mappings->next].time;
}

static void mappings_take(void *state, struct event *event)
{
	struct mappings *mappings = state;

	mappings->current = mappings->queue[mappings->next++].mapping;
	event->type = RS_MAPPING;
	event->fields = &mappings->current;
}

const struct source_ops mappings_source = {
	.state_size = sizeof(struct mappings),
	.is_wanted = mappings_are_wanted,
	.open = mappings_open,
	.close = mappings_close,
	.collect = mappings_collect,
	.next_time = mappings_next_time,
	.take = mappings_take,
	.fd = mappings_fd,
	.rescan = mappings_rescan,
	.cpu_online = mappings_cpu_online,
};
