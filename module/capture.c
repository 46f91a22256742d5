// SPDX-License-Identifier: GPL-2.0-only
/* Takes a capture through the states of enum rs_capture_state. */
#include <linux/security.h>
#include <linux/slab.h>

#include "buffers.h"
#include "capture.h"
#include "events/function.h"
#include "events/pmu.h"
#include "events/tracepoint.h"
#include "filter.h"
#include "probes.h"
#include "stacks.h"

/*
 * Only one capture attaches or detaches anything at a time, so what they share needs no lock of
 * its own. That can take seconds, so nothing that a running capture needs may wait for this.
 */
static DEFINE_MUTEX(setup_lock);

int rs_check_lockdown(struct netlink_ext_ack *extack)
{
	if (security_locked_down(LOCKDOWN_TRACEFS))
		return rs_refuse(extack, -EACCES, "kernel lockdown forbids tracing");
	return 0;
}

static int check_config(const struct rs_capture_config *config, struct netlink_ext_ack *extack)
{
	const struct rs_event_set available = rs_events_andnot(rs_events_all(),
							       rs_probes_unavailable());

	if (!rs_events_subset(config->selection.events, available))
		return rs_refuse(extack, -EOPNOTSUPP, "an event is unknown or unavailable");
	if (config->box)
		return 0;
	if (!is_power_of_2(config->ring_size) || config->ring_size < RS_MIN_RING_SIZE)
		return rs_refuse(extack, -EINVAL, "the ring size is too small or no power of two");
	if (config->ring_size > rs_memory_ring_limit())
		return rs_refuse(extack, -E2BIG, "the rings would take too much memory");
	return 0;
}

static struct rs_capture *new_capture(const struct rs_capture_config *config)
{
	struct rs_capture *capture = kzalloc(sizeof(*capture), RS_GFP);

	if (!capture)
		return NULL;
	capture->selection = config->selection;
	capture->ring_size = config->ring_size;
	capture->box = config->box;
	INIT_LIST_HEAD(&capture->kprobes);
	INIT_LIST_HEAD(&capture->uprobes);
	INIT_LIST_HEAD(&capture->tracepoints);
	mutex_init(&capture->lock);
	kref_init(&capture->kref);
	return capture;
}

static void free_capture(struct kref *kref)
{
	struct rs_capture *capture = container_of(kref, struct rs_capture, kref);

	rs_pool_free(&capture->pool);
	kfree(capture);
}

void rs_capture_put(struct rs_capture *capture)
{
	kref_put(&capture->kref, free_capture);
}

/* Removes every source of records. On return no probe is running for @capture. */
static void detach(struct rs_capture *capture)
{
	rs_functions_remove_all(capture);
	rs_pmu_remove_all(capture);
	rs_tracepoints_remove_all(capture);
	rs_stacks_stop(capture);
	rs_buffers_retire(capture);
	rs_probes_detach(capture);
	rs_filter_end(capture);
}

static int begin(struct rs_capture *capture, const struct rs_watch_list *watched,
		 struct netlink_ext_ack *extack)
{
	int err = rs_buffers_create(capture);

	if (err)
		return rs_refuse(extack, err, "cannot allocate the rings");
	err = rs_probes_attach(capture);
	if (!err && watched)
		err = rs_filter_start(capture, watched);
	if (err) {
		detach(capture);
		rs_buffers_destroy(capture);
		return rs_refuse(extack, err, "cannot attach the probes");
	}
	capture->start_time = ktime_get_boot_fast_ns();
	rs_buffers_open(capture);
	rs_probes_sample(capture);
	return 0;
}

struct rs_capture *rs_capture_start(const struct rs_capture_config *config,
				    struct netlink_ext_ack *extack)
{
	struct rs_capture *capture;
	int err = check_config(config, extack);

	if (err)
		return ERR_PTR(err);
	capture = new_capture(config);
	if (!capture)
		return ERR_PTR(rs_refuse(extack, -ENOMEM, "cannot allocate the capture"));

