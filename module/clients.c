// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows each session through these states:
 *
 *	     .--insmod events=--> unowned --start--.
 *	     |  .------stop--------'               v
 *	     none --------start---------------> owned --stop--> stopped
 *	      ^-----------------------------------'----------------'
 *	                  the owner closes the device
 *
 * An owned session ends only when its device is closed. The kernel closes it for a collector that
 * dies, so a crash needs no cleanup of its own.
 */
#include <linux/capability.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "buffers.h"
#include "clients.h"

/* Keeps a second start out from the first one's checks until its session is listed. */
static DEFINE_MUTEX(start_lock);

/* Guards the variables below and what they lead to. It is not held while a capture is set up. */
static DEFINE_MUTEX(lock);
static LIST_HEAD(clients);
static LIST_HEAD(sessions);
static struct rs_session *last_ended;
static u32 last_id;

static void set_exit_report(struct rs_exit_report *report, bool failed, const char *text)
{
	report->failed = failed;
	strscpy(report->text, text, sizeof(report->text));
}

int rs_check_access(struct netlink_ext_ack *extack)
{
	if (!capable(CAP_SYS_ADMIN))
		return rs_refuse(extack, -EPERM, "CAP_SYS_ADMIN is needed");
	if (task_active_pid_ns(current) != &init_pid_ns)
		return rs_refuse(extack, -EXDEV, "the caller is not in the first pid namespace");
	return rs_check_lockdown(extack);
}

void rs_client_add(struct rs_client *client)
{
	client->token = get_random_u64() | 1;
	mutex_lock(&lock);
	list_add(&client->link, &clients);
	mutex_unlock(&lock);
}

static struct rs_client *find_client(u64 token)
{
	struct rs_client *client;

	list_for_each_entry(client, &clients, link)
		if (client->token == token)
			return client;
	return NULL;
}

static struct rs_session *find_session(u32 id)
{
	struct rs_session *session;

	list_for_each_entry(session, &sessions, link)
		if (session->label.id == id)
			return session;
	return NULL;
}

static struct rs_session *find_owned(u64 token, struct netlink_ext_ack *extack)
{
	const struct rs_client *client = find_client(token);

	if (!client || !client->owned)
		return ERR_PTR(rs_refuse(extack, -EBADF, "the token is not an owner's"));
	return client->owned;
}

struct rs_capture *rs_client_capture(const struct rs_client *client)
{
	/* Pairs with the release in hand_over(). */
	const struct rs_session *session = smp_load_acquire(&client->owned);

	return session ? session->capture : NULL;
}

__poll_t rs_client_poll(const struct rs_client *client)
{
	const struct rs_capture *capture = rs_client_capture(client);
	__poll_t mask = 0;

	if (!capture)
		return READ_ONCE(client->ready);
	if (READ_ONCE(capture->state) >= RS_CAPTURE_STOPPED)
		return EPOLLHUP;
	if (rs_buffers_want_reader(capture))
		mask |= EPOLLIN;
	if (READ_ONCE(client->owned->snapshots_asked) != READ_ONCE(client->owned->snapshots_served))
		mask |= EPOLLPRI;
	return mask;
}

static void await(struct rs_client *client, const struct rs_session *session, u32 snapshot)
{
	client->awaited_id = session->label.id;
	client->awaited_snapshot = snapshot;
	WRITE_ONCE(client->ready, 0);
}

static bool awaits(const struct rs_client *client, const struct rs_session *session)
{
	return client->awaited_id == session->label.id && !client->ready;
}

static void free_session(struct rs_session *session)
{
	if (!session)
		return;
	rs_capture_put(session->capture);
	kfree(session);
}

/* Ends a session that the caller has claimed, and tells those who wait for it. */
static void end_session(struct rs_session *session)
{
	struct rs_client *client;

	rs_capture_end(session->capture);

	mutex_lock(&lock);
	list_del(&session->link);
	list_for_each_entry(client, &clients, link) {
		if (awaits(client, session)) {
			client->answer = session->report;
			WRITE_ONCE(client->ready, EPOLLHUP);
		}
	}
	if (!session->label.is_viewer)
		swap(last_ended, session);
	mutex_unlock(&lock);
	free_session(session);
	wake_up_interruptible(&rs_readers);
}

void rs_client_remove(struct rs_client *client)
{
	mutex_lock(&lock);
	list_del(&client->link);
	mutex_unlock(&lock);
	if (client->owned)
		end_session(client->owned);
}

