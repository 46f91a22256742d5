// SPDX-License-Identifier: MIT
#include "capture/task_dump.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ring/decoder.h"

#define READ_SIZE ((size_t)16 << 10)

/* qsort() has no argument to carry this in. */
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

/* Notes the tasks in @size more bytes, and returns the tid to go on from. */
static uint32_t index_tasks(struct task_dump *task_dump, size_t size)
{
	const uint8_t *record = task_dump->records + task_dump->size, *end = record + size, *next;
	struct event event;
	uint32_t tid = 0;

	task_dump->order = xreallocarray(task_dump->order, task_dump->count,
					 task_dump->count + size / sizeof(struct rs_program) + 1,
					 sizeof(size_t));
	for (; (next = decode_record(&event, record, end)); record = next) {
		const struct rs_task *task = event.fields;

		if (event.type != RS_TASK_FOUND)
			continue;
		tid = task->tid;
		if (task->birth <= task_dump->event.time)
			task_dump->order[task_dump->count++] =
				(size_t)(record - task_dump->records);
	}
	task_dump->size += size;
	return tid + 1;
}

static int take(struct task_dump *task_dump, int device_fd, uint32_t cpu, uint64_t time,
		off_t omission)
{
	uint32_t tid = 0;
	ssize_t size;

	*task_dump =
		(struct task_dump){ .event = { .cpu = cpu, .time = time, .is_synthetic = true } };
	do {
		task_dump->records = xreallocarray(task_dump->records, task_dump->size,
						   task_dump->size + READ_SIZE, 1);
		size = pread(device_fd, task_dump->records + task_dump->size, READ_SIZE,
			     omission + tid);
		if (size < 0) {
			pr_err("cannot list the tasks: %s.\nFree some memory and try again.",
			       strerror(errno));
			task_dump_destroy(task_dump);
			return -1;
		}
		tid = index_tasks(task_dump, (size_t)size);
	} while (size);

	sorted_records = task_dump->records;
	qsort(task_dump->order, task_dump->count, sizeof(*task_dump->order), compare_age);
	return 0;
}

int task_dump_take(struct task_dump *task_dump, int device_fd, uint32_t cpu, uint64_t time)
{
	return take(task_dump, device_fd, cpu, time, 0);
}

int task_dump_take_memory(struct task_dump *task_dump, int device_fd, uint64_t time)
{
	return take(task_dump, device_fd, 0, time, RS_NO_COMMAND_LINES);
}

const struct event *task_dump_next(struct task_dump *task_dump)
{
	const uint8_t *end = task_dump->records + task_dump->size;
	struct event *event = &task_dump->event;

	if (task_dump->rest) {
		task_dump->rest = decode_record(event, task_dump->rest, end);
		if (task_dump->rest && event->type != RS_TASK_FOUND)
			return event;
	}
	if (task_dump->next == task_dump->count) {
		task_dump_destroy(task_dump);
		return NULL;
	}
	task_dump->rest =
		decode_record(event, task_dump->records + task_dump->order[task_dump->next++], end);
	return event;
}

void task_dump_destroy(struct task_dump *task_dump)
{
	free(task_dump->records);
	free(task_dump->order);
	*task_dump = (struct task_dump){ 0 };
}
