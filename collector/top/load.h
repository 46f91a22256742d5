/* SPDX-License-Identifier: MIT */
/* Adds up what each CPU, thread, interrupt and disk does in a period, from a capture's events. */
#ifndef TOP_LOAD_H
#define TOP_LOAD_H

#include "base/table.h"
#include "model/requests.h"

#define MAX_NESTED_IRQS 8

enum load_state { LOAD_UNKNOWN, LOAD_RUNNING, LOAD_RUNNABLE, LOAD_SLEEPING, LOAD_IO, LOAD_STATES };

/* Durations of one kind. */
struct tally {
	uint64_t count;
	uint64_t total;
	uint64_t max;
};

static inline void tally_add(struct tally *tally, uint64_t ns)
{
	tally->count++;
	tally->total += ns;
	tally->max = MAX(tally->max, ns);
}

/* Each struct has a member ->period, which is zeroed when a period ends. */

/* The private area of a struct task. */
struct thread_load {
	enum load_state state;
	uint64_t since; /* from when ->state has yet to be counted */
	uint64_t woken_at; /* 0 unless it is runnable after a wakeup */
	uint64_t total_running_ns; /* in all earlier periods */
	int16_t prio;
	int16_t policy; /* or UNKNOWN_POLICY */
	bool has_prio;
	bool was_woken_early; /* while it was still on its CPU */
	bool has_exited;
	uint32_t paused_softirq; /* 1 + the vector in which it was preempted, or 0 */
	struct {
		uint64_t ns[LOAD_STATES];
		uint64_t switches;
		struct tally wakeups;
	} period;
};

struct irq_load {
	char name[64];
	bool is_soft;
	struct tally period;
};

struct open_handler {
	struct irq_load *irq; /* NULL if none is running */
	uint64_t start;
};

struct cpu_load {
	struct rs_cpu_state state;
	uint32_t tid; /* the current task */
	uint64_t since; /* from when that has yet to be counted; 0 while it is not known */
	struct open_handler handlers[MAX_NESTED_IRQS], softirq;
	size_t depth; /* of ->handlers */
	uint32_t vector; /* of ->softirq */
	struct {
		uint64_t busy_ns, idle_ns, irq_ns, softirq_ns, switches;
	} period;
};

/* The private area of a struct disk. */
struct disk_load {
	struct {
		struct tally requests;
		uint64_t reads, read_bytes, writes, written_bytes;
	} period;
};

/* A thread that has ended in this period. */
struct dead_thread {
	uint32_t tid, pid;
	char name[RS_COMM_SIZE];
	struct thread_load load;
};

struct load {
	struct cpu_load *cpus;
	uint32_t cpu_limit;
	uint8_t dropped_below; /* Some CPU drops the tiers below this. */
	struct tasks tasks;
	struct dead_thread *dead;
	size_t dead_count;
	struct map irqs; /* struct irq_load */
	struct requests requests;
	uint64_t start; /* of this period */
	struct {
		uint64_t lost, births, exits;
	} period;
};

void load_init(struct load *load, uint64_t time, uint32_t cpu_limit);
void load_destroy(struct load *load);

/* Takes each of the capture's events, in order. */
void load_take(struct load *load, const struct event *event);

/* Counts whatever is going on up to @time. */
void load_catch_up(struct load *load, uint64_t time);

/* Forgets the figures of the period that has ended at @time. */
void load_begin_period(struct load *load, uint64_t time);

/* The rest is for load.c. load_devices.c follows interrupts and disks. */
void load_take_device_event(struct load *load, const struct event *event);
void load_forget_devices(struct load *load);

#endif