/* Starts a capture, and lists its session as claimed. */
static struct rs_session *new_session(const struct rs_capture_config *config,
				      const struct rs_capture_label *label,
				      struct netlink_ext_ack *extack)
{
	struct rs_session *session = kzalloc(sizeof(*session), RS_GFP);
	struct rs_capture *capture;

	if (!session)
		return ERR_PTR(rs_refuse(extack, -ENOMEM, "cannot allocate the capture"));
	capture = rs_capture_start(config, extack);
	if (IS_ERR(capture)) {
		kfree(session);
		return ERR_CAST(capture);
	}
	session->capture = capture;
	session->label = *label;
	session->is_claimed = true;

	mutex_lock(&lock);
	/* When the count wraps it skips 0, which means "none". */
	last_id = max(last_id + 1, 1u);
	session->label.id = last_id;
	list_add_tail(&session->link, &sessions);
	mutex_unlock(&lock);
	return session;
}

struct rs_capture *rs_session_start_unowned(const struct rs_capture_config *config,
					    struct netlink_ext_ack *extack)
{
	struct rs_session *session = new_session(config, &(struct rs_capture_label){}, extack);

	if (IS_ERR(session))
		return ERR_CAST(session);
	session->is_claimed = false;
	return session->capture;
}

static int check_start(u64 token, const struct rs_capture_label *label,
		       struct netlink_ext_ack *extack)
{
	const struct rs_client *client = find_client(token);
	const struct rs_session *other;
	unsigned int count = 0;

	if (!client)
		return rs_refuse(extack, -EBADF, "the token is not that of an open device");
	if (client->owned)
		return rs_refuse(extack, -EBUSY, "this device has a capture already");
	list_for_each_entry(other, &sessions, link) {
		if (rs_labels_clash(label, &other->label))
			return rs_refuse(extack, -EBUSY, "a capture has that name or that output");
		count++;
	}
	if (count == RS_MAX_CAPTURES && !label->id)
		return rs_refuse(extack, -EBUSY, "too many captures are running");
	return 0;
}

static void set_claimed(struct rs_session *session, bool is_claimed)
{
	mutex_lock(&lock);
	session->is_claimed = is_claimed;
	mutex_unlock(&lock);
}

/* Claims and returns the session @id, if it has no owner and is what @config asks for. */
static struct rs_session *adopt(u32 id, const struct rs_capture_config *config,
				struct netlink_ext_ack *extack)
{
	struct rs_session *session;
	int err = 0;

	mutex_lock(&lock);
	session = find_session(id);
	if (!session || session->is_claimed || config->ring_size != session->capture->ring_size ||
	    !rs_events_equal(config->selection.events, session->capture->selection.events))
		err = rs_refuse(extack, -EBUSY, "that capture cannot be adopted");
	else
		session->is_claimed = true;
	mutex_unlock(&lock);
	if (err)
		return ERR_PTR(err);

	err = rs_capture_adopt(session->capture, config->watched, extack);
	if (err) {
		set_claimed(session, false);
		return ERR_PTR(err);
	}
	return session;
}

/* Gives a claimed @session to its owner, unless that has closed its device meanwhile. */
static int hand_over(struct rs_session *session, u64 token, struct rs_capture_label *label,
		     u64 *start_time)
{
	struct rs_client *client;

	mutex_lock(&lock);
	label->id = session->label.id;
	session->label = *label;
	*start_time = session->capture->start_time;
	/* This stands if the owner dies without a report. */
	set_exit_report(&session->report, true, "");
	client = find_client(token);
	/* Publishes the rings. Pairs with the acquire in rs_client_capture(). */
	if (client)
		smp_store_release(&client->owned, session);
	mutex_unlock(&lock);
	if (client)
		return 0;
	end_session(session);
	return -EBADF;
}

int rs_session_start(u64 token, const struct rs_capture_config *config,
		     struct rs_capture_label *label, u64 *start_time,
		     struct netlink_ext_ack *extack)
{
	struct rs_session *session;
	int err;

	label->owner = current->tgid;
	mutex_lock(&start_lock);
	mutex_lock(&lock);
	err = check_start(token, label, extack);
	mutex_unlock(&lock);
	if (err)
		goto unlock;

	if (label->id)
		session = adopt(label->id, config, extack);
	else
		session = new_session(config, label, extack);
	err = PTR_ERR_OR_ZERO(session);
	if (!err)
		err = hand_over(session, token, label, start_time);
unlock:
	mutex_unlock(&start_lock);
	return err;
}

