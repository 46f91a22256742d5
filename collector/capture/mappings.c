// SPDX-License-Identifier: MIT
/*
 * The source of RS_MAPPING events, which say where processes map their code. No tracepoint tells
 * of that, so new mappings come from perf's side-band records, and older ones from /proc.
 *
 * An event with an empty range clears its process's mappings. With a tgid of 0 it clears all.
 */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "capture/perf_ring.h"
#include "capture/proc_maps.h"
#include "capture/source.h"
#include "symbols/binaries.h"

/* The kernel adds this to the path of a file that has been unlinked. */
#define DELETED " (deleted)"
/* A short-lived process's stacks reach us within this time, when its files may be gone. */
#define KEEP_FILES_NS (2 * NS_PER_S)
#define MAX_KNOWN_FILES 2048

struct dated_mapping {
	uint64_t time;
	struct rs_mapping mapping;
	char *path;
};

/* A process whose maps could not be read in time. */
struct late_process {
	struct errand errand;
	uint64_t late_at; /* the last time at which there was no answer */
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
	struct dated_mapping current; /* the last one taken */

	struct map late; /* struct late_process, by tgid */
	struct map known_files; /* the keys of files with build ids that need not be kept again */
	uint64_t now; /* of the last round or rescan */
	uint64_t kept_at; /* when a file was last kept */
	uint64_t released_until; /* the files that were kept before this time have been released */
};

/* The reading of one or more processes' maps. */
struct scan {
	struct mappings *mappings;
	uint64_t time;
	struct map seen; /* struct rs_file_id, since most processes map the same few files */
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
	int error = errands_start();

	map_init(&mappings->late);
	map_init(&mappings->known_files);
	mappings->binaries = setup->binaries;
	mappings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	mappings->cpu_limit = setup->cpu_limit;
	mappings->rings = xcalloc(setup->cpu_limit, sizeof(*mappings->rings));
	binaries_init(mappings->binaries, setup->config->stacks.copy_size != 0);
	if (error)
		return fail("cannot start the process that reads mapped files: %s.\n"
			    "Free some memory or end some processes. The kernel needs CONFIG_UNIX.",
			    strerror(error));

