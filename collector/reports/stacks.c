// SPDX-License-Identifier: MIT
/* Reports the callstacks of one kind as a call tree, filtered and reshaped as the user asks. */
#include "reports/profile.h"

static const struct {
	const char *title;
	const char *unit;
	enum slice_kind slice; /* what carries such stacks; CPU stacks are in samples instead */
} stack_kinds[RS_STACK_KINDS] = {
	[RS_STACK_CPU] = { "On a CPU", "samples", SLICE_KINDS },
	[RS_STACK_OFFCPU] = { "Blocked", "ns", SLICE_WAIT },
	[RS_STACK_WAKER] = { "Wakers, by the waits that they ended", "ns", SLICE_WAIT },
	[RS_STACK_ALLOC] = { "Allocated by the kernel", "bytes", SLICE_ALLOC },
	[RS_STACK_LOCK] = { "Waiting for kernel locks", "ns", SLICE_LOCK },
	[RS_STACK_PROBE] = { "Probed calls", "calls", SLICE_PROBE },
	[RS_STACK_EVENT] = { "Trace events", "events", SLICE_TRACEPOINT },
};

struct stacks {
	const struct timeline *timeline;
	enum rs_stack_kind kind;
	struct profile profile;
};

static void add_weight(struct stacks *stacks, struct text thread, const struct callstack *stack,
		       uint64_t weight)
{
	if (stack && weight)
		profile_entry(&stacks->profile, thread, stack)->weight += weight;
}

static void take_item(void *context, const struct item *item, const struct thread *owner)
{
	struct stacks *stacks = context;

	if (item->kind == ITEM_SAMPLE && timeline_has_thread(stacks->timeline, owner) &&
	    scope_has_cpu(&stacks->timeline->scope, item->cpu))
		add_weight(stacks, text_of(thread_name(owner)), item->stack, 1);
}

static uint64_t weight_of(const struct slice *slice)
{
	if (slice->kind == SLICE_PROBE || slice->kind == SLICE_TRACEPOINT)
		return 1;
	if (slice->kind == SLICE_ALLOC)
		return (uint64_t)slice_number(slice, STR_BYTES);
	return slice->duration;
}

/* Returns the name of the thread that ended @wait. */
static struct text waker_name(const struct slice *wait)
{
	if (!track_event_has(&wait->te, STR_WAKER_TID))
		return text_of(FRAME_INTERRUPT);
	return slice_text(wait, STR_WAKER);
}

static void take_slice(void *context, const struct slice *slice)
{
	struct stacks *stacks = context;

	if (slice->kind != stack_kinds[stacks->kind].slice)
		return;
	if (stacks->kind == RS_STACK_WAKER)
		add_weight(stacks, waker_name(slice), slice_callstack(slice, STR_WAKER_STACK),
			   weight_of(slice));
	else
		add_weight(stacks, text_of(thread_name(slice->thread)),
			   slice_callstack(slice, STR_STACK), weight_of(slice));
	add_weight(stacks, text_of(thread_name(slice->thread)),
		   slice_callstack(slice, STR_END_STACK), 1);
}

/* Returns the kind that was asked for, or else the first of those in the mask @recorded. */
static enum rs_stack_kind choose_kind(const struct report_options *options, uint32_t recorded)
{
	if (options->stack_kind != ANY_STACK_KIND)
		return (enum rs_stack_kind)options->stack_kind;
	if (recorded)
		return (enum rs_stack_kind)__builtin_ctz(recorded);
	return RS_STACK_CPU;
}

int report_stacks(struct report *report, struct timeline *timeline,
		  const struct report_options *options)
{
	const uint32_t recorded = timeline_metadata(timeline)->info.stack_kinds;
	const enum rs_stack_kind kind = choose_kind(options, recorded);
	struct stacks stacks = { .timeline = timeline, .kind = kind };
	struct observer observer = { .context = &stacks };

	if (!(recorded & (1u << kind)))
		return fail("%s has no %s stacks.\nRecord with: --stacks %s", options->path,
			    stack_kind_names[kind], stack_kind_names[kind]);
	if (kind == RS_STACK_CPU)
		observer.item = take_item;
	else
		observer.slice = take_slice;
	profile_init(&stacks.profile);
	timeline_run(timeline, &observer);
	report_add_profile(report, &stacks.profile, options, stack_kinds[kind].title,
			   stack_kinds[kind].unit);
	profile_destroy(&stacks.profile);
	return 0;
}
