// SPDX-License-Identifier: MIT
/*
 * The packets that each event causes. Every event needs a case here; writer_cases.h says how one
 * runs. A TrackEvent's type is 1 for a begin, 2 for an end, 3 for an instant and 4 for a counter.
 */
#include "unit.h"

#include "writer_cases.h"

#define APP_MAPPING \
	TEXT_STEP(MAPPING, "/no/such/app", mapping, .start = 0x1000, .end = 0x2000, .tgid = 5)
#define UNREAD_PATH_CALL TEXT_STEP(SYSCALL_ENTRY, "/srv", syscall, RS_CALL_UNKNOWN | 77, 0, 1)
#define PROBED_CALL STEP(CALL, call, 64, 49, { 1, 2, 3, 4, 5, 6006 }, .has_return = 1)
#define LOCK_WAIT ARRAY_STEP(LOCK_BEGIN, two_return_addresses, contention, 8, 0, RS_LOCK_MUTEX, 0)
#define VMALLOC_STEP ARRAY_STEP(VMALLOC, vmalloc_frames, alloc, 0x400, 0, 8192, 0)
#define JOB_STEP(number, record) ARRAY_STEP(TRACEPOINT, record, tracepoint, number, 0)
#define SOCKET_FIELDS { [10] = 255, 255, 10, 0, 0, 1 }, { 0xfd, [15] = 2 }, 80, 4000

static const struct sample_frame frame[] = { { 9, 1, 7, -60, SAMPLE_PORT(5), "spi0" } };
static const struct sample_job first_job[] = { { 0x100, 10 } }, second_job[] = { { 0x200, 20 } };
static const struct {
	uint8_t ip[4], mac[6];
	uint16_t len;
	uint8_t data[4];
	uint64_t site, cookie;
	uint16_t lanes[2];
	uint32_t status;
	uint64_t action;
} link_up[] = {
	{ { 10, 0, 0, 1 }, { 2, [5] = 0xab }, 3, { 1, 2, 3, 4 }, 33, 77, { 5, 6 }, 255, 0x500 }
};
static const uint64_t counts[] = { 1234 };
static const uint64_t vmalloc_frames[] = { 17, 65, 33 };
static const uint64_t app_frame[] = { 0x1100 };
static const uint64_t app_registers[1 + 16] = { 0x1100 }; /* the pc, then x86-64's sixteen */
static const uint64_t app_stack_top[] = { 0x1201 }; /* a return address */
static const uint64_t app_registers_and_top[1 + 16 + 1] = { 0x1100, [17] = 0x1201 };
/* With a byte before them, these make up that return address. */
static const uint64_t app_registers_and_rest[1 + 16 + 1] = { 0x1100, [17] = 0x12 };
static const uint8_t app_first_byte[] = { 0x01 };
static const uint64_t sleeping_frames[] = { 49, 17 };

