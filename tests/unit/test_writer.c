// SPDX-License-Identifier: MIT
/* What the writer encodes by hand, protobuf-c must decode to the same. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "writer/writer.h"
#include "rendering.h"
#include "uapi/ring.h"

#define CPUS 2
#define FIELDS(kind, ...) (&(const struct rs_##kind){ __VA_ARGS__ })
#define TASK(tid_, tgid_, name) \
	.birth = (tid_), .tid = (tid_), .tgid = (tgid_), .parent = 0, .comm = name
#define REQUEST(id_)                                                             \
	.id = (id_), .sector = 800, .disk = 9, .bytes = 4096, .op = RS_OP_WRITE, \
	.flags = RS_REQ_SYNC

/* Step N happens at time 1000 + N, on CPU 1, in task 5. */
static const struct step {
	enum rs_type type;
	const void *fields;
	const char *text;
	const char *expected;
} story[] = {
	{ RS_TASK_FOUND, FIELDS(program, .task = { TASK(5, 5, "sh"), .mm = 64, .uid = 3 }),
	  "/bin/sh", "processes{pid=5 ppid=0 cmdline='/bin/sh' uid=3}" },
	{ RS_CPU_STATE, FIELDS(cpu_state, .status = RS_CPU_RECORDING, .prio = -1), NULL,
	  "timestamp=1001 pid=0 sched_switch{prev_comm='swapper' prev_pid=0 prev_prio=120 "
	  "prev_state=0 next_comm='sh' next_pid=5 next_prio=-1}" },
	{ RS_TASK_NEW, FIELDS(task, TASK(6, 5, "sh")), NULL,
	  "timestamp=1002 pid=5 task_newtask{pid=6 comm='sh' clone_flags=65536}" },
	{ RS_TASK_RENAME, FIELDS(task, TASK(6, 5, "worker")), NULL,
	  "task_rename{pid=6 oldcomm='sh' newcomm='worker'}" },
	{ RS_WAKING, FIELDS(waking, 6, 1, -2, RS_IN_HARDIRQ), NULL,
	  "waking_timestamp=1004 waking_pid=6 waking_target_cpu=1 waking_prio=98 "
	  "waking_comm_index=0 waking_common_flags=8" },
	{ RS_SWITCH, FIELDS(switch, 6, 98, RS_STATE_PREEMPTED), NULL,
	  "switch_timestamp=1005 switch_prev_state=256 switch_next_pid=6 switch_next_prio=98 "
	  "intern_table='worker' switch_next_comm_index=0" },
	{ RS_MIGRATION, FIELDS(migration, 5, 1, 0, 120), NULL,
	  "sched_migrate_task{comm='sh' pid=5 prio=120 orig_cpu=1 dest_cpu=0}" },
	{ RS_IRQ_ENTRY, FIELDS(irq, 33), "eth0", "irq_handler_entry{irq=33 name='eth0'}" },
	{ RS_IPI_ENTRY, "", "reschedule", "irq_handler_entry{name='reschedule'}" },
	{ RS_IPI_EXIT, "", NULL, "timestamp=1009 pid=5 irq_handler_exit{ret=1}" },
	{ RS_IRQ_EXIT, FIELDS(irq_exit, 33, 2), NULL, "irq_handler_exit{irq=33 ret=2}" },
	{ RS_TIMER_ENTRY, "", NULL, "irq_handler_entry{name='local_timer'}" },
	{ RS_TIMER_EXIT, "", NULL, "timestamp=1012 pid=5 irq_handler_exit{ret=1}" },
	{ RS_SOFTIRQ_ENTRY, FIELDS(irq, 3), NULL, "softirq_entry{vec=3}" },
	{ RS_SOFTIRQ_EXIT, FIELDS(irq, 3), NULL, "softirq_exit{vec=3}" },
	{ RS_DISK_NAME, FIELDS(disk, 9, 77, "mmcblk0"), NULL, "name='mmcblk0 requests'" },
	{ RS_BLOCK_START, FIELDS(request, REQUEST(1)), NULL, "name='Disk mmcblk0'" },
	{ RS_BLOCK_MERGE, FIELDS(request, REQUEST(1)), NULL, "name='mmcblk0 depth'" },
	{ RS_BLOCK_INSERT, FIELDS(request, REQUEST(1)), NULL,
	  "block_rq_insert{dev=77 sector=800 nr_sector=8 bytes=4096 rwbs='WS'}" },
	/* op=write, sector, bytes, flags, thread, tid, pid, and queued since the insert. */
	{ RS_BLOCK_ISSUE, FIELDS(request, REQUEST(1)), NULL,
	  "timestamp=1019 trusted_packet_sequence_id=2 track_event{debug_annotations{name_iid=1 string_value_iid=14} "
	  "debug_annotations{name_iid=2 int_value=800} debug_annotations{name_iid=3 int_value=4096} "
	  "debug_annotations{name_iid=4 string_value='sync'} debug_annotations{name_iid=5 string_value='sh'} "
	  "debug_annotations{name_iid=6 int_value=5} debug_annotations{name_iid=7 int_value=5} "
	  "debug_annotations{name_iid=8 int_value=1} type=1 name_iid=14" },
	{ RS_BLOCK_REQUEUE, FIELDS(request, REQUEST(1)), NULL,
	  "block_rq_requeue{dev=77 sector=800 nr_sector=8 rwbs='WS'}" },
	{ RS_BLOCK_COMPLETE, FIELDS(completion, { REQUEST(1) }, 4096, -5), NULL,
	  "block_rq_complete{dev=77 sector=800 nr_sector=8 rwbs='WS' error=-5}" },
	{ RS_MEMORY, FIELDS(memory, .level = { UINT64_C(1) << 30 }), NULL,
	  "counter_value=1099511627776" },
	{ RS_RSS, FIELDS(rss, 64, { 1, 20, 300, 4000 }, 0), NULL,
	  "processes{pid=5 vm_rss_kb=321 rss_anon_kb=20 rss_file_kb=1 rss_shmem_kb=300 vm_swap_kb=4000}" },
	{ RS_RECLAIM_BEGIN, FIELDS(reclaim_begin, 2, 0xcc0), NULL, "int_value=3264} type=1" },
	{ RS_RECLAIM_END, FIELDS(reclaim_end, 32), NULL, "int_value=32} type=2" },
	{ RS_OOM_KILL, FIELDS(victim, 6), NULL, "mark_victim{pid=6}" },
	{ RS_KMALLOC, FIELDS(alloc, 0x100, 11, 96, 0), NULL, "str='function_10'" },
	{ RS_KFREE, FIELDS(free, 0x100, 11, 0), NULL, "type=3 name_iid=20" },
	{ RS_CACHE_ALLOC, FIELDS(alloc, 0x200, 11, 192, RS_IN_SOFTIRQ), NULL,
	  "name='Interrupt allocations Cpu 1'" },
	{ RS_CACHE_FREE, FIELDS(free, 0x200, 11, 0), NULL, "type=3 name_iid=22" },
	{ RS_PAGE_ALLOC, FIELDS(alloc, 0x300, 0, 8192, 0), NULL, "counter_value=8192" },
	{ RS_PAGE_FREE, FIELDS(free, 0x300, 0, 0), NULL,
	  "timestamp=1032 trusted_packet_sequence_id=1 track_event{debug_annotations{name_iid=3 int_value=8192}" },
	{ RS_SYSCALL_ENTRY, FIELDS(syscall, RS_CALL_UNKNOWN | 77, 0, 1), "/srv", "str='sys_77'" },
	{ RS_FAULT_BEGIN, FIELDS(fault, 4100, 12, RS_ACCESS_WRITE, 0, 1), "/lib/a.so",
	  "str='/lib/a.so'" },
	{ RS_LOCK_BEGIN, FIELDS(contention, 8, 0, RS_LOCK_MUTEX, 0), "AAAAAAAA",
	  "str='function_1094795584'" },
	{ RS_LOCK_END, FIELDS(contention, 8, -4, 0, 0), NULL, "int_value=-4} type=2" },
	{ RS_FAULT_END, FIELDS(fault, 4100, 0, 0, 1, 0), "", "int_value=4100}" },
	{ RS_SYSCALL_NAMES, "", "../etc/./x", "str='/etc/x'" },
	{ RS_SYSCALL_EXIT, FIELDS(syscall_exit, -2), NULL, "str='ENOENT'" },
	{ RS_WORK_START, FIELDS(work, 55, 0), NULL, "event_names{iid=" },
	{ RS_WORK_END, FIELDS(work, 0, 0), NULL,
	  "timestamp=1041 trusted_packet_sequence_id=1 track_event{type=2" },
	{ RS_SIGNAL_SEND, FIELDS(signal, 6, -6, 15, 1, 2), NULL,
	  "signal_generate{code=-6 comm='worker' group=1 pid=6 result=2 sig=15}" },
	{ RS_SIGNAL_TAKE, FIELDS(signal, 5, 128, 11, 0, 0), NULL,
	  "signal_deliver{code=128 sig=11}" },
	{ RS_FREQUENCY, FIELDS(cpu_power, 0, 800000), NULL,
	  "cpu_frequency{state=800000 cpu_id=0}" },
	{ RS_IDLE, FIELDS(cpu_power, 1, RS_IDLE_EXIT), NULL,
	  "cpu_idle{state=4294967295 cpu_id=1}" },
	{ RS_SUSPEND, FIELDS(phase, 3, 1), "dpm_suspend",
	  "suspend_resume{action='dpm_suspend' val=3 start=1}" },
	{ RS_SLEEP, FIELDS(phase, 0, 1), NULL, "name='System suspended'" },
	{ RS_MARKER, FIELDS(marker, 5, 0, 0), "P|9|step|258", "flow_ids=258}" },
	{ RS_MARKER, FIELDS(marker, 5, 0, 0), "C|9|load|0.5", "double_counter_value=0.5}" },
	{ RS_TRIGGER, FIELDS(trigger, 700, 6), "wakeup:1us", "str='trigger wakeup:1us'" },
	{ RS_MAPPING, FIELDS(mapping, 4096, 8192, 0, 5, 0), NULL, "stacks='probe'" },
	{ RS_STACK_PIECE, FIELDS(stack_piece, 0), "copy", "timebase{frequency=99 name='samples'}" },
	{ RS_STACK, FIELDS(stack, RS_STACK_CPU, .kernel_count = 1), "BBBBBBBB",
	  "perf_sample{cpu=1 pid=5 tid=5 callstack_iid=" },
	{ RS_STACK, FIELDS(stack, RS_STACK_PROBE, .kernel_count = 2), "BBBBBBBBCCCCCCCC",
	  "str='function_1111638593 < function_1128481602'" },
	{ RS_CALL, FIELDS(call, 64, 12, { 1, 2, 3, 4, 5, 6006 }, .has_return = 1), NULL,
	  "int_value=6006}" },
	{ RS_RETURN, FIELDS(return, 64, -77, 0, 0), NULL, "int_value=-77} type=2" },
	{ RS_TASK_EXEC, FIELDS(program, { TASK(5, 5, "ls") }, 5, 1), "ls",
	  "sched_process_exec{pid=5 old_pid=5}" },
	{ RS_TASK_EXIT, FIELDS(task, TASK(6, 5, "worker")), NULL,
	  "sched_process_exit{comm='worker' pid=6}" },
	{ RS_TASK_FREE, FIELDS(task, TASK(6, 5, "worker")), NULL,
	  "sched_process_free{comm='worker' pid=6}" },
	{ RS_CONTEXT, FIELDS(context, 0, 0), NULL, "is_whole=1" },
};

