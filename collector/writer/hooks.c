// SPDX-License-Identifier: MIT
#include "writer/hooks.h"

#include <stdlib.h>

const struct writer_group *const writer_groups[GROUP_COUNT] = {
#define X(id, name) [GROUP_##id] = &name##_group,
	WRITER_GROUPS(X)
#undef X
};

/* Rounds a size up, so that what follows it in a task's private area is aligned. */
static size_t aligned(size_t size)
{
	return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* Gives each group its offset in a task. Returns the size of the whole private area. */
static size_t lay_out_task_states(struct writer *writer)
{
	size_t size = sizeof(struct writer_task) +
		      aligned(writer_groups[BUSIEST_GROUP]->task_state_size);

	for (enum group_id id = 0; id < GROUP_COUNT; id++) {
		if (id == BUSIEST_GROUP)
			continue;
		writer->task_state_offsets[id] = offsetof(struct task, private) + size;
		size += aligned(writer_groups[id]->task_state_size);
	}
	return size;
}

/* Adds the group's @hook, which may be NULL, after those of the earlier groups. */
#define append_hook(hooks, group, hook)              \
	do {                                         \
		struct writer_group *last = (hooks); \
                                                     \
		while (last->hook)                   \
			last++;                      \
		last->hook = (group)->hook;          \
	} while (0)

static void append_hooks(struct writer_group *hooks, const struct writer_group *group)
{
	append_hook(hooks, group, init);
	append_hook(hooks, group, destroy);
	append_hook(hooks, group, flush);
	append_hook(hooks, group, cpu_gap_begin);
	append_hook(hooks, group, cpu_gap_end);
	append_hook(hooks, group, gap_begin);
	append_hook(hooks, group, task_gap_begin);
	append_hook(hooks, group, task_new);
	append_hook(hooks, group, task_exec);
	append_hook(hooks, group, task_change_tid);
	append_hook(hooks, group, task_exit);
	append_hook(hooks, group, task_free);
	append_hook(hooks, group, task_destroy);
}

static void *new_state(size_t size)
{
	return size ? xcalloc(1, size) : NULL;
}

void groups_init(struct writer *writer)
{
	tasks_init(&writer->tasks, lay_out_task_states(writer));
	writer->hooks = xcalloc(GROUP_COUNT + 1, sizeof(*writer->hooks));
	for (enum group_id id = 0; id < GROUP_COUNT; id++) {
		const struct writer_group *group = writer_groups[id];

		append_hooks(writer->hooks, group);
		if (id == BUSIEST_GROUP)
			continue;
		writer->group_states[id] = new_state(group->state_size);
		for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
			writer->cpus[cpu]->group_states[id] = new_state(group->cpu_state_size);
	}
	call_hooks(init, writer);
}

void groups_destroy(struct writer *writer)
{
	call_hooks(destroy, writer);
	free(writer->hooks);
	for (enum group_id id = 0; id < GROUP_COUNT; id++) {
		free(writer->group_states[id]);
		for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
			free(writer->cpus[cpu]->group_states[id]);
	}
}
