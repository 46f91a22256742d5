// SPDX-License-Identifier: MIT
/* Follows what runs on each CPU besides plain threads, and on whose behalf it does so. */
#include "explain/past.h"
#include "reader/fields.h"
#include "trace.numbers.h"

/* A softirq or a work item may be requested by another, and so on for ever. */
#define MAX_CONTEXT_DEPTH 8
/* A work item that is cancelled never starts, and so is never forgotten by itself. */
#define MAX_QUEUED_WORK 65536

static bool is_in_handler(const struct past *past, uint16_t cpu)
{
	return past->timeline->cpus[cpu].irq_depth || past->cpus[cpu].in_handler.callback.name;
}

static bool is_timer_callback(const struct callback *callback)
{
	return callback->name && (callback->kind == SLICE_HRTIMER || callback->kind == SLICE_TIMER);
}

static void describe_timer(struct context *context, const struct callback *callback)
{
	context->kind = WAKER_TIMER;
	context->name = callback->name;
	context->due = callback->due;
	context->is_inexact = callback->is_inexact;
	context->requester = NULL;
}

/* Returns the innermost handler, unless a timer's function runs within that. Otherwise NULL. */
static const struct handler *innermost_handler(const struct past *past, uint16_t number)
{
	const size_t depth = past->timeline->cpus[number].irq_depth;
	const struct past_cpu *cpu = &past->cpus[number];
	const struct callback *callback = &cpu->in_handler.callback;

	if (!depth || (callback->name && callback->start >= cpu->handlers[depth - 1].start))
		return NULL;
	return &cpu->handlers[depth - 1];
}

const char *past_hard_irq(const struct past *past, uint16_t cpu)
{
	const struct handler *handler = innermost_handler(past, cpu);

	if (handler)
		return handler->name;
	return past->cpus[cpu].in_handler.callback.name;
}

static struct context in_handler(const struct handler *handler, uint16_t cpu, uint64_t time)
{
	static const char *const timers[] = { "*timer*", "twd", "*tick*", NULL };

	if (!handler->name)
		return (struct context){ .kind = WAKER_UNKNOWN, .cpu = cpu, .since = time };
	if (matches_any(handler->name, timers))
		return (struct context){ .kind = WAKER_TIMER, .cpu = cpu, .since = handler->start };
	return (struct context){
		.kind = WAKER_IRQ, .cpu = cpu, .since = handler->start, .name = handler->name
	};
}

static struct context in_hard_irq(const struct past *past, uint16_t number, uint64_t time)
{
	const struct handler *handler = innermost_handler(past, number);
	const struct past_cpu *cpu = &past->cpus[number];
	struct context context = { .cpu = number, .since = cpu->in_handler.callback.start };

	if (handler)
		return in_handler(handler, number, time);
	/* The interrupt goes on for a moment after its handler has returned. */
	if (!cpu->in_handler.callback.name)
		return in_handler(&cpu->last_handler, number, time);
	describe_timer(&context, &cpu->in_handler.callback);
	return context;
}

struct context *past_last_handler(const struct past *past, uint16_t cpu, uint64_t time)
{
	const struct context context = in_handler(&past->cpus[cpu].last_handler, cpu, time);

	return context_new(&context);
}

static struct context in_softirq(const struct past *past, const struct past_thread *thread,
				 uint16_t cpu)
{
	const uint64_t vector = past->timeline->cpus[cpu].softirq_progress.vector;
	const struct callback *callback = &thread->running.callback;
	struct context context = { .kind = WAKER_SOFTIRQ, .cpu = cpu, .since = callback->start };

	if (past->timeline->cpus[cpu].softirq.start && thread->softirq) {
		context = *thread->softirq;
		if (vector == SOFTIRQ_TIMER || vector == SOFTIRQ_HRTIMER)
			describe_timer(&context, &(struct callback){ 0 });
	}
	if (is_timer_callback(callback)) {
		describe_timer(&context, callback);
	} else if (callback->queued) {
		context.since = callback->queued->since;
		context.requester = callback->queued->requester;
	}
	if (callback->name)
		context.name = callback->name;
	return context;
}

static struct context in_thread(struct past_thread *thread, uint16_t cpu, uint64_t time)
{
	struct context context = { .kind = WAKER_THREAD, .since = thread->woken_at };

