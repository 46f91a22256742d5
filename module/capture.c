// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts and ends the one capture, which has these states:
 *
 *	     .--insmod events=--> unowned --start--.
 *	     |  .------stop--------'               v
 *	     idle --------start---------------> owned --stop--> stopped
 *	      ^-----------------------------------'----------------'
 *	                  the owner closes the device
 *
 * An owned capture ends only when its device is closed. The kernel closes it for a
 * collector that dies, so a crash needs no cleanup of its own.
 */
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/security.h>

#include "buffers.h"
#include "capture.h"
#include "events/pmu.h"
#include "memory.h"
#include "stacks.h"

/* Guards the variables below. mmap and poll read some of them without it. */
static DEFINE_MUTEX(capture_lock);
static LIST_HEAD(clients);
static struct rs_client *owner;
static bool is_recording; /* the state is unowned or owned */
static unsigned int captures_ended;
static u32 snapshots_served; /* the number of the last request that was served */
static struct rs_capture_status status;
static struct rs_exit_report reported; /* becomes status.last when the capture ends */

static void set_exit_report(struct rs_exit_report *exit_report, bool failed, const char *text)
{
	exit_report->failed = failed;
	strscpy(exit_report->text, text, sizeof(exit_report->text));
}

static int check_lockdown(struct netlink_ext_ack *extack)
{
	if (security_locked_down(LOCKDOWN_TRACEFS))
		return rs_refuse(extack, -EACCES, "kernel lockdown forbids tracing");
	return 0;
}

int rs_check_access(struct netlink_ext_ack *extack)
{
	if (!capable(CAP_SYS_ADMIN))
		return rs_refuse(extack, -EPERM, "CAP_SYS_ADMIN is needed");
	if (task_active_pid_ns(current) != &init_pid_ns)
		return rs_refuse(extack, -EXDEV, "the caller is not in the first pid namespace");
	return check_lockdown(extack);
}

void rs_capture_add_client(struct rs_client *client)
{
	client->token = get_random_u64();
	mutex_lock(&capture_lock);
	client->captures_ended = captures_ended;
	list_add(&client->node, &clients);
	mutex_unlock(&capture_lock);
}

static struct rs_client *find_client(u64 token)
{
	struct rs_client *client;

	list_for_each_entry(client, &clients, node)
		if (client->token == token)
			return client;
	return NULL;
}

bool rs_capture_is_owner(const struct rs_client *client)
{
	/* Pairs with the release in set_owner(). */
	return smp_load_acquire(&owner) == client;
}

static __poll_t poll_as_other(const struct rs_client *client)
{
	const u32 awaited = READ_ONCE(client->awaited_snapshot);

	if (awaited && (s32)(READ_ONCE(snapshots_served) - awaited) >= 0)
		return EPOLLPRI;
	if (READ_ONCE(captures_ended) != client->captures_ended)
		return EPOLLHUP;
	return 0;
}

__poll_t rs_capture_poll(const struct rs_client *client)
{
	__poll_t mask = 0;

	if (!rs_capture_is_owner(client))
		return poll_as_other(client);
	if (!READ_ONCE(is_recording))
		return EPOLLHUP;
	if (rs_buffers_want_reader())
		mask |= EPOLLIN;
	if (READ_ONCE(status.snapshots_asked) != READ_ONCE(snapshots_served))
		mask |= EPOLLPRI;
	return mask;
}

/* Checks @config, allocates the rings and attaches the probes. Nothing is recorded yet. */
static int prepare(const struct rs_capture_config *config, struct netlink_ext_ack *extack)
{
	const struct rs_event_set available = rs_events_andnot(rs_events_all(),
							       rs_probes_unavailable());
	int err;

	if (!rs_events_subset(config->selection.events, available))
		return rs_refuse(extack, -EOPNOTSUPP, "an event is unknown or unavailable");
	if (!is_power_of_2(config->ring_size) || config->ring_size < RS_MIN_RING_SIZE)
		return rs_refuse(extack, -EINVAL, "the ring size is too small or no power of two");
	if (config->ring_size > rs_memory_ring_limit())
		return rs_refuse(extack, -E2BIG, "the rings would take too much memory");

	err = rs_buffers_create(config->ring_size);
	if (err)
		return rs_refuse(extack, err, "cannot allocate the rings");
	err = rs_probes_attach(&config->selection);
	if (err) {
		rs_buffers_destroy();
		return rs_refuse(extack, err, "cannot attach the probes");
	}
	return 0;
}

