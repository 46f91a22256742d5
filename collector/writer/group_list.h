/* SPDX-License-Identifier: MIT */
/* The one list of the writer's groups. */
#ifndef WRITER_GROUP_LIST_H
#define WRITER_GROUP_LIST_H

/*
 * X(ID, name): groups/name.c defines name_group, and reaches its state by GROUP_ID.
 *
 * Hooks run in this order, which is therefore the order of the packets that they write at one time.
 * irq comes before sched, so that a gap ends a CPU's interrupts before it takes the thread off it.
 */
/* clang-format off */
#define WRITER_GROUPS(X) \
	X(IRQ, irq) \
	X(SYSCALL, syscall) \
	X(SCHED, sched) \
	X(BLOCK, block) \
	X(KMEM, kmem) \
	X(ALLOC, alloc) \
	X(FAULT, fault) \
	X(WORKQUEUE, workqueue) \
	X(TIMER, timer) \
	X(MASKED, masked) \
	X(PRIORITY, priority) \
	X(SIGNAL, signal) \
	X(POWER, power) \
	X(LOCK, lock) \
	X(MARKER, marker) \
	X(FUNCTION, function) \
	X(TRACEPOINT, tracepoint) \
	X(NET, net) \
	X(LOG, log) \
	X(POLL, poll) \
	X(PMU, pmu) \
	X(TRIGGER, trigger)

enum group_id {
#define X(id, name) GROUP_##id,
	WRITER_GROUPS(X)
#undef X
	GROUP_COUNT
};
/* clang-format on */

#endif
