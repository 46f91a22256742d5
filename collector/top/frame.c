// SPDX-License-Identifier: MIT
#include "top/frame.h"

#include <stdlib.h>

#include "model/priority.h"

const char *const thread_order_names[THREAD_ORDERS] = { "cpu", "runnable", "io", "latency" };

static struct table cpus_table(const struct load *load)
{
	static const struct column columns[] = {
		{ "cpu", "cpu", AS_ID },
		{ "busy %", "busy_ns", AS_SHARE },
		{ "idle %", "idle_ns", AS_SHARE },
		{ "irq %", "irq_ns", AS_SHARE },
		{ "soft %", "softirq_ns", AS_SHARE },
		{ "switches", "switches", AS_COUNT },
	};
	struct table table = TABLE(columns);

	for (uint32_t number = 0; number < load->cpu_limit; number++) {
		const struct cpu_load *cpu = &load->cpus[number];

		if (cpu->state.status == RS_CPU_RECORDING || cpu->period.busy_ns ||
		    cpu->period.idle_ns)
			table_add(&table, NUMBER(number), NUMBER(cpu->period.busy_ns),
				  NUMBER(cpu->period.idle_ns), NUMBER(cpu->period.irq_ns),
				  NUMBER(cpu->period.softirq_ns), NUMBER(cpu->period.switches));
	}
	return table;
}

/* The threads that the frame shows, whether they are alive or not. */
struct thread_list {
	struct listed_thread {
		uint32_t tid, pid;
		const char *name;
		const struct thread_load *load;
	} * all;
	size_t count;
};

static void list_thread(struct thread_list *list, const struct load *load,
			const struct frame_options *options, struct listed_thread thread)
{
	const uint64_t *ns = thread.load->period.ns;
	const struct task *process;

	if (!ns[LOAD_RUNNING] && !ns[LOAD_RUNNABLE] && !ns[LOAD_IO])
		return;
	process = tasks_find(&load->tasks, thread.pid);
	if (!options->wants(options->context, thread.pid, thread.tid, thread.name,
			    process ? process->name : ""))
		return;
	if (!thread.name[0])
		thread.name = "[unknown]";
	list->all = make_room(list->all, list->count, sizeof(thread));
	list->all[list->count++] = thread;
}

