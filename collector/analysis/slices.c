// SPDX-License-Identifier: MIT
/* Makes slices from track events, and from the ftrace events of interrupts and system calls. */
#include "analysis/slices.h"

#include <stdlib.h>

#include "model/syscalls.h"
#include "reader/fields.h"
#include "trace.numbers.h"

#define NO_IRQ_NUMBER (-1)

/* Resets and returns the timeline's one struct slice. Its ->te is left as it is. */
static struct slice *new_slice(struct timeline *timeline, enum slice_kind kind, uint64_t start,
			       uint64_t end, struct thread *thread)
{
	struct slice *slice = &timeline->slice;

	memset(slice, 0, offsetof(struct slice, te));
	slice->kind = kind;
	slice->start = start;
	slice->duration = end - MIN(start, end);
	slice->thread = thread;
	return slice;
}

/* A slice counts for the CPU on which it ends. One that has none, as a disk's, counts for all. */
static bool is_on_cpus(const struct scope *scope, const struct slice *slice)
{
	if (slice->kind == SLICE_IRQ || slice->kind == SLICE_SOFTIRQ)
		return scope_has_cpu(scope, slice->cpu);
	if (slice->thread)
		return scope_has_cpu(scope, slice->thread->cpu);
	return !slice->track || cpu_of_track(slice->track) == NO_CPU ||
	       scope_has_cpu(scope, (uint32_t)cpu_of_track(slice->track));
}

static bool is_in_scope(const struct timeline *timeline, const struct slice *slice)
{
	const struct scope *scope = &timeline->scope;

	/* A gap concerns every task, even if it began before the scope. */
	if (slice->kind == SLICE_GAP)
		return timeline_overlap(timeline, slice->start, slice->start + slice->duration + 1);
	if (scope->has_cpus && !is_on_cpus(scope, slice))
		return false;
	if (slice->thread || !slice->track || scope_has_all_tasks(scope))
		return timeline_in_scope(timeline, slice->thread, slice->start);

	if (!scope_has_time(scope, slice->start))
		return false;
	/* A block request is on its disk's track, and names its task in its arguments. */
	if (slice->kind == SLICE_BLOCK_REQUEST)
		return timeline_has_task(timeline, (uint32_t)slice_number(slice, STR_PID),
					 (uint32_t)slice_number(slice, STR_TID));
	return timeline_has_task(timeline, slice->track->pid, 0);
}

static void notify_observer(struct timeline *timeline, const struct slice *slice)
{
	const struct observer *observer = &timeline->observer;

	if (observer->slice && is_in_scope(timeline, slice))
		observer->slice(observer->context, slice);
	if (observer->any_slice && slice->start < timeline->scope.to)
		observer->any_slice(observer->context, slice, is_in_scope(timeline, slice));
}

static void increment_count(struct timeline *timeline, const struct thread *thread, uint64_t time,
			    uint16_t cpu, enum cpu_count count)
{
	if (timeline_in_scope(timeline, thread, time))
		timeline->cpus[cpu].counts[count]++;
}

static void enter_syscall(struct timeline *timeline, struct thread *thread, struct text name,
			  uint64_t time)
{
	thread->is_in_futex = text_starts_with(name, "sys_futex");
	increment_count(timeline, thread, time, thread->cpu, CPU_SYSCALLS);
}

/* Sets @total_ns to the time that @thread has spent in each state, up to @time. */
static void read_totals(const struct thread *thread, uint64_t time, uint64_t *total_ns)
{
	memcpy(total_ns, thread->total_ns, sizeof(thread->total_ns));
	total_ns[thread->state] += time - thread->since;
}

/* Returns the innermost open slice of @track, or NULL. */
static const struct open_slice *innermost(const struct track *track)
{
	if (!track->depth)
		return NULL;
	return &track->open[open_slice_count(track) - 1];
}

/* Copies the TrackEvent of @item, since the reader frees it long before the slice may end. */
static void save_event(struct open_slice *open, const struct item *item)
{
	if (open->room <= item->body.size) {
		open->event = xreallocarray(open->event, open->room, item->body.size + 1, 1);
		open->room = item->body.size + 1;
	}
	memcpy(open->event, item->body.start, item->body.size);
	open->size = item->body.size;
	open->seq_state = sequence_state_get(item->seq_state);
}

