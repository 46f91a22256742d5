// SPDX-License-Identifier: MIT
/* Gives the writer a bank's events, and before them the tasks and disks that they mention. */
#include <stdlib.h>

#include "blackbox/lifetimes.h"
#include "blackbox/recovery.h"
#include "blackbox/replay.h"

/* A trace that is being written. */
struct output_pass {
	const struct recovery *recovery;
	struct writer *writer;
	struct lifetimes lifetimes;
	struct written_cpu {
		uint32_t tid;
		struct rs_cpu_state state;
		uint64_t recorded, lost_before;
	} * cpus;
	uint64_t flushed; /* 0 until the trace's first events have been written */
	bool has_gaps;
};

static void collect_lifetimes(struct output_pass *pass)
{
	struct replay replay = replay_open(pass->recovery->rings, UINT64_MAX);
	const struct box_cursor *cursor;

	lifetimes_init(&pass->lifetimes, pass->recovery->start);
	while ((cursor = replay_next(&replay))) {
		const struct event *event = &cursor->event;

		if (cursor->kind == BOX_TASK ||
		    (cursor->kind == BOX_EVENT && event_describes_task(event->type)))
			lifetimes_add(&pass->lifetimes, event->fields, event->time,
				      event->type == RS_TASK_NEW);
	}
	lifetimes_sort(&pass->lifetimes);
}

static void add_task(struct writer *writer, uint64_t time, const struct rs_task *task)
{
	/* A command line is known only from an exec that the box still has. */
	const struct rs_program program = { *task, task->tid, .is_cut = task->mm != 0 };

	writer_add(writer, &(struct event){ .time = time,
					    .type = RS_TASK_FOUND,
					    .is_synthetic = true,
					    .fields = &program,
					    .text = "" });
}

static void add_tasks_born_by(struct output_pass *pass, uint64_t time)
{
	const struct rs_task *task;

	while ((task = lifetimes_next(&pass->lifetimes, time)))
		add_task(pass->writer, time, task);
}

static void add_state(struct output_pass *pass, uint64_t time, uint32_t cpu,
		      const struct rs_cpu_state *state)
{
	writer_add(pass->writer, &(struct event){ .time = time,
						  .cpu = cpu,
						  .tid = pass->cpus[cpu].tid,
						  .type = RS_CPU_STATE,
						  .fields = state });
}

/* Writes what exists at the trace's start, unless that has been done. */
static void begin(struct output_pass *pass)
{
	const struct recovery *recovery = pass->recovery;
	const struct bank *bank = recovery->bank;

	if (pass->flushed)
		return;
	pass->flushed = recovery->start;
	add_tasks_born_by(pass, recovery->start);
	for (size_t i = 0; i < bank->disk_count; i++)
		writer_add(pass->writer, &(struct event){ .time = recovery->start,
							  .type = RS_DISK_NAME,
							  .is_synthetic = true,
							  .fields = &bank->disks[i] });
	for (uint32_t number = 0; number < bank->header->ring_count; number++) {
		const struct box_ring *ring = &recovery->rings[number];
		struct written_cpu *cpu = &pass->cpus[number];

		if (!cpu->state.status && box_ring_has_wrapped(ring)) {
			cpu->state.status = RS_CPU_RECORDING;
			cpu->state.dropped_below = BOX_GAP_TIER;
			if (ring->block_count)
				cpu->state.lost = ring->blocks[0].header->state.lost;
		}
		cpu->lost_before = cpu->state.lost;
		if (cpu->state.status)
			add_state(pass, recovery->start, number, &cpu->state);
	}
}

static void add_record(struct output_pass *pass, const struct box_cursor *cursor)
{
	const struct event *event = &cursor->event;
	const struct rs_task *task = event->fields;

	begin(pass);
	/* Flush as a live capture does, to keep the packets in order and memory flat. */
	if (event->time - pass->flushed > NS_PER_S) {
		pass->flushed = event->time;
		writer_flush(pass->writer, event->time);
	}
	add_tasks_born_by(pass, event->time);
	/* A gap may hide a new name. Elsewhere the old one, read just before a rename, would win. */
	if (cursor->kind == BOX_TASK && pass->has_gaps && task->tid && task->tgid)
		add_task(pass->writer, event->time, task);
	if (cursor->kind != BOX_EVENT)
		return;
	writer_add(pass->writer, event);
	if (event->type != RS_CPU_STATE)
		pass->cpus[event->cpu].recorded++;
}

