/* SPDX-License-Identifier: MIT */
/* Values that Perfetto defines for fields which proto/trace.proto declares as plain numbers. */
#ifndef PERFETTO_CONSTANTS_H
#define PERFETTO_CONSTANTS_H

/* In TracePacket.sequence_flags: the sequence's interned ids start afresh. */
#define SEQ_INCREMENTAL_STATE_CLEARED 1

/* In ClockSnapshot.Clock.clock_id. */
enum { BUILTIN_CLOCK_REALTIME = 1, BUILTIN_CLOCK_MONOTONIC = 3, BUILTIN_CLOCK_BOOTTIME = 6 };
/* The first of the ids that each sequence has to itself. */
#define SEQUENCE_CLOCK 64

/* In FtraceStats.phase. */
enum { PHASE_START_OF_TRACE = 1, PHASE_END_OF_TRACE };

/* In PerfSample.cpu_mode. */
enum { CPU_MODE_KERNEL = 1, CPU_MODE_USER };

/* In TaskNewtaskFtraceEvent.clone_flags: the kernel's CLONE_THREAD. */
#define CLONE_THREAD_FLAG 0x10000

#endif
