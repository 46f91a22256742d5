// SPDX-License-Identifier: MIT
/* Follows interrupts and disks. Each handler or request counts in the period in which it ends. */
#include "model/softirqs.h"
#include "top/load.h"

static struct irq_load *irq_named(struct load *load, struct text name, bool is_soft)
{
	struct irq_load *irq = map_get(&load->irqs, text_hash(name, is_soft), sizeof(*irq));

	if (unlikely(!irq->name[0])) {
		copy_text(irq->name, sizeof(irq->name), name.start, name.size);
		irq->is_soft = is_soft;
	}
	return irq;
}

static void enter_handler(struct load *load, struct cpu_load *cpu, const struct event *event)
{
	struct text name = { event->text, event->text_size };

	if (event->type == RS_TIMER_ENTRY)
		name = text_of("local_timer");
	if (cpu->depth < MAX_NESTED_IRQS)
		cpu->handlers[cpu->depth++] = (struct open_handler){ irq_named(load, name, false),
								     event->time };
}

static void leave_handler(struct cpu_load *cpu, uint64_t time)
{
	const struct open_handler *handler;

	if (!cpu->depth)
		return;
	handler = &cpu->handlers[--cpu->depth];
	tally_add(&handler->irq->period, time - handler->start);
	/* The outermost handler's time includes the others'. */
	if (!cpu->depth)
		cpu->period.irq_ns += time - handler->start;
}

static void enter_softirq(struct load *load, struct cpu_load *cpu, uint64_t time, uint32_t vector)
{
	cpu->vector = vector;
	cpu->softirq = (struct open_handler){ irq_named(load, text_of(softirq_name(vector)), true),
					      time };
}

static void leave_softirq(struct cpu_load *cpu, uint64_t time)
{
	if (!cpu->softirq.irq)
		return;
	tally_add(&cpu->softirq.irq->period, time - cpu->softirq.start);
	cpu->period.softirq_ns += time - cpu->softirq.start;
	cpu->softirq.irq = NULL;
}

/* On PREEMPT_RT a softirq can be preempted. Each stretch on the CPU then counts by itself. */
static void switch_softirq(struct load *load, struct cpu_load *cpu, const struct event *event)
{
	const struct rs_softirq_switch *fields = event->fields;
	struct thread_load *prev = task_private(tasks_get(&load->tasks, event->tid));
	struct thread_load *next = task_private(tasks_get(&load->tasks, fields->next_tid));

	if (cpu->softirq.irq)
		prev->paused_softirq = cpu->vector + 1;
	leave_softirq(cpu, event->time);
	if (next->paused_softirq)
		enter_softirq(load, cpu, event->time, next->paused_softirq - 1);
	next->paused_softirq = 0;
}

static void issue_request(struct load *load, const struct event *event)
{
	const struct rs_request *fields = event->fields;
	struct request *request;

	/* A passed-through command can end with no completion event. */
	if (fields->op == RS_OP_OTHER)
		return;
	request = requests_get(&load->requests, fields);
	/* A request that was requeued is timed from its first issue. */
	if (!request->disk || event->type == RS_BIO_QUEUE)
		*request = (struct request){
			.submission.time = event->time,
			.disk = requests_disk(&load->requests, fields->disk),
			.bio_bytes = fields->bytes,
		};
}

static void end_request(struct load *load, const struct event *event)
{
	const struct rs_completion *completion = event->fields;
	const struct rs_request *fields = event->fields; /* A completion starts with that. */
	const struct request *request = requests_find(&load->requests, fields);
	struct disk_load *disk;

	if (!request || (event->type == RS_BLOCK_COMPLETE && completion->bytes < fields->bytes))
		return;
	disk = disk_private(request->disk);
	if (event->type != RS_BIO_REMAP) {
		tally_add(&disk->period.requests, event->time - request->submission.time);
		if (fields->op == RS_OP_READ) {
			disk->period.reads++;
			disk->period.read_bytes += request->bio_bytes;
		} else if (fields->op == RS_OP_WRITE) {
			disk->period.writes++;
			disk->period.written_bytes += request->bio_bytes;
		}
	}
	requests_remove(&load->requests, fields);
}

void load_take_device_event(struct load *load, const struct event *event)
{
	struct cpu_load *cpu = &load->cpus[event->cpu];
	const struct rs_disk *disk = event->fields;
	const struct rs_irq *irq = event->fields;

	if (event->type == RS_DISK_NAME)
		disk_describe(requests_disk(&load->requests, disk->id), disk);
	if (load->dropped_below > RS_TIER_DEVICE)
		return;

	switch (event->type) {
	case RS_IRQ_ENTRY:
	case RS_TIMER_ENTRY:
	case RS_IPI_ENTRY:
		enter_handler(load, cpu, event);
		break;
	case RS_IRQ_EXIT:
	case RS_TIMER_EXIT:
	case RS_IPI_EXIT:
		leave_handler(cpu, event->time);
		break;
	case RS_SOFTIRQ_ENTRY:
		enter_softirq(load, cpu, event->time, irq->number);
		break;
	case RS_SOFTIRQ_EXIT:
		leave_softirq(cpu, event->time);
		break;
	case RS_SOFTIRQ_SWITCH:
		switch_softirq(load, cpu, event);
		break;
	case RS_BLOCK_ISSUE:
	case RS_BIO_QUEUE:
		issue_request(load, event);
		break;
	case RS_BLOCK_COMPLETE:
	case RS_BIO_COMPLETE:
	case RS_BIO_REMAP:
		end_request(load, event);
		break;
	default:
		break;
	}
}

void load_forget_devices(struct load *load)
{
	map_destroy_and_free(&load->requests.by_id);
	map_init(&load->requests.by_id);
	for (uint32_t cpu = 0; cpu < load->cpu_limit; cpu++) {
		load->cpus[cpu].depth = 0;
		load->cpus[cpu].softirq.irq = NULL;
	}
}
