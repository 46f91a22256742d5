// SPDX-License-Identifier: MIT
#include "blackbox/activity.h"

#include <stdlib.h>

#include "base/escape.h"
#include "model/priority.h"
#include "model/softirqs.h"
#include "model/syscalls.h"

/* What a thread or a CPU is inside of: an event that has had no end yet. Its type is 0 if none. */
struct opening {
	struct event event;
	uint64_t fields[4]; /* room for any that opens something */
};

struct activity_thread {
	uint32_t pid;
	char name[RS_COMM_SIZE];
	int prio, policy;
	struct opening call; /* a system call or a work item */
};

/* From the outermost inwards. */
enum level { LEVEL_SOFTIRQ, LEVEL_INTERRUPT, LEVEL_CALLBACK, LEVELS };

struct activity_cpu {
	uint64_t time;
	uint32_t tid;
	struct rs_cpu_state state;
	struct opening levels[LEVELS];
};

void activity_init(struct activity *activity, const struct bank *bank)
{
	activity->bank = bank;
	activity->cpus = xcalloc(bank->header->ring_count, sizeof(*activity->cpus));
	map_init(&activity->threads);
}

void activity_destroy(struct activity *activity)
{
	map_destroy_and_free(&activity->threads);
	free(activity->cpus);
}

static struct activity_thread *thread_of(struct activity *activity, uint32_t tid)
{
	return map_get(&activity->threads, (uint64_t)tid + 1, sizeof(struct activity_thread));
}

/* The event's text stays in the bank, but its fields are the cursor's. */
static void open_with(struct opening *opening, const struct event *event)
{
	opening->event = *event;
	opening->event.fields = memcpy(opening->fields, event->fields, rs_format(event->type).size);
}

static void name_thread(struct activity *activity, const struct rs_task *task)
{
	struct activity_thread *thread = thread_of(activity, task->tid);

	thread->pid = task->tgid;
	copy_text(thread->name, sizeof(thread->name), task->comm, sizeof(task->comm));
}

/* In a gap, any thread may have left what it was inside of. */
static void forget_openings(struct activity *activity, struct activity_cpu *cpu)
{
	for (enum level level = 0; level < LEVELS; level++)
		cpu->levels[level].event.type = 0;
	map_for_each(&activity->threads, entry)
		((struct activity_thread *)entry->pointer)->call.event.type = 0;
}

static void take_event(struct activity *activity, struct activity_cpu *cpu,
		       const struct event *event)
{
	const struct rs_task *task = event->fields;
	enum level level = LEVELS;

	switch (event->type) {
	case RS_TASK_NEW:
		thread_of(activity, task->tid)->call.event.type = 0;
		name_thread(activity, task);
		break;
	case RS_TASK_RENAME:
	case RS_TASK_EXEC:
		name_thread(activity, task);
		break;
	case RS_SYSCALL_ENTRY:
	case RS_WORK_START:
		open_with(&thread_of(activity, event->tid)->call, event);
		break;
	case RS_SYSCALL_EXIT:
	case RS_WORK_END:
		thread_of(activity, event->tid)->call.event.type = 0;
		break;
	case RS_SOFTIRQ_ENTRY:
		level = LEVEL_SOFTIRQ;
		break;
	case RS_IRQ_ENTRY:
	case RS_IPI_ENTRY:
	case RS_TIMER_ENTRY:
		level = LEVEL_INTERRUPT;
		break;
	case RS_HRTIMER_ENTRY:
	case RS_WHEEL_ENTRY:
	case RS_TASKLET_ENTRY:
		level = LEVEL_CALLBACK;
		break;
	/* On PREEMPT_RT a switch can leave a softirq, and the function that it runs. */
	case RS_SWITCH:
	case RS_SOFTIRQ_EXIT:
		cpu->levels[LEVEL_SOFTIRQ].event.type = 0;
		cpu->levels[LEVEL_CALLBACK].event.type = 0;
		break;
	case RS_IRQ_EXIT:
	case RS_IPI_EXIT:
	case RS_TIMER_EXIT:
		cpu->levels[LEVEL_INTERRUPT].event.type = 0;
		break;
	case RS_HRTIMER_EXIT:
	case RS_WHEEL_EXIT:
	case RS_TASKLET_EXIT:
		cpu->levels[LEVEL_CALLBACK].event.type = 0;
		break;
	default:
		break;
	}
	if (level < LEVELS)
		open_with(&cpu->levels[level], event);
}