static void name_function(void *context, uint64_t address, char *name, size_t room)
{
	snprintf(name, room, "function_%u", (unsigned int)address);
}

struct trace {
	int fd;
	struct writer *writer;
};

static struct trace begin_trace(struct rs_event_set events, bool compress)
{
	const struct trace_info info = { .events = events,
					 .cpu_limit = CPUS,
					 .start_time = 1000,
					 .compress = compress,
					 .stack_kinds = (1u << RS_STACK_KINDS) - 1,
					 .frequency = 99,
					 .probes = { { "vfs_read", true }, { "malloc", false } },
					 .name_function = name_function };
	const int fd = memfd_create("trace", 0);

	return (struct trace){ fd, writer_new(fd, &info) };
}

static char *end_trace(struct trace trace, uint64_t time)
{
	char *text;

	writer_finish(trace.writer, time, &(struct rs_cpu_count){ 40, 2, 1 }, 1);
	assert_int_equal(writer_totals(trace.writer).error, 0);
	assert_int_equal(writer_totals(trace.writer).bytes, lseek(trace.fd, 0, SEEK_END));
	writer_free(trace.writer);
	text = render_trace(trace.fd);
	close(trace.fd);
	return text;
}

static char *tell_story(struct rs_event_set events, bool compress)
{
	const struct trace trace = begin_trace(events, compress);

	for (size_t i = 0; i < ARRAY_SIZE(story); i++) {
		const struct event event = {
			.time = 1000 + i,
			.tid = 5,
			.cpu = 1,
			.type = story[i].type,
			.text = story[i].text,
			.text_size = story[i].text ? (uint32_t)strlen(story[i].text) : 0,
			.fields = story[i].fields,
		};

		writer_add(trace.writer, &event);
		/* Or later switches would join these columns. */
		if (event.type == RS_SWITCH)
			writer_flush(trace.writer, event.time);
	}
	return end_trace(trace, 2000);
}