static void begin_recording(const struct rs_capture_config *config)
{
	status.is_running = true;
	status.selection = config->selection;
	status.ring_size = config->ring_size;
	status.is_flight = false;
	status.start_time = ktime_get_boot_fast_ns();
	status.stop_time = 0;
	rs_buffers_open();
	rs_probes_sample();
	WRITE_ONCE(is_recording, true);
}

static void set_owner(struct rs_client *client, const struct rs_capture_config *config)
{
	status.owner = current->tgid;
	status.is_flight = config->is_flight;
	WRITE_ONCE(snapshots_served, status.snapshots_asked);
	/* This stands if the owner dies without a report. */
	set_exit_report(&reported, true, "");
	/* Publishes the rings. Pairs with the acquire in rs_capture_is_owner(). */
	smp_store_release(&owner, client);
}

/* Gives the running capture to @client, if it has no owner and is the one asked for. */
static int adopt(struct rs_client *client, const struct rs_capture_config *config,
		 struct netlink_ext_ack *extack)
{
	int err;

	if (owner || !rs_events_equal(config->selection.events, status.selection.events) ||
	    config->ring_size != status.ring_size)
		return rs_refuse(extack, -EBUSY, "a capture is already running");
	err = rs_filter_start(&config->watched);
	if (err)
		return rs_refuse(extack, err, "cannot allocate the filter");
	set_owner(client, config);
	return 0;
}

static int start(struct rs_client *client, const struct rs_capture_config *config,
		 struct netlink_ext_ack *extack)
{
	int err;

	if (!client)
		return rs_refuse(extack, -EBADF, "the token is not that of an open device");
	if (status.is_running)
		return adopt(client, config, extack);

	err = prepare(config, extack);
	if (err)
		return err;
	err = rs_filter_start(&config->watched);
	if (err) {
		rs_probes_detach();
		rs_buffers_destroy();
		return rs_refuse(extack, err, "cannot allocate the filter");
	}
	begin_recording(config);
	set_owner(client, config);
	return 0;
}

int rs_capture_start(u64 token, const struct rs_capture_config *config, u64 *start_time,
		     struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = start(find_client(token), config, extack);
	*start_time = status.start_time;
	mutex_unlock(&capture_lock);
	return err;
}

int rs_capture_start_unowned(const struct rs_capture_config *config, struct netlink_ext_ack *extack)
{
	int err = check_lockdown(extack);

	if (err)
		return err;
	mutex_lock(&capture_lock);
	err = prepare(config, extack);
	if (!err)
		begin_recording(config);
	mutex_unlock(&capture_lock);
	return err;
}

/* Removes every source of records, but leaves the rings for the owner to drain. */
static void stop_recording(void)
{
	if (!is_recording)
		return;
	rs_probes_sample();
	rs_pmu_sample();
	/* Closing first stops all events at once, however long the rest takes. */
	rs_buffers_close();
	status.stop_time = ktime_get_boot_fast_ns();
	status.missed_calls = rs_functions_remove_all();
	rs_pmu_remove_all();
	rs_tracepoints_remove_all();
	rs_stacks_stop();
	rs_probes_detach();
	/* The filter goes last, when no probe can be reading it. */
	rs_filter_end();
	WRITE_ONCE(is_recording, false);
	wake_up_interruptible(&rs_readers);
}

static void end_capture(const struct rs_exit_report *exit_report)
{
	stop_recording();
	rs_buffers_destroy();
	status.is_running = false;
	status.owner = 0;
	status.last = *exit_report;
	WRITE_ONCE(owner, NULL);
	WRITE_ONCE(captures_ended, captures_ended + 1);
	wake_up_interruptible(&rs_readers);
}

