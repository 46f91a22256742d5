// SPDX-License-Identifier: MIT
#include "capture/mappings.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <linux/perf_event.h>

#define RING_SIZE ((size_t)128 << 10)
#define DELETED " (deleted)"

/* From Linux 5.12, and so not in every libc's headers. */
#define ATTRIBUTE_BUILD_ID_BIT 34
#define RECORD_HAS_BUILD_ID (1 << 14)

struct side_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL if the CPU has none */
};

struct dated_mapping {
	uint64_t time;
	struct rs_mapping mapping;
};

/* Each ends with its time. */
union side_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t tgid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			} file;
			struct {
				uint8_t size, reserved[3];
				char bytes[20];
			} build_id;
		};
		uint32_t protection, flags;
		char path[PATH_MAX + 2 * sizeof(uint64_t)];
	} mapping;
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_counter(uint32_t cpu, bool asks_build_id)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_BOOTTIME,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	uint64_t *flags = (uint64_t *)&attributes.read_format + 1;

	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && asks_build_id)
		*flags |= UINT64_C(1) << ATTRIBUTE_BUILD_ID_BIT;
	return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_ring(struct side_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, page_size() + RING_SIZE);
	close(ring->fd);
	ring->page = NULL;
}

/* Returns an errno. A CPU that is offline gets no ring, and that is no error. */
static int open_ring(struct mappings *mappings, uint32_t cpu, struct side_ring *ring)
{
	void *memory;

	*ring = (struct side_ring){ .fd = open_counter(cpu, true) };
	if (ring->fd < 0 && errno == EINVAL)
		ring->fd = open_counter(cpu, false);
	if (ring->fd < 0)
		return errno == ENODEV ? 0 : errno;
	memory = mmap(NULL, page_size() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd,
		      0);
	if (memory == MAP_FAILED) {
		close(ring->fd);
		return ENOMEM;
	}
	ring->page = memory;
	epoll_ctl(mappings->epoll_fd, EPOLL_CTL_ADD, ring->fd,
		  &(struct epoll_event){ .events = EPOLLIN });
	return 0;
}

int mappings_open(struct mappings *mappings, uint32_t cpu_limit, bool unwinds)
{
	*mappings = (struct mappings){
		.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
		.cpu_limit = cpu_limit,
		.rings = xcalloc(cpu_limit, sizeof(*mappings->rings)),
	};
	binaries_init(&mappings->binaries, unwinds);
	for (uint32_t cpu = 0; cpu < cpu_limit; cpu++) {
		const int error = open_ring(mappings, cpu, &mappings->rings[cpu]);

		if (error)
			return fail(
				"cannot follow what processes map, for their stacks: %s.\n%s",
				strerror(error),
				error == ENOSYS ?
					"Build the kernel with CONFIG_PERF_EVENTS=y." :
					"Check that perf_event_open() is allowed, and that memory is free.");
	}
	if (access("/proc/self/maps", R_OK))
		pr_warn("without /proc, processes that are already running get no names in their stacks.");
	return 0;
}

void mappings_close(struct mappings *mappings)
{
	if (!mappings->rings)
		return;
	for (uint32_t cpu = 0; cpu < mappings->cpu_limit; cpu++)
		close_ring(&mappings->rings[cpu]);
	close(mappings->epoll_fd);
	binaries_destroy(&mappings->binaries);
	free(mappings->rings);
	free(mappings->queue);
}

static void enqueue(struct mappings *mappings, uint64_t time, const struct rs_mapping *mapping)
{
	size_t at = mappings->count++;

	mappings->queue = make_room(mappings->queue, at, sizeof(*mappings->queue));
	for (; at > mappings->next && mappings->queue[at - 1].time > time; at--)
		mappings->queue[at] = mappings->queue[at - 1];
	mappings->queue[at] = (struct dated_mapping){ time, *mapping };
}

/* Returns false for code that has no file. */
static bool tidy_path(char *path)
{
	const size_t size = strlen(path);

	if (size > strlen(DELETED) && !strcmp(path + size - strlen(DELETED), DELETED))
		path[size - strlen(DELETED)] = '\0';
	return (path[0] == '/' && path[1] != '/') || !strcmp(path, VDSO_PATH);
}

