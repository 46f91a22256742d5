// SPDX-License-Identifier: MIT
#include "reports/thread_rows.h"

#include <stdlib.h>

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;
	const int order = strcmp(thread_name(a), thread_name(b));

	if (order)
		return order;
	return compare_u64(a->pid, b->pid);
}

/* Takes into @row the threads before @end that follow its first, and have the same name. */
static void gather(struct thread_row *row, const struct timeline *timeline,
		   const struct thread *const *end)
{
	row->ids[1] = 1;
	for (const struct thread *const *next = row->threads + 1; next < end; next++) {
		const struct formatted priority = thread_priority(timeline, *next);

		if (strcmp(thread_name(*next), thread_name(row->threads[0])) != 0)
			break;
		row->count++;
		if (next[0]->pid != next[-1]->pid)
			row->ids[1]++;
		if (!row->priority.text[0])
			row->priority = priority;
		else if (priority.text[0] && strcmp(priority.text, row->priority.text) != 0)
			row->priority = (struct formatted){ "mixed" };
	}
	row->ids[0] = row->count;
}

void for_each_thread_row(const struct timeline *timeline, bool by_name,
			 bool (*wants)(const struct thread *thread),
			 void (*add)(void *context, const struct thread_row *row), void *context)
{
	const struct thread **threads = xcalloc(timeline->thread_count + 1,
						sizeof(struct thread *));
	size_t count = 0;

	for (size_t i = 0; i < timeline->thread_count; i++)
		if (wants(timeline->threads[i]))
			threads[count++] = timeline->threads[i];
	if (by_name)
		qsort((void *)threads, count, sizeof(struct thread *), compare_threads);
	for (size_t first = 0; first < count;) {
		struct thread_row row = {
			.threads = &threads[first],
			.count = 1,
			.ids = { threads[first]->tid, threads[first]->pid },
			.priority = thread_priority(timeline, threads[first]),
		};

		if (by_name)
			gather(&row, timeline, threads + count);
		add(context, &row);
		first += row.count;
	}
	free((void *)threads);
}
