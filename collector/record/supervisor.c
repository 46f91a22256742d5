// SPDX-License-Identifier: MIT
/* Waits for a signal or a timer, and then tells the module to stop. */
#include "record/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/summary.h"
#include "system/signals.h"
#include "system/thread.h"

/* If the file is not finished this long after the stop, a terminal is told so. */
#define PATIENCE_NS (3 * NS_PER_S)

/* These do not change once the thread has started. */
static struct control *control; /* its own, since a connection runs one request at a time */
static int signal_fd, timer_fd, wakeup_fd;

/* Guards the variables below, and the timer's setting. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { DISARMED, ARMED, STOPPED } state;
static uint32_t capture_id;
static bool is_due; /* it is time to stop */

static void set_timer(uint64_t ns)
{
	struct itimerspec setting = { 0 };

	/* A time of 0 would switch the timer off. */
	ns = MAX(ns, 1);
	setting.it_value = (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	timerfd_settime(timer_fd, 0, &setting, NULL);
}

static bool timer_has_expired(void)
{
	uint64_t count;

	return read(timer_fd, &count, sizeof(count)) > 0;
}

/* Printing could block, so an error is left to the main thread, which sends the request again. */
static void stop(void)
{
	control_stop_quietly(control, capture_id);
	state = STOPPED;
	set_timer(PATIENCE_NS);
}

/* Acts on the signals and the timer. Returns whether the file is overdue. */
static bool react(void)
{
	const uint64_t now = read_clock(CLOCK_MONOTONIC);
	const bool has_expired = timer_has_expired();

	if (signals_read(now) || has_expired)
		is_due = true;
	if (state != ARMED || !is_due)
		return state == STOPPED && has_expired;

	stop();
	/* However long that took, a signal that was sent twice at once must not count as two. */
	signals_read(now);
	return false;
}

static void *supervise(void *unused)
{
	struct pollfd fds[] = { { signal_fd, POLLIN, 0 }, { timer_fd, POLLIN, 0 } };

	thread_raise_priority();
	for (;;) {
		bool is_overdue;

		poll(fds, ARRAY_SIZE(fds), -1);
		pthread_mutex_lock(&lock);
		is_overdue = react();
		pthread_mutex_unlock(&lock);
		eventfd_write(wakeup_fd, 1);
		if (is_overdue)
			show_waiting();
	}
	return NULL;
}

int supervisor_start(void)
{
	pthread_t thread;

	timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timer_fd < 0)
		return fail("cannot make a timerfd: %s.\nThe kernel needs CONFIG_TIMERFD.",
			    strerror(errno));
	wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wakeup_fd < 0)
		return fail("cannot make an eventfd: %s.\nThe kernel needs CONFIG_EVENTFD.",
			    strerror(errno));
	control = control_open();
	if (!control)
		return -1;
	signal_fd = signals_catch();
	if (signal_fd < 0 || thread_start(&thread, supervise, NULL))
		return -1;
	return wakeup_fd;
}

void supervisor_arm(const struct capture *capture, uint64_t duration)
{
	const uint64_t elapsed = capture_now(capture) - capture->owned_since;

	pthread_mutex_lock(&lock);
	state = ARMED;
	capture_id = capture->id;
	if (is_due)
		set_timer(0);
	else if (duration)
		set_timer(duration - MIN(elapsed, duration));
	pthread_mutex_unlock(&lock);
}

void supervisor_disarm(void)
{
	pthread_mutex_lock(&lock);
	state = DISARMED;
	pthread_mutex_unlock(&lock);
}

bool supervisor_has_stopped(void)
{
	bool has_stopped;

	pthread_mutex_lock(&lock);
	has_stopped = state == STOPPED;
	pthread_mutex_unlock(&lock);
	return has_stopped;
}
