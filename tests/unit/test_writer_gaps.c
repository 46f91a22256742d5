// SPDX-License-Identifier: MIT
/*
 * What each group does when a gap begins or ends, and when a task is born, runs exec or dies.
 * writer_cases.h says how a case runs. A TrackEvent of type 2 ends a slice.
 */
#include "unit.h"

#include "model/syscalls.h"
#include "writer_cases.h"

/* The ring drops the events of this tier and of the lower ones. */
#define LOSS(tier) \
	STEP(CPU_STATE, cpu_state, .status = RS_CPU_RECORDING, .dropped_below = RS_TIER_##tier + 1)
#define RECOVERY STEP(CPU_STATE, cpu_state, .lost = 40, .status = RS_CPU_RECORDING, .prio = -1)
#define SOME_SYSCALL STEP(SYSCALL_ENTRY, syscall, RS_CALL_UNKNOWN | 77, 0, 0)
#define MARK(text) TEXT_STEP(MARKER, text, marker, .tgid = 5)
#define WAIT_BEGINS KERNEL_STACK(RS_STACK_OFFCPU), STEP(SWITCH, switch, 6, 120, 1)
/* Thread 5 runs exec, and takes over the tid 4 of a first thread. */
#define FIRST_THREAD STEP(TASK_FOUND, program, .task = { TASK(4, 4, "first") })
#define EXEC_AS_4 TEXT_STEP(TASK_EXEC, "ls", program, { TASK(4, 4, "first") }, 5, 0)

/* main() fills in the number of exit_group. */
static struct rs_syscall exit_group;

/* clang-format off */
static const struct writer_case cases[] = {
	{ "a loss is shown with the groups that it drops",
	  .event = LOSS(BULK),
	  .after = { RECOVERY },
	  .expected = "@groups=\"stacks,tracepoints,pmu,alloc,syscall,fault,lock ... "
		      "type=1 name_iid='events lost' ... "
		      "@lost=40 type=2 track_uuid='Lost events Cpu 1' ... lost_events=1" },
	{ "a loss cuts a thread's slices",
	  .before = { SOME_SYSCALL },
	  .event = LOSS(BULK),
	  .expected = "@cut=true type=2 track_uuid='thread 5'" },
	{ "a loss cuts the slices in interrupts",
	  .before = { STEP(WORK_START, work, 64, RS_IN_SOFTIRQ, 0) },
	  .event = LOSS(DEVICE),
	  .expected = "@cut=true type=2 track_uuid='In interrupts Cpu 1'" },
	{ "a slice that begins in a gap is an instant",
	  .event = LOSS(BULK),
	  .after = { SOME_SYSCALL },
	  .expected = "@cut=true type=3 name_iid='sys_77'" },
	{ "a loss drops a stack that no event has taken",
	  .before = { KERNEL_STACK(RS_STACK_ALLOC) },
	  .event = LOSS(BULK),
	  .after = { RECOVERY, STEP(KMALLOC, alloc, 0x100, 17, 96, 0) },
	  .expected = "@call_site='function_16' @bytes=96" },
	{ "a loss ends the open interrupts",
	  .before = { STEP(SOFTIRQ_ENTRY, irq, 3), TEXT_STEP(IRQ_ENTRY, "eth0", irq, 33) },
	  .event = LOSS(DEVICE),
	  .expected = "timestamp=2000 pid=5 irq_handler_exit{irq=33 ret=1} ... "
		      "timestamp=2000 pid=5 softirq_exit{vec=3}" },
	{ "a loss cuts the open requests",
	  .before = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .event = LOSS(DEVICE),
	  .expected = "@cut=true type=2 track_uuid='mmcblk0 requests' extra_counter_values=0" },
	{ "a loss forgets the outstanding allocations",
	  .before = { STEP(KMALLOC, alloc, 0x100, 17, 96, 0) },
	  .event = LOSS(BULK),
	  .expected = "track_uuid='Outstanding slab' counter_value=0" },
	{ "a loss forgets a fault that has begun",
	  .before = { TEXT_STEP(FAULT_BEGIN, "/lib/a.so", fault, 4100, 12, RS_ACCESS_WRITE, 0, 1) },
	  .event = LOSS(BULK),
	  .after = { RECOVERY, STEP(FAULT_END, fault, 4100, .is_major = 0) },
	  .expected = "timestamp=2200 trusted_packet_sequence_id=1 track_event{@address=4100 "
		      "@mapping_unknown=true" },
	{ "a loss cuts a thread's markers and its process's",
	  .before = { MARK("B|5|frame"), MARK("S|5|load|1") },
	  .event = LOSS(DEVICE),
	  .expected = "@cut=true type=2 track_uuid='sh markers' ... "
		      "@cut=true type=2 track_uuid='load'" },
	{ "a loss cuts a user's markers",
	  .before = { MARK("s|5|boot|1") },
	  .event = LOSS(DEVICE),
	  .expected = "@cut=true type=2 track_uuid='boot'" },
	{ "a loss of switches ends each thread's wait for the CPU, and then idles it",
	  .before = { STEP(WAKING, waking, 6, 1, 20, 0) },
	  .event = LOSS(SCHED),
	  .expected = "switch_prev_state=1 switch_prev_state=1 switch_next_pid=6 "
		      "switch_next_pid=0" },
	{ "after a loss of switches the current thread runs",
	  .before = { LOSS(SCHED) },
	  .event = RECOVERY,
	  .expected = "switch_timestamp=2000 switch_prev_state=1 switch_next_pid=5 "
		      "switch_next_prio=-1" },
	{ "a loss of switches cuts a wait",
	  .before = { WAIT_BEGINS },
	  .event = LOSS(SCHED),
	  .expected = "@wait_ns=800 @stack='function_16 < function_32' @cut=true type=2" },
	{ "a wait outlasts a loss of stacks",
	  .before = { WAIT_BEGINS, LOSS(BULK), RECOVERY },
	  .event = STEP(WAKING, waking, 5, 1, 20, RS_IN_HARDIRQ),
	  .expected = "@wait_ns=800 @stack='function_16 < function_32' @waker='interrupt' type=2" },
	{ "at the stop the running thread stays runnable",
	  .event = STEP(CPU_STATE, cpu_state, .status = RS_CPU_STOPPED),
	  .expected = "switch_timestamp=2000 switch_prev_state=0 switch_next_pid=0" },
	{ "no thread runs during a suspend",
	  .event = STEP(SLEEP, phase, .is_start = 1),
	  .after = { STEP(SLEEP, phase, .is_start = 0) },
	  .expected = "switch_timestamp=2000 switch_timestamp=100 ... "
		      "switch_next_pid=0 switch_next_pid=5" },

	{ "a new thread counts as runnable",
	  .event = STEP(TASK_NEW, task, TASK(7, 5, "sh")),
	  .expected = "track_uuid='Threads runnable' counter_value=1" },
	{ "a freed thread is not runnable",
	  .before = { STEP(WAKING, waking, 6, 1, 20, 0) },
	  .event = STEP(TASK_FREE, task, TASK(6, 5, "worker")),
	  .expected = "track_uuid='Threads runnable' counter_value=0" },
	{ "an exec cuts the markers",
	  .before = { MARK("B|5|frame"), MARK("S|5|load|1") },
	  .event = TEXT_STEP(TASK_EXEC, "ls", program, { TASK(5, 5, "ls") }, 5, 0),
	  .expected = "@cut=true type=2 track_uuid='sh markers' ... "
		      "@cut=true type=2 track_uuid='load'" },
	{ "an exec that changes the tid ends its system call",
	  .before = { FIRST_THREAD, SOME_SYSCALL },
	  .event = EXEC_AS_4,
	  .expected = "@ret=0 type=2 track_uuid='thread 5'" },
	{ "an exec that changes the tid switches to the new one",
	  .before = { FIRST_THREAD },
	  .event = EXEC_AS_4,
	  .expected = "switch_timestamp=2000 switch_prev_state=16 switch_next_pid=4" },
	{ "an exit ends exit_group",
	  .before = { { RS_SYSCALL_ENTRY, &exit_group, "", 0 } },
	  .event = STEP(TASK_EXIT, task, TASK(5, 5, "sh")),
	  .expected = "track_event{type=2 track_uuid='thread 5'}" },
	{ "an exit cuts the thread's markers",
	  .before = { MARK("B|5|frame") },
	  .event = STEP(TASK_EXIT, task, TASK(5, 5, "sh")),
	  .expected = "@cut=true type=2 track_uuid='sh markers'" },
	{ "a task that is freed has its slices cut",
	  .before = { SOME_SYSCALL, MARK("S|5|load|1"),
		      STEP(TASK_FREE, task, TASK(6, 5, "worker")) },
	  .event = STEP(TASK_FREE, task, TASK(5, 5, "sh")),
	  .expected = "@cut=true type=2 track_uuid='thread 5' ... "
		      "@cut=true type=2 track_uuid='load'" },
	{ "a task that is not listed again after a loss has died",
	  .before = { LOSS(IDENTITY), RECOVERY },
	  .event = STEP(TASK_FOUND, program, .task = { TASK(7, 7, "cat") }),
	  .expected = "threads{tid=7 ... sched_process_free{comm='worker' pid=6}" },
};
/* clang-format on */

int main(void)
{
	exit_group.call = (uint16_t)syscall_find("sys_exit_group");
	return run_writer_cases(cases, ARRAY_SIZE(cases));
}
