// SPDX-License-Identifier: MIT
#include "reports/listing.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "model/syscalls.h"
#include "perfetto/field_numbers.h"
#include "reader/fields.h"
#include "analysis/slices.h"

#define NO_CPU (-1)
#define NAME_WIDTH 16

struct line {
	const char *event;
	const char *group;
	int cpu;
	const struct thread *thread;
	const struct thread *subject; /* whom else it concerns */
	struct track_event te;
};

static void add_number(struct line *line, const char *name, int64_t number)
{
	track_event_add(&line->te,
			(struct annotation){ .name.text = text_of(name), .number = number });
}

static void add_text(struct line *line, const char *name, struct text text)
{
	track_event_add(&line->te, (struct annotation){ .name.text = text_of(name),
							.kind = VALUE_STRING,
							.value.text = text });
}

static const char *state_letters(uint32_t state)
{
	static const char *const letters[] = { "S", "D", "T", "t", "X", "Z", "P", "I", "R+" };

	return state & 0x1ff ? letters[__builtin_ctz(state)] : "R";
}

static void describe_sched(struct timeline *timeline, struct line *line, const struct item *item)
{
	const bool is_switch = item->kind == ITEM_SWITCH;

	line->event = event_table[is_switch ? RS_SWITCH : RS_WAKING].name;
	line->subject = timeline_thread(timeline, item->subject);
	if (is_switch)
		add_text(line, "prev_state", text_of(state_letters(item->state)));
	add_text(line, is_switch ? "next_comm" : "comm", item->body);
	add_number(line, is_switch ? "next_pid" : "pid", item->subject);
	add_number(line, is_switch ? "next_prio" : "prio", item->prio);
	if (!is_switch)
		add_number(line, "target_cpu", item->target_cpu);
	if (!is_switch && item->state)
		add_text(line, "from", text_of(item->state & RS_IN_HARDIRQ ? "irq" : "softirq"));
}

/* The names of events and fields are those in proto/trace.proto. */
static bool describe_kernel(struct line *line, const struct item *item)
{
	const ProtobufCFieldDescriptor *event = protobuf_c_message_descriptor_get_field(
		&pb__ftrace_event__descriptor, item->number);

	if (!event || !event->descriptor)
		return false;
	line->event = item->number == FTRACE_EVENT_MARK_VICTIM ? event_table[RS_OOM_KILL].name :
								 event->name;
	line->group = item->number == FTRACE_EVENT_SYS_ENTER ||
				      item->number == FTRACE_EVENT_SYS_EXIT ?
			      "syscall" :
			      "";
	for_each_field(field, item->body) {
		const ProtobufCFieldDescriptor *known =
			protobuf_c_message_descriptor_get_field(event->descriptor, field.number);

		if (known && item->number == FTRACE_EVENT_SCHED_BLOCKED_REASON &&
		    field.number == SCHED_BLOCKED_REASON_CALLER)
			add_text(line, known->name,
				 sequence_state_string(item->seq_state,
						       INTERNED_DATA_KERNEL_SYMBOLS, field.value)
					 .text);
		else if (known && known->type == PROTOBUF_C_TYPE_STRING)
			add_text(line, known->name, field.bytes);
		else if (known)
			add_number(line, known->name, (int64_t)field.value);
	}
	return true;
}

