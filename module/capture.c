// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of the one capture:
 *
 *	idle --start--> recording --stop--> stopped
 *	  ^-----------------'------------------'  the owner closes the device
 *
 * Closing is the only way back, so a collector that dies leaves nothing behind.
 */
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/security.h>

#include "buffers.h"
#include "capture.h"
#include "probes.h"

/* Guards all below. mmap and poll do without: see rs_capture_is_owner(). */
static DEFINE_MUTEX(capture_lock);
static LIST_HEAD(clients);
static struct rs_client *owner;
static bool is_recording;
static unsigned int captures_ended;
static struct rs_capture_status status;
static struct rs_outcome reported;

int rs_check_access(struct netlink_ext_ack *extack)
{
	if (!capable(CAP_SYS_ADMIN))
		return rs_refuse(extack, -EPERM, "CAP_SYS_ADMIN is needed");
	if (security_locked_down(LOCKDOWN_TRACEFS))
		return rs_refuse(extack, -EACCES, "kernel lockdown forbids tracing");
	if (task_active_pid_ns(current) != &init_pid_ns)
		return rs_refuse(extack, -EXDEV, "the caller is not in the first pid namespace");
	return 0;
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

/* If so, the buffers exist for as long as the caller holds the client's file. */
bool rs_capture_is_owner(const struct rs_client *client)
{
	/* Pairs with the release in start(). */
	return smp_load_acquire(&owner) == client;
}

__poll_t rs_capture_poll(const struct rs_client *client)
{
	if (!rs_capture_is_owner(client))
		return READ_ONCE(captures_ended) != client->captures_ended ? EPOLLHUP : 0;
	if (!READ_ONCE(is_recording))
		return EPOLLHUP;
	return rs_buffers_want_reader() ? EPOLLIN : 0;
}

static int start(struct rs_client *client, u64 events, u32 ring_size, u64 *start_time,
		 struct netlink_ext_ack *extack)
{
	int err;

	if (!client)
		return rs_refuse(extack, -EBADF, "the token is not that of an open device");
	if (owner)
		return rs_refuse(extack, -EBUSY, "a capture is already running");
	if (events >> RS_TYPES || events & (rs_probes_absent() | rs_probes_unfit()))
		return rs_refuse(extack, -EOPNOTSUPP, "an event is unknown or unavailable");
	if (!is_power_of_2(ring_size) || ring_size < RS_MIN_RING_SIZE)
		return rs_refuse(extack, -EINVAL, "the ring size is too small or no power of two");
	if (ring_size > rs_buffers_size_limit())
		return rs_refuse(extack, -E2BIG, "the rings would take too much memory");

	err = rs_buffers_create(ring_size);
	if (err)
		return rs_refuse(extack, err, "cannot allocate the rings");
	err = rs_probes_attach(events);
	if (err) {
		rs_buffers_destroy();
		return rs_refuse(extack, err, "cannot attach the probes");
	}

	*start_time = ktime_get_boot_fast_ns();
	rs_buffers_open();
	rs_probes_sample();

	status.owner = current->tgid;
	status.events = events;
	status.ring_size = ring_size;
	reported = (struct rs_outcome){ .failed = true };
	WRITE_ONCE(is_recording, true);
	/* Publishes the buffers. Pairs with rs_capture_is_owner(). */
	smp_store_release(&owner, client);
	return 0;
}

int rs_capture_start(u64 token, u64 events, u32 ring_size, u64 *start_time,
		     struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = start(find_client(token), events, ring_size, start_time, extack);
	mutex_unlock(&capture_lock);
	return err;
}

static void stop_recording(void)
{
	if (!is_recording)
		return;
	rs_probes_sample();
	rs_buffers_close();
	rs_probes_detach();
	WRITE_ONCE(is_recording, false);
	wake_up_interruptible(&rs_readers);
}

int rs_capture_stop(struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&capture_lock);
	err = owner ? 0 : rs_refuse(extack, -ESRCH, "no capture is running");
	stop_recording();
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

int rs_capture_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack)
{
	int err = 0;

	mutex_lock(&capture_lock);
	if (owner && owner->token == token) {
		reported.failed = failed;
		strscpy(reported.text, text, sizeof(reported.text));
	} else {
		err = rs_refuse(extack, -EBADF, "the token is not the owner's");
	}
	mutex_unlock(&capture_lock);
	return err;
}

void rs_capture_remove_client(struct rs_client *client)
{
	mutex_lock(&capture_lock);
	list_del(&client->node);
	if (client == owner) {
		stop_recording();
		rs_buffers_destroy();
		status.owner = 0;
		status.last = reported;
		WRITE_ONCE(owner, NULL);
		WRITE_ONCE(captures_ended, captures_ended + 1);
		wake_up_interruptible(&rs_readers);
	}
	mutex_unlock(&capture_lock);
}

/* While the status is held, no capture starts or ends. */
const struct rs_capture_status *rs_capture_lock_status(void)
{
	mutex_lock(&capture_lock);
	return &status;
}

void rs_capture_unlock_status(void)
{
	mutex_unlock(&capture_lock);
}
