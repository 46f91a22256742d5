// SPDX-License-Identifier: MIT
/*
 * ring_blocks story|table: writes ring blocks to standard output, as a seed of the ring fuzzer.
 * "story" has events that fit together. "table" has every event in RS_EVENTS, with made-up fields.
 */
#include <stdio.h>

#include "../../unit/sample_tracepoints.h"
#include "event/event.h"
#include "model/syscalls.h"
#include "uapi/ring.h"

#define STEP_NS 2000
#define PID 100
#define OTHER_TID 101
#define CODE_ADDRESS 0x400000

static union {
	struct rs_block header;
	uint8_t bytes[RS_BLOCK_SIZE];
} block;
static size_t used = sizeof(block.header);
static struct rs_context now = { .time = STEP_NS };

/* Writes out the block, whose unused rest is zeros and so RS_BLOCK_END, and opens the next. */
static void next_block(void)
{
	struct rs_block header = block.header;

	fwrite(&block, sizeof(block), 1, stdout);
	header.position += RS_BLOCK_SIZE;
	header.last_identity = 0;
	header.context = now;
	memset(&block, 0, sizeof(block));
	block.header = header;
	used = sizeof(header);
}

static void put(const void *bytes, size_t size)
{
	memcpy(block.bytes + used, bytes, size);
	used += (size + 3) & ~(size_t)3;
}

static void add_with_text(enum rs_type type, const void *fields, const void *text, size_t size)
{
	const struct rs_format format = rs_format(type);

	if (used + sizeof(uint32_t) + format.size + RS_TEXT_ROOM(size) > RS_BLOCK_SIZE)
		next_block();
	if (format.tier == RS_TIER_IDENTITY)
		block.header.last_identity = (uint32_t)used;
	now.time += STEP_NS;
	if (type == RS_SWITCH)
		now.tid = ((const struct rs_switch *)fields)->next_tid;
	put(&(uint32_t){ RS_HEADER(type, STEP_NS) }, sizeof(uint32_t));
	put(fields, format.size);
	if (format.has_text) {
		put(&(uint32_t){ (uint32_t)size }, sizeof(uint32_t));
		put(text, size);
	}
}

/* These add an event of @type, whose fields are a struct rs_@name with the given members. */
#define ADD(type, name, ...) ADD_TEXT(type, "", name, __VA_ARGS__)
#define ADD_TEXT(type, text, name, ...) \
	add_with_text(RS_##type, &(struct rs_##name){ __VA_ARGS__ }, text, strlen(text))

static struct rs_task task(uint32_t tid, uint32_t tgid)
{
	return (struct rs_task){ .birth = tid, .mm = tgid, tid, tgid, 1, tid, .comm = "app" };
}

static void add_task(enum rs_type type, uint32_t tid, uint32_t tgid)
{
	const struct rs_program program = { task(tid, tgid), .old_tid = tid };

	add_with_text(type, &program, "app\0--fast", sizeof("app\0--fast"));
}

static void add_start(void)
{
	ADD(CPU_STATE, cpu_state, .status = RS_CPU_RECORDING, .prio = 120);
	add_task(RS_TASK_FOUND, PID, PID);
	add_task(RS_TASK_FOUND, OTHER_TID, PID);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120);
}

/* Each event comes twice, with every word of its fields 1 and then 0: both are mostly valid. */
static void add_table(void)
{
	uint32_t fields[UINT8_MAX];

	for (int value = 1; value >= 0; value--) {
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = (uint32_t)value;
		for (enum rs_type type = RS_BLOCK_END + 1; type < RS_TYPES; type++) {
			/* These two steer the decoder, which would refuse made-up ones. */
			if (type == RS_CONTEXT)
				ADD(CONTEXT, context, .time = now.time + STEP_NS, .tid = now.tid);
			else if (type == RS_CPU_STATE)
				ADD(CPU_STATE, cpu_state, .status = RS_CPU_RECORDING);
			else
				add_with_text(type, fields, "I|1|text", strlen("I|1|text"));
		}
		next_block();
	}
	/* The last record is corrupt. */
	put(&(uint32_t){ UINT32_MAX }, sizeof(uint32_t));
}