/* Pushes a slice onto the track of @item, which @te is the decoded form of. */
static void begin_slice(struct timeline *timeline, const struct item *item,
			const struct track_event *te, enum slice_kind kind, struct thread *thread)
{
	struct track *track = item->track;
	const struct open_slice *outer;
	struct open_slice *open;

	if (track->depth >= MAX_SLICE_DEPTH) {
		track->depth++;
		return;
	}
	if (track->depth == track->room)
		track->open = make_room(track->open, track->room++, sizeof(*track->open));
	outer = innermost(track);
	open = &track->open[track->depth++];

	save_event(open, item);
	open->start = item->time;
	open->kind = kind;
	open->is_derived = item->is_derived;
	if (outer && !te->has_flow) {
		open->is_in_flow = outer->is_in_flow;
		open->flow = outer->flow;
	} else {
		open->is_in_flow = te->has_flow;
		open->flow = te->flow;
	}
	if (thread)
		read_totals(thread, item->time, open->total_ns);
}

struct text disk_of(const struct slice *request)
{
	/* A request's track is named by its disk, a space and one more word. */
	struct text name = text_of(request->track->name);
	const char *space = strrchr(name.start, ' ');

	if (space)
		name.size = (size_t)(space - name.start);
	return name;
}

void open_slice_track_event(const struct open_slice *open, struct track_event *te)
{
	track_event_init(te, TE_SLICE_BEGIN, text_of(""));
	sequence_state_decode(open->seq_state, (struct text){ open->event, open->size }, te);
}

/* Returns the slice that @open becomes when it ends at @time. @track has popped it already. */
static struct slice *finished_slice(struct timeline *timeline, struct track *track,
				    const struct open_slice *open, uint64_t time)
{
	struct thread *thread = track_root(track)->thread;
	struct slice *slice = new_slice(timeline, open->kind, open->start, time, thread);
	const struct open_slice *outer = innermost(track);

	slice->track = track;
	if (outer && outer->is_in_flow) {
		slice->is_inside_flow = true;
		slice->is_inside_own_flow = outer->flow == open->flow;
	}
	if (thread) {
		read_totals(thread, time, slice->state_ns);
		for (enum thread_state state = 0; state < THREAD_STATES; state++)
			slice->state_ns[state] -= open->total_ns[state];
	}
	open_slice_track_event(open, &slice->te);
	return slice;
}

/* Pops the innermost slice of @track. @end is its last event, or NULL if the file ended first. */
static void end_slice(struct timeline *timeline, struct track *track, uint64_t time,
		      const struct item *end)
{
	struct thread *thread = track_root(track)->thread;
	const struct open_slice *open;

	track->depth--;
	if (track->depth >= MAX_SLICE_DEPTH)
		return;
	open = &track->open[track->depth];
	if (thread && open->kind == SLICE_SYSCALL)
		thread->is_in_futex = false;
	if (timeline->observer.slice || timeline->observer.any_slice) {
		struct slice *slice = finished_slice(timeline, track, open, time);

		if (end)
			sequence_state_decode(end->seq_state, end->body, &slice->te);
		else
			track_event_add_flag(&slice->te, STR_CUT);
		notify_observer(timeline, slice);
	}
	sequence_state_put(open->seq_state);
}

/* Passes on a slice that is just one item, which timeline->slice.te holds in decoded form. */
static void take_single(struct timeline *timeline, const struct item *item, enum slice_kind kind,
			uint64_t start, struct thread *thread)
{
	struct slice *slice = new_slice(timeline, kind, start, item->time, thread);

	slice->track = item->track;
	notify_observer(timeline, slice);
}

