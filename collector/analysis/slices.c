// SPDX-License-Identifier: MIT
#include "analysis/slices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/syscalls.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"

/* Field numbers in proto/trace.proto. */
enum { CALL_NUMBER = 1, CALL_RESULT };

enum slice_kind slice_kind_of(const struct track_event *beginning, const struct track *track)
{
	static const uint8_t by_category[STR_COUNT] = {
		[STR_MARKER] = SLICE_MARKER,
		[STR_USER] = SLICE_MARKER,
		[STR_PROBE] = SLICE_PROBE,
		[STR_WORKQUEUE] = SLICE_WORK,
	};
	static const uint8_t by_name[STR_COUNT] = {
		[STR_KMALLOC] = SLICE_ALLOC,	 [STR_CACHE_ALLOC] = SLICE_ALLOC,
		[STR_PAGE_ALLOC] = SLICE_ALLOC,	 [STR_KFREE] = SLICE_FREE,
		[STR_CACHE_FREE] = SLICE_FREE,	 [STR_PAGE_FREE] = SLICE_FREE,
		[STR_PAGE_FAULT] = SLICE_FAULT,	 [STR_MINOR_FAULT] = SLICE_FAULT,
		[STR_MAJOR_FAULT] = SLICE_FAULT, [STR_RECLAIM] = SLICE_RECLAIM,
		[STR_LOCK_WAIT] = SLICE_LOCK,	 [STR_EVENTS_LOST] = SLICE_GAP,
	};

	if (beginning->category)
		return by_category[beginning->category];
	if (track->is_of_thread && text_starts_with(beginning->name.text, "sys_"))
		return SLICE_SYSCALL;
	return track_event_has(beginning, STR_SECTOR) ? SLICE_REQUEST : by_name[beginning->name.id];
}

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

static void announce(struct timeline *timeline, const struct slice *slice)
{
	const struct observer *observer = &timeline->observer;
	const struct thread *thread = slice->thread;
	struct thread owner;

	if (!observer->slice)
		return;
	if (!thread && slice->track) {
		const bool is_request = slice->kind == SLICE_REQUEST;

		owner.pid = is_request ? (uint32_t)track_event_find(&slice->te, STR_PID)->number :
					 slice->track->pid;
		owner.tid = is_request ? (uint32_t)track_event_find(&slice->te, STR_TID)->number :
					 0;
		thread = &owner;
	}
	/* Anyone may free what the chosen ones have allocated, and a gap concerns them all. */
	if (timeline_counts(timeline, thread, slice->start) ||
	    (slice->kind == SLICE_FREE && slice->start < timeline->scope.to) ||
	    (slice->kind == SLICE_GAP &&
	     timeline_overlap(timeline, slice->start, slice->start + slice->duration + 1)))
		observer->slice(observer->context, slice);
}

static void count_beginning(struct timeline *timeline, struct thread *thread, enum slice_kind kind,
			    struct text name, uint64_t time)
{
	if (!thread || (kind != SLICE_SYSCALL && kind != SLICE_FAULT))
		return;
	if (kind == SLICE_SYSCALL)
		thread->is_in_futex = text_starts_with(name, "sys_futex");
	if (timeline_counts(timeline, thread, time))
		timeline->cpus[thread->cpu]
			.counts[kind == SLICE_FAULT ? CPU_FAULTS : CPU_SYSCALLS]++;
}

static void read_clocks(const struct thread *thread, uint64_t time, uint64_t *clocks)
{
	memcpy(clocks, thread->clocks, sizeof(thread->clocks));
	clocks[thread->state] += time - thread->since;
}

static bool is_inside_flow(const struct track *track)
{
	return track->depth && track->open[MIN(track->depth, MAX_SLICE_DEPTH) - 1].is_in_flow;
}

static void begin_slice(struct timeline *timeline, const struct item *item, struct thread *thread,
			enum slice_kind kind)
{
	struct track *track = item->track;
	const bool is_in_flow = timeline->slice.te.has_flow || is_inside_flow(track);
	struct open_mark *open;

