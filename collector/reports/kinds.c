// SPDX-License-Identifier: MIT
/* The table of reports, with what each one needs a trace to have. */
#include "reports/kinds.h"

const struct report_kind report_kinds[] = {
	{ "summary", .make = report_summary },
	{ "cpus", report_cpus, RS_EVENT_LIST(RS_SWITCH), .record_options = "-e +sched" },
	{ "threads", report_threads, RS_EVENT_LIST(RS_SWITCH), .record_options = "-e +sched" },
	{ "oncpu", report_oncpu, RS_EVENT_LIST(RS_SWITCH), .record_options = "-e +sched" },
	{ "offcpu", report_offcpu, RS_EVENT_LIST(RS_WAKING), .record_options = "-e +sched" },
	{ "wakeup", report_wakeup, RS_EVENT_LIST(RS_WAKING), .record_options = "-e +sched" },
	{ "irq", report_irq,
	  RS_EVENT_LIST(RS_IRQ_ENTRY, RS_SOFTIRQ_ENTRY, RS_TIMER_ENTRY, RS_IPI_ENTRY),
	  .record_options = "-e +irq" },
	{ "block", report_block, RS_EVENT_LIST(RS_BLOCK_ISSUE, RS_BIO_QUEUE),
	  .record_options = "-e +block" },
	{ "syscalls", report_syscalls, RS_EVENT_LIST(RS_SYSCALL_ENTRY),
	  .record_options = "-e +syscall" },
	{ "memory", .make = report_memory },
	{ "leaks", .make = report_leaks },
	{ "locks", report_locks, RS_EVENT_LIST(RS_LOCK_BEGIN, RS_SYSCALL_ENTRY),
	  .record_options = "-e +lock --stacks offcpu", .stack_kinds = 1u << RS_STACK_OFFCPU },
	{ "probes", .make = report_probes },
	{ "requests", report_requests, RS_EVENT_LIST(RS_MARKER), .record_options = "-e +marker" },
	{ "stacks", .make = report_stacks },
	{ "events", .make = report_events },
};

static bool has_what_it_needs(const struct report_kind *kind, const struct trace_metadata *metadata)
{
	if (!kind->events)
		return metadata->is_ours || kind->make == report_summary ||
		       kind->make == report_events;
	return rs_events_intersect(metadata->info.events, rs_events_from_list(kind->events)) ||
	       (metadata->info.stack_kinds & kind->stack_kinds);
}

int report_make(struct report *report, const struct report_kind *kind, struct timeline *timeline,
		const struct report_options *options)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);

	if (!has_what_it_needs(kind, metadata) && !metadata->is_ours)
		return fail(
			"%s is another recorder's, and has no event for this report that ringside can read.\n"
			"It reads only scheduling, interrupts and system calls. For the rest, open the file in ui.perfetto.dev.",
			options->path);
	if (!has_what_it_needs(kind, metadata))
		return fail("%s has none of the events for this report.\nRecord with: %s",
			    options->path, kind->record_options);
	if (timeline->scope.has_cpus && kind->make == report_block)
		return fail("a disk's requests belong to no CPU.\nLeave out --cpu.");
	if (timeline->scope.has_cpus && !rs_events_has(&metadata->info.events, RS_SWITCH))
		return fail("%s does not tell on which CPU a thread runs.\n"
			    "Leave out --cpu, or record with: -e +sched",
			    options->path);
	/* The summary tells of any loss itself. */
	if (kind->make != report_summary && trace_metadata_has_loss(metadata))
		pr_warn("%s has gaps where events were lost, so figures may be too low.",
			options->path);
	return kind->make(report, timeline, options);
}