	if (!thread->thread->tid)
		return (struct context){ .kind = WAKER_UNKNOWN, .cpu = cpu, .since = time };
	if (thread->work.name) {
		if (thread->work.queued)
			context = *thread->work.queued;
		else
			context.since = thread->work.start;
		context.kind = WAKER_WORK;
		context.name = thread->work.name;
	}
	context.cpu = cpu;
	context.thread = thread;
	return context;
}

/* The disk had finished by the time at which the code that completes its request was set off. */
static void describe_completion(struct context *context, const struct completion *completion)
{
	if (context->kind == WAKER_TIMER && context->due)
		context->since = context->due;
	if (context->since <= completion->issued || context->since > completion->time)
		context->since = completion->time;
	context->kind = WAKER_DISK;
	context->name = completion->disk;
	context->requester = NULL;
	context->due = completion->issued;
	context->queued = completion->queued;
	context->submitter = completion->submitter;
}

struct context *past_context(struct past *past, uint16_t number, uint64_t time,
			     uint32_t irq_context)
{
	struct past_cpu *cpu = &past->cpus[number];
	struct past_thread *thread = cpu->current ? cpu->current : &cpu->idle;
	const struct running *running = &thread->running;
	struct context context;

	if (is_in_handler(past, number) || irq_context & RS_IN_HARDIRQ) {
		context = in_hard_irq(past, number, time);
		running = &cpu->in_handler;
	} else if (running->callback.name ||
		   (past->timeline->cpus[number].softirq.start && thread->softirq)) {
		context = in_softirq(past, thread, number);
	} else if (irq_context & RS_IN_SOFTIRQ) {
		context = (struct context){ .kind = WAKER_UNKNOWN, .cpu = number, .since = time };
	} else {
		context = in_thread(thread, number, time);
	}
	if (running->completion.disk)
		describe_completion(&context, &running->completion);
	return context_new(&context);
}

/* Returns a softirq or a work item that is requested at @time, by what runs on @cpu. */
static struct context *new_request(struct past *past, struct context *like, uint16_t cpu,
				   uint64_t time)
{
	struct context *requester = past_context(past, cpu, time, 0);
	struct context *request;

	like->since = time;
	like->requester = requester;
	/* One that asks for itself again is still at work on the first request. */
	if (requester->kind == like->kind && requester->name == like->name) {
		like->since = requester->since;
		like->requester = requester->requester;
	}
	if (like->requester && like->requester->depth >= MAX_CONTEXT_DEPTH)
		like->requester = NULL;
	request = context_new(like);
	context_put(requester);
	return request;
}

static struct context describe_softirq(uint16_t cpu, uint64_t vector)
{
	return (struct context){
		.kind = WAKER_SOFTIRQ,
		.cpu = cpu,
		.name = softirq_name(vector),
		.is_network = vector == SOFTIRQ_NET_RX || vector == SOFTIRQ_NET_TX,
	};
}

static void raise_softirq(struct past *past, const struct item *item)
{
	const uint64_t vector = fields_of(item->body).value[SOFTIRQ_RAISE_VEC];
	struct context softirq = describe_softirq(item->cpu, vector);
	struct past_cpu *cpu = &past->cpus[item->cpu];

	if (vector < NR_SOFTIRQS && !cpu->raised[vector])
		cpu->raised[vector] = new_request(past, &softirq, item->cpu, item->time);
}

/* Returns whether @thread runs @softirq at its own priority, and may be kept from that. */
static bool runs_as_thread(const struct past_thread *thread, const struct context *softirq)
{
	static const char *const daemons[] = { "ksoftirqd/*", "ktimer*", NULL };

	if (softirq->requester && softirq->requester->thread == thread)
		return true;
	return matches_any(thread->thread->name, daemons);
}

static void enter_softirq(struct past *past, const struct item *item)
{
	const struct softirq_progress *progress = &past->timeline->cpus[item->cpu].softirq_progress;
	struct context softirq = describe_softirq(item->cpu, progress->vector);
	struct past_cpu *cpu = &past->cpus[item->cpu];
	struct past_thread *thread = cpu->current;
	struct context *raised = NULL;

	/* On PREEMPT_RT, this may only resume one that was preempted. */
	if (!thread || progress->first_start != item->time)
		return;
	softirq.since = item->time;
	if (progress->vector < NR_SOFTIRQS && cpu->raised[progress->vector]) {
		raised = cpu->raised[progress->vector];
		cpu->raised[progress->vector] = NULL;
		softirq = *raised;
	} else if (thread == &cpu->idle && cpu->last_handler.name) {
		/* The trace has no raises, but nothing else could have done it. */
		raised = past_last_handler(past, item->cpu, item->time);
		softirq.requester = raised;
	}
	if (runs_as_thread(thread, &softirq))
		softirq.thread = thread;
	context_put(thread->softirq);
	thread->softirq = context_new(&softirq);
	thread->running.completion.disk = NULL;
	context_put(raised);
}

