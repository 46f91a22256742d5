// SPDX-License-Identifier: MIT
/*
 * Writes a trace of any size that has something for every report. Threads take turns on four CPUs.
 *
 *	invent trace FILE THREADS TURNS PROGRAM BUILD-ID	the stacks are in that program's code
 */
#include <sys/auxv.h>

#include "../workloads/workload.h"
#include "symbols/binaries.h"
#include "writer/writer.h"

#define CPUS 4
#define FIRST_TID 1000
#define THREADS_IN_PROCESS 10
#define TURN_NS NS_PER_MS
#define TURNS_TO_A_FLUSH 500
#define DISK 9
#define CODE_START 0x400000
#define CODE_SIZE 0x400000

static struct writer *writer;
static struct event current = { .time = NS_PER_S }; /* has the time, the CPU and the thread */
static uint32_t running[CPUS];

static void add(enum rs_type type, const void *fields, const void *text, size_t size)
{
	struct event event = current;

	event.type = type;
	event.fields = fields;
	event.text = text;
	event.text_size = (uint32_t)size;
	writer_add(writer, &event);
	current.time += 1000;
}

static uint32_t process_of(uint32_t tid)
{
	return tid - tid % THREADS_IN_PROCESS;
}

static void add_thread(uint32_t tid, const char *program, const struct rs_mapping *code)
{
	struct rs_program found = { .task = { .birth = tid, .tid = tid, .tgid = process_of(tid) } };
	struct rs_mapping mapping = *code;

	snprintf(found.task.comm, sizeof(found.task.comm), "t%u", tid);
	if (tid != process_of(tid)) {
		add(RS_TASK_FOUND, &found, "", 0);
		return;
	}
	found.task.mm = tid;
	add(RS_TASK_FOUND, &found, found.task.comm, strlen(found.task.comm));
	mapping.tgid = tid;
	add(RS_MAPPING, &mapping, program, strlen(program));
}

static void add_stack(enum rs_stack_kind kind, uint32_t turn)
{
	/* The last frame is in this very function. */
	const uintptr_t offset = (uintptr_t)add_stack - getauxval(AT_PHDR) / 4096 * 4096;
	const uint64_t frames[] = { 1 + turn % 7, 10 + turn % 5, CODE_START + offset + turn % 16 };

	add(RS_STACK, &(struct rs_stack){ .kind = kind, .kernel_count = 2, .user_count = 1 },
	    frames, sizeof(frames));
}

static void add_marker(const char *text)
{
	add(RS_MARKER, &(struct rs_marker){ .tgid = process_of(current.tid) }, text, strlen(text));
}

static void switch_to(uint32_t tid, uint32_t turn)
{
	current.cpu = tid % CPUS;
	current.tid = running[current.cpu];
	add_stack(RS_STACK_WAKER, turn);
	add(RS_WAKING, &(struct rs_waking){ tid, (uint16_t)current.cpu, .prio_less_100 = 20 }, "",
	    0);
	add_stack(RS_STACK_OFFCPU, turn);
	add(RS_SWITCH, &(struct rs_switch){ tid, .next_prio = 120, .prev_state = 1 }, "", 0);
	current.tid = tid;
	running[current.cpu] = tid;
}

/* It reads a file of its own from the disk, waits for a lock, and leaks memory in the kernel. */
static void make_a_call(uint32_t turn)
{
	const struct rs_request request = { turn + 1, turn, DISK, 4096, RS_OP_READ, 0 };
	const struct rs_contention lock = { .lock = current.tid, .kind = RS_LOCK_MUTEX };
	const uint64_t caller = 1 + turn % 7;
	char path[32];

	snprintf(path, sizeof(path), "/srv/%u", current.tid);
	add(RS_SYSCALL_ENTRY, &(struct rs_syscall){ .call = RS_CALL_UNKNOWN | turn % 3 }, path,
	    strlen(path));
	add(RS_LOCK_BEGIN, &lock, &caller, sizeof(caller));
	add(RS_LOCK_END, &lock, "", 0);
	add(RS_KMALLOC, &(struct rs_alloc){ 64 * (turn + UINT64_C(1)), caller, 64, 0 }, "", 0);
	add(RS_BLOCK_ISSUE, &request, "", 0);
	add(RS_IRQ_ENTRY, &(struct rs_irq){ 5 }, "disk", 4);
	add(RS_BLOCK_COMPLETE, &(struct rs_completion){ request, 4096, 0 }, "", 0);
	add(RS_IRQ_EXIT, &(struct rs_irq_exit){ 5, 1 }, "", 0);
	add(RS_SYSCALL_EXIT, &(struct rs_syscall_exit){ 4096 }, "", 0);
}