	mutex_lock(&setup_lock);
	err = begin(capture, config->watched, extack);
	mutex_unlock(&setup_lock);
	if (err) {
		rs_capture_put(capture);
		return ERR_PTR(err);
	}
	return capture;
}

void rs_capture_stop(struct rs_capture *capture)
{
	/* Closing first stops all events at once, however long the rest takes. */
	mutex_lock(&capture->lock);
	if (capture->state == RS_CAPTURE_RECORDING) {
		rs_probes_sample(capture);
		rs_pmu_sample(capture);
		rs_buffers_close(capture);
		capture->stop_time = ktime_get_boot_fast_ns();
		WRITE_ONCE(capture->state, RS_CAPTURE_CLOSED);
	}
	mutex_unlock(&capture->lock);

	mutex_lock(&setup_lock);
	if (READ_ONCE(capture->state) == RS_CAPTURE_CLOSED) {
		detach(capture);
		WRITE_ONCE(capture->state, RS_CAPTURE_STOPPED);
	}
	mutex_unlock(&setup_lock);
	wake_up_interruptible(&rs_readers);
}

void rs_capture_end(struct rs_capture *capture)
{
	rs_capture_stop(capture);
	mutex_lock(&capture->lock);
	WRITE_ONCE(capture->state, RS_CAPTURE_ENDED);
	mutex_unlock(&capture->lock);

	mutex_lock(&setup_lock);
	rs_buffers_destroy(capture);
	mutex_unlock(&setup_lock);
}

void rs_capture_resume(struct rs_capture *capture)
{
	mutex_lock(&capture->lock);
	if (capture->state == RS_CAPTURE_RECORDING)
		rs_buffers_resume(capture);
	mutex_unlock(&capture->lock);
}

u64 rs_capture_window(struct rs_capture *capture)
{
	u32 ms = 0;

	mutex_lock(&capture->lock);
	if (capture->state == RS_CAPTURE_RECORDING)
		ms = div_u64(ktime_get_boot_fast_ns() - capture->start_time, NSEC_PER_MSEC) -
		     READ_ONCE(capture->tails->forgotten_ms);
	mutex_unlock(&capture->lock);
	return (u64)ms * NSEC_PER_MSEC;
}

u64 rs_capture_stop_time(struct rs_capture *capture)
{
	u64 time;

	mutex_lock(&capture->lock);
	time = capture->stop_time;
	mutex_unlock(&capture->lock);
	return time;
}

/* If the capture is closed just after this, it is detached only once we drop the setup lock. */
static int check_recording(const struct rs_capture *capture, struct netlink_ext_ack *extack)
{
	lockdep_assert_held(&setup_lock);
	if (READ_ONCE(capture->state) != RS_CAPTURE_RECORDING)
		return rs_refuse(extack, -ESRCH, "recording has stopped");
	return 0;
}

int rs_capture_adopt(struct rs_capture *capture, const struct rs_watch_list *watched,
		     struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&setup_lock);
	err = check_recording(capture, extack);
	if (!err && rs_filter_start(capture, watched))
		err = rs_refuse(extack, -ENOMEM, "cannot allocate the filter");
	mutex_unlock(&setup_lock);
	return err;
}

static int add(struct rs_capture *capture, const struct rs_addition *addition)
{
	if (addition->stacks)
		return rs_stacks_start(capture, addition->stacks);
	if (addition->function)
		return rs_functions_add(capture, addition->function);
	if (addition->tracepoint)
		return rs_tracepoints_add(capture, addition->tracepoint);
	return rs_pmu_add(capture, *addition->pmu_id);
}

int rs_capture_add(struct rs_capture *capture, const struct rs_addition *addition,
		   struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&setup_lock);
	err = check_recording(capture, extack);
	if (!err)
		err = add(capture, addition);
	mutex_unlock(&setup_lock);
	return err;
}