static void enter_handler(struct past *past, const struct item *item)
{
	const struct timeline_cpu *state = &past->timeline->cpus[item->cpu];
	const size_t top = state->irq_depth - 1;
	struct past_cpu *cpu = &past->cpus[item->cpu];

	cpu->handlers[top] = (struct handler){ past_name(past, text_of(state->irqs[top].name)),
					       item->time };
	cpu->in_handler.completion.disk = NULL;
}

void past_take_irq(struct past *past, const struct item *item)
{
	struct past_cpu *cpu = &past->cpus[item->cpu];

	switch (item->ftrace_type) {
	case FTRACE_EVENT_IRQ_HANDLER_ENTRY:
		enter_handler(past, item);
		break;
	case FTRACE_EVENT_IRQ_HANDLER_EXIT:
		cpu->last_handler =
			cpu->handlers[past->timeline->cpus[item->cpu].irq_depth % MAX_OPEN_IRQS];
		cpu->in_handler.completion.disk = NULL;
		break;
	case FTRACE_EVENT_SOFTIRQ_ENTRY:
		enter_softirq(past, item);
		break;
	case FTRACE_EVENT_SOFTIRQ_EXIT:
		if (cpu->current)
			cpu->current->running.completion.disk = NULL;
		break;
	default:
		raise_softirq(past, item);
		return;
	}
	past_update_cpu(past, item->cpu, item->time);
}

/*
 * What is woken next in this context has waited for the request. A thread that completes its own
 * request, as with zram, goes on to other things.
 */
static void join_completion(struct past *past)
{
	const uint16_t number = past->completion_cpu;
	struct past_cpu *cpu = &past->cpus[number];

	if (!past->completion.disk || past->completion.time != past->completion_event_time)
		return;
	if (is_in_handler(past, number))
		cpu->in_handler.completion = past->completion;
	else if (cpu->current && (cpu->current != past->completion.submitter ||
				  past->timeline->cpus[number].softirq.start))
		cpu->current->running.completion = past->completion;
}

void past_take_completion(struct past *past, const struct item *item)
{
	past->completion_event_time = item->time;
	past->completion_cpu = item->cpu;
	join_completion(past);
}

void past_take_request(struct past *past, const struct slice *slice)
{
	const uint64_t queued_ns = (uint64_t)slice_number(slice, STR_QUEUED_NS);
	const uint32_t tid = (uint32_t)slice_number(slice, STR_TID);

	past->completion = (struct completion){
		.disk = past_name(past, disk_of(slice)),
		.queued = slice->start - MIN(queued_ns, slice->start),
		.issued = slice->start,
		.time = slice->start + slice->duration,
	};
	if (tid)
		past->completion.submitter = past_of(timeline_thread(past->timeline, tid));
	join_completion(past);
}

/* Returns the CPU of a callback or a queueing, or -1 if the trace does not tell. */
static int cpu_of(const struct past *past, const struct track_event *te,
		  const struct thread *thread)
{
	const uint64_t cpu = (uint64_t)track_event_find(te, STR_CPU)->number;

	if (thread)
		return thread->cpu;
	if (!track_event_has(te, STR_CPU) || cpu >= past->timeline->cpu_limit)
		return -1;
	return (int)cpu;
}

/* Returns the place for a callback of @kind that is on the track of @thread, or else of @cpu. */
static struct callback *place_of(struct past *past, enum slice_kind kind, struct thread *thread,
				 uint16_t cpu)
{
	struct past_cpu *state = &past->cpus[cpu];

	if (thread && kind == SLICE_WORK && !past->timeline->cpus[cpu].softirq.start)
		return &past_of(thread)->work;
	if (thread)
		return &past_of(thread)->running.callback;
	/* Without the events of softirqs, an hrtimer is most likely in a hard interrupt. */
	if (is_in_handler(past, cpu) || !state->current ||
	    (kind == SLICE_HRTIMER && !past->timeline->cpus[cpu].softirq.start))
		return &state->in_handler.callback;
	return &state->current->running.callback;
}

