// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/cpu.h>
#include <linux/workqueue.h>

#include "counters.h"
#include "memory.h"

/* Keeps the renewal out while the list changes. */
static DEFINE_MUTEX(lock);
static LIST_HEAD(counters);

static struct cpumask new_cpus; /* online CPUs whose events are yet to be made */
static int hotplug_state;

/* It is unbound, since a real-time task can starve the workers of the CPU that queues the work. */
static struct workqueue_struct *workqueue;

static void close_on(struct rs_counter *counter, unsigned int cpu)
{
	struct perf_event *event = xchg(per_cpu_ptr(counter->events, cpu), NULL);

	if (event)
		perf_event_release_kernel(event);
}

static int open_on(struct rs_counter *counter, unsigned int cpu)
{
	struct perf_event *event = perf_event_create_kernel_counter(&counter->attributes, cpu, NULL,
								    counter->handler, counter);

	/* The CPU may have gone again. Its return then renews the event. */
	if (IS_ERR(event) && !cpu_online(cpu))
		return 0;
	if (IS_ERR(event))
		return PTR_ERR(event);
	/* Publishes the event. Pairs with the READ_ONCE() of whoever reads its count. */
	smp_store_release(per_cpu_ptr(counter->events, cpu), event);
	return 0;
}

/* This is a work item because perf takes the hotplug lock, which a hotplug callback holds. */
static void renew(struct work_struct *work)
{
	struct rs_counter *counter;
	unsigned int cpu;

	mutex_lock(&lock);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &new_cpus))
			continue;
		list_for_each_entry(counter, &counters, link) {
			close_on(counter, cpu);
			if (open_on(counter, cpu))
				pr_info_ratelimited("some events of CPU %u cannot be recorded\n",
						    cpu);
		}
	}
	mutex_unlock(&lock);
}

static DECLARE_WORK(renewal, renew);

static int cpu_is_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &new_cpus);
	queue_work(workqueue, &renewal);
	return 0;
}

static int follow_hotplug(void)
{
	workqueue = alloc_workqueue("ringside_perf", WQ_UNBOUND | WQ_HIGHPRI, 1);
	if (!workqueue)
		return -ENOMEM;
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ringside:counters",
						  cpu_is_online, NULL);
	if (hotplug_state >= 0)
		return 0;
	destroy_workqueue(workqueue);
	return hotplug_state;
}

static void ignore_hotplug(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	destroy_workqueue(workqueue);
}

int rs_counter_open(struct rs_counter *counter)
{
	unsigned int cpu;
	int err = 0;

	counter->attributes.size = sizeof(counter->attributes);
	counter->events = alloc_percpu_gfp(struct perf_event *, RS_PERCPU_GFP);
	if (!counter->events)
		return -ENOMEM;
	if (list_empty(&counters))
		err = follow_hotplug();
	if (err) {
		free_percpu(counter->events);
		counter->events = NULL;
		return err;
	}

	mutex_lock(&lock);
	list_add_tail(&counter->link, &counters);
	for_each_online_cpu(cpu)
		if (!err)
			err = open_on(counter, cpu);
	mutex_unlock(&lock);
	if (err)
		rs_counter_close(counter);
	return err;
}

void rs_counter_close(struct rs_counter *counter)
{
	unsigned int cpu;

	if (!counter->events)
		return;
	mutex_lock(&lock);
	list_del(&counter->link);
	mutex_unlock(&lock);
	for_each_possible_cpu(cpu)
		close_on(counter, cpu);
	free_percpu(counter->events);
	counter->events = NULL;
	if (list_empty(&counters))
		ignore_hotplug();
}
