// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocates the rings, and follows the CPUs as they come and go.
 *
 * A CPU gets its ring when it is first online and keeps it until the capture ends, so that
 * its last records can be read after it has gone. The locks of capture.c serialise the calls
 * that change the rings, and the hotplug lock keeps the hotplug callbacks out.
 */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>

#include "buffers.h"
#include "compat/realtime.h"
#include "events/sleep.h"
#include "memory.h"

LIST_HEAD(rs_live_captures);

static unsigned int capture_count; /* of those that have rings */
static enum cpuhp_state hotplug_state;

static size_t size_of_cursors(void)
{
	return PAGE_ALIGN(nr_cpu_ids * sizeof(struct rs_cursor));
}

static int add_ring(struct rs_capture *capture, unsigned int cpu)
{
	struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

	/* The black box has no room for a CPU that was absent when it was laid out. */
	if (capture->box && !ring->box)
		return 0;
	ring->data = rs_memory_alloc_ring(capture->ring_size);
	if (!ring->data)
		return -ENOMEM;
	/* Publishes ring->data. Pairs with the acquires in has_ring() and in the collector. */
	smp_store_release(&capture->heads[cpu].has_ring, 1);
	return 0;
}

static bool has_ring(const struct rs_capture *capture, unsigned int cpu)
{
	/* Pairs with the release in add_ring(). */
	return smp_load_acquire(&capture->heads[cpu].has_ring);
}

/*
 * Runs on another CPU before @cpu starts. If there is no memory for a ring, @cpu still
 * comes up, and counts its events as lost.
 */
static int cpu_arriving(unsigned int cpu)
{
	struct rs_capture *capture;

	list_for_each_entry(capture, &rs_live_captures, live_link) {
		/* Powering a CPU up can move its counter, so that must be checked again. */
		per_cpu_ptr(capture->rings, cpu)->clock = (struct rs_timebase){ 0 };
		if (!has_ring(capture, cpu) && capture->ring_size <= rs_memory_ring_limit())
			add_ring(capture, cpu);
	}
	return 0;
}

/* A dying CPU's last switch is not traced, so this record tells the reader that it has gone. */
static int cpu_gone(unsigned int cpu)
{
	struct rs_capture *capture;

	list_for_each_entry(capture, &rs_live_captures, live_link)
		if (READ_ONCE(capture->is_open))
			rs_ring_set_status(per_cpu_ptr(capture->rings, cpu), RS_CPU_OFFLINE);
	return 0;
}

/* Starts what all captures share, unless another has done so. */
static int get_shared(void)
{
	int state;

	if (capture_count) {
		capture_count++;
		return 0;
	}
	if (rs_wakeup_start())
		return -ENOMEM;
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "ringside:prepare", cpu_arriving,
					  cpu_gone);
	if (state < 0) {
		rs_wakeup_stop();
		return state;
	}
	hotplug_state = state;
	rs_clock_start();
	rs_sleep_set_wanted(true);
	capture_count = 1;
	return 0;
}

static void put_shared(void)
{
	if (--capture_count)
		return;
	rs_sleep_set_wanted(false);
	rs_clock_stop();
	cpuhp_remove_state_nocalls(hotplug_state);
	rs_wakeup_stop();
}

void rs_buffers_destroy(struct rs_capture *capture)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

		irq_work_sync(&ring->wakeup);
		rs_memory_free_ring(ring->data);
		ring->data = NULL;
	}
	vfree(capture->heads);
	vfree(capture->tails);
	put_shared();
}

static int add_first_rings(struct rs_capture *capture)
{
	unsigned int cpu;

	capture->heads = rs_memory_alloc(size_of_cursors());
	capture->tails = rs_memory_alloc(size_of_cursors());
	if (!capture->heads || !capture->tails)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

		ring->shared_head = &capture->heads[cpu];
		ring->shared_tail = &capture->tails[cpu];
		capture->heads[cpu].position = capture->tails[cpu].position = RS_FIRST_POSITION;
		if (cpu_online(cpu) && add_ring(capture, cpu))
			return -ENOMEM;
	}
	list_add_tail_rcu(&capture->live_link, &rs_live_captures);
	return 0;
}