static void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		print_error("%s\nis missing from\n%s\n", part, text);
	assert_non_null(strstr(text, part));
}

static void every_event_decodes(void **state)
{
	for (int compress = 0; compress < 2; compress++) {
		char *text = tell_story(rs_events_all(), compress);
		struct rs_event_set untold = rs_events_all();

		for (size_t i = 0; i < ARRAY_SIZE(story); i++) {
			assert_contains(text, story[i].expected);
			rs_events_remove(&untold, story[i].type);
		}
		rs_events_remove(&untold, RS_BLOCK_END);
		assert_true(rs_events_empty(untold));
		assert_contains(text, "cmdline='ls...'");
		assert_contains(text, "phase=2 cpu_stats{cpu=1 overrun=2 read_events=40}");
		assert_int_equal(strstr(text, "compressed_packets") != NULL, compress);
		free(text);
	}
}

static void without_switches_a_new_task_is_a_fork(void **state)
{
	char *text = tell_story(rs_events_andnot(rs_events_all(), rs_events_of(RS_SWITCH)), false);

	assert_contains(text, "sched_process_fork{parent_pid=5 child_comm='sh' child_pid=6}");
	assert_contains(text, "threads{tid=6 name='worker' tgid=5}");
	assert_null(strstr(text, "task_newtask{"));
	free(text);
}