/* Adds an instant on the thread that crashed, or on its CPU if that was idle. */
static void add_crash(struct output_pass *pass, const struct rs_box_crash *crash)
{
	const struct event event = { .time = crash->time, .cpu = crash->cpu, .tid = crash->tid };
	struct track_event *te = xcalloc(1, sizeof(*te));

	track_event_init(te, TE_INSTANT, text_of(crash->is_oops ? "oops" : "panic"));
	track_event_add_text(te, STR_MESSAGE,
			     (struct text){ crash->message,
					    strnlen(crash->message, sizeof(crash->message)) });
	track_event_add_text(te, STR_STACK,
			     text_trim((struct text){
				     crash->stack, strnlen(crash->stack, sizeof(crash->stack)) }));
	if (!writer_add_track_event(pass->writer, &event, PLACE_THREAD, te))
		writer_add_track_event(pass->writer, &event, PLACE_KERNEL, te);
	free(te);
}

static void finish(struct output_pass *pass)
{
	const struct recovery *recovery = pass->recovery;
	const uint32_t cpu_limit = recovery->bank->header->ring_count;
	struct rs_cpu_count *counts = xcalloc(cpu_limit, sizeof(*counts));
	size_t count = 0;

	begin(pass);
	if (recovery->bank->crash)
		add_crash(pass, recovery->bank->crash);
	for (uint32_t number = 0; number < cpu_limit; number++) {
		const struct written_cpu *cpu = &pass->cpus[number];

		if (!cpu->state.status)
			continue;
		add_state(pass, recovery->end + 1, number,
			  &(struct rs_cpu_state){ .lost = cpu->state.lost,
						  .status = RS_CPU_STOPPED });
		counts[count++] = (struct rs_cpu_count){ cpu->recorded,
							 cpu->state.lost - cpu->lost_before,
							 number };
	}
	writer_finish(pass->writer, recovery->end + 1, counts, count);
	free(counts);
}

#define COPY(to, from) copy_text(to, sizeof(to), from, sizeof(from))

static void describe_trace(struct trace_info *info, const struct recovery *recovery)
{
	const struct rs_box_header *header = recovery->bank->header;

	info->events = bank_events(recovery->bank);
	info->cpu_limit = header->ring_count;
	info->start_time = recovery->start;
	if (recovery->clocks.time) {
		info->start_realtime = recovery->start + (uint64_t)recovery->clocks.realtime_offset;
		info->start_monotonic = recovery->start +
					(uint64_t)recovery->clocks.monotonic_offset;
	}
	info->is_continuation = true;
	info->has_policies = true;
	info->name_function = bank_name_function;
	info->context = (void *)recovery->bank;
	COPY(info->system.sysname, "Linux");
	COPY(info->system.nodename, header->host);
	COPY(info->system.release, header->release);
	COPY(info->system.version, header->kernel_version);
	COPY(info->system.machine, header->machine);
	COPY(info->boot_id, header->boot_id);
}

struct writer_totals recovery_write(const struct recovery *recovery, int fd, bool compress)
{
	struct trace_info info = { .compress = compress };
	struct output_pass pass = {
		.recovery = recovery,
		.cpus = xcalloc(recovery->bank->header->ring_count, sizeof(*pass.cpus)),
		.has_gaps = recovery->damaged_blocks || recovery->start < recovery->whole_since,
	};
	struct replay replay = replay_open(recovery->rings, recovery->end);
	const struct box_cursor *cursor;
	struct writer_totals totals;

	describe_trace(&info, recovery);
	collect_lifetimes(&pass);
	pass.writer = writer_new(fd, &info);
	while ((cursor = replay_next(&replay))) {
		if (cursor->event.time > recovery->start)
			add_record(&pass, cursor);
		pass.cpus[cursor->event.cpu].tid = cursor->tid;
		if (cursor->state.status)
			pass.cpus[cursor->event.cpu].state = cursor->state;
	}
	finish(&pass);

	totals = writer_totals(pass.writer);
	writer_free(pass.writer);
	lifetimes_destroy(&pass.lifetimes);
	free(pass.cpus);
	return totals;
}
