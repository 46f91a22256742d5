// SPDX-License-Identifier: MIT
/*
 * Runs rings through the collector's merge and writer, on this machine, for Valgrind to count what
 * replay() does. It logs the number of events, and the bytes of heap that the writer then holds.
 *
 *	replay ring FILE				a copy of one CPU's ring
 *	replay switch CPUS BUSY IDLE EVENTS		switches among BUSY threads, beside IDLE ones
 */
#include <malloc.h>
#include <sys/mman.h>

#include "../workloads/workload.h"
#include "ring/merge.h"
#include "writer/writer.h"

#define RING_SIZE (128u << 20)
#define START_TIME NS_PER_MS
#define FLUSH_PERIOD_NS (500 * NS_PER_MS)
#define FIRST_TID 1000
#define BATCH_SIZE 128

struct ring {
	uint8_t *data;
	uint32_t used;
	struct rs_context context;
	struct rs_cursor tail;
	struct decoder decoder;
};

static struct ring *new_rings(uint32_t count)
{
	struct ring *rings = xcalloc(count, sizeof(*rings));

	for (uint32_t cpu = 0; cpu < count; cpu++) {
		rings[cpu].data = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (rings[cpu].data == MAP_FAILED)
			err(1, "mmap");
		rings[cpu].context.time = START_TIME;
	}
	return rings;
}

static void *at_position(const struct ring *ring, uint32_t used)
{
	return ring->data + ((RS_FIRST_POSITION + used) & (RING_SIZE - 1));
}

static void add_record(struct ring *ring, enum rs_type type, uint32_t delta, const void *fields)
{
	const uint32_t size = sizeof(uint32_t) + rs_format(type).size;
	uint32_t *record;

	/* The rest of a block is zeros, and so begins with an RS_BLOCK_END. */
	if (-ring->used % RS_BLOCK_SIZE < size) {
		ring->used += -ring->used % RS_BLOCK_SIZE;
		*(struct rs_block *)at_position(ring, ring->used) = (struct rs_block){
			.position = RS_FIRST_POSITION + ring->used,
			.context = ring->context,
			.state.status = RS_CPU_RECORDING,
		};
		ring->used += sizeof(struct rs_block);
	}
	if (ring->used + size > RING_SIZE)
		errx(1, "too many events for a ring");
	record = at_position(ring, ring->used);
	*record = RS_HEADER(type, delta);
	memcpy(record + 1, fields, rs_format(type).size);
	ring->used += size;
	ring->context.time += delta;
}

static void name_by_address(void *context, uint64_t address, char *name, size_t room)
{
	snprintf(name, room, "function_%llx", (unsigned long long)address);
}

static struct writer *new_writer(uint32_t cpus)
{
	return writer_new((int)MUST(open("/dev/null", O_WRONLY)),
			  &(struct trace_info){ .events = rs_events_all(),
						.cpu_limit = cpus,
						.start_time = START_TIME,
						.name_function = name_by_address });
}

static NOINLINE size_t replay(struct merge *merge, struct writer *writer)
{
	uint64_t next_flush = merge->time + FLUSH_PERIOD_NS;
	struct event batch[BATCH_SIZE];
	size_t total = 0;

	for (size_t count; (count = merge_take(merge, batch, BATCH_SIZE)); total += count) {
		writer_add_all(writer, batch, count);
		if (merge->time >= next_flush) {
			writer_flush(writer, merge->time);
			next_flush = merge->time + FLUSH_PERIOD_NS;
		}
	}
	writer_flush(writer, merge->time);
	return total;
}

static void replay_rings(struct ring *rings, uint32_t cpus, struct writer *writer)
{
	struct mallinfo2 heap;
	struct merge merge;
	size_t events;

	merge_init(&merge, cpus, START_TIME);
	merge_begin(&merge, UINT64_MAX);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct ring *ring = &rings[cpu];

		decoder_init(&ring->decoder, cpu, ring->data, RING_SIZE, &ring->tail);
		decoder_refill(&ring->decoder, RS_FIRST_POSITION + ring->used, UINT64_MAX);
		merge_offer(&merge, &ring->decoder);
	}
	events = replay(&merge, writer);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		if (rings[cpu].decoder.corruptions)
			errx(1, "a ring has %s", rings[cpu].decoder.first_corruption);
	heap = mallinfo2();
	printf("%zu %zu\n", events, heap.uordblks + heap.hblkhd);
}

/* The ring has not wrapped, and its blocks are in any order. The last is not whole, and is left out. */
static void run_ring(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_RDONLY));
	struct ring *ring = new_rings(1);
	static union {
		struct rs_block header;
		uint8_t bytes[RS_BLOCK_SIZE];
	} block;

	while (MUST(read(fd, &block, sizeof(block))) == sizeof(block)) {
		const uint32_t used = block.header.position - RS_FIRST_POSITION;

		if (!block.header.position && !block.header.context.time)
			continue;
		memcpy(at_position(ring, used), &block, sizeof(block));
		ring->used = MAX(ring->used, used);
	}
	replay_rings(ring, 1, new_writer(1));
}

static void add_threads(struct writer *writer, uint32_t count)
{
	for (uint32_t tid = FIRST_TID; tid < FIRST_TID + count; tid++) {
		struct rs_program found = { .task = { .tid = tid, .tgid = FIRST_TID } };

		snprintf(found.task.comm, sizeof(found.task.comm), "task-%u", tid);
		writer_add(writer, &(struct event){ .time = START_TIME,
						    .type = RS_TASK_FOUND,
						    .fields = &found });
	}
}

/* Each CPU's threads wake each other in turn, at uneven times, so that all CPUs' events mingle. */
static void run_switch(char **arguments)
{
	const uint32_t cpus = (uint32_t)number(arguments[0]), busy = (uint32_t)number(arguments[1]);
	struct writer *writer = new_writer(cpus);
	struct ring *rings = new_rings(cpus);
	unsigned int seed = 1;

	add_threads(writer, busy + (uint32_t)number(arguments[2]));
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		add_record(&rings[cpu], RS_CPU_STATE, 1,
			   &(struct rs_cpu_state){ .status = RS_CPU_RECORDING });
	for (uint32_t turn = 0; turn < number(arguments[3]) / 2; turn++) {
		const uint32_t cpu = turn % cpus, own = busy / cpus;
		const uint32_t tid = FIRST_TID + cpu * own + turn / cpus % own;
		struct ring *ring = &rings[cpu];

		add_record(ring, RS_WAKING, 2000 + (uint32_t)rand_r(&seed) % 8000,
			   &(struct rs_waking){ tid, (uint16_t)cpu, .prio_less_100 = 20 });
		add_record(ring, RS_SWITCH, 1000 + (uint32_t)rand_r(&seed) % 1000,
			   &(struct rs_switch){ tid, .next_prio = 120, .prev_state = 1 });
		ring->context.tid = tid;
	}
	replay_rings(rings, cpus, writer);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "ring", 1, run_ring },
		{ "switch", 4, run_switch },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