	for (uint32_t cpu = 0; cpu < setup->cpu_limit; cpu++) {
		error = watch_cpu(mappings, cpu);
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
	for (size_t i = mappings->next; i < mappings->count; i++)
		free(mappings->queue[i].path);
	free(mappings->queue);
	free(mappings->current.path);
	map_for_each(&mappings->late, entry)
		errand_close(&((struct late_process *)entry->pointer)->errand);
	map_destroy_and_free(&mappings->late);
	map_destroy(&mappings->known_files);
	/* A helper with a stuck thread would go on holding them after it was killed. */
	mapped_files_release(UINT64_MAX);
	errands_stop();
}

/* Inserts @mapping after all that are not newer. It nearly always belongs at the end. */
static void enqueue(struct mappings *mappings, uint64_t time, const struct rs_mapping *mapping,
		    const char *path)
{
	size_t at = mappings->count++;

	mappings->queue = make_room(mappings->queue, at, sizeof(*mappings->queue));
	for (; at > mappings->next && mappings->queue[at - 1].time > time; at--)
		mappings->queue[at] = mappings->queue[at - 1];
	mappings->queue[at] = (struct dated_mapping){ time, *mapping, xasprintf("%s", path) };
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

static void identify(struct mappings *mappings, struct rs_mapping *mapping, const char *path,
		     uint64_t device, uint64_t mapped_at)
{
	mappings->kept_at = mappings->now;
	mapped_file_identify(mapping, path, device, mappings->now,
			     mappings->now - MIN(mapped_at, mappings->now));
}

static void take_maps_line(void *context, struct rs_mapping *mapping, char *path, uint64_t device)
{
	struct scan *scan = context;
	const struct rs_file_id *seen;
	uint64_t key;

	strip_deleted(path);
	if (!names_binary(path))
		return;
	key = MAX(mapped_file_key(&mapping->file, text_of(path)) ^ device, 1);
	seen = map_find(&scan->seen, key)->pointer;
	if (seen) {
		mapping->file = *seen;
	} else {
		identify(scan->mappings, mapping, path, device, scan->mappings->now);
		memcpy(map_get(&scan->seen, key, sizeof(*seen)), &mapping->file, sizeof(*seen));
	}
	enqueue(scan->mappings, scan->time, mapping, path);
}

static void scan_process(struct scan *scan, uint32_t tgid)
{
	struct map *late = &scan->mappings->late;
	struct late_process process = { .late_at = scan->time };

	if (map_find(late, tgid)->key)
		return;
	proc_maps_fetch(&process.errand, tgid);
	if (process.errand.state == ERRAND_LATE) {
		pr_warn("process %u seems to be stuck, so its frames are unknown for now.", tgid);
		memcpy(map_get(late, tgid, sizeof(process)), &process, sizeof(process));
		return;
	}
	if (process.errand.state == ERRAND_DONE)
		proc_maps_parse(&process.errand, tgid, take_maps_line, scan);
	errand_close(&process.errand);
}

/* Replaces all known mappings with those that /proc shows. */
static void mappings_rescan(void *state, uint64_t time)
{
	const struct rs_mapping clear_all = { 0 };
	struct scan scan = { .mappings = state, .time = time };
	DIR *processes = opendir("/proc");
	const struct dirent *process;

	if (!processes)
		return;
	scan.mappings->now = time;
	map_init(&scan.seen);
	enqueue(scan.mappings, time, &clear_all, "");
	while ((process = readdir(processes))) {
		const uint32_t tgid = (uint32_t)strtoul(process->d_name, NULL, 10);

		if (tgid)
			scan_process(&scan, tgid);
	}
	map_destroy_and_free(&scan.seen);
	closedir(processes);
}

/* Returns the entry of a late process whose errand has ended, or NULL. */
static struct map_entry *find_answer(struct mappings *mappings)
{
	map_for_each(&mappings->late, entry) {
		struct late_process *process = entry->pointer;

		errand_check(&process->errand);
		if (process->errand.state != ERRAND_LATE)
			return entry;
		process->late_at = mappings->now;
	}
	return NULL;
}

/* An answer is dated before it was read, so that perf's records of newer mappings override it. */
static void take_late_processes(struct mappings *mappings)
{
	struct map_entry *entry;

	while (mappings->late.count && (entry = find_answer(mappings))) {
		struct late_process *process = entry->pointer;
		struct scan scan = { .mappings = mappings, .time = process->late_at };

		map_init(&scan.seen);
		if (process->errand.state == ERRAND_DONE)
			proc_maps_parse(&process->errand, (uint32_t)entry->key, take_maps_line,
					&scan);
		map_destroy_and_free(&scan.seen);
		errand_close(&process->errand);
		free(process);
		map_remove_entry(&mappings->late, entry);
	}
}

/* Returns whether the file has not been seen lately, and notes that it has been now. */
static bool is_new_file(struct mappings *mappings, uint64_t key)
{
	struct map *known = &mappings->known_files;

	if (map_find(known, key)->key)
		return false;
	if (known->count == MAX_KNOWN_FILES) {
		map_destroy(known);
		map_init(known);
	}
	map_insert(known, key);
	return true;
}

static void take_mmap2(struct mappings *mappings, union perf_record *record, uint64_t time)
{
	struct rs_mapping mapping = {
		.start = record->mmap2.start,
		.end = record->mmap2.start + record->mmap2.size,
		.offset = record->mmap2.offset,
		.tgid = record->mmap2.tgid,
	};
	struct rs_file_id *id = &mapping.file;
	char *path = record->mmap2.path;

	strip_deleted(path);
	if (!names_binary(path))
		return;
	if (record->header.misc & PERF_RECORD_HAS_BUILD_ID) {
		id->build_id_size = MIN(record->mmap2.build_id.size,
					sizeof(record->mmap2.build_id.bytes));
		memcpy(id->build_id, record->mmap2.build_id.bytes, id->build_id_size);
	} else {
		id->inode = record->mmap2.file.inode;
	}
	/* Without a build id from the kernel, only the file itself can say whether it is new. */
	if (!id->build_id_size || is_new_file(mappings, mapped_file_key(id, text_of(path))))
		identify(mappings, &mapping, path, 0, time);
	enqueue(mappings, time, &mapping, path);
}

static void take_perf_record(void *mappings, union perf_record *record, uint64_t time)
{
	const struct perf_event_header *header = &record->header;

	if (header->type == PERF_RECORD_MMAP2) {
		take_mmap2(mappings, record, time);
	} else if (header->type == PERF_RECORD_COMM &&
		   (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		const struct rs_mapping clear_process = { .tgid = record->mmap2.tgid };

		enqueue(mappings, time, &clear_process, "");
	}
}

/* Releases the files that have been kept long enough, at most once a second. */
static void release_files(struct mappings *mappings)
{
	if (mappings->kept_at < mappings->released_until ||
	    mappings->now < mappings->released_until + KEEP_FILES_NS + NS_PER_S)
		return;
	mappings->released_until = mappings->now - KEEP_FILES_NS;
	mapped_files_release(mappings->released_until);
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
	mappings->now = now;
	binaries_sweep(mappings->binaries, now);
	release_files(mappings);
	take_late_processes(mappings);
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

	free(mappings->current.path);
	mappings->current = mappings->queue[mappings->next++];
	event->type = RS_MAPPING;
	event->fields = &mappings->current.mapping;
	event->text = mappings->current.path;
	event->text_size = (uint32_t)strlen(mappings->current.path);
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