void slices_take_track_event(struct timeline *timeline, const struct item *item)
{
	struct thread *thread = timeline_owner(timeline, item);
	struct track_event *te = &timeline->slice.te;
	enum slice_kind kind;

	if (item->te_type == TE_COUNTER)
		return;
	if (item->te_type == TE_SLICE_END && item->track->depth) {
		end_slice(timeline, item->track, item->time, item);
		return;
	}
	item_track_event(item, te);
	if (item->te_type == TE_SLICE_END) {
		/* The reader skips a wait's begin. Any other end without a begin is ignored. */
		const uint64_t length = (uint64_t)track_event_find(te, STR_WAIT_NS)->number;

		if (track_event_has(te, STR_WAIT_NS))
			take_single(timeline, item, SLICE_WAIT,
				    item->time - MIN(length, item->time), thread);
		return;
	}

	kind = slice_kind_of(te, item->track->is_thread);
	if (thread && kind == SLICE_SYSCALL)
		enter_syscall(timeline, thread, te->name.text, item->time);
	else if (thread && kind == SLICE_FAULT)
		increment_count(timeline, thread, item->time, thread->cpu, CPU_FAULTS);
	if (item->te_type == TE_SLICE_BEGIN && timeline->observer.begin)
		timeline->observer.begin(timeline->observer.context, item, te, kind);
	if (item->te_type == TE_SLICE_BEGIN)
		begin_slice(timeline, item, te, kind, thread);
	else
		take_single(timeline, item, kind, item->time, thread);
}

static void begin_irq(struct open_irq *irq, uint64_t time, int64_t number, struct text name)
{
	irq->start = time;
	irq->number = number;
	copy_text(irq->name, sizeof(irq->name), name.start, name.size);
}

/* Adds the time from @start to @item, which was taken from @thread, to a count of the CPU's. */
static void count_irq_time(struct timeline *timeline, const struct item *item,
			   const struct thread *thread, uint64_t start, enum cpu_count count)
{
	if (timeline_has_thread(timeline, thread))
		timeline->cpus[item->cpu].counts[count] += timeline_overlap(timeline, start,
									    item->time);
}

/* Ends @irq at @item. @kind is SLICE_SOFTIRQ, or SLICE_IRQ for a handler that has been popped. */
static void end_irq(struct timeline *timeline, const struct item *item, struct open_irq *irq,
		    enum slice_kind kind)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	struct thread *thread = timeline_thread(timeline, item->tid);
	struct slice *slice = new_slice(timeline, kind, irq->start, item->time, thread);

	if (kind == SLICE_SOFTIRQ) {
		count_irq_time(timeline, item, thread, irq->start, CPU_SOFTIRQ_NS);
		slice->start = cpu->softirq_progress.first_start;
		slice->duration += cpu->softirq_progress.earlier_ns;
	} else if (!cpu->irq_depth) {
		/* The outermost handler's time includes the others'. */
		count_irq_time(timeline, item, thread, irq->start, CPU_IRQ_NS);
	}
	slice->cpu = item->cpu;
	track_event_init(&slice->te, TE_SLICE_BEGIN, text_of(irq->name));
	if (irq->number >= 0)
		track_event_add_int(&slice->te, STR_ID, irq->number);
	notify_observer(timeline, slice);
	irq->start = 0;
}

static void run_softirq(struct timeline_cpu *cpu, uint64_t time, struct softirq_progress progress)
{
	cpu->softirq_progress = progress;
	begin_irq(&cpu->softirq, time, NO_IRQ_NUMBER, text_of(softirq_name(progress.vector)));
}

void slices_switch_softirq(struct timeline *timeline, const struct item *item, struct thread *prev,
			   struct thread *next)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	if (cpu->softirq.start && prev->tid) {
		count_irq_time(timeline, item, prev, cpu->softirq.start, CPU_SOFTIRQ_NS);
		prev->paused_softirq = cpu->softirq_progress;
		prev->paused_softirq.earlier_ns += item->time - cpu->softirq.start;
		cpu->softirq.start = 0;
	}
	if (next->paused_softirq.first_start)
		run_softirq(cpu, item->time, next->paused_softirq);
	next->paused_softirq.first_start = 0;
}

/*
 * Our writer ends a preempted softirq's slice just after the switch, and begins another after the
 * switch back. These two functions ignore both, so that the softirq counts once.
 */
static void take_softirq_entry(struct timeline *timeline, const struct item *item)
{
	const uint64_t vector = fields_of(item->body).value[SOFTIRQ_ENTRY_VEC];
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	if (cpu->softirq.start && cpu->softirq_progress.earlier_ns &&
	    cpu->softirq_progress.vector == vector)
		return;
	run_softirq(cpu, item->time, (struct softirq_progress){ vector, item->time, 0 });
}

static void take_softirq_exit(struct timeline *timeline, const struct item *item)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	if (cpu->softirq.start && !timeline_thread(timeline, item->tid)->paused_softirq.first_start)
		end_irq(timeline, item, &cpu->softirq, SLICE_SOFTIRQ);
}

