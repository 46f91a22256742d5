/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The events, and the fields that each one records.
 *
 * To add an event, give it a row in RS_EVENTS, at the end of this file, and a struct unless
 * one fits. Its id, its size and the layout version all follow from the row.
 *
 * Every struct is a whole number of 32-bit words with no padding, so that 32- and 64-bit
 * readers agree on it and no stale byte reaches user space. The CPU, the time and the
 * current task are not fields: see ring.h. Some events have "text", which is any bytes of
 * varying length after the fields.
 *
 * A black box stores these structs, so blackbox.h limits how they and their names may change.
 */
#ifndef RS_UAPI_EVENTS_H
#define RS_UAPI_EVENTS_H

#include <linux/types.h>

/* Records are aligned to only 4 bytes, and so are their 64-bit fields. */
typedef __u64 rs_u64 __attribute__((aligned(4)));
typedef __s64 rs_s64 __attribute__((aligned(4)));

/* The groups that are recorded unless the user chooses others. */
#define RS_DEFAULT_GROUPS "sched,irq,block,kmem,marker,log"

/* The most bytes in each kind of text. */
#define RS_MAX_COMMAND_LINE 256u
#define RS_MAX_MARKER 512u
#define RS_MAX_PATH 512u /* with its NUL */
#define RS_MAX_TEXT 2096u /* a system call's: six arguments and four paths */

/* Stands for the part of a text that is missing. */
#define RS_CUT_MARK "..."

/* An event's priority. As a ring fills, it drops the lowest tier first. */
enum rs_tier {
	RS_TIER_BULK, /* system calls, allocations, stacks and other frequent events */
	RS_TIER_DEVICE, /* interrupts, disks, markers and most others */
	RS_TIER_SCHED, /* switches and wakeups */
	RS_TIER_IDENTITY, /* names and lifetimes, without which the rest cannot be read */
	RS_TIERS
};

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

/* Sets the reader's time and current task, where a record's header cannot. */
struct rs_context {
	rs_u64 time;
	__u32 tid;
};

enum rs_cpu_status {
	RS_CPU_UNSEEN, /* it has not been online during this capture */
	RS_CPU_RECORDING,
	RS_CPU_OFFLINE,
	RS_CPU_STOPPED,
};

/* Whether a CPU is recording, and what it is dropping. It is written when either changes. */
struct rs_cpu_state {
	rs_u64 lost; /* the events that this CPU has dropped so far */
	__u8 status; /* enum rs_cpu_status */
	__u8 dropped_below; /* the tiers below this one are being dropped */
	__s16 prio; /* of the current task */
};

#define RS_COMM_SIZE 16
#define RS_DISK_NAME_SIZE 32

/* A task, in full. */
struct rs_task {
	rs_u64 birth; /* its start time, which tells apart the tasks that have held one tid */
	rs_u64 mm; /* its process's mm_struct, if this record introduces that; or 0 */
	__u32 tid;
	__u32 tgid;
	__u32 parent; /* a tgid; 0 once the task has been reaped */
	__u32 ns_tid; /* in its own pid namespace */
	__u32 uid;
	char comm[RS_COMM_SIZE];
};

/* A task and its program. The text is the command line, with a NUL after each argument. */
struct rs_program {
	struct rs_task task;
	__u32 old_tid; /* differs from task.tid after an exec by a thread other than the leader */
	__u32 is_cut; /* the command line is incomplete; or if it is empty, unknown */
};

/* In a task dump, it follows a task that is in an uninterruptible sleep. */
struct rs_blocked {
	__u32 tid;
};

/* Names a disk, before the first request that refers to it. */
struct rs_disk {
	__u32 id; /* as in rs_request.disk */
	__u32 dev; /* the kernel's dev_t */
	char name[RS_DISK_NAME_SIZE];
};

/* The bits of an irq_context field. These two are ftrace's common_flags, which Perfetto reads. */
#define RS_IN_HARDIRQ 0x08
#define RS_IN_SOFTIRQ 0x10
/* In struct rs_free only: the object was freed by code that the pid filter leaves out. */
#define RS_BY_BYSTANDER 0x80

