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

struct rs_pmu {
	struct rs_counter counters[RS_MAX_PMU_COUNTERS];
	unsigned int count;
	struct readings __percpu *readings;
};

/* Returns how much counter @index has grown since the last call. Interrupts must be masked. */
static u64 read_growth(struct rs_pmu *pmu, unsigned int index)
{
	/* perf frees an event through RCU. */
	struct perf_event *event = READ_ONCE(*this_cpu_ptr(pmu->counters[index].events));
	struct readings *last = this_cpu_ptr(pmu->readings);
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

static void record_counts(void *data)
{
	struct rs_capture *capture = data;
	/* Pairs with the release in rs_pmu_add(). */
	const unsigned int count = smp_load_acquire(&capture->pmu->count);
	u64 growths[RS_MAX_PMU_COUNTERS];

	for (unsigned int i = 0; i < count; i++)
		growths[i] = read_growth(capture->pmu, i);
	if (!is_idle_task(current))
		rs_record_text_inline(capture, RS_PMU, RS_NO_FIELDS, growths, count * sizeof(u64));
}

static void probe_switch(void *capture, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	record_counts(capture);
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

static struct rs_pmu *get_pmu(struct rs_capture *capture)
{
	struct rs_pmu *pmu = capture->pmu;

	if (!pmu)
		pmu = rs_pool_alloc(&capture->pool, sizeof(*pmu));
	if (!pmu)
		return NULL;
	/* Publishes its count of 0. Pairs with the READ_ONCE() in rs_pmu_sample(). */
	smp_store_release(&capture->pmu, pmu);
	if (!pmu->readings)
		pmu->readings = rs_pool_alloc_percpu(&capture->pool, struct readings);
	return pmu->readings ? pmu : NULL;
}

int rs_pmu_add(struct rs_capture *capture, u32 id)
{
	struct rs_pmu *pmu = get_pmu(capture);
	struct rs_counter *counter;
	int err;

	if (!pmu)
		return -ENOMEM;
	if (pmu->count == RS_MAX_PMU_COUNTERS)
		return -ENOSPC;
	counter = &pmu->counters[pmu->count];
	/* It is pinned so that perf never shares its hardware counter out in turns. */
	counter->attributes =
		(struct perf_event_attr){ .type = PERF_TYPE_HARDWARE, .config = id, .pinned = 1 };
	err = rs_counter_open(counter);
	if (!err && !is_counting(counter))
		err = -EBUSY;
	if (!err && !pmu->count)
		err = rs_probes_attach_extra(capture, probes, ARRAY_SIZE(probes));
	if (err) {
		rs_counter_close(counter);
		return err;
	}
	/* Publishes the counter. Pairs with the acquire in record_counts(). */
	smp_store_release(&pmu->count, pmu->count + 1);
	rs_pmu_sample(capture);
	return 0;
}

void rs_pmu_sample(struct rs_capture *capture)
{
	const struct rs_pmu *pmu = READ_ONCE(capture->pmu);

	if (pmu && READ_ONCE(pmu->count))
		on_each_cpu(record_counts, capture, true);
}

void rs_pmu_remove_all(struct rs_capture *capture)
{
	struct rs_pmu *pmu = capture->pmu;

	if (!pmu || !pmu->count)
		return;
	rs_probes_detach_extra(capture, probes, ARRAY_SIZE(probes));
	/* The probe runs with interrupts masked, which makes it an RCU reader. */
	synchronize_rcu();
	while (pmu->count)
		rs_counter_close(&pmu->counters[--pmu->count]);
}