void activity_take(struct activity *activity, const struct box_cursor *cursor)
{
	struct activity_cpu *cpu = &activity->cpus[cursor->event.cpu];
	const struct rs_box_task *named = cursor->event.fields;

	if (cursor->kind == BOX_TASK) {
		name_thread(activity, &named->task);
		thread_of(activity, named->task.tid)->prio = named->prio;
		thread_of(activity, named->task.tid)->policy = named->policy;
	}
	if (cursor->kind != BOX_EVENT)
		return;
	if (cursor->state.dropped_below || cpu->state.dropped_below)
		forget_openings(activity, cpu);
	cpu->time = cursor->event.time;
	cpu->tid = cursor->tid;
	cpu->state = cursor->state;
	take_event(activity, cpu, &cursor->event);
}

static char *describe_call(const struct event *event)
{
	const struct call_name name =
		syscall_name(((const struct rs_syscall *)event->fields)->call);
	char joined[MAX_JOINED_PATH];
	struct call_details details;
	struct text path = { 0 };

	syscall_details(&details, event);
	if (details.operand_count)
		path = path_join(joined, details.folders[0], details.names[0]);
	if (!path.size)
		return xasprintf("%s", name.text);
	return xasprintf("%s on %.*s", name.text, (int)path.size, path.start);
}

static char *describe(const struct bank *bank, const struct event *event)
{
	char function[RS_MAX_BOX_NAME];

	switch (event->type) {
	case RS_SYSCALL_ENTRY:
		return describe_call(event);
	case RS_SOFTIRQ_ENTRY:
		return xasprintf("the softirq %s",
				 softirq_name(((const struct rs_irq *)event->fields)->number));
	case RS_TIMER_ENTRY:
		return xasprintf("the interrupt local_timer");
	case RS_IRQ_ENTRY:
	case RS_IPI_ENTRY:
		return xasprintf("the interrupt %.*s", (int)event->text_size, event->text);
	default:
		/* A work item's fields and a callback's both begin with the function. */
		bank_name_function((void *)bank, *(const rs_u64 *)event->fields, function,
				   sizeof(function));
		return xasprintf("%s", function[0] ? function : "an unknown function");
	}
}

static void add_inside(const struct activity *activity, struct last_activity *last,
		       const struct opening *opening)
{
	char *text;

	if (!opening->event.type)
		return;
	text = describe(activity->bank, &opening->event);
	last->inside[last->depth++] = printable(text_of(text));
	free(text);
}

void activity_of(struct activity *activity, uint32_t number, struct last_activity *last)
{
	const struct activity_cpu *cpu = &activity->cpus[number];
	const struct activity_thread *thread = thread_of(activity, cpu->tid);
	const struct opening *levels = cpu->levels;
	/* An interrupt can come in the middle of a softirq's callback. */
	const bool callback_is_outer = levels[LEVEL_CALLBACK].event.time <
				       levels[LEVEL_INTERRUPT].event.time;

	*last = (struct last_activity){ .time = cpu->time };
	if (cpu->state.dropped_below)
		last->ending = CPU_UNKNOWN;
	else if (cpu->state.status == RS_CPU_OFFLINE)
		last->ending = CPU_OFFLINE;
	if (last->ending || !cpu->time)
		return;

	add_inside(activity, last, &thread->call);
	add_inside(activity, last, &levels[LEVEL_SOFTIRQ]);
	add_inside(activity, last, &levels[callback_is_outer ? LEVEL_CALLBACK : LEVEL_INTERRUPT]);
	add_inside(activity, last, &levels[callback_is_outer ? LEVEL_INTERRUPT : LEVEL_CALLBACK]);
	last->ending = cpu->tid || last->depth ? CPU_RUNNING : CPU_IDLE;
	last->tid = cpu->tid;
	last->pid = thread->pid;
	last->prio = thread->prio;
	last->policy = thread->policy;
	memcpy(last->name, thread->name, sizeof(last->name));
}

void last_activity_destroy(struct last_activity *last)
{
	while (last->depth)
		free(last->inside[--last->depth]);
}
