// SPDX-License-Identifier: MIT
/* Gives each kind of item the name and the arguments that `print` shows, and filters them. */
#include "reports/event_list.h"

#include "analysis/slices.h"
#include "model/track_names.h"
#include "reader/fields.h"
#include "trace.numbers.h"

static void add_number(struct listed_event *event, const char *name, int64_t number)
{
	const struct annotation annotation = { .name.text = text_of(name), .number = number };

	track_event_add(&event->te, annotation);
}

static void add_text(struct listed_event *event, const char *name, struct text text)
{
	const struct annotation annotation = {
		.name.text = text_of(name),
		.kind = VALUE_STRING,
		.value.text = text,
	};

	track_event_add(&event->te, annotation);
}

/* Returns the letters that ftrace shows for a prev_state. */
static const char *state_letters(uint32_t state)
{
	static const char *const by_bit[] = { "S", "D", "T", "t", "X", "Z", "P", "I", "R+" };

	for (size_t bit = 0; bit < ARRAY_SIZE(by_bit); bit++)
		if (state & (1u << bit))
			return by_bit[bit];
	return "R";
}

static void describe_switch(struct listed_event *event, const struct item *item)
{
	event->name = event_table[RS_SWITCH].name;
	add_text(event, "prev_state", text_of(state_letters(item->prev_state)));
	add_text(event, "next_comm", item->body);
	add_number(event, "next_pid", item->target_tid);
	add_number(event, "next_prio", item->prio);
}

static void describe_waking(struct listed_event *event, const struct item *item)
{
	event->name = event_table[RS_WAKING].name;
	add_text(event, "comm", item->body);
	add_number(event, "pid", item->target_tid);
	add_number(event, "prio", item->prio);
	add_number(event, "target_cpu", item->target_cpu);
	if (item->irq_context & RS_IN_HARDIRQ)
		add_text(event, "from", text_of("irq"));
	else if (item->irq_context)
		add_text(event, "from", text_of("softirq"));
}

/* Takes the names from proto/trace.proto. Returns false for an event that is not in that file. */
static bool describe_ftrace(struct listed_event *event, const struct item *item)
{
	const uint32_t type = item->ftrace_type;
	const ProtobufCFieldDescriptor *message =
		protobuf_c_message_descriptor_get_field(&pb__ftrace_event__descriptor, type);

	if (!message || !message->descriptor)
		return false;
	event->name = message->name;
	if (type == FTRACE_EVENT_MARK_VICTIM)
		event->name = event_table[RS_OOM_KILL].name;
	if (type == FTRACE_EVENT_SYS_ENTER || type == FTRACE_EVENT_SYS_EXIT)
		event->group = slice_kinds[SLICE_SYSCALL].group;

	for_each_field(field, item->body) {
		const ProtobufCFieldDescriptor *known =
			protobuf_c_message_descriptor_get_field(message->descriptor, field.number);

		if (!known)
			continue;
		if (type == FTRACE_EVENT_SCHED_BLOCKED_REASON &&
		    field.number == SCHED_BLOCKED_REASON_CALLER) {
			const struct interned_string symbol = sequence_state_string(
				item->seq_state, INTERNED_DATA_KERNEL_SYMBOLS, field.value);

			add_text(event, known->name, symbol.text);
		} else if (known->type == PROTOBUF_C_TYPE_STRING) {
			add_text(event, known->name, field.bytes);
		} else {
			add_number(event, known->name, (int64_t)field.value);
		}
	}
	return true;
}

/* Returns the event that the writer turns into @item, if that has another name; or 0. */
static enum rs_type source_of_ftrace(const struct timeline *timeline, const struct item *item)
{
	const struct timeline_cpu *cpu = &timeline->cpus[MIN(item->cpu, timeline->cpu_limit - 1)];
	const struct open_irq *open = &cpu->irqs[MAX(cpu->irq_depth, 1) - 1];

	/* The local timer and the IPIs are handlers without a number. */
	if (item->ftrace_type == FTRACE_EVENT_IRQ_HANDLER_ENTRY) {
		const struct fields fields = fields_of(item->body);

		if (fields_have(&fields, IRQ_HANDLER_ENTRY_IRQ))
			return 0;
		if (text_is(fields.bytes[IRQ_HANDLER_ENTRY_NAME], "local_timer"))
			return RS_TIMER_ENTRY;
		return RS_IPI_ENTRY;
	}
	if (item->ftrace_type == FTRACE_EVENT_IRQ_HANDLER_EXIT && cpu->irq_depth &&
	    open->number < 0) {
		if (!strcmp(open->name, "local_timer"))
			return RS_TIMER_EXIT;
		return RS_IPI_EXIT;
	}
	if (item->ftrace_type == FTRACE_EVENT_SCHED_PROCESS_FORK)
		return RS_TASK_NEW;
	return 0;
}