/* Adds a stack of two kernel frames, which the target names by their addresses, and a user one. */
static void add_stack(enum rs_stack_kind kind)
{
	const uint64_t frames[] = { 0x210, 0x410, CODE_ADDRESS + 0x10 };

	ADD_TEXT(STACK_PIECE, "a word.", stack_piece, .offset = 0);
	add_with_text(RS_STACK,
		      &(struct rs_stack){ kind, .kernel_count = 2, .user_count = 1, .copied = 7 },
		      frames, sizeof(frames));
}

static void add_syscall(const char *name, uint64_t second_argument, uint8_t unread)
{
	const struct rs_syscall call = { (uint16_t)syscall_find(name), 2, unread };
	const struct {
		uint64_t arguments[2];
		char names[12];
	} __attribute__((packed)) text = { { 3, second_argument }, "/srv\0data\0\0" };

	add_with_text(RS_SYSCALL_ENTRY, &call, &text, sizeof(text));
	if (unread)
		add_with_text(RS_SYSCALL_NAMES, "", text.names, sizeof(text.names));
}

static void add_markers(const char *const *texts)
{
	for (; *texts; texts++)
		ADD_TEXT(MARKER, *texts, marker, .tgid = PID);
}

/* The thread waits for a disk, and an interrupt wakes it. */
static void add_disk_read(void)
{
	const struct rs_request request = { 1, 80, 1, 4096, RS_OP_READ, RS_REQ_SYNC };
	const struct rs_request merged = { 2, 88, 1, 4096, RS_OP_READ, 0 };

	ADD(DISK_NAME, disk, .id = 1, .dev = 8 << 20, .name = "sda");
	add_syscall("sys_read", 0, 0);
	add_with_text(RS_BLOCK_START, &request, "", 0);
	add_with_text(RS_BLOCK_START, &merged, "", 0);
	add_with_text(RS_BLOCK_MERGE, &merged, "", 0);
	add_with_text(RS_BLOCK_INSERT, &request, "", 0);
	add_with_text(RS_BLOCK_ISSUE, &request, "", 0);
	add_stack(RS_STACK_OFFCPU);
	ADD(SWITCH, switch, .next_tid = OTHER_TID, .next_prio = 120, .prev_state = 2);
	ADD_TEXT(IRQ_ENTRY, "ata", irq, .number = 14);
	ADD(BLOCK_COMPLETE, completion, .request = request, .bytes = 4096);
	ADD(WAKING, waking, .tid = PID, .cpu = 0, .prio_less_100 = 20,
	    .irq_context = RS_IN_HARDIRQ);
	ADD(IRQ_EXIT, irq_exit, .number = 14, .result = 1);
	ADD(SOFTIRQ_ENTRY, irq, .number = 4);
	ADD(SOFTIRQ_EXIT, irq, .number = 4);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120, .prev_state = RS_STATE_PREEMPTED);
	ADD(SYSCALL_EXIT, syscall_exit, .result = 4096);
}

/* The thread waits for a futex and a kernel lock, and the other thread wakes it. */
static void add_waits(void)
{
	const uint64_t callers[] = { 0x310, 0x410 };

	add_syscall("sys_open", 0, 0);
	ADD(SYSCALL_EXIT, syscall_exit, .result = -1);
	add_syscall("sys_futex", 128, 0);
	add_stack(RS_STACK_LOCK);
	add_with_text(RS_LOCK_BEGIN, &(struct rs_contention){ 0x5000, .kind = RS_LOCK_MUTEX },
		      callers, sizeof(callers));
	ADD(LOCK_END, contention, .lock = 0x5000);
	add_stack(RS_STACK_OFFCPU);
	ADD(SWITCH, switch, .next_tid = OTHER_TID, .next_prio = 120, .prev_state = 1);
	add_stack(RS_STACK_WAKER);
	ADD(WAKING, waking, .tid = PID, .cpu = 0, .prio_less_100 = 20);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120, .prev_state = 1);
	ADD(SYSCALL_EXIT, syscall_exit, .result = -11);
}