	if (++track->depth > MAX_SLICE_DEPTH)
		return;
	if (track->depth > track->room)
		track->open = make_room(track->open, track->room++, sizeof(*track->open));
	open = &track->open[track->depth - 1];
	if (open->room <= item->body.size) {
		open->event = xreallocarray(open->event, open->room, item->body.size + 1, 1);
		open->room = item->body.size + 1;
	}
	memcpy(open->event, item->body.start, item->body.size);
	open->size = item->body.size;
	open->seq_state = sequence_state_get(item->seq_state);
	open->start = item->time;
	open->kind = kind;
	open->is_in_flow = is_in_flow;
	open->flow = timeline->slice.te.has_flow || track->depth == 1 ? timeline->slice.te.flow :
									open[-1].flow;
	open->is_derived = item->is_derived;
	if (thread)
		read_clocks(thread, item->time, open->clocks);
}

void open_slice_track_event(const struct open_mark *open, struct track_event *te)
{
	track_event_init(te, TE_SLICE_BEGIN, text_of(""));
	sequence_state_read(open->seq_state, (struct text){ open->event, open->size }, te);
}

/* @end is NULL if the file has ended first. */
static void end_slice(struct timeline *timeline, struct track *track, uint64_t time,
		      const struct item *end)
{
	struct thread *thread = (track->parent ? track->parent : track)->thread;
	const struct open_mark *open;
	struct slice *slice;

	if (track->depth-- > MAX_SLICE_DEPTH)
		return;
	open = &track->open[track->depth];
	if (thread && open->kind == SLICE_SYSCALL)
		thread->is_in_futex = false;
	if (timeline->observer.slice) {
		slice = new_slice(timeline, open->kind, open->start, time, thread);
		slice->track = track;
		slice->is_inside_flow = is_inside_flow(track);
		slice->is_inside_own_flow = slice->is_inside_flow && open[-1].flow == open->flow;
		if (thread)
			read_clocks(thread, time, slice->spent);
		for (enum thread_state state = 0; thread && state < THREAD_STATES; state++)
			slice->spent[state] -= open->clocks[state];
		open_slice_track_event(open, &slice->te);
		if (end)
			sequence_state_read(end->seq_state, end->body, &slice->te);
		else
			track_event_add_flag(&slice->te, STR_CUT);
		announce(timeline, slice);
	}
	sequence_state_put(open->seq_state);
}

void slices_take_mark(struct timeline *timeline, const struct item *item)
{
	struct thread *thread = timeline_owner(timeline, item);
	struct track_event *te = &timeline->slice.te;
	uint64_t start = item->time;
	enum slice_kind kind;

	if (item->mark_type == TE_COUNTER)
		return;
	if (item->mark_type == TE_SLICE_END && item->track->depth) {
		end_slice(timeline, item->track, item->time, item);
		return;
	}
	item_track_event(item, te);
	kind = slice_kind_of(te, item->track);
	if (item->mark_type == TE_SLICE_END) {
		if (!track_event_has(te, STR_WAIT_NS))
			return;
		kind = SLICE_WAIT;
		start -= MIN(start, (uint64_t)track_event_find(te, STR_WAIT_NS)->number);
	}
	count_beginning(timeline, thread, kind, te->name.text, item->time);
	if (item->mark_type == TE_SLICE_BEGIN) {
		begin_slice(timeline, item, thread, kind);
		return;
	}
	new_slice(timeline, kind, start, item->time, thread)->track = item->track;
	announce(timeline, &timeline->slice);
}

static void begin_irq(struct open_irq *irq, uint64_t time, int64_t number, struct text name)
{
	irq->start = time;
	irq->number = number;
	copy_text(irq->name, sizeof(irq->name), name.start, name.size);
}

static void end_irq(struct timeline *timeline, const struct item *item, struct open_irq *irq,
		    enum slice_kind kind)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];
	struct thread *thread = timeline_thread(timeline, item->tid);
	struct slice *slice = new_slice(timeline, kind, irq->start, item->time, thread);

	if ((kind == SLICE_SOFTIRQ || !cpu->irq_depth) &&
	    scope_has_task(&timeline->scope, thread->pid, thread->tid))
		cpu->counts[kind == SLICE_IRQ ? CPU_IRQ_NS : CPU_SOFTIRQ_NS] +=
			timeline_overlap(timeline, irq->start, item->time);
	slice->cpu = item->cpu;
	track_event_init(&slice->te, TE_SLICE_BEGIN, text_of(irq->name));
	if (irq->number >= 0)
		track_event_add_int(&slice->te, STR_ID, irq->number);
	announce(timeline, slice);
	irq->start = 0;
}

