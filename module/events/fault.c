// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "fault": page faults on user memory.
 *
 * ARM has no tracepoint for a fault, and no architecture has one for its end. So they come
 * from perf's software events, which count the same faults as getrusage() does.
 */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "../compat/access.h"
#include "../filter.h"
#include "../memory.h"
#include "../paths.h"
#include "../probes.h"
#include "../task_hints.h"

#ifdef CONFIG_PERF_EVENTS

/* The mapping could not be looked up at the fault's start, so its end should try. */
#define HINT_LOOK_AGAIN 1

static struct rs_task_hints hints;

/*
 * Looks up what is mapped at fields->address. If it is a file, sets fields->offset, writes
 * its @path and returns the length of that. Otherwise returns 0. It never waits for the
 * mmap lock, and sets fields->has_mapping only if it got it.
 */
static u32 find_mapping(struct rs_fault *fields, char *path)
{
	const unsigned long address = fields->address;
	struct vm_area_struct *vma;
	u32 size = 0;

	if (!mmap_read_trylock(current->mm))
		return 0;
	fields->has_mapping = true;
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start <= address && vma->vm_file) {
		fields->offset = ((u64)vma->vm_pgoff << PAGE_SHIFT) + address - vma->vm_start;
		size = rs_name_path(path, file_user_path(vma->vm_file)) - 1;
	}
	mmap_read_unlock(current->mm);
	return size;
}

/* Records @fields, with the mapped file if @look_up is true. */
static __always_inline void record_fault(enum rs_type type, struct rs_fault *fields, bool look_up)
{
	char *path = rs_get_scratch();
	u32 size = 0;

	if (look_up)
		size = find_mapping(fields, path);
	rs_record_text(type, fields, path, size);
	rs_put_scratch();
}

/*
 * Returns whether a fault at @address is to be recorded. One that is taken with page faults
 * disabled is not: it maps nothing, and may come from a copy in one of our own probes.
 */
static bool is_wanted(unsigned long address)
{
	return in_task() && current->mm && !pagefault_disabled() && address < TASK_SIZE &&
	       rs_filter_has(current);
}

static void record_begin(unsigned long address, enum rs_access access)
{
	struct rs_fault fields = { .address = address, .access = access };

	if (!is_wanted(address))
		return;
	record_fault(RS_FAULT_BEGIN, &fields, true);
	if (!fields.has_mapping)
		rs_set_task_hint(&hints, HINT_LOOK_AGAIN);
}

static __maybe_unused void on_begin(struct perf_event *event, struct perf_sample_data *data,
				    struct pt_regs *regs)
{
	record_begin(rs_sample_address(data), rs_fault_access(rs_sample_address(data), regs));
}

static void on_end(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct rs_fault fields = {
		.address = rs_sample_address(data),
		.is_major = event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	};

	if (is_wanted(fields.address))
		record_fault(RS_FAULT_END, &fields, rs_take_task_hint(&hints, current->pid));
}

/* The perf events that each CPU counts. Every count overflows, and so calls the handler. */
static const struct {
	enum perf_sw_ids id;
	perf_overflow_handler_t handler;
} sources[] = {
	{ PERF_COUNT_SW_PAGE_FAULTS_MIN, on_end },
	{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, on_end },
#ifndef CONFIG_X86 /* where tracepoints give the start, and the kind of access with it */
	{ PERF_COUNT_SW_PAGE_FAULTS, on_begin },
#endif
};

#define SOURCES ARRAY_SIZE(sources)

/* Only renew_counters() uses these, until release() has waited for it. */
static struct counters {
	struct perf_event *of_source[SOURCES];
} __percpu *counters;
static struct cpumask new_cpus; /* online CPUs whose counters are yet to be made */
static int hotplug_state, counter_error;

/* It is unbound, since a real-time task can starve the workers of the CPU that queues the work. */
static struct workqueue_struct *workqueue;

static void close_counters(unsigned int cpu)
{
	struct perf_event **counter = per_cpu_ptr(counters, cpu)->of_source;
	unsigned int i;

	for (i = 0; i < SOURCES; i++) {
		if (counter[i])
			perf_event_release_kernel(counter[i]);
		counter[i] = NULL;
	}
}

static int open_counters(unsigned int cpu)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.sample_period = 1,
	};
	unsigned int i;

	for (i = 0; i < SOURCES; i++) {
		struct perf_event *counter;

		attributes.config = sources[i].id;
		counter = perf_event_create_kernel_counter(&attributes, cpu, NULL,
							   sources[i].handler, NULL);
		if (IS_ERR(counter))
			return PTR_ERR(counter);
		per_cpu_ptr(counters, cpu)->of_source[i] = counter;
	}
	return 0;
}

/*
 * Makes the counters of each CPU that has come online, since they stop for good when it
 * goes offline. This is a work item because perf takes the hotplug lock, which a hotplug
 * callback already holds.
 */
static void renew_counters(struct work_struct *work)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int err;

		if (!cpumask_test_and_clear_cpu(cpu, &new_cpus))
			continue;
		close_counters(cpu);
		err = open_counters(cpu);
		/* -ENODEV means that the CPU has gone again. Its return queues this work anew. */
		if (err && err != -ENODEV)
			counter_error = err;
	}
}

static DECLARE_WORK(renewal, renew_counters);

static int cpu_is_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &new_cpus);
	queue_work(workqueue, &renewal);
	return 0;
}

static int prepare(const struct rs_selection *selection)
{
	unsigned int cpu;
	int state;

	if (!rs_probes_enabled(RS_FAULT_END))
		return 0;
	if (!counters)
		counters = rs_memory_alloc_percpu(struct counters);
	if (!counters)
		return -ENOMEM;
	memset(&hints, 0, sizeof(hints));
	counter_error = 0;
	workqueue = alloc_workqueue("ringside_faults", WQ_UNBOUND | WQ_HIGHPRI, 1);
	if (!workqueue)
		return -ENOMEM;

	/* Hotplug would make the first calls from a thread on each CPU, which may be starved too. */
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ringside:faults", cpu_is_online,
					  NULL);
	if (state < 0)
		return state;
	hotplug_state = state;
	for_each_online_cpu(cpu)
		cpu_is_online(cpu);
	flush_work(&renewal);
	return counter_error;
}

static void release(void)
{
	unsigned int cpu;

	if (!workqueue)
		return;
	if (hotplug_state)
		cpuhp_remove_state_nocalls(hotplug_state);
	hotplug_state = 0;
	destroy_workqueue(workqueue);
	workqueue = NULL;
	for_each_possible_cpu(cpu)
		close_counters(cpu);
}

#ifdef CONFIG_X86
#include <asm/trap_pf.h>

static void probe_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (code & X86_PF_INSTR)
		record_begin(address, RS_ACCESS_EXECUTE);
	else if (code & X86_PF_WRITE)
		record_begin(address, RS_ACCESS_WRITE);
	else
		record_begin(address, RS_ACCESS_READ);
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_FAULT_BEGIN, page_fault_user, probe_fault),
	RS_PROBE(RS_FAULT_BEGIN, page_fault_kernel, probe_fault),
};
#else
static struct rs_probe probes[] = {};
#endif

const struct rs_group rs_fault_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
#ifdef CONFIG_X86
	.other_events = RS_EVENT_LIST(RS_FAULT_END),
#else
	.other_events = RS_EVENT_LIST(RS_FAULT_BEGIN, RS_FAULT_END),
#endif
	.prepare = prepare,
	.release = release,
};

#else
/* Without perf, RS_FAULT_END is absent, and so the whole group is unavailable. */
const struct rs_group rs_fault_group;
#endif