static void update(struct past *past, struct thread *thread, uint16_t cpu, uint64_t time)
{
	if (thread)
		past_update_thread(past, past_of(thread), time);
	else
		past_update_cpu(past, cpu, time);
}

static bool is_refill(struct text function)
{
	return text_is(function, "sched_cfs_period_timer") ||
	       text_is(function, "sched_rt_period_timer") || text_is(function, "dl_task_timer");
}

/* Removes the work item that @te starts from the queue. Returns its reference, or NULL. */
static struct context *take_queued(struct past *past, const struct track_event *te)
{
	const uint64_t id = MAX((uint64_t)track_event_find(te, STR_WORK)->number, 1);
	struct context *queued = map_find(&past->queued_work, id)->pointer;

	map_remove(&past->queued_work, id);
	return queued;
}

void past_begin_callback(struct past *past, const struct item *item, const struct track_event *te,
			 enum slice_kind kind)
{
	struct thread *thread = track_root(item->track)->thread;
	const int cpu = cpu_of(past, te, thread);
	struct callback *callback;

	if (cpu < 0)
		return;
	callback = place_of(past, kind, thread, (uint16_t)cpu);
	context_put(callback->queued);
	*callback = (struct callback){ .name = past_name(past, te->name.text),
				       .kind = kind,
				       .start = item->time,
				       .is_inexact = track_event_has(te, STR_INEXACT) };
	if (track_event_has(te, STR_LATE_NS))
		callback->due = item->time - (uint64_t)track_event_find(te, STR_LATE_NS)->number;
	if (kind == SLICE_WORK)
		callback->queued = take_queued(past, te);
	if (kind == SLICE_HRTIMER && is_refill(te->name.text))
		past->last_refill = item->time;
	update(past, thread, (uint16_t)cpu, item->time);
}

/* Ends @callback if it is the one of @slice. What that has completed is over too. */
static bool end_if_same(struct running *running, struct callback *callback,
			const struct slice *slice)
{
	if (!callback->name || callback->start != slice->start || callback->kind != slice->kind)
		return false;
	context_put(callback->queued);
	*callback = (struct callback){ 0 };
	running->completion.disk = NULL;
	return true;
}

void past_end_callback(struct past *past, const struct slice *slice)
{
	const int number = cpu_of(past, &slice->te, slice->thread);
	struct past_thread *thread;
	struct past_cpu *cpu;

	if (number < 0)
		return;
	cpu = &past->cpus[number];
	thread = slice->thread ? past_of(slice->thread) : cpu->current;
	if (!end_if_same(&cpu->in_handler, &cpu->in_handler.callback, slice) && thread &&
	    !end_if_same(&thread->running, &thread->running.callback, slice))
		end_if_same(&thread->running, &thread->work, slice);
	update(past, slice->thread, (uint16_t)number, slice->start + slice->duration);
}

static void forget_queued_work(struct past *past)
{
	map_for_each(&past->queued_work, entry)
		context_put(entry->pointer);
	map_destroy(&past->queued_work);
	map_init(&past->queued_work);
}

void past_take_queued_work(struct past *past, const struct slice *slice)
{
	const uint64_t id = (uint64_t)slice_number(slice, STR_WORK);
	const int cpu = cpu_of(past, &slice->te, slice->thread);
	struct context work = { .kind = WAKER_WORK,
				.name = past_name(past, slice_text(slice, STR_FUNCTION)) };
	struct map_entry *entry;

	if (!id || cpu < 0)
		return;
	if (past->queued_work.count == MAX_QUEUED_WORK)
		forget_queued_work(past);
	entry = map_insert(&past->queued_work, id);
	context_put(entry->pointer);
	entry->pointer = new_request(past, &work, (uint16_t)cpu, slice->start);
}

void past_forget_requests(struct past *past)
{
	forget_queued_work(past);
	for (uint32_t number = 0; number < past->timeline->cpu_limit; number++) {
		struct past_cpu *cpu = &past->cpus[number];

		for (size_t vector = 0; vector < NR_SOFTIRQS; vector++) {
			context_put(cpu->raised[vector]);
			cpu->raised[vector] = NULL;
		}
		cpu->last_handler.name = NULL;
	}
}