int rs_buffers_create(struct rs_capture *capture)
{
	unsigned int cpu;
	int err;

	capture->rings = rs_pool_alloc_percpu(&capture->pool, struct rs_ring);
	if (!capture->rings)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		rs_ring_init(capture, cpu);
	err = get_shared();
	if (err)
		return err;

	cpus_read_lock();
	err = add_first_rings(capture);
	cpus_read_unlock();
	if (err)
		rs_buffers_destroy(capture);
	return err;
}

void rs_buffers_retire(struct rs_capture *capture)
{
	cpus_read_lock();
	list_del_rcu(&capture->live_link);
	cpus_read_unlock();
}

static void announce_recording(void *data)
{
	const struct rs_capture *capture = data;

	rs_ring_set_status(this_cpu_ptr(capture->rings), RS_CPU_RECORDING);
}

static void announce_stopped(void *data)
{
	const struct rs_capture *capture = data;

	rs_ring_set_status(this_cpu_ptr(capture->rings), RS_CPU_STOPPED);
}

/* Probes attach one by one. This flag makes them all start, and stop, together. */
static void set_open(struct rs_capture *capture, bool is_open, smp_call_func_t announce)
{
	cpus_read_lock();
	WRITE_ONCE(capture->is_open, is_open);
	on_each_cpu(announce, capture, true);
	cpus_read_unlock();
}

void rs_buffers_open(struct rs_capture *capture)
{
	set_open(capture, true, announce_recording);
}

void rs_buffers_close(struct rs_capture *capture)
{
	/* Frozen rings hold a crash, which must stay as it is. */
	if (READ_ONCE(capture->is_open))
		set_open(capture, false, announce_stopped);
}

void rs_buffers_freeze(struct rs_capture *capture)
{
	WRITE_ONCE(capture->is_open, false);
}

void rs_buffers_resume(struct rs_capture *capture)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

		if (!rs_ring_can_resume(ring))
			continue;
		if (!cpu_online(cpu))
			rs_ring_set_status(ring, RS_CPU_OFFLINE);
		else if (!rs_cpu_is_nohz_full(cpu))
			smp_call_function_single(cpu, announce_recording, capture, true);
	}
	cpus_read_unlock();
}

size_t rs_buffers_area_size(const struct rs_capture *capture, unsigned long area)
{
	const unsigned long cpu = area - RS_AREA_RING(0);

	if (area == RS_AREA_HEADS || area == RS_AREA_TAILS)
		return size_of_cursors();
	if (cpu >= nr_cpu_ids || !has_ring(capture, cpu))
		return 0;
	return capture->ring_size;
}

int rs_buffers_map(const struct rs_capture *capture, unsigned long area, struct vm_area_struct *vma)
{
	if (area == RS_AREA_HEADS)
		return rs_memory_map(vma, capture->heads);
	if (area == RS_AREA_TAILS)
		return rs_memory_map(vma, capture->tails);
	return rs_memory_map_ring(vma, per_cpu_ptr(capture->rings, area - RS_AREA_RING(0))->data);
}

bool rs_buffers_want_reader(const struct rs_capture *capture)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (has_ring(capture, cpu) &&
		    rs_ring_wants_reader(per_cpu_ptr(capture->rings, cpu)))
			return true;
	return false;
}

bool rs_buffers_count(const struct rs_capture *capture, unsigned int cpu,
		      struct rs_cpu_count *count)
{
	const struct rs_ring *ring = per_cpu_ptr(capture->rings, cpu);

	count->cpu = cpu;
	count->recorded = rs_count_read(&ring->recorded);
	count->lost = rs_ring_lost(ring);
	return count->lost || READ_ONCE(ring->announced.status) != RS_CPU_UNSEEN;
}