/* The line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void take_line(struct mappings *mappings, uint32_t tgid, char *line, uint64_t time,
		      struct map *seen)
{
	struct rs_mapping mapping = { .tgid = tgid };
	char *fields[5], *path = line;
	struct map_entry *entry;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&path, " ");
	if (!path || !strchr(fields[1], 'x'))
		return;
	path += strspn(path, " ");
	path[strcspn(path, "\n")] = '\0';
	if (!tidy_path(path))
		return;
	mapping.start = strtoull(fields[0], &fields[0], 16);
	mapping.end = strtoull(fields[0] + 1, NULL, 16);
	mapping.offset = strtoull(fields[2], NULL, 16);

	entry = map_insert(seen,
			   text_hash(text_of(path), text_hash(text_of(fields[4]),
							      text_hash(text_of(fields[3]), 0))));
	if (!entry->number)
		entry->number = 1 + binaries_add(&mappings->binaries, &mapping, path,
						 (struct build_id){ 0 },
						 strtoull(fields[4], NULL, 10));
	mapping.binary = (uint32_t)entry->number - 1;
	enqueue(mappings, time, &mapping);
}

void mappings_list(struct mappings *mappings, uint64_t time)
{
	DIR *processes = mappings->rings ? opendir("/proc") : NULL;
	const struct dirent *process;
	char *line = NULL, path[64];
	struct map seen;
	size_t room = 0;

	if (!processes)
		return;
	map_init(&seen);
	enqueue(mappings, time, &(struct rs_mapping){ 0 });
	while ((process = readdir(processes))) {
		const uint32_t tgid = (uint32_t)strtoul(process->d_name, NULL, 10);
		FILE *maps;

		snprintf(path, sizeof(path), "/proc/%u/maps", tgid);
		maps = tgid ? fopen(path, "re") : NULL;
		if (!maps)
			continue;
		while (getline(&line, &room, maps) > 0)
			take_line(mappings, tgid, line, time, &seen);
		fclose(maps);
	}
	free(line);
	map_destroy(&seen);
	closedir(processes);
}

static void take_record(struct mappings *mappings, union side_record *record)
{
	const bool has_build_id = record->header.misc & RECORD_HAS_BUILD_ID;
	struct rs_mapping mapping = { .tgid = record->mapping.tgid };
	struct build_id build_id = { 0 };
	uint64_t time;

	memcpy(&time, (char *)record + record->header.size - sizeof(time), sizeof(time));
	if (record->header.type == PERF_RECORD_COMM &&
	    record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		enqueue(mappings, time, &mapping);
	if (record->header.type != PERF_RECORD_MMAP2 || !tidy_path(record->mapping.path))
		return;

	if (has_build_id)
		build_id =
			build_id_of((struct text){ record->mapping.build_id.bytes,
						   MIN(record->mapping.build_id.size,
						       sizeof(record->mapping.build_id.bytes)) });
	mapping.start = record->mapping.start;
	mapping.end = mapping.start + record->mapping.size;
	mapping.offset = record->mapping.offset;
	mapping.binary = binaries_add(&mappings->binaries, &mapping, record->mapping.path, build_id,
				      has_build_id ? 0 : record->mapping.file.inode);
	enqueue(mappings, time, &mapping);
}

static void copy_out(void *to, const struct side_ring *ring, uint64_t position, size_t size)
{
	const char *data = (const char *)ring->page + page_size();
	const size_t at = (size_t)(position % RING_SIZE), first = MIN(size, RING_SIZE - at);

	memcpy(mempcpy(to, data + at, first), data, size - first);
}

/* Returns false if records have been lost. */
static bool drain(struct mappings *mappings, struct side_ring *ring)
{
	bool is_whole = true;
	uint64_t head, tail;

	if (!ring->page)
		return true;
	/* Plain accesses and fences: some 32-bit targets have no 64-bit atomics. */
	head = *(volatile uint64_t *)&ring->page->data_head;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	for (tail = ring->page->data_tail; tail < head;) {
		union side_record record;

		copy_out(&record, ring, tail, sizeof(record.header));
		if (record.header.size < sizeof(record.header) + sizeof(uint64_t))
			break;
		if (record.header.size <= sizeof(record)) {
			copy_out(&record, ring, tail, record.header.size);
			take_record(mappings, &record);
		}
		is_whole &= record.header.type != PERF_RECORD_LOST;
		tail += record.header.size;
	}
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*(volatile uint64_t *)&ring->page->data_tail = head;
	return is_whole;
}

bool mappings_revive(struct mappings *mappings, uint32_t cpu, bool was_offline)
{
	if (!mappings->rings || (mappings->rings[cpu].page && !was_offline))
		return false;
	close_ring(&mappings->rings[cpu]);
	return !open_ring(mappings, cpu, &mappings->rings[cpu]);
}

void mappings_collect(struct mappings *mappings, uint64_t time)
{
	bool is_whole = true;

	if (!mappings->rings)
		return;
	if (mappings->next) {
		mappings->count -= mappings->next;
		memmove(mappings->queue, mappings->queue + mappings->next,
			mappings->count * sizeof(*mappings->queue));
		mappings->next = 0;
	}
	binaries_rest(&mappings->binaries, time);
	for (uint32_t cpu = 0; cpu < mappings->cpu_limit; cpu++)
		is_whole &= drain(mappings, &mappings->rings[cpu]);
	if (!is_whole)
		mappings_list(mappings, time);
}

uint64_t mappings_next_time(const struct mappings *mappings)
{
	return mappings->next < mappings->count ? mappings->queue[mappings->next].time : UINT64_MAX;
}

const struct event *mappings_next(struct mappings *mappings, uint64_t not_before)
{
	const struct dated_mapping *next = &mappings->queue[mappings->next++];

	mappings->current = next->mapping;
	mappings->event = (struct event){
		.time = MAX(next->time, not_before),
		.type = RS_MAPPING,
		.is_synthetic = true,
		.fields = &mappings->current,
	};
	return &mappings->event;
}
