// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocates the rings, and follows the CPUs as they come and go.
 *
 * A CPU gets its ring when it is first online and keeps it until the capture ends, so that
 * its last records can be read after it has gone. The capture lock serialises the calls
 * that change the rings, and the hotplug lock keeps the hotplug callbacks out.
 */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>

#include "buffers.h"
#include "compat/realtime.h"
#include "memory.h"

static struct rs_cursor *heads, *tails; /* shared with the collector; indexed by CPU */
static enum cpuhp_state hotplug_state;
static bool is_open;
static u32 size_of_rings;

static size_t size_of_cursors(void)
{
	return PAGE_ALIGN(nr_cpu_ids * sizeof(struct rs_cursor));
}

static int add_ring(unsigned int cpu)
{
	struct rs_ring *ring = per_cpu_ptr(rs_rings, cpu);

	ring->data = rs_memory_alloc(size_of_rings);
	if (!ring->data)
		return -ENOMEM;
	/* Publishes ring->data. Pairs with the acquires in has_ring() and in the collector. */
	smp_store_release(&heads[cpu].has_ring, 1);
	return 0;
}

static bool has_ring(unsigned int cpu)
{
	/* Pairs with the release in add_ring(). */
	return smp_load_acquire(&heads[cpu].has_ring);
}

/*
 * Runs on another CPU before @cpu starts. If there is no memory for a ring, @cpu still
 * comes up, and counts its events as lost.
 */
static int cpu_arriving(unsigned int cpu)
{
	/* Powering a CPU up can move its counter, so that must be checked again. */
	per_cpu_ptr(rs_rings, cpu)->clock = (struct rs_timebase){ 0 };
	if (!has_ring(cpu) && size_of_rings <= rs_memory_ring_limit())
		add_ring(cpu);
	return 0;
}

/* A dying CPU's last switch is not traced, so this record tells the reader that it has gone. */
static int cpu_gone(unsigned int cpu)
{
	if (is_open)
		rs_ring_set_status(per_cpu_ptr(rs_rings, cpu), RS_CPU_OFFLINE);
	return 0;
}

static void free_memory(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(rs_rings, cpu);

		irq_work_sync(&ring->wakeup);
		vfree(ring->data);
		ring->data = NULL;
	}
	rs_wakeup_stop();
	vfree(heads);
	vfree(tails);
}

static int add_first_rings(void)
{
	unsigned int cpu;
	int state;

	for_each_online_cpu(cpu)
		if (add_ring(cpu))
			return -ENOMEM;

	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, "ringside:prepare",
						     cpu_arriving, cpu_gone);
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

int rs_buffers_create(u32 ring_size)
{
	unsigned int cpu;
	int err;

	if (!rs_rings)
		rs_rings = rs_memory_alloc_percpu(struct rs_ring);
	if (!rs_rings)
		return -ENOMEM;
	size_of_rings = ring_size;
	heads = rs_memory_alloc(size_of_cursors());
	tails = rs_memory_alloc(size_of_cursors());
	if (!heads || !tails || rs_wakeup_start()) {
		vfree(heads);
		vfree(tails);
		return -ENOMEM;
	}

	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(rs_rings, cpu);

		rs_ring_init(ring);
		ring->size = ring_size;
		ring->shared_head = &heads[cpu];
		ring->shared_tail = &tails[cpu];
		heads[cpu].position = tails[cpu].position = RS_FIRST_POSITION;
	}

	cpus_read_lock();
	err = add_first_rings();
	cpus_read_unlock();
	if (err)
		free_memory();
	else
		rs_clock_start();
	return err;
}

void rs_buffers_destroy(void)
{
	rs_clock_stop();
	cpuhp_remove_state_nocalls(hotplug_state);
	free_memory();
}

static void announce_recording(void *unused)
{
	rs_ring_set_status(this_cpu_ptr(rs_rings), RS_CPU_RECORDING);
}

static void announce_stopped(void *unused)
{
	rs_ring_set_status(this_cpu_ptr(rs_rings), RS_CPU_STOPPED);
}

static void set_open(bool open, smp_call_func_t announce)
{
	cpus_read_lock();
	is_open = open;
	rs_ring_allow_records(open);
	on_each_cpu(announce, NULL, true);
	cpus_read_unlock();
}

void rs_buffers_open(void)
{
	set_open(true, announce_recording);
}

void rs_buffers_close(void)
{
	set_open(false, announce_stopped);
}

void rs_buffers_resume(void)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct rs_ring *ring = per_cpu_ptr(rs_rings, cpu);

		if (!rs_ring_can_resume(ring))
			continue;
		if (!cpu_online(cpu))
			rs_ring_set_status(ring, RS_CPU_OFFLINE);
		else if (!rs_cpu_is_nohz_full(cpu))
			smp_call_function_single(cpu, announce_recording, NULL, true);
	}
	cpus_read_unlock();
}

void *rs_buffers_area(unsigned long area, size_t *size)
{
	const unsigned long cpu = area - RS_AREA_RING(0);

	if (area == RS_AREA_HEADS || area == RS_AREA_TAILS) {
		*size = size_of_cursors();
		return area == RS_AREA_HEADS ? heads : tails;
	}
	if (cpu >= nr_cpu_ids || !has_ring(cpu))
		return NULL;
	*size = size_of_rings;
	return per_cpu_ptr(rs_rings, cpu)->data;
}

bool rs_buffers_want_reader(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (has_ring(cpu) && rs_ring_wants_reader(per_cpu_ptr(rs_rings, cpu)))
			return true;
	return false;
}

bool rs_buffers_count(unsigned int cpu, struct rs_cpu_count *count)
{
	const struct rs_ring *ring;

	if (!rs_rings)
		return false;
	ring = per_cpu_ptr(rs_rings, cpu);
	/* If the first capture could not start, the counts have not been set up. */
	if (!ring->size)
		return false;
	count->cpu = cpu;
	count->recorded = rs_count_read(&ring->recorded);
	count->lost = rs_ring_lost(ring);
	return count->lost || READ_ONCE(ring->announced.status) != RS_CPU_UNSEEN;
}