/* Returns the event whose values are on the counter's @track. */
static enum rs_type source_of_counter(const struct track *track)
{
	const char *parent = track->parent && !track->pid ? track->parent->name : "";
	const char *after_machine = strstr(parent, ": ");

	if (after_machine)
		parent = after_machine + strlen(": ");
	if (!strcmp(parent, NETWORK_TRACK))
		return strstr(track->name, " received") ? RS_NET_RECEIVE : RS_NET_TRANSMIT;
	if (!strcmp(parent, THERMAL_TRACK))
		return strstr(track->name, TEMPERATURE_SUFFIX) ? RS_TEMPERATURE : RS_COOLING;
	if (!strcmp(parent, POLLS_TRACK))
		return RS_POLL;
	return track->unit == UNIT_BYTES ? RS_MEMORY : RS_MARKER;
}

/* A counter is named by its track, and its value becomes an argument. */
static void describe_counter(struct listed_event *event, const struct track *track)
{
	struct track_event *te = &event->te;

	event->name = "counter";
	event->source = source_of_counter(track);
	event->group = event_table[event->source].group;
	te->name.text = text_of(track->name);
	te->value.name.text = text_of("value");
	track_event_add(te, te->value);
}

/*
 * Gives a trace event its own name and fields again, even if it has become one end of a slice.
 * Returns false if it is no event, but the end of a slice that was cut.
 */
static bool describe_tracepoint(struct event_list *list, const struct item *item)
{
	struct listed_event *event = &list->event;
	struct track_event *te = &event->te;
	struct text name = te->name.text;
	size_t kept = 0;

	if (item->te_type == TE_SLICE_END && !track_event_has(te, STR_ENDED_BY))
		return false;
	for (size_t i = 0; i < te->annotation_count; i++) {
		struct annotation each = te->annotations[i];

		if (text_starts_with(each.name.text, END_PREFIX))
			text_skip(&each.name.text, strlen(END_PREFIX));
		if (each.name.id == STR_BEGAN_BY || each.name.id == STR_ENDED_BY)
			name = each.value.text;
		else if (each.kind != VALUE_BOOL) /* That is a flag of the writer's. */
			te->annotations[kept++] = each;
	}
	te->annotation_count = kept;
	te->name.text.size = 0;
	copy_text(list->tracepoint_name, sizeof(list->tracepoint_name), name.start, name.size);
	event->name = list->tracepoint_name;
	if (!event->thread)
		event->cpu = cpu_of_track(item->track);
	return true;
}

static bool describe_track_event(struct event_list *list, const struct item *item)
{
	struct listed_event *event = &list->event;
	const struct track *track = item->track;
	struct track_event *te = &event->te;
	enum slice_kind kind = SLICE_WAIT;

	/* A track event has no CPU of its own. */
	event->cpu = NO_CPU;
	if (event->thread && event->thread->state != STATE_UNKNOWN)
		event->cpu = event->thread->cpu;

	/* An end takes the name and the category of its begin, but not its arguments. */
	if (item->te_type == TE_SLICE_END && track->depth && track->depth <= MAX_SLICE_DEPTH) {
		open_slice_track_event(&track->open[track->depth - 1], te);
		te->annotation_count = 0;
		event->ends_slice = true;
		event->duration = item->time - track->open[track->depth - 1].start;
	}
	sequence_state_decode(item->seq_state, item->body, te);
	if (te->category == STR_TRACEPOINT)
		return describe_tracepoint(list, item);

	if (!track_event_has(te, STR_WAIT_NS))
		kind = slice_kind_of(te, track->is_thread);
	event->group = slice_kinds[kind].group;
	event->name = slice_event_name(kind, item->te_type);
	if (!event->thread && (kind == SLICE_WORK || !strcmp(event->group, "timer")))
		event->cpu = cpu_of_track(track);
	if (kind == SLICE_MARKER)
		event->source = RS_MARKER;
	else if (kind == SLICE_OTHER && te->name.id == STR_SUSPENDED)
		event->source = RS_SLEEP;
	else if (kind == SLICE_FAULT && item->te_type == TE_INSTANT)
		event->source = RS_FAULT_END;
	if (!event->name) {
		event->name = static_strings[te->name.id];
		te->name.text.size = 0;
	} else if (item->te_type == TE_COUNTER) {
		describe_counter(event, track);
	}
	return true;
}