static void a_process_outlasts_its_threads(void **state)
{
	static const struct {
		enum rs_type type;
		struct rs_task task;
	} steps[] = {
		{ RS_TASK_NEW, { TASK(5, 5, "first") } },
		{ RS_TASK_NEW, { TASK(6, 5, "second") } },
		{ RS_TASK_NEW, { TASK(7, 5, "third") } },
		{ RS_TASK_FREE, { TASK(6, 5, "second") } },
		{ RS_TASK_FREE, { TASK(5, 5, "first") } },
		{ RS_TASK_FREE, { TASK(7, 5, "third") } },
	};
	const struct trace trace = begin_trace(rs_events_all(), false);
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		writer_add(trace.writer, &(struct event){ .time = 1000 + i,
							  .type = steps[i].type,
							  .fields = &steps[i].task });
	text = end_trace(trace, 2000);
	assert_contains(text, "sched_process_free{comm='third' pid=7}");
	assert_contains(strstr(text, "free{comm='third'"),
			"sched_process_free{comm='first' pid=5}");
	free(text);
}

static void thread_counts_end_with_the_first_cpu(void **state)
{
	static const struct {
		uint64_t time;
		uint32_t cpu;
		struct rs_cpu_state state;
	} steps[] = {
		{ 1000, 0, { .status = RS_CPU_RECORDING } },
		{ 1000, 1, { .status = RS_CPU_RECORDING } },
		{ 1500000, 0, { .status = RS_CPU_STOPPED } },
		{ 2500000, 1, { .status = RS_CPU_STOPPED } },
	};
	const struct trace trace = begin_trace(rs_events_of(RS_SWITCH), false);
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		writer_add(trace.writer, &(struct event){ .time = steps[i].time,
							  .tid = 5 + steps[i].cpu,
							  .cpu = steps[i].cpu,
							  .type = RS_CPU_STATE,
							  .fields = &steps[i].state });
	text = end_trace(trace, 4000000);
	assert_contains(text, "counter_value=2");
	assert_null(strstr(strstr(text, "counter_value=") + 1, "counter_value="));
	free(text);
}