static int compare_names(const void *left, const void *right)
{
	const struct listed_thread *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static struct formatted priority_of(const struct thread_load *thread)
{
	if (!thread->has_prio)
		return (struct formatted){ "" };
	return format_priority(thread->prio, thread->policy);
}

/* Adds one row for the @count @threads. It begins with @id. */
static void add_thread_row(struct table *table, const struct listed_thread *threads, size_t count,
			   uint64_t id)
{
	struct formatted priority = priority_of(threads->load);
	struct thread_load sum = { .has_exited = true };
	uint32_t pid = threads->pid;

	for (size_t i = 0; i < count; i++) {
		const struct thread_load *each = threads[i].load;

		for (enum load_state state = 0; state < LOAD_STATES; state++)
			sum.period.ns[state] += each->period.ns[state];
		sum.period.switches += each->period.switches;
		sum.period.wakeups.count += each->period.wakeups.count;
		sum.period.wakeups.max = MAX(sum.period.wakeups.max, each->period.wakeups.max);
		sum.total_running_ns += each->total_running_ns + each->period.ns[LOAD_RUNNING];
		sum.has_exited &= each->has_exited;
		if (threads[i].pid != pid)
			pid = 0;
		if (!priority.text[0])
			priority = priority_of(each);
		else if (each->has_prio && strcmp(priority_of(each).text, priority.text) != 0)
			priority = (struct formatted){ "mixed" };
	}
	table_add(table, NUMBER(id), NUMBER(pid), TEXT(threads->name), TEXT(priority.text),
		  NUMBER(sum.period.ns[LOAD_RUNNING]), NUMBER(sum.period.ns[LOAD_RUNNABLE]),
		  NUMBER(sum.period.ns[LOAD_IO]), NUMBER(sum.period.wakeups.count),
		  NUMBER(sum.period.wakeups.max), NUMBER(sum.period.switches),
		  NUMBER(sum.total_running_ns), NUMBER(sum.has_exited));
}

/* clang-format off */
#define THREAD_LOAD_COLUMNS \
	{ NULL, "pid", AS_ID }, \
	{ "thread", "name", AS_TEXT }, \
	{ "priority", "priority", AS_TEXT }, \
	{ "cpu %", "running_ns", AS_SHARE }, \
	{ "runnable %", "runnable_ns", AS_SHARE }, \
	{ "I/O %", "io_ns", AS_SHARE }, \
	{ "wakeups", "wakeups", AS_COUNT }, \
	{ "worst us", "max_wakeup_ns", AS_US }, \
	{ NULL, "switches", AS_COUNT }, \
	{ NULL, "total_running_ns", AS_MS }, \
	{ NULL, "exited", AS_FLAG }
/* clang-format on */

static struct table threads_table(const struct load *load, const struct frame_options *options)
{
	static const char *const keys[THREAD_ORDERS] = { "running_ns", "runnable_ns", "io_ns",
							 "max_wakeup_ns" };
	static const struct column of_threads[] = { { "tid", "tid", AS_ID }, THREAD_LOAD_COLUMNS };
	static const struct column of_names[] = { { "threads", "threads", AS_COUNT },
						  THREAD_LOAD_COLUMNS };
	struct table table = options->by_name ? TABLE(of_names) : TABLE(of_threads);
	struct thread_list list = { 0 };

	map_for_each(&load->tasks.by_tid, entry) {
		struct task *task = entry->pointer;

		list_thread(&list, load, options,
			    (struct listed_thread){ task->tid, task->tgid, task->name,
						    task_private(task) });
	}
	for (const struct dead_thread *dead = load->dead; dead != load->dead + load->dead_count;
	     dead++)
		list_thread(&list, load, options,
			    (struct listed_thread){ dead->tid, dead->pid, dead->name,
						    &dead->load });
	if (options->by_name && list.count)
		qsort(list.all, list.count, sizeof(*list.all), compare_names);

	for (size_t first = 0, count; first < list.count; first += count) {
		count = 1;
		while (options->by_name && first + count < list.count &&
		       !compare_names(&list.all[first], &list.all[first + count]))
			count++;
		add_thread_row(&table, &list.all[first], count,
			       options->by_name ? count : list.all[first].tid);
	}
	free(list.all);
	table_sort(&table, keys[options->order]);
	return table;
}

static struct table irqs_table(const struct load *load)
{
	static const struct column columns[] = {
		{ "count", "count", AS_COUNT },	  { "cpu %", "total_ns", AS_SHARE },
		{ "worst us", "max_ns", AS_US },  { "kind", "kind", AS_TEXT },
		{ "interrupt", "name", AS_TEXT },
	};
	struct table table = TABLE(columns);

	map_for_each(&load->irqs, entry) {
		const struct irq_load *irq = entry->pointer;

		if (irq->period.count)
			table_add(&table, NUMBER(irq->period.count), NUMBER(irq->period.total),
				  NUMBER(irq->period.max), TEXT(irq->is_soft ? "soft" : "hard"),
				  TEXT(irq->name));
	}
	table_sort(&table, "total_ns");
	return table;
}

static struct table disks_table(const struct load *load)
{
	static const struct column columns[] = {
		{ "disk", "disk", AS_TEXT },	  { NULL, "count", AS_COUNT },
		{ "reads", "reads", AS_COUNT },	  { "bytes read", "read_bytes", AS_COUNT },
		{ "writes", "writes", AS_COUNT }, { "bytes written", "written_bytes", AS_COUNT },
		{ "mean us", "mean_ns", AS_US },  { "worst us", "max_ns", AS_US },
	};
	struct table table = TABLE(columns);

	map_for_each(&load->requests.disks, entry) {
		struct disk *disk = entry->pointer;
		const struct disk_load *own = disk_private(disk);
		const struct tally *requests = &own->period.requests;

		if (requests->count)
			table_add(&table, TEXT(disk->name), NUMBER(requests->count),
				  NUMBER(own->period.reads), NUMBER(own->period.read_bytes),
				  NUMBER(own->period.writes), NUMBER(own->period.written_bytes),
				  NUMBER(requests->total / requests->count), NUMBER(requests->max));
	}
	table_sort(&table, "count");
	return table;
}

void frame_make(struct table tables[FRAME_TABLES], const struct load *load, uint64_t time,
		const struct frame_options *options)
{
	tables[FRAME_CPUS] = cpus_table(load);
	tables[FRAME_THREADS] = threads_table(load, options);
	tables[FRAME_IRQS] = irqs_table(load);
	tables[FRAME_DISKS] = disks_table(load);
	for (int i = 0; i < FRAME_TABLES; i++)
		tables[i].share_of = time - load->start;
}