/* The prev_state of a task that left the CPU while it was still runnable. */
#define RS_STATE_PREEMPTED 0x100
/* Added to prev_state if another CPU is waking the task. Its RS_WAKING may have come already. */
#define RS_STATE_IS_WAKING 0x200
/* The bits of prev_state from this one up are the next task's scheduling policy. */
#define RS_POLICY_SHIFT 10
#define RS_POLICY_BITS (0xffffu << RS_POLICY_SHIFT & 0xffffu)

/* The task that leaves the CPU is the current one, and so has no field. */
struct rs_switch {
	__u32 next_tid;
	__s16 next_prio;
	__u16 prev_state; /* as in the sched_switch trace event */
};

/* The current task, or an interrupt, wakes @tid to run on @cpu. */
struct rs_waking {
	__u32 tid;
	__u16 cpu;
	__s8 prio_less_100; /* the priority minus 100, so that -1 to 139 fits in a byte */
	__u8 irq_context;
};

struct rs_migration {
	__u32 tid;
	__u16 from_cpu;
	__u16 to_cpu;
	__s32 prio;
};

/* A task inherits the priority of one that waits for its lock, or gives that back. */
struct rs_inheritance {
	__u32 tid;
	__u32 donor_tid; /* or 0 */
	__s16 old_prio;
	__s16 new_prio;
};

/* The current task has another priority than at the switch to it. */
struct rs_priority {
	__s16 prio;
	__u16 policy;
};

/* A runnable task may not run, since it or its cgroup has used up its share of the CPU. */
struct rs_throttled {
	__u32 tid;
};

/* An interrupt or a softirq. In RS_IRQ_ENTRY, the text is the handler's name. */
struct rs_irq {
	__u32 number;
};

struct rs_irq_exit {
	__u32 number;
	__u32 result; /* an irqreturn_t */
};

/* A switch from or to a task that is inside a softirq, as on PREEMPT_RT. */
struct rs_softirq_switch {
	__u32 next_tid;
};

/* For an event that has no fields. */
struct rs_nothing {
};

enum rs_block_op {
	RS_OP_OTHER,
	RS_OP_READ,
	RS_OP_WRITE,
	RS_OP_FLUSH,
	RS_OP_DISCARD,
	RS_OP_SECURE_ERASE,
	RS_OP_WRITE_ZEROES,
	RS_OPS
};

/* The bits of rs_request.flags. The kernel's own REQ_* values change between versions. */
#define RS_REQ_PREFLUSH 0x01
#define RS_REQ_FUA 0x02
#define RS_REQ_READAHEAD 0x04
#define RS_REQ_SYNC 0x08
#define RS_REQ_META 0x10

/* A block request; or a bio, on a disk that has no requests. */
struct rs_request {
	rs_u64 id; /* the address of the struct request or struct bio */
	rs_u64 sector;
	__u32 disk; /* an rs_disk's id, or 0 */
	__u32 bytes; /* not yet completed */
	__u16 op; /* enum rs_block_op */
	__u16 flags;
};

struct rs_completion {
	struct rs_request request;
	__u32 bytes; /* fewer than request.bytes if more is to come */
	__s32 error; /* a negative errno, or 0 */
};

/* The bytes that one CPU has allocated or freed since the capture began. */
enum rs_sum { RS_SUM_PAGES_ALLOCATED, RS_SUM_PAGES_FREED, RS_SUM_SLAB_ALLOCATED, RS_SUMS };

/* How much of the system's memory is in each use, in KiB. */
enum rs_level { RS_LEVEL_FREE, RS_LEVEL_FILE, RS_LEVEL_ANON, RS_LEVEL_SLAB, RS_LEVELS };

struct rs_memory {
	rs_u64 sum[RS_SUMS];
	rs_u64 level[RS_LEVELS];
};

enum rs_rss_kind { RS_RSS_FILE, RS_RSS_ANON, RS_RSS_SHMEM, RS_RSS_SWAP, RS_RSS_KINDS };

/* An address space's resident memory. A struct rs_task with the same @mm names its owner. */
struct rs_rss {
	rs_u64 mm;
	__u32 kib[RS_RSS_KINDS];
	__u32 is_gone; /* it has no users left, so @mm may be reused for another */
};

