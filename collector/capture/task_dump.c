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
static uint32_t index_tasks(struct census *census, size_t size)
{
	const uint8_t *record = census->records + census->size, *end = record + size, *next;
	struct event event;
	uint32_t tid = 0;

	census->order = resize(census->order, census->count,
			       census->count + size / sizeof(struct rs_program) + 1,
			       sizeof(size_t));
	for (; (next = decode_record(&event, record, end)); record = next) {
		if (event.type != RS_TASK_FOUND)
			continue;
		tid = event.task->tid;
		if (event.task->birth <= census->event.time)
			census->order[census->count++] = (size_t)(record - census->records);
	}
	census->size += size;
	return tid + 1;
}

static int take(struct census *census, int device_fd, uint32_t cpu, uint64_t time, off_t omission)
{
	uint32_t tid = 0;
	ssize_t size;

	*census = (struct census){ .event = { .cpu = cpu, .time = time, .is_made_up = true } };
	do {
		census->records = resize(census->records, census->size, census->size + READ_SIZE,
					 1);
		size = pread(device_fd, census->records + census->size, READ_SIZE, omission + tid);
		if (size < 0) {
			complain("cannot list the tasks: %s.\nFree some memory and try again.",
				 strerror(errno));
			census_destroy(census);
			return -1;
		}
		tid = index_tasks(census, (size_t)size);
	} while (size);

	sorted_records = census->records;
	qsort(census->order, census->count, sizeof(*census->order), compare_age);
	return 0;
}

int census_take(struct census *census, int device_fd, uint32_t cpu, uint64_t time)
{
	return take(census, device_fd, cpu, time, 0);
}

int census_take_memory(struct census *census, int device_fd, uint64_t time)
{
	return take(census, device_fd, 0, time, RS_NO_COMMAND_LINES);
}

const struct event *census_next(struct census *census)
{
	const uint8_t *end = census->records + census->size;
	struct event *event = &census->event;

	if (census->rest) {
		census->rest = decode_record(event, census->rest, end);
		if (census->rest && event->type != RS_TASK_FOUND)
			return event;
	}
	if (census->next == census->count) {
		census_destroy(census);
		return NULL;
	}
	census->rest = decode_record(event, census->records + census->order[census->next++], end);
	return event;
}

void census_destroy(struct census *census)
{
	free(census->records);
	free(census->order);
	*census = (struct census){ 0 };
}
