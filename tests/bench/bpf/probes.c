// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The least that BPF can do to record these events: no helper but the clock's and the ring's. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* The loader finds where this kernel has each field. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct {
	int pid;
	int prio;
	char comm[16];
};

struct pt_regs {
	unsigned long di, si, dx, r10, r8, r9, orig_ax;
};

struct request {
	unsigned int cmd_flags;
	unsigned int __data_len;
	__u64 __sector;
};
#pragma clang attribute pop

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} ring SEC(".maps");

__u64 lost;
char terms[] SEC("license") = "Dual MIT/GPL";

struct record {
	__u64 time;
	__u16 size;
	__u16 type;
	__u32 cpu;
	__u64 fields[];
};

static __always_inline int submit(__u16 type, const __u64 *fields, unsigned int size)
{
	struct record *record = bpf_ringbuf_reserve(&ring, sizeof(*record) + size, 0);

	if (!record) {
		__sync_fetch_and_add(&lost, 1);
		return 0;
	}
	record->time = bpf_ktime_get_boot_ns();
	record->size = sizeof(*record) + size;
	record->type = type;
	record->cpu = bpf_get_smp_processor_id();
#pragma unroll
	for (unsigned int i = 0; i < size / sizeof(*fields); i++)
		record->fields[i] = fields[i];
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

#define RECORD(...) \
	submit(__LINE__, (const __u64[]){ __VA_ARGS__ }, sizeof((const __u64[]){ __VA_ARGS__ }))
#define PAIR(low, high) ((__u32)(low) | (__u64)(high) << 32)
#define NAME_OF(task) ((const __u64 *)(task)->comm)[0], ((const __u64 *)(task)->comm)[1]
#define TYPED(name) SEC("tp_btf/" #name) int name(const __u64 *args)

TYPED(sched_switch)
{
	const struct task_struct *prev = (void *)args[1], *next = (void *)args[2];

	return RECORD(PAIR(prev->pid, args[3]), PAIR(next->pid, next->prio), NAME_OF(next));
}

TYPED(sched_waking)
{
	const struct task_struct *task = (void *)args[0];

	return RECORD(PAIR(task->pid, task->prio), NAME_OF(task));
}

TYPED(sys_enter)
{
	const struct pt_regs *regs = (void *)args[0];

	return RECORD(args[1], regs->di, regs->si, regs->dx, regs->r10, regs->r8, regs->r9);
}

TYPED(sys_exit)
{
	return RECORD(((const struct pt_regs *)args[0])->orig_ax, args[1]);
}

TYPED(block_rq_issue)
{
	const struct request *request = (void *)args[0];

	return RECORD(request->__sector, PAIR(request->__data_len, request->cmd_flags));
}

TYPED(block_rq_complete)
{
	return RECORD(((const struct request *)args[0])->__sector, PAIR(args[1], args[2]));
}

/* These keep some of their arguments as they are. */
#define PLAIN(name, ...)                                 \
	SEC("raw_tp/" #name) int name(const __u64 *args) \
	{                                                \
		return RECORD(__VA_ARGS__);              \
	}

PLAIN(kmalloc, args[0], args[1], args[3], args[4])
PLAIN(kfree, args[0], args[1])
PLAIN(kmem_cache_alloc, args[0], args[1], args[2], args[3])
PLAIN(kmem_cache_free, args[0], args[1], args[2])
PLAIN(mm_page_alloc, args[0], args[1], args[2])
PLAIN(mm_page_free, args[0], args[1])
PLAIN(irq_handler_entry, args[0])
PLAIN(irq_handler_exit, args[0], args[2])
PLAIN(softirq_entry, args[0])
PLAIN(softirq_exit, args[0])
