// SPDX-License-Identifier: GPL-2.0-only
#include "../counters.h"
#include "../memory.h"
#include "../probes.h"
#include "pmu.h"

/* What a CPU's counters read at its last switch. */
struct readings {
	u64 event_id[RS_MAX_PMU_COUNTERS]; /* a CPU that comes back online has new events */
	u64 count[RS_MAX_PMU_COUNTERS];
};

static struct rs_counter counters[RS_MAX_PMU_COUNTERS];
static unsigned int counter_count;
static struct readings __percpu *readings;

/* Returns how much counter @index has grown since the last call. Interrupts must be masked. */
static u64 read_growth(unsigned int index)
{
	/* perf frees an event through RCU. */
	struct perf_event *event = READ_ONCE(*this_cpu_ptr(counters[index].events));
	struct readings *last = this_cpu_ptr(readings);
	u64 count, growth = 0;

	if (!event || READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		return 0;
	/* perf_event_read_value() would sleep. */
	event->pmu->read(event);
	count = local64_read(&event->count);
	if (last->event_id[index] == event->id)
		growth = count - last->count[index];
	last->event_id[index] = event->id;
	last->count[index] = count;
	return growth;
}

static void record_counts(void *unused)
{
	/* Pairs with the release in rs_pmu_add(). */
	const unsigned int count = smp_load_acquire(&counter_count);
	u64 growths[RS_MAX_PMU_COUNTERS];

	for (unsigned int i = 0; i < count; i++)
		growths[i] = read_growth(i);
	if (!is_idle_task(current))
		rs_record_text(RS_PMU, RS_NO_FIELDS, growths, count * sizeof(u64));
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	record_counts(NULL);
}

#include "../compat/sched.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_SWITCH, sched_switch, probe_switch),
	RS_OLDER_SCHED_PROBES(RS_SWITCH),
};

/* A pinned event that finds no free hardware counter is left in the state of error. */
static bool is_counting(const struct rs_counter *counter)
{
	bool all_are = true;
	unsigned int cpu;

	rcu_read_lock();
	for_each_online_cpu(cpu) {
		const struct perf_event *event = READ_ONCE(*per_cpu_ptr(counter->events, cpu));

		if (event && READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
			all_are = false;
	}
	rcu_read_unlock();
	return all_are;
}

int rs_pmu_add(u32 id)
{
	struct rs_counter *counter = &counters[counter_count];
	int err;

	if (counter_count == RS_MAX_PMU_COUNTERS)
		return -ENOSPC;
	if (!readings)
		readings = rs_memory_alloc_percpu(struct readings);
	if (!readings)
		return -ENOMEM;
	/* It is pinned so that perf never shares its hardware counter out in turns. */
	counter->attributes =
		(struct perf_event_attr){ .type = PERF_TYPE_HARDWARE, .config = id, .pinned = 1 };
	err = rs_counter_open(counter);
	if (!err && !is_counting(counter))
		err = -EBUSY;
	if (!err && !counter_count)
		err = rs_probes_attach_extra(probes, ARRAY_SIZE(probes));
	if (err) {
		rs_counter_close(counter);
		return err;
	}
	/* Publishes the counter. Pairs with the acquire in record_counts(). */
	smp_store_release(&counter_count, counter_count + 1);
	rs_pmu_sample();
	return 0;
}

void rs_pmu_sample(void)
{
	if (counter_count)
		on_each_cpu(record_counts, NULL, true);
}

void rs_pmu_remove_all(void)
{
	if (!counter_count)
		return;
	rs_probes_detach_extra(probes, ARRAY_SIZE(probes));
	/* The probe runs with interrupts masked, which makes it an RCU reader. */
	synchronize_rcu();
	while (counter_count)
		rs_counter_close(&counters[--counter_count]);
}
