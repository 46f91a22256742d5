// SPDX-License-Identifier: MIT
/* Reads the module's list of tasks from the device, and sorts it by age. */
#include "capture/task_dump.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pages.h"
#include "ring/decoder.h"

#define READ_SIZE ((size_t)32 << 10)

/* The records whose offsets are being sorted. qsort() has no argument to carry them in. */
static const uint8_t *sorted_records;

static const struct rs_task *task_at(const void *offset)
{
	return (const struct rs_task *)(sorted_records + *(const size_t *)offset +
					sizeof(uint32_t));
}

static int compare_age(const void *left, const void *right)
{
	return task_compare_age(task_at(left), task_at(right));
}

/* Adds the tasks in the @size bytes just read to the offsets. Returns the tid to go on from. */
static uint32_t index_tasks(struct task_dump *dump, size_t size)
{
	const uint8_t *record = dump->records + dump->size, *end = record + size, *next;
	struct event event;
	uint32_t tid = 0;

	/* Every task takes more than a struct rs_program, so this is room enough. */
	dump->offsets = xreallocarray(dump->offsets, dump->count,
				      dump->count + size / sizeof(struct rs_program) + 1,
				      sizeof(size_t));
	for (; (next = decode_record(&event, record, end)); record = next) {
		const struct rs_task *task = event.fields;

		if (event.type != RS_TASK_FOUND)
			continue;
		tid = task->tid;
		if (task->birth <= dump->event.time)
			dump->offsets[dump->count++] = (size_t)(record - dump->records);
	}
	dump->size += size;
	return tid + 1;
}

/* The offset of a read is the first tid wanted, plus @flags: 0 or RS_NO_COMMAND_LINES. */
static int read_dump(struct task_dump *dump, int device_fd, uint32_t cpu, uint64_t time,
		     off_t flags)
{
	uint32_t tid = 0;
	ssize_t size;

	*dump = (struct task_dump){ .event = { .cpu = cpu, .time = time, .is_synthetic = true } };
	do {
		dump->records = xreallocarray(dump->records, dump->size, dump->size + READ_SIZE, 1);
		size = pread(device_fd, dump->records + dump->size, READ_SIZE, flags + tid);
		if (size < 0) {
			pr_err("cannot list the tasks: %s.\nFree some memory and try again.",
			       strerror(errno));
			task_dump_destroy(dump);
			return -1;
		}
		tid = index_tasks(dump, (size_t)size);
	} while (size);

	sorted_records = dump->records;
	qsort(dump->offsets, dump->count, sizeof(*dump->offsets), compare_age);
	return 0;
}

int task_dump_take(struct task_dump *dump, int device_fd, uint32_t cpu, uint64_t time)
{
	return read_dump(dump, device_fd, cpu, time, 0);
}

int task_dump_take_memory(struct task_dump *dump, int device_fd, uint64_t time)
{
	return read_dump(dump, device_fd, 0, time, RS_NO_COMMAND_LINES);
}

const struct event *task_dump_next(struct task_dump *dump)
{
	const uint8_t *end = dump->records + dump->size;
	struct event *event = &dump->event;

	/* The records that follow a task, up to the next task, belong to it. */
	if (dump->rest) {
		dump->rest = decode_record(event, dump->rest, end);
		if (dump->rest && event->type != RS_TASK_FOUND)
			return event;
	}
	if (dump->next == dump->count) {
		task_dump_destroy(dump);
		return NULL;
	}
	dump->rest = decode_record(event, dump->records + dump->offsets[dump->next++], end);
	return event;
}

void task_dump_destroy(struct task_dump *dump)
{
	pages_free(dump->records);
	pages_free(dump->offsets);
	*dump = (struct task_dump){ 0 };
}