struct rs_reclaim_begin {
	__u32 order;
	__u32 gfp;
};

struct rs_reclaim_end {
	__u32 pages; /* how many were reclaimed */
};

/* The task that the OOM killer has chosen. */
struct rs_victim {
	__u32 tid;
};

/* In RS_VMALLOC, the text is 64-bit return addresses, innermost first, and there is no site. */
struct rs_alloc {
	rs_u64 object;
	rs_u64 site; /* the caller; 0 for pages, whose tracepoints give none */
	__u32 bytes;
	__u32 irq_context;
};

struct rs_free {
	rs_u64 object;
	rs_u64 site;
	__u32 irq_context;
};

#define RS_MAX_ARGS 6
#define RS_OPERANDS 2
#define RS_CALL_UNKNOWN 0x8000

/*
 * A system call's entry. The text is the arguments, 64 bits each, and then two strings for
 * each operand (see syscalls.h): the path of a directory or an open file, and a name
 * relative to it. Either string may be empty.
 *
 * A name cannot be read while its page is not resident. RS_SYSCALL_NAMES then brings it, as
 * one string for each operand, before the call's exit.
 */
struct rs_syscall {
	__u16 call; /* a row of rs_syscall_table(), or RS_CALL_UNKNOWN | its number */
	__u8 arg_count;
	__u8 unread; /* a bit for each operand whose name could not be read */
};

/*
 * Comes just before the exit of a call that had no entry, in a task with a seccomp filter. Either
 * the filter has refused the call, or the call began before the capture. The text is an entry's.
 */
struct rs_skipped_call {
	struct rs_syscall entry;
	__u32 is_trapped; /* the task gets SIGSYS, and the call's result means nothing */
};

/*
 * A socket of IPv4 or IPv6, with IPv4's addresses mapped. RS_SYSCALL_SOCKET comes just before a
 * call's entry; or before its exit, if the socket was not yet connected.
 */
struct rs_socket {
	__u8 local[16];
	__u8 remote[16];
	__u16 local_port;
	__u16 remote_port; /* 0 if it is not connected */
};

struct rs_syscall_exit {
	rs_s64 result;
};

enum rs_access {
	RS_ACCESS_UNKNOWN,
	RS_ACCESS_READ,
	RS_ACCESS_WRITE,
	RS_ACCESS_EXECUTE,
	RS_ACCESSES
};

/* A page fault. The text is the path of the mapped file, if there is one. */
struct rs_fault {
	rs_u64 address;
	rs_u64 offset; /* of that address in the file */
	__u8 access; /* enum rs_access; at the start only */
	__u8 is_major; /* at the end only */
	__u16 has_mapping; /* the mapping was looked up, so no text means no file */
};

/* A work item. A BH workqueue runs its items in a softirq. */
struct rs_work {
	rs_u64 function; /* 0 at the end */
	__u32 irq_context;
	rs_u64 work; /* the address of its work_struct; 0 at the end, or if it is unknown */
};

/* A timer or a tasklet calls its function. */
struct rs_callback {
	rs_u64 function;
	rs_u64 due; /* of an hrtimer, with its slack added; otherwise 0 */
	__u16 irq_context; /* 0 in a softirq that can be preempted */
	__u16 is_inexact; /* no interrupt was set for the very time at which it was due */
};

struct rs_callback_end {
	__u32 irq_context;
};

/* Code is reported once it has held up a timer, or a real-time task, for this long. */
#define RS_MIN_MASKED_NS 100000
#define RS_MAX_MASKED_FRAMES 24

/*
 * Code has masked interrupts or preemption. The text is its 64-bit return addresses, innermost
 * first. If it is empty in the record that ends the masking, an earlier one may have them.
 */
struct rs_masked {
	rs_u64 since; /* when something first had to wait for it */
	__u32 is_over;
};

struct rs_signal {
	__u32 tid; /* of the target */
	__s32 code;
	__u16 number;
	__u8 is_for_group; /* it is sent to the process, and not to one thread */
	__u8 result; /* as in the signal_generate trace event */
};

/* The state of a CPU that leaves idle. */
#define RS_IDLE_EXIT 0xffffffffu

struct rs_cpu_power {
	__u32 cpu;
	__u32 state; /* kHz, or an idle state */
};

