// SPDX-License-Identifier: MIT
/* The source of the events that come from polled files: --poll, and the group "thermal". */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/map.h"
#include "capture/poller.h"
#include "capture/source.h"

/* The pipe holds the results between two rounds, so that they need not wake the collector. */
#define PIPE_SIZE (1 << 20)
#define MAX_RESULTS_A_ROUND (PIPE_SIZE / sizeof(struct poll_result))

struct polls {
	int fd;
	pid_t poller;
	const int64_t *clock_offset;
	struct map warned; /* of the names whose failure has been reported */

	struct poll_result *queue; /* in time order */
	size_t count;
	size_t next; /* those before this one have been taken */
};

static bool has_thermal(const struct capture_config *config)
{
	return rs_events_intersect(config->events, rs_events_of(RS_TEMPERATURE, RS_COOLING));
}

static bool polls_are_wanted(const struct capture_config *config)
{
	return config->poll_count || has_thermal(config);
}

static bool exists(const char *pattern)
{
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return false;
	globfree(&found);
	return true;
}

static int polls_open(void *state, const struct source_setup *setup)
{
	struct polls *polls = state;
	const pid_t parent = getpid();
	int ends[2];

	polls->fd = -1;
	polls->clock_offset = setup->clock_offset;
	map_init(&polls->warned);
	if (has_thermal(setup->config) && !exists(THERMAL_ZONES) && !exists(COOLING_DEVICES))
		pr_warn("the group 'thermal' has nothing to draw yet: /sys/class/thermal has no zone or cooling device.");
	if (pipe2(ends, O_CLOEXEC))
		return fail("cannot poll files: %s.\nClose some descriptors.", strerror(errno));
	polls->fd = ends[0];
	fcntl(polls->fd, F_SETFL, O_NONBLOCK);
	fcntl(polls->fd, F_SETPIPE_SZ, PIPE_SIZE);
	polls->poller = fork();
	if (!polls->poller)
		poller_run(setup->config, ends[1], parent);
	close(ends[1]);
	if (polls->poller < 0)
		return fail(
			"cannot start the process that polls files: %s.\nFree some memory or end some processes.",
			strerror(errno));
	return 0;
}

/* It does not wait for the poller, which may be stuck in a read. */
static void polls_close(void *state)
{
	struct polls *polls = state;

	if (polls->poller > 0)
		kill(polls->poller, SIGKILL);
	if (polls->fd >= 0)
		close(polls->fd);
	map_destroy(&polls->warned);
	free(polls->queue);
}

static void warn_once(struct polls *polls, const struct poll_result *result)
{
	const uint64_t key = text_hash(text_of(result->name), result->type);
	const char *cause = strerror(result->error);

	if (map_find(&polls->warned, key)->key)
		return;
	map_insert(&polls->warned, key);
	if (result->error == ENOMSG)
		cause = "its file has no such number";
	pr_warn("cannot read '%s': %s. Its counter has no values while that lasts.", result->name,
		cause);
}

/* Each file has its own thread, so results may arrive a little out of order. */
static void enqueue(struct polls *polls, const struct poll_result *result)
{
	size_t at = polls->count++;

	polls->queue = make_room(polls->queue, at, sizeof(*result));
	for (; at && polls->queue[at - 1].time > result->time; at--)
		polls->queue[at] = polls->queue[at - 1];
	polls->queue[at] = *result;
}

static void polls_collect(void *state, uint64_t now)
{
	struct polls *polls = state;
	struct poll_result result;

	if (polls->next) {
		polls->count -= polls->next;
		memmove(polls->queue, polls->queue + polls->next, polls->count * sizeof(result));
		polls->next = 0;
	}
	for (size_t i = 0; i < MAX_RESULTS_A_ROUND; i++) {
		if (read(polls->fd, &result, sizeof(result)) != sizeof(result))
			break;
		result.time += (uint64_t)*polls->clock_offset;
		if (result.error)
			warn_once(polls, &result);
		else
			enqueue(polls, &result);
	}
}

static uint64_t polls_next_time(const void *state)
{
	const struct polls *polls = state;

	if (polls->next == polls->count)
		return UINT64_MAX;
	return polls->queue[polls->next].time;
}

static void polls_take(void *state, struct event *event)
{
	struct polls *polls = state;
	const struct poll_result *result = &polls->queue[polls->next++];

	event->type = result->type;
	event->fields = &result->reading;
	event->text = result->name;
	event->text_size = (uint32_t)strlen(result->name);
}

const struct source_ops polls_source = {
	.state_size = sizeof(struct polls),
	.is_wanted = polls_are_wanted,
	.open = polls_open,
	.close = polls_close,
	.collect = polls_collect,
	.next_time = polls_next_time,
	.take = polls_take,
};