static void leak_memory(uint32_t turn)
{
	add_stack(RS_STACK_PROBE, turn);
	add(RS_CALL, &(struct rs_call){ .id = 64, .args = { 32 }, .has_return = true }, "", 0);
	add(RS_RETURN, &(struct rs_return){ .id = 64, .result = 32 * (turn + INT64_C(1)) }, "", 0);
	add(RS_RSS, &(struct rs_rss){ .mm = process_of(current.tid), .kib = { 0, turn } }, "", 0);
}

static void take_turn(uint32_t tid, uint32_t turn)
{
	char begin[48];

	switch_to(tid, turn);
	snprintf(begin, sizeof(begin), "P|0|step|%u", turn / 2 + 1);
	add_marker(begin);
	make_a_call(turn);
	leak_memory(turn);
	add_stack(RS_STACK_CPU, turn);
	add_marker("E");
}

static void set_status(enum rs_cpu_status status)
{
	for (current.cpu = 0; current.cpu < CPUS; current.cpu++) {
		current.tid = running[current.cpu];
		add(RS_CPU_STATE, &(struct rs_cpu_state){ .status = status, .prio = 120 }, "", 0);
	}
	current.cpu = 0;
}

static void name_by_address(void *context, uint64_t address, char *name, size_t room)
{
	snprintf(name, room, "function_%u", (unsigned int)address);
}

static struct rs_mapping describe_code(const char *build_id)
{
	struct rs_mapping code = { .start = CODE_START, .end = CODE_START + CODE_SIZE };

	for (; build_id[0] && build_id[1]; build_id += 2) {
		const char digits[] = { build_id[0], build_id[1], 0 };

		code.file.build_id[code.file.build_id_size++] = (char)strtoul(digits, NULL, 16);
	}
	return code;
}

static void write_trace(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_WRONLY | O_CREAT | O_TRUNC, 0600));
	const uint32_t threads = (uint32_t)number(arguments[1]);
	const uint32_t turns = (uint32_t)number(arguments[2]);
	const struct rs_mapping code = describe_code(arguments[4]);
	static struct binaries binaries;

	binaries_init(&binaries, false);
	writer = writer_new(fd, &(struct trace_info){ .events = rs_events_all(),
						      .cpu_limit = CPUS,
						      .start_time = current.time,
						      .start_realtime = 1700000000 * NS_PER_S,
						      .stack_kinds = (1u << RS_STACK_KINDS) - 1,
						      .frequency = 1000,
						      .binaries = &binaries,
						      .probes = { { .name = "malloc" } },
						      .name_function = name_by_address });
	for (uint32_t tid = FIRST_TID; tid < FIRST_TID + threads; tid++)
		add_thread(tid, arguments[3], &code);
	add(RS_DISK_NAME, &(struct rs_disk){ DISK, 77, "sda" }, "", 0);
	set_status(RS_CPU_RECORDING);
	for (uint32_t turn = 0; turn < turns; turn++) {
		if (turn % TURNS_TO_A_FLUSH == 0)
			writer_flush(writer, current.time);
		take_turn(FIRST_TID + turn % threads, turn);
		current.time += TURN_NS;
	}
	set_status(RS_CPU_STOPPED);
	writer_finish(writer, current.time, &(struct rs_cpu_count){ .recorded = turns }, 1);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "trace", 5, write_trace },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