/* The start or end of a step of suspend. In RS_SUSPEND, the text is the step's name. */
struct rs_phase {
	__s32 value;
	__u32 is_start;
};

/* The kinds of lock. These are the kernel's LCB_F_* flags. */
#define RS_LOCK_SPIN 0x01
#define RS_LOCK_READ 0x02
#define RS_LOCK_WRITE 0x04
#define RS_LOCK_RT 0x08
#define RS_LOCK_PERCPU 0x10
#define RS_LOCK_MUTEX 0x20

/* A wait for a lock. At its start, the text is 64-bit return addresses, innermost first. */
struct rs_contention {
	rs_u64 lock;
	__s16 result; /* at the end only */
	__u8 kind; /* RS_LOCK_* bits; at the start only */
	__u8 irq_context;
};

/* A write to the marker device or to trace_marker. The text is what the application wrote. */
struct rs_marker {
	__u32 tgid;
	__u32 uid;
	__u16 is_cut;
	__u16 is_from_tracefs;
};

/* A packet that an interface has sent or received. */
struct rs_packet {
	__u32 bytes;
	char device[16];
};

/* A packet has been dropped. The text is the name of the reason, if that is known. */
struct rs_drop {
	rs_u64 site;
	__u32 bytes;
	__u32 reason; /* the kernel's enum skb_drop_reason, or 0 if it has none */
	__u32 protocol; /* ETH_P_* */
};

struct rs_tcp {
	struct rs_socket socket;
	__u16 old_state; /* only in RS_TCP_STATE */
	__u16 state;
};

/* Any trace event. The text is its record without the common fields, up to RS_MAX_TEXT. */
struct rs_tracepoint {
	__u16 number; /* see RS_CMD_TRACEPOINT */
	__u16 irq_context;
};

/* In RS_PMU, the text is 64 bits for each counter: what the current task has added to it. */
#define RS_MAX_PMU_COUNTERS 6

#define RS_LOG_LEVEL_UNKNOWN 8

/* A message of the kernel's log, which is the text. Only a black box has this in its rings. */
struct rs_log {
	__u32 level; /* from 0 for an emergency to 7 for debugging; or RS_LOG_LEVEL_UNKNOWN */
	__u32 lost; /* the messages just before it that were overwritten unread */
};

/* A number that was read from a file. The text is its name. The collector makes these events. */
struct rs_reading {
	rs_s64 value;
	__u32 decimals; /* @value is the number times 10 to this power */
};

/* A trigger has fired. The collector makes this event; the text is the trigger as it was typed. */
struct rs_trigger {
	rs_u64 latency;
	__u32 tid; /* 0 if it concerns no thread */
};

/* The bits of rs_stack.flags. */
#define RS_STACK_IS_CUT 0x01 /* the kernel's part */
#define RS_USER_STACK_IS_CUT 0x02
#define RS_STACK_HAS_REGISTERS 0x04

/*
 * A callstack, which belongs to the next event on its CPU unless it is a sample.
 *
 * The text is 64-bit words: @kernel_count kernel frames and then @user_count user frames,
 * each innermost first. With RS_STACK_HAS_REGISTERS, the user's words are instead the pc
 * and the registers in DWARF's order, for the collector to unwind. Any bytes after them are the
 * last piece of the user stack, which lay @copied above the stack pointer.
 */
struct rs_stack {
	__u8 kind; /* enum rs_stack_kind */
	__u8 irq_context;
	__u8 abi; /* enum rs_abi */
	__u8 flags;
	__u8 kernel_count;
	__u8 user_count;
	__u16 copied; /* bytes of user stack, in the pieces just before this record */
};

/* A piece of a user stack. The text is the memory at @offset above the stack pointer. */
struct rs_stack_piece {
	__u32 offset;
};

/* The entry of a probed function. */
struct rs_call {
	rs_u64 id; /* pairs the call with its rs_return */
	rs_u64 caller;
	rs_u64 args[6];
	__u8 probe; /* its number; see RS_CMD_PROBE */
	__u8 has_return; /* false where the kernel cannot probe the return */
	__u16 irq_context;
};