static void a_late_cpu_is_not_counted_early(void **state)
{
	const struct rs_cpu_state recording = { .status = RS_CPU_RECORDING };
	const struct trace trace = begin_trace(rs_events_of(RS_SWITCH), false);
	char *text;

	writer_add(trace.writer,
		   &(struct event){
			   .time = 1500000, .tid = 5, .type = RS_CPU_STATE, .fields = &recording });
	text = end_trace(trace, 4000000);
	assert_contains(text, "counter_value=0");
	assert_contains(strstr(text, "counter_value=0"), "counter_value=1");
	free(text);
}

/* Small numbers make events meet each other; large ones try the limits. */
static uint32_t random_word(uint64_t *seed)
{
	return random_below(seed, 8) ? random_below(seed, 2) * random_below(seed, 6) :
				       (uint32_t)random_next(seed);
}

static struct rs_event_set random_events(uint64_t *seed)
{
	struct rs_event_set events = { 0 };

	for_each_event_type(type)
		if (random_below(seed, 2))
			rs_events_add(&events, type);
	return events;
}

static void any_events_give_a_valid_file(void **state)
{
	uint64_t seed = 5, time = 1000;

	for (int round = 0; round < 6; round++) {
		const struct trace trace =
			begin_trace(round < 2 ? rs_events_all() : random_events(&seed), round % 2);
		char *text;

		for (int step = 0; step < 15000; step++) {
			uint32_t fields[20], letters[RS_MAX_TEXT / 4];
			struct event event = {
				.time = time += random_word(&seed),
				.tid = random_word(&seed),
				.cpu = random_below(&seed, CPUS),
				.type = 1 + random_below(&seed, RS_TYPES - 1),
				.text = (const char *)letters,
				.text_size = random_below(&seed, step % 16 ? 64 : RS_MAX_TEXT + 1),
				.fields = fields,
			};

			for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
				fields[i] = random_word(&seed);
			for (size_t i = 0; i * 4 < event.text_size; i++)
				letters[i] = random_word(&seed);
			if (event.type == RS_MARKER && step % 4)
				event.text_size =
					(uint32_t)sprintf((char *)letters, "%c||n%u|%u",
							  "BEICSFPLsfic"[random_below(&seed, 12)],
							  random_word(&seed), random_word(&seed));
			/* The decoder vouches for these two bytes: status and dropped_below. */
			if (event.type == RS_CPU_STATE)
				fields[2] = random_below(&seed, 4) |
					    random_word(&seed) % (RS_TIERS + 1) << 8;
			writer_add(trace.writer, &event);
			if (!random_below(&seed, 5000))
				writer_flush(trace.writer, time);
		}
		text = end_trace(trace, time);
		assert_contains(text, "is_whole=1");
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_decodes),
		cmocka_unit_test(without_switches_a_new_task_is_a_fork),
		cmocka_unit_test(a_process_outlasts_its_threads),
		cmocka_unit_test(thread_counts_end_with_the_first_cpu),
		cmocka_unit_test(a_late_cpu_is_not_counted_early),
		cmocka_unit_test(any_events_give_a_valid_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