/* A bio, a refused call, and then a waking that comes early, in the midst of a softirq. */
static void add_rarities(void)
{
	const struct rs_request bio = { 4, 80, 1, 4096, RS_OP_WRITE, 0 };

	add_with_text(RS_BIO_QUEUE, &bio, "", 0);
	ADD(BIO_COMPLETE, completion, .request = bio, .bytes = 4096);
	ADD(CALL_SKIPPED, skipped_call, .is_trapped = 1);
	ADD(SOFTIRQ_ENTRY, irq, .number = 6);
	ADD(CONTEXT, context, .time = now.time + STEP_NS, .tid = OTHER_TID);
	ADD(WAKING, waking, .tid = PID, .cpu = 0, .prio_less_100 = 20);
	ADD(CONTEXT, context, .time = now.time + STEP_NS, .tid = PID);
	ADD(SWITCH, switch, .next_tid = OTHER_TID, .prev_state = 1 | RS_STATE_IS_WAKING);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120);
	ADD(SOFTIRQ_EXIT, irq, .number = 6);
}

static void add_memory(void)
{
	ADD(MEMORY, memory, .sum = { 1 << 20, 0, 4096 }, .level = { 100, 200, 300, 400 });
	ADD(RSS, rss, .mm = PID, .kib = { 128, 256 });
	add_stack(RS_STACK_ALLOC);
	ADD(KMALLOC, alloc, .object = 0x6000, .site = 0x410, .bytes = 64);
	ADD(KMALLOC, alloc, .object = 0x6100, .site = 0x410, .bytes = 64);
	ADD(KFREE, free, .object = 0x6100, .site = 0x410);
	ADD(PAGE_ALLOC, alloc, .object = 0x7000, .site = 0, .bytes = 4096,
	    .irq_context = RS_IN_SOFTIRQ);
	ADD_TEXT(FAULT_BEGIN, "/srv/data", fault, .address = 0x8000, .offset = 0,
		 .access = RS_ACCESS_WRITE, .has_mapping = 1);
	ADD(FAULT_END, fault, .address = 0x8000, .is_major = 1);
	ADD(RSS, rss, .mm = PID, .kib = { 128, 512 });
}

static void add_tracepoint(uint16_t number, uint16_t irq_context, const void *record, size_t size)
{
	add_with_text(RS_TRACEPOINT, &(struct rs_tracepoint){ number, irq_context }, record, size);
}

/* A driver's events, hardware counters, a real-time thread, and a call on a socket. */
static void add_other_sources(void)
{
	const struct sample_frame frame = { 9, 1, 3, -60, SAMPLE_PORT(5), "spi0" };
	const struct sample_job job = { 0, 10 };
	const uint64_t counts[] = { 200, 100 };

	add_stack(RS_STACK_EVENT);
	add_tracepoint(SAMPLE_FRAME, 0, &frame, sizeof(frame));
	add_tracepoint(SAMPLE_FRAME, RS_IN_HARDIRQ, &frame, sizeof(frame));
	add_tracepoint(SAMPLE_START, 0, &job, sizeof(job));
	add_tracepoint(SAMPLE_END, 0, &job, sizeof(job));
	add_tracepoint(SAMPLE_START, 0, &job, sizeof(job));
	add_with_text(RS_STATIC_CALL, &(struct rs_static_call){ 1, 3 }, counts, sizeof(counts));
	add_with_text(RS_PMU, "", counts, sizeof(counts));
	ADD(SWITCH, switch, .next_tid = OTHER_TID, .next_prio = 20,
	    .prev_state = 1 << RS_POLICY_SHIFT);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120);
	ADD(SYSCALL_SOCKET, socket, .remote_port = 80);
	add_syscall("sys_openat", 0, 0);
	ADD(SYSCALL_EXIT, syscall_exit, .result = 0);
}