/* How a probed call has ended. */
enum rs_ending {
	RS_RETURNED,
	RS_JUMPED, /* elsewhere, so the result means nothing */
	RS_STORED, /* It has returned 0, and the result is what it stored: see RS_SITE_OUTPUT. */
};

struct rs_return {
	rs_u64 id;
	rs_s64 result;
	__u32 caller; /* in user space, the low half of the return address; 0 if unknown */
	__u8 probe;
	__u8 ending; /* enum rs_ending */
	__u16 irq_context;
};

/* A program passes a static probe. The text is its arguments, 64 bits each. */
struct rs_static_call {
	__u16 probe;
	__u16 known; /* a bit for each argument that could be read */
};

/* Tells a file from others that have had its path: by its build id, or else by the rest. */
struct rs_file_id {
	rs_u64 inode;
	rs_u64 size; /* 0 unless it is known to be an ELF file, and so has the next two */
	rs_u64 modified; /* its mtime in ns */
	rs_u64 changed; /* its ctime, which only keeps apart versions that were given one mtime */
	__u32 build_id_size;
	char build_id[32];
};

/* A process has mapped some code. The text is the file's path. The collector makes this event. */
struct rs_mapping {
	rs_u64 start;
	rs_u64 end; /* 0 if it has unmapped everything */
	rs_u64 offset;
	struct rs_file_id file;
	__u32 tgid;
};

#pragma GCC diagnostic pop

/*
 * The table of events. Each row is X(id, name, group, tier, fields, has_text, needs,
 * summary):
 *
 *	id		gives the enum rs_type RS_<id>
 *	name		as users type and see it
 *	group		by which users can choose it; "always" cannot be left out
 *	tier		the enum rs_tier RS_TIER_<tier>
 *	fields		the record holds a struct rs_<fields>
 *	has_text	1 if text follows the fields
 *	needs		the id of an event without which this one means nothing, or
 *			its own. Choosing an event chooses that one too, so events
 *			that must go together name each other in a cycle.
 *	summary		for `ringside list`; "" hides an internal record from users
 *
 * A row can go anywhere. Their order is only that in which users see the events listed.
 */