int rs_capture_stop(struct netlink_ext_ack *extack)
{
	int err = 0;

	mutex_lock(&capture_lock);
	if (owner) {
		stop_recording();
	} else if (status.is_running) {
		set_exit_report(&reported, false,
				"No collector had adopted it, so it was discarded.\n");
		end_capture(&reported);
	} else {
		err = rs_refuse(extack, -ESRCH, "no capture is running");
	}
	mutex_unlock(&capture_lock);
	return err;
}

void rs_capture_resume(void)
{
	mutex_lock(&capture_lock);
	if (is_recording)
		rs_buffers_resume();
	mutex_unlock(&capture_lock);
}

static int check_owner(u64 token, struct netlink_ext_ack *extack)
{
	if (!owner || owner->token != token)
		return rs_refuse(extack, -EBADF, "the token is not the owner's");
	return 0;
}

int rs_capture_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = check_owner(token, extack);
	if (!err)
		set_exit_report(&reported, failed, text);
	mutex_unlock(&capture_lock);
	return err;
}

static int check_recording(u64 token, struct netlink_ext_ack *extack)
{
	int err = check_owner(token, extack);

	if (err)
		return err;
	if (!is_recording)
		return rs_refuse(extack, -ESRCH, "recording has stopped");
	return 0;
}

int rs_capture_add_stacks(u64 token, const struct rs_stack_config *config,
			  struct netlink_ext_ack *extack)
{
	int err;

	if (config->kinds >> RS_STACK_KINDS || config->copy_size > RS_MAX_STACK_COPY ||
	    !config->frequency || config->frequency > RS_MAX_FREQUENCY)
		return rs_refuse(extack, -EINVAL,
				 "a stack's kind, size or frequency is out of range");

	mutex_lock(&capture_lock);
	err = check_recording(token, extack);
	if (!err)
		err = rs_stacks_start(config);
	mutex_unlock(&capture_lock);
	return err;
}

int rs_capture_add_probe(u64 token, const struct rs_function_target *target,
			 struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = check_recording(token, extack);
	if (!err)
		err = rs_functions_add(target);
	mutex_unlock(&capture_lock);
	return err;
}

int rs_capture_add_tracepoint(u64 token, const struct rs_tracepoint_target *target,
			      struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = check_recording(token, extack);
	if (!err)
		err = rs_tracepoints_add(target);
	mutex_unlock(&capture_lock);
	return err;
}

int rs_capture_add_pmu(u64 token, u32 id, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = check_recording(token, extack);
	if (!err)
		err = rs_pmu_add(id);
	mutex_unlock(&capture_lock);
	return err;
}

static int ask_snapshot(struct rs_client *client, struct netlink_ext_ack *extack)
{
	u32 number;

	if (!client)
		return rs_refuse(extack, -EBADF, "the token is not that of an open device");
	if (!status.is_running)
		return rs_refuse(extack, -ESRCH, "no capture is running");
	if (!status.is_flight)
		return rs_refuse(extack, -ENOTTY, "the capture is no flight recording");

	/* When the count wraps it skips 0, which means "none" in awaited_snapshot. */
	number = max(status.snapshots_asked + 1, 1u);
	WRITE_ONCE(status.snapshots_asked, number);
	WRITE_ONCE(client->awaited_snapshot, number);
	wake_up_interruptible(&rs_readers);
	return 0;
}

int rs_capture_ask_snapshot(u64 token, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = ask_snapshot(find_client(token), extack);
	mutex_unlock(&capture_lock);
	return err;
}

int rs_capture_served(u64 token, u32 snapshots, bool failed, const char *text,
		      struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = check_owner(token, extack);
	if (!err) {
		set_exit_report(&status.last, failed, text);
		WRITE_ONCE(snapshots_served, snapshots);
		wake_up_interruptible(&rs_readers);
	}
	mutex_unlock(&capture_lock);
	return err;
}

void rs_capture_remove_client(struct rs_client *client)
{
	mutex_lock(&capture_lock);
	list_del(&client->node);
	if (client == owner)
		end_capture(&reported);
	mutex_unlock(&capture_lock);
}

const struct rs_capture_status *rs_capture_lock_status(void)
{
	mutex_lock(&capture_lock);
	return &status;
}

void rs_capture_unlock_status(void)
{
	mutex_unlock(&capture_lock);
}
