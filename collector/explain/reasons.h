/* SPDX-License-Identifier: MIT */
/* The causes of a delay, which programs rely on; and the finer reasons, which are for people. */
#ifndef EXPLAIN_REASONS_H
#define EXPLAIN_REASONS_H

/* clang-format off */
#define CAUSES(X) \
	X(RUNNING, running) X(PREEMPTED, preempted) X(INVERSION, inversion) X(WAITING, waiting) \
	X(IRQ, irq) X(SOFTIRQ, softirq) X(IRQS_OFF, irqs_off) X(PREEMPT_OFF, preempt_off) \
	X(THROTTLED, throttled) X(IDLE, idle) X(TIMER, timer) X(DISK, disk) X(NETWORK, network) \
	X(FAULT, fault) X(RECLAIM, reclaim) X(UNKNOWN, unknown)

/*
 * Each row is a reason, its cause, and then the members of its struct reason_info. In the phrases,
 * % stands for the thread, function, handler or device that is to blame.
 */
#define REASONS(X) \
X(RUNNING, RUNNING, "was running", "its own work") \
X(RUNNING_FUNCTION, RUNNING, "was running %", "its own work in %") \
X(WAITING, WAITING, "was running", "waiting for %", .in_chain = "running") \
X(WAITING_FOR_WORK, WAITING, "was running %", "waiting for %", .in_chain = "running %") \
X(WAITING_FOR_SOFTIRQ, WAITING, "waited for a softirq, while % ran", "a softirq that waited for %") \
X(PREEMPTED, PREEMPTED, "waited for the CPU, which % had", "preempted by %", \
  .in_chain = "which % had preempted") \
X(INVERSION, INVERSION, "waited for the CPU, which % had", "priority inversion", \
  .in_chain = "which % had preempted") \
X(IRQ, IRQ, "was held up by the interrupt handler %", "the interrupt handler %") \
X(DEVICE, IRQ, "waited for the interrupt %", "waiting for the interrupt %") \
X(SOFTIRQ, SOFTIRQ, "was held up by % in a softirq", "% in a softirq") \
X(IRQS_OFF, IRQS_OFF, "was held up by %, which had masked interrupts", "interrupts masked by %") \
X(PREEMPT_OFF, PREEMPT_OFF, "was held up by %, which could not be preempted", \
  "% could not be preempted") \
X(THROTTLED, THROTTLED, "had used up its share of CPU time", "% was throttled") \
X(IDLE, IDLE, "waited for % to leave idle", "% was slow to leave idle") \
X(TIMER, TIMER, "slept on a timer", "% slept on a timer") \
X(TIMER_FUNCTION, TIMER, "waited for the timer of %", "waiting for the timer of %") \
X(TIMER_UNSEEN, TIMER, "slept on a timer, which may have been late", "% slept on a timer", \
  .remedy = "-e +timer") \
X(TIMER_LATE, TIMER, "waited for its timer's interrupt", "a late timer") \
X(DISK_QUEUE, DISK, "waited in the queue of the disk %", "the queue of the disk %") \
X(DISK, DISK, "waited for the disk %", "the disk %") \
X(NETWORK, NETWORK, "waited for the network (%)", "the network (%)") \
X(FAULT, FAULT, "was in a page fault on %", "a page fault on %") \
X(RECLAIM, RECLAIM, "was reclaiming memory", "% had to reclaim memory") \
X(LOST, UNKNOWN, "is unaccounted for: events were lost", "unknown, as events were lost", \
  .remedy = "a larger --buffer") \
X(SUSPENDED, UNKNOWN, "was suspended, with the whole system", "the system was suspended") \
X(TOO_EARLY, UNKNOWN, "is unaccounted for: this was before the trace", \
  "unknown, as it began before the trace", .remedy = "a larger --flight") \
X(NO_HISTORY, UNKNOWN, "is unaccounted for: it was not seen, or too many events ago", "unknown") \
X(NO_SWITCHES, UNKNOWN, "is unaccounted for", "unknown", .remedy = "-e +sched") \
X(NO_THREAD, UNKNOWN, "is in a slice that belongs to no one thread", "unknown") \
X(STILL_ASLEEP, UNKNOWN, "slept, and is not woken in the trace", "unknown, as it was not woken", \
  .remedy = "--stacks offcpu") \
X(UNSEEN_WAKER, UNKNOWN, "slept until an interrupt that is not in the trace", "unknown", \
  .remedy = "-e +irq") \
X(UNSEEN_WORK, UNKNOWN, "waited for %, whose work is not in the trace", "unknown", \
  .remedy = "-e +timer,+workqueue") \
X(UNSEEN_REQUESTER, UNKNOWN, "waited for whatever set off %", "unknown", .remedy = "-e +timer") \
X(UNSEEN_MASKING, UNKNOWN, "was held up while % ran, for a reason that is not in the trace", \
  "unknown", .remedy = "-e +timer") \
X(UNSEEN_THROTTLING, UNKNOWN, "was runnable while % idled, and may have been throttled", \
  "unknown", .remedy = "-e +timer") \
X(STOLEN, UNKNOWN, "got no interrupt while % ran in user space", \
  "unknown; firmware or a hypervisor may have had the CPU") \
X(TOO_DEEP, UNKNOWN, "waited for a chain of threads that is too long to follow", "unknown")

enum cause {
#define X(id, name) CAUSE_##id,
	CAUSES(X)
#undef X
	CAUSE_COUNT
};

enum reason {
#define X(id, ...) REASON_##id,
	REASONS(X)
#undef X
	REASON_COUNT
};
/* clang-format on */

struct reason_info {
	enum cause cause;
	const char *phrase; /* follows the name of a thread */
	const char *verdict; /* ends the sentence, if this is the largest part */
	const char *in_chain; /* follows "waited for NAME, "; NULL for "which" and the phrase */
	const char *remedy; /* the option of `ringside record` that would show more, or NULL */
};

extern const char *const cause_names[CAUSE_COUNT];
extern const struct reason_info reasons[REASON_COUNT];

#endif
