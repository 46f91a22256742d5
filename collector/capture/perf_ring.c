// SPDX-License-Identifier: MIT
/*
 * Opens and reads a ring of perf's, as perf_event_open(2) describes it.
 *
 * Perf wakes a reader through an irq_work on the CPU that wrote the record. On PREEMPT_RT that needs
 * a thread, which a real-time task can starve, and closing the event would then wait for ever. So
 * an isolated CPU's ring is quiet: it asks for a wakeup only after more bytes than it can hold, and
 * is replaced instead of being emptied.
 */
#include "capture/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "system/affinity.h"

/* The size of the data, which follows one page of struct perf_event_mmap_page. */
#define RING_SIZE ((size_t)128 << 10)

/* The place of perf_event_attr.build_id, which headers from before Linux 5.12 lack. */
#define ATTRIBUTE_BUILD_ID_BIT 34

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/* Returns the descriptor of a new dummy event on @cpu, or -1 with errno set. */
static int open_event(uint32_t cpu, bool asks_build_id)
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
	/* The word of bit-fields has no name, and follows read_format. */
	uint64_t *flags = (uint64_t *)&attributes.read_format + 1;

	if (cpu_is_isolated(cpu))
		attributes.wakeup_watermark = RING_SIZE;
	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && asks_build_id)
		*flags |= UINT64_C(1) << ATTRIBUTE_BUILD_ID_BIT;
	return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Gives the event an empty ring. Returns 0; or an errno, having closed the event. */
static int map_ring(struct perf_ring *ring)
{
	ring->tail = 0;
	ring->page = mmap(NULL, page_size() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fd, 0);
	if (ring->page != MAP_FAILED)
		return 0;
	ring->page = NULL;
	close(ring->fd);
	return ENOMEM;
}

int perf_ring_open(struct perf_ring *ring, uint32_t cpu)
{
	*ring = (struct perf_ring){ .fd = open_event(cpu, true), .is_quiet = cpu_is_isolated(cpu) };
	/* An older kernel refuses the bit for build ids. */
	if (ring->fd < 0 && errno == EINVAL)
		ring->fd = open_event(cpu, false);
	if (ring->fd < 0 && errno == ENODEV)
		return 0;
	if (ring->fd < 0)
		return errno;
	return map_ring(ring);
}

void perf_ring_close(struct perf_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, page_size() + RING_SIZE);
	close(ring->fd);
	ring->page = NULL;
}

/* Copies the @size bytes at @position, which may wrap round the end of the ring. */
static void copy_out(void *to, const struct perf_ring *ring, uint64_t position, size_t size)
{
	const char *data = (const char *)ring->page + page_size();
	const size_t offset = (size_t)(position % RING_SIZE);
	const size_t first = MIN(size, RING_SIZE - offset);

	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

/* With sample_id_all and only PERF_SAMPLE_TIME, every record ends with its time. */
static uint64_t record_time(const union perf_record *record)
{
	uint64_t time;

	memcpy(&time, (const char *)record + record->header.size - sizeof(time), sizeof(time));
	return time;
}

/* Makes room for more records, once those before @head are read. Returns false if it lost some. */
static bool release_up_to(struct perf_ring *ring, uint64_t head)
{
	ring->tail = head;
	if (!ring->is_quiet) {
		__atomic_thread_fence(__ATOMIC_RELEASE);
		*(volatile uint64_t *)&ring->page->data_tail = head;
		return true;
	}
	if (head < RING_SIZE / 2)
		return true;
	munmap(ring->page, page_size() + RING_SIZE);
	if (map_ring(ring))
		pr_warn("there is no memory to follow what is mapped on an isolated CPU, so some "
			"frames may be unknown.");
	return false;
}

bool perf_ring_drain(struct perf_ring *ring, perf_record_taker *take, void *context)
{
	bool is_whole = true;
	uint64_t head, tail;

	if (!ring->page)
		return true;
	/* Some 32-bit targets have no 64-bit atomics, hence plain accesses with fences. */
	head = *(volatile uint64_t *)&ring->page->data_head;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	for (tail = ring->tail; tail < head;) {
		union perf_record record;

		copy_out(&record, ring, tail, sizeof(record.header));
		if (record.header.size < sizeof(record.header) + sizeof(uint64_t))
			break;
		if (record.header.size <= sizeof(record)) {
			copy_out(&record, ring, tail, record.header.size);
			take(context, &record, record_time(&record));
		}
		if (record.header.type == PERF_RECORD_LOST)
			is_whole = false;
		tail += record.header.size;
	}
	return release_up_to(ring, head) && is_whole;
}