int rs_session_stop(u32 id, u64 token, struct netlink_ext_ack *extack)
{
	struct rs_session *session;
	struct rs_capture *capture;
	struct rs_client *client;
	bool discards;

	mutex_lock(&lock);
	session = find_session(id);
	if (!session) {
		mutex_unlock(&lock);
		return rs_refuse(extack, -ESRCH, "no such capture is running");
	}
	client = find_client(token);
	if (client)
		await(client, session, 0);
	discards = !session->is_claimed;
	if (discards)
		set_exit_report(&session->report, false,
				"No collector had adopted it, so it was discarded.\n");
	session->is_claimed = true;
	capture = session->capture;
	kref_get(&capture->kref);
	mutex_unlock(&lock);

	if (discards)
		end_session(session);
	else
		rs_capture_stop(capture);
	rs_capture_put(capture);
	return 0;
}

void rs_sessions_exit(void)
{
	while (!list_empty(&sessions))
		end_session(list_first_entry(&sessions, struct rs_session, link));
	free_session(last_ended);
}

struct rs_capture *rs_session_get_capture(u64 token, struct netlink_ext_ack *extack)
{
	struct rs_session *session;
	struct rs_capture *capture;

	mutex_lock(&lock);
	session = find_owned(token, extack);
	if (IS_ERR(session)) {
		capture = ERR_CAST(session);
	} else {
		capture = session->capture;
		kref_get(&capture->kref);
	}
	mutex_unlock(&lock);
	return capture;
}

int rs_session_report(u64 token, bool failed, const char *text, struct netlink_ext_ack *extack)
{
	struct rs_session *session;

	mutex_lock(&lock);
	session = find_owned(token, extack);
	if (!IS_ERR(session))
		set_exit_report(&session->report, failed, text);
	mutex_unlock(&lock);
	return PTR_ERR_OR_ZERO(session);
}

static int ask_snapshot(struct rs_session *session, struct rs_client *client,
			struct netlink_ext_ack *extack)
{
	if (!client)
		return rs_refuse(extack, -EBADF, "the token is not that of an open device");
	if (!session)
		return rs_refuse(extack, -ESRCH, "no such capture is running");
	if (!session->label.is_flight)
		return rs_refuse(extack, -ENOTTY, "the capture is no flight recording");

	/* When the count wraps it skips 0, which means "none" in awaited_snapshot. */
	WRITE_ONCE(session->snapshots_asked, max(session->snapshots_asked + 1, 1u));
	await(client, session, session->snapshots_asked);
	wake_up_interruptible(&rs_readers);
	return 0;
}

int rs_session_ask_snapshot(u32 id, u64 token, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = ask_snapshot(find_session(id), find_client(token), extack);
	mutex_unlock(&lock);
	return err;
}

static void serve(struct rs_session *session, u32 snapshots, bool failed, const char *text)
{
	struct rs_client *client;

	WRITE_ONCE(session->snapshots_served, snapshots);
	list_for_each_entry(client, &clients, link) {
		if (awaits(client, session) && client->awaited_snapshot &&
		    (s32)(snapshots - client->awaited_snapshot) >= 0) {
			set_exit_report(&client->answer, failed, text);
			WRITE_ONCE(client->ready, EPOLLPRI);
		}
	}
	wake_up_interruptible(&rs_readers);
}

int rs_session_served(u64 token, u32 snapshots, bool failed, const char *text,
		      struct netlink_ext_ack *extack)
{
	struct rs_session *session;

	mutex_lock(&lock);
	session = find_owned(token, extack);
	if (!IS_ERR(session))
		serve(session, snapshots, failed, text);
	mutex_unlock(&lock);
	return PTR_ERR_OR_ZERO(session);
}

void rs_sessions_lock_status(struct rs_status *status, u32 id, u64 token)
{
	const struct rs_client *client;

	mutex_lock(&lock);
	*status = (struct rs_status){ .sessions = &sessions, .chosen = find_session(id) };
	status->is_running = status->chosen;
	if (!status->chosen && last_ended) {
		status->chosen = last_ended;
		status->report = &last_ended->report;
	}
	client = find_client(token);
	if (client && client->ready)
		status->report = &client->answer;
}

void rs_sessions_unlock_status(void)
{
	mutex_unlock(&lock);
}