static void sleep_until_woken(void)
{
	ADD(SWITCH, switch, .next_tid = OTHER_TID, .next_prio = 120, .prev_state = 1);
}

static void wake_and_run(uint8_t irq_context)
{
	ADD(WAKING, waking, .tid = PID, .cpu = 0, .prio_less_100 = -80, .irq_context = irq_context);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 20, .prev_state = RS_STATE_PREEMPTED);
}

/* The thread becomes a real-time one. A late timer, a work item and a quota each delay it. */
static void add_delays(void)
{
	const uint64_t callers[] = { 0x310, 0x410 };
	uint64_t due;

	add_markers((const char *[]){ "B|1|frame", NULL });
	ADD(PRIORITY, priority, .prio = 20, .policy = 1);
	sleep_until_woken();
	due = now.time + STEP_NS / 2;
	ADD(INHERITANCE, inheritance, OTHER_TID, PID, 120, 50);
	add_with_text(RS_IRQS_OFF, &(struct rs_masked){ due, 1 }, callers, sizeof(callers));
	ADD(HRTIMER_ENTRY, callback, 0x410, due, RS_IN_HARDIRQ, 0);
	ADD(WAKING, waking, .tid = PID, .prio_less_100 = -80, .irq_context = RS_IN_HARDIRQ);
	ADD(HRTIMER_EXIT, callback_end, RS_IN_HARDIRQ);
	add_with_text(RS_PREEMPT_OFF, &(struct rs_masked){ now.time, 1 }, callers, sizeof(callers));
	ADD(MIGRATION, migration, .tid = PID, .prio = 20);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 20, .prev_state = RS_STATE_PREEMPTED);

	sleep_until_woken();
	ADD(SOFTIRQ_RAISE, irq, .number = 6);
	ADD(SOFTIRQ_ENTRY, irq, .number = 6);
	ADD(TASKLET_ENTRY, callback, 0x410, 0, RS_IN_SOFTIRQ, 0);
	ADD(WORK_QUEUE, work, 0x410, RS_IN_SOFTIRQ, 0x9000);
	ADD(TASKLET_EXIT, callback_end, RS_IN_SOFTIRQ);
	ADD(SOFTIRQ_EXIT, irq, .number = 6);
	ADD(WORK_START, work, 0x410, 0, 0x9000);
	ADD(RECLAIM_BEGIN, reclaim_begin, .order = 0);
	ADD(RECLAIM_END, reclaim_end, );
	wake_and_run(0);

	ADD(THROTTLED, throttled, PID);
	ADD(SWITCH, switch, .next_tid = 0, .next_prio = 120);
	ADD(HRTIMER_ENTRY, callback, .function = 0x510, .irq_context = RS_IN_HARDIRQ);
	ADD(HRTIMER_EXIT, callback_end, RS_IN_HARDIRQ);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 20);
	ADD(SWITCH, switch, .next_tid = 0, .next_prio = 120, .prev_state = 2);
	ADD(HRTIMER_ENTRY, callback, 0x410, now.time, RS_IN_HARDIRQ, .is_inexact = 1);
	ADD(WAKING, waking, .tid = PID, .prio_less_100 = -80, .irq_context = RS_IN_HARDIRQ);
	ADD(HRTIMER_EXIT, callback_end, RS_IN_HARDIRQ);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 20);
	add_markers((const char *[]){ "E", NULL });
}