/* clang-format off */
static const struct writer_case cases[] = {
	{ "a task that was found is described",
	  .event = TEXT_STEP(TASK_FOUND, "cat\0-n", program, { TASK(7, 7, "cat"), .uid = 3 }, 7, 0),
	  .expected = "processes{pid=7 ppid=0 cmdline='cat' cmdline='-n' uid=3} ... "
		      "threads{tid=7 name='cat' tgid=7}" },
	{ "a command line that could not be read",
	  .event = STEP(TASK_FOUND, program, { TASK(7, 7, "cat") }, 7, 1),
	  .expected = "processes{pid=7 ppid=0 cmdline='cat' cmdline='[unknown]'" },
	{ "a thread that is blocked from the start to the end",
	  .event = STEP(TASK_BLOCKED, blocked, 6),
	  .after = { STEP(CPU_STATE, cpu_state, .status = RS_CPU_STOPPED) },
	  .expected = "@wait_ns= ... type=3 name_iid='uninterruptible' track_uuid='thread 6'" },
	{ "a new thread",
	  .event = STEP(TASK_NEW, task, TASK(7, 5, "sh")),
	  .expected = "timestamp=2000 pid=5 task_newtask{pid=7 comm='sh' clone_flags=65536}" },
	{ "a rename",
	  .event = STEP(TASK_RENAME, task, TASK(6, 5, "idler")),
	  .expected = "threads{tid=6 name='idler' tgid=5} ... "
		      "task_rename{pid=6 oldcomm='worker' newcomm='idler'}" },
	{ "an exec whose command line is cut",
	  .event = TEXT_STEP(TASK_EXEC, "ls", program, { TASK(5, 5, "ls") }, 5, 1),
	  .expected = "cmdline='ls...' ... sched_process_exec{pid=5 old_pid=5}" },
	{ "an exit",
	  .event = STEP(TASK_EXIT, task, TASK(6, 5, "worker")),
	  .expected = "timestamp=2000 pid=5 sched_process_exit{comm='worker' pid=6}" },
	{ "a task is freed",
	  .event = STEP(TASK_FREE, task, TASK(6, 5, "worker")),
	  .expected = "timestamp=2000 pid=0 sched_process_free{comm='worker' pid=6}" },
	{ "a CPU goes offline",
	  .event = STEP(CPU_STATE, cpu_state, .status = RS_CPU_OFFLINE),
	  .expected = "type=1 name_iid='offline' track_uuid='Hotplug Cpu 1'" },
	{ "the system sleeps",
	  .event = STEP(SLEEP, phase, .is_start = 1),
	  .expected = "type=1 name_iid='suspended' track_uuid='System suspended'" },

	{ "a switch",
	  .event = STEP(SWITCH, switch, 6, 98, RS_STATE_PREEMPTED),
	  .expected = "switch_timestamp=2000 switch_prev_state=256 switch_next_pid=6 "
		      "switch_next_prio=98 intern_table='worker' switch_next_comm_index=0" },
	{ "a waking",
	  .event = STEP(WAKING, waking, 6, 1, -2, RS_IN_HARDIRQ),
	  .expected = "intern_table='worker' waking_timestamp=2000 waking_pid=6 "
		      "waking_target_cpu=1 "
		      "waking_prio=98 waking_comm_index=0 waking_common_flags=8" },
	{ "a woken thread counts as runnable",
	  .event = STEP(WAKING, waking, 6, 1, 20, 0),
	  .expected = "track_uuid='Threads runnable' counter_value=1" },
	{ "a waking ends a wait, which gets both stacks",
	  .before = { ARRAY_STEP(STACK, sleeping_frames, stack, RS_STACK_OFFCPU, .kernel_count = 2),
		      STEP(SWITCH, switch, 6, 120, 1), KERNEL_STACK(RS_STACK_WAKER) },
	  .event = STEP(WAKING, waking, 5, 1, 20, 0),
	  .expected = "timestamp=1200 ... type=1 track_uuid='sh waits' name='function_16' ... "
		      "@wait_ns=800 @stack='schedule < function_16' @waker=\"sh\" @waker_tid=5 "
		      "@waker_stack='function_16 < function_32' type=2 track_uuid='sh waits' ... "
		      "sched_blocked_reason{pid=5 caller=" },
	{ "a migration",
	  .event = STEP(MIGRATION, migration, 6, 1, 0, 120),
	  .expected = "sched_migrate_task{comm='worker' pid=6 prio=120 orig_cpu=1 dest_cpu=0}" },

	{ "an interrupt handler starts",
	  .event = TEXT_STEP(IRQ_ENTRY, "eth0", irq, 33),
	  .expected = "timestamp=2000 pid=5 irq_handler_entry{irq=33 name='eth0'}" },
	{ "an interrupt handler returns",
	  .before = { TEXT_STEP(IRQ_ENTRY, "eth0", irq, 33) },
	  .event = STEP(IRQ_EXIT, irq_exit, 33, 2),
	  .expected = "timestamp=2000 pid=5 irq_handler_exit{irq=33 ret=2}" },
	{ "a softirq starts",
	  .event = STEP(SOFTIRQ_ENTRY, irq, 3),
	  .expected = "timestamp=2000 pid=5 softirq_entry{vec=3}" },
	{ "a softirq returns",
	  .before = { STEP(SOFTIRQ_ENTRY, irq, 3) },
	  .event = STEP(SOFTIRQ_EXIT, irq, 3),
	  .expected = "timestamp=2000 pid=5 softirq_exit{vec=3}" },
	{ "the timer interrupt starts",
	  .event = STEP(TIMER_ENTRY, nothing, ),
	  .expected = "timestamp=2000 pid=5 irq_handler_entry{name='local_timer'}" },
	{ "the timer interrupt returns",
	  .before = { STEP(TIMER_ENTRY, nothing, ) },
	  .event = STEP(TIMER_EXIT, nothing, ),
	  .expected = "timestamp=2000 pid=5 irq_handler_exit{ret=1}" },
	{ "an IPI starts",
	  .event = TEXT_STEP(IPI_ENTRY, "reschedule", nothing, ),
	  .expected = "timestamp=2000 pid=5 irq_handler_entry{name='reschedule'}" },
	{ "an IPI returns",
	  .before = { TEXT_STEP(IPI_ENTRY, "reschedule", nothing, ) },
	  .event = STEP(IPI_EXIT, nothing, ),
	  .expected = "timestamp=2000 pid=5 irq_handler_exit{ret=1}" },

	{ "a disk's name is on its tracks",
	  .event = STEP(DISK_NAME, disk, 9, 88, "sda"),
	  .after = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .expected = "name='sda requests' parent_uuid='Disk sda' ... block_rq_issue{dev=88" },
	{ "a request is queued from its start",
	  .event = STEP(BLOCK_START, request, REQUEST),
	  .after = { STEP(BLOCK_INSERT, request, REQUEST), STEP(BLOCK_ISSUE, request, REQUEST) },
	  .expected = "@queued_ns=200 " },
	{ "an insert",
	  .event = STEP(BLOCK_INSERT, request, REQUEST),
	  .after = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .expected = "@queued_ns=100 ... "
		      "block_rq_insert{dev=77 sector=800 nr_sector=8 bytes=4096 rwbs='WS'}" },
	{ "a merged request is forgotten",
	  .before = { STEP(BLOCK_START, request, REQUEST) },
	  .event = STEP(BLOCK_MERGE, request, REQUEST),
	  .after = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .expected = "@queued_ns=0 " },
	{ "an issue",
	  .event = STEP(BLOCK_ISSUE, request, REQUEST),
	  .expected = "@op='write' @sector=800 @bytes=4096 @flags=\"sync\" @thread=\"sh\" @tid=5 "
		      "@pid=5 @queued_ns=0 type=1 name_iid='write' track_uuid='mmcblk0 requests' "
		      "extra_counter_values=1 extra_counter_track_uuids='mmcblk0 depth' ... "
		      "block_rq_issue{dev=77 sector=800 nr_sector=8 bytes=4096 rwbs='WS'}" },
	{ "a request far into a large disk",
	  .event = STEP(BLOCK_ISSUE, request, 1, 9876543210, 9, 512, RS_OP_READ, 0),
	  .after = { STEP(BLOCK_COMPLETE, completion, { 1, 9876543210, 9, 512, RS_OP_READ, 0 }, 512, 0) },
	  .expected = "@op='read' @sector=9876543210 @bytes=512 @thread ... "
		      "block_rq_issue{dev=77 sector=9876543210 nr_sector=1 bytes=512 rwbs='R'} ... "
		      "block_rq_complete{dev=77 sector=9876543210 nr_sector=1 rwbs='R' error=0}" },
	{ "a request with no position, size or known operation",
	  .event = STEP(BLOCK_ISSUE, request, 1, UINT64_MAX, 9, 0, RS_OP_OTHER, 0),
	  .expected = "@op='other' @sector=0 @bytes=0 @thread ... "
		      "block_rq_issue{dev=77 sector=0 nr_sector=0 bytes=0 rwbs='N'}" },
	{ "requests of two kinds take turns",
	  .before = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .event = STEP(BLOCK_ISSUE, request, 2, 8, 9, 4096, RS_OP_READ, 0),
	  .after = { STEP(BLOCK_ISSUE, request, 3, 16, 9, 4096, RS_OP_WRITE, RS_REQ_SYNC) },
	  .expected = "@op='read' @sector=8 @bytes=4096 @thread ... extra_counter_values=2 ... "
		      "@op='write' @sector=16 @bytes=4096 @flags=\"sync\" ... extra_counter_values=3" },
	{ "a requeue",
	  .before = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .event = STEP(BLOCK_REQUEUE, request, REQUEST),
	  .after = { STEP(BLOCK_COMPLETE, completion, { REQUEST }, 4096, 0) },
	  .expected = "track_uuid='mmcblk0 depth' counter_value=0 ... @requeues=1 type=2 ... "
		      "block_rq_requeue{dev=77 sector=800 nr_sector=8 rwbs='WS'}" },
	{ "a completion with an error",
	  .before = { STEP(BLOCK_ISSUE, request, REQUEST) },
	  .event = STEP(BLOCK_COMPLETE, completion, { REQUEST }, 4096, -5),
	  .expected = "@error=-5 type=2 track_uuid='mmcblk0 requests' extra_counter_values=0 ... "
		      "block_rq_complete{dev=77 sector=800 nr_sector=8 rwbs='WS' error=-5}" },
	{ "a completion counts as throughput",
	  .event = STEP(BLOCK_COMPLETE, completion, { REQUEST }, 4096, 0),
	  .expected = "track_uuid='mmcblk0 write throughput' counter_value=409600" },
	{ "a bio is queued",
	  .event = STEP(BIO_QUEUE, request, REQUEST),
	  .expected = "@bytes=4096 ... type=1 name_iid='write' ... "
		      "block_bio_queue{dev=77 sector=800 nr_sector=8 rwbs='WS'}" },
	{ "a bio completes, and no longer tells its size",
	  .before = { STEP(BIO_QUEUE, request, REQUEST) },
	  .event = STEP(BIO_COMPLETE, completion, { .id = 1, .disk = 9, .op = RS_OP_WRITE }, 0, 0),
	  .expected = "type=2 ... track_uuid='mmcblk0 write throughput' counter_value=409600" },
	{ "a bio goes on to another disk",
	  .before = { STEP(BIO_QUEUE, request, REQUEST) },
	  .event = STEP(BIO_REMAP, request, .id = 1),
	  .expected = "@cut=true type=2" },
	{ "a softirq is preempted",
	  .before = { STEP(SOFTIRQ_ENTRY, irq, 3) },
	  .event = STEP(SOFTIRQ_SWITCH, softirq_switch, 6),
	  .after = { STEP(SOFTIRQ_SWITCH, softirq_switch, 5) },
	  .expected = "timestamp=2000 pid=5 softirq_exit{vec=3} ... "
		      "timestamp=2100 pid=5 softirq_entry{vec=3}" },

	{ "the system's memory",
	  .before = { STEP(MEMORY, memory, .sum = { 100 }, .level = { 1 }) },
	  .event = STEP(MEMORY, memory, .sum = { 300 }, .level = { UINT64_C(1) << 30 }),
	  .expected = "track_uuid='Memory free' counter_value=1099511627776 ... "
		      "track_uuid='Total pages allocated' counter_value=300" },
	{ "a process's memory",
	  .event = STEP(RSS, rss, 64, { 1, 20, 300, 4000 }, 0),
	  .expected = "processes{pid=5 vm_rss_kb=321 rss_anon_kb=20 rss_file_kb=1 rss_shmem_kb=300 "
		      "vm_swap_kb=4000}" },
	{ "reclaim begins",
	  .event = STEP(RECLAIM_BEGIN, reclaim_begin, 2, 0xcc0),
	  .expected = "@order=2 @gfp_flags=3264 type=1 name_iid='direct reclaim' "
		      "track_uuid='thread 5'" },
	{ "reclaim ends",
	  .before = { STEP(RECLAIM_BEGIN, reclaim_begin, 2, 0xcc0) },
	  .event = STEP(RECLAIM_END, reclaim_end, 32),
	  .expected = "@pages_reclaimed=32 type=2 track_uuid='thread 5'" },
	{ "an OOM kill",
	  .event = STEP(OOM_KILL, victim, 6),
	  .expected = "timestamp=2000 pid=5 mark_victim{pid=6}" },

	{ "a vmalloc is named by the caller of the allocator",
	  .event = VMALLOC_STEP,
	  .expected = "@call_site='function_32' @bytes=8192 ... name_iid='vmalloc'" },
	{ "a vfree",
	  .before = { VMALLOC_STEP },
	  .event = STEP(VFREE, free, 0x400, 0, 0),
	  .expected = "@bytes=8192 ... name_iid='vfree'" },
	{ "a kmalloc with its stack",
	  .before = { KERNEL_STACK(RS_STACK_ALLOC) },
	  .event = STEP(KMALLOC, alloc, 0x100, 17, 96, 0),
	  .expected = "@call_site='function_16' @stack='function_16 < function_32' @bytes=96 "
		      "@object= ... type=3 name_iid='kmalloc' track_uuid='thread 5' ... "
		      "track_uuid='Outstanding slab' counter_value=96" },
	{ "a kfree",
	  .before = { STEP(KMALLOC, alloc, 0x100, 17, 96, 0) },
	  .event = STEP(KFREE, free, 0x100, 33, 0),
	  .expected = "@call_site='function_32' @bytes=96 ... name_iid='kfree' ... "
		      "track_uuid='Outstanding slab' counter_value=0" },
	{ "a cache allocation in a softirq",
	  .event = STEP(CACHE_ALLOC, alloc, 0x200, 17, 192, RS_IN_SOFTIRQ),
	  .expected = "@bytes=192 ... "
		      "name_iid='kmem_cache_alloc' track_uuid='Interrupt allocations Cpu 1'" },
	{ "a cache object is freed",
	  .before = { STEP(CACHE_ALLOC, alloc, 0x200, 17, 192, 0) },
	  .event = STEP(CACHE_FREE, free, 0x200, 17, 0),
	  .expected = "@bytes=192 ... name_iid='kmem_cache_free' track_uuid='thread 5'" },
	{ "pages are allocated",
	  .event = STEP(PAGE_ALLOC, alloc, 0x300, 0, 8192, 0),
	  .expected = "track_event{@bytes=8192 ... name_iid='mm_page_alloc' ... "
		      "track_uuid='Outstanding pages' counter_value=8192" },
	{ "pages are freed",
	  .before = { STEP(PAGE_ALLOC, alloc, 0x300, 0, 8192, 0) },
	  .event = STEP(PAGE_FREE, free, 0x300, 0, 0),
	  .expected = "track_event{@bytes=8192 ... name_iid='mm_page_free' ... "
		      "track_uuid='Outstanding pages' counter_value=0" },

	{ "a system call with an argument and a path",
	  .event = TEXT_STEP(SYSCALL_ENTRY, "\3\0\0\0\0\0\0\0/srv\0a", syscall,
			     RS_CALL_UNKNOWN | 77, 1, 0),
	  .expected = "@arg0=3 @path='/srv/a' type=1 name_iid='sys_77' track_uuid='thread 5'" },
	{ "a name that was read late is on the call's end",
	  .before = { UNREAD_PATH_CALL },
	  .event = TEXT_STEP(SYSCALL_NAMES, "../etc/./x", nothing, ),
	  .after = { STEP(SYSCALL_EXIT, syscall_exit, 0) },
	  .expected = "@path='/etc/x' @ret=0 type=2" },
	{ "a call that seccomp refuses",
	  .before = { STEP(SYSCALL_EXIT, syscall_exit, 0) },
	  .event = STEP(CALL_SKIPPED, skipped_call, { RS_CALL_UNKNOWN | 77, 0, 0 }, 0),
	  .after = { STEP(SYSCALL_EXIT, syscall_exit, -1) },
	  .expected = "@seccomp=true type=1 name_iid='sys_77' ... @errno='EPERM' type=2" },
	{ "a system call fails",
	  .before = { UNREAD_PATH_CALL },
	  .event = STEP(SYSCALL_EXIT, syscall_exit, -2),
	  .expected = "track_event{@ret=-2 @errno='ENOENT' type=2 track_uuid='thread 5'" },

	{ "a fault has the time and the file of its beginning",
	  .event = TEXT_STEP(FAULT_BEGIN, "/lib/a.so", fault, 4100, 12, RS_ACCESS_WRITE, 0, 1),
	  .after = { STEP(FAULT_END, fault, 4100, .is_major = 1) },
	  .expected = "timestamp=2000 trusted_packet_sequence_id=1 track_event{@address=4100 "
		      "@access='write' @path='/lib/a.so' @offset=12 type=1 "
		      "name_iid='major fault' ... "
		      "timestamp=2100 trusted_packet_sequence_id=1 track_event{type=2" },
	{ "a minor fault ends",
	  .event = STEP(FAULT_END, fault, 4100, .is_major = 0),
	  .expected = "@address=4100 @mapping_unknown=true type=3 name_iid='minor fault'" },

	{ "a work item starts",
	  .event = STEP(WORK_START, work, .function = 80),
	  .expected = "category_iids='workqueue' type=1 name_iid='function_80' "
		      "track_uuid='thread 5'" },
	{ "a work item ends",
	  .before = { STEP(WORK_START, work, 64, RS_IN_SOFTIRQ, 0) },
	  .event = STEP(WORK_END, work, 0, RS_IN_SOFTIRQ, 0),
	  .expected = "track_event{type=2 track_uuid='In interrupts Cpu 1'}" },
	{ "a work item is queued, and an arrow leads to its start",
	  .event = STEP(WORK_QUEUE, work, 80, 0, 0x9000),
	  .after = { STEP(WORK_START, work, 80, 0, 0x9000) },
	  .expected = "@function='function_80' @work= ... name_iid='workqueue_queue_work' ... flow_ids= ... "
		      "name_iid='function_80' ... terminating_flow_ids=" },

	{ "an hrtimer is late",
	  .event = STEP(HRTIMER_ENTRY, callback, 80, .due = 1700, .irq_context = RS_IN_HARDIRQ),
	  .expected = "category_iids='hrtimer' @cpu=1 @late_ns=300 type=1 name_iid='function_80' "
		      "track_uuid='In interrupts Cpu 1'" },
	{ "an hrtimer's function returns",
	  .before = { STEP(HRTIMER_ENTRY, callback, 80, .irq_context = RS_IN_HARDIRQ) },
	  .event = STEP(HRTIMER_EXIT, callback_end, RS_IN_HARDIRQ),
	  .expected = "track_event{type=2 track_uuid='In interrupts Cpu 1'}" },
	{ "a timer of the wheel runs in a thread, as on PREEMPT_RT",
	  .event = STEP(WHEEL_ENTRY, callback, .function = 80),
	  .expected = "category_iids='timer' @cpu=1 type=1 name_iid='function_80' "
		      "track_uuid='thread 5'" },
	{ "its function returns",
	  .before = { STEP(WHEEL_ENTRY, callback, .function = 80) },
	  .event = STEP(WHEEL_EXIT, callback_end, 0),
	  .expected = "track_event{type=2 track_uuid='thread 5'}" },
	{ "a tasklet starts",
	  .event = STEP(TASKLET_ENTRY, callback, 80, .irq_context = RS_IN_SOFTIRQ),
	  .expected = "category_iids='tasklet' @cpu=1 type=1 name_iid='function_80'" },
	{ "a tasklet returns",
	  .before = { STEP(TASKLET_ENTRY, callback, 80, .irq_context = RS_IN_SOFTIRQ) },
	  .event = STEP(TASKLET_EXIT, callback_end, RS_IN_SOFTIRQ),
	  .expected = "track_event{type=2 track_uuid='In interrupts Cpu 1'}" },
	{ "a softirq is raised",
	  .event = STEP(SOFTIRQ_RAISE, irq, 3),
	  .expected = "timestamp=2000 pid=5 softirq_raise{vec=3}" },
	{ "masked interrupts are a slice from when a timer was due",
	  .event = ARRAY_STEP(IRQS_OFF, two_return_addresses, masked, 1500, 1),
	  .expected = "timestamp=1500 ... @caller='function_16' @stack='function_16 < function_32' "
		      "... name_iid='irqs off' track_uuid='Interrupts off Cpu 1'" },
	{ "masked preemption keeps the stack that an earlier record had",
	  .before = { ARRAY_STEP(PREEMPT_OFF, two_return_addresses, masked, 1050, 0) },
	  .event = STEP(PREEMPT_OFF, masked, 1050, 1),
	  .expected = "timestamp=1050 ... @caller='function_16' ... "
		      "name_iid='preempt off' track_uuid='Preemption off Cpu 1'" },
	{ "a thread inherits a priority",
	  .event = STEP(INHERITANCE, inheritance, 6, 5, 120, 19),
	  .expected = "@oldprio=120 @prio=19 @donor_tid=5 type=3 name_iid='sched_pi_setprio' "
		      "track_uuid='thread 6'" },
	{ "a thread has a new priority",
	  .event = STEP(PRIORITY, priority, 19, 1),
	  .expected = "@prio=19 @policy=1 type=3 name_iid='sched_priority' track_uuid='thread 5'" },
	{ "a thread is throttled",
	  .event = STEP(THROTTLED, throttled, 6),
	  .expected = "type=3 name_iid='sched_throttled' track_uuid='thread 6'" },

	{ "a signal is sent",
	  .event = STEP(SIGNAL_SEND, signal, 6, -6, 15, 1, 2),
	  .expected = "signal_generate{code=-6 comm='worker' group=1 pid=6 result=2 sig=15}" },
	{ "a signal is taken",
	  .event = STEP(SIGNAL_TAKE, signal, 5, 128, 11, 0, 0),
	  .expected = "signal_deliver{code=128 sig=11}" },

	{ "a frequency",
	  .event = STEP(FREQUENCY, cpu_power, 0, 800000),
	  .expected = "cpu_frequency{state=800000 cpu_id=0}" },
	{ "a CPU leaves an idle state",
	  .event = STEP(IDLE, cpu_power, 1, RS_IDLE_EXIT),
	  .expected = "cpu_idle{state=4294967295 cpu_id=1}" },
	{ "a step of suspend",
	  .event = TEXT_STEP(SUSPEND, "dpm_suspend", phase, 3, 1),
	  .expected = "suspend_resume{action='dpm_suspend' val=3 start=1}" },

	{ "a lock wait begins",
	  .before = { KERNEL_STACK(RS_STACK_LOCK) },
	  .event = LOCK_WAIT,
	  .expected = "@kind='mutex' @caller='function_16' @stack='function_16 < function_32' "
		      "@lock= ... type=1 name_iid='lock wait' track_uuid='thread 5'" },
	{ "a lock wait's end has its callstack and its weight",
	  .before = { KERNEL_STACK(RS_STACK_LOCK), LOCK_WAIT },
	  .event = STEP(LOCK_END, contention, 8, 0, 0, 0),
	  .expected = "type=2 track_uuid='thread 5' callstack_iid= ... callstack_weight=800" },
	{ "a lock wait is interrupted",
	  .before = { LOCK_WAIT },
	  .event = STEP(LOCK_END, contention, 8, -4, 0, 0),
	  .expected = "@error=-4 type=2 track_uuid='thread 5'" },

	{ "a marker with a flow",
	  .event = TEXT_STEP(MARKER, "P|9|step|258", marker, .tgid = 5),
	  .expected = "category_iids='marker' @flow=258 type=1 name_iid='step' "
		      "track_uuid='sh markers' flow_ids=258}" },
	{ "a marker with a counter",
	  .event = TEXT_STEP(MARKER, "C|9|load|0.5", marker, .tgid = 5),
	  .expected = "name='load' parent_uuid='process 5' ... "
		      "type=4 track_uuid='load' double_counter_value=0.5}" },
	{ "a trigger",
	  .event = TEXT_STEP(TRIGGER, "wakeup:1us", trigger, 700, 6),
	  .expected = "category_iids='trigger' @cpu=1 @latency_ns=700 @thread=\"worker\" @tid=6 "
		      "type=3 name_iid='trigger wakeup:1us' track_uuid='Trigger fired' ... "
		      "timestamp=1300 ... name_iid='delay' track_uuid='worker delays'" },

	{ "a trace event, with its stack and its counter",
	  .before = { KERNEL_STACK(RS_STACK_EVENT) },
	  .event = ARRAY_STEP(TRACEPOINT, frame, tracepoint, SAMPLE_FRAME, 0),
	  .expected = "track_uuid='acme:frame.rssi port=spi0' counter_value=-60 ... "
		      "category_iids='tracepoint' @seq=9 @state='BUSY' @flags='ACK|RETRY|0x4' "
		      "@rssi=-60 @port='spi0' @stack='function_16 < function_32' type=3 "
		      "name_iid='acme:frame' track_uuid='thread 5'" },
	{ "a trace event in an interrupt, whose fields read as the kernel prints them",
	  .event = ARRAY_STEP(TRACEPOINT, link_up, tracepoint, SAMPLE_LINK, RS_IN_HARDIRQ),
	  .expected = "@ip='10.0.0.1' @mac='02:00:00:00:00:ab' @len=3 @data='01 02 03' "
		      "@site='function_32' @cookie=77 @lanes='{5,6}' @status=0xff "
		      "@action='resume' ... track_uuid='In interrupts Cpu 1'" },
	{ "a trace event ends the slice that has its pointer",
	  .before = { JOB_STEP(SAMPLE_START, first_job), JOB_STEP(SAMPLE_START, second_job) },
	  .event = JOB_STEP(SAMPLE_END, first_job),
	  .expected = "@end.bytes=10 @ended_by='acme:dma_end' type=2 ... track_uuid='sh events'" },
	{ "an end that has no begin",
	  .before = { JOB_STEP(SAMPLE_START, first_job) },
	  .event = JOB_STEP(SAMPLE_END, second_job),
	  .expected = "@bytes=20 @unpaired_end=true type=3 name_iid='acme:dma_end'" },
	{ "a static probe, one of whose arguments is unknown",
	  .event = ARRAY_STEP(STATIC_CALL, two_return_addresses, static_call, 1, 2),
	  .expected = "category_iids='probe' @arg1=33 type=3 name_iid='malloc'" },
	{ "hardware counts add up",
	  .before = { ARRAY_STEP(PMU, counts, nothing, ) },
	  .event = ARRAY_STEP(PMU, counts, nothing, ),
	  .expected = "track_uuid='instructions' counter_value=2468" },
	{ "a switch has the next thread's policy",
	  .event = STEP(SWITCH, switch, 6, 98, 1 | 2 << RS_POLICY_SHIFT),
	  .expected = "track_uuid='Scheduling policy' counter_value=2 ... switch_prev_state=1 " },
	{ "a call's socket",
	  .event = STEP(SYSCALL_SOCKET, socket, SOCKET_FIELDS),
	  .after = { STEP(SYSCALL_ENTRY, syscall, RS_CALL_UNKNOWN | 77, 0, 0) },
	  .expected = "@peer='10.0.0.1:80 -> [fd00::2]:4000' type=1" },
	{ "a packet comes in",
	  .event = STEP(NET_RECEIVE, packet, 1500, "eth0"),
	  .expected = "track_uuid='eth0 bytes received' counter_value=1500" },
	{ "a packet goes out",
	  .event = STEP(NET_TRANSMIT, packet, 60, "can0"),
	  .expected = "track_uuid='can0 packets sent' counter_value=1" },
	{ "a packet is dropped",
	  .event = TEXT_STEP(NET_DROP, "NO_SOCKET", drop, 17, 108, 3, 0x800),
	  .expected = "@reason='NO_SOCKET' @location='function_16' @protocol=0x800 @bytes=108" },
	{ "a connection is made",
	  .event = STEP(TCP_STATE, tcp, { SOCKET_FIELDS }, 2, 1),
	  .expected = "@oldstate='TCP_SYN_SENT' @newstate='TCP_ESTABLISHED' @peer='10.0.0.1:80" },
	{ "a segment is sent again",
	  .event = STEP(TCP_RETRANSMIT, tcp, { SOCKET_FIELDS }, 0, 1),
	  .expected = "@state='TCP_ESTABLISHED' ... name_iid='tcp_retransmit_skb'" },
	{ "a message of the log, after some that were lost",
	  .event = TEXT_STEP(LOG, "timeout", log, 3, 2),
	  .expected = "@message='timeout' @level='err' @lost=2 type=3 name_iid='log'" },
	{ "a polled number",
	  .event = TEXT_STEP(POLL, "volts", reading, -5, 0),
	  .expected = "track_uuid='volts' counter_value=-5" },
	{ "a temperature",
	  .event = TEXT_STEP(TEMPERATURE, "soc", reading, 45500, 3),
	  .expected = "track_uuid='soc Temperature' double_counter_value=45.5" },
	{ "a cooling device",
	  .event = TEXT_STEP(COOLING, "fan", reading, 2, 0),
	  .expected = "track_uuid='fan Cooling Device' counter_value=2" },

	{ "a CPU sample",
	  .event = KERNEL_STACK(RS_STACK_CPU),
	  .expected = "str='function_32' ... str='function_16' ... "
		      "perf_sample{cpu=1 pid=5 tid=5 callstack_iid= ... "
		      "cpu_mode=1}" },
	{ "a mapping names the user's frames",
	  .event = APP_MAPPING,
	  .after = { ARRAY_STEP(STACK, app_frame, stack, RS_STACK_CPU, .user_count = 1) },
	  .expected = "str='no/such/app' ... str='app+0x100' ... perf_sample{" },
	{ "a piece of the user's stack is unwound",
	  .before = { APP_MAPPING },
	  .event = ARRAY_STEP(STACK_PIECE, app_stack_top, stack_piece, 0),
	  .after = { ARRAY_STEP(STACK, app_registers, stack, RS_STACK_PROBE, .abi = RS_ABI_X86_64,
				.flags = RS_STACK_HAS_REGISTERS, .user_count = 17, .copied = 8),
		     PROBED_CALL },
	  .expected = "@stack='app+0x100 < app+0x200" },
	{ "a stack's last piece follows its registers",
	  .before = { APP_MAPPING },
	  .event = ARRAY_STEP(STACK, app_registers_and_top, stack, RS_STACK_PROBE,
			      .abi = RS_ABI_X86_64, .flags = RS_STACK_HAS_REGISTERS,
			      .user_count = 17),
	  .after = { PROBED_CALL },
	  .expected = "@stack='app+0x100 < app+0x200" },
	{ "a stack's last piece is joined to those before it",
	  .before = { APP_MAPPING, ARRAY_STEP(STACK_PIECE, app_first_byte, stack_piece, 0) },
	  .event = ARRAY_STEP(STACK, app_registers_and_rest, stack, RS_STACK_PROBE,
			      .abi = RS_ABI_X86_64, .flags = RS_STACK_HAS_REGISTERS,
			      .user_count = 17,
			      .copied = 1),
	  .after = { PROBED_CALL },
	  .expected = "@stack='app+0x100 < app+0x200" },
	{ "a stack's last piece is of no use if one before it was lost",
	  .before = { APP_MAPPING },
	  .event = ARRAY_STEP(STACK, app_registers_and_top, stack, RS_STACK_PROBE,
			      .abi = RS_ABI_X86_64, .flags = RS_STACK_HAS_REGISTERS,
			      .user_count = 17,
			      .copied = 8),
	  .after = { PROBED_CALL },
	  .expected = "@stack='app+0x100 < [cut]" },
	{ "a probed function is called",
	  .event = PROBED_CALL,
	  .expected = "category_iids='probe' @arg0=1 @arg1=2 @arg2=3 @arg3=4 @arg4=5 @arg5=6006 "
		      "@caller='schedule' type=1 name_iid='vfs_read' track_uuid='thread 5'" },
	{ "a probed function returns",
	  .before = { PROBED_CALL },
	  .event = STEP(RETURN, return, .id = 64, .result = -77),
	  .expected = "@ret=-77 type=2 track_uuid='thread 5'" },
};
/* clang-format on */

static void every_event_has_a_case(void **state)
{
	struct rs_event_set untested = rs_events_all();

	/* These two only frame the others in a ring, and cause no packet. */
	rs_events_remove(&untested, RS_BLOCK_END);
	rs_events_remove(&untested, RS_CONTEXT);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		rs_events_remove(&untested, cases[i].event.type);
	for (enum rs_type type = 0; type < RS_TYPES; type++)
		if (rs_events_has(&untested, type))
			print_error("Add a case for %s to %s.\n", event_table[type].name, __FILE__);
	assert_true(rs_events_empty(untested));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_event_has_a_case) };

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       run_writer_cases(cases, ARRAY_SIZE(cases));
}