/* clang-format off */
#define RS_EVENTS(X) \
X(CONTEXT,        context,                 always,    IDENTITY, context,       0, CONTEXT,        "") \
X(CPU_STATE,      cpu_state,               always,    IDENTITY, cpu_state,     0, CPU_STATE,      "") \
X(DISK_NAME,      disk_name,               always,    IDENTITY, disk,          0, DISK_NAME,      "") \
X(TASK_FOUND,     task_found,              always,    IDENTITY, program,       1, TASK_FOUND,     "") \
X(TASK_BLOCKED,   task_blocked,            always,    SCHED,    blocked,       0, TASK_BLOCKED,   "") \
X(SYSCALL_NAMES,  syscall_names,           always,    BULK,     nothing,       1, SYSCALL_NAMES,  "") \
X(CALL_SKIPPED,   syscall_skipped,         always,    BULK,     skipped_call,  1, CALL_SKIPPED,   "") \
X(SYSCALL_SOCKET, syscall_socket,          always,    BULK,     socket,        0, SYSCALL_SOCKET, "") \
X(SOFTIRQ_SWITCH, softirq_switch,          always,    DEVICE,   softirq_switch,0, SOFTIRQ_SWITCH, "") \
X(BIO_REMAP,      bio_remap,               always,    DEVICE,   request,       0, BIO_REMAP,      "") \
X(TRIGGER,        trigger,                 always,    IDENTITY, trigger,       1, TRIGGER,        "") \
X(MAPPING,        mapping,                 always,    IDENTITY, mapping,       1, MAPPING,        "") \
X(STACK,          stack,                   always,    BULK,     stack,         1, STACK,          "") \
X(STACK_PIECE,    stack_piece,             always,    BULK,     stack_piece,   1, STACK_PIECE,    "") \
X(CALL,           call,                    always,    BULK,     call,          0, CALL,           "") \
X(RETURN,         return,                  always,    BULK,     return,        0, RETURN,         "") \
X(STATIC_CALL,    static_call,             always,    BULK,     static_call,   1, STATIC_CALL,    "") \
X(TRACEPOINT,     tracepoint,              always,    BULK,     tracepoint,    1, TRACEPOINT,     "") \
X(PMU,            pmu,                     always,    BULK,     nothing,       1, PMU,            "") \
X(POLL,           poll,                    always,    DEVICE,   reading,       1, POLL,           "") \
X(TASK_NEW,       task_newtask,            always,    IDENTITY, task,          0, TASK_NEW,       "a thread or process is born") \
X(TASK_RENAME,    task_rename,             always,    IDENTITY, task,          0, TASK_RENAME,    "a thread gets a new name") \
X(TASK_EXEC,      sched_process_exec,      always,    IDENTITY, program,       1, TASK_EXEC,      "a process runs a new program") \
X(TASK_EXIT,      sched_process_exit,      always,    IDENTITY, task,          0, TASK_EXIT,      "a thread exits") \
X(TASK_FREE,      sched_process_free,      always,    IDENTITY, task,          0, TASK_FREE,      "a thread is gone") \
X(SLEEP,          system_sleep,            always,    IDENTITY, phase,         0, SLEEP,          "the system's clocks stop, or start again") \
X(SWITCH,         sched_switch,            sched,     SCHED,    switch,        0, SWITCH,         "a CPU changes threads") \
X(WAKING,         sched_waking,            sched,     SCHED,    waking,        0, SWITCH,         "a thread is woken, and by whom") \
X(MIGRATION,      sched_migrate_task,      sched,     SCHED,    migration,     0, MIGRATION,      "a thread moves to another CPU") \
X(INHERITANCE,    sched_pi_setprio,        sched,     SCHED,    inheritance,   0, INHERITANCE,    "a thread inherits a priority, or gives it back") \
X(IRQ_ENTRY,      irq_handler_entry,       irq,       DEVICE,   irq,           1, IRQ_EXIT,       "an interrupt handler starts") \
X(IRQ_EXIT,       irq_handler_exit,        irq,       DEVICE,   irq_exit,      0, IRQ_ENTRY,      "an interrupt handler returns") \
X(SOFTIRQ_ENTRY,  softirq_entry,           irq,       DEVICE,   irq,           0, SOFTIRQ_EXIT,   "a softirq starts") \
X(SOFTIRQ_EXIT,   softirq_exit,            irq,       DEVICE,   irq,           0, SOFTIRQ_ENTRY,  "a softirq returns") \
X(TIMER_ENTRY,    local_timer_entry,       irq,       DEVICE,   nothing,       0, TIMER_EXIT,     "x86's timer interrupt starts") \
X(TIMER_EXIT,     local_timer_exit,        irq,       DEVICE,   nothing,       0, TIMER_ENTRY,    "x86's timer interrupt returns") \
X(IPI_ENTRY,      ipi_entry,               irq,       DEVICE,   nothing,       1, IPI_EXIT,       "an interrupt between CPUs starts") \
X(IPI_EXIT,       ipi_exit,                irq,       DEVICE,   nothing,       0, IPI_ENTRY,      "an interrupt between CPUs returns") \
X(BLOCK_START,    block_io_start,          block,     DEVICE,   request,       0, BLOCK_MERGE,    "a thread submits a request") \
X(BLOCK_INSERT,   block_rq_insert,         block,     DEVICE,   request,       0, BLOCK_MERGE,    "a request joins a queue") \
X(BLOCK_MERGE,    block_rq_merge,          block,     DEVICE,   request,       0, BLOCK_ISSUE,    "a request becomes part of another") \
X(BLOCK_ISSUE,    block_rq_issue,          block,     DEVICE,   request,       0, BLOCK_REQUEUE,  "a request goes to the driver") \
X(BLOCK_REQUEUE,  block_rq_requeue,        block,     DEVICE,   request,       0, BLOCK_COMPLETE, "the driver hands a request back") \
X(BLOCK_COMPLETE, block_rq_complete,       block,     DEVICE,   completion,    0, BLOCK_ISSUE,    "a request, or a part of it, is done") \
X(BIO_QUEUE,      block_bio_queue,         block,     DEVICE,   request,       0, BIO_COMPLETE,   "I/O goes to a disk that has no requests") \
X(BIO_COMPLETE,   block_bio_complete,      block,     DEVICE,   completion,    0, BIO_QUEUE,      "that I/O is done") \
X(MEMORY,         memory_totals,           kmem,      DEVICE,   memory,        0, MEMORY,         "system memory, after each 256 KiB of turnover") \
X(RSS,            rss_stat,                kmem,      DEVICE,   rss,           0, RSS,            "a process's memory moves by 128 KiB") \
X(RECLAIM_BEGIN,  direct_reclaim_begin,    kmem,      DEVICE,   reclaim_begin, 0, RECLAIM_END,    "a thread stalls to reclaim memory") \
X(RECLAIM_END,    direct_reclaim_end,      kmem,      DEVICE,   reclaim_end,   0, RECLAIM_BEGIN,  "the stall ends") \
X(OOM_KILL,       oom_kill,                kmem,      SCHED,    victim,        0, OOM_KILL,       "the OOM killer picks a victim") \
X(KMALLOC,        kmalloc,                 alloc,     BULK,     alloc,         0, KMALLOC,        "a general allocation, with its caller") \
X(KFREE,          kfree,                   alloc,     BULK,     free,          0, KFREE,          "its release") \
X(CACHE_ALLOC,    kmem_cache_alloc,        alloc,     BULK,     alloc,         0, CACHE_ALLOC,    "an object from a slab cache, with its caller") \
X(CACHE_FREE,     kmem_cache_free,         alloc,     BULK,     free,          0, CACHE_FREE,     "its release") \
X(PAGE_ALLOC,     mm_page_alloc,           alloc,     BULK,     alloc,         0, PAGE_ALLOC,     "an allocation of pages") \
X(PAGE_FREE,      mm_page_free,            alloc,     BULK,     free,          0, PAGE_FREE,      "its release") \
X(VMALLOC,        vmalloc,                 alloc,     BULK,     alloc,         1, VMALLOC,        "a large allocation, with its caller") \
X(VFREE,          vfree,                   alloc,     BULK,     free,          0, VMALLOC,        "its release") \
X(SYSCALL_ENTRY,  syscall_entry,           syscall,   BULK,     syscall,       1, SYSCALL_EXIT,   "a call, its arguments and paths; or choose by sys_NAME") \
X(SYSCALL_EXIT,   syscall_exit,            syscall,   BULK,     syscall_exit,  0, SYSCALL_ENTRY,  "its result") \
X(FAULT_BEGIN,    page_fault_begin,        fault,     BULK,     fault,         1, FAULT_END,      "a fault on user memory, with the mapped file") \
X(FAULT_END,      page_fault_end,          fault,     BULK,     fault,         1, FAULT_BEGIN,    "it is resolved, as major or minor") \
X(WORK_START,     workqueue_execute_start, workqueue, DEVICE,   work,          0, WORK_END,       "a worker calls a function") \
X(WORK_END,       workqueue_execute_end,   workqueue, DEVICE,   work,          0, WORK_START,     "the function returns") \
X(HRTIMER_ENTRY,  hrtimer_expire_entry,    timer,     DEVICE,   callback,      0, HRTIMER_EXIT,   "an hrtimer calls its function, and how late") \
X(HRTIMER_EXIT,   hrtimer_expire_exit,     timer,     DEVICE,   callback_end,  0, HRTIMER_ENTRY,  "the function returns") \
X(WHEEL_ENTRY,    timer_expire_entry,      timer,     DEVICE,   callback,      0, WHEEL_EXIT,     "a timer that counts in ticks calls its function") \
X(WHEEL_EXIT,     timer_expire_exit,       timer,     DEVICE,   callback_end,  0, WHEEL_ENTRY,    "the function returns") \
X(TASKLET_ENTRY,  tasklet_entry,           timer,     DEVICE,   callback,      0, TASKLET_EXIT,   "a tasklet calls its function") \
X(TASKLET_EXIT,   tasklet_exit,            timer,     DEVICE,   callback_end,  0, TASKLET_ENTRY,  "the function returns") \
X(SOFTIRQ_RAISE,  softirq_raise,           timer,     DEVICE,   irq,           0, SOFTIRQ_ENTRY,  "a softirq is asked for") \
X(WORK_QUEUE,     workqueue_queue_work,    timer,     DEVICE,   work,          0, WORK_START,     "a work item is queued") \
X(IRQS_OFF,       irqs_off,                timer,     DEVICE,   masked,        1, HRTIMER_ENTRY,  "masked interrupts have made a timer late") \
X(PREEMPT_OFF,    preempt_off,             timer,     DEVICE,   masked,        1, HRTIMER_ENTRY,  "kernel code has held up a real-time thread") \
X(PRIORITY,       sched_priority,          timer,     DEVICE,   priority,      0, THROTTLED,      "a running thread has a new priority") \
X(THROTTLED,      sched_throttled,         timer,     DEVICE,   throttled,     0, PRIORITY,       "a runnable thread is over its share of the CPU") \
X(SIGNAL_SEND,    signal_generate,         signal,    DEVICE,   signal,        0, SIGNAL_SEND,    "a signal is sent") \
X(SIGNAL_TAKE,    signal_deliver,          signal,    DEVICE,   signal,        0, SIGNAL_TAKE,    "a thread takes a signal") \
X(FREQUENCY,      cpu_frequency,           power,     DEVICE,   cpu_power,     0, FREQUENCY,      "a CPU's frequency, at the start and as it changes") \
X(IDLE,           cpu_idle,                power,     DEVICE,   cpu_power,     0, IDLE,           "a CPU enters or leaves an idle state") \
X(SUSPEND,        suspend_resume,          power,     DEVICE,   phase,         1, SUSPEND,        "a step of suspend, resume or hotplug") \
X(LOCK_BEGIN,     contention_begin,        lock,      BULK,     contention,    1, LOCK_END,       "a wait for a kernel lock, with its caller") \
X(LOCK_END,       contention_end,          lock,      BULK,     contention,    0, LOCK_BEGIN,     "the wait ends") \
X(NET_RECEIVE,    netif_receive_skb,       net,       BULK,     packet,        0, NET_RECEIVE,    "an interface receives a packet") \
X(NET_TRANSMIT,   net_dev_xmit,            net,       BULK,     packet,        0, NET_TRANSMIT,   "an interface sends a packet") \
X(NET_DROP,       kfree_skb,               net,       BULK,     drop,          1, NET_DROP,       "a packet is dropped, and why") \
X(TCP_STATE,      inet_sock_set_state,     net,       DEVICE,   tcp,           0, TCP_STATE,      "a TCP socket changes its state") \
X(TCP_RETRANSMIT, tcp_retransmit_skb,      net,       DEVICE,   tcp,           0, TCP_RETRANSMIT, "TCP sends a segment again") \
X(TEMPERATURE,    thermal_zone,            thermal,   DEVICE,   reading,       1, TEMPERATURE,    "each zone's temperature, four times a second") \
X(COOLING,        cooling_device,          thermal,   DEVICE,   reading,       1, COOLING,        "each cooling device's state, likewise") \
X(MARKER,         user_marker,             marker,    DEVICE,   marker,        1, MARKER,         "an application's slice, instant, counter or flow") \
X(LOG,            log,                     log,       DEVICE,   log,           1, LOG,            "a message of the kernel's log")

enum rs_type {
	RS_BLOCK_END, /* the rest of this ring block is unused */
#define X(id, ...) RS_##id,
	RS_EVENTS(X)
#undef X
	RS_TYPES
};

/* A record's header has 8 bits for its type, and a struct rs_event_set a bit for each. */
#define RS_MAX_TYPES 256
_Static_assert(RS_TYPES <= RS_MAX_TYPES, "too many events");

/* What the writer and the reader of a ring must know of a type. */
struct rs_format {
	__u8 size; /* of its fields */
	__u8 tier;
	__u8 has_text;
};

/* Returns the format of @type. For a constant @type it costs nothing at run time. */
static inline struct rs_format rs_format(enum rs_type type)
{
	static const struct rs_format formats[RS_TYPES] = {
#define X(id, name, group, tier, fields, has_text, ...) \
		[RS_##id] = { sizeof(struct rs_##fields), RS_TIER_##tier, has_text },
		RS_EVENTS(X)
#undef X
	};

	return formats[type];
}
/* clang-format on */

#endif