static const char *softirq_name(uint64_t vector)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vector < ARRAY_SIZE(names) ? names[vector] : "UNKNOWN";
}

static void count_ipi(struct timeline *timeline, const struct item *item)
{
	if (timeline_counts(timeline, timeline_thread(timeline, item->tid), item->time))
		timeline->cpus[item->cpu].counts[CPU_IPIS]++;
}

static void take_irq_entry(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const bool has_number = fields_have(&fields, IRQ_HANDLER_ENTRY_IRQ);
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	if (!has_number && !text_is(fields.bytes[IRQ_HANDLER_ENTRY_NAME], "local_timer"))
		count_ipi(timeline, item);
	if (cpu->irq_depth < MAX_OPEN_IRQS)
		begin_irq(&cpu->irqs[cpu->irq_depth++], item->time,
			  has_number ? (int32_t)fields.value[IRQ_HANDLER_ENTRY_IRQ] : -1,
			  fields.bytes[IRQ_HANDLER_ENTRY_NAME]);
}

static void take_call(struct timeline *timeline, const struct item *item)
{
	const struct fields fields = fields_of(item->body);
	const int64_t number = (int64_t)fields.value[CALL_NUMBER],
		      result = (int64_t)fields.value[CALL_RESULT];
	const struct call_name name = syscall_name(syscall_of_number(
		abi_of_machine(timeline_metadata(timeline)->info.system.machine), number));
	struct thread *thread = timeline_thread(timeline, item->tid);
	struct slice *slice;

	if (item->number == FTRACE_EVENT_SYS_ENTER) {
		count_beginning(timeline, thread, SLICE_SYSCALL, text_of(name.text), item->time);
		thread->call_start = item->time;
		thread->call_number = number;
		return;
	}
	if (thread->call_start && thread->call_number == number) {
		slice = new_slice(timeline, SLICE_SYSCALL, thread->call_start, item->time, thread);
		track_event_init(&slice->te, TE_SLICE_BEGIN, text_of(name.text));
		track_event_add_int(&slice->te, STR_RET, result);
		if (errno_name(result))
			track_event_add_flag(&slice->te, STR_ERRNO);
		announce(timeline, slice);
	}
	thread->call_start = 0;
	thread->is_in_futex = false;
}

void slices_take_kernel(struct timeline *timeline, const struct item *item)
{
	struct timeline_cpu *cpu = &timeline->cpus[item->cpu];

	switch (item->number) {
	case FTRACE_EVENT_IRQ_HANDLER_ENTRY:
		take_irq_entry(timeline, item);
		break;
	case FTRACE_EVENT_IRQ_HANDLER_EXIT:
		if (cpu->irq_depth)
			end_irq(timeline, item, &cpu->irqs[--cpu->irq_depth], SLICE_IRQ);
		break;
	case FTRACE_EVENT_SOFTIRQ_ENTRY:
		cpu->softirq_vector = fields_of(item->body).value[SOFTIRQ_ENTRY_VEC];
		begin_irq(&cpu->softirq, item->time, -1,
			  text_of(softirq_name(cpu->softirq_vector)));
		break;
	case FTRACE_EVENT_SOFTIRQ_EXIT:
		if (cpu->softirq.start)
			end_irq(timeline, item, &cpu->softirq, SLICE_SOFTIRQ);
		break;
	case FTRACE_EVENT_IPI_ENTRY:
		count_ipi(timeline, item);
		break;
	case FTRACE_EVENT_SYS_ENTER:
	case FTRACE_EVENT_SYS_EXIT:
		take_call(timeline, item);
		break;
	default:
		break;
	}
}

void slices_finish(struct timeline *timeline)
{
	map_for_each(&timeline->reader.unpacker.tracks, entry)
		for (struct track *track = entry->pointer; track->depth;)
			end_slice(timeline, track, timeline_metadata(timeline)->end, NULL);
}

void slices_destroy(struct timeline *timeline)
{
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		struct track *track = entry->pointer;

		for (size_t i = 0; i < track->room; i++) {
			if (i < track->depth)
				sequence_state_put(track->open[i].seq_state);
			free(track->open[i].event);
		}
		free(track->open);
		free(track->data);
	}
}