static void describe_mark(struct line *line, const struct item *item)
{
	static const struct {
		const char *group, *begin, *end;
	} kinds[SLICE_KINDS] = {
		[SLICE_OTHER] = { "", "begin", "end" },
		[SLICE_ALLOC] = { .group = "alloc" },
		[SLICE_FREE] = { .group = "alloc" },
		[SLICE_SYSCALL] = { "syscall", "syscall_entry", "syscall_exit" },
		[SLICE_FAULT] = { "fault", "page_fault_begin", "page_fault_end" },
		[SLICE_WORK] = { "workqueue", "workqueue_execute_start", "workqueue_execute_end" },
		[SLICE_RECLAIM] = { "kmem", "direct_reclaim_begin", "direct_reclaim_end" },
		[SLICE_LOCK] = { "lock", "contention_begin", "contention_end" },
		[SLICE_PROBE] = { "probe", "call", "return" },
		[SLICE_MARKER] = { "marker", "begin", "end" },
		[SLICE_WAIT] = { "stacks", "", "wait" },
		[SLICE_GAP] = { "loss", "gap_begin", "gap_end" },
	};
	const struct track *track = item->track;
	struct track_event *te = &line->te;
	enum slice_kind kind;

	if (item->mark_type == TE_SLICE_END && track->depth && track->depth <= MAX_SLICE_DEPTH) {
		open_slice_track_event(&track->open[track->depth - 1], te);
		te->annotation_count = 0;
	}
	sequence_state_read(item->seq_state, item->body, te);
	kind = track_event_has(te, STR_WAIT_NS) ? SLICE_WAIT : slice_kind_of(te, track);
	kind = kinds[kind].group ? kind : SLICE_OTHER;
	line->group = kinds[kind].group;
	line->event = item->mark_type == TE_SLICE_END ? kinds[kind].end : kinds[kind].begin;
	if (!line->event) {
		line->event = static_strings[te->name.id];
		te->name.text.size = 0;
	} else if (item->mark_type == TE_INSTANT && (kind == SLICE_OTHER || kind == SLICE_MARKER)) {
		line->event = "instant";
	} else if (item->mark_type == TE_COUNTER) {
		line->event = "counter";
		line->group = track->unit == UNIT_BYTES ? "kmem" : "marker";
		te->name.text = text_of(track->name);
		te->value.name.text = text_of("value");
		track_event_add(te, te->value);
	}
}

static const char *group_of(const char *event)
{
	for_each_event_type(type)
		if (!strcmp(event_table[type].name, event))
			return event_table[type].group;
	return "";
}

/* Returns false for what is no event. */
static bool describe(struct timeline *timeline, struct line *line, const struct item *item,
		     char *stack_text)
{
	line->thread = timeline_owner(timeline, item);
	line->subject = NULL;
	line->group = "";
	line->cpu = item->cpu;
	track_event_init(&line->te, TE_INSTANT, text_of(""));

	if (item->kind == ITEM_SWITCH || item->kind == ITEM_WAKING) {
		describe_sched(timeline, line, item);
	} else if (item->kind == ITEM_KERNEL) {
		return describe_kernel(line, item);
	} else if (item->kind == ITEM_SAMPLE) {
		line->event = "sample";
		line->group = "stacks";
		callstack_describe(item->stack, stack_text, MAX_FRAME_NAME);
		add_text(line, "stack", text_of(stack_text));
	} else if (item->kind == ITEM_MEMORY) {
		line->event = event_table[RS_RSS].name;
		line->cpu = NO_CPU;
		add_number(line, "rss_kb",
			   (int64_t)fields_of(item->body).value[PROCESS_STATS_PROCESS_VM_RSS_KB]);
	} else if (item->kind == ITEM_MARK && !item->is_derived) {
		line->cpu = line->thread && line->thread->state ? line->thread->cpu : NO_CPU;
		describe_mark(line, item);
	} else {
		return false;
	}
	return true;
}

static bool is_named_by(const struct line *line, const char *pattern)
{
	char name[MAX_FRAME_NAME];

	copy_text(name, sizeof(name), line->te.name.text.start, line->te.name.text.size);
	return !fnmatch(pattern, line->event, FNM_CASEFOLD) ||
	       !fnmatch(pattern, name, FNM_CASEFOLD) ||
	       !fnmatch(pattern, *line->group ? line->group : group_of(line->event),
			FNM_CASEFOLD) ||
	       (!strcmp(line->group, "marker") && !strcmp(pattern, event_table[RS_MARKER].name));
}

