// SPDX-License-Identifier: MIT
/* Decides when the collector wakes, and what each round must do. */
#include "record/loop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "record/summary.h"
#include "record/supervisor.h"
#include "system/signals.h"

/* With the time that a flush itself takes, the file is then never a second behind. */
#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

/* The places of the descriptors that the loop polls. */
enum { POLL_DEVICE, POLL_WAKEUP, POLL_EXEC, POLL_SOURCES };

static void update_progress(const struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	struct module_status status;

	/* A write to a stopped terminal would keep us from the rings. */
	if (!recording->shows_progress || !stderr_is_ready())
		return;
	if (control_status(capture->control, capture->id, &status))
		return;
	show_progress(capture_now(capture) - capture->start_time, &status, recording->totals.bytes);
	module_status_destroy(&status);
}

/* Must precede the round, so that a snapshot has all events from before each request it serves. */
static int count_snapshot_requests(struct recording *recording)
{
	struct module_status status;

	if (control_status(recording->capture.control, recording->capture.id, &status))
		return -1;
	recording->snapshots_asked = status.snapshots_asked;
	module_status_destroy(&status);
	return 0;
}

static int run_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	if (wants_snapshot && count_snapshot_requests(recording))
		return -1;
	if (capture_collect(&recording->capture))
		return -1;
	return recording->mode->take_round(recording, flush, wants_snapshot);
}

/* Follows a flush. */
static void ask_for_sync(struct recording *recording)
{
	syncer_add_open(recording->syncer, &recording->file, capture_catch_up(&recording->capture));
}

/* Of --sync's time, one half is the wait for the next sync, and the other is left to the disk. */
static uint64_t sync_after(const struct recording *recording, uint64_t time)
{
	if (!recording->options.sync_time)
		return UINT64_MAX;
	return time + recording->options.sync_time / 2;
}

int loop_flush(struct recording *recording)
{
	/* Making the file may have lasted past the stop, and no round may reach beyond that. */
	if (capture_collect_at(&recording->capture, recording->armed_time))
		return -1;
	if (recording->mode->take_round(recording, true, false))
		return -1;
	if (recording->options.sync_time)
		ask_for_sync(recording);
	update_progress(recording);
	return 0;
}

/* Sleeps until there is work or @until comes, if ever. Returns false if it is time to end. */
static bool await_work(struct recording *recording, uint64_t until, bool *wants_snapshot)
{
	const uint64_t now = capture_now(&recording->capture);
	const uint64_t wait = until - MIN(now, until);
	const struct timespec timeout = { (time_t)(wait / NS_PER_S), (long)(wait % NS_PER_S) };
	struct pollfd fds[POLL_SOURCES + MAX_SOURCES] = {
		[POLL_DEVICE] = { .fd = recording->capture.device.fd, .events = POLLIN },
		[POLL_WAKEUP] = { .fd = recording->wakeup_fd, .events = POLLIN },
		[POLL_EXEC] = { .fd = recording->child->exec_fd, .events = POLLIN },
	};
	const size_t source_fds = sources_poll_fds(&recording->capture.sources, &fds[POLL_SOURCES]);

	/* POLLPRI stays set until a request is served, so it would wake a busy mode at once. */
	if (!recording->is_busy)
		fds[POLL_DEVICE].events |= POLLPRI;
	ppoll(fds, POLL_SOURCES + source_fds, until == UINT64_MAX ? NULL : &timeout, NULL);

	if (fds[POLL_EXEC].revents && !child_exec_has_failed(recording->child))
		recording_commit(recording);
	if (fds[POLL_WAKEUP].revents) {
		eventfd_t count;

		eventfd_read(recording->wakeup_fd, &count);
		if (supervisor_has_stopped())
			return false;
	}
	*wants_snapshot = signals_take_snapshot_request() || (fds[POLL_DEVICE].revents & POLLPRI);
	return !(fds[POLL_DEVICE].revents & POLLHUP);
}

/* Returns the time at which the mode needs a round, or UINT64_MAX. */
static uint64_t mode_deadline(const struct recording *recording)
{
	if (!recording->due || recording->is_busy)
		return UINT64_MAX;
	/* A round leaves out the last moments, so it must come a little after what is due. */
	return recording->due + NS_PER_MS;
}

/* Returns whether the next round can wait for a ring to fill, so that an idle board stays asleep. */
static bool can_sleep(const struct recording *recording)
{
	return !recording->shows_progress && recording->mode->can_sleep &&
	       recording->mode->can_sleep(recording);
}

int loop_run(struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	uint64_t next_flush = capture_now(capture) + FLUSH_PERIOD_NS;
	uint64_t next_sync = sync_after(recording, recording->armed_time);
	bool is_settled = false; /* no round has left work for the next */

	while (!recording->is_done) {
		const uint64_t next_write = MIN(next_flush, next_sync);
		uint64_t until = MIN(next_sync, mode_deadline(recording));
		bool wants_snapshot;
		uint64_t now;

		if (!is_settled || !can_sleep(recording))
			until = MIN(until, next_flush);
		if (!await_work(recording, until, &wants_snapshot))
			return 0;
		if (recording->syncer && syncer_check(recording->syncer, false))
			return -1;
		now = capture_now(capture);
		if (run_round(recording, now >= next_write, wants_snapshot))
			return -1;
		/* A round that ends a loss needs another, so only one that time has brought is the last. */
		is_settled = now >= until;
		if (now >= next_sync) {
			ask_for_sync(recording);
			next_sync = sync_after(recording, now);
		}
		if (now >= next_flush) {
			update_progress(recording);
			next_flush = now + FLUSH_PERIOD_NS;
		}
	}
	return 0;
}