static void add_story(void)
{
	ADD(IDLE, cpu_power, .state = RS_IDLE_EXIT);
	ADD(FREQUENCY, cpu_power, .state = 800000);
	ADD_TEXT(MAPPING, "/nonexistent/libapp.so", mapping, .start = CODE_ADDRESS,
		 .end = CODE_ADDRESS + 0x1000, .tgid = PID);
	add_markers((const char *[]){ "P|1|request|7", "B|1|step", "C|1|depth|3", "c|1|load|0.5",
				      "S|1|job|1", "s|1|job|2", "i|1|tick", NULL });
	add_stack(RS_STACK_CPU);
	add_disk_read();
	add_waits();
	add_memory();
	add_rarities();
	add_other_sources();
	add_delays();
	add_syscall("sys_openat", 0, 1);
	ADD(SYSCALL_EXIT, syscall_exit, .result = 4);
	for (uint8_t probe = 0; probe < 2; probe++) {
		add_stack(RS_STACK_PROBE);
		ADD(CALL, call, .id = 9, .caller = CODE_ADDRESS + 0x20, .args = { 1, 2 },
		    .probe = probe, .has_return = 1);
		ADD(RETURN, return, .id = 9, .result = -1, .probe = probe);
	}
	add_markers(
		(const char *[]){ "E", "E", "L|1|reply|7", "E", "F|1|job|1", "B|1|open", NULL });

	/* A call is left by longjmp(), and then some time passes. */
	ADD(CALL, call, .id = 8, .probe = 1, .has_return = 1);
	ADD(CALL, call, .id = 9, .probe = 1, .has_return = 1);
	now.time += 200 * NS_PER_MS;
	ADD(CONTEXT, context, .time = now.time + STEP_NS, .tid = PID);

	/* A loss, a short-lived process and a suspend each cut off what is open. */
	add_task(RS_TASK_NEW, 200, 200);
	add_task(RS_TASK_NEW, 201, 200);
	ADD(SWITCH, switch, .next_tid = 201, .next_prio = 120, .prev_state = 0);
	add_syscall("sys_execve", 0, 0);
	ADD(CONTEXT, context, .time = now.time + STEP_NS, .tid = 200);
	ADD_TEXT(TASK_EXEC, "child", program, .task = task(200, 200), .old_tid = 201);
	add_markers((const char *[]){ "B|1|child", "S|1|child|1", "C|1|count|1", NULL });
	add_syscall("sys_exit_group", 0, 0);
	add_task(RS_TASK_EXIT, 200, 200);
	ADD(SWITCH, switch, .next_tid = PID, .next_prio = 120, .prev_state = 0x10);
	add_task(RS_TASK_FREE, 200, 200);
	ADD(BLOCK_ISSUE, request, .id = 3, .sector = 96, .disk = 1, .bytes = 512,
	    .op = RS_OP_WRITE);
	ADD(WORK_START, work, .function = 0x410);
	ADD_TEXT(IRQ_ENTRY, "ata", irq, .number = 14);
	ADD(CPU_STATE, cpu_state, .lost = 0, .status = RS_CPU_RECORDING,
	    .dropped_below = RS_TIER_IDENTITY, .prio = 120);
	ADD(CPU_STATE, cpu_state, .lost = 5, .status = RS_CPU_RECORDING, .dropped_below = 0,
	    .prio = 120);
	ADD(SLEEP, phase, .is_start = 1);
	ADD(SLEEP, phase, .is_start = 0);
	ADD(CPU_STATE, cpu_state, .lost = 5, .status = RS_CPU_OFFLINE, .dropped_below = 0,
	    .prio = 120);
	ADD(CPU_STATE, cpu_state, .lost = 5, .status = RS_CPU_RECORDING, .dropped_below = 0,
	    .prio = 120);
	add_markers((const char *[]){ "B|1|never ends", NULL });
}

int main(int argc, char **argv)
{
	block.header = (struct rs_block){ .position = RS_FIRST_POSITION,
					  .context = now,
					  .state.status = RS_CPU_RECORDING };
	add_start();
	if (argc > 1 && !strcmp(argv[1], "table"))
		add_table();
	else
		add_story();
	fwrite(&block, used, 1, stdout);
	return fflush(stdout) != 0;
}