static bool is_wanted(const struct listing *listing, const struct line *line,
		      const struct item *item)
{
	const struct scope *scope = &listing->timeline->scope;
	const uint32_t pid = line->thread	     ? line->thread->pid :
			     item->kind == ITEM_MARK ? item->track->pid :
						       0;
	bool is_named = !listing->pattern_count || listing->patterns[0][0] == '-';

	if (listing->has_cpus && (line->cpu == NO_CPU || !listing->cpus[line->cpu]))
		return false;
	if (!scope_has_task(scope, pid, line->thread ? line->thread->tid : 0) &&
	    !(line->subject && scope_has_task(scope, line->subject->pid, line->subject->tid)))
		return false;
	for (size_t i = 0; i < listing->pattern_count; i++) {
		const char *pattern = listing->patterns[i];

		if (is_named_by(line, pattern + (*pattern == '-' || *pattern == '+')))
			is_named = *pattern != '-';
	}
	return is_named;
}

static void print_value(const struct annotation *annotation, bool is_json)
{
	const struct text text = annotation->value.text;

	if (annotation->kind == VALUE_STRING && is_json) {
		put_json(stdout, text);
	} else if (annotation->kind == VALUE_STRING) {
		const char *quote = !text.size || memchr(text.start, ' ', text.size) ? "\"" : "";

		fputs(quote, stdout);
		put_printable(stdout, text);
		fputs(quote, stdout);
	} else if (annotation->kind == VALUE_BOOL) {
		fputs(annotation->number ? "true" : "false", stdout);
	} else if (annotation->kind == VALUE_DOUBLE) {
		printf(is_json && !isfinite(annotation->real) ? "null" : "%.15g", annotation->real);
	} else {
		printf(annotation->kind == VALUE_UINT ? "%" PRIu64 : "%" PRId64,
		       annotation->number);
	}
}

static void print_as_json(const struct line *line, uint64_t time)
{
	printf("{\"ts\": %" PRIu64 ", \"event\": \"%s\"", time, line->event);
	if (line->cpu != NO_CPU)
		printf(", \"cpu\": %d", line->cpu);
	if (line->thread) {
		printf(", \"tid\": %u, \"pid\": %u, \"thread\": ", line->thread->tid,
		       line->thread->pid);
		put_json(stdout, text_of(line->thread->name));
	}
	if (line->te.name.text.size) {
		fputs(", \"name\": ", stdout);
		put_json(stdout, line->te.name.text);
	}
	fputs(", \"args\": {", stdout);
	for (size_t i = 0; i < line->te.annotation_count; i++) {
		fputs(i ? ", " : "", stdout);
		put_json(stdout, line->te.annotations[i].name.text);
		fputs(": ", stdout);
		print_value(&line->te.annotations[i], true);
	}
	fputs("}}\n", stdout);
}

static void print_for_terminal(const struct line *line, uint64_t since)
{
	const char *name = line->thread ? thread_name(line->thread) : "-";

	printf("%4" PRIu64 ".%09" PRIu64 " ", since / NS_PER_S, since % NS_PER_S);
	printf(line->cpu == NO_CPU ? "[  -] " : "[%3d] ", line->cpu);
	printf("%*s", NAME_WIDTH - (int)MIN(display_width(name), NAME_WIDTH), "");
	put_printable(stdout, text_of(name));
	printf(line->thread ? " %-7u " : "         ", line->thread ? line->thread->tid : 0);
	fputs(line->event, stdout);
	fputs(line->te.name.text.size ? " " : "", stdout);
	put_printable(stdout, line->te.name.text);
	for (size_t i = 0; i < line->te.annotation_count; i++) {
		putchar(' ');
		put_printable(stdout, line->te.annotations[i].name.text);
		putchar('=');
		print_value(&line->te.annotations[i], false);
	}
	putchar('\n');
}

uint64_t listing_print(const struct listing *listing)
{
	struct timeline *timeline = listing->timeline;
	char stack_text[MAX_FRAME_NAME];
	const struct item *item;
	uint64_t count = 0;
	struct line line;

	while ((item = reader_next(&timeline->reader)) && item->time < timeline->scope.to &&
	       !ferror(stdout)) {
		if (item->time >= timeline->scope.from &&
		    describe(timeline, &line, item, stack_text) &&
		    is_wanted(listing, &line, item)) {
			if (listing->is_json)
				print_as_json(&line, item->time);
			else
				print_for_terminal(&line,
						   item->time - timeline_metadata(timeline)->start);
			count++;
		}
		timeline_take(timeline, item);
	}
	return count;
}