static void count_ipi(struct timeline *timeline, const struct item *item)
{
	increment_count(timeline, timeline_thread(timeline, item->tid), item->time, item->cpu,
			CPU_IPIS);
}

static void take_irq_entry(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const struct text name = fields.bytes[IRQ_HANDLER_ENTRY_NAME];
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	int64_t number = NO_IRQ_NUMBER;

	/* Our writer shows IPIs and the local timer as handlers without a number. */
	if (fields_have(&fields, IRQ_HANDLER_ENTRY_IRQ))
		number = (int32_t)fields.value[IRQ_HANDLER_ENTRY_IRQ];
	else if (!text_is(name, "local_timer"))
		count_ipi(timeline, item);
	if (cpu->irq_depth < MAX_OPEN_IRQS)
		begin_irq(&cpu->irqs[cpu->irq_depth++], item->time, number, name);
}

/* Returns the name that the traced machine has for the system call @number. */
static struct call_name name_of_syscall(const struct timeline *timeline, int64_t number)
{
	const char *machine = timeline_metadata(timeline)->info.system.machine;

	return syscall_name(syscall_of_number(abi_of_machine(machine), number));
}

/* Only another recorder writes sys_enter and sys_exit. Our own system calls are track events. */
static void take_sys_enter(struct timeline *timeline, const struct item *item)
{
	const int64_t number = (int64_t)fields_of(item->body).value[SYS_ENTER_ID];
	const struct call_name name = name_of_syscall(timeline, number);
	struct thread *thread = timeline_thread(timeline, item->tid);

	enter_syscall(timeline, thread, text_of(name.text), item->time);
	thread->syscall_start = item->time;
	thread->syscall_number = number;
}

static void take_sys_exit(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const int64_t number = (int64_t)fields.value[SYS_EXIT_ID];
	const int64_t result = (int64_t)fields.value[SYS_EXIT_RET];
	struct thread *thread = timeline_thread(timeline, item->tid);

	if (thread->syscall_start && thread->syscall_number == number) {
		const struct call_name name = name_of_syscall(timeline, number);
		struct slice *slice = new_slice(timeline, SLICE_SYSCALL, thread->syscall_start,
						item->time, thread);

		track_event_init(&slice->te, TE_SLICE_BEGIN, text_of(name.text));
		track_event_add_int(&slice->te, STR_RET, result);
		if (errno_name(result))
			track_event_add_flag(&slice->te, STR_ERRNO);
		notify_observer(timeline, slice);
	}
	thread->syscall_start = 0;
	thread->is_in_futex = false;
}

void slices_take_ftrace(struct timeline *timeline, const struct item *item)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	switch (item->ftrace_type) {
	case FTRACE_EVENT_IRQ_HANDLER_ENTRY:
		take_irq_entry(timeline, item);
		break;
	case FTRACE_EVENT_IRQ_HANDLER_EXIT:
		if (!cpu->irq_depth)
			break;
		cpu->irq_depth--;
		end_irq(timeline, item, &cpu->irqs[cpu->irq_depth], SLICE_IRQ);
		break;
	case FTRACE_EVENT_SOFTIRQ_ENTRY:
		take_softirq_entry(timeline, item);
		break;
	case FTRACE_EVENT_SOFTIRQ_EXIT:
		take_softirq_exit(timeline, item);
		break;
	case FTRACE_EVENT_IPI_ENTRY:
		count_ipi(timeline, item);
		break;
	case FTRACE_EVENT_SYS_ENTER:
		take_sys_enter(timeline, item);
		break;
	case FTRACE_EVENT_SYS_EXIT:
		take_sys_exit(timeline, item);
		break;
	default:
		break;
	}
}

void slices_finish(struct timeline *timeline)
{
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;

		while (track->depth)
			end_slice(timeline, track, timeline_metadata(timeline)->end, NULL);
	}
}

void slices_destroy(struct timeline *timeline)
{
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;

		for (size_t i = 0; i < open_slice_count(track); i++)
			sequence_state_put(track->open[i].seq_state);
		for (size_t i = 0; i < track->room; i++)
			free(track->open[i].event);
		free(track->open);
		free(track->data);
	}
}