/* Fills in @list->event from @item. Returns false if the item is not an event to list. */
static bool describe(struct event_list *list, const struct item *item)
{
	struct listed_event *event = &list->event;

	event->time = item->time;
	event->thread = timeline_owner(list->timeline, item);
	event->target = NULL;
	event->group = "";
	event->source = 0;
	event->ends_slice = false;
	event->cpu = item->cpu;
	track_event_init(&event->te, TE_INSTANT, text_of(""));

	switch (item->kind) {
	case ITEM_SWITCH:
		event->target = timeline_thread(list->timeline, item->target_tid);
		describe_switch(event, item);
		return true;
	case ITEM_WAKING:
		event->target = timeline_thread(list->timeline, item->target_tid);
		describe_waking(event, item);
		return true;
	case ITEM_FTRACE:
		event->source = source_of_ftrace(list->timeline, item);
		return describe_ftrace(event, item);
	case ITEM_SAMPLE:
		event->name = "sample";
		event->group = "stacks";
		callstack_describe(item->stack, reader_shows_lines(&list->timeline->reader),
				   list->stack_text, sizeof(list->stack_text));
		add_text(event, "stack", text_of(list->stack_text));
		return true;
	case ITEM_MEMORY:
		event->name = event_table[RS_RSS].name;
		event->cpu = NO_CPU;
		add_number(event, "rss_kb",
			   (int64_t)fields_of(item->body).value[PROCESS_STATS_PROCESS_VM_RSS_KB]);
		return true;
	case ITEM_TRACK_EVENT:
		return !item->is_derived && describe_track_event(list, item);
	default:
		return false;
	}
}

static const char *group_of(const struct listed_event *event)
{
	if (*event->group)
		return event->group;
	if (event->source)
		return event_table[event->source].group;
	for_each_event_type(type)
		if (!strcmp(event_table[type].name, event->name))
			return event_table[type].group;
	return "";
}

static bool passes_patterns(struct event_filter *filter, const struct listed_event *event)
{
	char slice_name[MAX_FRAME_NAME];
	const char *names[4];
	size_t count = 0;

	if (!filter->pattern_count)
		return true;
	if (event->te.category == STR_TRACEPOINT)
		return event_filter_passes_tracepoint(filter, event->name);
	copy_text(slice_name, sizeof(slice_name), event->te.name.text.start,
		  event->te.name.text.size);
	names[count++] = event->name;
	names[count++] = slice_name;
	names[count++] = group_of(event);
	if (event->source)
		names[count++] = event_table[event->source].name;
	return event_filter_passes(filter, names, count);
}

/* Returns whether the scope has the event's thread, its target, or the process of its track. */
static bool concerns_scope(const struct timeline *timeline, const struct listed_event *event,
			   const struct item *item)
{
	if (timeline_has_thread(timeline, event->thread) ||
	    timeline_has_thread(timeline, event->target))
		return true;
	return !event->thread && item->kind == ITEM_TRACK_EVENT &&
	       timeline_has_task(timeline, item->track->pid, 0);
}

static bool is_wanted(const struct event_list *list, const struct item *item)
{
	struct event_filter *filter = list->filter;
	const struct listed_event *event = &list->event;

	/* The patterns come first, so that they learn which names the trace has. */
	if (!passes_patterns(filter, event))
		return false;
	return scope_has_cpu(&list->timeline->scope, (uint32_t)event->cpu) &&
	       concerns_scope(list->timeline, event, item);
}

const struct listed_event *event_list_next(struct event_list *list)
{
	struct timeline *timeline = list->timeline;

	for (;;) {
		const struct item *item;

		/* An event shows the threads as they were before it, so its item is taken late. */
		if (list->item)
			timeline_take(timeline, list->item);
		item = reader_next(&timeline->reader);
		list->item = item;
		if (!item || item->time >= timeline->scope.to)
			return NULL;
		if (item->time >= timeline->scope.from && describe(list, item) &&
		    is_wanted(list, item))
			return &list->event;
	}
}
