// SPDX-License-Identifier: MIT
/* Lists the sources, and presents the open ones as one queue of events in time order. */
#include "capture/source.h"

#include <stdlib.h>

#define SOURCES(X) X(mappings_source) X(log_source) X(polls_source)

#define DECLARE(name) extern const struct source_ops name;
#define ADDRESS(name) &name,
SOURCES(DECLARE)
const struct source_ops *const all_sources[] = { SOURCES(ADDRESS) NULL };

_Static_assert(ARRAY_SIZE(all_sources) - 1 <= MAX_SOURCES, "raise MAX_SOURCES");

#define for_each_source(sources, source)                         \
	for (const struct open_source *source = (sources)->open; \
	     source < (sources)->open + (sources)->count; source++)

int sources_open(struct sources *sources, const struct source_ops *const *list,
		 const struct source_setup *setup)
{
	for (; *list; list++) {
		const struct source_ops *ops = *list;
		void *state;

		if (!ops->is_wanted(setup->config))
			continue;
		state = xcalloc(1, ops->state_size);
		sources->open[sources->count++] = (struct open_source){ ops, state };
		if (ops->open(state, setup))
			return -1;
	}
	return 0;
}

void sources_close(struct sources *sources)
{
	for_each_source(sources, source) {
		source->ops->close(source->state);
		free(source->state);
	}
	sources->count = 0;
}

void sources_collect(struct sources *sources, uint64_t now)
{
	for_each_source(sources, source)
		source->ops->collect(source->state, now);
}

void sources_rescan(struct sources *sources, uint64_t time)
{
	for_each_source(sources, source)
		if (source->ops->rescan)
			source->ops->rescan(source->state, time);
}

bool sources_cpu_online(struct sources *sources, uint32_t cpu, bool was_offline)
{
	bool needs_rescan = false;

	for_each_source(sources, source) {
		if (!source->ops->cpu_online)
			continue;
		if (source->ops->cpu_online(source->state, cpu, was_offline))
			needs_rescan = true;
	}
	return needs_rescan;
}

size_t sources_poll_fds(const struct sources *sources, struct pollfd *fds)
{
	size_t count = 0;

	for_each_source(sources, source) {
		if (!source->ops->fd)
			continue;
		fds[count++] = (struct pollfd){ source->ops->fd(source->state), POLLIN, 0 };
	}
	return count;
}

/* Returns the source whose next event is the oldest, or NULL, and sets @time to that event's. */
static const struct open_source *find_oldest(const struct sources *sources, uint64_t *time)
{
	const struct open_source *oldest = NULL;

	*time = UINT64_MAX;
	for_each_source(sources, source) {
		const uint64_t next_time = source->ops->next_time(source->state);

		if (next_time < *time) {
			*time = next_time;
			oldest = source;
		}
	}
	return oldest;
}

uint64_t sources_next_time(const struct sources *sources)
{
	uint64_t time;

	find_oldest(sources, &time);
	return time;
}

void sources_take(struct sources *sources, uint64_t not_before, struct event *event)
{
	uint64_t time;
	const struct open_source *source = find_oldest(sources, &time);

	if (!source)
		abort();
	*event = (struct event){ .time = MAX(time, not_before), .is_synthetic = true };
	source->ops->take(source->state, event);
}
